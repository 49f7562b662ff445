// A query as text.
//
//     query = [term {"," term}]
//     term  = "*" | "exclusive" | "mut" C | "+" C | "!" C | ["?"] C [("->" | "<-") "(" query ")"]
//           | C "|" C {"|" C} | C ["." field] comparison value | C "(" entity ")"
//           | ("added" | "changed" | "removed") "(" C ")"
//           | "within" "(" C "," number "," number ["," number] "," radius ")"
//
// Values, entities and numbers are written as in JSON.
#include "protocol/codec/query_builder.h"

typedef struct Parser {
    QueryBuilder *builder;
    Decoder *decoder;
    char *at, *end;    // In a copy of the text, which the JSON parser writes on.
    const char *token; // Where a failure is said to be.
    JsonDocument literal;
} Parser;

static void skip_space(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
}

static bool accept(Parser *parser, const char *sign) {
    skip_space(parser);
    size_t length = strlen(sign);
    if (strncmp(parser->at, sign, length) != 0) return false;
    parser->at += length;
    return true;
}

static wd_status expected(Parser *parser, const char *what) {
    parser->token = parser->at;
    return fail(parser->decoder->failure, NULL, WD_INVALID_QUERY, "expected %s", what);
}

static wd_status expect(Parser *parser, const char *sign, const char *what) {
    return accept(parser, sign) ? WD_OK : expected(parser, what);
}

