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

static wd_status prepare(wd_query *query) {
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
    vector_each (test, &query->tests) test_prepare(query, test);
    vector_each (slot, &query->slots) {
        if (slot->joined) TRY(prepare(slot->joined));
    }
    return check_window(query);
}

wd_status query_prepare(wd_query *query) {
    if (query->sight) sight_prepare(query->sight, query->world); // Its joins have the same.
    return prepare(query);
}

Test *query_next_region(const wd_query *query, const Test *previous) {
    vector_each (test, &query->tests) {
        if (test->kind == TEST_REGION && test->is_required && (!previous || test > previous))
            return test;
    }
    return NULL;
}

static bool has_only_allowed(const wd_query *query, const Table *table) {
    vector_each (component, &table->components) {
        if (!components_contain(&query->allowed, *component)) return false;
    }
    return true;
}

static bool passes_table_terms(const Trial *trial) {
    const wd_query *query = trial->query;
    const Table *table = trial->table;
    vector_each (component, &query->required) {
        if (!trial_has(trial, *component)) return false;
    }
    vector_each (component, &query->excluded) {
        if (table_has(table, *component)) return false;
    }
    if (query->scope && !table_has(table, query->scope->component)) return false;
    vector_each (test, &query->tests) {
        if (test->is_required && test->component && !trial_has(trial, test->component))
            return false;
    }
    return filters_allow_table(*trial) &&
           (!query->exclusive || query->star || has_only_allowed(query, table));
}

// Sets the trial's `hidden`.
static bool passes_guards(Trial *trial) {
    const wd_query *query = trial->query;
    trial->sight = query->sight;
    GuardSet shown =
        sight_shown(query->sight, query->guards, trial->table, trial->row, &trial->hidden);
    return !(shown | trial->hidden) || passes_table_terms(trial);
}

bool query_admits(const wd_query *query, const Table *table, uint32_t row) {
    return !query->guards || passes_guards(&(Trial){query, table, row});
}

