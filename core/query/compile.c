// Making queries from terms.
#include "core/query/aggregate.h"
#include "core/query/order.h"

wd_query *query_new(wd_world *world, const char *name) {
    wd_query *query = memory_zeroed(1, sizeof *query);
    query->world = world;
    query->name = memory_duplicate_text(name ? name : "unnamed");
    query->cache.layout_version = world->layout_version;
    return query;
}

wd_status query_refer_to(wd_query *query, wd_component component) {
    TRY(world_check_component(query->world, component));
    vector_each (known, &query->schemas) {
        if (known->component == component) return WD_OK;
    }
    Schema *schema = query->world->components.items[component].schema;
    vector_push(&query->schemas, (SchemaRef){component, schema_retain(schema)});
    query->guards |= sight_guard_named(query->sight, schema->name);
    return WD_OK;
}

static wd_status add_to(wd_query *query, Components *list, wd_component component) {
    TRY(query_refer_to(query, component));
    vector_push(list, component);
    return WD_OK;
}

static wd_status add_with(wd_query *query, wd_component component) {
    TRY(add_to(query, &query->required, component));
    return add_to(query, &query->allowed, component);
}

static bool is_guarded(const wd_query *query, wd_component component) {
    const char *name = wd_component_name(query->world, component);
    return name && sight_guard_named(query->sight, name);
}

// A row with a guarded component may still pass, so that is for a filter to judge.
static wd_status add_without(wd_query *query, wd_component component) {
    if (!is_guarded(query, component)) return add_to(query, &query->excluded, component);
    TRY(filter_push(query, &(wd_predicate){.has = component}));
    return filter_combine(query, WD_NONE, 1);
}

static void push_slot(wd_query *query, const char *name, QuerySlot slot) {
    if (!name) name = slot.component ? wd_component_name(query->world, slot.component) : "cross";
    slot.name = memory_duplicate_text(name);
    vector_push(&query->slots, slot);
}

static wd_status add_slot(wd_query *query, const char *name, Access access,
                          wd_component component) {
    if (access == ACCESS_OPTIONAL) {
        TRY(add_to(query, &query->allowed, component));
    } else {
        TRY(add_with(query, component));
        if (world_schema(query->world, component)->kind == SCHEMA_MARKER) return WD_OK;
    }
    push_slot(query, name, (QuerySlot){.access = access, .component = component});
    return WD_OK;
}

static wd_status add_lifecycle(wd_query *query, Change change, wd_component component) {
    TRY(change == CHANGE_REMOVED ? add_without(query, component) : add_with(query, component));
    vector_push(&query->lifecycle, (Lifecycle){change, component});
    return WD_OK;
}

static wd_status add_test(wd_query *query, wd_predicate predicate) {
    TRY(filter_push(query, &predicate));
    filter_lift(query);
    return WD_OK;
}

wd_status query_select_field(wd_query *query, QuerySlot *slot, const char *name) {
    Schema *whole = query->world->components.items[slot->component].schema;
    const Field *field = whole->kind == SCHEMA_RECORD ? schema_field(whole, name) : NULL;
    if (!field) return fail_unknown_field(query->world, WD_INVALID_QUERY, whole, name);
    if (!slot->fields) slot->fields = schema_create_part(whole);
    if (!schema_field(slot->fields, name)) schema_add_to_part(slot->fields, field);
    return WD_OK;
}

wd_status query_restrict(wd_query *query, const Visibility *visibility) {
    assert(!query->schemas.count);
    query->is_restricted = visibility->components || visibility->scope;
    query->sight = sight_retain(visibility->sight);
    if (!visibility->scope) return WD_OK;
    Region region;
    TRY(scope_compile(visibility->scope, query->world, &region));
    query->scope = memory_duplicate(&region, sizeof region);
    tombstones_want(&query->world->tombstones, region.component);
    return query_refer_to(query, region.component);
}

void query_select_all(wd_query *query, const Visibility *visibility) {
    query->star = true;
    query->guards = sight_all_guards(query->sight);
    if (!query->visible) query->visible = names_copy(visibility->components);
}

wd_status query_replace_region(wd_query *query, const wd_region *region) {
    Test *old = query_next_region(query, NULL), test;
    TRY(test_init(query->world, &test, &(wd_predicate){.within = region}));
    test.is_required = true;
    test_free(old);
    *old = test;
    query_forget_tables(query);
    return query_refer_to(query, test.component);
}

void query_set_order(wd_query *query, const Order *order) {
    size_t size = offsetof(Order, keys) + order->count * sizeof *order->keys;
    query->order = memcpy(memory_zeroed(1, sizeof *order), order, size);
    for (size_t index = 0; index < order->count; index++)
        query_refer_to(query, order->keys[index].path.component);
}

