// A field of a component, as conditions, orders and aggregates name it.
#pragma once

#include <math.h>
#include <stdio.h>
#include <worldd/search.h>

#include "core/base/bytes.h"
#include "core/query/scalar.h"
#include "core/storage/world.h"

// It lasts as long as the component's schema. All zeros is none.
typedef struct Path {
    wd_component component;
    const Field *field;
} Path;

// Fails unless there is such a field, and its values can be compared.
static inline wd_status path_init(wd_world *world, Path *path, wd_path desc) {
    *path = (Path){desc.component, comparable_field(world, desc.component, desc.field)};
    return path->field ? WD_OK : world->error.status;
}

// As in a query, for messages.
typedef struct PathName {
    char text[2 * 64 + 2];
} PathName;

static inline PathName path_name(const wd_world *world, Path path) {
    PathName name;
    snprintf(name.text, sizeof name.text, "%s%s%s", world_schema(world, path.component)->name,
             *path.field->name ? "." : "", path.field->name);
    return name;
}

static inline void path_write_key(Path path, Buffer *key) {
    put_u32(key, path.component);
    put_u32(key, path.field ? path.field->offset : 0);
}

// False if the table lacks the component. Text is the world's own shared block.
static inline bool path_read(Path path, const Table *table, uint32_t row, Scalar *scalar) {
    const Column *column = table_column(table, path.component);
    if (!column) return false;
    *scalar = scalar_read(path.field->type, (char *)column_at(column, row) + path.field->offset);
    return true;
}

// The same, and false for NaN too.
static inline bool path_read_present(Path path, const Table *table, uint32_t row, Scalar *scalar) {
    return path_read(path, table, row, scalar) &&
           !(type_is_real(path.field->type) && isnan(scalar->real));
}
