#include "core/storage/history.h"

// Forgotten chunks are used again. A world moves between threads, and each has a heap of its own,
// so allocating anew would leave room for the whole history in every one.
enum { SPARE_CHUNKS = 8 };

void history_init(History *history) {
    *history = (History){.oldest = 1, .now = 1, .boundary = 1, .boundary_before = 1};
    history_add_chunk(history);
}

void history_free(History *history) {
    vector_each (chunk, &history->chunks) free(*chunk);
    vector_free(&history->chunks);
}

static size_t chunks_in_use(const History *history) {
    return history->now / HISTORY_CHUNK - history->oldest / HISTORY_CHUNK + 1;
}

void history_add_chunk(History *history) {
    if (history->chunks.count >= chunks_in_use(history)) return;
    vector_push(&history->chunks, memory_allocate(HISTORY_CHUNK * sizeof(HistoryEntry)));
}

Stamp history_cursor(History *history) {
    if (history->written) history_append(history, (HistoryEntry){.kind = ENTRY_BLANK});
    history->written = false;
    return history->now;
}

void history_forget(History *history, Stamp stamp) {
    if (stamp <= history->oldest) return;
    size_t count = stamp / HISTORY_CHUNK - history->oldest / HISTORY_CHUNK;
    history->oldest = stamp;
    for (size_t index = 0; index < count; index++) {
        HistoryEntry *chunk = history->chunks.items[index];
        if (history->chunks.count - count < chunks_in_use(history) + SPARE_CHUNKS) {
            vector_push(&history->chunks, chunk);
        } else {
            free(chunk);
        }
    }
    if (count) vector_erase(&history->chunks, 0, count);
}
