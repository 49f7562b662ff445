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

typedef struct Reader {
    QueryBuilder *builder;
    Call *call;
    char *at, *end;    // In a copy of the text, which the JSON parser writes on.
    const char *token; // Where a failure is said to be.
    JsonDocument literal;
} Reader;

static void skip_space(Reader *reader) {
    reader->at += strspn(reader->at, " \t\r\n");
}

static bool accept(Reader *reader, const char *sign) {
    skip_space(reader);
    size_t length = strlen(sign);
    if (strncmp(reader->at, sign, length) != 0) return false;
    reader->at += length;
    return true;
}

static wd_status expected(Reader *reader, const char *what) {
    reader->token = reader->at;
    return call_fail(reader->call, NULL, WD_INVALID_QUERY, "expected %s", what);
}

static wd_status expect(Reader *reader, const char *sign, const char *what) {
    return accept(reader, sign) ? WD_OK : expected(reader, what);
}

// Of the name that comes next, with its `.field` if it has one.
static size_t word_length(Reader *reader) {
    skip_space(reader);
    if (*reader->at >= '0' && *reader->at <= '9') return 0;
    return strspn(reader->at, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.");
}

static wd_status read_word(Reader *reader, const char **word) {
    size_t length = word_length(reader);
    *word = arena_text(reader->call->arena, reader->at, length);
    if (!length) return expected(reader, "a component");
    reader->token = reader->at;
    reader->at += length;
    return WD_OK;
}

static wd_status read_name(Reader *reader, wd_component *component) {
    const char *name = NULL;
    TRY(read_word(reader, &name));
    return find_component(reader->call, NULL, name, component);
}

// It lasts until the next one is read.
static wd_status read_literal(Reader *reader, const char *what, const Json **value) {
    skip_space(reader);
    size_t used = 0;
    *value =
        json_parse_prefix(&reader->literal, reader->at, (size_t)(reader->end - reader->at), &used);
    if (!*value || reader->literal.depth > 1) {
        expected(reader, what);
        return WD_INVALID_QUERY;
    }
    reader->token = reader->at;
    reader->at += used;
    return WD_OK;
}

static wd_status add(Reader *reader, wd_query *query, wd_term term) {
    return builder_add(reader->builder, NULL, query, term);
}

static wd_status read_within_term(Reader *reader, wd_query *query) {
    wd_within within = {0};
    const char *start = reader->token;
    double numbers[4] = {0};
    size_t count = 0;
    TRY(read_name(reader, &within.component));
    while (count < 4 && accept(reader, ",")) {
        const Json *number = NULL;
        TRY(read_literal(reader, "a number", &number));
        TRY(expect_type(reader->call, number, WD_INVALID_QUERY, IS_NUMBER));
        numbers[count++] = json_double(number);
    }
    if (count < 3) return expected(reader, "a center of two or three numbers, then a radius");
    TRY(expect(reader, ")", "a closing parenthesis"));
    within.dimensions = count - 1;
    memcpy(within.center, numbers, within.dimensions * sizeof *numbers);
    within.radius = numbers[count - 1];
    reader->token = start;
    return add(reader, query, (wd_term){.within = &within});
}

// What follows `name(`.
static wd_status read_call(Reader *reader, wd_query *query, const char *name) {
    if (strcmp(name, "within") == 0) return read_within_term(reader, query);
    wd_term term = {0};
    wd_related related = {0};
    wd_component *lifecycle = strcmp(name, "added") == 0     ? &term.added
                              : strcmp(name, "changed") == 0 ? &term.changed
                              : strcmp(name, "removed") == 0 ? &term.removed
                                                             : NULL;
    if (lifecycle) {
        TRY(read_name(reader, lifecycle));
    } else {
        const Json *target = NULL;
        TRY(find_component(reader->call, NULL, name, &related.relation));
        TRY(read_literal(reader, "an id, or a name in quotes", &target));
        TRY(read_entity(reader->call, target, WD_INVALID_QUERY, &related.target));
        term.related = &related;
    }
    TRY(expect(reader, ")", "a closing parenthesis"));
    return add(reader, query, term);
}

static wd_status read_any(Reader *reader, wd_query *query, wd_component first) {
    wd_filter *operands = arena_allocate(reader->call->arena, WD_MAX_TERMS * sizeof *operands);
    wd_filter any = {WD_ANY, .operands = operands, .count = 1};
    operands[0] = (wd_filter){WD_HAS, first};
    TRY(builder_count_term(reader->builder, NULL));
    do {
        TRY(builder_count_term(reader->builder, NULL));
        operands[any.count] = (wd_filter){WD_HAS};
        TRY(read_name(reader, &operands[any.count++].component));
    } while (accept(reader, "|"));
    return add(reader, query, (wd_term){.filter = &any});
}

static wd_status read_terms(Reader *reader, wd_query *query);

static wd_status read_join(Reader *reader, wd_query *query, const char *name, wd_join join) {
    wd_query *joined = NULL;
    TRY(builder_open_join(reader->builder, NULL, query, name, join, &joined));
    TRY(expect(reader, "(", "the joined query, in parentheses"));
    TRY(read_terms(reader, joined));
    builder_close_join(reader->builder);
    return expect(reader, ")", "a comma or a closing parenthesis");
}

// `<-` is a reverse join, except before a digit: `Health <-5` compares.
static bool accept_arrow(Reader *reader, wd_join *join) {
    if (accept(reader, "->")) return true;
    bool negative =
        strncmp(reader->at, "<-", 2) == 0 && reader->at[2] >= '0' && reader->at[2] <= '9';
    return join->reverse = !negative && accept(reader, "<-");
}

static const char *accept_comparison(Reader *reader) {
    static const char *const signs[] = {"==", "!=", "<=", ">=", "<", ">"};
    for (size_t index = 0; index < COUNT_OF(signs); index++) {
        if (accept(reader, signs[index])) return signs[index];
    }
    return word_length(reader) == 2 && accept(reader, "in") ? "in" : NULL;
}

static wd_status read_comparison(Reader *reader, wd_query *query, const char *path,
                                 const char *sign) {
    wd_component component = 0;
    const Field *field = NULL;
    const Json *value = NULL;
    TRY(read_field_path(reader->call, NULL, path, &component, &field));
    TRY(read_literal(reader, "a value; text goes in double quotes", &value));
    return builder_add_where(reader->builder, NULL, query, path, sign, value);
}

// A term that starts with a word; with `optional`, after a question mark.
static wd_status read_worded_term(Reader *reader, wd_query *query, bool optional) {
    const char *word = NULL, *sign = NULL;
    wd_component component = 0;
    wd_join join = {.optional = optional};
    TRY(read_word(reader, &word));
    if (accept_arrow(reader, &join)) {
        TRY(find_component(reader->call, NULL, word, &join.relation));
        return read_join(reader, query, word, join);
    }
    if (!optional && accept(reader, "(")) return read_call(reader, query, word);
    if (!optional && (sign = accept_comparison(reader))) {
        return read_comparison(reader, query, word, sign);
    }
    if (!optional && strcmp(word, "mut") == 0 && word_length(reader)) {
        TRY(read_name(reader, &component));
        return add(reader, query, (wd_term){.write = component});
    }
    if (!optional && strcmp(word, "exclusive") == 0) {
        return builder_set_exclusive(reader->builder, NULL, query);
    }
    if (strchr(word, '.')) return expected(reader, "a comparison, such as == or <");
    TRY(find_component(reader->call, NULL, word, &component));
    if (!optional && accept(reader, "|")) return read_any(reader, query, component);
    return add(reader, query,
               optional ? (wd_term){.optional = component} : (wd_term){.read = component});
}

static wd_status read_term(Reader *reader, wd_query *query) {
    skip_space(reader);
    reader->token = reader->at;
    if (accept(reader, "*")) return builder_set_star(reader->builder, NULL, query);
    wd_term term = {0};
    wd_component *filter = accept(reader, "+")   ? &term.with
                           : accept(reader, "!") ? &term.without
                                                 : NULL;
    if (!filter) return read_worded_term(reader, query, accept(reader, "?"));
    TRY(read_name(reader, filter));
    return add(reader, query, term);
}

static wd_status read_terms(Reader *reader, wd_query *query) {
    skip_space(reader);
    if (!*reader->at || *reader->at == ')') return WD_OK;
    do {
        TRY(read_term(reader, query));
    } while (accept(reader, ","));
    return WD_OK;
}

wd_status build_from_text(QueryBuilder *builder, const Json *text, wd_query *query) {
    char *copy = arena_text(builder->call->arena, text->text, text->size);
    Reader reader = {builder, builder->call, copy, copy + text->size, copy};
    wd_status status = read_terms(&reader, query);
    if (status == WD_OK && reader.at != reader.end) {
        status = expected(&reader, *reader.at == '=' ? "== to compare" : "a comma");
    }
    json_free(&reader.literal);
    if (status == WD_OK) return WD_OK;

    TextPlace place = text_place(text->text, (size_t)(reader.token - copy));
    Failure *failure = builder->call->failure;
    if (status == WD_INVALID_QUERY) {
        call_fail(builder->call, NULL, status, "at column %zu: %s", place.column,
                  failure->error.message);
    }
    failure->at = text;
    failure->place = (TextPlace){place.line > 1 ? place.line : 0, place.column};
    return status;
}