// Of the name that comes next, with its `.field` if it has one.
static size_t word_length(Parser *parser) {
    skip_space(parser);
    if (*parser->at >= '0' && *parser->at <= '9') return 0;
    return strspn(parser->at, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.");
}

static wd_status read_word(Parser *parser, const char **word) {
    size_t length = word_length(parser);
    *word = arena_text(parser->decoder->arena, parser->at, length);
    if (!length) return expected(parser, "a component");
    parser->token = parser->at;
    parser->at += length;
    return WD_OK;
}

static wd_status read_name(Parser *parser, wd_component *component) {
    const char *name = NULL;
    TRY(read_word(parser, &name));
    return find_component(parser->decoder, NULL, name, component);
}

// It lasts until the next one is read.
static wd_status read_literal(Parser *parser, const char *what, const Json **value) {
    skip_space(parser);
    size_t used = 0;
    *value =
        json_parse_prefix(&parser->literal, parser->at, (size_t)(parser->end - parser->at), &used);
    if (!*value || parser->literal.depth > 1) {
        expected(parser, what);
        return WD_INVALID_QUERY;
    }
    parser->token = parser->at;
    parser->at += used;
    return WD_OK;
}

static wd_status add(Parser *parser, wd_query *query, wd_term term) {
    return builder_add(parser->builder, NULL, query, term);
}

static wd_status read_within_term(Parser *parser, wd_query *query) {
    wd_within within = {0};
    const char *start = parser->token;
    double numbers[4] = {0};
    size_t count = 0;
    TRY(read_name(parser, &within.component));
    while (count < 4 && accept(parser, ",")) {
        const Json *number = NULL;
        TRY(read_literal(parser, "a number", &number));
        TRY(expect_type(parser->decoder->failure, number, WD_INVALID_QUERY, IS_NUMBER));
        numbers[count++] = json_double(number);
    }
    if (count < 3) return expected(parser, "a center of two or three numbers, then a radius");
    TRY(expect(parser, ")", "a closing parenthesis"));
    within.dimensions = count - 1;
    memcpy(within.center, numbers, within.dimensions * sizeof *numbers);
    within.radius = numbers[count - 1];
    parser->token = start;
    return add(parser, query, (wd_term){.within = &within});
}

// What follows `name(`.
static wd_status read_call(Parser *parser, wd_query *query, const char *name) {
    if (strcmp(name, "within") == 0) return read_within_term(parser, query);
    wd_term term = {0};
    wd_related related = {0};
    wd_component *lifecycle = strcmp(name, "added") == 0     ? &term.added
                              : strcmp(name, "changed") == 0 ? &term.changed
                              : strcmp(name, "removed") == 0 ? &term.removed
                                                             : NULL;
    if (lifecycle) {
        TRY(read_name(parser, lifecycle));
    } else {
        const Json *target = NULL;
        TRY(find_component(parser->decoder, NULL, name, &related.relation));
        TRY(read_literal(parser, "an id, or a name in quotes", &target));
        TRY(read_entity(parser->decoder, target, WD_INVALID_QUERY, &related.target));
        term.related = &related;
    }
    TRY(expect(parser, ")", "a closing parenthesis"));
    return add(parser, query, term);
}

static wd_status read_any(Parser *parser, wd_query *query, wd_component first) {
    wd_filter *operands = arena_allocate(parser->decoder->arena, WD_MAX_TERMS * sizeof *operands);
    wd_filter any = {WD_ANY, .operands = operands, .count = 1};
    operands[0] = (wd_filter){WD_HAS, first};
    TRY(builder_count_term(parser->builder, NULL));
    do {
        TRY(builder_count_term(parser->builder, NULL));
        operands[any.count] = (wd_filter){WD_HAS};
        TRY(read_name(parser, &operands[any.count++].component));
    } while (accept(parser, "|"));
    return add(parser, query, (wd_term){.filter = &any});
}

static wd_status read_terms(Parser *parser, wd_query *query);

static wd_status read_join(Parser *parser, wd_query *query, const char *name, wd_join join) {
    wd_query *joined = NULL;
    TRY(builder_open_join(parser->builder, NULL, query, name, join, &joined));
    TRY(expect(parser, "(", "the joined query, in parentheses"));
    TRY(read_terms(parser, joined));
    builder_close_join(parser->builder);
    return expect(parser, ")", "a comma or a closing parenthesis");
}

// `<-` is a reverse join, except before a digit: `Health <-5` compares.
static bool accept_arrow(Parser *parser, wd_join *join) {
    if (accept(parser, "->")) return true;
    bool negative =
        strncmp(parser->at, "<-", 2) == 0 && parser->at[2] >= '0' && parser->at[2] <= '9';
    return join->reverse = !negative && accept(parser, "<-");
}

static const char *accept_comparison(Parser *parser) {
    static const char *const signs[] = {"==", "!=", "<=", ">=", "<", ">"};
    for (size_t index = 0; index < COUNT_OF(signs); index++) {
        if (accept(parser, signs[index])) return signs[index];
    }
    return word_length(parser) == 2 && accept(parser, "in") ? "in" : NULL;
}

static wd_status read_comparison(Parser *parser, wd_query *query, const char *path,
                                 const char *sign) {
    wd_component component = 0;
    const Field *field = NULL;
    const Json *value = NULL;
    TRY(read_field_path(parser->decoder, NULL, path, &component, &field));
    TRY(read_literal(parser, "a value; text goes in double quotes", &value));
    return builder_add_where(parser->builder, NULL, query, path, sign, value);
}

// A term that starts with a word; with `optional`, after a question mark.
static wd_status read_worded_term(Parser *parser, wd_query *query, bool optional) {
    const char *word = NULL, *sign = NULL;
    wd_component component = 0;
    wd_join join = {.optional = optional};
    TRY(read_word(parser, &word));
    if (accept_arrow(parser, &join)) {
        TRY(find_component(parser->decoder, NULL, word, &join.relation));
        return read_join(parser, query, word, join);
    }
    if (!optional && accept(parser, "(")) return read_call(parser, query, word);
    if (!optional && (sign = accept_comparison(parser))) {
        return read_comparison(parser, query, word, sign);
    }
    if (!optional && strcmp(word, "mut") == 0 && word_length(parser)) {
        TRY(read_name(parser, &component));
        return add(parser, query, (wd_term){.write = component});
    }
    if (!optional && strcmp(word, "exclusive") == 0) {
        return builder_set_exclusive(parser->builder, NULL, query);
    }
    if (strchr(word, '.')) return expected(parser, "a comparison, such as == or <");
    TRY(find_component(parser->decoder, NULL, word, &component));
    if (!optional && accept(parser, "|")) return read_any(parser, query, component);
    return add(parser, query,
               optional ? (wd_term){.optional = component} : (wd_term){.read = component});
}

static wd_status read_term(Parser *parser, wd_query *query) {
    skip_space(parser);
    parser->token = parser->at;
    if (accept(parser, "*")) return builder_set_star(parser->builder, NULL, query);
    wd_term term = {0};
    wd_component *filter = accept(parser, "+")   ? &term.with
                           : accept(parser, "!") ? &term.without
                                                 : NULL;
    if (!filter) return read_worded_term(parser, query, accept(parser, "?"));
    TRY(read_name(parser, filter));
    return add(parser, query, term);
}

static wd_status read_terms(Parser *parser, wd_query *query) {
    skip_space(parser);
    if (!*parser->at || *parser->at == ')') return WD_OK;
    do {
        TRY(read_term(parser, query));
    } while (accept(parser, ","));
    return WD_OK;
}

wd_status build_from_text(QueryBuilder *builder, const Json *text, wd_query *query) {
    char *copy = arena_text(builder->decoder->arena, text->text, text->size);
    Parser parser = {builder, builder->decoder, copy, copy + text->size, copy};
    wd_status status = read_terms(&parser, query);
    if (status == WD_OK && parser.at != parser.end) {
        status = expected(&parser, *parser.at == '=' ? "== to compare" : "a comma");
    }
    json_free(&parser.literal);
    if (status == WD_OK) return WD_OK;

    TextPlace place = text_place(text->text, (size_t)(parser.token - copy));
    Failure *failure = builder->decoder->failure;
    if (status == WD_INVALID_QUERY) {
        fail(builder->decoder->failure, NULL, status, "at column %zu: %s", place.column,
             failure->error.message);
    }
    failure->at = text;
    failure->place = (TextPlace){place.line > 1 ? place.line : 0, place.column};
    return status;
}
