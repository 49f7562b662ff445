#include "core/storage/ids.h"

void ids_init(Ids *ids) {
    *ids = (Ids){0};
    vector_push(&ids->locations, (Location){.state = ID_RETIRED});
}

void ids_free(Ids *ids) {
    vector_free(&ids->locations);
    vector_free(&ids->free);
    vector_free(&ids->parked);
}

wd_entity ids_reserve(Ids *ids, bool *fresh) {
    *fresh = !ids->free.count;
    if (*fresh) {
        if (ids->locations.count >> INDEX_BITS || ids->first_generation >> GENERATION_BITS) {
            return 0;
        }
        vector_push(&ids->locations, (Location){.generation = ids->first_generation});
    }
    uint32_t index = *fresh ? (uint32_t)ids->locations.count - 1 : vector_pop(&ids->free);
    ids->locations.items[index].state = ID_RESERVED;
    ids->locations.items[index].survivor = false;
    return ids_entity(ids, index);
}

static uint32_t next_gate(uint32_t generation) {
    return (generation / GENERATION_GATE + 1) * GENERATION_GATE;
}

static void advance(Location *location, uint32_t generation) {
    location->state = generation >> GENERATION_BITS ? ID_RETIRED : ID_FREE;
    if (location->state == ID_FREE) location->generation = generation;
}

static bool waits_at_gate(const Ids *ids, const Location *location) {
    return ids->gated && location->generation % GENERATION_GATE == 0;
}

void ids_release(Ids *ids, wd_entity entity) {
    uint32_t index = entity_index(entity);
    Location *location = &ids->locations.items[index];
    advance(location,
            location->survivor ? next_gate(location->generation) : location->generation + 1u);
    if (location->state == ID_RETIRED) return;
    if (waits_at_gate(ids, location)) {
        vector_push(&ids->parked, index);
    } else {
        vector_push(&ids->free, index);
    }
}

void ids_unreserve(Ids *ids, wd_entity entity, bool fresh) {
    ids->locations.items[entity_index(entity)].state = ID_FREE;
    if (fresh) {
        ids->locations.count--;
    } else {
        vector_push(&ids->free, entity_index(entity));
    }
}

void ids_unrelease(Ids *ids, wd_entity entity) {
    Location *location = &ids->locations.items[entity_index(entity)];
    if (location->state == ID_FREE && waits_at_gate(ids, location)) {
        ids->parked.count--;
    } else if (location->state == ID_FREE) {
        ids->free.count--;
    }
    location->generation = entity >> INDEX_BITS;
    location->state = ID_RESERVED;
}

void ids_unpark(Ids *ids, size_t count) {
    if (!count) return;
    for (size_t index = 0; index < count; index++) {
        vector_push(&ids->free, ids->parked.items[index]);
    }
    vector_erase(&ids->parked, 0, count);
}

void ids_reopen(Ids *ids) {
    ids->free.count = ids->parked.count = 0;
    ids->first_generation = next_gate(ids->first_generation);
    for (uint32_t index = (uint32_t)ids->locations.count; --index;) {
        Location *location = &ids->locations.items[index];
        location->survivor = location->state == ID_ALIVE;
        if (location->state == ID_ALIVE || location->state == ID_RETIRED) continue;
        advance(location, next_gate(location->generation));
        if (location->state == ID_FREE) vector_push(&ids->free, index);
    }
}
