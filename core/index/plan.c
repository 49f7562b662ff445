#include "core/index/plan.h"

#include "core/query/scan.h"

// A candidate is fetched from anywhere in memory and sorted, so it costs as much as this many rows
// of a scan. No other way is looked for once one has as few candidates as FEW.
enum { ROWS_A_CANDIDATE = 4, FEW = 16 };

static bool is_link(const Test *test) {
    if (test->kind == TEST_RELATED) return true;
    // Of all fields, only that of a relation to one is an entity and has no name.
    const Field *field = test->kind == TEST_CONDITION ? test->condition.path.field : NULL;
    return field && field->type == WD_ENTITY && !field->name_length;
}

bool test_is_direct(const Test *test) {
    if (test->kind != TEST_CONDITION) return test->kind != TEST_REGION;
    return condition_is_equality(&test->condition) && (test->component == WD_NAME || is_link(test));
}

static bool append(Entities *found, wd_targets more, size_t end) {
    if (more.count > end - MIN(end, found->count)) return false;
    entities_append(found, more.entities, more.count);
    return true;
}

bool test_list_direct(const wd_world *world, const Test *test, size_t most, Entities *found) {
    size_t start = found->count, end = start + MIN(most, MAX_ENTITIES);
    if (test->kind == TEST_IS)
        return append(found, (wd_targets){&test->entity, !!world_find(world, test->entity)}, end);
    if (test->kind == TEST_RELATED)
        return append(found, world_sources(world, test->entity, test->component), end);
    const Condition *condition = &test->condition;
    ScalarOrder compare = scalar_order(condition->path.field->type);
    vector_each (operand, &condition->operands) {
        if (operand > condition->operands.items && !compare(operand, operand - 1)) continue;
        if (append(found,
                   is_link(test) ? world_sources(world, operand->natural, test->component)
                                 : world_find_named(world, operand->text),
                   end))
            continue;
        found->count = start;
        return false;
    }
    return true;
}

typedef struct Planner {
    const wd_query *query;
    Budget *budget;
    size_t rows; // That a scan would test.
} Planner;

// Some entities among which are all that pass, and how they were found.
typedef struct Candidates {
    Entities entities;
    IndexInfos sources; // Only if an explanation is wanted.
} Candidates;

static void candidates_free(Candidates *candidates) {
    vector_free(&candidates->entities);
    vector_free(&candidates->sources);
}

static void note_source(const Planner *planner, Candidates *candidates, IndexInfo info) {
    if (planner->budget->explanation) index_infos_add(&candidates->sources, info);
}

// Each of the plan_ functions appends at most `most` candidates, or fails.

static bool plan_test(const Planner *planner, const Test *test, size_t most, Candidates *found) {
    wd_world *world = planner->query->world;
    if (test_is_direct(test)) {
        const char *kind = test->kind == TEST_IS ? "id" : is_link(test) ? "link" : "name";
        note_source(planner, found, (IndexInfo){kind, test->component});
        if (test->kind == TEST_CONDITION) budget_note(planner->budget, test_bytes(test) / 4);
        return test_list_direct(world, test, most, &found->entities);
    }
    Index *index = catalog_for_test(planner->query, test, planner->rows, planner->budget);
    if (!index) return false;
    Gathered gathered = test_gather(world, test, index);
    // Those of a grid that lie outside are ruled out where they are.
    size_t cost = gathered.region ? gathered.candidates / 2 : gathered.candidates;
    budget_note(planner->budget, gathered.lookups + (cost <= most ? gathered.candidates / 4 : 0));
    note_source(planner, found, shape_describe(&index->shape));
    if (cost <= most) gathered_list(gathered, &found->entities);
    catalog_credit(world, index,
                   cost <= most ? (int64_t)(planner->rows - MIN(planner->rows, cost)) : 0);
    return cost <= most;
}

bool test_can_be_planned(const wd_query *query, const Test *test) {
    return !sight_guard(query->sight, test->component) &&
           (test_is_direct(test) || test_takes_index(test));
}

// So that the few with a marker cost `Diver | within(…)` no scan.
static bool plan_component(const Planner *planner, wd_component component, size_t most,
                           Candidates *found) {
    size_t count = 0;
    vector_each (table, &planner->query->cache.tables)
        count += table_has(*table, component) ? (*table)->count : 0;
    if (count > most) return false;
    vector_each (table, &planner->query->cache.tables) {
        if (table_has(*table, component))
            entities_append(&found->entities, (*table)->entities, (*table)->count);
    }
    return true;
}

// One with no test in it is left to the tables.
static bool has_test(const FilterNode *node) {
    for (const FilterNode *each = node + 1 - node->span; each <= node; each++) {
        if (each->kind == NODE_TEST) return true;
    }
    return false;
}