void query_set_aggregate(wd_query *query, const Aggregate *aggregate) {
    query->aggregate = memory_duplicate(aggregate, sizeof *aggregate);
    for (size_t index = 0; index < aggregate->key_count; index++)
        query_refer_to(query, aggregate->by[index].component);
    for (size_t index = 0; index < aggregate->value_count; index++) {
        wd_component component = aggregate->values[index].path.component;
        if (component) query_refer_to(query, component);
    }
}

static wd_status add_join(wd_query *query, const char *name, const wd_join *join,
                          wd_query *joined) {
    if (join->relation && check_relation(query->world, join->relation)) {
        wd_query_destroy(joined);
        return query->world->error.status;
    }
    if (join->relation) query_refer_to(query, join->relation);
    push_slot(query, name,
              (QuerySlot){.access = ACCESS_JOIN,
                          .component = join->relation,
                          .joined = joined,
                          .reverse = join->relation && join->reverse,
                          .optional = join->optional});
    query->join_count++;
    // A source that hides its link then leaves the joined query, which views notice.
    if (join->reverse && is_guarded(joined, join->relation)) TRY(add_with(joined, join->relation));
    if (!join->relation || join->reverse) return WD_OK;
    return join->optional ? add_to(query, &query->allowed, join->relation)
                          : add_with(query, join->relation);
}

static int members_given(const wd_term *term) {
    return (!!term->read + !!term->write + !!term->optional + !!term->with + !!term->without +
            !!term->added + !!term->changed + !!term->removed + !!term->filter + !!term->where +
            !!term->within + !!term->related + !!term->join);
}

wd_status query_add(wd_query *query, const wd_term *term, wd_query *joined) {
    if (term->join) return add_join(query, term->name, term->join, joined);
    if (term->read) return add_slot(query, term->name, ACCESS_READ, term->read);
    if (term->write) return add_slot(query, term->name, ACCESS_WRITE, term->write);
    if (term->optional) return add_slot(query, term->name, ACCESS_OPTIONAL, term->optional);
    if (term->with) return add_with(query, term->with);
    if (term->without) return add_without(query, term->without);
    if (term->added) return add_lifecycle(query, CHANGE_ADDED, term->added);
    if (term->changed) return add_lifecycle(query, CHANGE_WRITTEN, term->changed);
    if (term->removed) return add_lifecycle(query, CHANGE_REMOVED, term->removed);
    if (term->filter) return filter_add(query, term->filter);
    if (term->within) return add_test(query, (wd_predicate){.within = &(wd_region){*term->within}});
    return add_test(query, (wd_predicate){.where = term->where, .related = term->related});
}

static wd_query *create(wd_world *world, const wd_query_desc *desc, size_t depth);

static wd_status add_terms(wd_query *query, const wd_term *terms, size_t depth) {
    for (size_t index = 0; index < WD_MAX_TERMS; index++) {
        const wd_term *term = &terms[index];
        size_t given = members_given(term);
        // A term whose component is zero, because its definition failed, looks like the end.
        if (!given && (index + 1 == WD_MAX_TERMS || !members_given(term + 1))) break;
        if (given != 1 || (term->join && !term->join->query)) {
            return world_fail(query->world, WD_INVALID_QUERY,
                              "term %zu of the query \"%s\" must say exactly one thing", index,
                              query->name);
        }
        wd_query *joined = term->join ? create(query->world, term->join->query, depth + 1) : NULL;
        if (term->join && !joined) return query->world->error.status;
        TRY(query_add(query, term, joined));
    }
    return WD_OK;
}

static wd_query *create(wd_world *world, const wd_query_desc *desc, size_t depth) {
    if (depth > MAX_JOIN_DEPTH) {
        world_fail(world, WD_LIMIT_EXCEEDED, "joins nest at most %d deep", MAX_JOIN_DEPTH);
        return NULL;
    }
    wd_query *query = query_new(world, desc->name);
    query->exclusive = desc->exclusive;
    if (add_terms(query, desc->terms, depth) == WD_OK) return query;
    wd_query_destroy(query);
    return NULL;
}

wd_query *wd_query_create(wd_world *world, const wd_query_desc *desc) {
    return create(world, desc, 0);
}

wd_status wd_query_require(wd_query *query, const wd_predicate *predicate) {
    TRY(query_prepare(query));
    vector_each (lock, &query->world->locks) {
        if (*lock == query->name) return world_check_unlocked(query->world, "change that query");
    }
    wd_query *trial = query_new(query->world, NULL);
    wd_status status = filter_add_predicate(trial, predicate);
    size_t count = trial->filter.count;
    wd_query_destroy(trial);
    TRY(status);
    TRY(filter_check_room(query, count));
    filter_add_predicate(query, predicate);
    filter_lift(query);
    query_forget_tables(query);
    return WD_OK;
}
