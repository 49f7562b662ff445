// One term of this node as a world's owner: reading the world, appending its commits, and handing
// it over. It ends as soon as anybody else has written.
#include <stdio.h>

#include "protocol/cluster/internal.h"

#define NOTICE_NS (SECOND_NS / 20) // For calls that other nodes have sent before a move.
#define REOPEN_NS (30 * SECOND_NS) // For a world that did not open.

typedef enum Phase {
    READING,
    SYNCING,  // So that it knows of every world that an earlier owner began to make...
    DECIDING, // ...and then has those exist or not, while the last record still tells which.
    OPENING,  // Until its first commit is stored.
    OPEN,
    GIVING_NOTICE,
    LEAVING,
    LEFT, // It has its last commit, if any. Then it names the next owner.
    DROPPING,
} Phase;

struct Tenure {
    WorldLog log;
    Cluster *cluster;
    Entry *entry;
    uint64_t identity, term;
    Phase phase;
    bool is_unsettled;
    bool is_writing;
    bool is_recorded; // Its first commit's record is stored, and only the births are left.
    bool has_world;   // It has had move_in called, and not move_out.
    bool has_left;    // These two are told from the world's turn, and acted on by the loop.
    char *problem;
    bool has_failed; // To open.
    bool is_foreign; // It was adopted, and asks for other code than this node's.
    bool is_loaded;  // Only then are the next two known.
    bool in_memory;
    char template[WORLD_NAME_SIZE];
    Confirmation *synced;
    uint64_t leave_ns;
    Commits commits;        // The first is being written.
    VECTOR(Birth *) births; // Of its companions.
    size_t births_left;     // In their present step.
};

static Tenure *tenure_of(WorldLog *log) {
    return CONTAINER_OF(log, Tenure, log);
}

static Tenure *find_tenure(const Cluster *cluster, const char *world, uint64_t term) {
    const Entry *entry = directory_find(cluster, world);
    return entry && entry->tenure && entry->tenure->term == term ? entry->tenure : NULL;
}

bool tenure_is_open(const Tenure *tenure) {
    return tenure && (tenure->phase == OPEN || tenure->phase == GIVING_NOTICE);
}

static void unsettle(Tenure *self) {
    if (!self->is_unsettled) vector_push(&self->cluster->unsettled_tenures, self);
    self->is_unsettled = true;
}

static void free_births(Tenure *self) {
    vector_each (birth, &self->births) birth_destroy(*birth);
    vector_free(&self->births);
}

static void confirm_first(Tenure *self) {
    Commit *commit = self->commits.items[0];
    vector_erase(&self->commits, 0, 1);
    storage_confirm(self->cluster->setup.storage, commit);
}

static void end(Tenure *self) {
    Cluster *cluster = self->cluster;
    Entry *entry = self->entry;
    if (self->has_world && !cluster->is_stopped)
        move_out(cluster, entry->name, self->identity, self->term, false);
    free_births(self);
    if (self->phase == DROPPING && self->commits.count) confirm_first(self);
    vector_each (commit, &self->commits) births_abandon(cluster, *commit);
    vector_free(&self->commits);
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
    end(self);
}

// After an entry of its own, or anybody else's message.
static void finish(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    directory_publish(self->cluster, &log->last);
    is_ours ? end(self) : lose(self);
}

// Commits.

static void write_next(Tenure *self);

static void write_tombstone(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    OwnerEntry stored = self->entry->stored;
    stored.state = ENTRY_DROPPED;
    is_ours ? world_log_set_entry(log, stored, false, finish) : finish(log, false);
}

static void finish_commit(Tenure *self) {
    free_births(self);
    if (self->commits.items[0]->kind == COMMIT_DROP) {
        self->phase = DROPPING;
        self->has_world = false;
        write_tombstone(&self->log, true);
        return;
    }
    bool has_opened = self->phase == OPENING;
    if (has_opened) {
        self->phase = OPEN;
        unsettle(self);
    }
    confirm_first(self);
    if (has_opened) directory_note_change(self->cluster);
    self->is_writing = false;
    write_next(self);
}

static void on_record(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    if (!is_ours) {
        finish(log, false);
        return;
    }
    self->is_recorded = true;
    self->births_left = self->births.count;
    vector_each (birth, &self->births) birth_finish(*birth);
    if (!self->births.count) finish_commit(self);
}

static void write_record(Tenure *self) {
    Commit *commit = self->commits.items[0];
    LogKind kind = commit->kind == COMMIT_DROP      ? LOG_DROP
                   : commit->kind == COMMIT_REPLACE ? LOG_SNAPSHOT
                                                    : LOG_DIFFERENCE;
    world_log_append(&self->log, kind, &commit->changeset, on_record);
}

static void on_birth(void *tenure, bool is_done) {
    Tenure *self = tenure;
    if (!is_done && !self->is_recorded) {
        // Its transaction cannot be undone alone, so the world is opened anew without it.
        platform_warn(self->cluster->platform,
                      "the world \"%s\" has made one whose name was taken meanwhile",
                      self->entry->name);
        end(self);
    } else if (--self->births_left == 0) {
        self->is_recorded ? finish_commit(self) : write_record(self);
    }
}

