#include "core/query/aggregate.h"

#include "core/query/scan.h"

enum { PATHS_A_VISIT = 4, VISITS_A_GROUP = 20 };

wd_status aggregate_add_key(wd_world *world, Aggregate *aggregate, wd_path path) {
    if (aggregate->key_count == WD_MAX_GROUP_KEYS) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "groups are by at most %d paths",
                          WD_MAX_GROUP_KEYS);
    }
    TRY(path_init(world, &aggregate->by[aggregate->key_count], path));
    aggregate->key_count++;
    return WD_OK;
}

wd_status aggregate_add_value(wd_world *world, Aggregate *aggregate, const char *name,
                              wd_aggregate desc) {
    if (aggregate->value_count == WD_MAX_AGGREGATES || strlen(name) > MAX_VALUE_NAME_BYTES) {
        return world_fail(world, WD_LIMIT_EXCEEDED,
                          "there are at most %d values, with names of at most %d bytes",
                          WD_MAX_AGGREGATES, MAX_VALUE_NAME_BYTES);
    }
    if (desc.function < WD_COUNT || desc.function > WD_MAX)
        return world_fail(world, WD_INVALID_PARAMS, "an aggregate needs a function");
    AggregateValue value = {desc.function};
    memcpy(value.name, name, strlen(name) + 1);
    if (desc.function != WD_COUNT || desc.path.component)
        TRY(path_init(world, &value.path, desc.path));
    if (function_sums(desc.function) && !type_is_number(value.path.field->type)) {
        return world_fail(world, WD_INVALID_QUERY, "\"%s\" is for numbers, and %s is not one",
                          desc.function == WD_SUM ? "sum" : "avg",
                          path_name(world, value.path).text);
    }
    aggregate->values[aggregate->value_count++] = value;
    return WD_OK;
}

void aggregate_write_key(const Aggregate *aggregate, Buffer *key) {
    put_u32(key, aggregate->key_count);
    for (size_t index = 0; index < aggregate->key_count; index++)
        path_write_key(aggregate->by[index], key);
    put_u32(key, aggregate->value_count);
    for (size_t index = 0; index < aggregate->value_count; index++) {
        put_u32(key, aggregate->values[index].function);
        path_write_key(aggregate->values[index].path, key);
        put_text(key, aggregate->values[index].name);
    }
}

Nullable aggregate_read(Sight *sight, Path path, const Table *table, uint32_t row) {
    Scalar value;
    if (!path.field) return (Nullable){.is_set = true};
    if (!path_read_present(path, table, row, &value) ||
        !sight_allows(sight, table, row, path.component))
        return (Nullable){0};
    if (type_is_real(path.field->type)) value.real += 0.0; // Which makes -0 into 0.
    return (Nullable){value, path.field->type != WD_ENTITY || value.natural};
}

bool aggregate_prefers(const AggregateValue *value, Scalar first, Scalar second) {
    int order = scalar_order(value->path.field->type)(&first, &second);
    return value->function == WD_MIN ? order < 0 : order > 0;
}

const Field *aggregate_field(const AggregateValue *value) {
    static const Field whole = {.type = WD_I64}, real = {.type = WD_F64};
    if (function_picks(value->function)) return value->path.field;
    return value->function == WD_COUNT ? &whole : &real;
}

Nullable tally_result(const AggregateValue *value, const Tally *tally) {
    if (value->function == WD_COUNT) return (Nullable){{.whole = (int64_t)tally->count}, true};
    if (value->function == WD_SUM) return (Nullable){{.real = sum_read(&tally->sum, 1)}, true};
    if (!tally->count) return (Nullable){0};
    if (value->function != WD_AVG) return (Nullable){tally->extreme, true};
    return (Nullable){{.real = sum_read(&tally->sum, tally->count)}, true};
}

static bool is_text(Path path, Nullable nullable) {
    return nullable.is_set && path.field->type == WD_STRING;
}

static size_t group_bytes(const Aggregate *aggregate) {
    return sizeof(Group) + aggregate->value_count * sizeof(Tally) +
           aggregate->key_count * sizeof(Nullable);
}

static Group *add_group(Groups *groups, uint64_t hash, const Nullable *key) {
    const Aggregate *aggregate = groups->aggregate;
    Group *group = memory_zeroed(1, group_bytes(aggregate));
    group->hash = hash;
    group->key = (Nullable *)(group->tallies + aggregate->value_count);
    for (size_t index = 0; index < aggregate->key_count; index++) {
        group->key[index] = key[index];
        if (is_text(aggregate->by[index], key[index])) shared_retain(key[index].value.text);
        groups->bytes += nullable_text_bytes(aggregate->by[index].field->type, key[index]);
    }
    groups->bytes += group_bytes(aggregate);
    return map_add(&groups->by_hash, hash, 0)->pointer = group;
}

static void destroy_group(Groups *groups, Group *group) {
    groups->bytes -= group_bytes(groups->aggregate);
    for (size_t index = 0; index < groups->aggregate->key_count; index++) {
        groups->bytes -=
            nullable_text_bytes(groups->aggregate->by[index].field->type, group->key[index]);
        if (is_text(groups->aggregate->by[index], group->key[index]))
            shared_release(group->key[index].value.text);
    }
    for (size_t index = 0; index < groups->aggregate->value_count; index++) {
        wd_aggregate_function function = groups->aggregate->values[index].function;
        if (function_sums(function)) sum_free(&group->tallies[index].sum);
        if (function_picks(function)) free(group->tallies[index].heap);
    }
    free(group);
}

