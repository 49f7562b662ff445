#include "server/store/piece_index.h"

enum { ROW_WEIGHT = 1024 };

void piece_runs_add(PieceRuns *runs, int64_t id, size_t size) {
    PieceRun *before = runs->count > 1 ? &runs->items[runs->count - 2] : NULL;
    if (before && before->last_id + 1 == before[1].first_id && before->weight < RUN_WEIGHT) {
        before->last_id = before[1].last_id;
        before->weight += before[1].weight;
        runs->count--;
    }
    vector_push(runs, (PieceRun){id, id, size + ROW_WEIGHT});
}

typedef struct WorldPieces {
    char *name;
    PieceRuns runs;
} WorldPieces;

static MapEntry *ensure(PieceIndex *index, const char *world) {
    uint64_t key = hash_text(0, world);
    for (MapEntry *entry = map_find(&index->worlds, key); entry;
         entry = map_next(&index->worlds, entry)) {
        if (strcmp(((WorldPieces *)entry->pointer)->name, world) == 0) return entry;
    }
    MapEntry *entry = map_add(&index->worlds, key, 0);
    entry->pointer =
        memory_duplicate(&(WorldPieces){memory_duplicate_text(world)}, sizeof(WorldPieces));
    return entry;
}

static void destroy(WorldPieces *pieces) {
    vector_free(&pieces->runs);
    free(pieces->name);
    free(pieces);
}

PieceRuns *piece_index_of(PieceIndex *index, const char *world) {
    return &((WorldPieces *)ensure(index, world)->pointer)->runs;
}

void piece_index_remove(PieceIndex *index, const char *world) {
    MapEntry *entry = ensure(index, world);
    destroy(entry->pointer);
    map_erase(&index->worlds, entry);
}

void piece_index_free(PieceIndex *index) {
    map_each (entry, &index->worlds) destroy(entry->pointer);
    map_free(&index->worlds);
}
