// Linking and unlinking.
#include <inttypes.h>

#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "core/storage/world.h"

// A search along a relation's links, or against them, that goes one link at a time.
typedef struct Walk {
    bool is_reverse;
    VECTOR(wd_targets) open; // What is left of each list that it has begun.
    Map seen;
} Walk;

static void walk_from(const wd_world *world, wd_component relation, Walk *walk, wd_entity entity) {
    // With one target each, and no loop yet, nothing is reached twice.
    if (world_schema(world, relation)->kind == SCHEMA_TO_MANY &&
        map_ensure(&walk->seen, entity)->value++)
        return;
    wd_targets next = walk->is_reverse ? world_sources(world, entity, relation)
                                       : world_targets(world, entity, relation);
    if (next.count) vector_push(&walk->open, next);
}

static wd_entity walk_on(const wd_world *world, wd_component relation, Walk *walk) {
    wd_targets *list = &vector_last(&walk->open);
    wd_entity entity = list->entities[--list->count];
    walk->open.count -= !list->count;
    walk_from(world, relation, walk, entity);
    return entity;
}

// Whether following the relation from `start` leads to `goal`. It searches from both ends in turn,
// so joining two chains costs only as much as the shorter.
static bool leads_to(const wd_world *world, wd_component relation, wd_entity start, wd_entity goal,
                     Budget *budget) {
    Walk forward = {0}, back = {.is_reverse = true};
    bool found = false;
    walk_from(world, relation, &forward, start);
    walk_from(world, relation, &back, goal);
    while (forward.open.count && back.open.count && !found && budget_spend(budget, 1)) {
        found =
            walk_on(world, relation, &forward) == goal || walk_on(world, relation, &back) == start;
    }
    vector_free(&forward.open);
    vector_free(&back.open);
    map_free(&forward.seen);
    map_free(&back.seen);
    return found;
}

wd_status relation_check_link(wd_world *world, wd_entity source, wd_component relation,
                              wd_entity target, Budget *budget) {
    if (!world_find(world, target)) return world_fail_missing(world, target);
    const Component *component = &world->components.items[relation];
    if (!component->schema->acyclic) return WD_OK;
    bool may_loop = links_sources(&component->links, source) &&
                    !links_contain(&component->links, source, target);
    if (source == target || (may_loop && leads_to(world, relation, target, source, budget))) {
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
