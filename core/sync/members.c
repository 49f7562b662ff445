#include "core/sync/members.h"

bool members_contain(const Members *members, wd_entity entity) {
    if (!members->list.count) return map_find(&members->set, entity) != NULL;
    size_t place = entities_count_below(&members->list, entity);
    return place < members->list.count && members->list.items[place] == entity;
}

const Entities *members_all(const Members *members, Entities *spare) {
    if (!members->set.count) return &members->list;
    spare->count = 0;
    map_each (member, &members->set) vector_push(spare, member->key);
    return spare;
}

void members_list_if_few(Members *members) {
    if (!members->set.count || members->set.count > MAX_LISTED_MEMBERS) return;
    members_all(members, &members->list);
    map_free(&members->set);
    vector_sort(&members->list, entity_compare);
}

// Clears the entity's flag, and returns what it was.
static bool take_flag(uint8_t *flags, wd_entity entity) {
    bool flag = flags[entity_index(entity)];
    flags[entity_index(entity)] = false;
    return flag;
}

// Leaves in `old` those that are in both, in their order, and in `found` the new ones. A flag for
// each index tells them apart with no hashing and few branches.
static void compare(wd_world *world, Entities *old, Entities *found, Entities *lost) {
    uint8_t *flags = world_entity_flags(world);
    size_t alive_count = 0, new_count = 0, kept_count = 0;
    vector_reserve(lost, lost->count + old->count);
    wd_entity *olds = old->items, *founds = found->items, *next_lost = lost->items + lost->count;
    for (size_t place = 0, count = old->count; place < count; place++) {
        wd_entity entity = olds[place];
        __builtin_prefetch(world_location(world, olds[MIN(place + 24, count - 1)]));
        if (world_find(world, entity)) {
            flags[entity_index(entity)] = true;
            olds[alive_count++] = entity;
        } else {
            *next_lost++ = entity;
        }
    }
    for (size_t place = 0, count = found->count; place < count; place++) {
        wd_entity entity = founds[new_count] = founds[place];
        new_count += !take_flag(flags, entity);
    }
    for (size_t place = 0; place < alive_count; place++) {
        wd_entity entity = *next_lost = olds[kept_count] = olds[place];
        bool is_lost = take_flag(flags, entity);
        next_lost += is_lost;
        kept_count += !is_lost;
    }
    old->count = kept_count;
    found->count = new_count;
    lost->count = (size_t)(next_lost - lost->items);
}

void members_replace(Members *members, wd_world *world, bool may_list, Entities *found,
                     Entities *lost) {
    bool was_set = members->set.count > 0, is_few = may_list && found->count <= MAX_LISTED_MEMBERS;
    Entities *kept = &members->list;
    size_t first_lost = lost->count;
    members_all(members, kept);
    compare(world, kept, found, lost);
    if (is_few) {
        if (was_set) vector_sort(kept, entity_compare);
        map_free(&members->set);
        vector_sort(found, entity_compare);
        entities_merge(kept, found);
        return;
    }
    for (size_t place = first_lost; place < lost->count; place++)
        map_remove(&members->set, lost->items[place]);
    for (size_t place = 0; !was_set && place < kept->count; place++)
        map_add(&members->set, kept->items[place], 0);
    vector_each (entity, found) map_add(&members->set, *entity, 0);
    vector_free(kept);
}

size_t members_bytes(const Members *members) {
    return members->list.capacity * sizeof(wd_entity) + members->set.capacity * sizeof(MapEntry);
}

void members_free(Members *members) {
    vector_free(&members->list);
    map_free(&members->set);
}
