// Which rows each world has, so that deleting them costs no search. It is kept in memory: an index
// in the file would make every transaction write one more page for each world in it.
#pragma once

#include "core/base/map.h"
#include "core/base/vector.h"
#include "server/store/database.h"

// About as much as is deleted in a few milliseconds.
enum { RUN_WEIGHT = 2 << 20 };

typedef VECTOR(PieceRun) PieceRuns;

// Appends a row of that size. The newest row is always a run of its own, and a run stops growing
// at RUN_WEIGHT.
void piece_runs_add(PieceRuns *runs, int64_t id, size_t size);

// All zeros is an empty one.
typedef struct PieceIndex {
    Map worlds; // By the hash of their names.
} PieceIndex;

// In rising order, for the caller to change. They are empty for a world that is new.
PieceRuns *piece_index_of(PieceIndex *index, const char *world);
void piece_index_remove(PieceIndex *index, const char *world);
void piece_index_free(PieceIndex *index);
