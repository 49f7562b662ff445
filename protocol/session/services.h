// The subsystems that sessions and methods use. The hub makes them. This struct is constant while
// workers run, and each subsystem says which threads may use it.
#pragma once

#include "protocol/access/join_limit.h"
#include "protocol/cluster/cluster.h"
#include "protocol/past/archive.h"
#include "protocol/replication/forwarder.h"
#include "protocol/replication/publisher.h"
#include "protocol/session/transfers.h"
#include "protocol/store/storage.h"

typedef struct MethodTable MethodTable;

// What methods need of the host. All are called on any thread, and may be NULL.
typedef struct MethodHost {
    void *self;
    // Reads a piece of the backup, whose copy it makes the first time. Calls backup_finish later.
    void (*back_up)(void *self, Backup *backup);
    // Gives a world that a client has made the host's own systems, or says why it cannot.
    bool (*install_systems)(void *self, HostedWorld *hosted, wd_error *error);
    // NULL, or why a JSON Web Token is not valid. Appends its subject, and its claims as JSON.
    const char *(*check_jwt)(void *self, const char *jwt, Buffer *subject, Buffer *claims);
} MethodHost;

typedef struct Services {
    const Platform *platform;
    const Limits *limits;
    Usage *usage;
    const WorldServices *for_worlds;
    MethodHost host;
    const MethodTable *methods;
    Scheduler *scheduler;
    Worlds *worlds;
    Tokens *tokens;
    JoinLimit *joins;
    Transfers *transfers;
    Archive *archive;
    Storage *storage;     // With --data, or in a cluster.
    Publisher *publisher; // On a writer with replicas.
    Follower *follower;   // These two on a replica.
    Forwarder *forwarder;
    Cluster *cluster;
    uint64_t peer_id; // Its address, on a replica or a node.
} Services;

static inline ReplicationStatus replication_status(const Services *services) {
    if (services->cluster) return cluster_status(services->cluster);
    if (services->publisher) return publisher_status(services->publisher);
    return services->forwarder ? forwarder_status(services->forwarder)
                               : (ReplicationStatus){.ready = true};
}
