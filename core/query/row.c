// Reading a query by rows.

#include "core/query/scan.h"
#include "core/storage/cell.h"

static void *cell_of(wd_row row, size_t index, size_t size, bool writing) {
    wd_world *world = row.query->world;
    bool moved_on = row.query->cache.layout_version != world->layout_version;
    if (moved_on && query_prepare(row.query)) return NULL;
    const QuerySlot *slot = query_value_slot(row.query, index, size, writing);
    const Location *location = world_find(world, row.entity);
    Column *column =
        slot && location ? table_column(world_table(world, location), slot->component) : NULL;
    if (!column) return NULL;
    if (!writing) return column_at(column, location->row);
    world_lend(world, column->component);
    return cells_open(world, world_table(world, location), column, location->row, 1);
}

const void *wd_row_read(wd_row row, size_t slot, size_t size) {
    return cell_of(row, slot, size, false);
}

void *wd_row_write(wd_row row, size_t slot, size_t size) {
    return cell_of(row, slot, size, true);
}

bool wd_row_has(wd_row row, size_t slot) {
    if (slot >= row.query->slots.count) return false;
    const QuerySlot *found = &row.query->slots.items[slot];
    return found->joined ? wd_entity_alive(row.query->world, row.entity)
                         : wd_entity_has(row.query->world, row.entity, found->component);
}

wd_status wd_query_each(wd_query *query, void (*visit)(wd_row row, void *user), void *user) {
    TRY(query_prepare(query));
    for (wd_iter it = wd_query_iter(query); wd_iter_next(&it);) {
        for (size_t row = 0; row < it.count; row++) visit((wd_row){query, it.entities[row]}, user);
    }
    return WD_OK;
}

wd_snapshot snapshot_of(wd_query *query, Entities *entities) {
    wd_snapshot snapshot = {memory_allocate(entities->count * sizeof(wd_row)), entities->count};
    for (size_t index = 0; index < entities->count; index++)
        snapshot.rows[index] = (wd_row){query, entities->items[index]};
    vector_free(entities);
    return snapshot;
}

wd_status wd_query_collect(wd_query *query, wd_snapshot *snapshot) {
    *snapshot = (wd_snapshot){0};
    TRY(query_prepare(query));
    Entities matches = {0};
    scan_list(query, UNLIMITED, &matches);
    *snapshot = snapshot_of(query, &matches);
    return WD_OK;
}

void wd_snapshot_destroy(wd_snapshot *snapshot) {
    free(snapshot->rows);
    *snapshot = (wd_snapshot){0};
}

wd_status wd_query_count(wd_query *query, size_t *count) {
    *count = 0;
    TRY(query_prepare(query));
    return scan_count(query, UNLIMITED, count);
}

wd_status wd_query_at(wd_query *query, size_t index, wd_row *row) {
    wd_entity entity = 0;
    TRY(query_prepare(query));
    TRY(scan_at(query, UNLIMITED, index, &entity));
    *row = (wd_row){query, entity};
    return WD_OK;
}

wd_status wd_query_single(wd_query *query, wd_row *row) {
    wd_entity entity = 0;
    TRY(query_prepare(query));
    TRY(scan_single(query, UNLIMITED, &entity, &(size_t){0}));
    *row = (wd_row){query, entity};
    return WD_OK;
}

wd_status wd_query_resolve(wd_query *query, wd_entity entity, wd_row *row) {
    if (!world_find(query->world, entity)) return world_fail_missing(query->world, entity);
    TRY(query_prepare(query));
    TRY(scan_resolve(query, UNLIMITED, entity));
    *row = (wd_row){query, entity};
    return WD_OK;
}
