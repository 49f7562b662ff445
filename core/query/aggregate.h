// Grouping a query's matches, and counting, summing and so on within each group.
#pragma once

#include "core/query/query.h"
#include "core/query/sum.h"

enum { MAX_VALUE_NAME_BYTES = 64, TEXT_BYTES_A_VISIT = 64 };

typedef struct AggregateValue {
    wd_aggregate_function function;
    Path path; // None to count entities.
    char name[MAX_VALUE_NAME_BYTES + 1];
} AggregateValue;

// What is asked for. It owns nothing, and all zeros asks for one group without values.
struct Aggregate {
    size_t key_count, value_count;
    Path by[WD_MAX_GROUP_KEYS];
    AggregateValue values[WD_MAX_AGGREGATES];
};

wd_status aggregate_add_key(wd_world *world, Aggregate *aggregate, wd_path path);
wd_status aggregate_add_value(wd_world *world, Aggregate *aggregate, const char *name,
                              wd_aggregate desc);
void aggregate_write_key(const Aggregate *aggregate, Buffer *key);

// A value, or none.
typedef struct Nullable {
    Scalar value;
    bool is_set;
} Nullable;

static inline size_t nullable_text_bytes(wd_type type, Nullable nullable) {
    return nullable.is_set && type == WD_STRING ? shared_size(nullable.value.text) : 0;
}

// Mixes it into `hash`. Never zero.
static inline uint64_t nullable_hash(const wd_world *world, uint64_t hash, wd_type type,
                                     Nullable nullable) {
    return hash_mix(hash, nullable.is_set ? scalar_hash(world, type, nullable.value) : 0) | 1;
}

// What one row brings to a value. Text is the world's own shared block.
Nullable aggregate_read(Sight *sight, Path path, const Table *table, uint32_t row);

// One value of one group, so far.
typedef struct Tally {
    size_t count;
    union {
        Sum sum;
        struct {
            Scalar extreme; // Of WD_MIN and WD_MAX. Its text is borrowed.
            uint32_t *heap; // A group view's; see core/sync/group_members.h.
            size_t heap_capacity;
        };
    };
} Tally;

static inline bool function_sums(wd_aggregate_function function) {
    return function == WD_SUM || function == WD_AVG;
}

static inline bool function_picks(wd_aggregate_function function) {
    return function == WD_MIN || function == WD_MAX;
}

// For WD_MIN and WD_MAX: whether the first is the better of the two.
bool aggregate_prefers(const AggregateValue *value, Scalar first, Scalar second);
// A field of the type of its result.
const Field *aggregate_field(const AggregateValue *value);

static inline wd_type aggregate_type(const AggregateValue *value) {
    return aggregate_field(value)->type;
}

Nullable tally_result(const AggregateValue *value, const Tally *tally);

// What a group view knows of a group's past.
typedef struct GroupPast {
    uint64_t digest; // Of its values at the last refresh. Zero if it was not there.
    Stamp born, changed;
    uint32_t event_count;
    bool is_touched;
} GroupPast;

typedef struct Group {
    uint64_t hash;
    size_t size; // Entities.
    GroupPast past;
    Nullable *key; // It holds references to its text.
    Tally tallies[];
} Group;

typedef VECTOR(Group *) GroupList;

typedef struct Groups {
    wd_world *world;
    const Aggregate *aggregate; // Which outlives it.
    Sight *sight;
    Map by_hash;
    size_t bytes; // Of the groups themselves, with the text of their keys.
} Groups;

// Without keys it has its one group from the start.
void groups_init(Groups *groups, const wd_query *query, const Aggregate *aggregate);
void groups_free(Groups *groups);

// The group with the key of one from another set; or NULL.
Group *groups_find_twin(const Groups *groups, const Group *other);
// The group of a row, made if need be. It pays for the row's values too.
Group *groups_of_row(Groups *groups, const Table *table, uint32_t row, Budget *budget);
void groups_remove(Groups *groups, Group *group);
wd_status groups_check_count(wd_world *world, size_t count);

// By key, with null last.
void groups_sort(const Aggregate *aggregate, GroupList *list, Budget *budget);

// Groups all matches of a prepared query, and lists the groups by key. They borrow the world's
// text, so use them before it is written again.
wd_status groups_gather(Groups *groups, wd_query *query, Budget *budget, GroupList *list);
