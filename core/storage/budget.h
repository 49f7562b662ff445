// What a request or a frame may do, and has done. The unit is a *visit*: about what it takes to
// test one row. Whoever starts the work owns its budget and passes it down. Once it is overdrawn
// nothing matches, so results are incomplete: check it afterwards.
//
// A reader can find out what its work cost. So nothing that is hidden from it may be spent, and the
// work on hidden things must be kept small in other ways, or noted only roughly.
#pragma once

#include <worldd/world.h>

enum { NS_A_VISIT = 10 }; // About. Work that has no rows to count is charged by the clock.

typedef struct Explanation Explanation;

typedef struct Budget {
    int64_t limit, spent;
    int64_t other_work; // Done besides, which no limit stops.
    // The limit is raised to allow this many passes over all the rows that the reader turns out to
    // know, beyond `base`, but not past `most`.
    int64_t passes, base, most;
    size_t examined;          // Rows that were tested.
    Explanation *explanation; // If not NULL, it is told which indexes were used.
} Budget;

#define UNLIMITED (&(Budget){INT64_MAX})

// False if that overdraws it.
static inline bool budget_spend(Budget *budget, size_t visits) {
    return (budget->spent += (int64_t)visits) <= budget->limit;
}

static inline void budget_note(Budget *budget, size_t visits) {
    budget->other_work += (int64_t)visits;
}

// For a quick look at each of many things, some of which may be hidden. Only whole thousands count,
// so in most worlds it tells nothing, and in the others only that they are busy.
static inline void budget_note_roughly(Budget *budget, size_t count) {
    enum { STEP = 4096, LOOKS_A_VISIT = 3 };
    budget_note(budget, count / STEP * STEP / LOOKS_A_VISIT);
}

static inline int64_t budget_work(const Budget *budget) {
    return budget->spent + budget->other_work;
}

static inline bool budget_is_overdrawn(const Budget *budget) {
    return budget->spent > budget->limit;
}

// The reader knows of at least this many entities.
static inline void budget_allow(Budget *budget, size_t known) {
    int64_t limit = budget->base + budget->passes * (int64_t)known;
    if (limit > budget->most) limit = budget->most;
    if (limit > budget->limit && !budget_is_overdrawn(budget)) budget->limit = limit;
}

// If it is overdrawn, sets the world's error and returns that status.
wd_status budget_check(const Budget *budget, wd_world *world);
