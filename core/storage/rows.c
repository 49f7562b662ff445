// Entities moving between tables, and what the history remembers of it.
#include "core/storage/cell.h"
#include "core/storage/world.h"

static void log_move(wd_world *world, wd_entity entity, uint32_t from, wd_component marker) {
    History *history = &world->history;
    Record *record = world_record(world, entity);
    bool chained = from != NO_TABLE && record->moved >= history->oldest;
    record->moved = history_append(
        history, (Entry){.kind = ENTRY_MOVE,
                         .entity = entity,
                         .component = marker,
                         .table = from,
                         .back = chained ? (uint32_t)(history->now - record->moved) : 0});
    if (history->now % HISTORY_CHUNK == 0) world_bound_history(world);
}

void entity_touch_marker(wd_world *world, wd_entity entity, wd_component marker) {
    log_move(world, entity, world_record(world, entity)->table, marker);
}

// Brings the cells that both tables have to `row` of `to`, and closes the gap left behind.
static void carry(wd_world *world, wd_entity entity, Table *to, uint32_t row, bool undoing) {
    Record *record = world_record(world, entity);
    if (record->state == SLOT_ALIVE) {
        Table *from = world_table(world, record);
        vector_each (column, &from->columns) {
            Column *kept = to ? table_column(to, column->component) : NULL;
            if (kept) {
                copy_value(column_at(kept, row), column_at(column, record->row), column->size);
                Mark mark = column_mark_of(column, &world->history, record->row);
                column_set_mark(kept, &world->history, row, mark, to->count);
            } else if (undoing) {
                cell_destroy(world, entity, column, column_at(column, record->row));
            } else if (world->journal.depth || !column->schema->plain) {
                cell_vacate(world, entity, column, record->row, STEP_DISCARD);
            }
        }
        table_move_row(world, from, from->count - 1, record->row);
        from->count--;
        world->bytes -= from->row_bytes;
        world->entity_count--;
    }
    record->state = to ? SLOT_ALIVE : SLOT_RESERVED;
    if (!to) return;
    record->table = to->index;
    record->row = row;
    world->entity_count++;
}

void entity_move(wd_world *world, wd_entity entity, Table *to) {
    const Record *record = world_record(world, entity);
    Step step = {.kind = STEP_MOVE,
                 .entity = entity,
                 .table = record->state == SLOT_ALIVE ? record->table : NO_TABLE,
                 .row = record->row};
    if (!to && world->remains.wanted.count) {
        remains_keep(&world->remains, world_table(world, record), record->row);
    }
    carry(world, entity, to, to ? table_append(world, to, entity) : 0, false);
    journal_note(world, step);
    log_move(world, entity, step.table, 0);
}

void entity_move_back(wd_world *world, wd_entity entity, uint32_t table, uint32_t row) {
    Table *to = table == NO_TABLE ? NULL : world->tables.items[table];
    if (to) {
        // The row that filled the gap returns to the end.
        table_move_row(world, to, row, table_append(world, to, entity));
        to->entities[row] = entity;
    }
    carry(world, entity, to, row, true);
}

static const Table *table_left(const wd_world *world, Stamp stamp) {
    uint32_t table = history_at(&world->history, stamp)->table;
    return table == NO_TABLE ? NULL : world->tables.items[table];
}

const Table *entity_table_at(const wd_world *world, const Record *record, Stamp cursor) {
    const Table *table = world_table(world, record);
    for (Stamp at = record->moved; at >= cursor; at = history_previous(&world->history, at)) {
        table = table_left(world, at);
    }
    return table;
}

unsigned entity_events(const wd_world *world, const Record *record, wd_component component,
                       Stamp from, Stamp to) {
    unsigned events = 0;
    bool has_after = table_has(world_table(world, record), component);
    for (Stamp at = record->moved; at >= from; at = history_previous(&world->history, at)) {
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
