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

void ids_add_index(Ids *ids) {
    vector_push(&ids->locations, (Location){0});
    location_set_generation(&vector_last(&ids->locations), ids->first_generation);
}

wd_entity ids_reserve(Ids *ids, bool *fresh) {
    *fresh = !ids->free.count;
    if (*fresh) {
        if (ids->locations.count >> INDEX_BITS || ids->first_generation >= GENERATION_END) return 0;
        ids_add_index(ids);
    }
    uint32_t index = *fresh ? (uint32_t)ids->locations.count - 1 : vector_pop(&ids->free);
    ids->locations.items[index].state = ID_RESERVED;
    ids->locations.items[index].survivor = false;
    return ids_entity(ids, index);
}

static uint32_t next_gate(uint32_t generation, bool wide) {
    if (!wide && generation >= NARROW_GATES_FROM) return generation + 1;
    return (generation / GENERATION_GATE + 1) * GENERATION_GATE;
}

// Release 0.1 reads no generation from 2^24 on, so only a world that is running short goes there.
static uint32_t generation_end(const Ids *ids) {
    return ids->first_generation < 1 << 23 ? 1 << 24 : GENERATION_END;
}

static void advance(const Ids *ids, Location *location, uint32_t generation) {
    location->state = generation < generation_end(ids) ? ID_FREE : ID_RETIRED;
    if (location->state == ID_FREE) location_set_generation(location, generation);
}

static bool waits_at_gate(const Ids *ids, const Location *location) {
    uint32_t generation = location_generation(location);
    return ids->gated && (generation % GENERATION_GATE == 0 || generation >= NARROW_GATES_FROM);
}

void ids_release(Ids *ids, wd_entity entity) {
    uint32_t index = entity_index(entity);
    Location *location = &ids->locations.items[index];
    uint32_t generation = location_generation(location);
    // A survivor may have outlived any earlier opening, also one with wide gates.
    advance(ids, location, location->survivor ? next_gate(generation, true) : generation + 1);
    if (location->state == ID_RETIRED) return;
    if (waits_at_gate(ids, location)) {
        vector_push(&ids->parked, index);
    } else {
        vector_push(&ids->free, index);
        ids->freed_count++;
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
    location_set_generation(location, entity >> INDEX_BITS);
    location->state = ID_RESERVED;
}

void ids_order_free(Ids *ids) {
    size_t many = MAX(ids->locations.count / 2, (size_t)1 << 14);
    if (ids->freed_count < many || ids->free.count < many) return;
    bool *is_listed = memory_zeroed(ids->locations.count, sizeof *is_listed);
    vector_each (index, &ids->free) is_listed[*index] = true;
    ids->free.count = ids->freed_count = 0;
    for (uint32_t index = (uint32_t)ids->locations.count; --index;) {
        if (is_listed[index]) vector_push(&ids->free, index);
    }
    free(is_listed);
}

void ids_unpark(Ids *ids, size_t count) {
    if (!count) return;
    for (size_t index = 0; index < count; index++) {
        vector_push(&ids->free, ids->parked.items[index]);
    }
    vector_erase(&ids->parked, 0, count);
    ids->freed_count += count;
    ids_order_free(ids);
}

void ids_reopen(Ids *ids, bool wide) {
    ids->free.count = ids->parked.count = 0;
    ids->first_generation = MIN(next_gate(ids->first_generation, wide), (uint32_t)GENERATION_END);
    for (uint32_t index = (uint32_t)ids->locations.count; --index;) {
        Location *location = &ids->locations.items[index];
        location->survivor = location->state == ID_ALIVE;
        if (location->state == ID_ALIVE || location->state == ID_RETIRED) continue;
        advance(ids, location, next_gate(location_generation(location), wide));
        if (location->state == ID_FREE) vector_push(&ids->free, index);
    }
}

static size_t count_free_between(const Ids *ids, uint32_t above, uint32_t most) {
    size_t count = 0;
    vector_each (location, &ids->locations) {
        uint32_t generation = location_generation(location);
        count += location->state == ID_FREE && generation > above && generation <= most;
    }
    return count;
}

uint32_t ids_common_generation(const Ids *ids) {
    enum { FEW = 1024 };
    // The next opening skips these generations on every index, which must not use the ids up.
    uint32_t most = MAX(ids->first_generation + 1, (uint32_t)NARROW_GATES_FROM);
    uint32_t common = ids->first_generation;
    for (uint32_t step = 1; count_free_between(ids, common, most) > FEW; step *= 2) {
        common = MIN(common + step, most);
    }
    return common;
}
