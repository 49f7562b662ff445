// "What differs since this cursor?" Every frame, catch-up, resume and write to disk starts here.
//
// The answer points into the world's tables, so use it before the world is written again.
#pragma once

#include "core/sync/view.h"

typedef struct Run {
    const Table *table;
    uint32_t row, count;
} Run;

// One thing that a row brings: a slot of the query, or under `star` a component.
typedef struct Part {
    uint16_t id;
    uint16_t absent; // It is null.
} Part;

// Rows that bring the same parts.
typedef struct Group {
    bool added; // Else changed.
    VECTOR(Part) parts;
    VECTOR(Run) runs;
    size_t row_count;
} Group;

typedef struct Diff {
    VECTOR(Group) groups;
    Entities removed;
    Map groups_by_parts; // To a place in `groups`.
} Diff;

// Each takes refreshed views, and fills a Diff that is all zeros.

// Every member, as added.
void diff_whole(Diff *diff, View *view);

// From what `before` held at a cursor that it reaches, to what `view` holds now. The two are the
// same view, or their queries differ only in a region.
void diff_since(Diff *diff, View *before, View *view, Stamp cursor);

static inline bool diff_is_empty(const Diff *diff) {
    return !diff->groups.count && !diff->removed.count;
}

// The component whose column holds a part; zero for a join.
static inline wd_component part_component(const wd_query *query, Part part) {
    if (query->star) return part.id;
    return query->slots.items[part.id].joined ? 0 : query->slots.items[part.id].component;
}

// Puts groups, rows and removals in the order of their ids. The order of tables would tell a
// reader which entities share components that it may not see.
void diff_sort(Diff *diff);

void diff_free(Diff *diff);
