// A host for the hub with no sockets, threads or disk. Its clock moves only when told, and a seed
// picks whose turn is next, so the same calls always give the same bytes.
#pragma once

#include "tests/support/past_disk.h"

typedef struct Mail {
    bool is_update;
    Buffer bytes;
} Mail;

typedef struct StoredChangeset {
    char world[WORLD_NAME_SIZE];
    Buffer bytes;
} StoredChangeset;

typedef struct TemplateFile {
    char *name, *source;
} TemplateFile;

typedef struct Rig {
    Hub *hub;
    Limits limits;
    const ScriptEngine *engine; // Of the next start. With none, stored scripts stay unloaded.
    VECTOR(TemplateFile) templates;
    uint64_t now_ns, draws;
    uint64_t seed; // Of the order of turns.
    bool stored;
    VECTOR(StoredChangeset) disk;
    const char *problem_at_start; // Unless it is NULL, the first writes of a start fail.
    PastDisk past;
    Commits commits;                              // Taken from the hub, and not yet on the disk.
    struct Rig *partner;                          // Its replica, or its writer.
    VECTOR(Mail) mail;                            // For the partner.
    bool feed_stalled;                            // Its updates stay in `mail`.
    bool is_woken;                                // Its loop was, since this was last cleared.
    void (*warn)(void *rig, const char *message); // Of the next start; may be NULL.
} Rig;

typedef struct Peer {
    Session *session;
    Buffer inbox;
    bool stalled; // Its socket is full: what is sent waits in `queue`.
    Buffer queue;
} Peer;

// With the world "main", at rate 0. `limits` may be NULL. That world has a procedure,
// `pay {to, amount, account}`, which adds to the i32 component `account` and gives the sum, or
// refuses one below zero. A timer then emits `paid`. A jwt is valid if it is "signed.SUBJECT".
Rig *rig_create(const Limits *limits, bool stored);
Rig *rig_create_with_engine(const Limits *limits, bool stored, const ScriptEngine *engine);
void rig_destroy(Rig *rig);

// As a --template file that is given, or has changed. It outlives a restart.
void rig_set_template(Rig *rig, const char *name, const char *source);

// Makes the rig a writer, and returns its replica, which is destroyed with it.
Rig *rig_add_replica(Rig *rig);

// For a rig that has no hub: starts one as a node of a cluster. See cluster_rig.h.
void rig_start_node(Rig *rig, ReplicationTransport peers, LogTransport log, uint64_t id,
                    const char *name);

// NULL if there is none of that name.
wd_world *rig_world(const Rig *rig, const char *name);

// Runs up to this many turns, each of the loop or of any actor that waits. False if work is left.
bool rig_run(Rig *rig, size_t turns);

// Lets the hub, and its partner, work until there is nothing more to do now.
void rig_settle(Rig *rig);

// On its partner's clock too, and then settles.
void rig_pass_time(Rig *rig, uint64_t ms);

// Stores the commits that are on their way; or with a `problem`, fails to.
void rig_write(Rig *rig, const char *problem);
// Stores one of them, or one group, which the seed picks. Each world's go in their order, and those
// of `slow_world` not at all.
void rig_write_one(Rig *rig, const char *slow_world);
// As rig_write, for everything written so far, even if no commit of it was due.
void rig_commit(Rig *rig, const char *problem);

// Ends the hub, and stores nothing more. Disconnect the peers first.
void rig_crash(Rig *rig);
// The same unless it has crashed, and then a new hub from what was stored.
bool rig_restart(Rig *rig);

void peer_connect(Peer *peer, Rig *rig);
void peer_disconnect(Peer *peer);
void peer_send(Peer *peer, const char *message, size_t size);
// Empties its inbox, and sends a request with the id 1.
void peer_request(Peer *peer, const char *method, const char *params);
void peer_drain(Peer *peer);
// Moves their inboxes to stdout, each line after its peer's place.
void peers_print(Peer *peers, size_t count);
