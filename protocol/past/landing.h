// How a playback's stream goes live without a reset, and without missing an event: the live world
// gives it a cursor for one of its ticks, the playback plays up to that tick, and the stream
// resumes from that cursor as it would after a lost connection.
//
// These functions are for the playback's turn.
#pragma once

#include "protocol/stream/stream.h"

typedef struct Landing Landing;

typedef struct LandingAnswer {
    uint64_t tick;                      // Zero if the world had moved on when it was asked.
    char cursor[MAX_CURSOR_LENGTH + 1]; // Empty if there is none for this stream.
    int64_t visits;
} LandingAnswer;

// For a stream whose playback has come to the newest tick. That is woken by the answer, which comes
// at once if nothing was written since, and otherwise with the stream's next tick.
Landing *landing_request(const Stream *stream);
// NULL until there is one.
const LandingAnswer *landing_answer(const Landing *landing);
// The world waits a moment after answering a lossless stream. False if it has given up, so that the
// stream would miss ticks. Otherwise it waits on, until landing_destroy.
bool landing_accept(Landing *landing);
// NULL is fine.
void landing_destroy(Landing *landing);
