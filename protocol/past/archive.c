#include "protocol/past/internal.h"

Archive *archive_create(const WorldServices *services) {
    Archive archive = {services, scheduler_create(services->platform),
                       scheduler_create(services->platform)};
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

// Of two pasts' first segments. One that still grows is all that its world has, so those go last,
// and then the largest.
static bool goes_first(const Past *past, const Past *other) {
    const Segment *ours = past->segments.items[0], *theirs = other->segments.items[0];
    bool grows = ours == past->growing;
    if (grows != (theirs == other->growing)) return !grows;
    return grows ? ours->bytes > theirs->bytes
                 : segment_last(ours)->wall_us < segment_last(theirs)->wall_us;
}

static void give_up(Past *past, Segment *segment) {
    segment_lose(past, (ChunkPlace){segment}, "keep", "they do not fit within --max-past");
    past_rest(past);
}

void archive_make_room(Archive *archive, Past *grown, Segment *segment) {
    size_t most = archive->services->limits->past_bytes;
    if (segment && segment->bytes > most)
        give_up(grown, segment); // Before it pushes all others out.
    while (archive->bytes > most) {
        Past *first = NULL;
        map_each (entry, &archive->pasts) {
            Past *past = entry->pointer;
            if (past->segments.count && (!first || goes_first(past, first))) first = past;
        }
        assert(first);
        Segment *oldest = first->segments.items[0];
        if (oldest == first->growing)
            give_up(first, oldest);
        else
            segment_drop(first, oldest);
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
