// Despawning, and what that does to the entities that link to the one that goes.
#include "core/storage/cell.h"
#include "core/storage/world.h"

// Taking one target out of a list moves the rest. From this many on, it is cheaper to make the list
// anew.
enum { MANY_TARGETS = 256 };

static bool has_sources(const wd_world *world, wd_entity entity) {
    vector_each (relation, &world->relations) {
        if (links_sources(&world->components.items[*relation].links, entity)) return true;
    }
    return false;
}

// The index has no order of its own, and ids and rows must not depend on its past.
static void append_sources(const Component *relation, wd_entity target, Entities *list) {
    const Entities *linked = links_sources(&relation->links, target);
    if (!linked) return;
    size_t first = list->count;
    vector_each (source, linked) vector_push(list, *source);
    qsort(list->items + first, linked->count, sizeof(wd_entity), entity_compare);
}

// Lists the live ones among these and all that cascade from them, once each, and sets their flags.
static void list_doomed(wd_world *world, wd_targets entities, Entities *doomed) {
    uint8_t *is_doomed = world_entity_flags(world);
    Entities open = {0};
    for (size_t index = 0; index < entities.count; index++) {
        if (world_find(world, entities.entities[index]))
            vector_push(&open, entities.entities[index]);
        while (open.count) {
            wd_entity next = vector_pop(&open);
            if (is_doomed[entity_index(next)]) continue;
            is_doomed[entity_index(next)] = true;
            vector_push(doomed, next);
            vector_each (id, &world->relations) {
                const Component *relation = &world->components.items[*id];
                if (relation->schema->cascade) append_sources(relation, next, &open);
            }
        }
    }
    vector_free(&open);
}

static void forget_doomed(wd_world *world, Entities *doomed) {
    uint8_t *is_doomed = world_entity_flags(world);
    vector_each (entity, doomed) is_doomed[entity_index(*entity)] = false;
    vector_free(doomed);
}

// Leaves in the source's list only the targets that are not doomed.
static wd_status keep_survivors(wd_world *world, wd_entity source, wd_component relation) {
    const uint8_t *is_doomed = world_entity_flags(world);
    const Location *location = world_location(world, source);
    Column *column = table_column(world_table(world, location), relation);
    wd_targets *cell = column_at(column, location->row);
    size_t count = 0;
    wd_entity *kept = shared_create(cell->count * sizeof *kept);
    for (const wd_entity *target = cell->entities; target < cell->entities + cell->count;
         target++) {
        if (!is_doomed[entity_index(*target)]) kept[count++] = *target;
    }
    if (!count) {
        shared_release(kept);
        return wd_entity_remove(world, source, relation);
    }
    cell_vacate(world, source, column, location->row, UNDO_OVERWRITE);
    cell_fill(world, source, column, cell, &(wd_targets){kept, count});
    column_touch(column, &world->history, location->row);
    return WD_OK;
}

// Does that for each list which is about to lose many targets.
static wd_status thin_out_lists(wd_world *world, wd_component relation, const Entities *doomed) {
    Map losses = {0};
    Entities thinned = {0};
    vector_each (target, doomed) {
        wd_targets sources = world_sources(world, *target, relation);
        for (size_t index = 0; index < sources.count; index++) {
            if (++map_ensure(&losses, sources.entities[index])->value == MANY_TARGETS)
                vector_push(&thinned, sources.entities[index]);
        }
    }
    vector_sort(&thinned, entity_compare);
    wd_status status = WD_OK;
    while (thinned.count && status == WD_OK)
        status = keep_survivors(world, vector_pop(&thinned), relation);
    vector_free(&thinned);
    map_free(&losses);
    return status;
}

static void discard(wd_world *world, wd_entity entity) {
    if (world->ledgers[LEDGER_TTLS].heap.count) ledger_remove(world, LEDGER_TTLS, entity);
    entity_move(world, entity, NULL);
    entity_release(world, entity);
}

// `sources` is room to work in.
static wd_status discard_all(wd_world *world, const Entities *doomed, Entities *sources) {
    vector_each (relation, &world->relations) {
        if (doomed->count >= MANY_TARGETS && world_schema(world, *relation)->kind == SCHEMA_TO_MANY)
            TRY(thin_out_lists(world, *relation, doomed));
    }
    vector_each (entity, doomed) {
        vector_each (id, &world->relations) {
            const Component *relation = &world->components.items[*id];
            if (!relation->schema->cascade) append_sources(relation, *entity, sources);
            while (sources->count) TRY(wd_entity_unlink(world, vector_pop(sources), *id, *entity));
        }
        discard(world, *entity);
    }
    return WD_OK;
}

wd_status entities_despawn(wd_world *world, const wd_entity *entities, size_t count) {
    TRY(world_check_unlocked(world, "despawn"));
    Entities doomed = {0}, sources = {0};
    list_doomed(world, (wd_targets){entities, count}, &doomed);
    // A source that loses its last link needs a table, and the world may have none left.
    Savepoint savepoint = journal_begin(world);
    wd_status status = journal_end(world, savepoint, discard_all(world, &doomed, &sources));
    forget_doomed(world, &doomed);
    vector_free(&sources);
    return status;
}

size_t entities_count_cascade(wd_world *world, const wd_entity *entities, size_t count) {
    Entities doomed = {0};
    list_doomed(world, (wd_targets){entities, count}, &doomed);
    size_t total = doomed.count;
    forget_doomed(world, &doomed);
    return total;
}

wd_status wd_entity_despawn(wd_world *world, wd_entity entity) {
    if (!world_find(world, entity)) return world_fail_missing(world, entity);
    if (has_sources(world, entity)) return entities_despawn(world, &entity, 1);
    TRY(world_check_unlocked(world, "despawn"));
    discard(world, entity);
    return WD_OK;
}
