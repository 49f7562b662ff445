#include "core/index/catalog.h"

#include "core/index/shape.h"

// Each index costs its world something for every row that changes, whoever asked for it. So there
// are few. Each kind of asker has places of its own, for grids and for values, so that players can
// take none from scripts, or from scopes and rules, which only an admin chooses.
static const struct {
    size_t wide, narrow;
} PLACES[] = {[ASKER_TRUSTED] = {6, 4}, [ASKER_RESTRICTED] = {3, 2}, [ASKER_SCOPE] = {8, 4}};
enum { MAX_LISTINGS = 8, MAX_DEMANDS = 32, VISITS_A_ROW_BUILT = 8 };
// One that is not in use is kept this long, or each new query could have one built.
enum { IDLE_TICKS = 512 };
// In rows tested by a scan.
enum { FEW_ROWS = 256, ROWS_A_CHANGE = 4, FIRST_PATIENCE = 3, MOST_PATIENCE = 3 << 10 };
// The most that an entity takes in an index, when it is alone in its bucket.
enum { MOST_BYTES_A_ROW = 160 };

static Catalog *catalog_of(wd_world *world) {
    if (!world->indexes.catalog) world->indexes.catalog = memory_zeroed(1, sizeof(Catalog));
    return world->indexes.catalog;
}

static bool is_forced(const wd_world *world) {
    return world->indexes.policy == INDEXES_ALWAYS;
}

static bool has_memory_for(const wd_world *world, size_t bytes) {
    return world_counted_bytes(world) + bytes <= world->limits.max_bytes;
}

static Demand *demand_for(wd_world *world, uint64_t pattern) {
    Catalog *catalog = catalog_of(world);
    Demand demand = {pattern, .patience = FIRST_PATIENCE};
    vector_each (each, &catalog->demands) {
        if (each->pattern != pattern) continue;
        demand = *each;
        vector_erase(&catalog->demands, (size_t)(each - catalog->demands.items), 1);
        break;
    }
    if (catalog->demands.count == MAX_DEMANDS) vector_erase(&catalog->demands, 0, 1);
    recency_renew(world, &demand.recency);
    vector_push(&catalog->demands, demand);
    return &vector_last(&catalog->demands);
}

static void drop(wd_world *world, size_t place) {
    Catalog *catalog = world->indexes.catalog;
    index_destroy(world, catalog->indexes.items[place]);
    vector_erase(&catalog->indexes, place, 1);
    world->indexes.version++;
}

static void drop_listing(wd_world *world, size_t place) {
    Catalog *catalog = world->indexes.catalog;
    Entities *entities = &catalog->listings.items[place].entities;
    world->indexes.bytes -= entities->capacity * sizeof(wd_entity);
    vector_free(entities);
    vector_erase(&catalog->listings, place, 1);
}

static bool has_room_for(wd_world *world, const IndexShape *wanted, size_t rows, AskerKind asker) {
    size_t count = 0, narrow_rows = rows;
    vector_each (index, &catalog_of(world)->indexes) {
        const IndexShape *shape = &(*index)->shape;
        if ((*index)->asker != asker || !shape->field != !wanted->field ||
            shape_is_narrow(shape) != shape_is_narrow(wanted))
            continue;
        count++;
        narrow_rows += (*index)->count;
    }
    if (!has_memory_for(world,
                        rows * MOST_BYTES_A_ROW + world_location_end(world) * sizeof(IndexPlace)))
        return false;
    if (!shape_is_narrow(wanted)) return count < PLACES[asker].wide;
    return count < PLACES[asker].narrow && narrow_rows <= world->entity_count * 3 / 2;
}

// One that holds just these tables; and in `*larger`, one that holds more.
static Index *find(wd_world *world, const IndexShape *wanted, Index **larger) {
    vector_each (index, &catalog_of(world)->indexes) {
        if (!index_serves(*index, wanted)) continue;
        if (shape_holds_all_of(wanted, &(*index)->shape)) return *index;
        if (!*larger) *larger = *index;
    }
    return NULL;
}

// Who asks for an index.
typedef struct Asker {
    AskerKind kind;
    const wd_query *query; // Whose tables will do. NULL if it needs them all.
    const void *view;
    size_t rows;    // That a one-off query would scan.
    Budget *budget; // Pays for building.
} Asker;

