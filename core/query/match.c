// Deciding which tables and rows a query matches.
#include "core/query/scan.h"
#include "core/storage/value.h"

const char *query_stale_component(const wd_query *query) {
    vector_each (known, &query->schemas) {
        if (world_schema(query->world, known->component) != known->schema) {
            return known->schema->name;
        }
    }
    vector_each (slot, &query->slots) {
        const char *stale = slot->joined ? query_stale_component(slot->joined) : NULL;
        if (stale) return stale;
    }
    return NULL;
}

static wd_status check_window(wd_query *query) {
    wd_world *world = query->world;
    if (query->streamed || history_reaches(&world->history, world->history.boundary_before)) {
        return WD_OK;
    }
    vector_each (term, &query->lifecycle) {
        bool marked = world_schema(world, term->component)->kind != SCHEMA_MARKER;
        bool marks_reach = world->history.boundary_before > world->mark_origin;
        if (term->change == CHANGE_WRITTEN && marked && marks_reach) continue;
        return world_fail(world, WD_LIMIT_EXCEEDED,
                          "the history no longer holds all that was added and removed in the last "
                          "tick; tick more often, or keep a longer history");
    }
    return WD_OK;
}

wd_status query_prepare(wd_query *query) {
    wd_world *world = query->world;
    if (query->cache.layout_version != world->layout_version) {
        const char *stale = query_stale_component(query);
        if (stale) {
            return world_fail(world, WD_UNKNOWN_COMPONENT,
                              "\"%s\" was altered or dropped after the query \"%s\" was made",
                              stale, query->name);
        }
        query->cache.layout_version = world->layout_version;
        query->cache.tables.count = query->cache.accepted.count = 0;
    }
    if (!query_tests_rows(query)) return WD_OK;
    world->scan_count++;
    if (query->scope && query->scope->around) region_locate(world, query->scope, true);
    vector_each (region, &query->regions) {
        // A region must not follow its entity out of the scope, or it would tell where that went.
        if (region->around) region_locate(world, region, query_knows(query, region->around));
    }
    vector_each (slot, &query->slots) {
        if (slot->joined) TRY(query_prepare(slot->joined));
    }
    return check_window(query);
}

static bool passes_filters(const wd_query *query, const Table *table) {
    bool stack[2 * WD_MAX_TERMS + MAX_FILTER_DEPTH];
    size_t height = 0;
    vector_each (step, &query->filter) {
        if (step->logic == WD_HAS) {
            stack[height++] = table_has(table, step->argument);
            continue;
        }
        size_t passed = 0;
        for (size_t operand = 0; operand < step->argument && height; operand++) {
            passed += stack[--height];
        }
        stack[height++] = step->logic == WD_ALL    ? passed == step->argument
                          : step->logic == WD_ANY  ? passed > 0
                          : step->logic == WD_NONE ? passed == 0
                                                   : passed == 1;
    }
    return !height || !memchr(stack, false, height);
}

static bool has_only_allowed(const wd_query *query, const Table *table) {
    vector_each (component, &table->components) {
        bool allowed = false;
        vector_each (each, &query->allowed) allowed |= *each == *component;
        if (!allowed) return false;
    }
    return true;
}

bool query_accepts_uncached(const wd_query *query, const Table *table) {
    vector_each (component, &query->required) {
        if (!table_has(table, *component)) return false;
    }
    vector_each (component, &query->excluded) {
        if (table_has(table, *component)) return false;
    }
    for (size_t place = 0; place < query_region_count(query); place++) {
        if (!table_has(table, query_region(query, place)->component)) return false;
    }
    return passes_filters(query, table) &&
           (!query->exclusive || query->star || has_only_allowed(query, table));
}

void query_find_tables(wd_query *query, Budget *budget) {
    while (query->cache.accepted.count < query->world->tables.count) {
        Table *table = query->world->tables.items[query->cache.accepted.count];
        bool accepted = query_accepts_uncached(query, table);
        vector_push(&query->cache.accepted, accepted);
        if (accepted) vector_push(&query->cache.tables, table);
        budget_spend(budget, 1);
    }
}

static bool happened_in_window(const wd_world *world, const Table *table, uint32_t row,
                               Lifecycle term) {
    const History *history = &world->history;
    const Column *column = table_column(table, term.component);
    if (column) {
        if (!mark_in_window(history, column_mark_of(column, history, row))) {
            // Adding counts as a write, but a component that was lost and added again since the
            // boundary has a new mark, and only the history remembers its earlier life.
            if (world_location(world, table->entities[row])->moved < history->boundary)
                return false;
        } else if (term.change == CHANGE_WRITTEN) {
            return true;
        }
    }
    unsigned wanted = term.change == CHANGE_REMOVED ? COMPONENT_LOST
                      : term.change == CHANGE_ADDED ? COMPONENT_GAINED
                                                    : COMPONENT_GAINED | COMPONENT_SET_AGAIN;
    return wanted & entity_events(world, world_location(world, table->entities[row]),
                                  term.component, history->boundary_before, history->boundary);
}

