// Making a frame: copying a difference out of the world, as far as its limits allow.
#include "core/storage/value.h"
#include "core/sync/ranking.h"
#include "protocol/codec/results.h"
#include "protocol/stream/frame.h"

enum { LEAST_SLOT_BYTES = 4 };

// Short runs are the rule in sparse frames, and there a call to memcpy costs more than the copy.
static inline void copy_run(char *to, const char *from, size_t size, size_t count) {
    if (count == 1) {
        copy_value(to, from, size);
    } else {
        memcpy(to, from, size * count);
    }
}

// A frame while it is being made.
typedef struct Capture {
    Frame frame;
    const FrameOrder *order;
    const wd_query *query;
    Budget *budget;
    size_t join_bytes;
    size_t row_bytes; // No row is longer.
} Capture;

static bool may_go_on(const Capture *capture) {
    return capture->frame.wire_bytes <= capture->order->room_bytes &&
           capture->join_bytes <= capture->order->subscription->options.join_bytes &&
           !budget_is_overdrawn(capture->budget);
}

static void hold(Frame *frame, size_t bytes) {
    frame->bytes += bytes;
    frame->wire_bytes += bytes;
}

static const char *slot_name(const wd_query *query, DiffSlot slot) {
    return query->star ? wd_component_name(query->world, slot.id)
                       : query->slots.items[slot.id].name;
}

// NULL for a join.
static Schema *slot_schema(const wd_query *query, DiffSlot slot) {
    if (query->star) return (Schema *)world_schema(query->world, slot.id);
    const QuerySlot *own = &query->slots.items[slot.id];
    return own->joined ? NULL : query_slot_schema(query, own);
}

// One of the group's rows on the wire, apart from its text, lists and joins. A byte of a number
// makes about three characters.
static size_t estimate_row(const Capture *capture, const DiffGroup *group) {
    bool has_keys = !capture->frame.columns;
    size_t bytes = has_keys ? 24 : 8;
    vector_each (slot, &group->slots) {
        const Schema *schema = slot_schema(capture->query, *slot);
        bytes += LEAST_SLOT_BYTES + (has_keys ? strlen(slot_name(capture->query, *slot)) : 0);
        if (!schema || slot->absent) continue;
        bytes += 3 * schema->size;
        vector_each (field, &schema->fields) bytes += has_keys ? field->name_length + 4 : 0;
    }
    return bytes;
}

// Returns the most that one value holds outside the column.
static size_t capture_values(Frame *frame, const DiffGroup *group, wd_component component,
                             FrameColumn *column) {
    size_t size = column->schema->size, most = 0;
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
        size_t extra = value_extra_bytes(column->schema, column->values + row * size);
        hold(frame, extra);
        most = MAX(most, extra);
    }
    return most;
}

static void capture_join(Capture *capture, const RowGroup *rows, const QuerySlot *slot,
                         FrameColumn *column) {
    size_t most = capture->order->subscription->options.join_bytes;
    Encoder encoder = {&column->text, capture->frame.decimals, NULL,
                       most - MIN(most, capture->join_bytes), capture->budget};
    column->ends = memory_allocate(rows->count * sizeof *column->ends);
    for (size_t row = 0; row < rows->count; row++) {
        if (column->text.size <= encoder.limit_bytes)
            encode_join(&encoder, slot, rows->entities[row]);
        column->ends[row] = column->text.size;
    }
    budget_note(capture->budget, 2 * rows->count + column->text.size / 4);
    capture->join_bytes += column->text.size;
    hold(&capture->frame, column->text.size + rows->count * sizeof *column->ends);
}

