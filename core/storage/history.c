#include "core/storage/history.h"

void history_init(History *history) {
    *history = (History){.oldest = 1, .now = 1, .boundary = 1, .boundary_before = 1};
    history_add_chunk(history);
}

void history_free(History *history) {
    vector_each (chunk, &history->chunks) free(*chunk);
    vector_free(&history->chunks);
}

// After a rollback the chunk may be there already.
void history_add_chunk(History *history) {
    size_t wanted = history->now / HISTORY_CHUNK - history->oldest / HISTORY_CHUNK + 1;
    if (history->chunks.count >= wanted) return;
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
    for (size_t index = 0; index < count; index++) free(history->chunks.items[index]);
    if (count) vector_erase(&history->chunks, 0, count);
    history->oldest = stamp;
}
