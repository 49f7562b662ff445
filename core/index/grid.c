#include "core/index/grid.h"

#include <math.h>

#include "core/query/scan.h"
#include "core/storage/changes.h"

// Each grid costs its world something for every row that moves, whoever asked for it. So there are
// few, and the last places are kept for scopes, whose sizes only an admin chooses.
enum { MAX_NARROW_GRIDS = 4, MAX_WIDE_GRIDS = 3, MAX_WIDE_GRIDS_WITH_SCOPES = 8 };
// One that is not in use is kept this long, or each new query could have one built.
enum { IDLE_TICKS = 256 };
enum { CELL_COUNT = GRID_SIDE * GRID_SIDE };

typedef struct GridItem {
    wd_entity entity;
    double point[2];
} GridItem;

typedef struct GridCell {
    VECTOR(GridItem) items;
    Stamp touched; // The cursor of the refresh that saw it.
} GridCell;

typedef struct Place {
    uint32_t cell; // Plus one; zero for an index that is not in the grid.
    uint32_t index;
} Place;

struct Grid {
    size_t references;
    uint64_t released_tick;
    uint64_t followed; // How many changes it has caught up with in all.
    bool is_narrow;
    wd_component component;
    Schema *schema;
    Axis axes[2];
    Components required, excluded; // It holds only the tables that pass these.
    double cells_per_unit;
    Stamp refreshed;
    GridCell *cells;
    VECTOR(Place) places; // By index.
};

static bool suits(const Grid *grid, const Schema *schema, const Region *region, double width) {
    double cells = width * grid->cells_per_unit;
    return grid->schema == schema && memcmp(grid->axes, region->axes, sizeof grid->axes) == 0 &&
           cells >= 0.5 && cells <= 16;
}

static bool is_subset(const Components *some, const Components *all) {
    vector_each (component, some) {
        bool found = false;
        vector_each (other, all) found |= *other == *component;
        if (!found) return false;
    }
    return true;
}

static bool holds(const Grid *grid, const Table *table) {
    bool held = table_has(table, grid->component);
    vector_each (component, &grid->required) held &= table_has(table, *component);
    vector_each (component, &grid->excluded) held &= !table_has(table, *component);
    return held;
}

static size_t count_rows(const wd_world *world, const Grid *grid) {
    size_t count = 0;
    vector_each (table, &world->tables) count += holds(grid, *table) ? (*table)->count : 0;
    return count;
}

static bool has_room_for(const wd_world *world, const Grid *wanted, bool is_scope) {
    size_t count = 0, rows = wanted->is_narrow ? count_rows(world, wanted) : 0;
    vector_each (grid, &world->grids) count += (*grid)->is_narrow == wanted->is_narrow;
    if (!wanted->is_narrow) return count < (is_scope ? MAX_WIDE_GRIDS_WITH_SCOPES : MAX_WIDE_GRIDS);
    if (count >= MAX_NARROW_GRIDS) return false;
    vector_each (grid, &world->grids) rows += (*grid)->is_narrow ? count_rows(world, *grid) : 0;
    return rows <= world->entity_count * 3 / 2;
}

static bool holds_all_of(const Grid *grid, const Grid *other) {
    return is_subset(&grid->required, &other->required) &&
           is_subset(&grid->excluded, &other->excluded);
}

static Grid *create(wd_world *world, const Grid *wanted) {
    Grid *grid = memory_duplicate(wanted, sizeof *grid);
    schema_retain(grid->schema);
    grid->cells = memory_zeroed(CELL_COUNT, sizeof(GridCell));
    vector_detach(&grid->required);
    vector_detach(&grid->excluded);
    vector_push(&world->grids, grid);
    return grid;
}

// One that holds just these tables; or if there is no room for that, one that holds more.
static Grid *find_or_create(wd_world *world, const Grid *wanted, const Region *region, double width,
                            bool is_scope) {
    Grid *larger = NULL;
    vector_each (grid, &world->grids) {
        if (!suits(*grid, wanted->schema, region, width) || !holds_all_of(*grid, wanted)) continue;
        if (holds_all_of(wanted, *grid)) return *grid;
        if (!larger) larger = *grid;
    }
    return has_room_for(world, wanted, is_scope) ? create(world, wanted) : larger;
}

