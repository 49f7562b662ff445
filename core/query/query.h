// A compiled query: the one matcher behind the C interface, the wire and the streams.
//
// Which components an entity has is decided once for each table. Only terms about values, links
// and changes look at rows.
#pragma once

#include <worldd/query.h>

#include "core/base/names.h"
#include "core/query/condition.h"
#include "core/query/region.h"
#include "core/storage/world.h"

enum { MAX_JOIN_DEPTH = 8, MAX_FILTER_DEPTH = 64 };

typedef enum Access { ACCESS_READ, ACCESS_WRITE, ACCESS_OPTIONAL, ACCESS_JOIN } Access;

typedef struct QuerySlot {
    char *name;
    Access access;
    wd_component component; // Of a join, its relation; zero for a cross join.
    wd_query *joined;
    bool reverse, optional; // Of a join.
} QuerySlot;

// Filters are kept in postfix order.
typedef struct FilterStep {
    wd_logic logic;
    uint32_t argument; // The component of WD_HAS; else how many operands.
} FilterStep;

typedef enum Change { CHANGE_ADDED, CHANGE_WRITTEN, CHANGE_REMOVED } Change;

typedef struct Lifecycle {
    Change change;
    wd_component component;
} Lifecycle;

typedef struct Mention {
    wd_component component;
    Schema *schema; // As it was when the query was made.
} Mention;

typedef VECTOR(wd_component) Components;

struct wd_query {
    wd_world *world;
    char *name;
    bool exclusive;
    bool star;      // Rows bring every component, in place of the slots.
    Names *visible; // If not NULL, all that `star` may bring.
    bool scoped;    // The first region is all that the reader may know of.
    bool streamed;  // Lifecycle terms only need their component; the stream does the rest.
    VECTOR(QuerySlot) slots;
    Components required, excluded, allowed;
    VECTOR(FilterStep) filter;
    VECTOR(Lifecycle) lifecycle;
    VECTOR(Condition) conditions;
    VECTOR(Region) regions;
    VECTOR(wd_related) related;
    VECTOR(Mention) mentions;
    size_t join_count;

    struct {
        uint64_t layout_version;
        VECTOR(Table *) tables;
        VECTOR(bool) accepted; // For each table looked at so far.
        // As the inside of a cross join: its matches, as of that scan.
        uint64_t any_scan, all_scan;
        bool any;
        Entities all;
    } cache;
};

// compile.c: building a query term by term.

wd_query *query_new(wd_world *world, const char *name);

// A join term's own `query` is ignored: it takes over `joined`, whether it succeeds or not.
wd_status query_add(wd_query *query, const wd_term *term, wd_query *joined);
wd_status query_replace_region(wd_query *query, size_t index, const wd_within *within);

// Before any other term. The entity that it lies around need not be alive.
wd_status query_set_scope(wd_query *query, const wd_within *scope);
wd_query *query_copy(const wd_query *query);

// Appends bytes that two queries of a world share exactly if they give the same rows.
void query_write_key(const wd_query *query, Buffer *key);

// match.c

// The name of a component that the query mentions and that was altered or dropped since; or NULL.
const char *query_stale_component(const wd_query *query);

// Call before matching, and again after the world was written.
wd_status query_prepare(wd_query *query);

// Brings cache.tables up to date.
void query_find_tables(wd_query *query);

static inline bool query_tests_rows(const wd_query *query) {
    return query->conditions.count || query->regions.count || query->related.count ||
           query->join_count || (query->lifecycle.count && !query->streamed);
}

bool query_accepts_uncached(const wd_query *query, const Table *table);

static inline bool query_accepts(const wd_query *query, const Table *table) {
    if (table->index < query->cache.accepted.count)
        return query->cache.accepted.items[table->index];
    return query_accepts_uncached(query, table);
}

// For a row of a table that the query accepts.
bool query_test_row(wd_query *query, const Table *table, uint32_t row);

// False for an entity that is not alive.
bool query_matches(wd_query *query, wd_entity entity);

// Appends every match, in iteration order.
void query_list(wd_query *query, Entities *matches);

// Appends the entities in a join's slot.
void query_join(const QuerySlot *slot, wd_entity entity, Entities *matches);

// Whether `star` brings this component.
bool query_shows(const wd_query *query, wd_component component);

// Whether the entity is alive, and within the scope of a prepared query that has one.
bool query_knows(const wd_query *query, wd_entity entity);

// slot.c: checking how a caller uses a slot. NULL, with the world's error set, for a misuse.

const QuerySlot *query_value_slot(wd_query *query, size_t slot, size_t size, bool writing);
const QuerySlot *query_join_slot(wd_query *query, size_t slot);