static bool can_plan(const wd_query *query, const FilterNode *node) {
    if (node->kind == NODE_TEST)
        return test_can_be_planned(query, &query->tests.items[node->argument]);
    if (node->kind != NODE_ALL && node->kind != NODE_ANY) return false;
    filter_each_operand (operand, node) {
        if (node->kind == NODE_ANY && operand->kind == NODE_HAS && has_test(node) &&
            !sight_guard(query->sight, operand->argument))
            continue;
        if (can_plan(query, operand) == (node->kind == NODE_ALL)) return node->kind == NODE_ALL;
    }
    return node->kind == NODE_ANY;
}

// The best so far of several ways to find the same rows.
typedef struct Choice {
    size_t most;
    bool is_made;
    Candidates best, next;
} Choice;

static bool is_settled(const Choice *choice) {
    return choice->is_made && choice->best.entities.count <= FEW;
}

static void weigh(Choice *choice, bool is_found) {
    if (is_found &&
        (!choice->is_made || choice->next.entities.count < choice->best.entities.count)) {
        Candidates beaten = choice->best;
        choice->best = choice->next;
        choice->next = beaten;
        choice->most = choice->best.entities.count;
        choice->is_made = true;
    }
    choice->next.entities.count = choice->next.sources.count = 0;
}

static bool plan_node(const Planner *planner, const FilterNode *node, size_t most,
                      Candidates *found);

// Of trees that must all hold.
static void weigh_trees(const Planner *planner, const FilterNode *end, size_t count,
                        Choice *choice) {
    filter_each (node, end, count) {
        if (!is_settled(choice) && can_plan(planner->query, node))
            weigh(choice, plan_node(planner, node, choice->most, &choice->next));
    }
}

static bool plan_node(const Planner *planner, const FilterNode *node, size_t most,
                      Candidates *found) {
    if (node->kind == NODE_TEST)
        return plan_test(planner, &planner->query->tests.items[node->argument], most, found);
    if (node->kind == NODE_HAS) return plan_component(planner, node->argument, most, found);
    if (node->kind == NODE_ANY) {
        // Each is asked even after one has failed, so that all of their indexes get built together.
        size_t start = found->entities.count;
        bool is_found = true;
        filter_each_operand (operand, node) {
            size_t left = most - MIN(most, found->entities.count - start);
            is_found &= plan_node(planner, operand, left, found);
        }
        return is_found;
    }
    Choice choice = {most};
    weigh_trees(planner, node, node->span - 1, &choice);
    entities_append(&found->entities, choice.best.entities.items, choice.best.entities.count);
    vector_each (source, &choice.best.sources) note_source(planner, found, *source);
    candidates_free(&choice.best);
    candidates_free(&choice.next);
    return choice.is_made;
}

// A row that must show a component is among the candidates of that one's guard.
static void weigh_guards(const wd_query *query, Choice *choice) {
    vector_each (component, &query->required) {
        GuardSet guard = sight_guard(query->sight, *component);
        wd_query *rule = guard ? sight_rule(query->sight, guard)->query : NULL;
        const Entities *found = rule ? scan_candidates(rule, &query->sight->budget) : NULL;
        if (!found || found->count > choice->most) continue;
        entities_append(&choice->next.entities, found->items, found->count);
        weigh(choice, true);
    }
}

Entities *plan_candidates(wd_query *query, Budget *budget) {
    wd_world *world = query->world;
    if (world->indexes.policy == INDEXES_NEVER) return NULL;
    Planner planner = {query, budget, query_count_rows(query)};
    Choice choice = {world->indexes.policy == INDEXES_ALWAYS ? SIZE_MAX
                                                             : planner.rows / ROWS_A_CANDIDATE};
    if (query->guards) weigh_guards(query, &choice);
    for (int direct = 1; direct >= 0; direct--) { // Those first, since they need nothing built.
        vector_each (test, &query->tests) {
            if (test->is_required && test_can_be_planned(query, test) &&
                test_is_direct(test) == direct && !is_settled(&choice))
                weigh(&choice, plan_test(&planner, test, choice.most, &choice.next));
        }
    }
    if (query->filter_test_count)
        weigh_trees(&planner, query->filter.items + query->filter.count, query->filter.count,
                    &choice);
    Entities *candidates = NULL;
    if (choice.is_made) {
        scan_find_list(world, (uintptr_t)query | SCAN_KEY_OF_CANDIDATES, &candidates);
        vector_free(candidates);
        *candidates = choice.best.entities;
        choice.best.entities = (Entities){0};
        vector_each (source, &choice.best.sources)
            index_infos_add(&budget->explanation->used, *source);
    }
    candidates_free(&choice.best);
    candidates_free(&choice.next);
    return candidates;
}

bool plan_scope(const wd_query *query, Budget *budget, Entities *known) {
    Index *index = catalog_for_scope(query);
    if (!index) return false;
    index_refresh(query->world, index);
    Gathered gathered = index_gather_region(index, query->scope);
    gathered_list(gathered, known);
    budget_note_roughly(budget, gathered.candidates);
    if (region_is_plain(query->scope)) return true;
    size_t kept = 0;
    vector_each (entity, known) {
        if (query_knows(query, *entity)) known->items[kept++] = *entity;
    }
    known->count = kept;
    return true;
}
