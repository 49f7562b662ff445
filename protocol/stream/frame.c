#include "protocol/stream/frame.h"

#include "core/storage/value.h"

#include "protocol/codec/encode.h"

// Short runs are the rule in sparse frames, and there a call to memcpy costs more than the copy.
static inline void copy_run(char *to, const char *from, size_t size, size_t count) {
    if (count == 1) {
        copy_value(to, from, size);
    } else {
        memcpy(to, from, size * count);
    }
}

static void capture_values(Frame *frame, const DiffGroup *group, wd_component component,
                           FrameColumn *column) {
    size_t size = column->schema->size;
    char *to = column->values = memory_allocate(group->row_count * size);
    const Table *table = NULL;
    const char *values = NULL;
    vector_each (run, &group->runs) {
        if (run->table != table) values = table_column(table = run->table, component)->values;
        copy_run(to, values + run->row * size, size, run->count);
        to += run->count * size;
    }
    values_retain(column->schema, column->values, group->row_count);
    frame->bytes += group->row_count * size;
    for (size_t row = 0; column->schema->shared_offsets.count && row < group->row_count; row++) {
        frame->bytes += value_extra_bytes(column->schema, column->values + row * size);
    }
}

static void capture_join(Frame *frame, Encoder joins, const RowGroup *rows, const QuerySlot *slot,
                         FrameColumn *column) {
    joins.out = &column->text;
    joins.limit_bytes -= MIN(joins.limit_bytes, frame->bytes);
    column->ends = memory_allocate(rows->count * sizeof *column->ends);
    for (size_t row = 0; row < rows->count; row++) {
        if (column->text.size <= joins.limit_bytes) encode_join(&joins, slot, rows->entities[row]);
        column->ends[row] = column->text.size;
    }
    frame->bytes += column->text.size;
    // A join that large is the same trouble as one that visits too much, and ends the same way.
    if (column->text.size > joins.limit_bytes) joins.budget->visits = -1;
}

// `joins` has the limits for encoding those.
static void capture_group(Frame *frame, Encoder joins, const wd_query *query,
                          const DiffGroup *group) {
    RowGroup rows = {group->added, group->row_count,
                     memory_allocate(group->row_count * sizeof(wd_entity))};
    wd_entity *to = rows.entities;
    vector_each (run, &group->runs) {
        copy_run((char *)to, (char *)&run->table->entities[run->row], sizeof *to, run->count);
        to += run->count;
    }
    frame->bytes += rows.count * sizeof *to;

    vector_each (slot, &group->slots) {
        wd_component component = diff_slot_component(query, *slot);
        FrameColumn column = {.key_offset = frame->keys.size, .absent = slot->absent};
        write_string(&frame->keys, query->star ? wd_component_name(query->world, component)
                                               : query->slots.items[slot->id].name);
        buffer_char(&frame->keys, ':');
        column.key_size = frame->keys.size - column.key_offset;
        if (!component) {
            capture_join(frame, joins, &rows, &query->slots.items[slot->id], &column);
        } else if (!slot->absent) {
            column.schema = world_retain_schema(query->world, component);
            if (column.schema->size) capture_values(frame, group, component, &column);
        }
        vector_push(&rows.columns, column);
    }
    vector_push(&frame->groups, rows);
}

static void capture_rows(Frame *frame, SharedSubscription *before, SharedSubscription *subscription,
                         Stamp since, Budget *budget) {
    Encoder joins = {NULL, frame->decimals, NULL, subscription->options.join_bytes, budget};
    Diff diff = {0};
    if (frame->reset) {
        diff_whole(&diff, subscription->view);
    } else {
        diff_since(&diff, before->view, subscription->view, since);
    }
    if (subscription->options.rows_by_id) diff_sort(&diff);
    vector_each (group, &diff.groups) capture_group(frame, joins, subscription->query, group);
    vector_each (entity, &diff.removed) {
        if (query_knows_despawn(subscription->query, *entity))
            vector_push(&frame->despawned, *entity);
    }
    frame->removed = diff.removed;
    frame->bytes += (frame->removed.count + frame->despawned.count) * sizeof(wd_entity);
    diff.removed = (Entities){0};
    diff_free(&diff);
}

