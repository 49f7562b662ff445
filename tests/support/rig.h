// A host for the hub with no sockets, no disk and a clock that moves only when told, so that the
// same calls always give the same bytes.
#pragma once

#include "protocol/store/persistence.h"

typedef struct Mail {
    bool is_update;
    Buffer bytes;
} Mail;

typedef struct Rig {
    Hub *hub;
    HubLimits limits;
    uint64_t now_ns, draws;
    bool stored;
    VECTOR(CommitItem) records; // What the disk would hold.
    struct Rig *partner;        // Its replica, or its writer.
    VECTOR(Mail) mail;          // For the partner.
    bool feed_stalled;          // Its updates stay in `mail`.
} Rig;

typedef struct Peer {
    Session *session;
    Buffer inbox;
    bool stalled; // Its socket is full: what is sent waits in `queue`.
    Buffer queue;
} Peer;

// With the world "main", at rate 0. `limits` may be NULL.
Rig *rig_create(const HubLimits *limits, bool stored);
void rig_destroy(Rig *rig);

// Makes the rig a writer, and returns its replica, which is destroyed with it.
Rig *rig_add_replica(Rig *rig);

// Lets the hub, and its partner, work until there is nothing more to do now.
void rig_settle(Rig *rig);

// On its partner's clock too, and then settles.
void rig_pass_time(Rig *rig, uint64_t ms);

// Takes what the hub wants stored, and stores it; or with a `problem`, fails to.
void rig_commit(Rig *rig, const char *problem);

// A new hub from what was stored. Disconnect the peers first.
bool rig_restart(Rig *rig);

void peer_connect(Peer *peer, Rig *rig);
void peer_disconnect(Peer *peer);
void peer_send(Peer *peer, const char *message, size_t size);
void peer_drain(Peer *peer);
