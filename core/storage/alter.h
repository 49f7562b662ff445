// Altering a component. It may happen inside a transaction: the journal then keeps the old values,
// and readers of the history learn of it when the outermost transaction ends.
#pragma once

#include "core/storage/world.h"

// wd_component_convert, or without `converts` wd_component_alter.
wd_status component_alter_fields(wd_world *world, wd_component component, const wd_alter_desc *desc,
                                 bool converts);

// Defines a component, or adds to the one of that name the fields and enum values that it lacks.
wd_status component_extend(wd_world *world, const wd_component_desc *desc);

// For messages.
static inline const char *field_label(const Field *field) {
    return *field->name ? field->name : "value";
}

// Fails for a component that is built in.
wd_status component_check_own(wd_world *world, wd_component component);
// Call when one has been altered or dropped for good.
void world_finish_migration(wd_world *world);

// The rest is for the journal.

typedef struct LayoutColumn {
    Table *table;
    char *values;
    size_t count;
} LayoutColumn;

// A component's schema and values, apart from the world.
struct Layout {
    Schema *schema;
    char *resource;
    VECTOR(LayoutColumn) columns;
    size_t bytes; // Of its columns, once the journal has it.
};

// Each frees the layout, which is the one from before the alter.
void alter_undo(wd_world *world, wd_component component, Layout *old);
void alter_commit(wd_world *world, wd_component component, Layout *old);

// convert.c

// Whether values of one field can become values of the other, if they fit.
bool field_converts(const Field *from, const Field *to);
// False if the value does not fit. Both pointers are to where the fields lie.
bool field_convert(const Field *from, const void *value, const Field *to, void *result);
