// A relation's reverse index: the sources of each target. Links do not split tables, so a child
// costs the same however many parents there are.
#pragma once

#include <worldd/component.h>

#include "core/base/map.h"
#include "core/base/vector.h"

typedef VECTOR(wd_entity) Entities;

typedef struct Links {
    Map sources;     // Target to Entities, in no order.
    Map places;      // The ids of source and target, to the source's place in that list.
    size_t watchers; // Views that need to hear of each link in the history.
} Links;

void links_add(Links *links, wd_entity source, wd_entity target);
void links_remove(Links *links, wd_entity source, wd_entity target);
void links_free(Links *links);

// Both must be alive.
bool links_contain(const Links *links, wd_entity source, wd_entity target);

// NULL if there are none.
static inline const Entities *links_sources(const Links *links, wd_entity target) {
    return map_get_pointer(&links->sources, target);
}

// NULL is an empty list.
static inline wd_targets entities_as_targets(const Entities *list) {
    return list ? (wd_targets){list->items, list->count} : (wd_targets){0};
}

static inline void entities_append(Entities *list, const wd_entity *more, size_t count) {
    if (!count) return;
    vector_reserve(list, list->count + count);
    memcpy(list->items + list->count, more, count * sizeof *more);
    list->count += count;
}

// Both are ascending.
void entities_merge(Entities *list, const Entities *more);

// Of a list that is ascending.
static inline size_t entities_count_below(const Entities *list, wd_entity entity) {
    if (!list->count) return 0;
    const wd_entity *at = list->items;
    for (size_t count = list->count; count > 1; count -= count / 2)
        at += at[count / 2] < entity ? count / 2 : 0;
    return (size_t)(at - list->items) + (*at < entity);
}

// For qsort.
int entity_compare(const void *a, const void *b);
