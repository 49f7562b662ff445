#include "protocol/stream/frame.h"

#include "core/storage/value.h"
#include "protocol/access/player.h"
#include "protocol/codec/encode.h"
#include "protocol/stream/inbox.h"

// Short runs are the rule in sparse frames, and there a call to memcpy costs more than the copy.
static inline void copy_run(char *to, const char *from, size_t size, size_t count) {
    if (count == 1) {
        copy_value(to, from, size);
    } else {
        memcpy(to, from, size * count);
    }
}

static void capture_values(Frame *frame, const DiffGroup *group, wd_component component,
                           Lane *lane) {
    size_t size = lane->schema->size;
    char *to = lane->values = memory_allocate(group->row_count * size);
    vector_each (run, &group->runs) {
        copy_run(to, column_at(table_column(run->table, component), run->row), size, run->count);
        to += run->count * size;
    }
    values_retain(lane->schema, lane->values, group->row_count);
    frame->bytes += group->row_count * size;
    for (size_t row = 0; lane->schema->shared_offsets.count && row < group->row_count; row++) {
        frame->bytes += value_extra_bytes(lane->schema, lane->values + row * size);
    }
}

static void capture_join(Frame *frame, const Capture *capture, const QuerySlot *slot, Lane *lane) {
    size_t limit = frame->join_limit_bytes;
    Encoder encoder = {&lane->text, frame->decimals, NULL, limit - MIN(limit, frame->bytes),
                       frame->budget};
    lane->ends = memory_allocate(capture->count * sizeof *lane->ends);
    for (size_t row = 0; row < capture->count; row++) {
        if (lane->text.size <= encoder.limit_bytes) {
            encode_join(&encoder, slot, capture->entities[row]);
        }
        lane->ends[row] = lane->text.size;
    }
    frame->bytes += lane->text.size;
    // A join that large is the same trouble as one that visits too much, and ends the same way.
    if (lane->text.size > encoder.limit_bytes) frame->budget->visits = -1;
}

static void capture_group(Frame *frame, const wd_query *query, const DiffGroup *group) {
    Capture capture = {group->added, group->row_count,
                       memory_allocate(group->row_count * sizeof(wd_entity))};
    wd_entity *to = capture.entities;
    vector_each (run, &group->runs) {
        copy_run((char *)to, (char *)&run->table->entities[run->row], sizeof *to, run->count);
        to += run->count;
    }
    frame->bytes += capture.count * sizeof *to;
    vector_each (part, &group->slots) {
        wd_component component = diff_slot_component(query, *part);
        Lane lane = {.key_offset = frame->keys.size, .absent = part->absent};
        write_string(&frame->keys, query->star ? wd_component_name(query->world, component)
                                               : query->slots.items[part->id].name);
        buffer_char(&frame->keys, ':');
        lane.key_size = frame->keys.size - lane.key_offset;
        if (!component) {
            capture_join(frame, &capture, &query->slots.items[part->id], &lane);
        } else if (!part->absent) {
            lane.schema = world_retain_schema(query->world, component);
            if (lane.schema->size) capture_values(frame, group, component, &lane);
        }
        vector_push(&capture.lanes, lane);
    }
    vector_push(&frame->captures, capture);
}

static void capture_rows(Frame *frame, Channel *before, Channel *channel, Stamp since) {
    Diff diff = {0};
    if (frame->reset) {
        diff_whole(&diff, channel->view);
    } else {
        diff_since(&diff, before->view, channel->view, since);
    }
    // A small view goes by its members, and so has no need of this.
    if (channel->options.for_player && !view_is_small(channel->view)) diff_sort(&diff);
    vector_each (group, &diff.groups) capture_group(frame, channel->query, group);
    vector_each (entity, &diff.removed) {
        if (query_knows_despawn(channel->query, *entity)) vector_push(&frame->despawned, *entity);
    }
    frame->removed = diff.removed;
    frame->bytes += (frame->removed.count + frame->despawned.count) * sizeof(wd_entity);
    diff.removed = (Entities){0};
    diff_free(&diff);
}

