// A replica's calls to one writer. A connection may have many under way. The writer makes them in
// order, and each is settled once the feed has brought what it did.
#pragma once

#include "protocol/replication/follower.h"
#include "protocol/replication/peer_message.h"
#include "protocol/replication/transport.h"
#include "protocol/stream/outbox.h"

typedef struct Forwarder Forwarder;

// `id` is random, and is this run's address. `node` is the writer's name in a cluster; else NULL.
Forwarder *forwarder_create(const Platform *platform, Follower *follower,
                            ReplicationTransport transport, uint64_t id, const char *node);
// Once it has no call under way.
void forwarder_destroy(Forwarder *forwarder);

// On the loop.

void forwarder_receive(Forwarder *forwarder, PeerMessage *message);
// Why no call can be made, as when this replica cannot read the feed; or nothing, once one can.
void forwarder_set_error(Forwarder *forwarder, const char *error);
// Returns when it must be called next.
uint64_t forwarder_work(Forwarder *forwarder);
// Tells the writer that every connection has closed.
void forwarder_say_goodbye(Forwarder *forwarder);
// For a world that has left that writer: cuts off those that had ephemeral entities there.
void forwarder_note_moved(Forwarder *forwarder, const char *world);
// For a copy that has not taken one of that writer's updates, and waits for a snapshot under this
// ticket: fails the calls that were sent under another, since it may not show what they did.
void forwarder_note_passed_over(Forwarder *forwarder, HostedWorld *hosted, uint64_t ticket);

// From any thread.

ReplicationStatus forwarder_status(Forwarder *forwarder);

// A connection as the writer knows it. Its outbox lasts until forwarder_forget.
typedef struct Caller {
    uint64_t id;
    uint64_t player_key; // Or zero.
    bool lasting;
    Outbox *outbox;
    uint64_t token_key; // Of any kind of token, or zero. Its `once` keys go by that.
} Caller;

// The writer is to know of this connection for as long as it lasts. With `if_known`, this only
// tells it of a change.
void forwarder_enlist(Forwarder *forwarder, Caller caller, bool if_known);
void forwarder_forget(Forwarder *forwarder, uint64_t id);

typedef struct ForwardedRequest {
    Caller caller;
    const Policy *policy;
    const Buffer *text;
    bool has_ephemeral;
    HostedWorld *hosted; // That is to show what it did; may be NULL.
    WorldAddress address;
    atomic_size_t *reply_bytes; // Unless this is NULL, its reply's size is added there.
} ForwardedRequest;

// A reference to what is settled with the writer's reply, or with why there is none.
Confirmation *forwarder_send(Forwarder *forwarder, const ForwardedRequest *request);

// For a player's input.send that wants no answer. Without a writer it is dropped.
void forwarder_send_input(Forwarder *forwarder, Caller caller, const Buffer *params);
