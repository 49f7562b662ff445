#include "protocol/store/persistence.h"

#include <stdio.h>

#include "protocol/codec/definition.h"
#include "protocol/rpc/reply.h"
#include "protocol/store/recorder.h"

#define GATHER_NS (SECOND_NS / 4) // hub_work runs at least twice a second, so this is under one.
#define RETRY_NS (SECOND_NS / 4)
enum { MIN_LOG_BYTES = 1 << 20, RECORD_OVERHEAD_BYTES = 128 };

// One world's standing with the store.
struct Keeper {
    Recorder recorder; // Stands at what the store holds, with the commit that is out.
    size_t snapshot_bytes, log_bytes;
    size_t parked_count; // Ids whose despawn is in the commit that is out.
    bool reopened;       // And the store does not know yet.
};

struct Persistence {
    uint64_t number; // Of the next commit to be taken.
    Commit commit;
    bool out;             // With the host.
    bool wanted;          // A reply waits for the next commit.
    Commit drops;         // For the next commit.
    Map waiting;          // The ids of sessions that hold replies.
    uint64_t taken_at_ns; // Or when the last one failed.
    wd_error trouble;
    Histogram times;
};

void persistence_enable(Hub *hub) {
    hub->persistence = memory_zeroed(1, sizeof(Persistence));
    hub->persistence->number = 1;
}

static void clear(Commit *commit) {
    vector_each (item, &commit->items) buffer_free(&item->record);
    vector_free(&commit->items);
}

void persistence_destroy(Hub *hub) {
    Persistence *persistence = hub->persistence;
    if (!persistence) return;
    clear(&persistence->commit);
    clear(&persistence->drops);
    map_free(&persistence->waiting);
    free(persistence);
}

void keeper_create(Hosted *hosted) {
    if (!hosted->hub->persistence) return;
    Keeper *keeper = hosted->keeper = memory_zeroed(1, sizeof *keeper);
    recorder_init(&keeper->recorder, hosted, FOR_THE_STORE);
    world_start_parking_ids(hosted->world);
}

static CommitItem *add_item(Commit *commit, RecordUse use, const Hosted *hosted) {
    vector_push(&commit->items, (CommitItem){.use = use});
    memcpy(vector_last(&commit->items).world, hosted->name, sizeof hosted->name);
    return &vector_last(&commit->items);
}

void keeper_destroy(Hosted *hosted) {
    Keeper *keeper = hosted->keeper;
    if (!keeper) return;
    add_item(&hosted->hub->persistence->drops, RECORD_DROP, hosted);
    recorder_free(&keeper->recorder);
    free(keeper);
}

// What a record costs the next opening.
static size_t weight(const Keeper *keeper, size_t size, bool reopened) {
    return size + RECORD_OVERHEAD_BYTES + (reopened ? keeper->snapshot_bytes / 8 : 0);
}

bool persistence_restore(Hub *hub, const char *world, const void *record, size_t size,
                         Buffer *problem) {
    Hosted *hosted = hub_find_world(hub, world);
    ChangesetHead head;
    if (!changeset_peek_head(reader_of(record, size), &head) ||
        !hosted != !!(head.flags & CHANGESET_IS_SNAPSHOT) ||
        (hosted && head.number != ++hosted->keeper->recorder.writer.number)) {
        buffer_text(problem, "a record is missing");
        return false;
    }
    if (hosted) {
        hosted->keeper->log_bytes += weight(hosted->keeper, size, head.flags & CHANGESET_REOPENS);
    } else {
        hosted = hosted_create(hub, world, head.identity);
        hosted->restorer = restorer_create(hosted->world, &JSON_DEFINITIONS);
        hosted->keeper->snapshot_bytes = size;
    }
    if (recording_apply(hosted, hosted->restorer, record, size)) return true;
    buffer_text(problem, "a record does not fit those before it");
    return false;
}

bool persistence_finish_restoring(Hub *hub, Buffer *problem) {
    vector_each (each, &hub->worlds) {
        Hosted *hosted = *each;
        Keeper *keeper = hosted->keeper;
        if (!restorer_finish(hosted->restorer)) {
            buffer_text(problem, wd_world_error(hosted->world)->message);
            return false;
        }
        recorder_skip(&keeper->recorder);
        keeper->reopened = true;
        restorer_despawn_ephemeral(hosted->restorer);
        restorer_destroy(hosted->restorer);
        hosted->restorer = NULL;
    }
    return true;
}

