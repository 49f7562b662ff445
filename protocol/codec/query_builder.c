#include "protocol/codec/query_builder.h"

#include "protocol/access/player.h"
#include "protocol/codec/decode.h"

wd_status builder_count_term(QueryBuilder *builder, const Json *at) {
    if (++builder->term_count <= WD_MAX_TERMS) return WD_OK;
    return call_fail(builder->call, at, WD_LIMIT_EXCEEDED, "a query has at most %d terms",
                     WD_MAX_TERMS);
}

static wd_status check_slot_name(QueryBuilder *builder, const Json *at, const wd_query *query,
                                 const char *name) {
    enum { MAX_SLOT_NAME_BYTES = 256 };
    if (strlen(name) > MAX_SLOT_NAME_BYTES) {
        return call_fail(builder->call, at, WD_LIMIT_EXCEEDED, "a slot's name is at most %d bytes",
                         MAX_SLOT_NAME_BYTES);
    }
    vector_each (slot, &query->slots) {
        if (strcmp(slot->name, name) != 0) continue;
        return call_fail(builder->call, at, WD_INVALID_QUERY, "two slots are named \"%.80s\"",
                         name);
    }
    return WD_OK;
}

wd_status builder_add(QueryBuilder *builder, const Json *at, wd_query *query, wd_term term) {
    if (!term.filter) TRY(builder_count_term(builder, at));
    wd_component slot = term.read | term.write | term.optional;
    if (slot && !term.name) term.name = wd_component_name(query->world, slot);
    if (slot) TRY(check_slot_name(builder, at, query, term.name));
    return call_core(builder->call, at, query_add(query, &term, NULL));
}

wd_status read_field_path(Call *call, const Json *at, const char *path, wd_component *component,
                          const Field **field) {
    const char *dot = strchr(path, '.');
    TRY(find_component(call, at, dot ? arena_text(call->arena, path, (size_t)(dot - path)) : path,
                       component));
    *field = comparable_field(call->world, *component, dot ? dot + 1 : NULL);
    if (*field) return WD_OK;
    call_fail_as_world(call, at);
    return WD_INVALID_QUERY;
}

static wd_status read_operands(Call *call, const Field *field, const Json *value, wd_where *where) {
    bool list = where->comparison == WD_IN;
    if (list) TRY(expect_type(call, value, WD_INVALID_VALUE, IS_LIST));
    where->count = list ? value->size : 1;
    char *operand = arena_allocate(call->arena, where->count * field->size);
    where->value = operand;
    const Json *item = value + list;
    for (size_t index = 0; index < where->count; index++, item += item->span) {
        TRY(decode_field(call, field, item, operand + index * field->size));
    }
    return WD_OK;
}

wd_status builder_add_where(QueryBuilder *builder, const Json *at, wd_query *query,
                            const char *path, const char *comparison, const Json *value) {
    static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">=", "in"};
    Call *call = builder->call;
    wd_where where = {.comparison = WD_EQUAL};
    const Field *field = NULL;
    TRY(read_field_path(call, at, path, &where.component, &field));
    while (where.comparison <= WD_IN && strcmp(signs[where.comparison], comparison) != 0) {
        where.comparison++;
    }
    if (where.comparison > WD_IN) {
        return call_fail(call, at, WD_INVALID_QUERY,
                         "no comparison \"%.20s\": there are == != < <= > >= and in", comparison);
    }
    where.field = field->name[0] ? field->name : NULL;
    wd_status status = read_operands(call, field, value, &where);
    if (status == WD_INVALID_VALUE) status = call->failure->error.status = WD_INVALID_QUERY;
    TRY(status);
    return builder_add(builder, at, query, (wd_term){.where = &where});
}

wd_status builder_set_exclusive(QueryBuilder *builder, const Json *at, wd_query *query) {
    query->exclusive = true;
    if (!builder->call->grant->components) return WD_OK;
    return call_fail(builder->call, at, WD_FORBIDDEN,
                     "\"exclusive\" would tell of components that this token may not see");
}