void groups_init(Groups *groups, const wd_query *query, const Aggregate *aggregate) {
    *groups = (Groups){query->world, aggregate, query->sight};
    if (!aggregate->key_count) add_group(groups, 1, NULL);
}

void groups_free(Groups *groups) {
    map_each (entry, &groups->by_hash) destroy_group(groups, entry->pointer);
    map_free(&groups->by_hash);
}

void groups_remove(Groups *groups, Group *group) {
    map_remove_pair(&groups->by_hash, group->hash, (uintptr_t)group);
    destroy_group(groups, group);
}

static int compare_keys(const Aggregate *aggregate, const Nullable *left, const Nullable *right) {
    for (size_t index = 0; index < aggregate->key_count; index++) {
        if (left[index].is_set != right[index].is_set) return left[index].is_set ? -1 : 1;
        ScalarOrder compare = scalar_order(aggregate->by[index].field->type);
        int order = left[index].is_set ? compare(&left[index].value, &right[index].value) : 0;
        if (order) return order;
    }
    return 0;
}

static Group *find(const Groups *groups, uint64_t hash, const Nullable *key) {
    const Map *map = &groups->by_hash;
    for (MapEntry *entry = map_find(map, hash); entry; entry = map_next(map, entry)) {
        Group *group = entry->pointer;
        if (!compare_keys(groups->aggregate, group->key, key)) return group;
    }
    return NULL;
}

Group *groups_find_twin(const Groups *groups, const Group *other) {
    return find(groups, other->hash, other->key);
}

Group *groups_of_row(Groups *groups, const Table *table, uint32_t row, Budget *budget) {
    const Aggregate *aggregate = groups->aggregate;
    Nullable key[WD_MAX_GROUP_KEYS];
    uint64_t hash = 1;
    size_t paths = aggregate->key_count + aggregate->value_count, text_bytes = 0;
    for (size_t index = 0; index < aggregate->key_count; index++) {
        Path path = aggregate->by[index];
        key[index] = aggregate_read(groups->sight, path, table, row);
        text_bytes += nullable_text_bytes(path.field->type, key[index]);
        hash = nullable_hash(groups->world, hash, path.field->type, key[index]);
    }
    budget_spend(budget, 1 + paths / PATHS_A_VISIT + text_bytes / TEXT_BYTES_A_VISIT);
    budget_note(budget, paths);
    Group *group = find(groups, hash, key);
    if (!group) budget_note(budget, VISITS_A_GROUP + 4 * paths);
    return group ? group : add_group(groups, hash, key);
}

wd_status groups_check_count(wd_world *world, size_t count) {
    if (count <= WD_MAX_GROUPS) return WD_OK;
    return world_fail(world, WD_LIMIT_EXCEEDED,
                      "there are over %d groups; narrow the query, or group by less",
                      WD_MAX_GROUPS);
}

static int compare_groups(const void *a, const void *b, void *aggregate) {
    return compare_keys(aggregate, (*(Group *const *)a)->key, (*(Group *const *)b)->key);
}

void groups_sort(const Aggregate *aggregate, GroupList *list, Budget *budget) {
    for (size_t left = list->count; left > 1; left /= 2) budget_note(budget, list->count);
    if (list->count)
        qsort_r(list->items, list->count, sizeof(Group *), compare_groups, (void *)aggregate);
}

static void add_row(Groups *groups, const Table *table, uint32_t row, Budget *budget) {
    Group *group = groups_of_row(groups, table, row, budget);
    group->size++;
    for (size_t index = 0; index < groups->aggregate->value_count; index++) {
        const AggregateValue *value = &groups->aggregate->values[index];
        Tally *tally = &group->tallies[index];
        Nullable given = aggregate_read(groups->sight, value->path, table, row);
        if (!given.is_set) continue;
        budget_spend(budget,
                     nullable_text_bytes(aggregate_type(value), given) / TEXT_BYTES_A_VISIT);
        if (function_sums(value->function))
            sum_add(&tally->sum, value->path.field->type, given.value, 1);
        if (function_picks(value->function) &&
            (!tally->count || aggregate_prefers(value, given.value, tally->extreme)))
            tally->extreme = given.value;
        tally->count++;
    }
}

wd_status groups_gather(Groups *groups, wd_query *query, Budget *budget, GroupList *list) {
    Run run;
    for (Scan scan = scan_start(query, budget); scan_next(&scan, &run);) {
        for (uint32_t row = run.row; row < run.row + run.count; row++) {
            add_row(groups, run.table, row, budget);
            if (budget_is_overdrawn(budget)) return budget_check(budget, query->world);
            TRY(groups_check_count(query->world, groups->by_hash.count));
        }
    }
    map_each (entry, &groups->by_hash) vector_push(list, entry->pointer);
    groups_sort(groups->aggregate, list, budget);
    return budget_check(budget, query->world);
}
