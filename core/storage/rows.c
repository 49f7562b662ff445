// Entities moving between tables, and what the history remembers of it.
#include "core/storage/cell.h"
#include "core/storage/world.h"

static void log_move(wd_world *world, wd_entity entity, uint32_t from, wd_component marker) {
    History *history = &world->history;
    Location *location = world_location(world, entity);
    bool chained = from != NO_TABLE && location->moved >= history->oldest;
    location->moved = history_append(
        history, (HistoryEntry){.kind = ENTRY_MOVE,
                                .entity = entity,
                                .component = marker,
                                .table = from,
                                .back = chained ? (uint32_t)(history->now - location->moved) : 0});
    if (history->now % HISTORY_CHUNK == 0) world_bound_history(world);
}

void entity_touch_marker(wd_world *world, wd_entity entity, wd_component marker) {
    log_move(world, entity, world_location(world, entity)->table, marker);
}

// Brings the cells that both tables have to `row` of `to`, and closes the gap left behind.
static void carry(wd_world *world, wd_entity entity, Table *to, uint32_t row, bool undoing) {
    Location *location = world_location(world, entity);
    if (location->state == ID_ALIVE) {
        Table *from = world_table(world, location);
        vector_each (column, &from->columns) {
            Column *kept = to ? table_column(to, column->component) : NULL;
            if (kept) {
                copy_value(column_at(kept, row), column_at(column, location->row), column->size);
                Mark mark = column_mark_of(column, &world->history, location->row);
                column_set_mark(kept, &world->history, row, mark, to->count);
            } else if (undoing) {
                cell_destroy(world, entity, column, column_at(column, location->row));
            } else if (world->journal.depth || !column->schema->plain) {
                cell_vacate(world, entity, column, location->row, UNDO_DISCARD);
            }
        }
        table_move_row(world, from, from->count - 1, location->row);
        world->occupied_table_count -= --from->count == 0;
        world->bytes -= from->row_bytes;
        world->entity_count--;
    }
    location->state = to ? ID_ALIVE : ID_RESERVED;
    if (!to) return;
    location->table = to->id;
    location->row = row;
    world->entity_count++;
}

void entity_move(wd_world *world, wd_entity entity, Table *to) {
    const Location *location = world_location(world, entity);
    Undo entry = {.kind = UNDO_MOVE,
                  .entity = entity,
                  .table = location->state == ID_ALIVE ? location->table : NO_TABLE,
                  .row = location->row};
    if (!to && world->tombstones.wanted.count) {
        tombstones_keep(&world->tombstones, world_table(world, location), location->row);
    }
    carry(world, entity, to, to ? table_append(world, to, entity) : 0, false);
    journal_note(world, entry);
    log_move(world, entity, entry.table, 0);
}

void entity_move_back(wd_world *world, wd_entity entity, uint32_t table, uint32_t row) {
    Table *to = table == NO_TABLE ? NULL : world->tables_by_id.items[table];
    if (to) {
        // The row that filled the gap returns to the end.
        table_move_row(world, to, row, table_append(world, to, entity));
        to->entities[row] = entity;
    }
    carry(world, entity, to, row, true);
}

static const Table *table_left(const wd_world *world, Stamp stamp) {
    uint32_t table = history_at(&world->history, stamp)->table;
    return table == NO_TABLE ? NULL : world->tables_by_id.items[table];
}

const Table *entity_table_at(const wd_world *world, const Location *location, Stamp cursor) {
    const Table *table = world_table(world, location);
    for (Stamp at = location->moved; at >= cursor; at = history_previous(&world->history, at)) {
        table = table_left(world, at);
    }
    return table;
}

unsigned entity_events(const wd_world *world, const Location *location, wd_component component,
                       Stamp from, Stamp to) {
    unsigned events = 0;
    bool has_after = table_has(world_table(world, location), component);
    for (Stamp at = location->moved; at >= from; at = history_previous(&world->history, at)) {
        const Table *left = table_left(world, at);
        bool had = left && table_has(left, component);
        if (at < to && had != has_after) events |= had ? COMPONENT_LOST : COMPONENT_GAINED;
        if (at < to && history_at(&world->history, at)->component == component) {
            events |= COMPONENT_SET_AGAIN;
        }
        has_after = had;
    }
    return events;
}
