// Messages from other worlds. A world stores each once its sender has, and emits it as an event in
// its next tick, whose commit is the one that forgets it.
#pragma once

#include "core/base/bytes.h"
#include "protocol/world/confirmation.h"
#include "protocol/world/worlds.h"

// In the sender's turn, for an entry of its LEDGER_OUTGOING (outgoing.h). The receiver takes it
// once `stored` is settled, which may be NULL; the same again is harmless. Returns a reference to
// what is settled once the receiver has stored it too, or has gone for good.
Confirmation *incoming_post(const HostedWorld *sender, const LedgerEntry *message,
                            Confirmation *stored);

// In the world's turn.

typedef struct MessageSender {
    uint64_t identity;
    const char *name;
} MessageSender;

// In a cluster, for one that is open or lingering: takes a message that its sender has stored.
// `event` is texts of its name and its data. Returns as incoming_post does.
Confirmation *incoming_add(HostedWorld *hosted, MessageSender sender, uint64_t serial,
                           Reader event);
// Whether messages of that sender wait for room.
bool incoming_is_holding(const HostedWorld *hosted, uint64_t sender);

// For a world that was read back.
void incoming_resume(HostedWorld *hosted);
// Before a script handles the event of this number. `*sender` is NULL unless it is a message. False
// if the script must pass it over, since it has had it or will get it again.
bool incoming_hand_over(const HostedWorld *hosted, uint64_t event, const char *script,
                        const char **sender);
// If that event is one of this tick's messages, the script gets it again in a later tick.
void incoming_put_back(const HostedWorld *hosted, uint64_t event, const char *script);