static void capture_resources(Frame *frame, const Channel *channel, Stamp since) {
    vector_each (resource, &channel->options.resources) {
        const wd_world *world = channel->hosted->world;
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

static void capture_events(Frame *frame, const Inbox *inbox, uint64_t heard) {
    size_t count = MIN(inbox->heard - heard, inbox->events.count);
    frame->events_lost = inbox->heard - heard - count;
    for (size_t index = inbox->events.count - count; index < inbox->events.count; index++) {
        const char *event = inbox->events.items[index];
        shared_retain(event);
        vector_push(&frame->events, event);
        frame->bytes += shared_size(event);
    }
}

static void drop_copy(Frame *frame) {
    vector_each (capture, &frame->captures) {
        vector_each (lane, &capture->lanes) {
            if (lane->values) values_release(lane->schema, lane->values, capture->count);
            schema_release(lane->schema);
            buffer_free(&lane->text);
            free(lane->values);
            free(lane->ends);
        }
        vector_free(&capture->lanes);
        free(capture->entities);
    }
    vector_each (member, &frame->resources) buffer_free(member);
    vector_each (event, &frame->events) shared_release(*event);
    vector_free(&frame->events);
    vector_free(&frame->captures);
    vector_free(&frame->resources);
    vector_free(&frame->removed);
    vector_free(&frame->despawned);
    buffer_free(&frame->keys);
    frame->hub->frame_bytes -= frame->bytes;
    frame->bytes = 0;
}

static void destroy(Frame *frame) {
    drop_copy(frame);
    vector_free(&frame->parts);
    free(frame);
}

wd_status frame_create(Channel *before, Channel *channel, Cursor since, bool even_if_empty,
                       Budget *budget, Frame **result, Cursor *now) {
    wd_world *world = channel->hosted->world;
    *result = NULL;
    if (before != channel) TRY(channel_refresh(before, budget, now));
    TRY(channel_refresh(channel, budget, now));
    Frame frame = {.hub = channel->hosted->hub,
                   .join_limit_bytes = channel->options.for_player
                                           ? PLAYER_REPLY_BYTES
                                           : channel->hosted->hub->limits.unsent_bytes / 4,
                   .budget = budget,
                   .tick = wd_world_tick_count(world),
                   .reset = !channel_reaches(before, since.stamp),
                   .columns = channel->options.columns,
                   .decimals = channel->options.decimals};
    if (channel->view) capture_rows(&frame, before, channel, since.stamp);
    capture_resources(&frame, channel, since.stamp);
    if (channel->options.inbox && since.stamp)
        capture_events(&frame, channel->options.inbox, since.heard);
    frame.hub->frame_bytes += frame.bytes;
    bool tells = frame.captures.count || frame.removed.count || frame.resources.count ||
                 frame.events.count || frame.events_lost;
    if (!budget_is_overdrawn(budget) && (tells || frame.reset || even_if_empty)) {
        cursor_write(frame.cursor, channel, *now);
        *result = memory_duplicate(&frame, sizeof frame);
    } else {
        drop_copy(&frame);
    }
    return budget_check(budget, world);
}

const Buffer *frame_part(Frame *frame, size_t index) {
    if (index == frame->parts.count) {
        FramePart part = {.readers_left = frame->readers};
        frame_encode_part(frame, &part.text);
        frame->hub->frame_bytes += part.text.size;
        vector_push(&frame->parts, part);
        if (frame->next.section == SECTION_END) drop_copy(frame);
    }
    return &frame->parts.items[index].text;
}

static void release_part(Frame *frame, size_t index) {
    FramePart *part = &frame->parts.items[index];
    if (--part->readers_left) return;
    frame->hub->frame_bytes -= part->text.size;
    buffer_free(&part->text);
}

bool frame_part_done(Frame *frame, size_t index) {
    release_part(frame, index);
    bool last = frame->next.section == SECTION_END && index + 1 == frame->parts.count;
    if (last) frame_abandon(frame, index + 1);
    return last;
}

void frame_abandon(Frame *frame, size_t next_index) {
    while (next_index < frame->parts.count) release_part(frame, next_index++);
    if (--frame->readers == 0) destroy(frame);
}
