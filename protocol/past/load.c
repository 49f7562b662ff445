// Reading chunks back, from wherever they are.
#include <math.h>
#include <stdio.h>

#include "protocol/past/internal.h"

typedef struct Source {
    ChunkSource source;
    const PastFiles *files;
    const Segment *segment;
    const Chunk *chunk;
    Buffer bytes; // From the file: what was last read, which starts at `start` among the pieces.
    uint64_t start;
    size_t least_bytes; // To read at a time.
    const char *problem;
} Source;

static const char *read_pieces(ChunkSource *source, uint64_t offset, size_t size) {
    Source *self = CONTAINER_OF(source, Source, source);
    const Chunk *chunk = self->chunk;
    if (self->problem || offset > chunk->head.size || size > chunk->head.size - offset) return NULL;
    if (chunk->packed) return chunk->packed->bytes.bytes + sizeof chunk->head + offset;
    if (!self->bytes.size || offset < self->start ||
        offset + size > self->start + self->bytes.size) {
        size_t wanted = MIN(MAX(size, self->least_bytes), chunk->head.size - offset);
        self->bytes.size = 0;
        self->problem = self->files->read(self->files->self, self->segment->file,
                                          chunk->offset + sizeof chunk->head + offset,
                                          buffer_reserve(&self->bytes, wanted), wanted);
        self->bytes.size = wanted;
        self->start = offset;
    }
    return self->problem ? NULL : self->bytes.bytes + (offset - self->start);
}

static void lose(Past *past, const LoadedChunk *chunk, const char *problem) {
    char cause[256];
    snprintf(cause, sizeof cause, "past/%s: %s", chunk->segment->file, problem);
    mutex_lock(&past->archive->mutex);
    segment_lose(past, (ChunkPlace){chunk->segment, chunk->place}, "read", cause);
    mutex_unlock(&past->archive->mutex);
}

void past_reject(Past *past, const LoadedChunk *chunk) {
    lose(past, chunk, "a record does not fit those before it");
}

void loaded_chunk_free(LoadedChunk *chunk) {
    segment_release(chunk->segment);
    records_free(&chunk->records);
    *chunk = (LoadedChunk){0};
}

// With the mutex held, which it unlocks.
static bool unlock_and_load(Past *past, ChunkPlace place, int32_t bucket, LoadedChunk *loaded) {
    enum { ALL_AT_A_TIME = 1 << 20, ONE_AT_A_TIME = 4 << 10 };
    Chunk chunk = *chunk_at(place);
    *loaded = (LoadedChunk){place.segment, place.place, chunk.head};
    place.segment->references++;
    if (chunk.packed) chunk.packed->references++;
    for (size_t index = 0; chunk.unpacked && index < chunk.unpacked->records.count; index++) {
        vector_push(&loaded->records, chunk.unpacked->records.items[index]);
        vector_last(&loaded->records)->references++;
    }
    mutex_unlock(&past->archive->mutex);
    if (chunk.unpacked) return true;

    Source source = {{read_pieces},
                     &past->archive->files,
                     place.segment,
                     &chunk,
                     .least_bytes = bucket == ALL_BUCKETS ? ALL_AT_A_TIME : ONE_AT_A_TIME};
    bool is_whole = chunk_unpack(&chunk.head, &source.source, bucket, &loaded->records);
    buffer_free(&source.bytes);
    record_release(chunk.packed);
    if (is_whole) return true;
    lose(past, loaded, source.problem ? source.problem : "it is damaged");
    loaded_chunk_free(loaded);
    return false;
}

bool past_load(Past *past, uint64_t tick, bool as_snapshot, int32_t bucket, LoadedChunk *chunk) {
    loaded_chunk_free(chunk);
    mutex_lock(&past->archive->mutex);
    ChunkPlace place = as_snapshot ? (ChunkPlace){past_find_segment(past, tick)}
                                   : past_find(past, BY_TICK, (double)tick);
    uint64_t first = place.segment ? chunk_at(place)->head.first.tick : UINT64_MAX;
    if (as_snapshot ? first == tick : first <= tick)
        return unlock_and_load(past, place, bucket, chunk);
    mutex_unlock(&past->archive->mutex);
    return false;
}

uint64_t past_tick_at(Past *past, int64_t wall_us) {
    mutex_lock(&past->archive->mutex);
    ChunkPlace place = past_find(past, BY_WALL, (double)wall_us);
    if (!place.segment || wall_us < chunk_at(place)->head.first.wall_us) {
        uint64_t tick = place.segment ? chunk_at(place)->head.first.tick - 1 : past->present.tick;
        mutex_unlock(&past->archive->mutex);
        return past_keeps(past, tick, INFINITY) ? tick : 0;
    }
    LoadedChunk chunk;
    if (!unlock_and_load(past, place, NO_BUCKET, &chunk)) return 0;
    uint64_t tick = chunk.head.first.tick - 1;
    vector_each (record, &chunk.records)
        tick += ((const RecordHead *)(*record)->bytes.bytes)->wall_us <= wall_us;
    loaded_chunk_free(&chunk);
    return tick;
}
