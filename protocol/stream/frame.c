#include "protocol/stream/frame.h"

#include "core/storage/value.h"

void frame_count_bytes(const Frame *frame, size_t change) {
    if (!change) return;
    frame->hosted->frame_bytes += change;
    frame->hosted->services->usage->frame_bytes += change;
}

void frame_drop_copy(Frame *frame) {
    vector_each (group, &frame->groups) {
        vector_each (column, &group->columns) {
            if (column->values) values_release(column->schema, column->values, group->count);
            schema_release(column->schema);
            buffer_free(&column->text);
            free(column->values);
            free(column->ends);
        }
        vector_free(&group->columns);
        free(group->entities);
    }
    vector_each (member, &frame->resources) buffer_free(member);
    vector_each (event, &frame->events) shared_release(*event);
    vector_free(&frame->events);
    vector_free(&frame->groups);
    vector_free(&frame->by_id);
    vector_free(&frame->resources);
    vector_free(&frame->removed);
    vector_free(&frame->despawned);
    vector_free(&frame->ranking);
    buffer_free(&frame->aggregates);
    vector_free(&frame->aggregate_ends);
    buffer_free(&frame->keys);
    frame_count_bytes(frame, -frame->bytes);
    frame->bytes = 0;
}

static void destroy(Frame *frame) {
    frame_drop_copy(frame);
    vector_free(&frame->parts);
    free(frame);
}

// The first reader to ask has it encoded straight into its own buffer, and the rest get copies.
static void encode_next_part(Frame *frame, Buffer *out) {
    size_t start = out->size;
    FramePart part = {.readers_left = frame->readers - 1};
    frame_encode_part(frame, out);
    if (part.readers_left) {
        buffer_append(&part.text, out->bytes + start, out->size - start);
        frame_count_bytes(frame, part.text.size);
    }
    vector_push(&frame->parts, part);
    if (frame->next.section == SECTION_END) frame_drop_copy(frame);
}

static void release_part(Frame *frame, size_t index) {
    FramePart *part = &frame->parts.items[index];
    assert(part->readers_left);
    if (--part->readers_left) return;
    frame_count_bytes(frame, -part->text.size);
    buffer_free(&part->text);
}

static void unlock_and_leave(Frame *frame) {
    bool was_last = --frame->readers == 0;
    mutex_unlock(&frame->mutex);
    if (was_last) destroy(frame);
}

bool frame_write_part(Frame *frame, size_t index, Buffer *out) {
    mutex_lock(&frame->mutex);
    if (index == frame->parts.count) {
        encode_next_part(frame, out);
    } else {
        buffer_append(out, frame->parts.items[index].text.bytes,
                      frame->parts.items[index].text.size);
        release_part(frame, index);
    }
    bool is_last = frame->next.section == SECTION_END && index + 1 == frame->parts.count;
    is_last ? unlock_and_leave(frame) : mutex_unlock(&frame->mutex);
    return is_last;
}

size_t frame_unencoded_bytes(Frame *frame) {
    mutex_lock(&frame->mutex);
    size_t bytes = frame->bytes;
    mutex_unlock(&frame->mutex);
    return bytes;
}

void frame_abandon(Frame *frame, size_t next_index) {
    mutex_lock(&frame->mutex);
    while (next_index < frame->parts.count) release_part(frame, next_index++);
    unlock_and_leave(frame);
}