static void capture_group(Capture *capture, const DiffGroup *group) {
    Frame *frame = &capture->frame;
    const wd_query *query = capture->query;
    RowGroup rows = {group->added, group->row_count,
                     memory_allocate(group->row_count * sizeof(wd_entity))};
    wd_entity *to = rows.entities;
    vector_each (run, &group->runs) {
        copy_run((char *)to, (char *)&run->table->entities[run->row], sizeof *to, run->count);
        to += run->count;
    }
    frame->bytes += rows.count * sizeof *to;

    size_t row_bytes = 0;
    vector_each (slot, &group->slots) {
        if (!may_go_on(capture)) break;
        wd_component component = diff_slot_component(query, *slot);
        FrameColumn column = {.key_offset = frame->keys.size, .absent = slot->absent};
        write_string(&frame->keys, slot_name(query, *slot));
        buffer_char(&frame->keys, ':');
        column.key_size = frame->keys.size - column.key_offset;
        if (!component) {
            capture_join(capture, &rows, &query->slots.items[slot->id], &column);
        } else if (!slot->absent) {
            column.schema = schema_retain(slot_schema(query, *slot));
            if (column.schema->size)
                row_bytes += column.schema->size + capture_values(frame, group, component, &column);
        }
        vector_push(&rows.columns, column);
    }
    budget_note(capture->budget, 16 * rows.columns.count);
    capture->row_bytes = MAX(capture->row_bytes, row_bytes);
    vector_push(&frame->groups, rows);
}

static void order_by_id(Frame *frame) {
    for (uint32_t group = 0; group < frame->groups.count; group++) {
        const RowGroup *rows = &frame->groups.items[group];
        for (uint32_t row = 0; row < rows->count; row++)
            vector_push(&frame->by_id, (RowPlace){rows->entities[row], group, row});
    }
    vector_sort(&frame->by_id, entity_compare);
    frame->bytes += frame->by_id.count * sizeof(RowPlace);
}

static void capture_rows(Capture *capture) {
    Frame *frame = &capture->frame;
    const FrameOrder *order = capture->order;
    const SharedSubscription *subscription = order->subscription;
    Diff diff = {.most_slots = order->room_bytes / LEAST_SLOT_BYTES + 1};
    if (frame->reset) {
        diff_whole(&diff, subscription->view);
    } else {
        diff_since(&diff, order->before->view, subscription->view, order->since.stamp);
    }
    // Before anything is copied, since 250 slots can make a frame far larger than its world.
    vector_each (group, &diff.groups)
        frame->wire_bytes += group->row_count * estimate_row(capture, group);
    if (subscription->options.rows_by_id && may_go_on(capture)) diff_sort(&diff);
    budget_note(capture->budget, diff.visits);
    budget_note_roughly(capture->budget, diff.slot_looks);
    vector_each (group, &diff.groups) {
        if (may_go_on(capture)) capture_group(capture, group);
    }
    if (subscription->options.rows_by_id && !frame->columns && frame->groups.count > 1)
        order_by_id(frame);
    vector_each (entity, &diff.removed) {
        if (query_knows_despawn(subscription->query, *entity))
            vector_push(&frame->despawned, *entity);
    }
    frame->removed = diff.removed;
    hold(frame, (frame->removed.count + frame->despawned.count) * sizeof(wd_entity));
    diff.removed = (Entities){0};
    diff_free(&diff);
}

static void capture_ranking(Frame *frame, const FrameOrder *order) {
    const Ranking *ranking = order->subscription->view->ranking;
    if (!frame->reset && !order->is_first &&
        !ranking_differs(ranking, order->before->view->ranking, order->since.stamp))
        return;
    wd_targets page = ranking_page(ranking);
    entities_append(&frame->ranking, page.entities, page.count);
    hold(frame, page.count * sizeof(wd_entity));
}

