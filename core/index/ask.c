// The functions of worldd/search.h that give results.
#include "core/index/catalog.h"
#include "core/index/select.h"
#include "core/query/aggregate.h"
#include "core/query/scan.h"

wd_status wd_query_within(wd_query *query, const wd_region *region, wd_snapshot *snapshot) {
    Region compiled;
    Entities matches = {0};
    *snapshot = (wd_snapshot){0};
    TRY(query_prepare(query));
    TRY(region_init(query->world, &compiled, region));
    scan_list_within(query, &compiled, UNLIMITED, &matches);
    region_free(&compiled);
    *snapshot = snapshot_of(query, &matches);
    return WD_OK;
}

wd_status wd_query_rank(wd_query *query, const wd_order *desc, size_t offset, size_t limit,
                        wd_snapshot *snapshot) {
    Order order = {offset, limit};
    Entities page = {0};
    *snapshot = (wd_snapshot){0};
    TRY(query_prepare(query));
    for (size_t index = 0; desc && index < WD_MAX_ORDER_KEYS; index++) {
        const wd_order_key *key = &desc->keys[index];
        if (!key->path.component && !key->path.field && !key->distance && !key->descending) break;
        TRY(order_add_key(query->world, &order, key));
    }
    order_prepare(&order, query);
    select_page(query, &order, UNLIMITED, &page);
    *snapshot = snapshot_of(query, &page);
    return WD_OK;
}

static wd_status compile_aggregate(wd_world *world, const wd_aggregate_desc *desc,
                                   Aggregate *aggregate) {
    for (size_t index = 0; index < WD_MAX_GROUP_KEYS; index++) {
        if (!desc->by[index].component && !desc->by[index].field) break;
        TRY(aggregate_add_key(world, aggregate, desc->by[index]));
    }
    for (size_t index = 0; index < WD_MAX_AGGREGATES; index++) {
        if (!desc->values[index].function && !desc->values[index].path.component) break;
        TRY(aggregate_add_value(world, aggregate, "", desc->values[index]));
    }
    return WD_OK;
}

static wd_scalar export_scalar(wd_type type, Nullable nullable) {
    wd_scalar scalar = {nullable.is_set ? type : 0, .u64 = nullable.value.natural};
    if (scalar.type == WD_STRING) shared_retain(scalar.string = nullable.value.text);
    return scalar;
}

// One block: the groups, and then all of their scalars.
static wd_groups export_groups(const Aggregate *aggregate, const GroupList *list) {
    size_t scalars = list->count * (aggregate->key_count + aggregate->value_count);
    wd_group *groups = memory_allocate(list->count * sizeof *groups + scalars * sizeof(wd_scalar));
    wd_scalar *next = (wd_scalar *)(groups + list->count);
    for (size_t place = 0; place < list->count; place++) {
        const Group *group = list->items[place];
        groups[place] = (wd_group){next, next + aggregate->key_count};
        for (size_t index = 0; index < aggregate->key_count; index++)
            *next++ = export_scalar(aggregate->by[index].field->type, group->key[index]);
        for (size_t index = 0; index < aggregate->value_count; index++) {
            const AggregateValue *value = &aggregate->values[index];
            *next++ =
                export_scalar(aggregate_type(value), tally_result(value, &group->tallies[index]));
        }
    }
    return (wd_groups){groups, list->count, aggregate->key_count, aggregate->value_count};
}

wd_status wd_query_aggregate(wd_query *query, const wd_aggregate_desc *desc, wd_groups *result) {
    Aggregate aggregate = {0};
    Groups groups;
    GroupList list = {0};
    *result = (wd_groups){0};
    TRY(query_prepare(query));
    TRY(compile_aggregate(query->world, desc, &aggregate));
    groups_init(&groups, query, &aggregate);
    wd_status status = groups_gather(&groups, query, UNLIMITED, &list);
    if (status == WD_OK) *result = export_groups(&aggregate, &list);
    vector_free(&list);
    groups_free(&groups);
    return status;
}

void wd_groups_destroy(wd_groups *groups) {
    for (size_t index = 0; index < groups->count * (groups->key_count + groups->value_count);
         index++) {
        const wd_scalar *scalar = groups->groups->key + index;
        if (scalar->type == WD_STRING) shared_release(scalar->string);
    }
    free(groups->groups);
    *groups = (wd_groups){0};
}

wd_status wd_query_explain(wd_query *query, wd_explanation *explanation) {
    Budget budget = {INT64_MAX};
    *explanation = (wd_explanation){0};
    TRY(query_prepare(query));
    explanation->indexed = scan_candidates(query, &budget) != NULL;
    TRY(scan_count(query, &budget, &explanation->matched));
    explanation->rows = query_count_rows(query);
    explanation->examined = budget.examined;
    return WD_OK;
}
