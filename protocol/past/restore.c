// Finding what the files of an earlier run hold. Only the chunks' heads are read.
#include <inttypes.h>

#include "protocol/past/internal.h"

void archive_use_files(Archive *archive, PastFiles files) {
    archive->files = files;
}

static bool is_sound(const ChunkHead *head, const Segment *segment, uint64_t room) {
    return head->magic == CHUNK_MAGIC && head->digest == chunk_head_digest(head) &&
           head->size <= room && head->first.tick &&
           head->last.tick - head->first.tick < MAX_CHUNK_RECORDS &&
           (!segment->kept_count || head->first.tick == segment_last(segment)->tick + 1);
}

// Lists the chunks that are the world's own, and sets `file_bytes` to where those end. False if the
// file cannot be read.
static bool read_heads(Past *past, Segment *segment, uint64_t size) {
    const PastFiles *files = &past->archive->files;
    for (uint64_t offset = 0; offset < size; offset = segment->file_bytes) {
        ChunkHead head = {0};
        bool has_head = size - offset >= sizeof head;
        const char *problem =
            has_head ? files->read(files->self, segment->file, offset, &head, sizeof head) : NULL;
        if (problem) {
            past_warn(past, "cannot read past/%s, so its ticks are not retained: %s", segment->file,
                      problem);
            return false;
        }
        if (!has_head || !is_sound(&head, segment, size - offset - sizeof head)) {
            past_warn(past,
                      "past/%s is damaged or cut short at byte %" PRIu64
                      ", so its ticks from there on are not retained",
                      segment->file, offset);
            break;
        }
        if (head.identity != past->identity ||
            head.last.tick > wd_world_tick_count(past->hosted->world))
            break;
        vector_push(&segment->chunks, (Chunk){head, .offset = offset});
        segment->kept_count++;
        segment->file_bytes += sizeof head + head.size;
    }
    return true;
}

static void add_segment(Past *past, Segment *segment) {
    // A file that an earlier opening could not read was not cut back either.
    while (past->segments.count &&
           segment_last(vector_last(&past->segments))->tick > segment_first(segment)->tick)
        segment_drop(past, vector_last(&past->segments));
    vector_push(&past->segments, segment);
    segment_count_bytes(past, segment, segment->file_bytes);
    past->present.wall_us = segment_last(segment)->wall_us;
}

void archive_restore_file(Archive *archive, Worlds *worlds, const char *name, uint64_t size) {
    enum { SERIAL_DIGITS = 12 };
    if (strspn(name, "0123456789") != SERIAL_DIGITS || name[SERIAL_DIGITS] != '.' ||
        !world_name_valid(name + SERIAL_DIGITS + 1))
        return;
    HostedWorld *hosted = worlds_find(worlds, name + SERIAL_DIGITS + 1);
    Segment *segment = segment_create(name);
    mutex_lock(&archive->mutex);
    archive->last_serial = MAX(archive->last_serial, strtoull(name, NULL, 10));
    Past *past = hosted ? map_get_pointer(&archive->pasts, (uintptr_t)hosted) : NULL;
    bool is_known = !past || !hosted->retain || read_heads(past, segment, size);
    if (is_known && (!size || segment->file_bytes < size)) {
        const char *problem = archive->files.cut(archive->files.self, name, segment->file_bytes);
        if (problem)
            platform_warn(archive->services->platform, "cannot cut past/%s: %s", name, problem);
    }
    if (past && is_known && segment->kept_count) {
        add_segment(past, segment);
        archive_make_room(archive, past, segment);
    } else {
        segment_release(segment);
    }
    mutex_unlock(&archive->mutex);
    hosted_release(hosted);
}
