// Writing changesets.
#include "core/snapshot/changeset.h"
#include "core/storage/changes.h"
#include "core/storage/value.h"
#include "core/sync/diff.h"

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

static void put_group_field(Buffer *out, const DiffGroup *group, wd_component component,
                            const Field *field) {
    vector_each (run, &group->runs) {
        const Column *column = table_column(run->table, component);
        put_field(out, field, column_at(column, run->row), column->size, run->count);
    }
}

static void put_group(Buffer *out, const wd_world *world, const DiffGroup *group) {
    put_list(out, group->slots.items, group->slots.count, sizeof(DiffSlot));
    put_u32(out, group->row_count);
    vector_each (run, &group->runs) {
        buffer_append(out, &run->table->entities[run->row], run->count * sizeof(wd_entity));
    }
    vector_each (slot, &group->slots) {
        if (slot->absent) continue;
        const Schema *schema = world_schema(world, slot->id);
        if (schema->kind == SCHEMA_TO_MANY) put_group_field(out, group, slot->id, NULL);
        vector_each (field, &schema->fields) put_group_field(out, group, slot->id, field);
    }
}

static void list_ephemeral(const Map *ephemeral, const DiffGroup *group, Entities *list) {
    vector_each (run, &group->runs) {
        for (uint32_t row = run->row; row < run->row + run->count; row++) {
            if (map_find(ephemeral, run->table->entities[row]))
                vector_push(list, run->table->entities[row]);
        }
    }
}

static void omit_ephemeral(const Map *ephemeral, DiffGroup *group) {
    DiffGroup kept = {.added = group->added};
    vector_each (run, &group->runs) {
        Run *open = NULL;
        for (uint32_t row = run->row; row < run->row + run->count; row++) {
            if (map_find(ephemeral, run->table->entities[row])) {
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

static void put_definitions(Buffer *out, const ChangesetWriter *writer, Stamp cursor) {
    const wd_world *world = writer->view->query->world;
    size_t list = open_list(out), count = 0;
    for (wd_component id = WD_CHILD_OF + 1; id < world->components.count; id++) {
        const Component *component = &world->components.items[id];
        if (!component->schema || component->defined <= cursor) continue;
        put_u32(out, id);
        size_t text = open_list(out);
        writer->definitions->write(out, component->schema);
        close_list(out, text, out->size - text - sizeof(uint32_t));
        count++;
    }
    close_list(out, list, count);
}

static uint32_t next_generation(const Location *location) {
    return location->state == ID_RETIRED ? RETIRED_GENERATION : location_generation(location);
}

static bool put_index_if_free(Buffer *out, const Ids *ids, uint32_t index) {
    const Location *location = &ids->locations.items[index];
    if (location->state == ID_ALIVE) return false;
    put_u32(out, index);
    put_u32(out, next_generation(location));
    return true;
}

static void put_free_indexes_past(Buffer *out, const Ids *ids, uint32_t generation) {
    size_t list = open_list(out), count = 0;
    for (uint32_t index = 1; index < ids->locations.count; index++) {
        if (next_generation(&ids->locations.items[index]) > generation)
            count += put_index_if_free(out, ids, index);
    }
    close_list(out, list, count);
}

// The history also knows the entities that came and went, which a difference leaves out.
static void put_freed_indexes(Buffer *out, const wd_world *world, Stamp cursor) {
    const Ids *ids = &world->ids;
    size_t list = open_list(out), count = 0;
    const HistoryEntry *entry = NULL;
    for (Stamp at = cursor; (entry = changes_next_move(&world->history, cursor, &at));) {
        count += put_index_if_free(out, ids, entity_index(entry->entity));
    }
    // It does not know the ids that a system reserved for a spawn that never came.
    vector_each (index, &ids->parked) {
        if (ids->locations.items[*index].moved < cursor)
            count += put_index_if_free(out, ids, *index);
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

void changeset_writer_init(ChangesetWriter *writer, wd_world *world,
                           const DefinitionCodec *definitions) {
    wd_query *everything = query_new(world, "everything");
    query_select_all(everything, &(Visibility){0});
    *writer = (ChangesetWriter){definitions, view_create(everything)};
}

void changeset_writer_free(ChangesetWriter *writer) {
    wd_query *everything = writer->view->query;
    view_destroy(writer->view);
    wd_query_destroy(everything);
}

bool changeset_writer_lacks_writes(const ChangesetWriter *writer) {
    return world_written_since(writer->view->query->world, writer->cursor);
}

bool changeset_writer_is_behind(const ChangesetWriter *writer) {
    return changeset_writer_lacks_writes(writer) ||
           writer->view->query->world->tick != writer->tick;
}

void changeset_writer_skip(ChangesetWriter *writer) {
    view_refresh(writer->view, UNLIMITED);
    writer->cursor = writer->view->refreshed;
    writer->tick = writer->view->query->world->tick;
}

bool changeset_write(ChangesetWriter *writer, Buffer *out, ChangesetOptions options) {
    View *view = writer->view;
    const wd_world *world = view->query->world;
    assert(!world->journal.depth && !world->ticking);
    Stamp cursor = writer->cursor;
    changeset_writer_skip(writer);
    if (options.snapshot || !view_reaches(view, cursor)) cursor = 0;
    writer->number = cursor ? writer->number + !options.replaces_last : 0;

    Diff diff = {0};
    Entities ephemeral = {0};
    if (cursor) {
        diff_since(&diff, view, view, cursor);
    } else {
        diff_whole(&diff, view);
        buffer_reserve(out, world->bytes);
        writer->first_generation = ids_common_generation(&world->ids);
    }
    if (options.ephemeral && options.ephemeral->count) {
        vector_each (group, &diff.groups) {
            if (group->added) list_ephemeral(options.ephemeral, group, &ephemeral);
            if (options.omits_ephemeral) omit_ephemeral(options.ephemeral, group);
        }
    }

    uint32_t kind = !cursor ? CHANGESET_IS_SNAPSHOT : options.reopened ? CHANGESET_REOPENS : 0;
    ChangesetHead head = {.flags = kind | CHANGESET_HAS_NARROW_GATES,
                          .first_generation =
                              MAX(writer->first_generation, world->ids.first_generation),
                          .identity = world->limits.identity,
                          .number = writer->number,
                          .tick = world->tick,
                          .rate = options.rate,
                          .dt = options.dt};
    buffer_append(out, &head, sizeof head);
    put_definitions(out, writer, cursor);
    put_list(out, diff.removed.items, diff.removed.count, sizeof(wd_entity));
    if (cursor) {
        put_freed_indexes(out, world, cursor);
    } else {
        put_free_indexes_past(out, &world->ids, head.first_generation);
    }
    put_list(out, ephemeral.items, ephemeral.count, sizeof(wd_entity));
    put_u32(out, diff.groups.count);
    vector_each (group, &diff.groups) put_group(out, world, group);
    put_resources(out, world, cursor);
    vector_free(&ephemeral);
    diff_free(&diff);
    return !cursor;
}

void world_start_parking_ids(wd_world *world) {
    world->ids.gated = true;
}

size_t world_parked_id_count(const wd_world *world) {
    return world->ids.parked.count;
}

void world_unpark_ids(wd_world *world, size_t count) {
    assert(count <= world->ids.parked.count);
    ids_unpark(&world->ids, count);
}