static void write_commit(Tenure *self) {
    self->is_recorded = false;
    vector_each (companion, &self->commits.items[0]->companions) {
        vector_push(&self->births,
                    birth_begin(self->cluster, *companion, self->entry, on_birth, self));
    }
    self->births_left = self->births.count;
    if (!self->births.count) write_record(self);
}

// What the world runs, which changes when a file is reloaded.
static WorldCode find_code(const Tenure *self) {
    WorldCode stored = self->entry->stored.code, code;
    if (!self->is_loaded) return stored;
    if (!nodes_own_code(self->cluster, self->entry->name, self->template, &code))
        code.template = stored.template;
    return code;
}

static void on_code(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    if (!is_ours) {
        finish(log, false);
        return;
    }
    directory_publish(self->cluster, &log->last);
    self->is_writing = false;
    write_next(self);
}

// It counts at that node from here on, so that no more worlds set out than there is room for.
static Node *pick_successor(Tenure *self) {
    directory_count_at(self->entry, NULL);
    Node *next = nodes_pick(self->cluster, self->entry->name, find_code(self));
    directory_count_at(self->entry, next ? next : self->cluster->self);
    return next;
}

static void release(Tenure *self) {
    OwnerEntry stored = self->entry->stored;
    Node *next = self->has_failed ? NULL : pick_successor(self);
    // A script of "main" may be what failed, and is then about to be mended.
    if (self->has_failed && !self->is_foreign && strcmp(stored.world, DEFAULT_WORLD) == 0)
        stored.code.modules = self->cluster->self->report.failed_main_modules;
    stored.owner = next ? next->id : 0;
    world_log_set_entry(&self->log, stored, true, finish);
}

// The entry names new code before any of its writes is stored, so that no node with the old code
// goes on from those.
static void write_next(Tenure *self) {
    if (self->is_writing) return;
    OwnerEntry stored = self->entry->stored;
    stored.code = find_code(self);
    self->is_writing = true;
    if (memcmp(&stored.code, &self->entry->stored.code, sizeof stored.code) != 0) {
        world_log_set_entry(&self->log, stored, false, on_code);
    } else if (self->commits.count) {
        write_commit(self);
    } else if (self->phase == LEFT) {
        release(self);
    } else {
        self->is_writing = false;
    }
}

void tenure_add_commit(Cluster *cluster, Commit *commit) {
    Tenure *self = find_tenure(cluster, commit->world, commit->term);
    if (!self) {
        births_abandon(cluster, commit);
        return;
    }
    vector_push(&self->commits, commit);
    write_next(self);
}

// Beginning.

static void on_read(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    if (!is_ours) {
        end(self);
        return;
    }
    self->phase = SYNCING;
    unsettle(self);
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
    write_next(self);
}

static void open_world(Tenure *self) {
    Changesets *changesets = &self->log.changesets;
    bool was_in_memory = changesets->count && !changesets->items[0].size;
    if (was_in_memory || self->log.last.head.kind == LOG_DROP) {
        self->phase = DROPPING;
        self->is_writing = true;
        world_log_append_drop(&self->log, write_tombstone);
    } else if (!changesets->count) {
        give_up(self, "JetStream has no snapshot of it that this release can read");
    } else {
        self->phase = OPENING;
        self->has_world = true;
        move_in(self->cluster, self->entry, changesets);
    }
}

void tenure_note_opened(Cluster *cluster, const char *world, uint64_t term, const WorldSetup *setup,
                        const char *problem) {
    Tenure *self = find_tenure(cluster, world, term);
    if (!self) return;
    if (problem) {
        self->problem = memory_duplicate_text(problem);
        unsettle(self);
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
                                   nodes_pick(cluster, self->entry->name, find_code(self)));
}

static void give_notice(Tenure *self, uint64_t now_ns) {
    self->phase = GIVING_NOTICE;
    self->leave_ns = now_ns + NOTICE_NS;
    pick_successor(self);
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
    pick_successor(self);
    self->phase = LEAVING;
    self->has_world = false;
    move_out(cluster, self->entry->name, self->identity, self->term, true);
}

void tenure_note_left(Cluster *cluster, const char *world, uint64_t term) {
    Tenure *self = find_tenure(cluster, world, term);
    if (!self || self->phase != LEAVING) return;
    self->has_left = true;
    unsettle(self);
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
    if (self->phase == OPEN) write_next(self); // Its code may have changed.
    if (self->phase == OPEN && should_leave(self)) give_notice(self, now_ns);
    if (self->phase == GIVING_NOTICE && now_ns >= self->leave_ns) end_notice(self);
    if (self->phase == LEAVING && self->has_left) {
        self->phase = LEFT;
        write_next(self);
    }
    return self->phase != SYNCING && self->phase != DECIDING && self->phase != GIVING_NOTICE;
}

// All of them.

void tenures_reconsider(Cluster *cluster) {
    vector_each (tenure, &cluster->tenures) unsettle(*tenure);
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
    while (cluster->tenures.count) end(vector_last(&cluster->tenures));
    vector_free(&cluster->tenures);
    vector_free(&cluster->unsettled_tenures);
}