static void capture_aggregate(Capture *capture, const Group *group, bool has_gone) {
    Frame *frame = &capture->frame;
    const Aggregate *aggregate = capture->query->aggregate;
    Nullable values[WD_MAX_AGGREGATES];
    size_t start = frame->aggregates.size;
    if (!may_go_on(capture)) return;
    for (size_t index = 0; !has_gone && index < aggregate->value_count; index++)
        values[index] = group_view_value(capture->order->subscription->groups, group, index);
    encode_group(&(Encoder){&frame->aggregates, frame->decimals}, aggregate, group->key,
                 has_gone ? NULL : values);
    vector_push(&frame->aggregate_ends, frame->aggregates.size);
    size_t size = frame->aggregates.size - start;
    hold(frame, size + sizeof start);
    budget_note(capture->budget, size / 4);
    capture->row_bytes = MAX(capture->row_bytes, size);
}

static void capture_aggregates(Capture *capture) {
    const FrameOrder *order = capture->order;
    GroupList changed = {0}, gone = {0};
    group_view_diff(order->subscription->groups, order->before->groups,
                    capture->frame.reset ? 0 : order->since.stamp, capture->budget, &changed,
                    &gone);
    vector_each (group, &changed) capture_aggregate(capture, *group, false);
    vector_each (group, &gone) capture_aggregate(capture, *group, true);
    vector_free(&changed);
    vector_free(&gone);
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
        hold(frame, member.size);
        vector_push(&frame->resources, member);
    }
}

static void capture_events(Frame *frame, const EventBacklog *backlog, Cursor since) {
    size_t count = MIN(backlog->heard - since.heard, backlog->events.count);
    frame->events_lost = since.lost + backlog->heard - since.heard - count;
    for (size_t index = backlog->events.count - count; index < backlog->events.count; index++) {
        const char *event = backlog->events.items[index];
        shared_retain(event);
        vector_push(&frame->events, event);
        hold(frame, shared_size(event));
    }
}

static wd_status check_limits(const Capture *capture) {
    const SharedSubscription *subscription = capture->order->subscription;
    const StreamOptions *options = &subscription->options;
    if (capture->join_bytes > options->join_bytes) {
        return world_fail(subscription->world, WD_LIMIT_EXCEEDED,
                          "the joins of this stream's frame would pass %zu bytes",
                          options->join_bytes);
    }
    if (capture->row_bytes > options->row_bytes) {
        return world_fail(subscription->world, WD_LIMIT_EXCEEDED,
                          "a row of this stream would pass %zu bytes", options->row_bytes);
    }
    return budget_check(capture->budget, subscription->world);
}

wd_status frame_create(const FrameOrder *order, Budget *budget, Frame **result,
                       size_t *wire_bytes) {
    const SharedSubscription *subscription = order->subscription;
    Capture capture = {{.hosted = hosted_live(subscription->all->hosted),
                        .played_us = subscription->all->hosted->played_us,
                        .tick = wd_world_tick_count(subscription->world),
                        .reset = !subscription_reaches(order->before, order->since.stamp),
                        .columns = subscription->options.columns,
                        .decimals = subscription->options.decimals},
                       order,
                       subscription->query,
                       budget};
    Frame *frame = &capture.frame;
    if (subscription->view) capture_rows(&capture);
    if (subscription->view && subscription->view->ranking) capture_ranking(frame, order);
    if (subscription->groups) capture_aggregates(&capture);
    capture_resources(frame, subscription, order->since.stamp);
    if (subscription->options.backlog)
        capture_events(frame, subscription->options.backlog, order->since);
    frame_count_bytes(frame, frame->bytes);
    budget_note(budget, frame->bytes / 64);
    bool tells = frame->groups.count || frame->removed.count || frame->ranking.count ||
                 frame->aggregate_ends.count || frame->resources.count || frame->events.count ||
                 frame->events_lost;
    wd_status status = check_limits(&capture);
    *wire_bytes = frame->wire_bytes;
    *result = NULL;
    if (status == WD_OK && may_go_on(&capture) && (tells || frame->reset || order->even_if_empty)) {
        cursor_write(frame->cursor, subscription, order->now);
        *result = memory_duplicate(frame, sizeof *frame);
    } else {
        frame_drop_copy(frame);
    }
    return status;
}
