// One node of a cluster. It is the host of the store, whose commits it appends to a log that all
// nodes share (log_transport.h). That log alone decides who owns a world (format.h); heartbeats
// only say when to try for one. docs/architecture.md has the parts.
#pragma once

#include "protocol/cluster/log_transport.h"
#include "protocol/match/cluster_hooks.h"
#include "protocol/replication/forwarder.h"

typedef struct Cluster Cluster;

typedef struct ClusterSetup {
    const WorldServices *services;
    Scheduler *scheduler;
    Worlds *worlds;
    Storage *storage;
    ReplicationTransport peers;
    LogTransport log;
    uint64_t id; // Random, and this run's address.
    const char *name;
} ClusterSetup;

bool node_name_valid(const char *name);

Cluster *cluster_create(const ClusterSetup *setup);
const ClusterHooks *cluster_hooks(Cluster *cluster);
// Once no worker runs: gives up all that is under way. Its worlds and turns may then end.
void cluster_stop(Cluster *cluster);
void cluster_destroy(Cluster *cluster);

// On the loop.

// Takes over the commit that makes "main", for a cluster that turns out to have none.
void cluster_offer_main(Cluster *cluster, Commit *commit);
// Digests of this node's modules, and of its scripts for "main". Set them before it runs those.
uint64_t code_digest(uint64_t before, const void *bytes, size_t size);
void cluster_set_code(Cluster *cluster, uint64_t modules, uint64_t script_names, uint64_t scripts);
void cluster_receive(Cluster *cluster, PeerMessage *message);
void cluster_take_answer(Cluster *cluster, const LogAnswer *answer, const void *bytes, size_t size);
// Returns when it must be called next. Sets `*owners_changed` if a copy's owner has.
uint64_t cluster_work(Cluster *cluster, bool *owners_changed);
// Begins to hand every world over, to stop.
void cluster_leave(Cluster *cluster);
// Whether that is done, or cannot be.
bool cluster_has_left(Cluster *cluster);
// Whether it holds a world that has not been handed over.
bool cluster_owns_any(Cluster *cluster);

// Whether a forwarded call that came at that time may be made.
typedef enum Welcome { WELCOME_NOW, WELCOME_LATER, WELCOME_NEVER } Welcome;
Welcome cluster_welcome(Cluster *cluster, const WorldAddress *address, uint64_t came_ns);

// From any thread.

const char *cluster_name(const Cluster *cluster);
// Until it is ready, or has found JetStream out of reach.
bool cluster_is_starting(const Cluster *cluster);
bool cluster_is_connected(const Cluster *cluster);
ReplicationStatus cluster_status(Cluster *cluster);

typedef enum PlaceState {
    PLACE_NONE,    // There is no such world, as far as this node knows.
    PLACE_CLOSING, // It has been dropped, but its name is not free yet.
    PLACE_THERE,   // Another node runs it.
    PLACE_SOON,    // This node has it; or it is being made, moved or taken over.
    PLACE_STUCK,   // That has taken too long.
} PlaceState;

typedef struct WorldPlace {
    PlaceState state;
    uint64_t node, term; // Zero unless it is there.
    bool is_unborn;      // It is being made, and may yet come to nothing.
} WorldPlace;

WorldPlace cluster_find(Cluster *cluster, const char *world);
// Zero if there is no such world.
uint64_t cluster_find_term(Cluster *cluster, const char *world);
// Fails with Unavailable, and says why that world cannot be reached.
wd_status cluster_explain(Cluster *cluster, const char *world, Failure *failure);
// Appends their names, oldest first.
void cluster_list_worlds(Cluster *cluster, Names *names);
// A reference to what is settled once this node knows of every world that was made before the call,
// or cannot.
Confirmation *cluster_sync(Cluster *cluster);
// A reference to what is settled when any world's place has changed, or soon in any case.
Confirmation *cluster_await_change(Cluster *cluster);

// copies.c

// What a forwarded call has to do with this node's copy of its world.
typedef enum CopyWish { COPY_IF_KEPT, COPY_WANTED, COPY_IF_ADMITTED } CopyWish;

typedef struct Destination {
    uint64_t node;
    const char *world; // May be NULL.
    uint64_t term;
    CopyWish wish;
} Destination;

// Whether this node keeps a copy of it, which it then does for a while longer.
bool cluster_use_copy(Cluster *cluster, const char *world);
// These four are the forwarder's, for whichever nodes they concern.
Confirmation *cluster_forward(Cluster *cluster, const Destination *to, ForwardedRequest request);
void cluster_forward_input(Cluster *cluster, const char *world, Caller caller,
                           const Buffer *params);
// For a player of that world. `is_new` if it has just become one, which other nodes may not know.
void cluster_enlist(Cluster *cluster, const char *world, Caller caller, bool is_new);
void cluster_forget(Cluster *cluster, uint64_t connection);

// describe.c

typedef VECTOR(uint64_t) NodeIds;
// Appends the other nodes that are alive and have worlds.
void cluster_list_nodes(Cluster *cluster, NodeIds *ids);
// Sets `*id` to zero for this node.
wd_status cluster_find_node(Cluster *cluster, Failure *failure, const Json *name, uint64_t *id);
// The name of a world's owner as JSON, or null.
void cluster_write_owner(Cluster *cluster, const char *world, Buffer *out);
// The result of node.list.
void cluster_write_nodes(Cluster *cluster, const Policy *policy, Buffer *out);
// A list of the names of this node's worlds.
void cluster_write_owned(Cluster *cluster, Buffer *out);

typedef struct ClusterFigures {
    size_t nodes, owned_worlds, unowned_worlds, copies;
    uint64_t takeovers;
} ClusterFigures;

ClusterFigures cluster_figures(Cluster *cluster);

// A node that drains is given no worlds, and hands over those that another can take.
void cluster_set_draining(Cluster *cluster, bool is_draining);
// It takes the worlds that have no owner within the next second, whatever code they ask for.
void cluster_adopt(Cluster *cluster);
// Whether draining or adopting has more to do.
bool cluster_is_moving(Cluster *cluster);
