// Messages to other worlds. A world stores each with the transaction that sends it, and forgets it
// once the receiver has stored it. After a crash it posts all that it has again, and the receiver
// knows by the serial which it has had.
//
// An entry of LEDGER_OUTGOING has that serial as its key, and holds text of the receiver's name,
// its u64 identity, and texts of the event's name and its data.
//
// All of this is for the world's turn.
#pragma once

#include "protocol/world/confirmation.h"
#include "protocol/world/worlds.h"

// For a transaction. `data` is JSON. `*is_sent` is false if there is no such world. A failure is
// the world's error.
wd_status outgoing_send(HostedWorld *hosted, const char *world, const char *name, const char *data,
                        bool *is_sent);
// Once that is over, and before its reply: posts them, so that the receiver's next tick after the
// reply has them. In a cluster the reply must wait for that, so unless `received` is NULL, this
// appends a reference to what is settled for each.
void outgoing_settle(HostedWorld *hosted, Confirmations *received);
// For a world that was read back.
void outgoing_resume(HostedWorld *hosted);

typedef struct PostedMessage {
    uint64_t serial;
    Confirmation *received;
} PostedMessage;

typedef VECTOR(PostedMessage) PostedMessages;

// For a world that is being dropped: those that have not been received.
PostedMessages outgoing_take(HostedWorld *hosted);
// Forgets those that were received. The world, which may be closed, is woken when more are.
void outgoing_forget_received(HostedWorld *hosted, PostedMessages *messages);
void outgoing_free(PostedMessages *messages);
