#include "protocol/codec/query_text.h"

static wd_status add(Parser *parser, wd_query *query, wd_term term) {
    return builder_add(parser->builder, NULL, query, term);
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

// What follows `word(`.
static wd_status read_lifecycle(Parser *parser, wd_query *query, const char *word) {
    wd_term term = {0};
    TRY(read_name(parser, *word == 'a'   ? &term.added
                          : *word == 'c' ? &term.changed
                                         : &term.removed));
    TRY(expect(parser, ")", "a closing parenthesis"));
    return add(parser, query, term);
}

static wd_status add_slot(Parser *parser, wd_query *query, const char *word, Access access) {
    wd_term term = {0};
    wd_path path;
    TRY(find_path(parser->decoder, NULL, word, &path));
    *(access == ACCESS_READ    ? &term.read
      : access == ACCESS_WRITE ? &term.write
                               : &term.optional) = path.component;
    return path.field ? builder_add_field(parser->builder, NULL, query, term, path.field)
                      : add(parser, query, term);
}

// Whether the word just read begins a test. Go back afterwards if it does.
static bool begins_test(Parser *parser) {
    return peek(parser) == '(' || *parser->at == '|' || accept_comparison(parser);
}

static wd_status read_test_term(Parser *parser, wd_query *query, char *start) {
    parser->at = start;
    TRY(read_any(parser, query));
    filter_lift(query);
    return WD_OK;
}

// A term that starts with a word; with `optional`, after a question mark.
static wd_status read_worded_term(Parser *parser, wd_query *query, bool optional) {
    char *start = parser->at;
    const char *word = NULL;
    TRY(read_word(parser, &word));
    if (is_at_arrow(parser)) {
        wd_join join = {.reverse = *parser->at == '<', .optional = optional};
        parser->at += 2;
        TRY(find_component(parser->decoder, NULL, word, &join.relation));
        return read_join(parser, query, word, join);
    }
    if (optional) return add_slot(parser, query, word, ACCESS_OPTIONAL);
    if (is_lifecycle(word) && accept(parser, "(")) return read_lifecycle(parser, query, word);
    char *after = parser->at;
    // In `mut contains`, the second word is a component.
    bool is_test = begins_test(parser) && (strcmp(word, "mut") != 0 || !strchr(",)", peek(parser)));
    if (is_test) return read_test_term(parser, query, start);
    parser->at = after;
    if (strcmp(word, "exclusive") == 0) return builder_set_exclusive(parser->builder, NULL, query);
    bool writes = strcmp(word, "mut") == 0 && word_length(parser);
    if (writes) TRY(read_word(parser, &word));
    return add_slot(parser, query, word, writes ? ACCESS_WRITE : ACCESS_READ);
}

static wd_status read_term(Parser *parser, wd_query *query) {
    char sign = peek(parser), *start = parser->at;
    parser->token = start;
    if (accept(parser, "*")) return builder_set_star(parser->builder, NULL, query);
    if (!sign || !strchr("+!(@$", sign))
        return read_worded_term(parser, query, accept(parser, "?"));
    const char *word = NULL;
    wd_term term = {0};
    parser->at++;
    if ((sign != '+' && sign != '!') || !word_length(parser))
        return read_test_term(parser, query, start);
    TRY(read_word(parser, &word));
    if (is_at_arrow(parser) || begins_test(parser)) return read_test_term(parser, query, start);
    TRY(find_component(parser->decoder, NULL, word, sign == '+' ? &term.with : &term.without));
    return add(parser, query, term);
}

static wd_status read_terms(Parser *parser, wd_query *query) {
    if (!peek(parser) || *parser->at == ')') return WD_OK;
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
