#include "protocol/past/internal.h"

Archive *archive_create(const WorldSettings *settings) {
    Archive archive = {settings, scheduler_create(settings->platform),
                       scheduler_create(settings->platform)};
    return memory_duplicate(&archive, sizeof archive);
}

void archive_destroy(Archive *archive) {
    assert(!archive->pasts.count && !archive->bytes && !archive->sealed_count);
    scheduler_destroy(archive->writing);
    scheduler_destroy(archive->reading);
    map_free(&archive->pasts);
    free(archive);
}

Scheduler *archive_writing(const Archive *archive) {
    return archive->writing;
}

Scheduler *archive_reading(const Archive *archive) {
    return archive->reading;
}

// One that still grows goes last.
static int64_t oldest_wall_us(const Past *past) {
    const Segment *first = past->segments.items[0];
    return segment_last(first)->wall_us + (first == past->growing ? INT64_MAX / 2 : 0);
}

void archive_make_room(Archive *archive) {
    while (archive->bytes > archive->settings->limits->past_bytes) {
        Past *oldest = NULL;
        map_each (entry, &archive->pasts) {
            Past *past = entry->pointer;
            if (past->segments.count && (!oldest || oldest_wall_us(past) < oldest_wall_us(oldest)))
                oldest = past;
        }
        assert(oldest);
        if (oldest->segments.items[0] == oldest->growing) {
            segment_lose(oldest, (ChunkPlace){oldest->growing}, "keep",
                         "they do not fit within --max-past");
            past_rest(oldest);
        } else {
            segment_drop(oldest, oldest->segments.items[0]);
        }
    }
}

PastFigures archive_figures(Archive *archive, const HostedWorld *hosted) {
    PastFigures figures = {0};
    mutex_lock(&archive->mutex);
    const Past *past = map_get_pointer(&archive->pasts, (uintptr_t)hosted);
    if (past) figures = (PastFigures){past->bytes, 0, past->faults, past->lost_ticks};
    uint64_t next = past ? past->floor : 0;
    for (size_t place = 0; past && place < past->segments.count; place++) {
        const Segment *segment = past->segments.items[place];
        uint64_t first = MAX(next, segment_first(segment)->tick);
        next = MAX(first, segment_last(segment)->tick + 1);
        figures.ticks += next - first;
    }
    mutex_unlock(&archive->mutex);
    return figures;
}
