// The store: every world's changesets, in one SQLite file. Failures append their reason to
// `problem`.
#pragma once

#include "protocol/store/storage.h"

typedef struct Store Store;

// Makes the folder and the file if need be, and reads every world back. A store that is in use,
// newer or damaged is refused, and left as it is.
Store *store_open(const char *folder, Worlds *worlds, Buffer *problem);
void store_close(Store *store);

// A commit on its way to the disk. Start with only `commit` set.
typedef struct CommitProgress {
    Commit *commit;
    size_t written;   // Of its changeset's bytes, that are on disk.
    int64_t first_id; // Of its rows; zero until it has some.
    bool is_done;
} CommitProgress;

// These two may be called on any thread, and take turns with each other.

// One transaction, which takes each of these a step further: a small commit is then done, and a
// large one has one more piece on disk. They must be of different worlds. After a failure, the same
// may be written again.
bool store_write(Store *store, CommitProgress *const *commits, size_t count, Buffer *problem);
// The bytes of a store that holds every commit that was done before this returns.
bool store_copy(Store *store, Buffer *copy, Buffer *problem);
