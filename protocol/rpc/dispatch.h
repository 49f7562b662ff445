// From a message to its reply. A session is occupied while a batch or a step is under way; both
// stop now and then to let others be served, and go on from here.
#pragma once

#include "protocol/rpc/state.h"

// Goes on with the session's batch.
void dispatch_continue(Session *session);

// Runs the next tick of the session's step, or answers it. False if it has to wait.
bool dispatch_advance_step(Session *session);

// End the wait for the writer: with its reply from after the id, or else an error; or by serving
// the same message once more.
void dispatch_relay(Session *session, const Buffer *outcome, const wd_error *error);
void dispatch_again(Session *session, Buffer *message);

// Drops its batch and its step, for a session that is closing.
void dispatch_abandon(Session *session);

// Settles the replies that wait for commits up to this one: they may go, or if there is an `error`
// they become that.
void dispatch_release(Session *session, uint64_t commit, const wd_error *error);
