// The store: every world's records, in one SQLite file. Failures append their reason to `problem`.
#pragma once

#include "protocol/store/persistence.h"

typedef struct Store Store;

// Makes the folder and the file if need be, and reads every world into the hub. A store that is in
// use, newer or damaged is refused, and left as it is.
Store *store_open(const char *folder, Hub *hub, Buffer *problem);
void store_close(Store *store);

// These two may be called from any thread.

// Returns once it is on disk. After a failure, the same commit may be written again.
bool store_write(Store *store, const Commit *commit, Buffer *problem);

// The bytes of a store that holds every commit so far.
bool store_copy(Store *store, Buffer *copy, Buffer *problem);
