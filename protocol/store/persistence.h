// Storage as the hub sees it: what to write next, and which replies wait for it. The disk itself
// is the host's.
//
// A stored world is a list of records (record.h): a snapshot, then differences. Each commit adds
// one record for each world that changed, and when the differences outweigh the snapshot it is a
// new snapshot that replaces them. So the cost follows what changed, and opening reads at most
// about twice the world.
#pragma once

#include "protocol/hub.h"

#include "core/base/vector.h"

typedef struct Histogram Histogram;

typedef enum RecordUse { RECORD_APPEND, RECORD_REPLACE, RECORD_DROP } RecordUse;

typedef struct CommitItem {
    RecordUse use; // A replacement or a drop first deletes the world's records.
    char world[65];
    Buffer record;
} CommitItem;

// It shares nothing with the hub, so another thread may write it.
typedef struct Commit {
    VECTOR(CommitItem) items;
} Commit;

// For the host, in this order.

// Call before there are worlds.
void persistence_enable(Hub *hub);

// Each stored record, a world's in their order. On failure, appends the reason to `problem`.
bool persistence_restore(Hub *hub, const char *world, const void *record, size_t size,
                         Buffer *problem);
bool persistence_finish_restoring(Hub *hub, Buffer *problem);

// What should be written now, in one transaction; NULL if nothing, or while one is out. Changes
// that no reply waits for are gathered for a while, unless `everything`.
const Commit *persistence_take(Hub *hub, bool everything);

// `problem` is NULL if it is on disk. After a failure the same commit is offered again, later.
void persistence_finish(Hub *hub, const char *problem);

// Why writes are being refused; NULL while all is well, or without storage.
const wd_error *persistence_trouble(const Hub *hub);

// For the rest of the protocol. All are fine without storage.

// The number of the commit that the session's write will be in; zero if there is no storage.
uint64_t persistence_note_write(Session *session);

void keeper_create(Hosted *hosted);
void keeper_destroy(Hosted *hosted);
void persistence_destroy(Hub *hub);
const Histogram *persistence_commit_times(const Hub *hub);
