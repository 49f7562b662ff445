// The thread that carries the worlds' commits to the store. Those that arrive while it writes share
// its next transaction. In between, it gives the store's free space back.
#pragma once

#include "protocol/hub/hub.h"

typedef struct Committer Committer;

// Opens the store in that folder, and has the hub read its worlds from there and keep them there.
// NULL if it cannot, which it logs. The other functions take NULL, and then do nothing. `folder`
// must outlast it.
Committer *committer_create(Hub *hub, const char *folder);
// While no worker runs, and the thread does not: stores all that the worlds hold, here and now.
bool committer_flush(Committer *committer);
void committer_start(Committer *committer);
// It finishes the transaction that it is writing.
void committer_stop(Committer *committer);
// Closes the store. Call it once no commit is cut any more and no backup runs.
void committer_destroy(Committer *committer);

// From any thread. See copier.h.
void committer_back_up(Committer *committer, Backup *backup);
