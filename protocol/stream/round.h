// Frames that are made together, so that streams at the same cursor share one, and then sent. It
// belongs to the world's turn.
#pragma once

#include "protocol/stream/stream.h"

typedef struct MadeFrame {
    const SharedSubscription *subscription;
    bool even_if_empty;
    Cursor since, now;
    Frame *frame;   // NULL if there was nothing to tell.
    int64_t visits; // That it took to make.
    size_t stream_count;
} MadeFrame;

typedef struct ServedStream {
    Stream *stream;
    size_t made; // A place in the round's list.
    bool is_maker;
    uint64_t skipped;
} ServedStream;

// Start with round_begin.
typedef struct Round {
    HostedWorld *hosted;
    uint64_t now_ns;
    Map places; // From a hash of the subscription and the cursor, into `made`.
    VECTOR(MadeFrame) made;
    VECTOR(ServedStream) served;
    int64_t visits;
    bool is_last; // Of its world, so a stream that is past its share cannot wait. It still pays.
} Round;

static inline Round round_begin(HostedWorld *hosted) {
    return (Round){hosted, hosted_now_ns(hosted)};
}

typedef enum RoundResult {
    ROUND_SERVED,  // It is up to date, with a frame if there was something to tell.
    ROUND_SLOWED,  // It is past its share of work...
    ROUND_NO_ROOM, // ...or its frame does not fit now.
    ROUND_ENDED,   // It passed a limit, and is destroyed.
} RoundResult;

// For a stream that is not sending a frame.
RoundResult round_add(Round *round, Stream *stream);
// Sends the frames.
void round_finish(Round *round);