static wd_status check_star_alone(QueryBuilder *builder, const Json *at, const wd_query *query) {
    if (!query->star || !query->join_count) return WD_OK;
    return call_fail(builder->call, at, WD_INVALID_QUERY,
                     "* brings components only; name them to have a join beside them");
}

wd_status builder_set_star(QueryBuilder *builder, const Json *at, wd_query *query) {
    query->star = true;
    if (!query->visible) query->visible = names_copy(builder->call->grant->components);
    return check_star_alone(builder, at, query);
}

wd_status builder_open_join(QueryBuilder *builder, const Json *at, wd_query *query,
                            const char *name, wd_join join, wd_query **joined) {
    TRY(builder_count_term(builder, at));
    TRY(check_slot_name(builder, at, query, name));
    if (++builder->depth > MAX_JOIN_DEPTH) {
        return call_fail(builder->call, at, WD_LIMIT_EXCEEDED, "joins nest at most %d deep",
                         MAX_JOIN_DEPTH);
    }
    *joined = query_new(query->world, name);
    TRY(call_core(builder->call, at,
                  query_add(query, &(wd_term){.join = &join, .name = name}, *joined)));
    TRY(call_scope_query(builder->call, *joined));
    return check_star_alone(builder, at, query);
}

void builder_close_join(QueryBuilder *builder) {
    builder->depth--;
}

wd_status build_query(QueryBuilder *builder, const Json *json, wd_query *query) {
    TRY(expect_type(builder->call, json, WD_INVALID_QUERY, IS_STRING | IS_OBJECT));
    return (json->type == JSON_STRING ? build_from_text : build_from_spec)(builder, json, query);
}

wd_status compile_query(Call *call, const Json *json, wd_query **query) {
    wd_query *built = query_new(call->world, NULL);
    wd_status status = call_scope_query(call, built);
    if (status == WD_OK) status = build_query(&(QueryBuilder){call}, json, built);
    if (status == WD_OK) {
        *query = built;
    } else {
        wd_query_destroy(built);
    }
    return status;
}

wd_status compile_source(Call *call, const char *source, wd_query **query) {
    JsonDocument document = {0};
    size_t size = strlen(source);
    const Json *json = json_parse(&document, arena_text(call->arena, source, size), size);
    wd_status status = compile_query(call, json, query);
    json_free(&document);
    call->failure->at = NULL;
    return status;
}

// A registered query outlives a migration if its source still makes sense.
static wd_status recompile(Call *call, const Json *id, Registered *registered) {
    wd_query *query = NULL;
    wd_status status = compile_source(call, registered->source, &query);
    if (status != WD_OK) {
        call->failure->at = id;
        return status;
    }
    wd_query_destroy(registered->query);
    registered->query = query;
    return WD_OK;
}

static wd_status find_registered(Call *call, const Json *id, wd_query **query) {
    const MapEntry *entry = find_by_id(&call->session->queries, id);
    Registered *registered = entry ? entry->pointer : NULL;
    if (!registered || registered->epoch != call->hosted->epoch) {
        return call_fail(call, id, WD_UNKNOWN_QUERY,
                         "this connection has no query %.*s in world \"%s\"",
                         (int)MIN(id->size, 40), id->text, call->hosted->name);
    }
    if (query_stale_component(registered->query)) TRY(recompile(call, id, registered));
    *query = registered->query;
    return WD_OK;
}

wd_status find_query(Call *call, const Json *json, wd_query **query) {
    if (json->type == JSON_NUMBER) return find_registered(call, json, query);
    TRY(compile_query(call, json, query));
    vector_push(&call->queries, *query);
    return WD_OK;
}

wd_status read_query(Call *call, const Json *json, wd_query **query) {
    TRY(find_query(call, json, query));
    return call_core(call, json, query_prepare(*query));
}

wd_status check_kept_query(Call *call, const Json *json) {
    enum { MAX_KEPT_BYTES = 256 << 10 };
    if (json->span + json_text_bytes(json) <= MAX_KEPT_BYTES) return WD_OK;
    return call_fail(call, json, WD_LIMIT_EXCEEDED,
                     "a query that is registered or streamed is at most %d bytes", MAX_KEPT_BYTES);
}
