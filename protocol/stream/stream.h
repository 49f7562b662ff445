// A stream is one connection's place in a shared subscription: a cursor, and its end in the outbox.
//
// Nobody keeps a queue of frames. A stream with no room is passed over, its cursor stays behind,
// and its next frame is the difference since then.
//
// All of this belongs to the world's turn.
#pragma once

#include "protocol/stream/outbox.h"
#include "protocol/stream/request.h"

// Whose stream it is. All of it outlives the stream, but see streams_change_policy.
typedef struct Subscriber {
    uint64_t connection;
    const char *peer;
    Outbox *outbox;
    const Policy *policy;
    Quota quota;
    Account *account;
    uint64_t connection_key; // For its inputs.
} Subscriber;

typedef enum StreamState {
    STREAM_NEW,       // The reply that names it has not been sent yet.
    STREAM_ANNOUNCED, // Its first frame waits until there is room for one.
    STREAM_STARTED,
} StreamState;

typedef struct Stream {
    Delivery delivery;
    Subscriber subscriber;
    SharedSubscription *subscription; // NULL if the world that it was going to has refused it.
    char *source;                     // Its query, for people.
    size_t place;                     // In its world's list.
    StreamRequest request;            // None if it is too long to keep.
    bool adapts;                      // To an alter.
    size_t request_bytes;             // As counted in its account.

    StreamState state;
    Cursor cursor;       // What the client holds once it has all that was sent.
    uint64_t tick;       // The world's, then.
    uint64_t skipped;    // Boundaries since it last had room.
    bool has_had_frames; // Before it last started, so it may have no room for its first.
    double speed;        // At which it plays the past. At zero it stands still, in the present too.

    size_t view_bytes;   // As counted in its account.
    size_t wanted_bytes; // The room that its next frame is known to need.

    SharedSubscription *moving_to; // Asked for, and in force from the next boundary.
    SharedSubscription *moved_to;  // In force, but no frame has told of it yet.

    bool tells_progress; // It gets empty frames too.
    bool lossless;
    uint64_t holding_since_ns; // Zero unless it holds its world's tick back.
} Stream;

// A world's streams.
typedef struct Streams {
    WorldObserver observer;
    HostedWorld *hosted;
    VECTOR(Stream *) list;
    VECTOR(Stream *) unstarted; // Oldest first.
    size_t lossless_count;
    bool has_lost_streams;   // Since the world's stream_lag was worked out.
    bool has_slowed;         // At the last boundary, its share kept one from a frame.
    uint64_t schema_version; // The world's, when they last followed it.
    Subscriptions subscriptions;
    Backlogs backlogs;
} Streams;

// For a world that is being opened.
void streams_attach(HostedWorld *hosted);

static inline Streams *streams_of(const HostedWorld *hosted) {
    return CONTAINER_OF(hosted->observers[OBSERVER_STREAMS], Streams, observer);
}

// Takes over a reference to the subscription. Its first frame waits for streams_announce.
Stream *stream_create(Subscriber subscriber, SharedSubscription *subscription, const char *source,
                      size_t window, bool lossless);
// NULL if that connection has no such stream in this world.
Stream *stream_find(const HostedWorld *hosted, Outbox *outbox, uint64_t id);
void stream_destroy(Stream *stream, bool linger);
// Destroys it with a stream.end.
void stream_end(Stream *stream, const wd_error *error);
// Takes over a reference to the subscription.
void stream_move(Stream *stream, SharedSubscription *subscription);

// Puts that in force, if there is one.
void stream_begin_move(Stream *stream);
void stream_set_speed(Stream *stream, double speed);
// Gives one that has started a frame now, or as soon as it has room, with any move in force.
void stream_restart(Stream *stream);

// In a playback it is the world that stands still, and the stream goes on following that.
static inline bool stream_is_paused(const Stream *stream) {
    return !stream->speed && !stream->delivery.hosted->source;
}

// Ends those of a connection, each with a stream.end.
void streams_end_all(Streams *streams, Outbox *outbox, const Failure *failure);
// Destroys those of a connection that has closed.
void streams_disconnect(Streams *streams, Outbox *outbox);

// For hand_over.c. The first two put it in its world's lists, and take it out.
void stream_attach(Stream *stream);
void stream_detach(Stream *stream);
// For one that may have missed ticks while it was not served.
void stream_note_lag(Stream *stream);

// hand_over.c

// Sends a stream to another world of the same identity, where its request is read again. If that
// fails, it ends. With no cursor it is new there, as after stream_create. With one it resumes, and
// was not asked to go: see delivery_leave. False if it stays.
bool stream_hand_over(Stream *stream, HostedWorld *to, const char *cursor);

// adapt.c

// Those that name a component which has been altered or dropped since the last call adapt, or end.
void streams_follow_schema(Streams *streams);
// For a world that was read anew, and passes no boundary for that: each gets a reset.
void streams_start_over(Streams *streams);
// For a connection that has renewed its token. If its rights differ, its streams start afresh.
void streams_change_policy(Streams *streams, Outbox *outbox, const Policy *policy, bool differs);

// share.c: how much of the daemon a stream may use.

// Whether its account may have more work done.
bool stream_may_work(const Stream *stream, uint64_t now_ns);
void stream_charge(const Stream *stream, int64_t visits, uint64_t now_ns);
// How large a frame it may have now, on the wire; and at any time.
size_t stream_room_bytes(const Stream *stream);
size_t stream_most_bytes(const Stream *stream);
// How large its view may be at most.
size_t stream_most_view_bytes(const Stream *stream);
// Call when its `request` has changed.
void stream_count_request(Stream *stream);
// Counts this subscription's view as the stream's. A failure is the world's error.
wd_status stream_count_view(Stream *stream, const SharedSubscription *subscription);

// boundary.c: when streams get their frames.

// The connection has been sent the replies that name its new streams. Makes their first frames,
// and returns the rows that this visited.
int64_t streams_announce(Streams *streams, const Outbox *outbox);
// Makes the frames that were waiting for room, where they need not wait for a boundary too.
void streams_catch_up(Streams *streams);
// Before the world closes: brings each stream up to the last tick, whether it has room or not.
void streams_send_last_frames(Streams *streams);

// The observer's functions.
bool streams_hold_tick(WorldObserver *observer, uint64_t now_ns);
void streams_pass_boundary(WorldObserver *observer);
uint64_t streams_work(WorldObserver *observer, uint64_t now_ns);
