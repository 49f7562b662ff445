// Choosing the rows that a query needs to test.
#pragma once

#include "core/index/catalog.h"

// Whether the world itself knows the entities that may pass: by id, by name or by link.
bool test_is_direct(const Test *test);
// Appends those, each once. False, with none appended, if there are more than `most`.
bool test_list_direct(const wd_world *world, const Test *test, size_t most, Entities *found);

// Whether an index can find them.
static inline bool test_takes_index(const Test *test) {
    return test->kind == TEST_REGION ||
           (test->kind == TEST_CONDITION && condition_is_equality(&test->condition));
}

static inline Gathered test_gather(const wd_world *world, const Test *test, Index *index) {
    return test->kind == TEST_REGION ? index_gather_region(index, &test->region)
                                     : index_gather_values(world, index, &test->condition);
}

// Whether the world or an index may answer it. For a guarded component, what that costs would tell
// of hidden values.
bool test_can_be_planned(const wd_query *query, const Test *test);
