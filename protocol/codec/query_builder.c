#include "protocol/codec/query_builder.h"

#include "protocol/codec/decode.h"
#include "protocol/json/write.h"

wd_status builder_count_term(QueryBuilder *builder, const Json *at) {
    if (++builder->term_count <= WD_MAX_TERMS) return WD_OK;
    return fail(builder->decoder->failure, at, WD_LIMIT_EXCEEDED, "a query has at most %d terms",
                WD_MAX_TERMS);
}

static wd_status check_slot_name(QueryBuilder *builder, const Json *at, const wd_query *query,
                                 const char *name) {
    enum { MAX_SLOT_NAME_BYTES = 256 };
    if (strlen(name) > MAX_SLOT_NAME_BYTES) {
        return fail(builder->decoder->failure, at, WD_LIMIT_EXCEEDED,
                    "a slot's name is at most %d bytes", MAX_SLOT_NAME_BYTES);
    }
    vector_each (slot, &query->slots) {
        if (strcmp(slot->name, name) != 0) continue;
        return fail(builder->decoder->failure, at, WD_INVALID_QUERY,
                    "two slots are named \"%.80s\"", name);
    }
    return WD_OK;
}

wd_status builder_add(QueryBuilder *builder, const Json *at, wd_query *query, wd_term term) {
    TRY(builder_count_term(builder, at));
    wd_component slot = term.read | term.write | term.optional;
    if (slot && !term.name) term.name = wd_component_name(query->world, slot);
    if (slot) TRY(check_slot_name(builder, at, query, term.name));
    return decoder_check(builder->decoder, at, query_add(query, &term, NULL));
}

wd_status builder_add_field(QueryBuilder *builder, const Json *at, wd_query *query, wd_term term,
                            const char *field) {
    wd_component component = term.read | term.write | term.optional;
    const Schema *schema = world_schema(query->world, component);
    const char *name = term.name ? term.name : schema->name;
    Access access = term.read ? ACCESS_READ : term.write ? ACCESS_WRITE : ACCESS_OPTIONAL;
    QuerySlot *slot = NULL;
    if (schema->kind != SCHEMA_RECORD) {
        return decoder_check(builder->decoder, at,
                             fail_unknown_field(query->world, WD_INVALID_QUERY, schema, field));
    }
    vector_each (each, &query->slots) {
        if (each->fields && each->access == access && !strcmp(each->name, name)) slot = each;
    }
    TRY(slot ? builder_count_term(builder, at) : builder_add(builder, at, query, term));
    if (!slot) slot = &vector_last(&query->slots);
    return decoder_check(builder->decoder, at, query_select_field(query, slot, field));
}

wd_status find_path(Decoder *decoder, const Json *at, const char *text, wd_path *path) {
    const char *dot = strchr(text, '.');
    path->field = dot ? dot + 1 : NULL;
    return find_component(decoder, at,
                          dot ? arena_text(decoder->arena, text, (size_t)(dot - text)) : text,
                          &path->component);
}

wd_status read_path(Decoder *decoder, const Json *text, wd_status status, wd_path *path) {
    TRY(expect_type(decoder->failure, text, status, IS_STRING));
    return find_path(decoder, text, text->text, path);
}

wd_status read_comparison_start(Decoder *decoder, const Json *at, const char *text,
                                const char *sign, Comparison *comparison) {
    static const char *const signs[] = {[WD_EQUAL] = "==",
                                        [WD_NOT_EQUAL] = "!=",
                                        [WD_LESS] = "<",
                                        [WD_LESS_OR_EQUAL] = "<=",
                                        [WD_GREATER] = ">",
                                        [WD_GREATER_OR_EQUAL] = ">=",
                                        [WD_IN] = "in",
                                        [WD_NOT_IN] = "not in",
                                        [WD_CONTAINS] = "contains",
                                        [WD_STARTS_WITH] = "starts_with"};
    wd_path named;
    Path path;
    wd_comparison kind = WD_EQUAL;
    TRY(find_path(decoder, at, text, &named));
    TRY(decoder_check(decoder, at, path_init(decoder->world, &path, named)));
    while (kind < COUNT_OF(signs) && strcmp(signs[kind], sign) != 0) kind++;
    *comparison = (Comparison){{named.component, named.field, kind}, path.field};
    if (kind < COUNT_OF(signs))
        return decoder_check(decoder, at, condition_check_path(decoder->world, path, kind));
    return fail(
        decoder->failure, at, WD_INVALID_QUERY,
        "no comparison \"%.20s\": there are == != < <= > >=, in, not in, contains and starts_with",
        sign);
}

wd_status builder_push(QueryBuilder *builder, const Json *at, wd_query *query,
                       const wd_predicate *leaf) {
    TRY(builder_count_term(builder, at));
    return decoder_check(builder->decoder, at, filter_push(query, leaf));
}

static wd_status read_operands(Decoder *decoder, const Field *field, const Json *value,
                               wd_where *where) {
    bool list = where->comparison == WD_IN || where->comparison == WD_NOT_IN;
    if (list) TRY(expect_type(decoder->failure, value, WD_INVALID_VALUE, IS_LIST));
    where->count = list ? value->size : 1;
    TRY(decoder_check(decoder, value, condition_check_count(decoder->world, where->count)));
    char *operand = arena_allocate(decoder->arena, where->count * field->size);
    where->value = operand;
    const Json *item = value + list;
    for (size_t index = 0; index < where->count; index++, item += item->span) {
        TRY(decode_field(decoder, field, item, operand + index * field->size));
    }
    return WD_OK;
}

