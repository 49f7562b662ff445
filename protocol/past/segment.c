// How segments come and go.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "protocol/past/internal.h"

#define WARNING_INTERVAL_NS (10 * SECOND_NS)

enum { REST_NS_A_BYTE = 100 };

Segment *segment_create(const char *file) {
    Segment *segment = memory_duplicate(&(Segment){1}, sizeof *segment);
    snprintf(segment->file, sizeof segment->file, "%s", file);
    return segment;
}

void unpacked_destroy(Unpacked *unpacked) {
    if (!unpacked) return;
    records_free(&unpacked->records);
    vector_each (schema, &unpacked->schemas) schema_release(*schema);
    vector_free(&unpacked->schemas);
    free(unpacked);
}

static void free_chunks(Segment *segment) {
    vector_each (chunk, &segment->chunks) {
        unpacked_destroy(chunk->unpacked);
        record_release(chunk->packed);
    }
    vector_free(&segment->chunks);
}

void segment_release(Segment *segment) {
    if (!segment || --segment->references) return;
    free_chunks(segment);
    free(segment);
}

size_t past_chunk_share(const Past *past) {
    return past->archive->services->limits->past_bytes / 16;
}

size_t chunk_bytes(const Past *past, const Chunk *chunk) {
    if (!chunk->unpacked) return sizeof chunk->head + chunk->head.size;
    return MIN(chunk->head.record_bytes, past_chunk_share(past));
}

void segment_count_bytes(Past *past, Segment *segment, size_t change) {
    segment->bytes += change;
    past->bytes += change;
    past->archive->bytes += change;
}

typedef struct Deletion {
    Task task;
    Past *past;
    Segment *segment;
} Deletion;

static void delete_segment(Task *task) {
    Deletion *deletion = CONTAINER_OF(task, Deletion, task);
    Archive *archive = deletion->past->archive;
    const char *file = deletion->segment->file;
    const char *problem = archive->files.cut && !deletion->past->in_memory
                              ? archive->files.cut(archive->files.self, file, 0)
                              : NULL;
    if (problem) {
        mutex_lock(&archive->mutex);
        past_warn(deletion->past, "cannot delete past/%s: %s", file, problem);
        mutex_unlock(&archive->mutex);
    }
    free_chunks(deletion->segment); // A replay may hold the segment, but no longer looks in it.
    segment_release(deletion->segment);
    free(deletion);
}

static void stop_growing(Past *past, const Segment *segment) {
    if (past->growing != segment) return;
    past_seal_locked(past);
    past->growing = NULL;
}

void segment_drop(Past *past, Segment *segment) {
    stop_growing(past, segment);
    vector_remove(&past->segments, segment);
    segment->kept_count = 0;
    segment_count_bytes(past, segment, -segment->bytes);
    Deletion *deletion =
        memory_duplicate(&(Deletion){{delete_segment}, past, segment}, sizeof *deletion);
    actor_post(&past->writer, &deletion->task);
}

void segment_lose(Past *past, ChunkPlace from, const char *verb, const char *cause) {
    Segment *segment = from.segment;
    if (from.place >= segment->kept_count) return;
    uint64_t first = chunk_at(from)->head.first.tick, last = segment_last(segment)->tick;
    past->lost_ticks += last - first + 1;
    past_warn(past, "cannot %s ticks %" PRIu64 " to %" PRIu64 ", so they are not retained: %s",
              verb, first, last, cause);
    stop_growing(past, segment);
    if (!from.place) {
        segment_drop(past, segment);
        return;
    }
    // What is in the file counts until that is deleted.
    while (segment->kept_count > from.place) {
        const Chunk *chunk = &segment->chunks.items[--segment->kept_count];
        if (chunk->unpacked) segment_count_bytes(past, segment, -chunk_bytes(past, chunk));
    }
}

void past_warn(Past *past, const char *format, ...) {
    const Platform *platform = past->archive->services->platform;
    uint64_t now_ns = platform_now_ns(platform);
    past->faults++;
    if (past->warned_ns && now_ns - past->warned_ns < WARNING_INTERVAL_NS) return;
    past->warned_ns = now_ns;
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    platform_warn(platform, "the past of world \"%s\": %s", past->hosted->name, message);
}

// Each attempt costs the live world a snapshot, so a large one waits longer.
void past_rest(Past *past) {
    stop_growing(past, past->growing);
    past->resume_ns =
        hosted_now_ns(past->hosted) + MAX(SECOND_NS, past->snapshot_bytes * REST_NS_A_BYTE);
}
