// One term of this node as a world's owner: reading the world, opening it, and handing it over.
// It ends as soon as anybody else has written.
#include "protocol/cluster/tenure.h"

#define NOTICE_NS (SECOND_NS / 20) // For calls that other nodes have sent before a move.
#define REOPEN_NS (30 * SECOND_NS) // For a world that did not open.

Tenure *tenure_find(const Cluster *cluster, const char *world, uint64_t term) {
    const Entry *entry = directory_find(cluster, world);
    return entry && entry->tenure && entry->tenure->term == term ? entry->tenure : NULL;
}

bool tenure_is_open(const Tenure *tenure) {
    return tenure && (tenure->phase == OPEN || tenure->phase == GIVING_NOTICE);
}

void tenure_unsettle(Tenure *self) {
    if (!self->is_unsettled) vector_push(&self->cluster->unsettled_tenures, self);
    self->is_unsettled = true;
}

void tenure_end(Tenure *self) {
    Cluster *cluster = self->cluster;
    Entry *entry = self->entry;
    if (self->has_world && !cluster->is_stopped)
        move_out(cluster, entry->name, self->identity, self->term, false);
    tenure_give_up_commits(self);
    if (self->is_unsettled) vector_remove(&cluster->unsettled_tenures, self);
    vector_remove(&cluster->tenures, self);
    confirmation_release(self->synced);
    world_log_free(&self->log);
    free(self->problem);
    entry->tenure = NULL;
    if (entry->term == self->term) entry->changed_ns = cluster_now_ns(cluster);
    directory_unsettle(cluster, entry);
    free(self);
}

static void lose(Tenure *self) {
    if (self->has_world) {
        platform_warn(self->cluster->platform, "this node has lost the world \"%s\"",
                      self->entry->name);
    }
    tenure_end(self);
}

void tenure_finish(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    directory_publish(self->cluster, &log->last);
    is_ours ? tenure_end(self) : lose(self);
}

// Beginning.

static void on_read(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    if (!is_ours) {
        tenure_end(self);
        return;
    }
    self->phase = SYNCING;
    tenure_unsettle(self);
}

void tenure_settle(Cluster *cluster, Entry *entry) {
    bool is_ours = entry_is_live(entry) && entry->stored.owner == cluster->setup.id;
    if (entry->tenure && (!is_ours || entry->term != entry->tenure->term)) lose(entry->tenure);
    if (!is_ours || entry->term <= entry->spent_term || cluster->is_leaving) return;
    Tenure *self = entry->tenure = memory_allocate(sizeof *self);
    *self = (Tenure){.cluster = cluster, entry, entry->stored.identity, entry->term};
    self->is_foreign =
        entry->is_adopted && !node_can_run(cluster->self, entry->name, entry->stored.code);
    entry->spent_term = entry->term;
    vector_push(&cluster->tenures, self);
    world_log_init(&self->log, &cluster->requests, entry->name, cluster->setup.id);
    self->log.last = (LogMessage){entry->sequence, {.term = entry->term}, .entry = entry->stored};
    world_log_follow_last(&self->log);
    self->synced = watch_sync(cluster);
    world_log_read(&self->log, on_read);
}

// False while any is left.
static bool decide_on_births(Tenure *self) {
    const LogMessage *last = &self->log.last;
    bool is_done = true;
    vector_each (each, &self->cluster->tentative) {
        const OwnerEntry *born = &(*each)->stored;
        if (strcmp(born->maker, self->entry->name) != 0 || born->maker_term >= self->term) continue;
        claims_decide(self->cluster, *each,
                      last->head.term == born->maker_term && last->sequence > born->born);
        is_done = false;
    }
    return is_done;
}

static void give_up(Tenure *self, const char *problem) {
    platform_warn(self->cluster->platform, "cannot open the world \"%s\": %s", self->entry->name,
                  problem);
    self->entry->retry_ns = cluster_now_ns(self->cluster) + REOPEN_NS;
    self->has_failed = true;
    self->has_world = false;
    self->phase = LEFT;
    tenure_write_next(self);
}

static void open_world(Tenure *self) {
    Changesets *changesets = &self->log.changesets;
    bool was_in_memory = changesets->count && !changesets->items[0].size;
    if (was_in_memory || self->log.last.head.kind == LOG_DROP) {
        self->phase = DROPPING;
        self->is_writing = true;
        world_log_append_drop(&self->log, tenure_write_tombstone);
    } else if (!changesets->count) {
        give_up(self,
                "JetStream lacks some of its records, or has one that this release cannot read");
    } else {
        self->phase = OPENING;
        self->has_world = true;
        move_in(self->cluster, self->entry, changesets);
    }
}

