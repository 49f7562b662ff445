// Checks a whole world against itself.
#include "core/storage/value.h"
#include "core/storage/world.h"

#define HOLDS(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            world_fail(world, WD_INVALID_VALUE, "the world is damaged: not %s", #condition);       \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

typedef struct Totals {
    size_t entities, names, links, occupied_tables;
} Totals;

static bool cell_valid(wd_world *world, const Column *column, wd_entity entity, size_t row,
                       Totals *totals) {
    const void *value = column_at(column, row);
    Stamp stamp = mark_stamp(column_mark_of(column, &world->history, row));
    HOLDS(stamp > 0 && stamp <= world->history.now &&
          stamp <= MAX(column->latest, world->mark_origin));
    HOLDS(mark_stamp(column_row_mark(column, row)) <=
          MAX(column->block_latest[row / BLOCK_ROWS], world->mark_origin));
    if (column->component == WD_NAME) {
        HOLDS(wd_entity_find(world, pointer_at(value, 0)) == entity);
        totals->names++;
    }
    if (!schema_is_relation(column->schema)) return true;
    const Links *links = &world->components.items[column->component].links;
    wd_targets targets = value_targets(column->schema, value);
    HOLDS(targets.count > 0);
    for (size_t index = 0; index < targets.count; index++) {
        HOLDS(world_find(world, targets.entities[index]));
        HOLDS(links_contain(links, entity, targets.entities[index]));
    }
    totals->links += targets.count;
    return true;
}

static bool table_valid(wd_world *world, const Table *table, Totals *totals) {
    for (size_t row = 0; row < table->count; row++) {
        wd_entity entity = table->entities[row];
        const Location *location = world_find(world, entity);
        HOLDS(location && location->table == table->id && location->row == row);
        HOLDS(location->moved < world->history.now);
        HOLDS(location->moved < world->history.oldest ||
              history_at(&world->history, location->moved)->entity == entity);
        vector_each (column, &table->columns) {
            if (!cell_valid(world, column, entity, row, totals)) return false;
        }
    }
    totals->entities += table->count;
    totals->occupied_tables += table->count > 0;
    return true;
}

bool wd_world_validate(wd_world *world) {
    Totals stored = {0}, indexed = {.names = world->entities_by_name.count};
    for (size_t index = 0; index < world->tables.count; index++) {
        HOLDS(world->tables.items[index]->index == index);
        if (!table_valid(world, world->tables.items[index], &stored)) return false;
    }
    for (Stamp at = world->history.oldest; at < world->history.now; at++) {
        const HistoryEntry *entry = history_at(&world->history, at);
        if (entry->kind != ENTRY_MOVE || entry->table == NO_TABLE) continue;
        const Table *table = world->tables_by_id.items[entry->table];
        HOLDS(table && (table->index != NO_TABLE || at < table->retired));
    }
    vector_each (location, &world->ids.locations) indexed.entities += location->state == ID_ALIVE;
    vector_each (index, &world->ids.free) {
        HOLDS(world->ids.locations.items[*index].state == ID_FREE);
    }
    vector_each (relation, &world->relations) {
        const Links *links = &world->components.items[*relation].links;
        map_each (entry, &links->sources) indexed.links += ((Entities *)entry->pointer)->count;
    }
    HOLDS(stored.entities == indexed.entities && stored.entities == world->entity_count);
    HOLDS(stored.occupied_tables == world->occupied_table_count);
    HOLDS(stored.names == indexed.names);
    HOLDS(stored.links == indexed.links);
    return true;
}
