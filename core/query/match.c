// Deciding which tables and rows a query matches.
#include "core/query/scan.h"

enum { TERMS_A_VISIT = 4, MANY_TABLES = 256 };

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
        query_forget_tables(query);
    }
    if (!query_tests_rows(query)) return WD_OK;
    scan_forget_lists(world);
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

static bool passes_table_terms(const wd_query *query, const Table *table) {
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

bool query_judge_table(wd_query *query, const Table *table) {
    bool accepted = passes_table_terms(query, table);
    if (table->index == NO_TABLE) return accepted;
    size_t count = query->cache.verdicts.count;
    if (count <= table->index) {
        vector_reserve(&query->cache.verdicts, query->world->tables.count);
        query->cache.verdicts.count = query->world->tables.count;
        memset(query->cache.verdicts.items + count, 0, query->world->tables.count - count);
    }
    query->cache.verdicts.items[table->index] = accepted ? 1 : -1;
    return accepted;
}

void query_find_tables(wd_query *query, Budget *budget) {
    size_t count = query->world->tables.count;
    size_t fresh = count - query->cache.table_count,
           terms = query->required.count + query->filter.count;
    if (query->is_restricted) {
        budget_note(budget, fresh / MANY_TABLES * MANY_TABLES * (2 + terms / TERMS_A_VISIT));
    } else {
        budget_spend(budget, fresh);
    }
    while (query->cache.table_count < count) {
        Table *table = query->world->tables.items[query->cache.table_count++];
        if (query_accepts(query, table)) vector_push(&query->cache.tables, table);
    }
}

void query_trim(wd_query *query) {
    if (!query->is_restricted || !query->join_count || query->world->tables.count < MANY_TABLES)
        return;
    vector_each (slot, &query->slots) {
        if (!slot->joined) continue;
        query_forget_tables(slot->joined);
        vector_free(&slot->joined->cache.tables);
        vector_free(&slot->joined->cache.verdicts);
        query_trim(slot->joined);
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
static wd_targets candidates(const QuerySlot *slot, wd_entity entity, Budget *budget) {
    if (slot->reverse) return scan_sources(slot->joined, slot->component, entity, budget);
    return world_targets(slot->joined->world, entity, slot->component);
}

// All that the inside of a cross join matches, by id.
static const Entities *all_matches(wd_query *query, Budget *budget) {
    Entities *all = NULL;
    if (scan_find_list(query->world, (uintptr_t)query | SCAN_KEY_OF_QUERY, &all)) return all;
    scan_list(query, budget, all);
    entities_sort(all, budget);
    return all;
}

static bool matches_anything(wd_query *query, Budget *budget) {
    // How soon the first is found depends on things that such a reader may not know.
    if (query->is_restricted) return all_matches(query, budget)->count > 0;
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

// A target that is out of scope costs a visit like any other, since the link shows it.
static bool candidate_matches(const QuerySlot *slot, wd_entity candidate, Budget *budget) {
    if (slot->joined->scope && !query_knows(slot->joined, candidate)) budget_spend(budget, 1);
    return query_matches(slot->joined, candidate, budget);
}

static bool join_has_rows(const QuerySlot *slot, wd_entity entity, Budget *budget) {
    if (!slot->component) return matches_anything(slot->joined, budget);
    wd_targets others = candidates(slot, entity, budget);
    for (size_t index = 0; index < others.count && !budget_is_overdrawn(budget); index++) {
        if (candidate_matches(slot, others.entities[index], budget)) return true;
    }
    return false;
}

// Each adds to `terms` the tests that it has made.

static bool passes_value_terms(const wd_query *query, const Table *table, uint32_t row,
                               size_t *terms) {
    vector_each (region, &query->regions) {
        ++*terms;
        if (!region_contains(region, column_at(table_column(table, region->component), row)))
            return false;
    }
    vector_each (condition, &query->conditions) {
        const Column *column = table_column(table, condition->component);
        *terms += condition->cost;
        if (!condition_holds(query, condition, column_at(column, row))) return false;
    }
    vector_each (term, &query->lifecycle) {
        ++*terms;
        if (!query->streamed && !happened_in_window(query->world, table, row, *term)) return false;
    }
    return true;
}

static bool passes_link_terms(wd_query *query, wd_entity entity, Budget *budget, size_t *terms) {
    const wd_world *world = query->world;
    vector_each (related, &query->related) {
        const Links *links = &world->components.items[related->relation].links;
        *terms += 2;
        if (!world_find(world, related->target) || !links_contain(links, entity, related->target)) {
            return false;
        }
    }
    if (!query->join_count) return true;
    *terms += query->slots.count / 4;
    vector_each (slot, &query->slots) {
        if (!slot->joined || slot->optional) continue;
        *terms += 2;
        if (!join_has_rows(slot, entity, budget)) return false;
    }
    return true;
}

bool query_test_row(wd_query *query, const Table *table, uint32_t row, Budget *budget) {
    const Region *scope = query->scope;
    if (scope && !region_contains(scope, column_at(table_column(table, scope->component), row)))
        return false;
    if (!budget_spend(budget, 1)) return false;
    size_t terms = 0;
    bool passes = passes_value_terms(query, table, row, &terms) &&
                  ((!query->related.count && !query->join_count) ||
                   passes_link_terms(query, table->entities[row], budget, &terms));
    if (terms <= TERMS_A_VISIT) return passes;
    // Limits are lenient, but in a long list each term takes about as long as a visit.
    size_t visits = (terms - 1) / TERMS_A_VISIT;
    budget_spend(budget, visits);
    budget_note(budget, terms - TERMS_A_VISIT - visits);
    return passes;
}

bool query_matches(wd_query *query, wd_entity entity, Budget *budget) {
    const Location *location = world_find(query->world, entity);
    const Table *table = location ? world_table(query->world, location) : NULL;
    if (table && query_accepts(query, table))
        return query_test_row(query, table, location->row, budget);
    if (!query->scope || query_knows(query, entity)) budget_spend(budget, 1);
    return false;
}

// Sources and cross joins go by id, so that a slot's order changes only when its rows do.
void query_join(const QuerySlot *slot, wd_entity entity, Budget *budget, Entities *matches) {
    if (!slot->component) {
        const Entities *all = all_matches(slot->joined, budget);
        if (!budget_spend(budget, all->count)) return;
        vector_each (match, all) vector_push(matches, *match);
        return;
    }
    size_t first = matches->count;
    wd_targets others = candidates(slot, entity, budget);
    for (size_t index = 0; index < others.count && !budget_is_overdrawn(budget); index++) {
        wd_entity other = others.entities[index];
        if (candidate_matches(slot, other, budget)) vector_push(matches, other);
    }
    if (slot->reverse && !slot->joined->scope && matches->count > first)
        entities_sort(&(Entities){matches->items + first, matches->count - first}, budget);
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