void tenure_note_opened(Cluster *cluster, const char *world, uint64_t term, const WorldSetup *setup,
                        const char *problem) {
    Tenure *self = tenure_find(cluster, world, term);
    if (!self) return;
    if (problem) {
        self->problem = memory_duplicate_text(problem);
        tenure_unsettle(self);
        return;
    }
    self->is_loaded = true;
    self->in_memory = setup->in_memory;
    memcpy(self->template, setup->template, sizeof self->template);
}

// While it is open.

// One in memory would be lost, so it stays until the node stops.
static bool should_leave(const Tenure *self) {
    const Cluster *cluster = self->cluster;
    return cluster->is_leaving || (cluster->self->report.state == NODE_DRAINING &&
                                   !self->in_memory && self->entry->hint != HINT_CLOSING &&
                                   nodes_pick(cluster, self->entry->name, tenure_code(self)));
}

static void give_notice(Tenure *self, uint64_t now_ns) {
    self->phase = GIVING_NOTICE;
    self->leave_ns = now_ns + NOTICE_NS;
    tenure_pick_successor(self);
    if (self->entry->hint != HINT_CLOSING)
        directory_give_hint(self->cluster, self->entry, HINT_MOVING);
}

// The node that was to take it may have gone meanwhile, begun to drain too, or got other code.
static void end_notice(Tenure *self) {
    Cluster *cluster = self->cluster;
    directory_count_at(self->entry, cluster->self);
    if (!should_leave(self)) {
        self->phase = OPEN;
        if (self->entry->hint == HINT_MOVING) directory_give_hint(cluster, self->entry, HINT_NONE);
        return;
    }
    tenure_pick_successor(self);
    self->phase = LEAVING;
    self->has_world = false;
    move_out(cluster, self->entry->name, self->identity, self->term, true);
}

void tenure_note_left(Cluster *cluster, const char *world, uint64_t term) {
    Tenure *self = tenure_find(cluster, world, term);
    if (!self || self->phase != LEAVING) return;
    self->has_left = true;
    tenure_unsettle(self);
}

// Takes the next step, if it can. False if it must be looked at again.
static bool advance(Tenure *self, uint64_t now_ns) {
    Cluster *cluster = self->cluster;
    if (self->phase == SYNCING && confirmation_is_settled(self->synced)) {
        if (!confirmation_error(self->synced)) self->phase = DECIDING;
        if (self->phase == SYNCING && cluster->is_connected) {
            confirmation_release(self->synced);
            self->synced = watch_sync(cluster);
        }
    }
    if (self->phase == DECIDING && decide_on_births(self)) open_world(self);
    if (self->phase == OPENING && self->problem) give_up(self, self->problem);
    if (self->phase == OPEN) tenure_write_next(self); // Its code may have changed.
    if (self->phase == OPEN && should_leave(self)) give_notice(self, now_ns);
    if (self->phase == GIVING_NOTICE && now_ns >= self->leave_ns) end_notice(self);
    if (self->phase == LEAVING && self->has_left) {
        self->phase = LEFT;
        tenure_write_next(self);
    }
    return self->phase != SYNCING && self->phase != DECIDING && self->phase != GIVING_NOTICE;
}

// All of them.

void tenures_reconsider(Cluster *cluster) {
    vector_each (tenure, &cluster->tenures) tenure_unsettle(*tenure);
}

uint64_t tenures_work(Cluster *cluster, uint64_t now_ns) {
    size_t kept = 0;
    vector_each (tenure, &cluster->unsettled_tenures) {
        (*tenure)->is_unsettled = !advance(*tenure, now_ns);
        if ((*tenure)->is_unsettled) cluster->unsettled_tenures.items[kept++] = *tenure;
    }
    cluster->unsettled_tenures.count = kept;
    return kept ? now_ns + NOTICE_NS : NEVER;
}

bool tenures_are_moving(const Cluster *cluster) {
    vector_each (tenure, &cluster->tenures) {
        if ((*tenure)->phase != OPEN || should_leave(*tenure)) return true;
    }
    return false;
}

void tenures_list_commits(const Cluster *cluster, Commits *commits) {
    vector_each (tenure, &cluster->tenures) {
        vector_each (commit, &(*tenure)->commits) vector_push(commits, *commit);
    }
}

void tenures_stop(Cluster *cluster) {
    while (cluster->tenures.count) tenure_end(vector_last(&cluster->tenures));
    vector_free(&cluster->tenures);
    vector_free(&cluster->unsettled_tenures);
}
