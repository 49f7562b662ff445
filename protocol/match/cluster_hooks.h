// What making worlds and sending messages need of a cluster. Any thread may call these.
#pragma once

#include "protocol/codec/failure.h"
#include "protocol/store/storage.h"

struct ClusterHooks {
    void *self;
    Storage *storage;
    // Of the world that has this name, on any node; zero if none has.
    uint64_t (*identity)(void *self, const char *world);
    // Takes the name for a new world, and picks its node. `template` is empty for none.
    wd_status (*reserve)(void *self, const char *world, uint64_t identity, const char *template,
                         Failure *failure);
    // For one whose transaction stands, before anybody hears of it. `maker` is NULL unless a script
    // has made it.
    void (*announce)(void *self, const char *world, const HostedWorld *maker);
    // For one whose transaction has failed.
    void (*unreserve)(void *self, const char *world, uint64_t identity);
    // As incoming_post.
    Confirmation *(*post)(void *self, const HostedWorld *sender, const LedgerEntry *message,
                          Confirmation *stored);
};

// As the hook `identity`, in a cluster or not.
static inline uint64_t find_identity(const HostedWorld *asker, const char *world) {
    const ClusterHooks *cluster = asker->services->cluster;
    return cluster ? cluster->identity(cluster->self, world)
                   : worlds_identity(asker->registry, world);
}
