// "What differs since this cursor?" Every frame, catch-up, resume and write to disk starts here.
//
// The answer points into the world's tables, so use it before the world is written again.
#pragma once

#include "core/sync/view.h"

// One thing that a row brings: a slot of the query, or under `star` a component.
typedef struct DiffSlot {
    uint16_t id;
    uint16_t absent; // It is null.
} DiffSlot;

// Rows that bring the same slots.
typedef struct DiffGroup {
    bool added; // Else changed.
    VECTOR(DiffSlot) slots;
    VECTOR(Run) runs;
    size_t row_count;
} DiffGroup;

typedef struct Diff {
    VECTOR(DiffGroup) groups;
    Entities removed;
    bool rows_are_sorted; // Within each group.
    // What it took to find: visits of rows that match; and quick looks at changes of any kind, and
    // at the slots of a wide query.
    size_t visits, looks, slot_looks;
    // If the caller sets the first, it is left unfinished once rows have brought that many slots.
    size_t most_slots, slot_count;
    Map groups_by_slots; // To a place in `groups`.
} Diff;

// Each takes refreshed views, and fills a Diff that is all zeros but for `most_slots`.

// Every member, as added.
void diff_whole(Diff *diff, View *view);

// From what `before` held at a cursor that it reaches, to what `view` holds now. The two are the
// same view, or their queries differ only in a region.
void diff_since(Diff *diff, View *before, View *view, Stamp cursor);

static inline bool diff_is_empty(const Diff *diff) {
    return !diff->groups.count && !diff->removed.count;
}

// The component whose column holds a slot; zero for a join.
static inline wd_component diff_slot_component(const wd_query *query, DiffSlot slot) {
    if (query->star) return slot.id;
    return query->slots.items[slot.id].joined ? 0 : query->slots.items[slot.id].component;
}

// Puts groups, rows and removals in the order of their ids. The order of tables would tell a
// reader which entities share components that it may not see.
void diff_sort(Diff *diff);

void diff_free(Diff *diff);
