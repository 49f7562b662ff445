#include "core/sync/group_members.h"

typedef struct Share {
    Scalar value; // It holds a reference to its text.
    uint32_t heap_place;
    bool is_set;
} Share;

typedef struct Record {
    Group *group;
    Share shares[]; // By value.
} Record;

static size_t record_size(const GroupMembers *members) {
    return sizeof(Record) + members->groups->aggregate->value_count * sizeof(Share);
}

static Record *record_at(const GroupMembers *members, size_t number) {
    return (Record *)(members->records.bytes + number * record_size(members));
}

// A tally's heap: the numbers of its members, with the best at the root.
typedef struct Heap {
    const GroupMembers *members;
    size_t value;
    Tally *tally;
} Heap;

static Share *share_of(Heap heap, uint32_t number) {
    return &record_at(heap.members, number)->shares[heap.value];
}

static bool is_better(Heap heap, uint32_t first, uint32_t second) {
    return aggregate_prefers(&heap.members->groups->aggregate->values[heap.value],
                             share_of(heap, first)->value, share_of(heap, second)->value);
}

static void put(Heap heap, size_t place, uint32_t number) {
    heap.tally->heap[place] = number;
    share_of(heap, number)->heap_place = (uint32_t)place;
}

// Puts a member into the hole at `place`, and moves it up or down to where it belongs.
static void settle(Heap heap, size_t place, uint32_t number) {
    const uint32_t *numbers = heap.tally->heap;
    for (; place && is_better(heap, number, numbers[(place - 1) / 2]); place = (place - 1) / 2)
        put(heap, place, numbers[(place - 1) / 2]);
    for (size_t child = 0; (child = 2 * place + 1) < heap.tally->count; place = child) {
        child +=
            child + 1 < heap.tally->count && is_better(heap, numbers[child + 1], numbers[child]);
        if (!is_better(heap, numbers[child], number)) break;
        put(heap, place, numbers[child]);
    }
    put(heap, place, number);
}

static size_t tally_bytes(const AggregateValue *value, const Tally *tally) {
    if (function_sums(value->function)) return sum_bytes(&tally->sum);
    return function_picks(value->function) ? tally->heap_capacity * sizeof *tally->heap : 0;
}

static void resize_heap(Tally *tally) {
    if (tally->count <= tally->heap_capacity && 4 * tally->count + 4 >= tally->heap_capacity)
        return;
    tally->heap_capacity = 2 * tally->count;
    tally->heap = memory_resize(tally->heap, MAX(tally->heap_capacity, 1) * sizeof *tally->heap);
}

// Adds a member's share to its tally; or with a `sign` of -1, takes it out.
static void count_share(GroupMembers *members, uint32_t number, size_t index, int sign) {
    const AggregateValue *value = &members->groups->aggregate->values[index];
    Record *record = record_at(members, number);
    const Share *share = &record->shares[index];
    Tally *tally = &record->group->tallies[index];
    if (!share->is_set) return;
    members->tally_bytes -= tally_bytes(value, tally);
    tally->count += (size_t)sign;
    if (function_sums(value->function))
        sum_add(&tally->sum, value->path.field->type, share->value, sign);
    if (function_picks(value->function)) {
        Heap heap = {members, index, tally};
        if (sign < 0 && share->heap_place < tally->count)
            settle(heap, share->heap_place, tally->heap[tally->count]);
        resize_heap(tally);
        if (sign > 0) settle(heap, tally->count - 1, number);
        if (tally->count) tally->extreme = share_of(heap, tally->heap[0])->value;
        if (value->path.field->type == WD_STRING)
            (sign > 0 ? shared_retain : shared_release)(share->value.text);
    }
    members->tally_bytes += tally_bytes(value, tally);
}

static uint32_t take_number(GroupMembers *members) {
    if (members->free_numbers.count) return vector_pop(&members->free_numbers);
    buffer_reserve(&members->records, record_size(members));
    members->records.size += record_size(members);
    return (uint32_t)members->numbers.count;
}

Group *group_members_add(GroupMembers *members, wd_entity entity, Budget *budget) {
    const Aggregate *aggregate = members->groups->aggregate;
    const Location *location = world_location(members->groups->world, entity);
    const Table *table = world_table(members->groups->world, location);
    uint32_t number = take_number(members);
    Record *record = record_at(members, number);
    map_add(&members->numbers, entity, number);
    record->group = groups_of_row(members->groups, table, location->row, budget);
    record->group->size++;
    for (size_t index = 0; index < aggregate->value_count; index++) {
        Nullable given = aggregate_read(aggregate->values[index].path, table, location->row);
        record->shares[index] = (Share){given.value, .is_set = given.is_set};
        count_share(members, number, index, 1);
    }
    return record->group;
}

Group *group_members_remove(GroupMembers *members, wd_entity entity) {
    MapEntry *entry = map_find(&members->numbers, entity);
    if (!entry) return NULL;
    uint32_t number = (uint32_t)entry->value;
    map_erase(&members->numbers, entry);
    vector_push(&members->free_numbers, number);
    for (size_t index = 0; index < members->groups->aggregate->value_count; index++)
        count_share(members, number, index, -1);
    Group *group = record_at(members, number)->group;
    group->size--;
    return group;
}

void group_members_forget(GroupMembers *members, const Group *group) {
    const Aggregate *aggregate = members->groups->aggregate;
    for (size_t index = 0; index < aggregate->value_count; index++)
        members->tally_bytes -= tally_bytes(&aggregate->values[index], &group->tallies[index]);
}

size_t group_members_bytes(const GroupMembers *members) {
    return members->numbers.capacity * sizeof(MapEntry) + members->records.capacity +
           members->free_numbers.capacity * sizeof(uint32_t) + members->tally_bytes;
}

void group_members_free(GroupMembers *members) {
    const Aggregate *aggregate = members->groups->aggregate;
    for (size_t index = 0; index < aggregate->value_count; index++) {
        const AggregateValue *value = &aggregate->values[index];
        if (aggregate_type(value) != WD_STRING) continue;
        map_each (entry, &members->numbers) {
            const Share *share = &record_at(members, entry->value)->shares[index];
            if (share->is_set) shared_release(share->value.text);
        }
    }
    map_free(&members->numbers);
    buffer_free(&members->records);
    vector_free(&members->free_numbers);
}
