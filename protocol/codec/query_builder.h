// Queries from the wire. The spec and the text form are two spellings of the same terms, and both
// add them through here to the core's one kind of query.
#pragma once

#include "protocol/rpc/call.h"

// A spec, a text, or the id of a registered query. The result lasts for the call.
wd_status find_query(Call *call, const Json *json, wd_query **query);

// The same, prepared for matching.
wd_status read_query(Call *call, const Json *json, wd_query **query);

// A spec or a text, as a query that the caller owns.
wd_status compile_query(Call *call, const Json *json, wd_query **query);

// The same, from JSON that was compiled before.
wd_status compile_source(Call *call, const char *source, wd_query **query);

// A connection may keep thousands of queries, so each must be small.
wd_status check_kept_query(Call *call, const Json *json);

wd_status read_within(Call *call, const Json *json, wd_within *within);

// "Stats.hp" or "Health", as in `where` and `order`.
wd_status read_field_path(Call *call, const Json *at, const char *path, wd_component *component,
                          const Field **field);

// The rest is for the two spellings. `at` is the node to blame.

typedef struct QueryBuilder {
    Call *call;
    size_t term_count; // Of the whole query, with its joins and filters.
    size_t depth;
} QueryBuilder;

wd_status builder_count_term(QueryBuilder *builder, const Json *at);
wd_status builder_add(QueryBuilder *builder, const Json *at, wd_query *query, wd_term term);
wd_status builder_add_where(QueryBuilder *builder, const Json *at, wd_query *query,
                            const char *path, const char *comparison, const Json *value);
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