static void add_record(Commit *commit, Hosted *hosted) {
    Keeper *keeper = hosted->keeper;
    if (!keeper->reopened && !recorder_is_behind(&keeper->recorder)) return;
    bool outweighed = keeper->log_bytes > MAX(keeper->snapshot_bytes, MIN_LOG_BYTES);
    CommitItem *item = add_item(commit, RECORD_APPEND, hosted);
    if (recorder_write(&keeper->recorder, &item->record,
                       (ChangesetOptions){outweighed, keeper->reopened})) {
        item->use = RECORD_REPLACE;
        keeper->snapshot_bytes = item->record.size;
        keeper->log_bytes = 0;
    } else {
        keeper->log_bytes += weight(keeper, item->record.size, keeper->reopened);
    }
    keeper->parked_count = world_parked_id_count(hosted->world);
    keeper->reopened = false;
}

static void release_replies(Hub *hub, uint64_t number, const wd_error *error) {
    Persistence *persistence = hub->persistence;
    Map waiting = persistence->waiting;
    persistence->waiting = (Map){0};
    map_each (entry, &waiting) {
        Session *session = map_get_pointer(&hub->sessions, entry->key);
        if (session) replies_release(session, number, error);
        if (session && !error && entry->value > number) {
            map_add(&persistence->waiting, entry->key, entry->value);
        }
    }
    map_free(&waiting);
}

const Commit *persistence_take(Hub *hub, bool everything) {
    Persistence *persistence = hub->persistence;
    if (persistence->out) return NULL;
    uint64_t now_ns = hub_now_ns(hub), waited_ns = now_ns - persistence->taken_at_ns;
    bool retrying = persistence->trouble.status != WD_OK;
    if (!everything &&
        (retrying ? waited_ns < RETRY_NS : !persistence->wanted && waited_ns < GATHER_NS)) {
        return NULL;
    }
    persistence->taken_at_ns = now_ns;
    if (!retrying) {
        persistence->commit = persistence->drops;
        persistence->drops = (Commit){0};
        vector_each (hosted, &hub->worlds) add_record(&persistence->commit, *hosted);
        persistence->wanted = false;
        persistence->number++;
    }
    persistence->out = persistence->commit.items.count > 0;
    if (persistence->out) return &persistence->commit;
    release_replies(hub, persistence->number - 1, NULL); // Their writes changed nothing.
    return NULL;
}

void persistence_finish(Hub *hub, const char *problem) {
    Persistence *persistence = hub->persistence;
    uint64_t now_ns = hub_now_ns(hub);
    persistence->out = false;
    if (problem) {
        persistence->taken_at_ns = now_ns;
        persistence->trouble.status = WD_STORAGE_FAILED;
        snprintf(persistence->trouble.message, sizeof persistence->trouble.message,
                 "the disk is not taking writes (%s), so this one may not survive a restart",
                 problem);
        release_replies(hub, UINT64_MAX, &persistence->trouble);
        return;
    }
    histogram_add(&persistence->times, now_ns - persistence->taken_at_ns);
    persistence->trouble.status = WD_OK;
    clear(&persistence->commit);
    vector_each (hosted, &hub->worlds) {
        world_unpark_ids((*hosted)->world, (*hosted)->keeper->parked_count);
        (*hosted)->keeper->parked_count = 0;
    }
    release_replies(hub, persistence->number - 1, NULL);
}

const wd_error *persistence_trouble(const Hub *hub) {
    return hub->persistence && hub->persistence->trouble.status ? &hub->persistence->trouble : NULL;
}

uint64_t persistence_note_write(Session *session) {
    Persistence *persistence = session->hub->persistence;
    if (!persistence) return 0;
    persistence->wanted = true;
    return map_ensure(&persistence->waiting, session->id)->value = persistence->number;
}

const Histogram *persistence_commit_times(const Hub *hub) {
    return &hub->persistence->times;
}
