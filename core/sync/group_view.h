// The groups of a query over time.
//
// A bounded log has the digest that each group's values had before they changed, so a reader is
// told of exactly those that differ from what it holds. One from before the log is told of all that
// have changed since. A group that has gone is kept for as long as the log names it.
#pragma once

#include "core/sync/group_members.h"
#include "core/sync/inputs.h"

typedef struct GroupEvent {
    Stamp cursor; // Of the refresh that saw it.
    Group *group;
    uint64_t digest; // Until then.
} GroupEvent;

typedef struct GroupView {
    wd_query *query; // Outlives it, and has an aggregate.
    double scale;    // Real values are rounded to multiples of one over this, unless it is zero.
    Inputs inputs;
    Groups groups;
    GroupMembers members;
    size_t count; // Of groups that are there.
    GroupList touched;
    VECTOR(GroupEvent) events;
    Stamp refreshed;
    Stamp oldest;    // The oldest cursor that it can answer for.
    Stamp forgotten; // The log tells nothing of cursors before this.
} GroupView;

// `decimals` is below zero for exact values.
GroupView *group_view_create(wd_query *query, int decimals);
void group_view_destroy(GroupView *view);
size_t group_view_bytes(const GroupView *view);

// It gives up once it takes more than `most_bytes`. A failure is the world's error.
wd_status group_view_refresh(GroupView *view, Budget *budget, size_t most_bytes);

static inline bool group_view_reaches(const GroupView *view, Stamp cursor) {
    return cursor && cursor >= view->oldest && cursor <= view->refreshed;
}

// One of a group's values, rounded.
Nullable group_view_value(const GroupView *view, const Group *group, size_t index);

// Lists, by key, the groups that differ from what `before` had at a cursor that it reaches; with a
// cursor of zero, all. Both are refreshed, and their queries differ in a region at most. Those in
// `gone` are only good for their keys.
void group_view_diff(const GroupView *view, const GroupView *before, Stamp cursor, Budget *budget,
                     GroupList *changed, GroupList *gone);
