// A test is a term about a row's own values or links. It stands alone, or in a filter.
#pragma once

#include "core/query/condition.h"
#include "core/query/region.h"
#include "core/query/sight.h"

typedef enum TestKind { TEST_CONDITION, TEST_REGION, TEST_RELATED, TEST_IS } TestKind;

typedef struct Test {
    TestKind kind;
    bool is_required;       // It stands alone.
    bool is_hidden;         // The target of TEST_RELATED, as of test_prepare.
    wd_component component; // Whose value decides it. Zero for TEST_IS.
    union {
        Condition condition;
        Region region;
        wd_entity entity; // The target of TEST_RELATED, or that of TEST_IS.
    };
} Test;

// For a predicate with `where`, `within`, `related` or `is`. Free it only if that succeeds.
wd_status test_init(wd_world *world, Test *test, const wd_predicate *desc);
// For one that was copied as a struct.
void test_detach(Test *test);
void test_free(Test *test);
size_t test_bytes(const Test *test);
// Of all but its component, and whether it is required.
void test_write_key(const Test *test, Buffer *key);

// Looks at the entities that it follows.
void test_prepare(const wd_query *query, Test *test);
// As condition_write_state, for one that is prepared.
void test_write_state(const wd_query *query, const Test *test, Buffer *state);

// One row while a query tests it.
typedef struct Trial {
    const wd_query *query;
    const Table *table;
    uint32_t row;
    Budget *budget; // Long texts are paid for before they are looked at...
    size_t terms;   // ...and all else afterwards, by this count.
    const Sight *sight;
    GuardSet hidden; // The guards whose components count as absent.
    GuardSet unsure; // For a whole table: those whose components some rows may hide.
} Trial;

static inline bool trial_hides(const Trial *trial, wd_component component) {
    return trial->hidden && trial->hidden & sight_guard(trial->sight, component);
}

static inline bool trial_has(const Trial *trial, wd_component component) {
    return table_has(trial->table, component) && !trial_hides(trial, component);
}

// For TEST_RELATED.
bool test_links_to(const Test *test, const Trial *trial);

ALWAYS_INLINE bool test_holds(const Test *test, Trial *trial) {
    if (test->kind == TEST_CONDITION) {
        Scalar given;
        trial->terms += test->condition.cost;
        return !trial_hides(trial, test->component) &&
               path_read(test->condition.path, trial->table, trial->row, &given) &&
               condition_holds(trial->query, &test->condition, given, trial->budget);
    }
    trial->terms += test->kind == TEST_RELATED ? 2 : 1;
    if (test->kind == TEST_IS) return trial->table->entities[trial->row] == test->entity;
    if (trial_hides(trial, test->component)) return false;
    if (test->kind == TEST_RELATED) return test_links_to(test, trial);
    const Column *column = table_column(trial->table, test->component);
    return column && region_test(&test->region, column_at(column, trial->row), &trial->terms);
}

wd_status check_relation(wd_world *world, wd_component relation);
