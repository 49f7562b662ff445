// What each match has brought to its group, so that it can be taken out again: a difference tells
// no old values. The members of a group are in a heap for each of its minimums and maximums.
#pragma once

#include "core/query/aggregate.h"

// Start with only `groups` set.
typedef struct GroupMembers {
    Groups *groups;
    Map numbers; // From an entity to its place in `rows`.
    Buffer rows; // Each is its group, and what it brought to each value.
    VECTOR(uint32_t) free_numbers;
    size_t tally_bytes; // That sums and heaps take, with the text in those.
} GroupMembers;

// Each returns the entity's group.

// For an entity that is alive, and no member.
Group *group_members_add(GroupMembers *members, wd_entity entity, Budget *budget);
// NULL if it is no member. The group stays, even if it is now empty.
Group *group_members_remove(GroupMembers *members, wd_entity entity);

// For a group that is empty, and about to be removed.
void group_members_forget(GroupMembers *members, const Group *group);
size_t group_members_bytes(const GroupMembers *members);
// Before the groups are freed.
void group_members_free(GroupMembers *members);
