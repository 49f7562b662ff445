// The answer to "has this write arrived?", which comes later and on another thread. A reply that
// must not leave before its write is on disk holds one. Any thread may call these functions.
#pragma once

#include "core/base/buffer.h"
#include "core/base/vector.h"
#include "protocol/world/scheduler.h"

typedef struct Confirmation Confirmation;
typedef VECTOR(Confirmation *) Confirmations;

Confirmation *confirmation_create(void);
Confirmation *confirmation_retain(Confirmation *confirmation);
// NULL is fine.
void confirmation_release(Confirmation *confirmation);

// `error` is NULL for yes. Only the first answer counts.
void confirmation_settle(Confirmation *confirmation, const wd_error *error);
// A yes that brings the body of the reply, as for a call that another daemon has made.
typedef struct RelayedReply {
    bool is_error;
    Buffer body; // The JSON of the result or the error.
} RelayedReply;
// Before it is settled. Takes the body over.
void confirmation_set_reply(Confirmation *confirmation, RelayedReply reply);
// Of one that is settled with a yes; NULL if it has none.
const RelayedReply *confirmation_reply(const Confirmation *confirmation);
// Settles and releases each, and empties the list.
void confirmations_settle(Confirmations *confirmations, const wd_error *error);
// Settles it when and as the leader is; at once with a yes, if that is NULL.
void confirmation_follow(Confirmation *confirmation, Confirmation *leader);
bool confirmation_is_settled(const Confirmation *confirmation);
// Of one that is settled: NULL for yes.
const wd_error *confirmation_error(const Confirmation *confirmation);
// True if it is settled. Otherwise the actor is woken when it is.
bool confirmation_await(Confirmation *confirmation, Actor *actor);
