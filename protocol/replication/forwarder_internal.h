// What forwarder.c and roster.c share. All of it is called with the mutex held.
#pragma once

#include "protocol/replication/forwarder.h"
#include "protocol/replication/window.h"

// A connection that the writer knows of.
typedef struct RosterEntry {
    Caller caller;
    Names ephemeral_worlds; // Outside a cluster, one empty name stands for all.
    size_t call_count, unsent_count;
} RosterEntry;

typedef struct ForwardedCall {
    RosterEntry *entry;
    HostedWorld *hosted;
    Confirmation *answered;
    uint64_t serial, writer, heard_ns;
    uint64_t ticket; // Of the copy of its world, when it was sent.
    Buffer unsent;   // The request, while it waits for the window.
    size_t sent_bytes;
    atomic_size_t *reply_bytes;
    uint64_t number; // Of an update that holds what it did; zero until it has its reply.
} ForwardedCall;

typedef VECTOR(ForwardedCall *) ForwardedCalls;

// Lock it before the follower or an outbox.
struct Forwarder {
    const Platform *platform;
    Follower *follower;
    ReplicationTransport transport;
    uint64_t id;
    bool is_of_node;
    char name[WORLD_NAME_SIZE + 16]; // What messages call the writer.

    Mutex mutex; // Guards the rest. Messages are posted with it held, so they keep their order.
    Map roster;  // By the ids of connections.
    Map calls;   // Those that are not settled, by serial.
    ForwardedCalls waiting; // Those whose requests are unsent, oldest first...
    ForwardedCalls replied; // ...and those that wait for the feed.
    Window window;
    uint64_t last_serial;
    bool roster_changed;
    uint64_t roster_ns, check_ns, writer, heartbeat_ns;
    uint64_t peer_epoch; // From the last heartbeat; zero before any.
    // Why the feed has stopped: by the last heartbeat, and on its way here.
    char writer_error[FEED_ERROR_SIZE + 64], own_error[FEED_ERROR_SIZE + 64];
    // The oldest update that the writer has told of and that is not applied yet.
    uint64_t awaited_number, awaited_since_ns;
};

static inline void forwarder_post(const Forwarder *self, Buffer message) {
    self->transport.post(self->transport.self, self->writer, message);
}

// forwarder.c

// A new writer counts as reachable until its first heartbeat is overdue. A cluster tells by other
// means whether a node is.
bool forwarder_has_writer(const Forwarder *self);
void forwarder_fail_calls_of(Forwarder *self, const RosterEntry *entry);

// roster.c

void put_caller(Buffer *out, Caller caller);
RosterEntry *roster_add(Forwarder *self, Caller caller);
void roster_send(Forwarder *self, const Map *roster);
// The writer has let their ephemeral entities go, in this world or with NULL in all, and a client
// knows of that only by being cut off.
void roster_cut_owners(const Forwarder *self, const char *world);
void roster_free(Forwarder *self);
