// Making queries: from terms, or from another query.
#include "core/query/query.h"

wd_query *query_new(wd_world *world, const char *name) {
    wd_query *query = memory_zeroed(1, sizeof *query);
    query->world = world;
    query->name = memory_duplicate_text(name ? name : "unnamed");
    query->cache.layout_version = world->layout_version;
    return query;
}

static wd_status refer_to(wd_query *query, wd_component component) {
    TRY(world_check_component(query->world, component));
    vector_each (known, &query->schemas) {
        if (known->component == component) return WD_OK;
    }
    Schema *schema = query->world->components.items[component].schema;
    vector_push(&query->schemas, (SchemaRef){component, schema_retain(schema)});
    return WD_OK;
}

static wd_status add_to(wd_query *query, Components *list, wd_component component) {
    TRY(refer_to(query, component));
    vector_push(list, component);
    return WD_OK;
}

static wd_status add_with(wd_query *query, wd_component component) {
    TRY(add_to(query, &query->required, component));
    return add_to(query, &query->allowed, component);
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
    TRY(change == CHANGE_REMOVED ? add_to(query, &query->excluded, component)
                                 : add_with(query, component));
    vector_push(&query->lifecycle, (Lifecycle){change, component});
    return WD_OK;
}

static wd_status add_filter(wd_query *query, const wd_filter *filter, size_t depth) {
    if (depth > MAX_FILTER_DEPTH || query->filter.count >= (size_t)2 * WD_MAX_TERMS) {
        return world_fail(query->world, WD_LIMIT_EXCEEDED, "the query's filters are too large");
    }
    if ((unsigned)filter->logic > WD_XOR || (filter->logic == WD_XOR && filter->count != 2)) {
        return world_fail(query->world, WD_INVALID_QUERY, "\"xor\" takes two filters");
    }
    FilterStep step = {filter->logic, (uint32_t)filter->count};
    if (filter->logic == WD_HAS) {
        TRY(refer_to(query, filter->component));
        step.argument = filter->component;
    }
    for (size_t index = 0; filter->logic != WD_HAS && index < filter->count; index++) {
        TRY(add_filter(query, &filter->operands[index], depth + 1));
    }
    vector_push(&query->filter, step);
    return WD_OK;
}

static wd_status add_where(wd_query *query, const wd_where *where) {
    Condition condition;
    TRY(condition_init(query->world, &condition, where));
    vector_push(&query->conditions, condition);
    return add_to(query, &query->required, where->component);
}

static wd_status add_within(wd_query *query, const wd_within *within) {
    Region region;
    TRY(region_init(query->world, &region, within));
    vector_reserve(&query->regions, query->regions.count + 1);
    memcpy(&query->regions.items[query->regions.count++], &region, sizeof region);
    return refer_to(query, within->component);
}

wd_status query_restrict(wd_query *query, const Visibility *visibility) {
    assert(!query->schemas.count);
    query->is_restricted = visibility->components || visibility->scope;
    if (!visibility->scope) return WD_OK;
    Region region;
    TRY(scope_compile(visibility->scope, query->world, &region));
    query->scope = memory_duplicate(&region, sizeof region);
    scope_want_tombstones(visibility->scope, query->world);
    return refer_to(query, region.component);
}

void query_select_all(wd_query *query, const Visibility *visibility) {
    query->star = true;
    if (!query->visible) query->visible = names_copy(visibility->components);
}

wd_status query_replace_region(wd_query *query, size_t index, const wd_within *within) {
    TRY(add_within(query, within));
    memcpy(&query->regions.items[index], &vector_pop(&query->regions), sizeof(Region));
    query_forget_tables(query);
    return WD_OK;
}

static wd_status check_relation(wd_query *query, wd_component relation) {
    TRY(refer_to(query, relation));
    const Schema *schema = world_schema(query->world, relation);
    if (schema_is_relation(schema)) return WD_OK;
    return world_fail(query->world, WD_INVALID_QUERY, "\"%s\" is not a relation", schema->name);
}