bool query_judge_table(wd_query *query, const Table *table) {
    bool accepted =
        passes_table_terms(&(Trial){query, table, .sight = query->sight, .unsure = query->guards});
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

size_t query_count_rows(const wd_query *query) {
    size_t count = 0;
    vector_each (table, &query->cache.tables) count += (*table)->count;
    return count;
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

// The entities that a row's join by relation chooses from.
static wd_targets candidates(const QuerySlot *slot, const Table *table, uint32_t row,
                             Budget *budget) {
    if (slot->reverse)
        return scan_sources(slot->joined, slot->component, table->entities[row], budget);
    return sight_allows(slot->joined->sight, table, row, slot->component)
               ? table_targets(table, row, slot->component)
               : (wd_targets){0};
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
    Scan scan = scan_start(query, budget);
    scan.is_row_by_row = true;
    bool any = scan_next(&scan, &(Run){0});
    query->cache.any_scan = query->world->scan_count;
    return query->cache.any = any;
}

// A target that is out of sight costs a visit like any other, since the link shows it.
static bool candidate_matches(const QuerySlot *slot, wd_entity candidate, Budget *budget) {
    if (query_hides_entities(slot->joined) && !query_knows(slot->joined, candidate))
        budget_spend(budget, 1);
    return query_matches(slot->joined, candidate, budget);
}

static bool join_has_rows(const QuerySlot *slot, const Trial *trial) {
    Budget *budget = trial->budget;
    if (!slot->component) return matches_anything(slot->joined, budget);
    wd_targets others = candidates(slot, trial->table, trial->row, budget);
    for (size_t index = 0; index < others.count && !budget_is_overdrawn(budget); index++) {
        if (candidate_matches(slot, others.entities[index], budget)) return true;
    }
    return false;
}

static bool passes_own_terms(Trial *trial) {
    const wd_query *query = trial->query;
    vector_each (test, &query->tests) {
        if (test->is_required && !test_holds(test, trial)) return false;
    }
    vector_each (term, &query->lifecycle) {
        trial->terms++;
        if (term->change == CHANGE_REMOVED &&
            !sight_allows(query->sight, trial->table, trial->row, term->component))
            return false;
        if (!query->streamed && !happened_in_window(query->world, trial->table, trial->row, *term))
            return false;
    }
    return !query->filter_test_count || filters_hold(trial);
}

static bool passes_joins(Trial *trial) {
    trial->terms += trial->query->slots.count / 4;
    vector_each (slot, &trial->query->slots) {
        if (!slot->joined || slot->optional) continue;
        trial->terms += 2;
        if (!join_has_rows(slot, trial)) return false;
    }
    return true;
}

bool query_test_row(wd_query *query, const Table *table, uint32_t row, Budget *budget) {
    const Region *scope = query->scope;
    size_t steps = 0;
    if (scope && !region_test(scope, column_at(table_column(table, scope->component), row), &steps))
        return false;
    if (!sight_sees(query->sight, table, row)) return false;
    budget_note(budget, 2 * steps / TERMS_A_VISIT); // It was tested once before, to be found.
    return query_test_known_row(query, table, row, budget);
}

bool query_test_known_row(wd_query *query, const Table *table, uint32_t row, Budget *budget) {
    Trial trial = {query, table, row, budget};
    // It costs nothing, as a row of a table that is not accepted does.
    if (query->guards && !passes_guards(&trial)) return false;
    if (!budget_spend(budget, 1)) return false;
    budget->examined++;
    bool passes = passes_own_terms(&trial) && (!query->join_count || passes_joins(&trial));
    if (trial.terms <= TERMS_A_VISIT) return passes;
    // Limits are lenient, but in a long list each term takes about as long as a visit.
    size_t visits = (trial.terms - 1) / TERMS_A_VISIT;
    budget_spend(budget, visits);
    budget_note(budget, trial.terms - TERMS_A_VISIT - visits);
    return passes;
}

bool query_matches(wd_query *query, wd_entity entity, Budget *budget) {
    const Location *location = world_find(query->world, entity);
    const Table *table = location ? world_table(query->world, location) : NULL;
    if (table && query_accepts(query, table) && query_admits(query, table, location->row))
        return query_test_row(query, table, location->row, budget);
    if (!query_hides_entities(query) || query_knows(query, entity)) budget_spend(budget, 1);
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
    const wd_world *world = slot->joined->world;
    const Location *location = world_location(world, entity);
    wd_targets others = candidates(slot, world_table(world, location), location->row, budget);
    for (size_t index = 0; index < others.count && !budget_is_overdrawn(budget); index++) {
        wd_entity other = others.entities[index];
        if (candidate_matches(slot, other, budget)) vector_push(matches, other);
    }
    if (slot->reverse && !query_hides_entities(slot->joined) && matches->count > first)
        entities_sort(&(Entities){matches->items + first, matches->count - first}, budget);
}

bool query_knows(const wd_query *query, wd_entity entity) {
    const Location *location = world_find(query->world, entity);
    if (!location || !query_hides_entities(query)) return location != NULL;
    const Region *scope = query->scope;
    const void *value = scope ? world_value(query->world, location, scope->component) : NULL;
    return (!scope || (value && region_contains(scope, value))) &&
           sight_sees(query->sight, world_table(query->world, location), location->row);
}

bool query_has_lifecycle(const wd_query *query) {
    vector_each (slot, &query->slots) {
        if (slot->joined && query_has_lifecycle(slot->joined)) return true;
    }
    return query->lifecycle.count > 0;
}

bool query_knows_despawn(const wd_query *query, wd_entity entity) {
    const wd_world *world = query->world;
    const Region *scope = query->scope;
    if (world_find(world, entity)) return false;
    const void *value =
        scope ? tombstones_find(&world->tombstones, entity, scope->component, &(size_t){0}) : NULL;
    return (!scope || (value && region_contains(scope, value))) &&
           (!sight_hides_entities(query->sight) || sight_saw_despawn(query->sight, world, entity));
}

bool query_shows(const wd_query *query, wd_component component) {
    return !query->visible ||
           names_contain(query->visible, wd_component_name(query->world, component));
}