// A few players among a hundred thousand creatures should not be searched for among those. So the
// first few kinds of query each get a *narrow* grid, of just their own tables.
static Grid *acquire(const wd_query *query, bool may_be_narrow) {
    wd_world *world = query->world;
    const Region *region = query_region(query, 0);
    double width = region->box
                       ? fmax(region->max[0] - region->min[0], region->max[1] - region->min[1])
                       : 2 * region->radius;
    if (region->dimensions < 2 || !(width > 1e-30 && width < 1e30)) return NULL;
    grids_collect(world, false);
    Grid wide = {.component = region->component,
                 .schema = world->components.items[region->component].schema,
                 .axes = {region->axes[0], region->axes[1]},
                 .cells_per_unit = 3 / width};
    Grid narrow = wide, *grid = NULL;
    narrow.excluded = query->excluded;
    vector_each (component, &query->required) {
        if (*component != region->component) vector_push(&narrow.required, *component);
    }
    narrow.is_narrow = narrow.required.count || narrow.excluded.count;
    if (may_be_narrow) grid = find_or_create(world, &narrow, region, width, query->scope);
    if (!grid) grid = find_or_create(world, &wide, region, width, query->scope);
    vector_free(&narrow.required);
    if (grid) grid->references++;
    return grid;
}

Grid *grid_acquire(const wd_query *query) {
    return acquire(query, true);
}

void grid_release(wd_world *world, Grid *grid) {
    if (grid && !--grid->references) grid->released_tick = world->tick;
}

static void destroy(Grid *grid) {
    for (size_t cell = 0; cell < CELL_COUNT; cell++) free(grid->cells[cell].items.items);
    free(grid->cells);
    vector_free(&grid->places);
    vector_free(&grid->required);
    vector_free(&grid->excluded);
    schema_release(grid->schema);
    free(grid);
}

void grids_collect(wd_world *world, bool all) {
    for (size_t place = world->grids.count; place--;) {
        Grid *grid = world->grids.items[place];
        bool may_serve = !all && world->tick - grid->released_tick < IDLE_TICKS &&
                         world_schema(world, grid->component) == grid->schema;
        if (grid->references || may_serve) continue;
        vector_erase(&world->grids, place, 1);
        destroy(grid);
    }
}

// Never decreases as `at` grows, which is all that exactness needs. NaN lands with the lowest.
static int64_t cell_along(const Grid *grid, double at) {
    const double reach = 0x1p40;
    double scaled = at * grid->cells_per_unit;
    return (int64_t)(reach + (scaled > reach ? reach : scaled > -reach ? scaled : -reach));
}

static void take_out(Grid *grid, Place *place, Stamp now) {
    if (!place->cell) return;
    GridCell *cell = &grid->cells[place->cell - 1];
    GridItem last = vector_pop(&cell->items);
    cell->items.items[place->index] = last;
    grid->places.items[entity_index(last.entity)].index = place->index;
    cell->touched = now;
    place->cell = 0;
    if (!cell->items.count) vector_free(&cell->items);
}

static void put(Grid *grid, wd_entity entity, const void *value, Stamp now) {
    GridItem item = {entity, {axis_read(grid->axes[0], value), axis_read(grid->axes[1], value)}};
    uint32_t index = (uint32_t)((uint64_t)cell_along(grid, item.point[1]) % GRID_SIDE * GRID_SIDE +
                                (uint64_t)cell_along(grid, item.point[0]) % GRID_SIDE);
    GridCell *cell = &grid->cells[index];
    Place *place = &grid->places.items[entity_index(entity)];
    cell->touched = now;
    if (place->cell == index + 1) {
        cell->items.items[place->index] = item;
        return;
    }
    take_out(grid, place, now);
    *place = (Place){index + 1, (uint32_t)cell->items.count};
    vector_push(&cell->items, item);
}

// Puts in, or takes out, whoever has the index now.
static void follow_entity(const wd_world *world, Grid *grid, uint32_t index, Stamp now) {
    const Location *location = &world->ids.locations.items[index];
    if (location->state == ID_ALIVE && holds(grid, world_table(world, location))) {
        put(grid, ids_entity(&world->ids, index), world_value(world, location, grid->component),
            now);
    } else {
        take_out(grid, &grid->places.items[index], now);
    }
}

static void follow_writes(Grid *grid, const Table *table, Stamp now) {
    if (!holds(grid, table)) return;
    WrittenBlocks blocks;
    written_blocks_start(&blocks, table, grid->refreshed);
    vector_each (column, &table->columns) written_blocks_watch(&blocks, column);
    const Column *points = table_column(table, grid->component);
    while (written_blocks_next(&blocks)) {
        grid->followed += (uint64_t)__builtin_popcountll(blocks.rows);
        while (blocks.rows) {
            uint32_t row = blocks.first_row + take_row(&blocks.rows);
            put(grid, table->entities[row], column_at(points, row), now);
        }
    }
}