static wd_status add_related(wd_query *query, const wd_related *related) {
    TRY(check_relation(query, related->relation));
    if (!world_find(query->world, related->target)) {
        return world_fail_missing(query->world, related->target);
    }
    vector_push(&query->related, *related);
    return add_with(query, related->relation);
}

static wd_status add_join(wd_query *query, const char *name, const wd_join *join,
                          wd_query *joined) {
    if (join->relation && check_relation(query, join->relation)) {
        wd_query_destroy(joined);
        return query->world->error.status;
    }
    push_slot(query, name,
              (QuerySlot){.access = ACCESS_JOIN,
                          .component = join->relation,
                          .joined = joined,
                          .reverse = join->relation && join->reverse,
                          .optional = join->optional});
    query->join_count++;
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
    if (term->without) return add_to(query, &query->excluded, term->without);
    if (term->added) return add_lifecycle(query, CHANGE_ADDED, term->added);
    if (term->changed) return add_lifecycle(query, CHANGE_WRITTEN, term->changed);
    if (term->removed) return add_lifecycle(query, CHANGE_REMOVED, term->removed);
    if (term->filter) return add_filter(query, term->filter, 1);
    if (term->where) return add_where(query, term->where);
    if (term->within) return add_within(query, term->within);
    return add_related(query, term->related);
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

wd_query *query_copy(const wd_query *query) {
    wd_query *copy = memory_duplicate(query, sizeof *query);
    memset(&copy->cache, 0, sizeof copy->cache);
    copy->cache.layout_version = query->cache.layout_version;
    copy->name = memory_duplicate_text(query->name);
    copy->visible = names_copy(query->visible);
    if (query->scope) copy->scope = memory_duplicate(query->scope, sizeof *query->scope);
    vector_detach(&copy->slots);
    vector_detach(&copy->required);
    vector_detach(&copy->excluded);
    vector_detach(&copy->allowed);
    vector_detach(&copy->filter);
    vector_detach(&copy->lifecycle);
    vector_detach(&copy->conditions);
    vector_detach(&copy->regions);
    vector_detach(&copy->related);
    vector_detach(&copy->schemas);
    vector_each (slot, &copy->slots) {
        slot->name = memory_duplicate_text(slot->name);
        if (slot->joined) slot->joined = query_copy(slot->joined);
    }
    vector_each (condition, &copy->conditions) condition_detach(condition);
    vector_each (known, &copy->schemas) schema_retain(known->schema);
    return copy;
}

size_t query_bytes(const wd_query *query) {
    enum { TERM_BYTES = 128 };
    size_t terms = query->slots.count + query->schemas.count + query->conditions.count +
                   query->filter.count + query_region_count(query);
    size_t bytes = sizeof *query + terms * TERM_BYTES;
    vector_each (slot, &query->slots) {
        bytes += strlen(slot->name) + (slot->joined ? query_bytes(slot->joined) : 0);
    }
    vector_each (condition, &query->conditions) {
        vector_each (operand, &condition->operands)
            bytes +=
                sizeof *operand + (condition->type == WD_STRING ? shared_size(operand->text) : 0);
    }
    return bytes;
}

void wd_query_destroy(wd_query *query) {
    if (!query) return;
    vector_each (slot, &query->slots) {
        free(slot->name);
        wd_query_destroy(slot->joined);
    }
    vector_each (condition, &query->conditions) condition_free(condition);
    vector_each (known, &query->schemas) schema_release(known->schema);
    vector_free(&query->slots);
    vector_free(&query->required);
    vector_free(&query->excluded);
    vector_free(&query->allowed);
    vector_free(&query->filter);
    vector_free(&query->lifecycle);
    vector_free(&query->conditions);
    vector_free(&query->regions);
    vector_free(&query->related);
    vector_free(&query->schemas);
    vector_free(&query->cache.tables);
    vector_free(&query->cache.verdicts);
    names_destroy(query->visible);
    free(query->scope);
    free(query->name);
    free(query);
}
