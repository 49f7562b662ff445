// The tests of a text query, and the logic over them.
#include "protocol/codec/query_text.h"

// It lasts until the next one is read.
static wd_status read_literal(Parser *parser, const char *what, const Json **value) {
    size_t used = 0;
    peek(parser);
    *value =
        json_parse_prefix(&parser->literal, parser->at, (size_t)(parser->end - parser->at), &used);
    if (!*value || parser->literal.depth > 1) return expected(parser, what);
    parser->token = parser->at;
    parser->at += used;
    return WD_OK;
}

static bool is_at_named(Parser *parser) {
    return peek(parser) == '@' || *parser->at == '$';
}

// An entity, as it would stand in a spec.
static wd_status read_entity_literal(Parser *parser, Json *entity) {
    const Json *literal = NULL;
    if (peek(parser) == '$') {
        parser->token = parser->at;
        *entity = (Json){"$self", 5, 1, JSON_STRING};
        return expect(parser, "$self", "$self");
    }
    if (accept(parser, "@") && is_digit(*parser->at)) { // JSON would not stop before a path.
        size_t size = strspn(parser->token = parser->at, "0123456789");
        *entity = (Json){arena_text(parser->decoder->arena, parser->at, size), (uint32_t)size, 1,
                         JSON_NUMBER};
        parser->at += size;
        return WD_OK;
    }
    TRY(read_literal(parser, "an id, or a name in quotes", &literal));
    TRY(expect_type(parser->decoder->failure, literal, WD_INVALID_QUERY, IS_ENTITY));
    *entity = *literal;
    return WD_OK;
}

static wd_status read_live_entity(Parser *parser, wd_entity *entity) {
    Json literal;
    TRY(read_entity_literal(parser, &literal));
    return read_entity(parser->decoder, &literal, WD_INVALID_QUERY, entity);
}

static wd_status push(Parser *parser, wd_query *query, wd_predicate leaf) {
    return builder_push(parser->builder, NULL, query, &leaf);
}

// What follows the component: an entity or a point, and the radius.
static wd_status read_ball(Parser *parser, wd_within *within, const char *what) {
    double numbers[4] = {0};
    size_t count = 0;
    Json first = {0};
    TRY(expect(parser, ",", what));
    if (is_at_named(parser) || *parser->at == '"') {
        TRY(read_live_entity(parser, &within->around));
        TRY(expect(parser, ",", "a comma, and then a radius"));
    }
    do {
        const Json *number = NULL;
        TRY(read_literal(parser, "a number", &number));
        TRY(expect_type(parser->decoder->failure, number, WD_INVALID_QUERY, IS_NUMBER));
        if (!count) first = *number;
        numbers[count++] = json_double(number);
    } while (!within->around && count < 4 && accept(parser, ","));
    within->radius = numbers[count - 1];
    if (within->around) return WD_OK;
    if (count == 2 && json_id(&first))
        return read_entity(parser->decoder, &first, WD_INVALID_QUERY, &within->around);
    if (count < 3) return expected(parser, what);
    within->dimensions = count - 1;
    memcpy(within->center, numbers, within->dimensions * sizeof *numbers);
    return WD_OK;
}

static wd_status read_region(Parser *parser, wd_query *query, bool geo) {
    wd_region region = {.geo = geo};
    const char *start = parser->token;
    TRY(read_name(parser, &region.within.component));
    TRY(read_ball(parser, &region.within,
                  geo ? "a longitude and a latitude, or an entity; then metres"
                      : "a center of two or three numbers, or an entity; then a radius"));
    TRY(expect(parser, ")", "a closing parenthesis"));
    parser->token = start;
    return push(parser, query, (wd_predicate){.within = &region});
}

// What follows `name(`.
static wd_status read_call(Parser *parser, wd_query *query, const char *name) {
    if (strcmp(name, "within") == 0) return read_region(parser, query, false);
    // A relation may have this name, and is followed by an entity instead.
    if (strcmp(name, "within_geo") == 0 && word_length(parser))
        return read_region(parser, query, true);
    wd_related related = {0};
    TRY(find_component(parser->decoder, NULL, name, &related.relation));
    TRY(read_live_entity(parser, &related.target));
    TRY(expect(parser, ")", "a closing parenthesis"));
    return push(parser, query, (wd_predicate){.related = &related});
}