// The entities that a join by relation chooses from.
static wd_targets candidates(const QuerySlot *slot, wd_entity entity) {
    const wd_world *world = slot->joined->world;
    const Component *relation = &world->components.items[slot->component];
    if (slot->reverse) {
        const Entities *sources = links_sources(&relation->links, entity);
        return sources ? (wd_targets){sources->items, sources->count} : (wd_targets){0};
    }
    const void *value = world_value(world, world_location(world, entity), slot->component);
    return value ? value_targets(relation->schema, value) : (wd_targets){0};
}

static bool matches_anything(wd_query *query, Budget *budget) {
    if (query->cache.any_scan == query->world->scan_count) return query->cache.any;
    query_find_tables(query, budget);
    bool any = false;
    vector_each (table, &query->cache.tables) {
        for (uint32_t row = 0; !any && row < (*table)->count; row++) {
            any = query_test_row(query, *table, row, budget);
        }
    }
    query->cache.any_scan = query->world->scan_count;
    return query->cache.any = any;
}

static bool join_has_rows(const QuerySlot *slot, wd_entity entity, Budget *budget) {
    if (!slot->component) return matches_anything(slot->joined, budget);
    wd_targets others = candidates(slot, entity);
    for (size_t index = 0; index < others.count; index++) {
        if (query_matches(slot->joined, others.entities[index], budget)) return true;
    }
    return false;
}

static bool passes_link_terms(wd_query *query, wd_entity entity, Budget *budget) {
    const wd_world *world = query->world;
    vector_each (related, &query->related) {
        const Links *links = &world->components.items[related->relation].links;
        if (!world_find(world, related->target) || !links_contain(links, entity, related->target)) {
            return false;
        }
    }
    vector_each (slot, &query->slots) {
        if (slot->joined && !slot->optional && !join_has_rows(slot, entity, budget)) return false;
    }
    return true;
}

bool query_test_row(wd_query *query, const Table *table, uint32_t row, Budget *budget) {
    const wd_world *world = query->world;
    if (!budget_spend(budget, 1)) return false;
    for (size_t place = 0; place < query_region_count(query); place++) {
        const Region *region = query_region(query, place);
        const Column *column = table_column(table, region->component);
        if (!region_contains(region, column_at(column, row))) return false;
    }
    vector_each (condition, &query->conditions) {
        const Column *column = table_column(table, condition->component);
        if (!condition_holds(query, condition, column_at(column, row))) return false;
    }
    vector_each (term, &query->lifecycle) {
        if (!query->streamed && !happened_in_window(world, table, row, *term)) return false;
    }
    if (!query->related.count && !query->join_count) return true;
    return passes_link_terms(query, table->entities[row], budget);
}

bool query_matches(wd_query *query, wd_entity entity, Budget *budget) {
    const Location *location = world_find(query->world, entity);
    const Table *table = location ? world_table(query->world, location) : NULL;
    if (table && query_accepts(query, table))
        return query_test_row(query, table, location->row, budget);
    budget_spend(budget, 1);
    return false;
}

// Sources and cross joins go by id, so that a slot's order changes only when its rows do.
void query_join(const QuerySlot *slot, wd_entity entity, Budget *budget, Entities *matches) {
    wd_query *joined = slot->joined;
    if (!slot->component) {
        Entities *all = &joined->cache.all;
        if (joined->cache.all_scan != joined->world->scan_count) {
            all->count = 0;
            scan_list(joined, budget, all);
            vector_sort(all, entity_compare);
            joined->cache.all_scan = joined->world->scan_count;
        }
        budget_spend(budget, all->count);
        vector_each (match, all) vector_push(matches, *match);
        return;
    }
    size_t first = matches->count;
    wd_targets others = candidates(slot, entity);
    for (size_t index = 0; index < others.count; index++) {
        wd_entity other = others.entities[index];
        if (query_matches(joined, other, budget)) vector_push(matches, other);
    }
    if (slot->reverse && matches->count > first) {
        qsort(matches->items + first, matches->count - first, sizeof entity, entity_compare);
    }
}

bool query_knows(const wd_query *query, wd_entity entity) {
    const Location *location = world_find(query->world, entity);
    if (!location || !query->scope) return location != NULL;
    const void *value = world_value(query->world, location, query->scope->component);
    return value && region_contains(query->scope, value);
}

bool query_knows_despawn(const wd_query *query, wd_entity entity) {
    if (world_find(query->world, entity)) return false;
    if (!query->scope) return true;
    const void *value = tombstones_find(&query->world->tombstones, entity, query->scope->component);
    return value && region_contains(query->scope, value);
}

bool query_shows(const wd_query *query, wd_component component) {
    return !query->visible ||
           names_contain(query->visible, wd_component_name(query->world, component));
}
