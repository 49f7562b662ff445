// A stream that moves between a live world and a playback. On the way it is a task in the queue of
// the world that it goes to, and no other task there can find it.
#include <stdio.h>

#include "protocol/stream/stream.h"

typedef struct Arrival {
    Task task;
    Stream *stream;
    uint64_t identity;
    bool has_cursor;
    char cursor[MAX_CURSOR_LENGTH + 1];
} Arrival;

static wd_status take_in(const Arrival *arrival, wd_error *error) {
    Stream *stream = arrival->stream;
    HostedWorld *hosted = stream->delivery.hosted;
    SharedSubscription *subscription = NULL;
    if (!hosted_has_identity(hosted, arrival->identity)) {
        snprintf(error->message, sizeof error->message, "the world \"%s\" was dropped",
                 hosted->name);
        return error->status = WD_UNKNOWN_WORLD;
    }
    streams_follow_schema(streams_of(hosted));
    TRY(stream_request_read_again(&stream->request, hosted, stream->subscriber.policy,
                                  &subscription, error));
    stream->cursor = cursor_read(arrival->has_cursor ? arrival->cursor : NULL, subscription);
    if (stream->cursor.stamp && !stream->tells_progress) stream->state = STREAM_STARTED;
    stream->skipped = stream->wanted_bytes = stream->holding_since_ns = 0;
    stream->has_had_frames = true;
    stream->subscription = subscription;
    stream_attach(stream);
    stream_note_lag(stream);
    return WD_OK;
}

static void arrive(Task *task) {
    Arrival *arrival = CONTAINER_OF(task, Arrival, task);
    wd_error error;
    Stream *stream = arrival->stream;
    stream->subscription = stream->moved_to = stream->moving_to = NULL;
    stream->state = arrival->has_cursor ? STREAM_ANNOUNCED : STREAM_NEW;
    delivery_arrive(&stream->delivery);
    if (take_in(arrival, &error) != WD_OK) stream_end(stream, &error);
    free(arrival);
}

bool stream_hand_over(Stream *stream, HostedWorld *to, const char *cursor) {
    SharedSubscription *held[] = {stream->subscription, stream->moved_to, stream->moving_to};
    Arrival *arrival = memory_allocate(sizeof *arrival);
    *arrival = (Arrival){{arrive}, stream, world_limits(held[0]->world)->identity, cursor != NULL};
    snprintf(arrival->cursor, sizeof arrival->cursor, "%s", cursor ? cursor : "");
    stream_detach(stream);
    if (!delivery_leave(&stream->delivery, to, cursor != NULL, &arrival->task)) {
        stream_attach(stream);
        free(arrival);
        return false;
    }
    for (size_t index = 0; index < COUNT_OF(held); index++)
        subscription_release(held[index], false);
    return true;
}