static AskerKind kind_of(const wd_query *query) {
    return query->scope || query->is_rule ? ASKER_SCOPE
           : query->is_restricted         ? ASKER_RESTRICTED
                                          : ASKER_TRUSTED;
}

// `rows` is how many the index would hold.
static bool has_earned(const wd_world *world, const Asker *asker, const Demand *demand,
                       size_t rows) {
    return is_forced(world) || !asker->rows || demand->rows >= demand->patience * rows;
}

// NULL unless there is room for it, and it is earned.
static Index *build(wd_world *world, const Asker *asker, Demand *demand, const IndexShape *wanted) {
    size_t rows = shape_count_rows(world, wanted);
    if (!has_room_for(world, wanted, rows, asker->kind) || !has_earned(world, asker, demand, rows))
        return NULL;
    Index *index = index_create(world, wanted);
    index->pattern = demand->pattern;
    index->asker = asker->kind;
    index->is_fitted = !wanted->field && !wanted->cells_per_unit;
    if (index->is_fitted) index->shape.cells_per_unit = shape_fit_cells(world, wanted, rows);
    index->credit = (int64_t)(ROWS_A_CHANGE * rows);
    demand->rows = 0;
    // What lies outside a scope is hidden.
    if (asker->kind != ASKER_SCOPE) budget_note(asker->budget, VISITS_A_ROW_BUILT * rows);
    vector_push(&catalog_of(world)->indexes, index);
    world->indexes.version++;
    return index;
}

// A few players among a hundred thousand creatures should not be searched for among those. So the
// first few kinds of query each get a *narrow* index, of just their own tables.
static Index *find_or_build(wd_world *world, const Asker *asker, const IndexShape *narrow,
                            const IndexShape *wide) {
    Index *larger = NULL, *index = find(world, narrow, &larger);
    if (index) return index;
    Demand *demand = demand_for(world, shape_pattern(narrow));
    bool is_only_view = asker->view && (!demand->view || demand->view == asker->view);
    if (asker->view) demand->view = asker->view;
    demand->rows += asker->rows;
    if ((is_only_view && narrow->field && !is_forced(world)) ||
        !has_earned(world, asker, demand, asker->rows))
        return larger;
    index = build(world, asker, demand, narrow);
    if (!index) index = larger ? larger : build(world, asker, demand, wide);
    while (!index && is_forced(world) && catalog_of(world)->indexes.count) {
        drop(world, 0);
        index = build(world, asker, demand, wide);
    }
    return index;
}

static Index *acquire(wd_world *world, const Asker *asker, const IndexShape *wide) {
    if (world->indexes.policy == INDEXES_NEVER || world_is_lent(world, wide->component))
        return NULL;
    IndexShape narrow = *wide;
    if (asker->query) {
        narrow.excluded = asker->query->excluded;
        vector_each (component, &asker->query->required) {
            if (*component != wide->component && !components_contain(&narrow.required, *component))
                vector_push(&narrow.required, *component);
        }
    }
    Index *index = find_or_build(world, asker, &narrow, wide);
    vector_free(&narrow.required);
    if (index) recency_renew(world, &index->recency);
    return index;
}

Index *catalog_for_view(const wd_query *query, const Test *test, const void *view, Budget *budget) {
    wd_world *world = query->world;
    IndexShape shape;
    if (test ? !shape_for_test(world, test, &shape)
             : !shape_for_region(world, query->scope, &shape))
        return NULL;
    Index *index = acquire(world, &(Asker){kind_of(query), query, view, .budget = budget}, &shape);
    if (index && !index->has_views) index->forgotten = world->history.now + 1;
    if (index) index->has_views = true;
    return index;
}

Index *catalog_for_scope(const wd_query *query) {
    IndexShape shape;
    if (!shape_for_region(query->world, query->scope, &shape)) return NULL;
    return acquire(query->world, &(Asker){ASKER_SCOPE}, &shape);
}

static Index *for_one_off(const wd_query *query, const IndexShape *shape, size_t rows,
                          Budget *budget) {
    wd_world *world = query->world;
    if (rows < FEW_ROWS && !is_forced(world)) return NULL;
    Index *index = acquire(
        world, &(Asker){kind_of(query), query, .rows = MAX(rows, 1), .budget = budget}, shape);
    if (!index && budget->explanation && world->indexes.policy != INDEXES_NEVER)
        index_infos_add(&budget->explanation->wanted, shape_describe(shape));
    if (!index) return NULL;
    bool is_new = !index->refreshed;
    size_t changes = index_refresh(world, index);
    if (!is_new) index->credit -= (int64_t)(ROWS_A_CHANGE * changes);
    return index;
}