static bool accept_word(Parser *parser, const char *word) {
    return word_length(parser) == strlen(word) && accept(parser, word);
}

const char *accept_comparison(Parser *parser) {
    static const char *const signs[] = {"==", "!=", "<=", ">=", "<", ">"};
    static const char *const words[] = {"in", "contains", "starts_with"};
    for (size_t index = 0; index < COUNT_OF(signs); index++) {
        if (accept(parser, signs[index])) return signs[index];
    }
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        if (accept_word(parser, words[index])) return words[index];
    }
    char *start = parser->at;
    if (accept_word(parser, "not") && accept_word(parser, "in")) return "not in";
    parser->at = start;
    return NULL;
}

static wd_status read_comparison(Parser *parser, wd_query *query, const char *word,
                                 const char *sign) {
    Decoder *decoder = parser->decoder;
    Comparison comparison;
    const Json *value = NULL;
    Json entity;
    TRY(read_comparison_start(decoder, NULL, word, sign, &comparison));
    if (!is_at_named(parser)) {
        TRY(read_literal(parser, "a value, and not another field; text goes in double quotes",
                         &value));
        return builder_push_value(parser->builder, NULL, query, &comparison, value);
    }
    TRY(read_entity_literal(parser, &entity));
    if (*parser->at != '.') {
        if (comparison.field->type != WD_ENTITY)
            return expected(parser, "a dot and a field, as in $self.Team");
        return builder_push_value(parser->builder, NULL, query, &comparison, &entity);
    }
    wd_predicate leaf = {.where = &comparison.where};
    TRY(read_entity(decoder, &entity, WD_INVALID_QUERY, &leaf.of));
    parser->at++;
    TRY(read_word(parser, &word));
    TRY(find_path(decoder, NULL, word, &leaf.path));
    return push(parser, query, leaf);
}

static wd_status read_worded_test(Parser *parser, wd_query *query) {
    const char *word = NULL, *sign = NULL;
    wd_component component = 0;
    TRY(read_word(parser, &word));
    if (is_at_arrow(parser) || (is_lifecycle(word) && peek(parser) == '(')) {
        return fail(parser->decoder->failure, NULL, WD_INVALID_QUERY,
                    "%s cannot stand after | or !, or in a group",
                    is_at_arrow(parser) ? "a join" : word);
    }
    if (accept(parser, "(")) return read_call(parser, query, word);
    if ((sign = accept_comparison(parser))) return read_comparison(parser, query, word, sign);
    if (strchr(word, '.')) return expected(parser, "a comparison, such as == or <");
    TRY(find_component(parser->decoder, NULL, word, &component));
    return push(parser, query, (wd_predicate){.has = component});
}

// What follows the opening parenthesis.
static wd_status read_group(Parser *parser, wd_query *query) {
    size_t count = 0;
    do {
        TRY(read_any(parser, query));
        count++;
    } while (accept(parser, ","));
    TRY(expect(parser, ")", "a comma or a closing parenthesis"));
    return filter_combine(query, WD_ALL, count);
}

static wd_status read_test(Parser *parser, wd_query *query) {
    wd_predicate leaf = {0};
    if (accept(parser, "(")) {
        TRY(builder_count_term(parser->builder, NULL));
        return read_group(parser, query);
    }
    if (accept(parser, "!")) {
        TRY(builder_count_term(parser->builder, NULL));
        TRY(read_test(parser, query));
        return filter_combine(query, WD_NONE, 1);
    }
    if (accept(parser, "+")) {
        TRY(read_name(parser, &leaf.has));
    } else if (is_at_named(parser)) {
        TRY(read_live_entity(parser, &leaf.is));
    } else {
        return read_worded_test(parser, query);
    }
    return push(parser, query, leaf);
}

wd_status read_any(Parser *parser, wd_query *query) {
    size_t count = 0;
    do {
        if (count && peek(parser) == '|') return expected(parser, "a term; \"or\" is a single |");
        TRY(read_test(parser, query));
        count++;
    } while (accept(parser, "|"));
    return count > 1 ? filter_combine(query, WD_ANY, count) : WD_OK;
}
