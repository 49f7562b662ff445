#include "core/storage/links.h"

#include "core/storage/ids.h"

static uint64_t pair_key(wd_entity source, wd_entity target) {
    return (uint64_t)entity_index(source) << 32 | entity_index(target);
}

void links_add(Links *links, wd_entity source, wd_entity target) {
    MapEntry *entry = map_ensure(&links->sources, target);
    if (!entry->pointer) entry->pointer = memory_zeroed(1, sizeof(Entities));
    Entities *sources = entry->pointer;
    map_add(&links->places, pair_key(source, target), sources->count);
    vector_push(sources, source);
}

void links_remove(Links *links, wd_entity source, wd_entity target) {
    Entities *sources = map_get_pointer(&links->sources, target);
    uint64_t place = map_get(&links->places, pair_key(source, target));
    wd_entity last = vector_pop(sources);
    sources->items[place] = last;
    map_ensure(&links->places, pair_key(last, target))->value = place;
    map_remove(&links->places, pair_key(source, target));
    if (sources->count) return;
    vector_free(sources);
    free(sources);
    map_remove(&links->sources, target);
}

bool links_contain(const Links *links, wd_entity source, wd_entity target) {
    return map_find(&links->places, pair_key(source, target)) != NULL;
}

void links_free(Links *links) {
    map_each (entry, &links->sources) {
        vector_free((Entities *)entry->pointer);
        free(entry->pointer);
    }
    map_free(&links->sources);
    map_free(&links->places);
}

int entity_compare(const void *a, const void *b) {
    wd_entity left = *(const wd_entity *)a, right = *(const wd_entity *)b;
    return (left > right) - (left < right);
}

void entities_merge(Entities *list, const Entities *more) {
    size_t from = list->count, left = more->count;
    list->count += left;
    vector_reserve(list, list->count);
    for (wd_entity *items = list->items; left--;) {
        wd_entity entity = more->items[left];
        for (; from && items[from - 1] > entity; from--) items[from + left] = items[from - 1];
        items[from + left] = entity;
    }
}
