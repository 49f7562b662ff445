// A query as text.
//
//     query  = [term {"," term}]
//     term   = "*" | "exclusive" | ["mut" | "?"] path | ["?"] C ("->" | "<-") "(" query ")"
//            | ("added" | "changed" | "removed") "(" C ")" | any
//     any    = test {"|" test}
//     test   = ["+"] C | "!" test | "(" any {"," any} ")" | path comparison value | C "(" entity
//     ")"
//            | named | ("within" | "within_geo") "(" C "," (entity | point) "," radius ")"
//     value  = JSON | named ["." path]
//     entity = named | id | name
//     named  = "$self" | "@" (id | name)
//     path   = C ["." field]
//     point  = number "," number ["," number]
//
// Ids, names and numbers are written as in JSON. query_text.c reads terms, and query_text_logic.c
// tests; this is what they share.
#pragma once

#include "protocol/codec/query_builder.h"

typedef struct Parser {
    QueryBuilder *builder;
    Decoder *decoder;
    char *at, *end;    // In a copy of the text, which the JSON parser writes on.
    const char *token; // Where a failure is said to be.
    JsonDocument literal;
} Parser;

static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

// The next character that is no space.
static inline char peek(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
    return *parser->at;
}

static inline bool accept(Parser *parser, const char *sign) {
    size_t length = strlen(sign);
    if (peek(parser) != *sign || strncmp(parser->at, sign, length) != 0) return false;
    parser->at += length;
    return true;
}

static inline wd_status expected(Parser *parser, const char *what) {
    parser->token = parser->at;
    fail(parser->decoder->failure, NULL, WD_INVALID_QUERY, "expected %s", what);
    return WD_INVALID_QUERY;
}

static inline wd_status expect(Parser *parser, const char *sign, const char *what) {
    return accept(parser, sign) ? WD_OK : expected(parser, what);
}

// Of the name that comes next, with its `.field` if it has one.
static inline size_t word_length(Parser *parser) {
    if (is_digit(peek(parser))) return 0;
    return strspn(parser->at, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.");
}

static inline wd_status read_word(Parser *parser, const char **word) {
    size_t length = word_length(parser);
    *word = arena_text(parser->decoder->arena, parser->at, length);
    if (!length) return expected(parser, "a component");
    parser->token = parser->at;
    parser->at += length;
    return WD_OK;
}

static inline wd_status read_name(Parser *parser, wd_component *component) {
    const char *name = NULL;
    TRY(read_word(parser, &name));
    return find_component(parser->decoder, NULL, name, component);
}

// `<-` is a reverse join, except before a digit: `Health <-5` compares.
static inline bool is_at_arrow(Parser *parser) {
    return (peek(parser) == '-' && parser->at[1] == '>') ||
           (!strncmp(parser->at, "<-", 2) && !is_digit(parser->at[2]));
}

static inline bool is_lifecycle(const char *word) {
    return !strcmp(word, "added") || !strcmp(word, "changed") || !strcmp(word, "removed");
}

// NULL if none comes next.
const char *accept_comparison(Parser *parser);
// Adds one tree to the query's filters.
wd_status read_any(Parser *parser, wd_query *query);
