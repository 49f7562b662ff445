#include "core/storage/slots.h"

void slots_init(Slots *slots) {
    *slots = (Slots){0};
    vector_push(&slots->records, (Record){.state = SLOT_RETIRED});
}

void slots_free(Slots *slots) {
    vector_free(&slots->records);
    vector_free(&slots->free);
    vector_free(&slots->parked);
}

wd_entity slots_reserve(Slots *slots, bool *fresh) {
    *fresh = !slots->free.count;
    if (*fresh) {
        if (slots->records.count >> SLOT_BITS || slots->first_generation >> GENERATION_BITS) {
            return 0;
        }
        vector_push(&slots->records, (Record){.generation = slots->first_generation});
    }
    uint32_t slot = *fresh ? (uint32_t)slots->records.count - 1 : vector_pop(&slots->free);
    slots->records.items[slot].state = SLOT_RESERVED;
    slots->records.items[slot].survivor = false;
    return slots_entity(slots, slot);
}

static uint32_t next_gate(uint32_t generation) {
    return (generation / GENERATION_GATE + 1) * GENERATION_GATE;
}

static void advance(Record *record, uint32_t generation) {
    record->state = generation >> GENERATION_BITS ? SLOT_RETIRED : SLOT_FREE;
    if (record->state == SLOT_FREE) record->generation = generation;
}

static bool waits_at_gate(const Slots *slots, const Record *record) {
    return slots->gated && record->generation % GENERATION_GATE == 0;
}

void slots_release(Slots *slots, wd_entity entity) {
    uint32_t slot = entity_slot(entity);
    Record *record = &slots->records.items[slot];
    advance(record, record->survivor ? next_gate(record->generation) : record->generation + 1u);
    if (record->state == SLOT_RETIRED) return;
    if (waits_at_gate(slots, record)) {
        vector_push(&slots->parked, slot);
    } else {
        vector_push(&slots->free, slot);
    }
}

void slots_unreserve(Slots *slots, wd_entity entity, bool fresh) {
    slots->records.items[entity_slot(entity)].state = SLOT_FREE;
    if (fresh) {
        slots->records.count--;
    } else {
        vector_push(&slots->free, entity_slot(entity));
    }
}

void slots_unrelease(Slots *slots, wd_entity entity) {
    Record *record = &slots->records.items[entity_slot(entity)];
    if (record->state == SLOT_FREE && waits_at_gate(slots, record)) {
        slots->parked.count--;
    } else if (record->state == SLOT_FREE) {
        slots->free.count--;
    }
    record->generation = entity >> SLOT_BITS;
    record->state = SLOT_RESERVED;
}

void slots_unpark(Slots *slots, size_t count) {
    if (!count) return;
    for (size_t index = 0; index < count; index++) {
        vector_push(&slots->free, slots->parked.items[index]);
    }
    vector_erase(&slots->parked, 0, count);
}

void slots_reopen(Slots *slots) {
    slots->free.count = slots->parked.count = 0;
    slots->first_generation = next_gate(slots->first_generation);
    for (uint32_t slot = (uint32_t)slots->records.count; --slot;) {
        Record *record = &slots->records.items[slot];
        record->survivor = record->state == SLOT_ALIVE;
        if (record->state == SLOT_ALIVE || record->state == SLOT_RETIRED) continue;
        advance(record, next_gate(record->generation));
        if (record->state == SLOT_FREE) vector_push(&slots->free, slot);
    }
}
