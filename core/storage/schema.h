// A component's layout. A schema never changes: altering a component gives it a new one, and
// whoever still holds values of the old layout holds a reference to the old schema. So any thread
// may read one that it holds.
#pragma once

#include <worldd/component.h>

#include "core/base/map.h"
#include "core/base/shared.h"
#include "core/base/vector.h"

enum { MAX_ARRAY_LENGTH = 4096, MAX_ENUM_VALUES = 4096, MAX_COMPONENT_BYTES = 64 << 10 };

typedef enum SchemaKind {
    SCHEMA_MARKER,
    SCHEMA_RECORD,
    SCHEMA_SINGLE,  // One field without a name.
    SCHEMA_TO_ONE,  // One field without a name, of type WD_ENTITY.
    SCHEMA_TO_MANY, // No fields; the value is a wd_targets over a shared block.
} SchemaKind;

typedef struct Field {
    char *name;
    size_t name_length;
    wd_type type;
    uint32_t length; // Of an array, else 0.
    uint32_t offset, size;
    char **values; // Of an enum, ending in NULL.
    uint32_t value_count;
    bool has_default; // One that is not the type's own.
    Map places;       // Of a long enum's values, by their hashes.
} Field;

typedef struct Schema {
    atomic_size_t references;
    char *name;
    SchemaKind kind;
    bool acyclic, cascade;
    bool plain; // Any bytes will do as a value: no shared blocks, links or enums.
    size_t size;
    VECTOR(Field) fields;
    VECTOR(uint32_t) shared_offsets; // Where a value points to shared blocks.
    void *defaults;
    struct Schema *whole; // Of a part, which borrows its names from that.
} Schema;

// NULL if the definition is refused, with the world's error set.
Schema *schema_create(wd_world *world, const wd_component_desc *desc);
// A part lays a record's values out as the whole does, but has only the fields that are added to it
// before it is shared. It is for reading values.
Schema *schema_create_part(Schema *whole);
void schema_add_to_part(Schema *part, const Field *field);
Schema *schema_retain(Schema *schema);
void schema_release(Schema *schema);

// The place of an enum's value, or `value_count` if it has none such.
uint32_t field_find_value(const Field *field, const char *value);

// The same definition, with its fields in any order.
bool schema_equal(const Schema *a, const Schema *b);
const Field *schema_field(const Schema *schema, const char *name);

// A definition of the field that points into the schema.
wd_field_desc schema_describe_field(const Schema *schema, const Field *field);

bool field_same_type(const Field *a, const Field *b);
size_t type_size(wd_type type);

static inline bool schema_is_relation(const Schema *schema) {
    return schema->kind == SCHEMA_TO_ONE || schema->kind == SCHEMA_TO_MANY;
}

static inline bool type_is_text(wd_type type) {
    return type == WD_STRING || type == WD_JSON;
}

static inline bool type_is_number(wd_type type) {
    return type >= WD_I8 && type <= WD_F64;
}