void grid_refresh(wd_world *world, Grid *grid, Stamp now) {
    if (grid->refreshed == now) return;
    while (grid->places.count < world->ids.locations.count) vector_push(&grid->places, (Place){0});
    if (history_reaches(&world->history, grid->refreshed)) {
        const HistoryEntry *entry = NULL;
        grid->followed += now - grid->refreshed;
        for (Stamp at = grid->refreshed;
             (entry = changes_next_move(&world->history, grid->refreshed, &at));) {
            follow_entity(world, grid, entity_index(entry->entity), now);
        }
        vector_each (table, &world->tables) follow_writes(grid, *table, now);
    } else {
        grid->followed += world->ids.locations.count;
        for (uint32_t index = 1; index < world->ids.locations.count; index++) {
            follow_entity(world, grid, index, now);
        }
    }
    grid->refreshed = now;
}

uint64_t grid_change_count(const Grid *grid) {
    return grid->followed;
}

// Cells from `first` on, `count` along each axis.
typedef struct GridSpan {
    uint32_t first[2], count[2];
} GridSpan;

static GridSpan span_of(const Grid *grid, const Region *region) {
    GridSpan span;
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t first = cell_along(grid, region->min[axis]);
        int64_t count = cell_along(grid, region->max[axis]) - first + 1;
        span.first[axis] = (uint32_t)(first % GRID_SIDE);
        span.count[axis] = (uint32_t)MAX(MIN(count, GRID_SIDE), 0);
    }
    return span;
}

static const GridCell *cell_at(const Grid *grid, const GridSpan *span, uint32_t column,
                               uint32_t row) {
    return &grid->cells[(span->first[1] + row) % GRID_SIDE * GRID_SIDE +
                        (span->first[0] + column) % GRID_SIDE];
}

// Writes each candidate, and moves on only past those inside.
static wd_entity *search_cell(const GridCell *cell, const Region *region, wd_entity *restrict to) {
    vector_each (item, &cell->items) {
        *to = item->entity;
        to += region_has_point(region, item->point, 2);
    }
    return to;
}

size_t grid_search(const Grid *grid, const Region *region, Entities *found) {
    GridSpan span = span_of(grid, region);
    size_t candidates = 0;
    for (uint32_t row = 0; row < span.count[1]; row++) {
        for (uint32_t column = 0; column < span.count[0]; column++) {
            const GridCell *cell = cell_at(grid, &span, column, row);
            __builtin_prefetch(cell->items.items);
            candidates += cell->items.count;
        }
    }
    vector_reserve(found, found->count + candidates);
    wd_entity *to = found->items + found->count;
    for (uint32_t row = 0; row < span.count[1]; row++) {
        for (uint32_t column = 0; column < span.count[0]; column++)
            to = search_cell(cell_at(grid, &span, column, row), region, to);
    }
    found->count = (size_t)(to - found->items);
    return candidates;
}

bool grid_is_quiet(const Grid *grid, const Region *region, Stamp cursor) {
    GridSpan span = span_of(grid, region);
    for (uint32_t row = 0; row < span.count[1]; row++) {
        for (uint32_t column = 0; column < span.count[0]; column++) {
            if (cell_at(grid, &span, column, row)->touched > cursor) return false;
        }
    }
    return true;
}

bool grid_holds_only(const Grid *grid, const wd_query *query) {
    vector_each (component, &query->required) {
        if (*component != grid->component &&
            !is_subset(&(Components){component, 1}, &grid->required))
            return false;
    }
    return !query->exclusive && !query->filter.count &&
           is_subset(&query->excluded, &grid->excluded);
}

bool grid_list_scope(const wd_query *query, Budget *budget, Entities *known) {
    wd_world *world = query->world;
    Grid *grid = world->journal.depth ? NULL : acquire(query, false);
    if (!grid) return false;
    grid_refresh(world, grid, world_cursor(world));
    budget_note_roughly(budget, grid_search(grid, query->scope, known));
    grid_release(world, grid);
    size_t kept = 0;
    vector_each (entity, known) {
        if (query->scope->dimensions == 2 || query_knows(query, *entity))
            known->items[kept++] = *entity;
    }
    known->count = kept;
    return true;
}
