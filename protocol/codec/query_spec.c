// A query as a JSON object.
#include "protocol/codec/query_builder.h"

#include <math.h>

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
    if (json_member(slot, "join") || json_member(slot, "cross"))
        return add_join(builder, key, query);
    TRY(read_members(builder->decoder->failure, slot, WD_INVALID_QUERY,
                     (Member[]){{"read", IS_STRING, &read},
                                {"write", IS_STRING, &write},
                                {"optional", IS_STRING, &optional},
                                {"join", IS_ANY, &other},
                                {"cross", IS_ANY, &other},
                                {0}}));
    if (slot->size != 1) {
        return fail(builder->decoder->failure, slot, WD_INVALID_QUERY,
                    "a slot has one of \"read\", \"write\", \"optional\", \"join\" and "
                    "\"cross\"");
    }
    wd_term term = {.name = key->text};
    TRY(read_name(builder, slot + 2, read ? &term.read : write ? &term.write : &term.optional));
    return builder_add(builder, key, query, term);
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

static wd_status read_filter(QueryBuilder *builder, const Json *json, wd_filter *filter) {
    Decoder *decoder = builder->decoder;
    *filter = (wd_filter){WD_HAS};
    TRY(builder_count_term(builder, json));
    TRY(expect_type(decoder->failure, json, WD_INVALID_QUERY, IS_STRING | IS_OBJECT));
    if (json->type == JSON_STRING) return read_name(builder, json, &filter->component);
    const Json *all = NULL, *any = NULL, *none = NULL, *either = NULL, *negated = NULL;
    TRY(read_members(decoder->failure, json, WD_INVALID_QUERY,
                     (Member[]){{"all", IS_LIST, &all},
                                {"any", IS_LIST, &any},
                                {"none", IS_LIST, &none},
                                {"xor", IS_LIST, &either},
                                {"not", IS_STRING | IS_OBJECT, &negated},
                                {0}}));
    if (json->size != 1) {
        return fail(decoder->failure, json, WD_INVALID_QUERY,
                    "a filter has one of \"all\", \"any\", \"none\", \"xor\" and \"not\"");
    }
    filter->logic = all ? WD_ALL : any ? WD_ANY : either ? WD_XOR : WD_NONE;
    filter->count = negated ? 1 : json[2].size;
    wd_filter *operands =
        arena_allocate(decoder->arena, MIN(filter->count, WD_MAX_TERMS) * sizeof *operands);
    filter->operands = operands;
    if (negated) return read_filter(builder, negated, operands);
    json_each (operand, json + 2) TRY(read_filter(builder, operand, operands++));
    return WD_OK;
}

static wd_status add_related(QueryBuilder *builder, const Json *links, wd_query *query) {
    json_each_key (key, links) {
        wd_related related = {0};
        TRY(read_name(builder, key, &related.relation));
        TRY(read_entity(builder->decoder, key + 1, WD_INVALID_QUERY, &related.target));
        TRY(builder_add(builder, key, query, (wd_term){.related = &related}));
    }
    return WD_OK;
}

static wd_status add_where(QueryBuilder *builder, const Json *clauses, wd_query *query) {
    json_each (clause, clauses) {
        if (clause->type != JSON_ARRAY || clause->size != 3 || clause[1].type != JSON_STRING ||
            clause[2].type != JSON_STRING) {
            return fail(builder->decoder->failure, clause, WD_INVALID_QUERY,
                        "expected a field, a comparison and a value: [\"Stats.hp\", \"<\", 10]");
        }
        TRY(builder_add_where(builder, clause, query, clause[1].text, clause[2].text, clause + 3));
    }
    return WD_OK;
}

// Every list of a region must be as long as the first.
static wd_status check_dimensions(Decoder *decoder, const Json *list, wd_within *within) {
    if (!list->size || list->size > 3 || (within->dimensions && within->dimensions != list->size)) {
        return fail(decoder->failure, list, WD_INVALID_QUERY,
                    "a region has 1 to 3 axes, and a coordinate for each");
    }
    within->dimensions = list->size;
    return WD_OK;
}

static wd_status read_coordinate(Decoder *decoder, const Json *json, double *coordinate) {
    TRY(expect_type(decoder->failure, json, WD_INVALID_QUERY, IS_NUMBER));
    *coordinate = json_double(json);
    if (isfinite(*coordinate)) return WD_OK;
    return fail(decoder->failure, json, WD_INVALID_QUERY, "this number is too large");
}

static wd_status read_point(Decoder *decoder, const Json *list, wd_within *within, double *point) {
    if (!list) return WD_OK;
    TRY(check_dimensions(decoder, list, within));
    json_each (item, list) TRY(read_coordinate(decoder, item, point++));
    return WD_OK;
}

wd_status read_within(Decoder *decoder, const Json *json, wd_within *within) {
    const Json *component = NULL, *axes = NULL, *center = NULL, *around = NULL, *radius = NULL;
    const Json *min = NULL, *max = NULL;
    TRY(read_members(decoder->failure, json, WD_INVALID_QUERY,
                     (Member[]){{"component", IS_STRING, &component, true},
                                {"axes", IS_LIST, &axes},
                                {"center", IS_LIST, &center},
                                {"around", IS_ENTITY, &around},
                                {"radius", IS_NUMBER, &radius},
                                {"min", IS_LIST, &min},
                                {"max", IS_LIST, &max},
                                {0}}));
    *within = (wd_within){.box = min && max};
    bool ball = radius && (center || around);
    if ((!ball && !within->box) || json->size != 3u + (axes != NULL)) {
        return fail(decoder->failure, json, WD_INVALID_QUERY,
                    "a region has \"center\" and \"radius\", \"around\" and \"radius\", or "
                    "\"min\" and \"max\"");
    }
    TRY(read_component(decoder, component, WD_INVALID_QUERY, &within->component));
    TRY(read_point(decoder, center, within, within->center));
    TRY(read_point(decoder, min, within, within->min));
    TRY(read_point(decoder, max, within, within->max));
    if (radius) TRY(read_coordinate(decoder, radius, &within->radius));
    if (around) TRY(read_entity(decoder, around, WD_INVALID_QUERY, &within->around));
    if (!axes && within->dimensions == 1) {
        return fail(decoder->failure, json, WD_INVALID_QUERY,
                    "a region of one axis names it in \"axes\"");
    }
    if (!axes) return WD_OK;
    TRY(check_dimensions(decoder, axes, within));
    const char **name = within->axes;
    json_each (axis, axes) {
        TRY(expect_type(decoder->failure, axis, WD_INVALID_QUERY, IS_STRING));
        *name++ = axis->text;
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
                                {"filter", IS_STRING | IS_OBJECT, &filter},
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
    if (filter) {
        wd_filter logic;
        TRY(read_filter(builder, filter, &logic));
        TRY(builder_add(builder, filter, query, (wd_term){.filter = &logic}));
    }
    if (related) TRY(add_related(builder, related, query));
    if (where) TRY(add_where(builder, where, query));
    if (!within) return WD_OK;
    wd_within region;
    TRY(read_within(builder->decoder, within, &region));
    return builder_add(builder, within, query, (wd_term){.within = &region});
}
