#include "core/query/scan.h"

#include <inttypes.h>

bool scan_find_list(wd_world *world, uint64_t key, Entities **list) {
    MapEntry *entry = map_ensure(&world->scan_lists, key);
    bool is_found = entry->pointer != NULL;
    if (!is_found) entry->pointer = memory_zeroed(1, sizeof(Entities));
    *list = entry->pointer;
    return is_found;
}

void scan_forget_lists(wd_world *world) {
    world->scan_count++;
    if (!world->scan_lists.count) return;
    map_each (entry, &world->scan_lists) {
        vector_free((Entities *)entry->pointer);
        free(entry->pointer);
    }
    map_free(&world->scan_lists);
}

// A radix sort, a byte at a time, over the bytes in which the ids differ.
static void sort_many(wd_entity *entities, size_t count) {
    wd_entity *spare = memory_allocate(count * sizeof *spare), *from = entities, *to = spare;
    uint64_t differing = 0;
    for (size_t place = 0; place < count; place++) differing |= entities[place] ^ entities[0];
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift)) continue;
        size_t starts[257] = {0};
        for (size_t place = 0; place < count; place++)
            starts[(uint8_t)(from[place] >> shift) + 1]++;
        for (size_t byte = 1; byte < 256; byte++) starts[byte] += starts[byte - 1];
        for (size_t place = 0; place < count; place++)
            to[starts[(uint8_t)(from[place] >> shift)]++] = from[place];
        to = from;
        from = to == spare ? entities : spare;
    }
    if (from == spare) memcpy(entities, spare, count * sizeof *spare);
    free(spare);
}

static void sort_few(wd_entity *entities, size_t count) {
    for (size_t next = 1; next < count; next++) {
        wd_entity entity = entities[next];
        size_t place = next;
        for (; place && entities[place - 1] > entity; place--)
            entities[place] = entities[place - 1];
        entities[place] = entity;
    }
}

void entities_sort(Entities *entities, Budget *budget) {
    enum { FEW = 64 };
    budget_note(budget, entities->count + 2 * MIN(entities->count, FEW));
    size_t place = 1;
    while (place < entities->count && entities->items[place - 1] < entities->items[place]) place++;
    if (place >= entities->count) return;
    (entities->count > FEW ? sort_many : sort_few)(entities->items, entities->count);
}

static void scan_scope(const wd_query *query, Budget *budget, Entities *known) {
    vector_each (table, &query->world->tables) {
        const Column *column = table_column(*table, query->scope->component);
        for (uint32_t row = 0; column && row < (*table)->count; row++) {
            if (region_contains(query->scope, column_at(column, row)))
                vector_push(known, (*table)->entities[row]);
        }
    }
    budget_note_roughly(budget, world_location_end(query->world));
}

static void list_scope(const wd_query *query, Budget *budget, Entities *known) {
    if (!plan_scope(query, budget, known)) scan_scope(query, budget, known);
    size_t kept = 0;
    if (sight_hides_entities(query->sight)) {
        vector_each (entity, known) {
            if (query_knows(query, *entity)) known->items[kept++] = *entity;
        }
        known->count = kept;
    }
    entities_sort(known, budget);
}

// However many joins a query has, the rows that its reader does not know are looked at only here,
// once. The rest go by id, since where a budget runs out must not depend on how they lie.
static const Entities *list_known(const wd_query *query, Budget *budget) {
    Entities *known = NULL;
    if (scan_find_list(query->world, SCAN_KEY_OF_SCOPE, &known)) return known;
    if (query->scope) {
        list_scope(query, budget, known);
    } else {
        sight_list(query->sight, query->world, known);
        budget_note(budget, known->count);
    }
    return known;
}

static uint64_t key_of_sources(wd_component relation, wd_entity target) {
    return target * (MAX_COMPONENTS + 1) + relation;
}

// The relation's reverse index, of just the links that the reader knows.
static void list_sources(const wd_query *query, wd_component relation, Budget *budget) {
    wd_world *world = query->world;
    Entities *linked = NULL, *sources = NULL;
    if (scan_find_list(world, key_of_sources(relation, 0), &linked)) return;
    const Entities *known = list_known(query, budget);
    vector_each (entity, known) {
        if (sight_shows(query->sight, world, *entity, relation)) vector_push(linked, *entity);
    }
    budget_note(budget, known->count / 2);
    entities_sort(linked, budget);
    vector_each (source, linked) {
        wd_targets targets = world_targets(world, *source, relation);
        budget_note(budget, 3 * targets.count);
        for (size_t index = 0; index < targets.count; index++) {
            scan_find_list(world, key_of_sources(relation, targets.entities[index]), &sources);
            vector_push(sources, *source);
        }
    }
}