static void capture_resources(Frame *frame, const SharedSubscription *subscription, Stamp since) {
    vector_each (resource, &subscription->options.resources) {
        const wd_world *world = subscription->world;
        const void *value = world_resource(world, resource->component);
        if (!frame->reset && !world_resource_written_since(world, resource->component, since))
            continue;
        Buffer member = {0};
        buffer_format(&member, "\"%s\":%s", resource->schema->name, value ? "" : "null");
        if (value) {
            encode_value(&(Encoder){&member, frame->decimals}, resource->schema, value);
        }
        frame->bytes += member.size;
        vector_push(&frame->resources, member);
    }
}

static void capture_events(Frame *frame, const EventBacklog *backlog, uint64_t heard) {
    size_t count = MIN(backlog->heard - heard, backlog->events.count);
    frame->events_lost = backlog->heard - heard - count;
    for (size_t index = backlog->events.count - count; index < backlog->events.count; index++) {
        const char *event = backlog->events.items[index];
        shared_retain(event);
        vector_push(&frame->events, event);
        frame->bytes += shared_size(event);
    }
}

static void drop_copy(Frame *frame) {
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
    vector_free(&frame->resources);
    vector_free(&frame->removed);
    vector_free(&frame->despawned);
    buffer_free(&frame->keys);
    if (frame->bytes) frame->usage->frame_bytes -= frame->bytes;
    frame->bytes = 0;
}

static void destroy(Frame *frame) {
    drop_copy(frame);
    vector_free(&frame->parts);
    free(frame);
}

wd_status frame_create(SharedSubscription *before, SharedSubscription *subscription, Cursor since,
                       bool even_if_empty, Budget *budget, Frame **result, Cursor *now) {
    wd_world *world = subscription->world;
    *result = NULL;
    if (before != subscription) TRY(subscription_refresh(before, budget, now));
    TRY(subscription_refresh(subscription, budget, now));
    Frame frame = {.usage = subscription->all->hosted->settings->usage,
                   .tick = wd_world_tick_count(world),
                   .reset = !subscription_reaches(before, since.stamp),
                   .columns = subscription->options.columns,
                   .decimals = subscription->options.decimals};
    if (subscription->view) capture_rows(&frame, before, subscription, since.stamp, budget);
    capture_resources(&frame, subscription, since.stamp);
    if (subscription->options.backlog && since.stamp)
        capture_events(&frame, subscription->options.backlog, since.heard);
    if (frame.bytes) frame.usage->frame_bytes += frame.bytes;
    bool tells = frame.groups.count || frame.removed.count || frame.resources.count ||
                 frame.events.count || frame.events_lost;
    if (!budget_is_overdrawn(budget) && (tells || frame.reset || even_if_empty)) {
        cursor_write(frame.cursor, subscription, *now);
        *result = memory_duplicate(&frame, sizeof frame);
    } else {
        drop_copy(&frame);
    }
    return budget_check(budget, world);
}

// The first reader to ask has it encoded straight into its own buffer, and the rest get copies.
static void encode_next_part(Frame *frame, Buffer *out) {
    size_t start = out->size;
    FramePart part = {.readers_left = frame->readers - 1};
    frame_encode_part(frame, out);
    if (part.readers_left) {
        buffer_append(&part.text, out->bytes + start, out->size - start);
        frame->usage->frame_bytes += part.text.size;
    }
    vector_push(&frame->parts, part);
    if (frame->next.section == SECTION_END) drop_copy(frame);
}

static void release_part(Frame *frame, size_t index) {
    FramePart *part = &frame->parts.items[index];
    assert(part->readers_left);
    if (--part->readers_left) return;
    frame->usage->frame_bytes -= part->text.size;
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
