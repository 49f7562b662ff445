// Asking more of a query: logic over values, regions on a plane or the globe, order and aggregates.
//
//     // Health < 10 | Frozen
//     wd_where is_low = {health, NULL, WD_LESS, &(int32_t){10}};
//     wd_predicate either[] = {{.where = &is_low}, {.has = frozen}};
//     wd_query_require(query, &(wd_predicate){.logic = WD_ANY, .operands = either, .count = 2});
//
//     wd_order by_score = {.keys = {{.path = {score}, .descending = true}}};
//     wd_snapshot top_ten;
//     wd_query_rank(query, &by_score, 0, 10, &top_ten);
//
// The world builds indexes for regions and for equality when such questions recur, and drops them
// when they stop. No answer depends on them. Iterators and wd_query_each take none, since they see
// what is written on the way. From wd_iter_write or wd_row_write until that system or tick ends,
// the component may change unseen, so it is searched without one.
#ifndef WORLDD_SEARCH_H
#define WORLDD_SEARCH_H

#include <worldd/component.h>
#include <worldd/query.h>

#define WD_MAX_POLYGON_POINTS 10000 // Over all of its rings.
#define WD_MAX_LIST_ITEMS 100000    // Of WD_IN and WD_NOT_IN.
#define WD_MAX_ORDER_KEYS 16
#define WD_MAX_GROUP_KEYS 8
#define WD_MAX_AGGREGATES 32
#define WD_MAX_GROUPS 100000

typedef struct wd_path {
    wd_component component;
    const char *field; // NULL for a single value, or a relation to one.
} wd_path;

typedef struct wd_ring {
    const double (*points)[2]; // At least three. The last may repeat the first.
    size_t count;
} wd_ring;

typedef struct wd_region {
    wd_within within;
    // Coordinates are a longitude and a latitude in degrees, by default the fields lon and lat, and
    // the radius is in metres. A box whose min longitude is above its max crosses the date line,
    // and so does a polygon's edge that spans more than 180 degrees.
    bool geo;
    // A polygon in place of the ball or box: its outer ring, and then any holes.
    const wd_ring *rings;
    size_t ring_count;
} wd_region;

// Give one of `has`, `where`, `within`, `related`, `is` and `logic`. A test of a component is false
// for an entity without it.
typedef struct wd_predicate {
    wd_component has;
    const wd_where *where;
    wd_entity of; // In place of the value of `where`: this entity's, at `path`, while it has one.
    wd_path path;
    const wd_region *within;
    const wd_related *related;
    wd_entity is;
    wd_logic logic;
    const struct wd_predicate *operands;
    size_t count;
} wd_predicate;

// From now on the query matches only where this holds too. If that is refused, it is as before.
WD_API wd_status wd_query_require(wd_query *query, const wd_predicate *predicate);

// The matches that lie in a region. Free them with wd_snapshot_destroy.
WD_API wd_status wd_query_within(wd_query *query, const wd_region *region, wd_snapshot *snapshot);

typedef struct wd_order_key {
    wd_path path;
    const wd_region *distance; // In place of a path: from its `center`, or its `around`.
    bool descending;
} wd_order_key;

// Entities without a value, or with NaN, come last in either direction. Ties go by id.
typedef struct wd_order {
    wd_order_key keys[WD_MAX_ORDER_KEYS];
} wd_order;

// At most `limit` matches in that order, after the first `offset`.
WD_API wd_status wd_query_rank(wd_query *query, const wd_order *order, size_t offset, size_t limit,
                               wd_snapshot *snapshot);

// They pass over missing values and NaN.
typedef enum wd_aggregate_function {
    WD_COUNT = 1,
    WD_SUM,
    WD_AVG,
    WD_MIN,
    WD_MAX
} wd_aggregate_function;

typedef struct wd_aggregate {
    wd_aggregate_function function;
    wd_path path; // WD_COUNT without one counts entities.
} wd_aggregate;

typedef struct wd_aggregate_desc {
    wd_path by[WD_MAX_GROUP_KEYS]; // Without any there is always one group.
    wd_aggregate values[WD_MAX_AGGREGATES];
} wd_aggregate_desc;

// A key, WD_MIN and WD_MAX have their field's type. WD_COUNT is WD_I64, and the others WD_F64.
typedef struct wd_scalar {
    wd_type type; // Zero if there is no value.
    union {
        int64_t i64;  // A bool, an enum's place, and every integer but WD_U64.
        uint64_t u64; // WD_U64 and WD_ENTITY.
        double f64;   // Both kinds of float.
        const char *string;
    };
} wd_scalar;

typedef struct wd_group {
    const wd_scalar *key, *values; // One for each of `by`, and of `values`.
} wd_group;

// Sorted by key. It owns all that it points to.
typedef struct wd_groups {
    wd_group *groups;
    size_t count;
    size_t key_count, value_count; // Of each group.
} wd_groups;

WD_API wd_status wd_query_aggregate(wd_query *query, const wd_aggregate_desc *desc,
                                    wd_groups *groups);
WD_API void wd_groups_destroy(wd_groups *groups);

typedef struct wd_explanation {
    bool indexed;    // An index chose the rows to test.
    size_t rows;     // In the tables that the query accepts.
    size_t examined; // That were tested, those of joins included.
    size_t matched;
} wd_explanation;

// Finds the matches, and tells how.
WD_API wd_status wd_query_explain(wd_query *query, wd_explanation *explanation);

#endif
