// What becomes of a stream when its components or its rights change under it.
#include "protocol/stream/stream.h"

// Makes it a stream of what its request means now, whose next frame is a reset.
static wd_status start_afresh(Stream *stream, wd_error *error) {
    SharedSubscription *subscription = NULL;
    TRY(stream_request_read_again(&stream->request, stream->delivery.hosted,
                                  stream->subscriber.policy, &subscription, error));
    subscription_release(stream->moving_to, false);
    subscription_release(stream->moved_to, false);
    subscription_release(stream->subscription, false);
    stream->subscription = subscription;
    stream->moving_to = stream->moved_to = NULL;
    stream->cursor.stamp = stream->wanted_bytes = 0;
    return WD_OK;
}

static const char *stale_component(const Stream *stream) {
    const char *stale = subscription_stale_component(stream->subscription);
    if (!stale && stream->moved_to) stale = subscription_stale_component(stream->moved_to);
    if (!stale && stream->moving_to) stale = subscription_stale_component(stream->moving_to);
    return stale;
}

static void follow_schema(Stream *stream) {
    wd_world *world = stream->delivery.hosted->world;
    const char *stale = stale_component(stream);
    wd_error cause = {0};
    if (!stale || (stream->adapts && start_afresh(stream, &cause) == WD_OK)) return;
    bool altered = wd_component_find(world, stale);
    world_fail(world, altered ? WD_SCHEMA_CONFLICT : WD_UNKNOWN_COMPONENT,
               "the component \"%s\" was %s%s%s", stale, altered ? "altered" : "dropped",
               altered && cause.status ? ": " : "", altered ? cause.message : "");
    stream_end(stream, wd_world_error(world));
}

void streams_follow_schema(Streams *streams) {
    uint64_t version = world_schema_version(streams->hosted->world);
    if (streams->schema_version == version) return;
    streams->schema_version = version;
    subscriptions_forget_stale(&streams->subscriptions);
    for (size_t place = streams->list.count; place--;) follow_schema(streams->list.items[place]);
}

void streams_start_over(Streams *streams) {
    streams_follow_schema(streams);
    backlogs_lose(&streams->backlogs);
    vector_each (stream, &streams->list) {
        if ((*stream)->state == STREAM_STARTED && !stream_is_paused(*stream))
            stream_restart(*stream);
    }
}

void streams_change_policy(Streams *streams, Outbox *outbox, const Policy *policy, bool differs) {
    Deliveries deliveries = {0};
    outbox_list(outbox, streams->hosted, &deliveries);
    vector_each (delivery, &deliveries) {
        Stream *stream = CONTAINER_OF(*delivery, Stream, delivery);
        Failure failure;
        stream->subscriber.policy = policy;
        if ((streams->hosted->source && policy_check_past(policy, &failure, NULL) != WD_OK) ||
            (differs && start_afresh(stream, &failure.error) != WD_OK))
            stream_end(stream, &failure.error);
    }
    vector_free(&deliveries);
}