Index *catalog_for_test(const wd_query *query, const Test *test, size_t rows, Budget *budget) {
    IndexShape shape;
    return shape_for_test(query->world, test, &shape) ? for_one_off(query, &shape, rows, budget)
                                                      : NULL;
}

Index *catalog_for_nearest(const wd_query *query, const Region *region, size_t rows,
                           Budget *budget) {
    IndexShape shape = shape_of(query->world, region->component);
    shape.space = region->space;
    return for_one_off(query, &shape, rows, budget);
}

void catalog_credit(wd_world *world, Index *index, int64_t rows) {
    index->credit = MIN(index->credit + rows, (int64_t)(index->count * 2 * ROWS_A_CHANGE));
    if (index->credit >= 0 || index->has_views || is_forced(world)) return;
    Demand *demand = demand_for(world, index->pattern);
    demand->patience = MIN(2 * demand->patience, MOST_PATIENCE);
    size_t place = 0;
    while (world->indexes.catalog->indexes.items[place] != index) place++;
    drop(world, place);
}

Listing *catalog_for_listing(wd_world *world, uint64_t pattern, size_t rows) {
    if (world->indexes.policy == INDEXES_NEVER) return NULL;
    Catalog *catalog = catalog_of(world);
    Listing *found = NULL;
    vector_each (listing, &catalog->listings) {
        if (listing->pattern == pattern) found = listing;
    }
    if (!found) {
        Demand *demand = demand_for(world, pattern);
        demand->rows += rows;
        if (!is_forced(world) && demand->rows < demand->patience * rows) return NULL;
        if (catalog->listings.count == MAX_LISTINGS && is_forced(world)) drop_listing(world, 0);
        if (catalog->listings.count == MAX_LISTINGS ||
            !has_memory_for(world, 2 * rows * sizeof(wd_entity)))
            return NULL;
        demand->rows = 0;
        vector_push(&catalog->listings, (Listing){pattern});
        found = &vector_last(&catalog->listings);
    }
    recency_renew(world, &found->recency);
    return found;
}

// The world's own calls.

static bool has_expired(const wd_world *world, Recency *recency, Expiry expiry) {
    bool was_used = recency->since_sweep;
    if (expiry == EXPIRE_UNSWEPT) recency->since_sweep = false;
    return expiry == EXPIRE_ALL || (expiry == EXPIRE_UNSWEPT && !was_used) ||
           world->tick - recency->tick >= IDLE_TICKS;
}

void indexes_expire(wd_world *world, Expiry expiry) {
    Catalog *catalog = world->indexes.catalog;
    if (!catalog) return;
    if (!has_memory_for(world, 0)) expiry = EXPIRE_ALL;
    for (size_t place = catalog->indexes.count; place--;) {
        Index *index = catalog->indexes.items[place];
        if (has_expired(world, &index->recency, expiry) ||
            world_schema(world, index->shape.component) != index->shape.schema)
            drop(world, place);
    }
    for (size_t place = catalog->listings.count; place--;) {
        if (has_expired(world, &catalog->listings.items[place].recency, expiry))
            drop_listing(world, place);
    }
    for (size_t place = catalog->demands.count; place--;) {
        if (has_expired(world, &catalog->demands.items[place].recency, expiry))
            vector_erase(&catalog->demands, place, 1);
    }
    if (catalog->indexes.count || catalog->listings.count || catalog->demands.count) return;
    vector_free(&catalog->indexes);
    vector_free(&catalog->listings);
    vector_free(&catalog->demands);
    free(catalog);
    world->indexes.catalog = NULL;
}

void indexes_set_policy(wd_world *world, IndexPolicy policy) {
    if (policy == world->indexes.policy) return;
    indexes_expire(world, EXPIRE_ALL);
    world->indexes.policy = policy;
    world->indexes.version++;
}

void indexes_roll_back(wd_world *world, const Entities *undone) {
    indexes_expire(world, EXPIRE_IDLE); // A definition may have been undone.
    if (!world->indexes.catalog) return;
    vector_each (index, &world->indexes.catalog->indexes) index_roll_back(world, *index, undone);
}
