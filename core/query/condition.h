// A compiled `where` term.
#pragma once

#include <worldd/query.h>

#include "core/query/scalar.h"

typedef struct Condition {
    wd_component component;
    uint32_t offset;
    wd_type type;
    wd_comparison comparison;
    VECTOR(Scalar) operands; // Sorted. Text is in shared blocks.
    size_t cost;             // Of one test, in comparisons of numbers.
} Condition;

wd_status condition_init(wd_world *world, Condition *condition, const wd_where *where);

// Gives a condition that was copied as a struct operands of its own.
void condition_detach(Condition *condition);
void condition_free(Condition *condition);

bool condition_holds(const wd_query *query, const Condition *condition, const void *value);
