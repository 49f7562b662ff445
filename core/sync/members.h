// The entities that a view holds. All zeros is none.
//
// A small view, which is searched anew at each refresh, keeps a sorted list: that is a quarter of
// a set's size, and is read in order. Any other view keeps a set, and changes it an entity at a
// time.
#pragma once

#include "core/storage/world.h"

enum { MAX_LISTED_MEMBERS = 2048 };

// At most one of the two holds any.
typedef struct Members {
    Entities list; // Ascending.
    Map set;
} Members;

static inline size_t members_count(const Members *members) {
    return members->list.count + members->set.count;
}

bool members_contain(const Members *members, wd_entity entity);

// All of them: the list, or a copy of the set that is made in `spare`.
const Entities *members_all(const Members *members, Entities *spare);

// Makes them the entities in `found`, which are alive and stand once each. Leaves in `found` those
// that are new, and appends to `lost` those that are members no longer.
void members_replace(Members *members, wd_world *world, bool may_list, Entities *found,
                     Entities *lost);

// Turns a set into a list, if it is small enough.
void members_list_if_few(Members *members);

size_t members_bytes(const Members *members);
void members_free(Members *members);
