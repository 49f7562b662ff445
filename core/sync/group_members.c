#include "core/sync/group_members.h"

typedef struct Contribution {
    Scalar value; // It holds a reference to its text.
    uint32_t heap_place;
    bool is_set;
} Contribution;

typedef struct Member {
    Group *group;
    Contribution contributions[]; // By value.
} Member;

static size_t member_size(const GroupMembers *members) {
    return sizeof(Member) + members->groups->aggregate->value_count * sizeof(Contribution);
}

static Member *member_at(const GroupMembers *members, size_t number) {
    return (Member *)(members->rows.bytes + number * member_size(members));
}

// A tally's heap: the numbers of its members, with the best at the root.
typedef struct Heap {
    const GroupMembers *members;
    size_t value;
    Tally *tally;
} Heap;

static Contribution *contribution_of(Heap heap, uint32_t number) {
    return &member_at(heap.members, number)->contributions[heap.value];
}

static bool is_better(Heap heap, uint32_t first, uint32_t second) {
    return aggregate_prefers(&heap.members->groups->aggregate->values[heap.value],
                             contribution_of(heap, first)->value,
                             contribution_of(heap, second)->value);
}

static void put(Heap heap, size_t place, uint32_t number) {
    heap.tally->heap[place] = number;
    contribution_of(heap, number)->heap_place = (uint32_t)place;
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

// Adds a member's contribution to its tally; or with a `sign` of -1, takes it out.
static void contribute(GroupMembers *members, uint32_t number, size_t index, int sign) {
    const AggregateValue *value = &members->groups->aggregate->values[index];
    Member *member = member_at(members, number);
    const Contribution *contribution = &member->contributions[index];
    Tally *tally = &member->group->tallies[index];
    if (!contribution->is_set) return;
    members->tally_bytes -= tally_bytes(value, tally);
    tally->count += (size_t)sign;
    if (function_sums(value->function))
        sum_add(&tally->sum, value->path.field->type, contribution->value, sign);
    if (function_picks(value->function)) {
        Heap heap = {members, index, tally};
        if (sign < 0 && contribution->heap_place < tally->count)
            settle(heap, contribution->heap_place, tally->heap[tally->count]);
        resize_heap(tally);
        if (sign > 0) settle(heap, tally->count - 1, number);
        if (tally->count) tally->extreme = contribution_of(heap, tally->heap[0])->value;
        size_t text_bytes =
            nullable_text_bytes(value->path.field->type, (Nullable){contribution->value, true});
        members->tally_bytes += (size_t)sign * text_bytes;
        if (text_bytes) (sign > 0 ? shared_retain : shared_release)(contribution->value.text);
    }
    members->tally_bytes += tally_bytes(value, tally);
}

static uint32_t take_number(GroupMembers *members) {
    if (members->free_numbers.count) return vector_pop(&members->free_numbers);
    buffer_reserve(&members->rows, member_size(members));
    members->rows.size += member_size(members);
    return (uint32_t)members->numbers.count;
}

Group *group_members_add(GroupMembers *members, wd_entity entity, Budget *budget) {
    const Aggregate *aggregate = members->groups->aggregate;
    const Location *location = world_location(members->groups->world, entity);
    const Table *table = world_table(members->groups->world, location);
    uint32_t number = take_number(members);
    Member *member = member_at(members, number);
    map_add(&members->numbers, entity, number);
    member->group = groups_of_row(members->groups, table, location->row, budget);
    member->group->size++;
    for (size_t index = 0; index < aggregate->value_count; index++) {
        Nullable given = aggregate_read(members->groups->sight, aggregate->values[index].path,
                                        table, location->row);
        budget_spend(budget, nullable_text_bytes(aggregate_type(&aggregate->values[index]), given) /
                                 TEXT_BYTES_A_VISIT);
        member->contributions[index] = (Contribution){given.value, .is_set = given.is_set};
        contribute(members, number, index, 1);
    }
    return member->group;
}

Group *group_members_remove(GroupMembers *members, wd_entity entity) {
    MapEntry *entry = map_find(&members->numbers, entity);
    if (!entry) return NULL;
    uint32_t number = (uint32_t)entry->value;
    map_erase(&members->numbers, entry);
    vector_push(&members->free_numbers, number);
    for (size_t index = 0; index < members->groups->aggregate->value_count; index++)
        contribute(members, number, index, -1);
    Group *group = member_at(members, number)->group;
    group->size--;
    return group;
}

void group_members_forget(GroupMembers *members, const Group *group) {
    const Aggregate *aggregate = members->groups->aggregate;
    for (size_t index = 0; index < aggregate->value_count; index++)
        members->tally_bytes -= tally_bytes(&aggregate->values[index], &group->tallies[index]);
}

size_t group_members_bytes(const GroupMembers *members) {
    return members->numbers.capacity * sizeof(MapEntry) + members->rows.capacity +
           members->free_numbers.capacity * sizeof(uint32_t) + members->tally_bytes;
}

void group_members_free(GroupMembers *members) {
    const Aggregate *aggregate = members->groups->aggregate;
    for (size_t index = 0; index < aggregate->value_count; index++) {
        const AggregateValue *value = &aggregate->values[index];
        if (aggregate_type(value) != WD_STRING) continue;
        map_each (entry, &members->numbers) {
            const Contribution *contribution =
                &member_at(members, entry->value)->contributions[index];
            if (contribution->is_set) shared_release(contribution->value.text);
        }
    }
    map_free(&members->numbers);
    buffer_free(&members->rows);
    vector_free(&members->free_numbers);
}
