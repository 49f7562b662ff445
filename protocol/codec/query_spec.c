// A query as a JSON object.
#include "protocol/codec/query_builder.h"
#include "protocol/codec/region.h"

enum { IS_FILTER = IS_STRING | IS_LIST | IS_OBJECT };

static wd_status read_name(QueryBuilder *builder, const Json *name, wd_component *component) {
    return read_component(builder->decoder, name, WD_INVALID_QUERY, component);
}

static wd_status add_join(QueryBuilder *builder, const Json *key, wd_query *query) {
    const Json *relation = NULL, *cross = NULL, *inner = NULL, *reverse = NULL, *optional = NULL;
    Member by_relation[] = {{"join", IS_STRING, &relation},
                            {"query", IS_OBJECT | IS_STRING, &inner},
                            {"reverse", IS_BOOL, &reverse},
                            {"optional", IS_BOOL, &optional},
                            {0}};
    Member crossing[] = {
        {"cross", IS_OBJECT | IS_STRING, &cross}, {"optional", IS_BOOL, &optional}, {0}};
    TRY(read_members(builder->decoder->failure, key + 1, WD_INVALID_QUERY,
                     json_member(key + 1, "join") ? by_relation : crossing));
    wd_join join = {.reverse = json_is_true(reverse), .optional = json_is_true(optional)};
    if (relation) TRY(read_name(builder, relation, &join.relation));
    wd_query *joined = NULL;
    TRY(builder_open_join(builder, key, query, key->text, join, &joined));
    if (cross || inner) TRY(build_query(builder, cross ? cross : inner, joined));
    builder_close_join(builder);
    return WD_OK;
}

static wd_status add_slot(QueryBuilder *builder, const Json *key, wd_query *query) {
    const Json *slot = key + 1, *read = NULL, *write = NULL, *optional = NULL, *other = NULL;
    const Json *fields = NULL;
    if (json_member(slot, "join") || json_member(slot, "cross"))
        return add_join(builder, key, query);
    TRY(read_members(builder->decoder->failure, slot, WD_INVALID_QUERY,
                     (Member[]){{"read", IS_STRING, &read},
                                {"write", IS_STRING, &write},
                                {"optional", IS_STRING, &optional},
                                {"fields", IS_LIST, &fields},
                                {"join", IS_ANY, &other},
                                {"cross", IS_ANY, &other},
                                {0}}));
    if (slot->size != 1u + (fields != NULL)) {
        return fail(builder->decoder->failure, slot, WD_INVALID_QUERY,
                    "a slot has one of \"read\", \"write\", \"optional\", \"join\" and "
                    "\"cross\"");
    }
    wd_term term = {.name = key->text};
    wd_component *component = read ? &term.read : write ? &term.write : &term.optional;
    TRY(read_name(builder, read ? read : write ? write : optional, component));
    if (!fields) return builder_add(builder, key, query, term);
    if (!fields->size)
        return fail(builder->decoder->failure, fields, WD_INVALID_QUERY, "name at least one field");
    json_each (field, fields) {
        TRY(expect_type(builder->decoder->failure, field, WD_INVALID_QUERY, IS_STRING));
        TRY(builder_add_field(builder, field, query, term, field->text));
    }
    return WD_OK;
}

// A term for each name in the list. `member` is the offset of the wd_term member to set.
static wd_status add_each(QueryBuilder *builder, const Json *list, wd_query *query, size_t member) {
    if (!list) return WD_OK;
    json_each (name, list) {
        wd_term term = {0};
        TRY(read_name(builder, name, (wd_component *)((char *)&term + member)));
        TRY(builder_add(builder, name, query, term));
    }
    return WD_OK;
}

static wd_status add_select(QueryBuilder *builder, const Json *select, wd_query *query) {
    if (json_is(select, "*")) return builder_set_star(builder, select, query);
    if (select->type == JSON_ARRAY)
        return add_each(builder, select, query, offsetof(wd_term, read));
    if (select->type != JSON_OBJECT) {
        return fail(builder->decoder->failure, select, WD_INVALID_QUERY,
                    "\"select\" is an object of slots, a list of components, or \"*\"");
    }
    json_each_key (key, select) TRY(add_slot(builder, key, query));
    return WD_OK;
}

// Each of the push_ functions adds one tree to the query's filters.

static wd_status push_condition(QueryBuilder *builder, const Json *clause, wd_query *query) {
    Decoder *decoder = builder->decoder;
    if (clause->type != JSON_ARRAY || clause->size != 3 || clause[1].type != JSON_STRING ||
        clause[2].type != JSON_STRING) {
        return fail(decoder->failure, clause, WD_INVALID_QUERY,
                    "expected a field, a comparison and a value: [\"Stats.hp\", \"<\", 10]");
    }
    Comparison comparison;
    const Json *value = clause + 3, *of = NULL, *path = NULL;
    TRY(read_comparison_start(decoder, clause, clause[1].text, clause[2].text, &comparison));
    if (value->type != JSON_OBJECT)
        return builder_push_value(builder, clause, query, &comparison, value);
    wd_predicate leaf = {.where = &comparison.where};
    TRY(read_members(
        decoder->failure, value, WD_INVALID_QUERY,
        (Member[]){{"of", IS_ENTITY, &of, true}, {"path", IS_STRING, &path, true}, {0}}));
    TRY(read_entity(decoder, of, WD_INVALID_QUERY, &leaf.of));
    TRY(read_path(decoder, path, WD_INVALID_QUERY, &leaf.path));
    return builder_push(builder, clause, query, &leaf);
}

