// A table holds the entities that have one set of components, with a column for each that has a
// value.
//
// Tables that have emptied are *retired*: they leave the world's list and lose their columns. What
// is left says which components they had, and is kept for as long as the history may name it.
#pragma once

#include "core/storage/column.h"

enum { TABLE_ABSENT = 0, TABLE_MARKER = UINT16_MAX };

typedef struct Table {
    uint32_t id;    // What locations and the history call it. Used again once it is destroyed.
    uint32_t index; // In the world's list, or NO_TABLE once it is retired.
    Stamp retired;  // No entry of the history from this one on names it.
    uint32_t count, capacity;
    wd_entity *entities;
    VECTOR(Column) columns;
    VECTOR(wd_component) components; // Ascending.
    // For each component below `place_count`: TABLE_ABSENT, TABLE_MARKER, or its column plus one.
    uint16_t *places;
    uint32_t place_count;
    size_t row_bytes;
    uint64_t signature;
    // The table last reached from here by adding or removing this one component.
    wd_component neighbour_by;
    struct Table *neighbour;
} Table;

// Rows that lie side by side.
typedef struct Run {
    const Table *table;
    uint32_t row, count;
} Run;

static inline bool table_has(const Table *table, wd_component component) {
    return component < table->place_count && table->places[component] != TABLE_ABSENT;
}

// NULL if the component is absent, or a marker.
static inline Column *table_column(const Table *table, wd_component component) {
    if (!table_has(table, component) || table->places[component] == TABLE_MARKER) return NULL;
    return &table->columns.items[table->places[component] - 1];
}

// The table for these components, which are ascending; made if need be. NULL at the limit.
Table *table_for(wd_world *world, const wd_component *components, size_t count);

// The table with `component` if `table` lacks it, and without if it has it. NULL at the limit.
Table *table_neighbour(wd_world *world, Table *table, wd_component component);

// Adds a row whose values and marks are yet to be written.
uint32_t table_append(wd_world *world, Table *table, wd_entity entity);

// Copies a row's entity, values and marks over another row, and points its location there.
void table_move_row(wd_world *world, Table *table, uint32_t from, uint32_t to);

// Frees a table that is in none of the world's lists any more.
void table_destroy(wd_world *world, Table *table);

// Call after tables left the list: forgets everything cached about them.
void tables_invalidate(wd_world *world);

// Retires empty tables and gives spare rows back, once there are enough of either to matter. It
// does nothing in a transaction or under an iterator.
void tables_collect(wd_world *world);

// For a component that no entity has any more. Afterwards no table has ever had it.
void tables_forget_component(wd_world *world, wd_component component);
