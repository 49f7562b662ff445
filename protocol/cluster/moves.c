// A world's side of coming to this node and leaving it. Its streams stay through both.
#include "protocol/cluster/internal.h"
#include "protocol/match/creation.h"
#include "protocol/match/lifetime.h"
#include "protocol/past/world_past.h"
#include "protocol/replication/feed.h"
#include "protocol/stream/stream.h"
#include "protocol/world/players.h"
#include "protocol/world/systems.h"
#include "protocol/world/templates.h"

typedef struct Move {
    Task task;
    Cluster *cluster;
    HostedWorld *hosted;
    uint64_t identity, term;
    bool saves;
    Changesets changesets;
} Move;

// Not as an urgent task, since those may run in the middle of an observer's work.
static void post(Move move, const char *world) {
    move.hosted = worlds_reserve(move.cluster->setup.worlds, world);
    actor_post(&move.hosted->actor, memory_duplicate(&move, sizeof move));
    hosted_release(move.hosted);
}

// Tells the other nodes of a drop at once, since its name may be taken for a while yet.
typedef struct DropWatch {
    WorldObserver observer;
    Cluster *cluster;
    HostedWorld *hosted;
} DropWatch;

static void note_closed(WorldObserver *observer, CloseReason reason) {
    DropWatch *self = CONTAINER_OF(observer, DropWatch, observer);
    mutex_lock(&self->cluster->mutex);
    Entry *entry = directory_find(self->cluster, self->hosted->name);
    if (reason == WORLD_DROPPED && entry && entry->term == self->hosted->term)
        directory_give_hint(self->cluster, entry, HINT_CLOSING);
    mutex_unlock(&self->cluster->mutex);
    free(self);
}

// In the order of a daemon's start. NULL, or what is wrong.
static const char *resume_world(Move *move, wd_error *error) {
    HostedWorld *hosted = move->hosted;
    const WorldServices *services = hosted->services;
    hosted->observers[OBSERVER_TENURE] = memory_duplicate(
        &(DropWatch){{.destroy = note_closed}, move->cluster, hosted}, sizeof(DropWatch));
    world_past_follow(hosted);
    lifetime_resume(hosted);
    if (!hosted->world) return NULL;
    if (!services->install_systems(services->self, hosted, error)) return error->message;
    template_resume(hosted);
    systems_start_restored(hosted);
    creation_settle(hosted);
    players_resume(hosted);
    players_keep_stored(hosted);
    streams_start_over(streams_of(hosted));
    hosted_update_status(hosted);
    return NULL;
}

static void run_move_in(Task *task) {
    Move *move = CONTAINER_OF(task, Move, task);
    HostedWorld *hosted = move->hosted;
    Cluster *cluster = move->cluster;
    wd_error error;
    bool is_open = hosted_open_as(hosted, move->identity, WORLD_OWN, move->term);
    const char *problem =
        is_open ? world_store_read(hosted, move->changesets.items, move->changesets.count)
                : "its name is in use on this node";
    if (!problem) problem = resume_world(move, &error);

    mutex_lock(&cluster->mutex);
    if (is_open) copies_remove(cluster, directory_find(cluster, hosted->name));
    tenure_note_opened(cluster, hosted->name, move->term, &hosted->setup, problem);
    mutex_unlock(&cluster->mutex);
    if (is_open && problem) {
        hosted_close(hosted, WORLD_REPLACED);
        tokens_revoke_world(hosted->services->tokens, hosted->name, LOGIN_FORGOTTEN);
    }
    platform_wake_loop(cluster->platform);
    changesets_free(&move->changesets);
    free(move);
}

void move_in(Cluster *cluster, const Entry *entry, Changesets *changesets) {
    post((Move){{run_move_in},
                cluster,
                NULL,
                entry->stored.identity,
                entry->term,
                .changesets = *changesets},
         entry->name);
    *changesets = (Changesets){0};
}

// A client knows that its ephemeral entities have gone only by being cut off.
static void cut_owners(const HostedWorld *hosted) {
    map_each (entry, &hosted->ephemeral) {
        if (entry->pointer && wd_entity_alive(hosted->world, entry->key))
            outbox_cut(entry->pointer, END_EPHEMERAL_LOST);
    }
}

static void run_move_out(Task *task) {
    Move *move = CONTAINER_OF(task, Move, task);
    HostedWorld *hosted = move->hosted;
    Cluster *cluster = move->cluster;
    bool is_open = hosted->term == move->term;
    if (is_open) {
        if (move->saves) world_store_leave(hosted);
        feed_flush_last(hosted);
        cut_owners(hosted);
        players_let_go(hosted);
        hosted_change_kind(hosted, WORLD_COPY, 0);
    } else if (hosted->lingering && hosted->identity == move->identity) {
        hosted->lingering->destroy(hosted->lingering, WORLD_MOVED);
    }
    mutex_lock(&cluster->mutex);
    if (is_open) copies_adopt(cluster, hosted);
    tenure_note_left(cluster, hosted->name, move->term);
    mutex_unlock(&cluster->mutex);
    platform_wake_loop(cluster->platform);
    free(move);
}

void move_out(Cluster *cluster, const char *world, uint64_t identity, uint64_t term, bool saves) {
    post((Move){{run_move_out}, cluster, NULL, identity, term, saves}, world);
}