static wd_status push_within(QueryBuilder *builder, const Json *within, wd_query *query) {
    wd_region region;
    TRY(read_within(builder->decoder, within, &region));
    return builder_push(builder, within, query, &(wd_predicate){.within = &region});
}

static wd_status push_link(QueryBuilder *builder, const Json *key, wd_query *query) {
    wd_related related = {0};
    TRY(read_name(builder, key, &related.relation));
    TRY(read_entity(builder->decoder, key + 1, WD_INVALID_QUERY, &related.target));
    return builder_push(builder, key, query, &(wd_predicate){.related = &related});
}

static wd_status push_links(QueryBuilder *builder, const Json *links, wd_query *query) {
    if (links->size != 1) TRY(builder_count_term(builder, links));
    json_each_key (key, links) TRY(push_link(builder, key, query));
    return links->size == 1 ? WD_OK : filter_combine(query, WD_ALL, links->size);
}

static wd_status push_filter(QueryBuilder *builder, const Json *json, wd_query *query) {
    Decoder *decoder = builder->decoder;
    wd_predicate leaf = {0};
    TRY(expect_type(decoder->failure, json, WD_INVALID_QUERY, IS_FILTER));
    if (json->type == JSON_ARRAY) return push_condition(builder, json, query);
    if (json->type == JSON_STRING) {
        TRY(read_name(builder, json, &leaf.has));
        return builder_push(builder, json, query, &leaf);
    }
    const Json *all = NULL, *any = NULL, *none = NULL, *either = NULL, *negated = NULL;
    const Json *within = NULL, *related = NULL, *is = NULL;
    TRY(read_members(decoder->failure, json, WD_INVALID_QUERY,
                     (Member[]){{"all", IS_LIST, &all},
                                {"any", IS_LIST, &any},
                                {"none", IS_LIST, &none},
                                {"xor", IS_LIST, &either},
                                {"not", IS_FILTER, &negated},
                                {"within", IS_OBJECT, &within},
                                {"related", IS_OBJECT, &related},
                                {"is", IS_ENTITY, &is},
                                {0}}));
    if (json->size != 1) {
        return fail(decoder->failure, json, WD_INVALID_QUERY,
                    "a filter has one of \"all\", \"any\", \"none\", \"xor\", \"not\", "
                    "\"within\", \"related\" and \"is\"");
    }
    if (within) return push_within(builder, within, query);
    if (related) return push_links(builder, related, query);
    if (is) {
        TRY(read_entity(decoder, is, WD_INVALID_QUERY, &leaf.is));
        return builder_push(builder, is, query, &leaf);
    }
    TRY(builder_count_term(builder, json));
    if (negated) {
        TRY(push_filter(builder, negated, query));
        return filter_combine(query, WD_NONE, 1);
    }
    json_each (operand, json + 2) TRY(push_filter(builder, operand, query));
    wd_logic logic = all ? WD_ALL : any ? WD_ANY : either ? WD_XOR : WD_NONE;
    return decoder_check(decoder, json, filter_combine(query, logic, json[2].size));
}

static wd_status add_filter(QueryBuilder *builder, const Json *filter, wd_query *query) {
    TRY(push_filter(builder, filter, query));
    // As terms, a region could be moved and a relation would count for `exclusive`.
    if (filter->type == JSON_ARRAY || json_member(filter, "is")) filter_lift(query);
    return WD_OK;
}

static wd_status add_related(QueryBuilder *builder, const Json *links, wd_query *query) {
    json_each_key (key, links) {
        TRY(push_link(builder, key, query));
        filter_lift(query);
    }
    return WD_OK;
}

static wd_status add_where(QueryBuilder *builder, const Json *clauses, wd_query *query) {
    json_each (clause, clauses) {
        TRY(push_condition(builder, clause, query));
        filter_lift(query);
    }
    return WD_OK;
}

wd_status build_from_spec(QueryBuilder *builder, const Json *spec, wd_query *query) {
    const Json *select = NULL, *with = NULL, *without = NULL, *exclusive = NULL, *filter = NULL;
    const Json *related = NULL, *added = NULL, *changed = NULL, *removed = NULL, *where = NULL;
    const Json *within = NULL;
    TRY(read_members(builder->decoder->failure, spec, WD_INVALID_QUERY,
                     (Member[]){{"select", IS_ANY, &select},
                                {"with", IS_LIST, &with},
                                {"without", IS_LIST, &without},
                                {"exclusive", IS_BOOL, &exclusive},
                                {"filter", IS_FILTER, &filter},
                                {"related", IS_OBJECT, &related},
                                {"added", IS_LIST, &added},
                                {"changed", IS_LIST, &changed},
                                {"removed", IS_LIST, &removed},
                                {"where", IS_LIST, &where},
                                {"within", IS_OBJECT, &within},
                                {0}}));
    if (select) TRY(add_select(builder, select, query));
    TRY(add_each(builder, with, query, offsetof(wd_term, with)));
    TRY(add_each(builder, without, query, offsetof(wd_term, without)));
    TRY(add_each(builder, added, query, offsetof(wd_term, added)));
    TRY(add_each(builder, changed, query, offsetof(wd_term, changed)));
    TRY(add_each(builder, removed, query, offsetof(wd_term, removed)));
    if (json_is_true(exclusive)) TRY(builder_set_exclusive(builder, exclusive, query));
    if (filter) TRY(add_filter(builder, filter, query));
    if (related) TRY(add_related(builder, related, query));
    if (where) TRY(add_where(builder, where, query));
    if (!within) return WD_OK;
    TRY(push_within(builder, within, query));
    filter_lift(query);
    return WD_OK;
}
