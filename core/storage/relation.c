// Linking, unlinking, and what a despawn does to the entities that link to it.
#include <inttypes.h>

#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "core/storage/world.h"

// Whether following the relation from `start` leads to `goal`.
static bool leads_to(wd_world *world, wd_component relation, wd_entity start, wd_entity goal,
                     Budget *budget) {
    const Schema *schema = world_schema(world, relation);
    Entities open = {0};
    Map seen = {0};
    bool found = false;
    vector_push(&open, start);
    while (open.count && !found && budget_spend(budget, 1)) {
        const void *value = world_value(world, world_location(world, vector_pop(&open)), relation);
        wd_targets targets = value ? value_targets(schema, value) : (wd_targets){0};
        for (size_t index = 0; index < targets.count; index++) {
            wd_entity next = targets.entities[index];
            found |= next == goal;
            // With one target each, and no loop yet, nothing is reached twice.
            if (schema->kind == SCHEMA_TO_ONE || !map_ensure(&seen, next)->value++) {
                vector_push(&open, next);
            }
        }
    }
    vector_free(&open);
    map_free(&seen);
    return found;
}

wd_status relation_check_link(wd_world *world, wd_entity source, wd_component relation,
                              wd_entity target, Budget *budget) {
    if (!world_find(world, target)) return world_fail_missing(world, target);
    const Component *component = &world->components.items[relation];
    if (!component->schema->acyclic) return WD_OK;
    bool has_sources = links_sources(&component->links, source) != NULL;
    if (source == target || (has_sources && leads_to(world, relation, target, source, budget))) {
        return world_fail(world, WD_RELATION_CYCLE,
                          "linking %" PRIu64 " to %" PRIu64 " would close a loop of \"%s\"", source,
                          target, component->schema->name);
    }
    return budget_check(budget, world);
}

static wd_status check_link_arguments(wd_world *world, wd_entity entity, wd_component relation,
                                      wd_entity target) {
    if (!world_find(world, entity)) return world_fail_missing(world, entity);
    if (!world_find(world, target)) return world_fail_missing(world, target);
    TRY(world_check_component(world, relation));
    if (schema_is_relation(world_schema(world, relation))) return WD_OK;
    return world_fail(world, WD_INVALID_PARAMS, "\"%s\" is not a relation",
                      world_schema(world, relation)->name);
}

static void note_list_edit(wd_world *world, UndoKind kind, wd_entity entity, Column *column,
                           size_t place) {
    size_t row = world_location(world, entity)->row;
    journal_note(world, (Undo){.kind = kind,
                               .entity = entity,
                               .component = (uint16_t)column->component,
                               .row = (uint32_t)place,
                               .mark = column_mark_of(column, &world->history, row)});
    column_touch(column, &world->history, row);
}

wd_status relation_link(wd_world *world, wd_entity entity, wd_component relation, wd_entity target,
                        Budget *budget) {
    TRY(check_link_arguments(world, entity, relation, target));
    if (links_contain(&world->components.items[relation].links, entity, target)) return WD_OK;
    if (world_schema(world, relation)->kind == SCHEMA_TO_ONE) {
        return entity_write(world, entity, 1, &(wd_value){relation, &target, sizeof target},
                            budget);
    }
    const Location *location = world_location(world, entity);
    Column *column = table_column(world_table(world, location), relation);
    wd_targets one = {&target, 1};
    if (!column)
        return entity_write(world, entity, 1, &(wd_value){relation, &one, sizeof one}, budget);

    TRY(relation_check_link(world, entity, relation, target, budget));
    TRY(world_check_room(world, value_extra_bytes(column->schema, &one)));
    wd_targets *targets = column_at(column, location->row);
    cell_insert_target(world, entity, column, targets, targets->count, target);
    note_list_edit(world, UNDO_LINK, entity, column, 0);
    return WD_OK;
}

wd_status wd_entity_link(wd_world *world, wd_entity entity, wd_component relation,
                         wd_entity target) {
    return relation_link(world, entity, relation, target, UNLIMITED);
}

wd_status wd_entity_unlink(wd_world *world, wd_entity entity, wd_component relation,
                           wd_entity target) {
    TRY(check_link_arguments(world, entity, relation, target));
    if (!links_contain(&world->components.items[relation].links, entity, target)) return WD_OK;
    const Location *location = world_location(world, entity);
    Column *column = table_column(world_table(world, location), relation);
    void *cell = column_at(column, location->row);
    wd_targets targets = value_targets(column->schema, cell);
    if (targets.count == 1) return wd_entity_remove(world, entity, relation);

    size_t place = 0;
    while (targets.entities[place] != target) place++;
    cell_remove_target(world, entity, column, cell, place);
    note_list_edit(world, UNDO_UNLINK, entity, column, place);
    if (world->journal.depth) buffer_append(&world->journal.saved, &target, sizeof target);
    return WD_OK;
}

static bool has_sources(const wd_world *world, wd_entity entity) {
    vector_each (relation, &world->relations) {
        if (links_sources(&world->components.items[*relation].links, entity)) return true;
    }
    return false;
}

// Unlinks the entity's sources, but lists in `doomed` those that must go with it.
static wd_status unlink_sources(wd_world *world, wd_entity entity, Entities *doomed) {
    vector_each (relation, &world->relations) {
        const Component *component = &world->components.items[*relation];
        const Entities *linked = links_sources(&component->links, entity);
        if (!linked) continue;
        size_t first = doomed->count;
        vector_each (source, linked) vector_push(doomed, *source);
        // The index has no order of its own, and ids and rows must not depend on its past.
        qsort(doomed->items + first, linked->count, sizeof(wd_entity), entity_compare);
        while (!component->schema->cascade && doomed->count > first) {
            TRY(wd_entity_unlink(world, vector_pop(doomed), *relation, entity));
        }
    }
    return WD_OK;
}

static void discard(wd_world *world, wd_entity entity) {
    entity_move(world, entity, NULL);
    entity_release(world, entity);
}

wd_status wd_entity_despawn(wd_world *world, wd_entity entity) {
    if (!world_find(world, entity)) return world_fail_missing(world, entity);
    TRY(world_check_unlocked(world, "despawn"));
    if (!has_sources(world, entity)) {
        discard(world, entity);
        return WD_OK;
    }
    // A source that loses its last link needs a table, and the world may have none left.
    Savepoint savepoint = journal_begin(world);
    wd_status status = WD_OK;
    Entities doomed = {0};
    vector_push(&doomed, entity);
    while (doomed.count && status == WD_OK) {
        wd_entity next = vector_pop(&doomed);
        if (!world_find(world, next)) continue;
        status = unlink_sources(world, next, &doomed);
        if (status == WD_OK) discard(world, next);
    }
    vector_free(&doomed);
    return journal_end(world, savepoint, status);
}
