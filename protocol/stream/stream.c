// How streams begin and end.
#include "protocol/stream/stream.h"

static void destroy_all(WorldObserver *observer, CloseReason reason) {
    Streams *streams = CONTAINER_OF(observer, Streams, observer);
    HostedWorld *hosted = streams->hosted;
    // A match's last tick tells how it ended.
    bool is_match = *hosted->setup.template || hosted_is_to_be_dropped(hosted);
    if (reason == WORLD_DROPPED && is_match && !hosted->source) streams_send_last_frames(streams);
    world_fail(hosted->world, WD_UNKNOWN_WORLD, "the world \"%s\" was dropped", hosted->name);
    while (streams->list.count) {
        Stream *stream = vector_last(&streams->list);
        // As it would have been at the writer, so that it comes back and subscribes again.
        if (reason == WORLD_REPLACED) outbox_cut(stream->subscriber.outbox, END_WORLD_REPLACED);
        stream_end(stream, wd_world_error(hosted->world));
    }
    subscriptions_free(&streams->subscriptions);
    backlogs_free(&streams->backlogs);
    vector_free(&streams->list);
    vector_free(&streams->unstarted);
    free(streams);
}

void streams_attach(HostedWorld *hosted) {
    Streams *streams = memory_allocate(sizeof *streams);
    *streams = (Streams){{streams_hold_tick, streams_pass_boundary, streams_work, destroy_all},
                         hosted,
                         .subscriptions = {hosted},
                         .backlogs = {hosted}};
    hosted->observers[OBSERVER_STREAMS] = &streams->observer;
}

void stream_attach(Stream *stream) {
    HostedWorld *hosted = stream->delivery.hosted;
    Streams *streams = streams_of(hosted);
    assert(actor_is_mine(&hosted->actor));
    stream->place = streams->list.count;
    vector_push(&streams->list, stream);
    if (stream->state != STREAM_STARTED) vector_push(&streams->unstarted, stream);
    streams->lossless_count += stream->lossless;
    hosted->stream_count++;
}

void stream_detach(Stream *stream) {
    HostedWorld *hosted = stream->delivery.hosted;
    Streams *streams = streams_of(hosted);
    assert(streams->list.items[stream->place] == stream);
    if (stream->state != STREAM_STARTED) vector_remove(&streams->unstarted, stream);
    Stream *last = vector_pop(&streams->list);
    streams->list.items[last->place = stream->place] = last;
    streams->lossless_count -= stream->lossless;
    streams->has_lost_streams = true;
    hosted->stream_count--;
    if (hosted->source) actor_wake(&hosted->actor); // So that it closes.
}

Stream *stream_create(Subscriber subscriber, SharedSubscription *subscription, const char *source,
                      size_t window, bool lossless) {
    HostedWorld *hosted = subscription->all->hosted;
    Stream *stream = memory_allocate(sizeof *stream);
    *stream =
        (Stream){.delivery = {subscriber.outbox, hosted, subscriber.account,
                              subscriber.quota.is_trusted ? 0 : subscriber.quota.visits_a_second,
                              .window = {window}},
                 .subscriber = subscriber,
                 .subscription = subscription,
                 .source = memory_duplicate_text(source),
                 .speed = 1,
                 .lossless = lossless};
    stream_attach(stream);
    subscriber.account->stream_count++;
    subscriber.account->past_stream_count += hosted->source != NULL;
    delivery_add(&stream->delivery);
    return stream;
}

Stream *stream_find(const HostedWorld *hosted, Outbox *outbox, uint64_t id) {
    Delivery *delivery = outbox_find(outbox, hosted, id);
    return delivery ? CONTAINER_OF(delivery, Stream, delivery) : NULL;
}

static void destroy(Stream *stream, bool linger, const StreamEnd *end) {
    if (stream->subscription) stream_detach(stream);
    stream->subscriber.account->stream_count--;
    stream->subscriber.account->past_stream_count -= stream->delivery.hosted->source != NULL;
    stream->subscriber.account->request_bytes -= stream->request_bytes;
    stream->subscriber.account->kept_bytes -= stream->view_bytes;
    // From here on its connection no longer waits for this world, and may be freed.
    delivery_remove(&stream->delivery, end);
    subscription_release(stream->moving_to, false);
    subscription_release(stream->moved_to, false);
    subscription_release(stream->subscription, linger);
    stream_request_free(&stream->request);
    free(stream->source);
    free(stream);
}

void stream_destroy(Stream *stream, bool linger) {
    destroy(stream, linger, NULL);
}

static void end_with(Stream *stream, const Failure *failure) {
    Outbox *outbox = stream->subscriber.outbox;
    actor_retain(outbox_actor(outbox)); // Its connection may go with the stream.
    destroy(stream, false, &(StreamEnd){failure, stream->state == STREAM_NEW});
    outbox_flush(outbox);
    actor_release(outbox_actor(outbox));
}

void stream_end(Stream *stream, const wd_error *error) {
    end_with(stream, &(Failure){.error = *error});
}

void streams_end_all(Streams *streams, Outbox *outbox, const Failure *failure) {
    Deliveries deliveries = {0};
    outbox_list(outbox, streams->hosted, &deliveries);
    vector_each (delivery, &deliveries)
        end_with(CONTAINER_OF(*delivery, Stream, delivery), failure);
    vector_free(&deliveries);
}

void stream_move(Stream *stream, SharedSubscription *subscription) {
    subscription_release(stream->moving_to, false);
    stream->moving_to = subscription;
}

void stream_note_lag(Stream *stream) {
    HostedWorld *hosted = stream->delivery.hosted;
    if (stream->state != STREAM_STARTED) return;
    stream->skipped = MAX(stream->skipped, wd_world_tick_count(hosted->world) - stream->tick);
    hosted->stream_lag = MAX(hosted->stream_lag, stream->skipped);
}

void stream_set_speed(Stream *stream, double speed) {
    if (stream_is_paused(stream) && speed) stream_note_lag(stream);
    stream->speed = speed;
}

void stream_begin_move(Stream *stream) {
    if (!stream->moving_to) return;
    subscription_release(stream->moved_to, false);
    stream->moved_to = stream->moving_to;
    stream->moving_to = NULL;
}

void stream_restart(Stream *stream) {
    assert(stream->state == STREAM_STARTED);
    stream_begin_move(stream);
    stream->state = STREAM_ANNOUNCED;
    stream->has_had_frames = true;
    vector_push(&streams_of(stream->delivery.hosted)->unstarted, stream);
}

void streams_disconnect(Streams *streams, Outbox *outbox) {
    uint64_t now_ns = hosted_now_ns(streams->hosted);
    Deliveries deliveries = {0};
    outbox_list(outbox, streams->hosted, &deliveries);
    vector_each (delivery, &deliveries) {
        Stream *stream = CONTAINER_OF(*delivery, Stream, delivery);
        stream_destroy(stream,
                       account_may_linger(stream->subscriber.account, &stream->subscriber.quota,
                                          stream->view_bytes, now_ns));
    }
    vector_free(&deliveries);
}
