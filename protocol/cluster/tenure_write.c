// What a world's owner appends to the log, one message at a time.
#include "protocol/cluster/tenure.h"

static void free_births(Tenure *self) {
    vector_each (birth, &self->births) birth_destroy(*birth);
    vector_free(&self->births);
}

static void confirm_first(Tenure *self) {
    Commit *commit = self->commits.items[0];
    vector_erase(&self->commits, 0, 1);
    storage_confirm(self->cluster->setup.storage, commit);
}

void tenure_give_up_commits(Tenure *self) {
    free_births(self);
    if (self->phase == DROPPING && self->commits.count) confirm_first(self);
    vector_each (commit, &self->commits) births_abandon(self->cluster, *commit);
    vector_free(&self->commits);
}

void tenure_write_tombstone(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    OwnerEntry stored = self->entry->stored;
    stored.state = ENTRY_DROPPED;
    is_ours ? world_log_set_entry(log, stored, false, tenure_finish) : tenure_finish(log, false);
}

static void finish_commit(Tenure *self) {
    free_births(self);
    if (self->commits.items[0]->kind == COMMIT_DROP) {
        self->phase = DROPPING;
        self->has_world = false;
        tenure_write_tombstone(&self->log, true);
        return;
    }
    bool has_opened = self->phase == OPENING;
    if (has_opened) {
        self->phase = OPEN;
        tenure_unsettle(self);
    }
    confirm_first(self);
    if (has_opened) directory_note_change(self->cluster);
    self->is_writing = false;
    tenure_write_next(self);
}

static void on_record(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    if (!is_ours) {
        tenure_finish(log, false);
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
        tenure_end(self);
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

WorldCode tenure_code(const Tenure *self) {
    WorldCode stored = self->entry->stored.code, code;
    if (!self->is_loaded) return stored;
    if (!nodes_own_code(self->cluster, self->entry->name, self->template, &code))
        code.template = stored.template;
    return code;
}

static void on_code(WorldLog *log, bool is_ours) {
    Tenure *self = tenure_of(log);
    if (!is_ours) {
        tenure_finish(log, false);
        return;
    }
    directory_publish(self->cluster, &log->last);
    self->is_writing = false;
    tenure_write_next(self);
}

Node *tenure_pick_successor(Tenure *self) {
    directory_count_at(self->entry, NULL);
    Node *next = nodes_pick(self->cluster, self->entry->name, tenure_code(self));
    directory_count_at(self->entry, next ? next : self->cluster->self);
    return next;
}

static void release(Tenure *self) {
    OwnerEntry stored = self->entry->stored;
    Node *next = self->has_failed ? NULL : tenure_pick_successor(self);
    // A script of "main" may be what failed, and is then about to be mended.
    if (self->has_failed && !self->is_foreign && strcmp(stored.world, DEFAULT_WORLD) == 0)
        stored.code.modules = self->cluster->self->report.failed_main_modules;
    stored.owner = next ? next->id : 0;
    world_log_set_entry(&self->log, stored, true, tenure_finish);
}

// The entry names new code before any of its writes is stored, so that no node with the old code
// goes on from those.
void tenure_write_next(Tenure *self) {
    if (self->is_writing) return;
    OwnerEntry stored = self->entry->stored;
    stored.code = tenure_code(self);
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
    Tenure *self = tenure_find(cluster, commit->world, commit->term);
    if (!self) {
        births_abandon(cluster, commit);
        return;
    }
    vector_push(&self->commits, commit);
    tenure_write_next(self);
}
