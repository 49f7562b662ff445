// How many more rows a piece of work may visit. Whoever starts the work owns its budget and passes
// it down. Once it is overdrawn nothing matches, so results are incomplete: check it afterwards.
#pragma once

#include <worldd/world.h>

typedef struct Budget {
    int64_t visits; // Negative once it is overdrawn.
} Budget;

#define UNLIMITED (&(Budget){INT64_MAX})

// False if that overdraws it.
static inline bool budget_spend(Budget *budget, size_t visits) {
    return (budget->visits -= (int64_t)visits) >= 0;
}

static inline bool budget_is_overdrawn(const Budget *budget) {
    return budget->visits < 0;
}

// If it is overdrawn, sets the world's error and returns that status.
wd_status budget_check(const Budget *budget, wd_world *world);
