// Dropping a component. It keeps the history, as altering does.
#include "core/storage/alter.h"

// Moves every entity that has the component to the table without it.
static wd_status take_from_all(wd_world *world, wd_component component) {
    // All the tables are made first, since that may fail and a move is costly to undo.
    Savepoint savepoint = journal_begin(world);
    wd_status status = WD_OK;
    for (size_t index = 0; status == WD_OK && index < world->tables.count; index++) {
        Table *table = world->tables.items[index];
        if (!table->count || !table_has(table, component)) continue;
        if (!table_neighbour(world, table, component)) status = WD_LIMIT_EXCEEDED;
    }
    vector_push(&world->locks, "drop"); // Or they would be retired for being empty.
    journal_end(world, savepoint, status);
    for (size_t index = 0; status == WD_OK && index < world->tables.count; index++) {
        Table *table = world->tables.items[index];
        while (table->count && table_has(table, component)) {
            entity_move(world, table->entities[table->count - 1],
                        table_neighbour(world, table, component));
        }
    }
    world->locks.count--;
    return status;
}

wd_status wd_component_drop(wd_world *world, wd_component component) {
    TRY(world_check_component(world, component));
    TRY(world_check_idle(world, "drop a component"));
    TRY(component_check_own(world, component));
    TRY(take_from_all(world, component));
    tables_forget_component(world, component);
    component_forget(world, component);
    world_finish_migration(world);
    tables_collect(world);
    return WD_OK;
}