wd_status builder_push_value(QueryBuilder *builder, const Json *at, wd_query *query,
                             Comparison *comparison, const Json *value) {
    Decoder *decoder = builder->decoder;
    wd_status status = read_operands(decoder, comparison->field, value, &comparison->where);
    if (status == WD_INVALID_VALUE) status = decoder->failure->error.status = WD_INVALID_QUERY;
    TRY(status);
    return builder_push(builder, at, query, &(wd_predicate){.where = &comparison->where});
}

wd_status builder_set_exclusive(QueryBuilder *builder, const Json *at, wd_query *query) {
    query->exclusive = true;
    if (!builder->decoder->visibility->components) return WD_OK;
    return fail(builder->decoder->failure, at, WD_FORBIDDEN,
                "\"exclusive\" would tell of components that this token may not see");
}

static wd_status check_star_alone(QueryBuilder *builder, const Json *at, const wd_query *query) {
    if (!query->star || !query->join_count) return WD_OK;
    return fail(builder->decoder->failure, at, WD_INVALID_QUERY,
                "* brings components only; name them to have a join beside them");
}

wd_status builder_set_star(QueryBuilder *builder, const Json *at, wd_query *query) {
    query_select_all(query, builder->decoder->visibility);
    return check_star_alone(builder, at, query);
}

static wd_status restrict_query(Decoder *decoder, wd_query *query) {
    TRY(decoder_pay_for_scope(decoder));
    if (query_restrict(query, decoder->visibility) == WD_OK) return WD_OK;
    return fail(decoder->failure, NULL, WD_FORBIDDEN,
                "the component of this token's scope is not defined, or was altered");
}

wd_status builder_open_join(QueryBuilder *builder, const Json *at, wd_query *query,
                            const char *name, wd_join join, wd_query **joined) {
    TRY(builder_count_term(builder, at));
    TRY(check_slot_name(builder, at, query, name));
    if (++builder->depth > MAX_JOIN_DEPTH) {
        return fail(builder->decoder->failure, at, WD_LIMIT_EXCEEDED, "joins nest at most %d deep",
                    MAX_JOIN_DEPTH);
    }
    *joined = query_new(query->world, name);
    wd_status status = restrict_query(builder->decoder, *joined);
    if (status != WD_OK) {
        wd_query_destroy(*joined);
        return status;
    }
    TRY(decoder_check(builder->decoder, at,
                      query_add(query, &(wd_term){.join = &join, .name = name}, *joined)));
    return check_star_alone(builder, at, query);
}

void builder_close_join(QueryBuilder *builder) {
    builder->depth--;
}

wd_status build_query(QueryBuilder *builder, const Json *json, wd_query *query) {
    TRY(expect_type(builder->decoder->failure, json, WD_INVALID_QUERY, IS_STRING | IS_OBJECT));
    return (json->type == JSON_STRING ? build_from_text : build_from_spec)(builder, json, query);
}

wd_status compile_query(Decoder *decoder, const Json *json, wd_query **query) {
    wd_query *built = query_new(decoder->world, NULL);
    wd_status status = restrict_query(decoder, built);
    if (status == WD_OK) status = build_query(&(QueryBuilder){decoder}, json, built);
    if (status == WD_OK) {
        *query = built;
    } else {
        wd_query_destroy(built);
    }
    return status;
}

wd_status saved_query_compile(Decoder *decoder, const Json *json, SavedQuery *saved) {
    Map bindings = {0};
    decoder->bindings = &bindings;
    wd_status status = compile_query(decoder, json, &saved->query);
    decoder->bindings = NULL;
    if (status == WD_OK) {
        saved->source = kept_json_of(json, bindings);
    } else {
        map_free(&bindings);
    }
    return status;
}

wd_status compile_kept_query(Decoder *decoder, const Json *at, const KeptJson *source,
                             wd_query **query) {
    JsonDocument document = {0};
    const Json *json = kept_json_open(source, decoder, &document);
    wd_status status = json ? compile_query(decoder, json, query)
                            : fail(decoder->failure, at, WD_INVALID_QUERY, "this query is damaged");
    kept_json_close(decoder, &document);
    decoder->failure->at = at;
    return status;
}

wd_status saved_query_recompile(Decoder *decoder, const Json *at, SavedQuery *saved) {
    wd_query *query = NULL;
    TRY(compile_kept_query(decoder, at, &saved->source, &query));
    wd_query_destroy(saved->query);
    saved->query = query;
    return WD_OK;
}

wd_status saved_query_refresh(Decoder *decoder, const Json *at, SavedQuery *saved) {
    return query_stale_component(saved->query) ? saved_query_recompile(decoder, at, saved) : WD_OK;
}

void saved_query_free(SavedQuery *saved) {
    wd_query_destroy(saved->query);
    kept_json_free(&saved->source);
}

wd_status check_kept_query(Failure *failure, const Json *json) {
    enum { MAX_KEPT_BYTES = 256 << 10 };
    if (json->span + json_text_bytes(json) <= MAX_KEPT_BYTES) return WD_OK;
    return fail(failure, json, WD_LIMIT_EXCEEDED,
                "a query that is registered or streamed is at most %d bytes", MAX_KEPT_BYTES);
}
