// LEDGER_CREATIONS has an empty entry for the identity of each world whose transaction stands.
#include "protocol/match/creation.h"

#include "protocol/match/draft.h"
#include "protocol/past/world_past.h"
#include "protocol/replication/feed.h"
#include "protocol/store/storage.h"
#include "protocol/world/templates.h"

void creation_use_options(HostedWorld *hosted, const WorldOptions *options) {
    hosted_set_rate(hosted, options->rate);
    hosted->dt = options->dt;
    hosted->retain = options->retain;
    hosted->is_fork = options->is_fork;
    if (hosted->setup.idle != options->setup.idle) hosted->vacant_since_ns = hosted_now_ns(hosted);
    hosted->setup.idle = options->setup.idle;
    hosted->setup.sleeps = options->setup.sleeps;
    world_past_follow(hosted);
}

// Destroys the world if it fails.
static wd_status claim(HostedWorld *hosted, wd_world *world, const WorldOptions *options,
                       Failure *failure) {
    const ClusterHooks *cluster = hosted->services->cluster;
    uint64_t identity = world_limits(world)->identity;
    wd_status status = cluster ? cluster->reserve(cluster->self, hosted->name, identity,
                                                  options->setup.template, failure)
                               : WD_OK;
    if (status == WD_OK && hosted_claim(hosted, identity)) return WD_OK;
    wd_world_destroy(world);
    TRY(status);
    if (!cluster) {
        return fail(failure, NULL, WD_WORLD_EXISTS, "there is a world \"%s\" already",
                    hosted->name);
    }
    cluster->unreserve(cluster->self, hosted->name, identity);
    return fail(failure, NULL, WD_UNAVAILABLE, "this node is still closing an earlier world \"%s\"",
                hosted->name);
}

static wd_status open_claimed(HostedWorld *hosted, wd_world *world, const WorldOptions *options,
                              Failure *failure) {
    const WorldServices *services = hosted->services;
    if (services->cluster) hosted->kind = WORLD_DRAFT;
    size_t most = services->cluster ? SIZE_MAX : services->limits->worlds;
    if (!hosted_open_with(hosted, world, &options->setup, most)) {
        wd_world_destroy(world);
        return fail(failure, NULL, WD_LIMIT_EXCEEDED,
                    "this daemon hosts at most %zu worlds (--max-worlds)", most);
    }
    creation_use_options(hosted, options);
    if (services->cluster && !options->is_fork) draft_capture(hosted);
    wd_error cause;
    if (services->install_systems(services->self, hosted, &cause) &&
        template_load(hosted, &cause) == WD_OK)
        return WD_OK;
    hosted_close(hosted, WORLD_DROPPED);
    return fail_with(failure, NULL, &cause);
}

wd_status creation_open(HostedWorld *hosted, wd_world *world, const WorldOptions *options,
                        Failure *failure) {
    TRY(claim(hosted, world, options, failure));
    return open_claimed(hosted, world, options, failure);
}

Confirmation *creation_store(HostedWorld *hosted) {
    if (hosted->kind != WORLD_DRAFT) return world_store_await(hosted);
    if (hosted->is_fork) draft_capture(hosted);
    Commit *commit = draft_finish(hosted, NULL);
    Confirmation *reply = confirmation_retain(commit->reply);
    storage_add(hosted->services->cluster->storage, commit);
    return reply;
}

typedef struct Creations {
    WorldObserver observer;
    HostedWorld *maker;
    WorldList borrowed;
} Creations;

static Creations *creations_of(const HostedWorld *maker) {
    return OBSERVER_OF(maker, OBSERVER_CREATIONS, Creations);
}

static void give_back(HostedWorld *hosted) {
    actor_give_back(&hosted->actor);
    hosted_release(hosted);
}

static void undo(HostedWorld *hosted) {
    hosted_close(hosted, WORLD_DROPPED);
    give_back(hosted);
}

void creation_undo_rolled_back(HostedWorld *maker) {
    Creations *self = creations_of(maker);
    const Ledger *standing = world_ledger(maker->world, LEDGER_CREATIONS);
    // A rollback takes the latest first.
    while (self && self->borrowed.count &&
           !ledger_find(standing, vector_last(&self->borrowed)->identity))
        undo(vector_pop(&self->borrowed));
}

void creation_settle(HostedWorld *maker) {
    Creations *self = creations_of(maker);
    if (!self || !self->borrowed.count) return;
    assert(!world_in_transaction(maker->world));
    creation_undo_rolled_back(maker);
    ledger_clear(maker->world, LEDGER_CREATIONS);
    vector_each (hosted, &self->borrowed) {
        if ((*hosted)->kind == WORLD_DRAFT) {
            world_store_add_companion(maker, draft_finish(*hosted, maker));
        } else {
            world_store_commit_with(*hosted, maker);
            hosted_update_status(*hosted);
            feed_flush(*hosted);
        }
        give_back(*hosted);
    }
    vector_free(&self->borrowed);
    actor_wake(&maker->actor); // For its commit.
}

static void at_boundary(WorldObserver *observer) {
    creation_settle(CONTAINER_OF(observer, Creations, observer)->maker);
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    (void)now_ns;
    at_boundary(observer);
    return NEVER;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    Creations *self = CONTAINER_OF(observer, Creations, observer);
    while (self->borrowed.count) undo(vector_pop(&self->borrowed));
    vector_free(&self->borrowed);
    free(self);
}

static Creations *attach(HostedWorld *maker) {
    Creations *self = creations_of(maker);
    if (self) return self;
    self = memory_allocate(sizeof *self);
    *self = (Creations){{.at_boundary = at_boundary, .work = work, .destroy = destroy}, maker};
    maker->observers[OBSERVER_CREATIONS] = &self->observer;
    return self;
}

wd_status creation_check_store(const HostedWorld *hosted, Failure *failure) {
    wd_error cause;
    if (!world_store_has_failed(hosted, &cause)) return WD_OK;
    return fail(failure, NULL, cause.status, "%s is not taking writes",
                hosted->term ? "JetStream" : "the disk");
}

wd_status creation_begin(HostedWorld *maker, const char *name, const WorldOptions *options,
                         Failure *failure) {
    if (maker->is_fork) return WD_OK;
    if (actor_is_borrowed(&maker->actor)) {
        return fail(failure, NULL, WD_INVALID_PARAMS,
                    "a world that a script is making makes none before its first tick");
    }
    if (maker->kind == WORLD_DRAFT) return WD_OK; // Its owner will make that one.
    TRY(creation_check_store(maker, failure));
    Creations *self = attach(maker);
    creation_undo_rolled_back(maker);
    HostedWorld *hosted = worlds_reserve(maker->registry, name);
    wd_world *world = create_world(maker->services, 0);
    if (claim(hosted, world, options, failure) != WD_OK) {
        hosted_release(hosted);
        return failure->error.status;
    }
    // With the name claimed it is closed, so a turn that it may be having is short.
    actor_borrow(&hosted->actor);
    if (open_claimed(hosted, world, options, failure) != WD_OK) {
        give_back(hosted);
        return failure->error.status;
    }
    ledger_put(maker->world, LEDGER_CREATIONS, &(LedgerEntry){hosted->identity}, NULL);
    vector_push(&self->borrowed, hosted);
    return WD_OK;
}
