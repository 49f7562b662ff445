#include "core/storage/value.h"
#include "core/sync/changes.h"
#include "core/sync/diff.h"
#include "protocol/codec/definition.h"
#include "protocol/store/record.h"
#include "protocol/systems/systems.h"

// `field` is NULL for a relation to many.
static void put_field(Buffer *out, const Field *field, const char *at, size_t stride,
                      size_t count) {
    if (field && !type_is_text(field->type)) {
        size_t size = field->size;
        char *to = buffer_reserve(out, count * size);
        for (at += field->offset; count--; at += stride, to += size) copy_value(to, at, size);
        buffer_end(out, to);
        return;
    }
    for (; count--; at += stride) {
        if (field) {
            const char *text = pointer_at(at, field->offset);
            put_list(out, text, shared_size(text) - 1, 1);
        } else {
            const wd_targets *targets = (const wd_targets *)at;
            put_list(out, targets->entities, targets->count, sizeof(wd_entity));
        }
    }
}

static void put_group_field(Buffer *out, const Group *group, wd_component component,
                            const Field *field) {
    vector_each (run, &group->runs) {
        const Column *column = table_column(run->table, component);
        put_field(out, field, column_at(column, run->row), column->size, run->count);
    }
}

static void put_group(Buffer *out, const wd_world *world, const Group *group) {
    put_list(out, group->parts.items, group->parts.count, sizeof(Part));
    put_u32(out, group->row_count);
    vector_each (run, &group->runs) {
        buffer_append(out, &run->table->entities[run->row], run->count * sizeof(wd_entity));
    }
    vector_each (part, &group->parts) {
        if (part->absent) continue;
        const Schema *schema = world_schema(world, part->id);
        if (schema->kind == SCHEMA_TO_MANY) put_group_field(out, group, part->id, NULL);
        vector_each (field, &schema->fields) put_group_field(out, group, part->id, field);
    }
}

// Takes the ephemeral entities out of a group, and lists the new ones.
static void split_off_ephemeral(const Map *ephemeral, Group *group, Entities *added) {
    Group kept = {.added = group->added};
    vector_each (run, &group->runs) {
        Run *open = NULL;
        for (uint32_t row = run->row; row < run->row + run->count; row++) {
            wd_entity entity = run->table->entities[row];
            if (map_find(ephemeral, entity)) {
                if (group->added) vector_push(added, entity);
                open = NULL;
                continue;
            }
            if (!open) vector_push(&kept.runs, (Run){run->table, row, 0});
            open = &vector_last(&kept.runs);
            open->count++;
            kept.row_count++;
        }
    }
    vector_free(&group->runs);
    group->runs = kept.runs;
    group->row_count = kept.row_count;
}

static void put_definitions(Buffer *out, const wd_world *world, Stamp cursor) {
    size_t list = open_list(out), count = 0;
    for (wd_component id = WD_CHILD_OF + 1; id < world->components.count; id++) {
        const Component *component = &world->components.items[id];
        if (!component->schema || component->defined <= cursor) continue;
        put_u32(out, id);
        size_t text = open_list(out);
        write_definition(out, component->schema);
        close_list(out, text, out->size - text - sizeof(uint32_t));
        count++;
    }
    close_list(out, list, count);
}

static bool put_slot_if_empty(Buffer *out, const wd_world *world, uint32_t slot) {
    const Record *record = &world->slots.records.items[slot];
    if (record->state == SLOT_ALIVE) return false;
    put_u32(out, slot);
    put_u32(out, record->state == SLOT_RETIRED ? RETIRED_GENERATION : record->generation);
    return true;
}

// The history also knows the entities that came and went, which a difference leaves out.
static void put_slots(Buffer *out, const wd_world *world, Stamp cursor) {
    size_t list = open_list(out), count = 0;
    const Entry *entry = NULL;
    for (Stamp at = cursor; cursor && (entry = changes_next_move(&world->history, cursor, &at));) {
        count += put_slot_if_empty(out, world, entity_slot(entry->entity));
    }
    for (uint32_t slot = 1; !cursor && slot < world->slots.records.count; slot++) {
        count += put_slot_if_empty(out, world, slot);
    }
    close_list(out, list, count);
}

static void put_resources(Buffer *out, const wd_world *world, Stamp cursor) {
    size_t list = open_list(out), count = 0;
    for (wd_component id = 1; id < world->components.count; id++) {
        const Component *component = &world->components.items[id];
        if (cursor ? component->resource_written < cursor : !component->resource) continue;
        put_u32(out, id);
        put_u32(out, component->resource != NULL);
        if (component->resource) {
            vector_each (field, &component->schema->fields) {
                put_field(out, field, component->resource, 0, 1);
            }
        }
        count++;
    }
    close_list(out, list, count);
}

static void put_systems(Buffer *out, const Hosted *hosted) {
    size_t list = open_list(out), count = 0;
    vector_each (each, &hosted->systems) {
        const HostedSystem *system = *each;
        if (system->origin != ORIGIN_WIRE) continue;
        put_text(out, system->name);
        put_text(out, system->source);
        count++;
    }
    close_list(out, list, count);
}

void record_write(Buffer *out, const Hosted *hosted, View *view, RecordOptions options) {
    Stamp cursor = options.since;
    const wd_world *world = hosted->world;
    Diff diff = {0};
    Entities ephemeral = {0};
    if (cursor) {
        diff_since(&diff, view, view, cursor);
    } else {
        diff_whole(&diff, view);
        buffer_reserve(out, world->bytes);
    }
    if (hosted->ephemeral.count && !options.with_ephemeral) {
        vector_each (group, &diff.groups)
            split_off_ephemeral(&hosted->ephemeral, group, &ephemeral);
    }
    RecordHead head = {!cursor            ? RECORD_IS_SNAPSHOT
                       : options.reopened ? RECORD_REOPENS
                                          : 0,
                       world->slots.first_generation,
                       world->limits.identity,
                       options.number,
                       world->tick,
                       hosted->rate,
                       hosted->dt};
    buffer_append(out, &head, sizeof head);
    put_definitions(out, world, cursor);
    put_list(out, diff.removed.items, diff.removed.count, sizeof(wd_entity));
    put_slots(out, world, cursor);
    put_list(out, ephemeral.items, ephemeral.count, sizeof(wd_entity));
    put_u32(out, diff.groups.count);
    vector_each (group, &diff.groups) put_group(out, world, group);
    put_resources(out, world, cursor);
    put_u32(out, options.with_systems);
    if (options.with_systems) put_systems(out, hosted);
    vector_free(&ephemeral);
    diff_free(&diff);
}
