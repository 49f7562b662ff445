// Storing a new world. Its entry takes the name as a tentative one, its snapshot follows, and a
// second entry gives it to its owner.
//
// If a script has made it, the maker's commit goes between the last two, and decides: the world
// exists if and only if that is stored. Should this node die there, the maker's next owner looks
// whether the maker's last record came after the tentative entry, and finishes the job.
#include <stdio.h>

#include "core/snapshot/changeset.h"
#include "protocol/cluster/internal.h"

struct Birth {
    WorldLog log;
    Cluster *cluster;
    Entry *entry;
    Commit *commit;
    OwnerEntry stored;
    uint64_t node; // That is to own it.
    BirthStep on_step;
    void *maker;
    bool is_finishing, is_name_taken;
};

uint64_t identity_made_by(const Commit *commit) {
    ChangesetHead head;
    changeset_peek_head(reader_of(commit->changeset.bytes, commit->changeset.size), &head);
    return head.identity;
}

static Birth *birth_of(WorldLog *log) {
    return CONTAINER_OF(log, Birth, log);
}

static void end_step(WorldLog *log, bool is_ours) {
    Birth *birth = birth_of(log);
    directory_publish(birth->cluster, &log->last);
    // Its owner may have opened it before the answer came.
    bool has_been_opened = birth->is_finishing && log->last.head.kind != LOG_ENTRY &&
                           log->last.head.kind != LOG_DROP && log->last.head.term > log->term;
    birth->on_step(birth->maker, is_ours || has_been_opened);
}

static void on_name(WorldLog *log, bool is_ours) {
    Birth *birth = birth_of(log);
    const LogMessage *last = &log->last;
    if (is_ours) {
        birth->stored.born = last->sequence;
        directory_merge(birth->cluster, last);
        world_log_append(log, LOG_SNAPSHOT, &birth->commit->changeset, end_step);
    } else if (!last->sequence || last->entry.state == ENTRY_DROPPED ||
               (last->head.kind == LOG_DROP && !entry_is_live(birth->entry))) {
        log->end = last->sequence;
        world_log_set_entry(log, birth->stored, true, on_name);
    } else {
        birth->is_name_taken = true;
        end_step(log, false);
    }
}

Birth *birth_begin(Cluster *cluster, Commit *commit, const Entry *maker_entry, BirthStep on_step,
                   void *maker) {
    Entry *entry = directory_ensure(cluster, commit->world);
    Birth *birth = memory_allocate(sizeof *birth);
    *birth = (Birth){.cluster = cluster,
                     entry,
                     commit,
                     {.state = ENTRY_TENTATIVE,
                      identity_made_by(commit),
                      cluster->setup.id,
                      .code = entry->reservation.code},
                     entry->reservation.node,
                     on_step,
                     maker};
    memcpy(birth->stored.world, entry->name, sizeof entry->name);
    if (maker_entry) {
        memcpy(birth->stored.maker, maker_entry->name, sizeof maker_entry->name);
        birth->stored.maker_term = maker_entry->spent_term;
    }
    entry->birth_count++;
    world_log_init(&birth->log, &cluster->requests, entry->name, cluster->setup.id);
    birth->log.end = entry->stored.state == ENTRY_DROPPED ? entry->sequence : 0;
    world_log_set_entry(&birth->log, birth->stored, true, on_name);
    return birth;
}

void birth_finish(Birth *birth) {
    birth->is_finishing = true;
    birth->stored.state = ENTRY_LIVE;
    birth->stored.owner = birth->node;
    world_log_set_entry(&birth->log, birth->stored, true, end_step);
}

void birth_destroy(Birth *birth) {
    birth->entry->birth_count--;
    directory_unreserve(birth->cluster, birth->entry->name, birth->stored.identity);
    world_log_free(&birth->log);
    free(birth);
}

// Those that have no maker.

static void end(Birth *birth, const wd_error *error) {
    Cluster *cluster = birth->cluster;
    Commit *commit = birth->commit;
    vector_remove(&cluster->births, birth);
    birth_destroy(birth);
    error ? commit_abandon(commit, error) : storage_confirm(cluster->setup.storage, commit);
}

static void go_on(void *self, bool is_done) {
    Birth *birth = self;
    wd_error taken = {WD_WORLD_EXISTS};
    snprintf(taken.message, sizeof taken.message, "there is a world \"%s\" already",
             birth->entry->name);
    if (is_done && !birth->is_finishing) {
        birth_finish(birth);
    } else {
        end(birth, is_done ? NULL : birth->is_name_taken ? &taken : &MOVED_UNSTORED);
    }
}

void births_add(Cluster *cluster, Commit *commit) {
    Birth *birth = birth_begin(cluster, commit, NULL, go_on, NULL);
    birth->maker = birth;
    vector_push(&cluster->births, birth);
}

void births_abandon(Cluster *cluster, Commit *commit) {
    vector_each (companion, &commit->companions)
        directory_unreserve(cluster, (*companion)->world, identity_made_by(*companion));
    commit_abandon(commit, &MOVED_UNSTORED);
}

void births_list_commits(const Cluster *cluster, Commits *commits) {
    vector_each (birth, &cluster->births) vector_push(commits, (*birth)->commit);
}

void births_stop(Cluster *cluster) {
    while (cluster->births.count) end(vector_last(&cluster->births), &MOVED_UNSTORED);
    vector_free(&cluster->births);
}
