// The groups of an aggregate stream: a dense array, and a search tree of places in it.
#pragma once

#include "clients/c/json.h"

#include <worldd/client.h>

// All zeros is no groups.
typedef struct Groups {
    wd_stream_group *items; // They own their keys and values.
    size_t count;
    void *places; // For tsearch.
} Groups;

typedef struct GroupList {
    wd_stream_group *items;
    size_t count;
} GroupList;

// The values of the group with this key, or NULL.
const cJSON *groups_get(const Groups *groups, const cJSON *key);

// As frame_apply: moves the parts' groups in, and lists those that now differ. One that has gone
// has no values there, and the list owns its key.
GroupList groups_apply(Groups *groups, cJSON *parts);

void group_list_free(GroupList *list);
void groups_free(Groups *groups);
