// Reading a query by rows.
#include <inttypes.h>

#include "core/query/query.h"
#include "core/storage/cell.h"

static void *cell_of(wd_row row, size_t index, size_t size, bool writing) {
    wd_world *world = row.query->world;
    bool moved_on = row.query->cache.layout_version != world->layout_version;
    if (moved_on && query_prepare(row.query)) return NULL;
    const QuerySlot *slot = query_value_slot(row.query, index, size, writing);
    const Record *record = world_find(world, row.entity);
    Column *column =
        slot && record ? table_column(world_table(world, record), slot->component) : NULL;
    if (!column) return NULL;
    if (!writing) return column_at(column, record->row);
    return cells_open(world, world_table(world, record), column, record->row, 1);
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
    return world_check_visits(query->world);
}

wd_status wd_query_collect(wd_query *query, wd_snapshot *snapshot) {
    *snapshot = (wd_snapshot){0};
    TRY(query_prepare(query));
    VECTOR(wd_row) rows = {0};
    for (wd_iter it = wd_query_iter(query); wd_iter_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            vector_push(&rows, (wd_row){query, it.entities[row]});
        }
    }
    *snapshot = (wd_snapshot){rows.items, rows.count};
    return world_check_visits(query->world);
}

void wd_snapshot_destroy(wd_snapshot *snapshot) {
    free(snapshot->rows);
    *snapshot = (wd_snapshot){0};
}

wd_status wd_query_count(wd_query *query, size_t *count) {
    *count = 0;
    TRY(query_prepare(query));
    for (wd_iter it = wd_query_iter(query); wd_iter_next(&it);) *count += it.count;
    return world_check_visits(query->world);
}

wd_status wd_query_at(wd_query *query, size_t index, wd_row *row) {
    TRY(query_prepare(query));
    size_t passed = 0;
    for (wd_iter it = wd_query_iter(query); wd_iter_next(&it); passed += it.count) {
        if (index - passed >= it.count) continue;
        *row = (wd_row){query, it.entities[index - passed]};
        wd_iter_close(&it);
        return WD_OK;
    }
    TRY(world_check_visits(query->world));
    return world_fail(query->world, WD_INDEX_OUT_OF_RANGE, "there is no row %zu: the query has %zu",
                      index, passed);
}

wd_status wd_query_single(wd_query *query, wd_row *row) {
    size_t count = 0;
    TRY(wd_query_count(query, &count));
    if (count == 1) return wd_query_at(query, 0, row);
    if (!count) return world_fail(query->world, WD_NO_ENTITIES, "no entity matches the query");
    return world_fail(query->world, WD_MULTIPLE_ENTITIES, "%zu entities match the query, not one",
                      count);
}

wd_status wd_query_resolve(wd_query *query, wd_entity entity, wd_row *row) {
    if (!world_find(query->world, entity)) return world_fail_missing(query->world, entity);
    TRY(query_prepare(query));
    if (query_matches(query, entity)) {
        *row = (wd_row){query, entity};
        return WD_OK;
    }
    TRY(world_check_visits(query->world));
    return world_fail(query->world, WD_QUERY_MISMATCH,
                      "entity %" PRIu64 " does not match the query", entity);
}
