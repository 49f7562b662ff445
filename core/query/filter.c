#include "core/query/query.h"

static wd_status fail_size(wd_query *query) {
    return world_fail(query->world, WD_LIMIT_EXCEEDED, "the query's filters are too large");
}

wd_status filter_check_room(wd_query *query, size_t nodes) {
    return query->filter.count + nodes <= MAX_FILTER_NODES ? WD_OK : fail_size(query);
}

static wd_status check_size(wd_query *query, size_t depth) {
    return depth > MAX_FILTER_DEPTH ? fail_size(query) : filter_check_room(query, 1);
}

wd_status filter_push(wd_query *query, const wd_predicate *leaf) {
    if (leaf->has) {
        TRY(query_refer_to(query, leaf->has));
        vector_push(&query->filter, (FilterNode){NODE_HAS, leaf->has, 1});
        return WD_OK;
    }
    Test test;
    TRY(test_init(query->world, &test, leaf));
    if (test.component) query_refer_to(query, test.component);
    if (leaf->where && leaf->of) query_refer_to(query, leaf->path.component);
    vector_push(&query->filter, (FilterNode){NODE_TEST, (uint32_t)query->tests.count, 1});
    vector_push(&query->tests, test);
    query->filter_test_count++;
    return WD_OK;
}

wd_status filter_combine(wd_query *query, wd_logic logic, size_t count) {
    if (logic == WD_HAS || (unsigned)logic > WD_XOR)
        return world_fail(query->world, WD_INVALID_QUERY, "%d is no wd_logic", (int)logic);
    if (logic == WD_XOR && count != 2)
        return world_fail(query->world, WD_INVALID_QUERY, "\"xor\" takes two filters");
    uint32_t span = 1;
    while (count--) span += query->filter.items[query->filter.count - span].span;
    vector_push(&query->filter, (FilterNode){(NodeKind)logic, 0, span});
    return WD_OK;
}

void filter_lift(wd_query *query) {
    if (vector_last(&query->filter).kind != NODE_TEST) return;
    Test *test = &query->tests.items[vector_pop(&query->filter).argument];
    test->is_required = true;
    query->filter_test_count--;
    if (test->kind == TEST_RELATED) vector_push(&query->allowed, test->component);
    // A region may be replaced by one in another component, so it stands in no list.
    if (test->component && test->kind != TEST_REGION)
        vector_push(&query->required, test->component);
}

static wd_status add_filter(wd_query *query, const wd_filter *filter, size_t depth) {
    TRY(check_size(query, depth));
    if (filter->logic == WD_HAS) {
        TRY(world_check_component(query->world, filter->component));
        return filter_push(query, &(wd_predicate){.has = filter->component});
    }
    for (size_t index = 0; index < filter->count; index++)
        TRY(add_filter(query, &filter->operands[index], depth + 1));
    return filter_combine(query, filter->logic, filter->count);
}

wd_status filter_add(wd_query *query, const wd_filter *filter) {
    return add_filter(query, filter, 1);
}

static wd_status add_predicate(wd_query *query, const wd_predicate *predicate, size_t depth) {
    TRY(check_size(query, depth));
    int given = !!predicate->has + !!predicate->where + !!predicate->within + !!predicate->related +
                !!predicate->is + !!predicate->logic;
    if (given != 1)
        return world_fail(query->world, WD_INVALID_QUERY, "a predicate must say exactly one thing");
    if (!predicate->logic) return filter_push(query, predicate);
    for (size_t index = 0; index < predicate->count; index++)
        TRY(add_predicate(query, &predicate->operands[index], depth + 1));
    return filter_combine(query, predicate->logic, predicate->count);
}

wd_status filter_add_predicate(wd_query *query, const wd_predicate *predicate) {
    return add_predicate(query, predicate, 1);
}

// In this order, "all" is the least of its operands and "any" the greatest.
typedef enum Verdict { FAILS, DEPENDS, PASSES } Verdict;

static Verdict judge_leaf(const FilterNode *node, Trial *trial, bool by_row) {
    if (node->kind == NODE_HAS) {
        if (!trial_has(trial, node->argument)) return FAILS;
        return trial->unsure & sight_guard(trial->sight, node->argument) ? DEPENDS : PASSES;
    }
    const Test *test = &trial->query->tests.items[node->argument];
    if (by_row) return test_holds(test, trial) ? PASSES : FAILS;
    return !test->component || trial_has(trial, test->component) ? DEPENDS : FAILS;
}

// Of the trial's row, or without `by_row` of all in its table.
static Verdict judge(const FilterNode *node, Trial *trial, bool by_row) {
    trial->terms++;
    if (node->kind == NODE_HAS || node->kind == NODE_TEST) return judge_leaf(node, trial, by_row);
    Verdict least = PASSES, greatest = FAILS;
    filter_each_operand (operand, node) {
        Verdict verdict = judge(operand, trial, by_row);
        least = MIN(least, verdict);
        greatest = MAX(greatest, verdict);
        if (node->kind != NODE_XOR && verdict == (node->kind == NODE_ALL ? FAILS : PASSES)) break;
    }
    if (node->kind == NODE_ALL) return least;
    if (node->kind == NODE_ANY) return greatest;
    if (node->kind == NODE_NONE) return PASSES - greatest;
    return least == DEPENDS || greatest == DEPENDS ? DEPENDS : least != greatest ? PASSES : FAILS;
}

static bool none_fails(Trial *trial, bool by_row) {
    size_t count = trial->query->filter.count;
    if (!count) return true;
    filter_each (root, trial->query->filter.items + count, count) {
        if (judge(root, trial, by_row) == FAILS) return false;
    }
    return true;
}

bool filters_allow_table(Trial trial) {
    return none_fails(&trial, false);
}

bool filters_hold(Trial *trial) {
    return none_fails(trial, true);
}
