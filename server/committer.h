// Carries the hub's commits to the store, one at a time, off the loop's thread. Writes that arrive
// while one is on its way share the next.
#pragma once

#include <uv.h>

#include "server/store.h"

typedef struct Committer {
    Hub *hub;
    Store *store; // NULL without storage, and then nothing here does anything.
    uv_work_t work;
    const Commit *commit;
    bool written;
    Buffer problem;
} Committer;

// Starts the next commit, if there is one and none is on its way.
void committer_poll(Committer *committer, uv_loop_t *loop);

// Writes all that is left, here and now. None may be on its way.
bool committer_flush(Committer *committer);
