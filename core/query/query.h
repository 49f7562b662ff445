// A compiled query: the one matcher behind the C interface, the wire and the streams.
//
// Which components an entity has is decided once for each table. Only terms about values, links
// and changes look at rows.
#pragma once

#include <worldd/query.h>

#include "core/query/filter.h"
#include "core/query/visibility.h"
#include "core/storage/world.h"

enum { MAX_JOIN_DEPTH = 8 };

typedef enum Access { ACCESS_READ, ACCESS_WRITE, ACCESS_OPTIONAL, ACCESS_JOIN } Access;

typedef struct QuerySlot {
    char *name;
    Access access;
    wd_component component; // Of a join, its relation; zero for a cross join.
    Schema *fields;         // The component's with only those that it brings. NULL for all.
    wd_query *joined;
    bool reverse, optional; // Of a join.
} QuerySlot;

typedef enum Change { CHANGE_ADDED, CHANGE_WRITTEN, CHANGE_REMOVED } Change;

typedef struct Lifecycle {
    Change change;
    wd_component component;
} Lifecycle;

// A component as it was when a query was made. It is stale once that is altered or dropped.
typedef struct SchemaRef {
    wd_component component;
    Schema *schema;
} SchemaRef;

typedef VECTOR(wd_component) Components;

static inline bool components_contain(const Components *list, wd_component component) {
    vector_each (each, list) {
        if (*each == component) return true;
    }
    return false;
}

typedef struct Order Order;
typedef struct Aggregate Aggregate;

// It is for whichever thread has its world. Only wd_query_destroy may be called from another, or
// once the world is gone.
struct wd_query {
    wd_world *world;
    char *name;
    bool exclusive;
    bool star;          // Rows bring every component, in place of the slots.
    Names *visible;     // If not NULL, all that `star` may bring.
    Region *scope;      // If not NULL, the reader knows of nothing outside it.
    Sight *sight;       // If not NULL, the reader's rules...
    GuardSet guards;    // ...and those of its guards whose components the query names or brings.
    bool is_rule;       // Of some sight.
    bool is_restricted; // Some components or entities are hidden from its reader.
    bool streamed;      // Lifecycle terms only need their component; the stream does the rest.
    VECTOR(QuerySlot) slots;
    Components required, excluded, allowed;
    VECTOR(FilterNode) filter;
    VECTOR(Test) tests;
    VECTOR(Lifecycle) lifecycle;
    VECTOR(SchemaRef) schemas;
    size_t join_count, filter_test_count;
    // A stream's query may have one of these two. Matching knows nothing of them.
    Order *order;
    Aggregate *aggregate;

    struct {
        uint64_t layout_version;
        VECTOR(Table *) tables; // Those that it accepts, of the world's first `table_count`.
        size_t table_count;
        VECTOR(int8_t) verdicts; // By a table's index: 1 for yes, -1 for no, 0 if not known.
        // As the inside of a cross join: whether it had a match in that scan.
        uint64_t any_scan;
        bool any;
        // What an index offered in that scan, or NULL.
        uint64_t planned_scan;
        Entities *candidates;
        bool is_in_order;
    } cache;
};

// compile.c: building a query term by term.

wd_query *query_new(wd_world *world, const char *name);

// A join term's own `query` is ignored: it takes over `joined`, whether it succeeds or not.
wd_status query_add(wd_query *query, const wd_term *term, wd_query *joined);
// Makes the query stale once the component is altered or dropped.
wd_status query_refer_to(wd_query *query, wd_component component);
// Has a slot bring this field, and only those that were named in this way.
wd_status query_select_field(wd_query *query, QuerySlot *slot, const char *name);
// For a query with exactly one region among its own terms.
wd_status query_replace_region(wd_query *query, const wd_region *region);
// Each copies what it is given.
void query_set_order(wd_query *query, const Order *order);
void query_set_aggregate(wd_query *query, const Aggregate *aggregate);

// Holds it to the reader's scope and sight, if that has them. Call it before adding any term.
wd_status query_restrict(wd_query *query, const Visibility *visibility);
// Has its rows bring every component that the reader may see.
void query_select_all(wd_query *query, const Visibility *visibility);

// copy.c

wd_query *query_copy(const wd_query *query);
// One with the same matches, whose rows bring what its order or its aggregate reads.
wd_query *query_copy_for_inputs(const wd_query *query);

// About the memory that it takes, with its joins.
size_t query_bytes(const wd_query *query);

