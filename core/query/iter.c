// Reading a query by runs of rows. It takes no index, since a write on the way may make a later row
// match.
//
// `position` counts through the query's tables, or up to `end` through a join's entities. An
// iterator holds a lock for as long as its `query` is set.
#include "core/query/scan.h"
#include "core/storage/cell.h"

static wd_iter open_iterator(wd_query *query, size_t end) {
    vector_push(&query->world->locks, query->name);
    return (wd_iter){.state = {.query = query, .end = end}};
}

wd_iter wd_query_iter(wd_query *query) {
    if (!query || query_prepare(query) != WD_OK) return (wd_iter){0};
    query_find_tables(query, UNLIMITED);
    return open_iterator(query, 0);
}

wd_iter wd_query_once(wd_world *world, const wd_query_desc *desc) {
    wd_query *query = wd_query_create(world, desc);
    wd_iter it = wd_query_iter(query);
    it.state.owns_query = true;
    if (!it.state.query) wd_query_destroy(query);
    return it;
}

void wd_iter_close(wd_iter *it) {
    wd_query *query = it->state.query;
    if (!query) return;
    vector_remove(&query->world->locks, query->name);
    if (it->state.listed) free(it->state.listed);
    if (it->state.owns_query) wd_query_destroy(query);
    *it = (wd_iter){0};
}

static bool yield_run(wd_iter *it, const Table *table, uint32_t row, uint32_t count) {
    it->state.table = (Table *)table;
    it->state.row = row;
    it->state.next_row = row + count;
    it->entities = table->entities + row;
    it->count = count;
    return true;
}

static bool next_in_tables(wd_iter *it) {
    Scan scan = {it->state.query, UNLIMITED, it->state.position, it->state.next_row};
    Run run;
    if (!scan_next(&scan, &run)) return false;
    it->state.position = scan.table;
    return yield_run(it, run.table, run.row, run.count);
}

static bool next_in_join(wd_iter *it) {
    if (it->state.position == it->state.end) return false;
    const wd_world *world = it->state.query->world;
    wd_entity entity = it->state.listed ? it->state.listed[it->state.position] : it->state.only;
    const Location *location = world_location(world, entity);
    it->state.position++;
    return yield_run(it, world_table(world, location), location->row, 1);
}

bool wd_iter_next(wd_iter *it) {
    if (it->state.query && (it->state.joined ? next_in_join(it) : next_in_tables(it))) return true;
    wd_iter_close(it);
    return false;
}

static Column *column_of(wd_iter *it, size_t index, size_t size, bool writing) {
    if (!it->count) return NULL;
    const QuerySlot *slot = query_value_slot(it->state.query, index, size, writing);
    if (!slot) wd_iter_close(it);
    return slot ? table_column(it->state.table, slot->component) : NULL;
}

const void *wd_iter_read(wd_iter *it, size_t slot, size_t size) {
    const Column *column = column_of(it, slot, size, false);
    return column ? column_at(column, it->state.row) : NULL;
}

void *wd_iter_write(wd_iter *it, size_t slot, size_t size) {
    Column *column = column_of(it, slot, size, true);
    if (!column) return NULL;
    world_lend(it->state.query->world, column->component);
    return cells_open(it->state.query->world, it->state.table, column, it->state.row, it->count);
}

bool wd_iter_has(const wd_iter *it, size_t slot) {
    if (!it->count || slot >= it->state.query->slots.count) return false;
    const QuerySlot *found = &it->state.query->slots.items[slot];
    return found->joined || table_has(it->state.table, found->component);
}

static wd_iter open_join(const QuerySlot *slot, wd_entity entity) {
    wd_world *world = slot->joined->world;
    Entities matches = {0};
    wd_entity only = 0;
    if (slot->component && !slot->reverse &&
        world_schema(world, slot->component)->kind == SCHEMA_TO_ONE) {
        const wd_entity *target =
            world_value(world, world_location(world, entity), slot->component);
        only = target && query_matches(slot->joined, *target, UNLIMITED) ? *target : 0;
    } else {
        query_join(slot, entity, UNLIMITED, &matches);
    }
    wd_iter it = open_iterator(slot->joined, only ? 1 : matches.count);
    it.state.joined = true;
    it.state.listed = matches.items;
    it.state.only = only;
    return it;
}

wd_iter wd_iter_join(wd_iter *it, size_t slot, size_t row) {
    if (row >= it->count) return (wd_iter){0};
    const QuerySlot *join = query_join_slot(it->state.query, slot);
    if (!join) wd_iter_close(it);
    return join ? open_join(join, it->entities[row]) : (wd_iter){0};
}

wd_iter wd_row_join(wd_row row, size_t slot) {
    const QuerySlot *join = query_join_slot(row.query, slot);
    if (!join || !world_find(row.query->world, row.entity) || query_prepare(row.query)) {
        return (wd_iter){0};
    }
    return open_join(join, row.entity);
}
