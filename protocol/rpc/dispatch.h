// From a message to its reply. A session is occupied while a batch or a step is under way; both
// stop now and then to let others be served, and go on from here.
#pragma once

#include "protocol/rpc/state.h"

// Goes on with the session's batch.
void dispatch_continue(Session *session);

// Runs the next tick of the session's step, or answers it. False if it has to wait.
bool dispatch_advance_step(Session *session);

// Ends the wait for the writer by serving the same message once more.
void dispatch_again(Session *session, Buffer *message);

// Drops its batch and its step, for a session that is closing.
void dispatch_abandon(Session *session);