// For a reader that knows every entity, but not all of their links.
static wd_targets list_shown_sources(const wd_query *query, wd_component relation,
                                     wd_entity target) {
    wd_targets all = world_sources(query->world, target, relation);
    Entities *shown = NULL;
    if (!all.count || scan_find_list(query->world, key_of_sources(relation, target), &shown))
        return entities_as_targets(shown);
    for (const wd_entity *source = all.entities; source < all.entities + all.count; source++) {
        if (sight_shows(query->sight, query->world, *source, relation)) vector_push(shown, *source);
    }
    entities_sort(shown, UNLIMITED); // The index's own order tells of hidden links.
    return entities_as_targets(shown);
}

wd_targets scan_sources(const wd_query *query, wd_component relation, wd_entity target,
                        Budget *budget) {
    wd_world *world = query->world;
    if (!query_hides_entities(query)) {
        return sight_guard(query->sight, relation) ? list_shown_sources(query, relation, target)
                                                   : world_sources(world, target, relation);
    }
    list_sources(query, relation, budget);
    return entities_as_targets(
        map_get_pointer(&world->scan_lists, key_of_sources(relation, target)));
}

// Into the order in which a scan would meet them, and without repeats, so that no answer depends on
// an index.
static void put_in_scan_order(wd_query *query, Entities *entities, Budget *budget) {
    const wd_world *world = query->world;
    size_t kept = 0;
    vector_each (entity, entities) __builtin_prefetch(world_location(world, *entity));
    vector_each (entity, entities) {
        const Location *location = world_location(world, *entity);
        const Table *table = world_table(world, location);
        if (query_accepts(query, table))
            entities->items[kept++] = (uint64_t)table->index << 32 | location->row;
    }
    entities->count = kept;
    entities_sort(entities, budget);
    kept = 0;
    vector_each (place, entities) {
        wd_entity entity = world->tables.items[*place >> 32]->entities[(uint32_t)*place];
        if (!kept || entities->items[kept - 1] != entity) entities->items[kept++] = entity;
    }
    entities->count = kept;
}

const Entities *scan_candidates(wd_query *query, Budget *budget) {
    if (query_hides_entities(query)) return NULL;
    query_find_tables(query, budget);
    if (!query->tests.count && !query->guards) return NULL;
    if (query->cache.planned_scan != query->world->scan_count) {
        query->cache.candidates = plan_candidates(query, budget);
        query->cache.planned_scan = query->world->scan_count;
        query->cache.is_in_order = false;
    }
    return query->cache.candidates;
}

Scan scan_start(wd_query *query, Budget *budget) {
    Scan scan = {query, budget};
    if (query_hides_entities(query)) {
        scan.listed = list_known(query, budget);
        budget_allow(budget, scan.listed->count);
        return scan;
    }
    scan.listed = scan_candidates(query, budget);
    if (scan.listed && !query->cache.is_in_order)
        put_in_scan_order(query, query->cache.candidates, budget);
    query->cache.is_in_order = true;
    return scan;
}

static bool next_listed(Scan *scan, Run *run) {
    wd_query *query = scan->query;
    if (query_hides_entities(query) && !scan->row)
        budget_spend(scan->budget, scan->listed->count / 4);
    while (scan->row < scan->listed->count && !budget_is_overdrawn(scan->budget)) {
        const Location *location = world_location(query->world, scan->listed->items[scan->row++]);
        *run = (Run){world_table(query->world, location), location->row, 1};
        // A scope is tested again, since that is what pays for a polygon.
        if (query_accepts(query, run->table) &&
            (query->scope ? query_test_row : query_test_known_row)(query, run->table, run->row,
                                                                   scan->budget))
            return true;
    }
    return false;
}

// A number that every match has within these bounds.
typedef struct Range {
    wd_component component;
    Axis axis;
    double min, max;
} Range;

// Without a component if it has none.
static Range range_of(const Test *test) {
    if (test->kind == TEST_REGION) {
        const Region *region = &test->region;
        size_t along = region->space.geo; // Longitudes wrap.
        return (Range){test->component, region->space.axes[along], region->min[along],
                       region->max[along]};
    }
    const Condition *condition = &test->condition;
    if (test->kind != TEST_CONDITION || !condition_is_numeric(condition) ||
        condition->comparison == WD_NOT_EQUAL)
        return (Range){0};
    const Field *field = condition->path.field;
    Scalar operand = condition->operands.items[0];
    double bound = type_is_real(field->type) ? operand.real : (double)operand.whole;
    return (Range){test->component,
                   {field->offset, field->type},
                   comparison_holds(condition->comparison, true, false, false) ? -INFINITY : bound,
                   comparison_holds(condition->comparison, false, false, true) ? INFINITY : bound};
}

// For a restricted reader only the first test will do: a row then costs the same whether it is
// skipped or tested, which depends on hidden tables. With guards, none will.
static Range find_range(const wd_query *query) {
    if (query->guards) return (Range){0};
    vector_each (test, &query->tests) {
        Range range = test->is_required ? range_of(test) : (Range){0};
        if (range.component || query->is_restricted) return range;
    }
    return (Range){0};
}

