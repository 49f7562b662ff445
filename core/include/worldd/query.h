// Queries: which entities, and which of their components.
//
// A query is a list of terms that must all hold. The terms that bring a value are its slots,
// numbered from 0 in the order written:
//
//     wd_query *moving = wd_query_create(world, &(wd_query_desc){
//         .name = "moving",
//         .terms = {{.write = position}, {.read = velocity}, {.without = frozen}}});
//
//     for (wd_iter it = wd_query_iter(moving); wd_iter_next(&it);) {
//         Vec2 *p = wd_iter_write(&it, 0, sizeof *p);
//         const Vec2 *v = wd_iter_read(&it, 1, sizeof *v);
//         for (size_t row = 0; row < it.count; row++) p[row].x += v[row].x;
//     }
#ifndef WORLDD_QUERY_H
#define WORLDD_QUERY_H

#include <worldd/world.h>

#define WD_MAX_TERMS 256

typedef struct wd_query wd_query;
typedef struct wd_query_desc wd_query_desc;

// Logic over which components an entity has.
typedef enum wd_logic { WD_HAS, WD_ALL, WD_ANY, WD_NONE, WD_XOR } wd_logic;

typedef struct wd_filter {
    wd_logic logic;
    wd_component component;           // For WD_HAS.
    const struct wd_filter *operands; // For the others. WD_XOR takes two; WD_NONE of one is "not".
    size_t count;
} wd_filter;

typedef enum wd_comparison {
    WD_EQUAL,
    WD_NOT_EQUAL,
    WD_LESS,
    WD_LESS_OR_EQUAL,
    WD_GREATER,
    WD_GREATER_OR_EQUAL,
    WD_IN,
    WD_NOT_IN,
    WD_CONTAINS, // These two are for strings, and ignore case.
    WD_STARTS_WITH,
} wd_comparison;

typedef struct wd_where {
    wd_component component;
    const char *field; // NULL for a single value.
    wd_comparison comparison;
    const void *value; // Of the field's type; for WD_IN and WD_NOT_IN, an array of `count`.
    size_t count;
} wd_where;

// A ball about `center` or about the entity `around`, or else a box. The edge is inside.
typedef struct wd_within {
    wd_component component;
    // Names of fields; by default x, y and z. In a single value that is an array, such as f32[3],
    // those three name its items.
    const char *axes[3];
    size_t dimensions; // 1 to 3. By default as many as `axes` names, or else 2.
    double center[3];
    wd_entity around;
    double radius;
    bool box;
    double min[3], max[3];
} wd_within;

typedef struct wd_related {
    wd_component relation;
    wd_entity target;
} wd_related;

// A slot that holds other entities: the targets of `relation` that match `query`, in link order.
typedef struct wd_join {
    wd_component relation; // Zero for a cross join: every match of `query`, by id.
    const wd_query_desc *query;
    bool reverse;  // The sources that link here instead, by id.
    bool optional; // Having none is still a match.
} wd_join;

// Give one member of each term, and `name` if you like.
typedef struct wd_term {
    wd_component read, write; // A slot, unless the component is a marker.
    wd_component optional;    // A slot that may be absent.
    wd_component with, without;
    wd_component added, changed; // Has it; it was added (written) between the last two boundaries.
    wd_component removed;        // Lacks it, and lost it between the last two boundaries.
    const wd_filter *filter;
    const wd_where *where;
    const wd_within *within;
    const wd_related *related;
    const wd_join *join;
    const char *name; // Of the slot, in messages. By default the component's.
} wd_term;

struct wd_query_desc {
    const char *name; // In messages.
    bool exclusive;   // No component beyond those of slots, `with` and `related`.
    wd_term terms[WD_MAX_TERMS];
};

// The query keeps what it needs of `desc`. It is cached: it looks at each table once.
WD_API wd_query *wd_query_create(wd_world *world, const wd_query_desc *desc);
WD_API void wd_query_destroy(wd_query *query);

// Reading by runs: the fast way.
//
// An open iterator locks the world against structural changes, until wd_iter_next returns false
// or you leave early with wd_iter_close. Values may be written meanwhile.

typedef struct wd_iter {
    size_t count;              // Rows in this run.
    const wd_entity *entities; // Their ids.
    struct {                   // The rest is private.
        wd_query *query;
        void *table;
        wd_entity *listed;
        wd_entity only;
        size_t position, end;
        uint32_t row, next_row;
        bool joined, owns_query;
    } state;
} wd_iter;

WD_API wd_iter wd_query_iter(wd_query *query);

// Runs a query once, without keeping it. If `desc` is refused there are no runs.
WD_API wd_iter wd_query_once(wd_world *world, const wd_query_desc *desc);

WD_API bool wd_iter_next(wd_iter *it);
WD_API void wd_iter_close(wd_iter *it);

// The run's values of a slot, or NULL where an optional slot is absent. A wrong slot or size, or
// writing to a slot that is not `write`, sets the world's error and ends the iteration with
// `count` at 0, so that the loop which follows does nothing.
WD_API const void *wd_iter_read(wd_iter *it, size_t slot, size_t size);

// Marks the whole run as changed. Relations, and components that hold text, are written with
// wd_entity_set instead, since the world must see what is put there.
WD_API void *wd_iter_write(wd_iter *it, size_t slot, size_t size);

// Whether an optional slot is present in this run.
WD_API bool wd_iter_has(const wd_iter *it, size_t slot);

// The entities in a join's slot for one row of the run, in runs of one.
WD_API wd_iter wd_iter_join(wd_iter *it, size_t slot, size_t row);

// Reading by rows. A row looks its entity up on each use, so it is safe to keep; once the entity
// is gone, or has lost the component, reading and writing give NULL.

typedef struct wd_row {
    wd_query *query;
    wd_entity entity;
} wd_row;

WD_API const void *wd_row_read(wd_row row, size_t slot, size_t size);
WD_API void *wd_row_write(wd_row row, size_t slot, size_t size); // Marks this row as changed.
WD_API bool wd_row_has(wd_row row, size_t slot);
WD_API wd_iter wd_row_join(wd_row row, size_t slot);

// Calls `visit` for each match, with the world locked.
WD_API wd_status wd_query_each(wd_query *query, void (*visit)(wd_row row, void *user), void *user);

// The matches of this moment. It holds no lock, so you may spawn and despawn while going over it.
typedef struct wd_snapshot {
    wd_row *rows;
    size_t count;
} wd_snapshot;

WD_API wd_status wd_query_collect(wd_query *query, wd_snapshot *snapshot);
WD_API void wd_snapshot_destroy(wd_snapshot *snapshot);

// Visits no rows unless a term depends on values, links or changes.
WD_API wd_status wd_query_count(wd_query *query, size_t *count);

// The row at this place in the iteration order, or WD_INDEX_OUT_OF_RANGE.
WD_API wd_status wd_query_at(wd_query *query, size_t index, wd_row *row);

// The only row, or WD_NO_ENTITIES, or WD_MULTIPLE_ENTITIES.
WD_API wd_status wd_query_single(wd_query *query, wd_row *row);

// This entity's row, or WD_MISSING_ENTITY, or WD_QUERY_MISMATCH.
WD_API wd_status wd_query_resolve(wd_query *query, wd_entity entity, wd_row *row);

#endif
