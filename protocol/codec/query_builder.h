// Queries from the wire. The spec and the text form are two spellings of the same terms, and both
// add them through here to the core's one kind of query.
#pragma once

#include "core/query/query.h"
#include "protocol/codec/kept.h"

// A spec or a text, as a query that the caller owns.
wd_status compile_query(Decoder *decoder, const Json *json, wd_query **query);

// A query that is kept with its source, so that it can outlive a migration.
typedef struct SavedQuery {
    wd_query *query;
    KeptJson source;
} SavedQuery;

wd_status saved_query_compile(Decoder *decoder, const Json *json, SavedQuery *saved);
// Compiles a source again, as a query that the caller owns. `at` is the node to blame.
wd_status compile_kept_query(Decoder *decoder, const Json *at, const KeptJson *source,
                             wd_query **query);
// Replaces the query in that way.
wd_status saved_query_recompile(Decoder *decoder, const Json *at, SavedQuery *saved);
// The same, if a component that it names was altered or dropped.
wd_status saved_query_refresh(Decoder *decoder, const Json *at, SavedQuery *saved);
void saved_query_free(SavedQuery *saved);
// A connection may keep thousands of queries, so each must be small.
wd_status check_kept_query(Failure *failure, const Json *json);

// "Stats.hp" or "Health". Whether the component has that field is not looked at.
wd_status find_path(Decoder *decoder, const Json *at, const char *text, wd_path *path);
wd_status read_path(Decoder *decoder, const Json *text, wd_status status, wd_path *path);

// The rest is for the two spellings. `at` is the node to blame.

typedef struct QueryBuilder {
    Decoder *decoder;
    size_t term_count; // Of the whole query, with its joins and filters.
    size_t depth;
} QueryBuilder;

wd_status builder_count_term(QueryBuilder *builder, const Json *at);
wd_status builder_add(QueryBuilder *builder, const Json *at, wd_query *query, wd_term term);
// Adds the slot of that term with just this field, or adds the field to it.
wd_status builder_add_field(QueryBuilder *builder, const Json *at, wd_query *query, wd_term term,
                            const char *field);

// A condition without its value.
typedef struct Comparison {
    wd_where where;
    const Field *field;
} Comparison;

wd_status read_comparison_start(Decoder *decoder, const Json *at, const char *path,
                                const char *sign, Comparison *comparison);

// These two add a tree to the query's filters.
wd_status builder_push(QueryBuilder *builder, const Json *at, wd_query *query,
                       const wd_predicate *leaf);
wd_status builder_push_value(QueryBuilder *builder, const Json *at, wd_query *query,
                             Comparison *comparison, const Json *value);

wd_status builder_set_exclusive(QueryBuilder *builder, const Json *at, wd_query *query);
wd_status builder_set_star(QueryBuilder *builder, const Json *at, wd_query *query);

// Adds a join whose query is still empty, and goes one level down, until builder_close_join.
wd_status builder_open_join(QueryBuilder *builder, const Json *at, wd_query *query,
                            const char *name, wd_join join, wd_query **joined);
void builder_close_join(QueryBuilder *builder);

wd_status build_from_spec(QueryBuilder *builder, const Json *spec, wd_query *query);
wd_status build_from_text(QueryBuilder *builder, const Json *text, wd_query *query);

// Either of the two.
wd_status build_query(QueryBuilder *builder, const Json *json, wd_query *query);
