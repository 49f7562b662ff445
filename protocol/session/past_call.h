// A call about the past starts in its world's turn, and then goes on where it holds no tick up:
// with that world's reader, or in a playback.
#pragma once

#include "protocol/past/reader.h"
#include "protocol/past/track.h"
#include "protocol/session/call.h"

// What such a call keeps on the way. It owns all of it.
struct PastCall {
    Moment moment;
    PastReader *reader;
    wd_entity entity; // Whose history it reads...
    Track *track;     // ...and that history.
    Record *snapshot; // Of the present, for a fork...
    Replay *fork;     // ...and that fork.
    HostedWorld *playback;
    Account
        *account; // In which that counts as a stream in the past, for as long as the call lasts.
    StreamRequest request; // Of a stream that seeks.
};

// It is made the first time.
PastCall *call_past(Call *call);
void past_call_destroy(PastCall *past);

// Whether its `at` is a tick or a time.
static inline bool call_asks_past(const Call *call) {
    return call->args[PARAM_AT] && call->args[PARAM_AT]->type != JSON_NULL;
}

// In the live world's turn. `resume` is called in the turn of its reader.
wd_status call_go_to_reader(Call *call, MethodFunction resume);
// Likewise. Runs its method on the world of its `at`.
wd_status call_run_in_past(Call *call);
// For the work of rebuilding. It only slows the caller, since it depends on what that cannot see.
void call_charge_past(Call *call, int64_t visits);