// That rules most rows out, far more cheaply than a whole test.
static uint32_t skip_outside(Budget *budget, Range range, const Table *table, uint32_t row) {
    const Column *column = table_column(table, range.component);
    uint32_t first = row;
    for (row = column ? row : table->count; row < table->count; row++) {
        double at = axis_read(range.axis, column_at(column, row));
        if ((at >= range.min) & (at <= range.max)) break;
    }
    budget_spend(budget, row - first);
    budget->examined += row - first;
    return row;
}

// The first match from `row` on; else the table's end.
static uint32_t find_match(const Scan *scan, const Table *table, uint32_t row) {
    Range range = find_range(scan->query);
    for (; row < table->count && !budget_is_overdrawn(scan->budget); row++) {
        if (range.component) row = skip_outside(scan->budget, range, table, row);
        if (row < table->count && query_test_row(scan->query, table, row, scan->budget)) return row;
    }
    return table->count;
}

bool scan_next(Scan *scan, Run *run) {
    wd_query *query = scan->query;
    if (scan->listed) return next_listed(scan, run);
    for (; scan->table < query->cache.tables.count; scan->table++, scan->row = 0) {
        const Table *table = query->cache.tables.items[scan->table];
        uint32_t first = scan->row, end = table->count;
        if (query_tests_rows(query)) {
            first = find_match(scan, table, first);
            end = MIN(first + 1, table->count);
            while (end < table->count && !scan->is_row_by_row &&
                   query_test_row(query, table, end, scan->budget))
                end++;
        }
        if (first >= end) continue;
        *run = (Run){table, first, end - first};
        scan->row = end + !scan->is_row_by_row; // The row that ended the run does not match.
        return true;
    }
    return false;
}

void scan_list(wd_query *query, Budget *budget, Entities *matches) {
    Run run;
    for (Scan scan = scan_start(query, budget); scan_next(&scan, &run);) {
        if (!query_tests_rows(query) && !budget_spend(budget, run.count)) return;
        entities_append(matches, run_entities(run), run.count);
    }
}

// The region is a term for this one scan. It must not be held against tables, whose verdicts last.
void scan_list_within(wd_query *query, const Region *region, Budget *budget, Entities *matches) {
    query_find_tables(query, budget);
    vector_push(&query->tests,
                (Test){TEST_REGION, true, .component = region->component, .region = *region});
    query_locate(query, &vector_last(&query->tests).region);
    query->cache.planned_scan = 0;
    // Rows outside the region count towards no limit.
    budget->limit += MIN(INT64_MAX - budget->limit, (int64_t)query_count_rows(query));
    scan_list(query, budget, matches);
    query->cache.planned_scan = 0;
    query->tests.count--;
}

static size_t count_matches(wd_query *query, Budget *budget, wd_entity *last) {
    size_t count = 0;
    Run run;
    for (Scan scan = scan_start(query, budget); scan_next(&scan, &run); count += run.count) {
        *last = run_entities(run)[run.count - 1];
    }
    return count;
}

wd_status scan_count(wd_query *query, Budget *budget, size_t *count) {
    *count = count_matches(query, budget, &(wd_entity){0});
    return budget_check(budget, query->world);
}

wd_status scan_fail_index(wd_world *world, size_t index, size_t count) {
    return world_fail(world, WD_INDEX_OUT_OF_RANGE, "there is no row %zu: the query has %zu", index,
                      count);
}

wd_status scan_at(wd_query *query, Budget *budget, size_t index, wd_entity *entity) {
    size_t passed = 0;
    Run run;
    for (Scan scan = scan_start(query, budget); scan_next(&scan, &run); passed += run.count) {
        if (index - passed >= run.count) continue;
        *entity = run_entities(run)[index - passed];
        return WD_OK;
    }
    TRY(budget_check(budget, query->world));
    return scan_fail_index(query->world, index, passed);
}

wd_status scan_single(wd_query *query, Budget *budget, wd_entity *entity, size_t *count) {
    *count = count_matches(query, budget, entity);
    TRY(budget_check(budget, query->world));
    if (*count == 1) return WD_OK;
    if (!*count) return world_fail(query->world, WD_NO_ENTITIES, "no entity matches the query");
    return world_fail(query->world, WD_MULTIPLE_ENTITIES, "%zu entities match the query, not one",
                      *count);
}

wd_status scan_resolve(wd_query *query, Budget *budget, wd_entity entity) {
    if (query_matches(query, entity, budget)) return WD_OK;
    TRY(budget_check(budget, query->world));
    return world_fail(query->world, WD_QUERY_MISMATCH,
                      "entity %" PRIu64 " does not match the query", entity);
}