// key.c

// Appends bytes that two queries of a world share exactly if they give the same rows.
void query_write_key(const wd_query *query, Buffer *key);
// Of those, the part that decides which tables it accepts, if it has no scope.
void query_write_table_key(const wd_query *query, Buffer *key);

// match.c

// The name of a component that the query uses and that was altered or dropped since; or NULL.
const char *query_stale_component(const wd_query *query);

// Call before matching, and again after the world was written.
wd_status query_prepare(wd_query *query);

// Brings cache.tables up to date.
void query_find_tables(wd_query *query, Budget *budget);

// The rows of those tables.
size_t query_count_rows(const wd_query *query);

// Call when done with a query that is kept. In a world of many tables, a restricted reader's joins
// forget theirs, since that memory could not be counted without telling how many there are.
void query_trim(wd_query *query);

static inline bool query_hides_entities(const wd_query *query) {
    return query->scope || sight_hides_entities(query->sight);
}

// Whether any of its reader's rules bears on it.
static inline bool query_has_rules(const wd_query *query) {
    return query->guards || sight_hides_entities(query->sight);
}

static inline bool query_tests_rows(const wd_query *query) {
    return query->tests.count || query->scope || query->join_count || query_has_rules(query) ||
           (query->lifecycle.count && !query->streamed);
}

// The first region among its own terms, after `previous` if that is not NULL; or NULL.
Test *query_next_region(const wd_query *query, const Test *previous);

// The schema of what a slot brings, for one that is no join.
static inline Schema *query_slot_schema(const wd_query *query, const QuerySlot *slot) {
    return slot->fields ? slot->fields : query->world->components.items[slot->component].schema;
}

bool query_judge_table(wd_query *query, const Table *table);

// With guards, that is whether some of its rows may pass, by which components they show.
static inline bool query_accepts(wd_query *query, const Table *table) {
    int8_t verdict =
        table->index < query->cache.verdicts.count ? query->cache.verdicts.items[table->index] : 0;
    return verdict ? verdict > 0 : query_judge_table(query, table);
}

// Whether it accepts the table that an entity left by this move.
static inline bool query_accepted_before(wd_query *query, const HistoryEntry *move) {
    return move->table != NO_TABLE &&
           query_accepts(query, query->world->tables_by_id.items[move->table]);
}

static inline void query_forget_tables(wd_query *query) {
    query->cache.tables.count = query->cache.table_count = query->cache.verdicts.count = 0;
}

// These three are for a row of a table that the query accepts.

// Whether it would also accept a table of just the components that the row shows.
bool query_admits(const wd_query *query, const Table *table, uint32_t row);
bool query_test_row(wd_query *query, const Table *table, uint32_t row, Budget *budget);
// For one that its reader is known to know.
bool query_test_known_row(wd_query *query, const Table *table, uint32_t row, Budget *budget);

// False for an entity that is not alive.
bool query_matches(wd_query *query, wd_entity entity, Budget *budget);

// Appends the entities in a join's slot.
void query_join(const QuerySlot *slot, wd_entity entity, Budget *budget, Entities *matches);

// Whether `star` brings this component.
bool query_shows(const wd_query *query, wd_component component);

// Whether the entity is alive, and known to the reader of a prepared query.
bool query_knows(const wd_query *query, wd_entity entity);

// Likewise, and whether it has the component as far as that reader can tell.
static inline bool query_knows_value(const wd_query *query, wd_entity entity,
                                     wd_component component) {
    return query_knows(query, entity) && sight_shows(query->sight, query->world, entity, component);
}

// Moves a region to its entity, if it has one. It must not follow that out of sight, or it would
// tell where that went.
static inline void query_locate(const wd_query *query, Region *region) {
    if (!region->around) return;
    region_locate(query->world, region,
                  query_knows_value(query, region->around, region->component));
}

// Whether the entity has been despawned, and its reader may be told so: one that does not know
// every entity, only if it saw that go since the last boundary.
bool query_knows_despawn(const wd_query *query, wd_entity entity);

// slot.c: checking how a caller uses a slot. NULL, with the world's error set, for a misuse.

const QuerySlot *query_value_slot(wd_query *query, size_t slot, size_t size, bool writing);
const QuerySlot *query_join_slot(wd_query *query, size_t slot);

// Whether it, or any of its joins, has an `added`, `changed` or `removed` term.
bool query_has_lifecycle(const wd_query *query);
