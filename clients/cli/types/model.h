// What `worldctl types` knows of a world. It lives in a pool, and is the same whether it came from
// a daemon or a file, and in whatever order the world was defined.
//
// Names of components, fields and arguments are letters, digits and _, with no digit first, so they
// are safe in quotes and comments; they may be keywords. A procedure's name may also hold . : and -
// and start with a digit. Enum values and defaults are any text: see source.h.
#pragma once

#include "clients/cli/session.h"

// In the order of the daemon's own list, so that ranges hold.
typedef enum Type {
    TYPE_BOOL,
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_F32,
    TYPE_F64,
    TYPE_STRING,
    TYPE_ENUM,
    TYPE_ENTITY,
    TYPE_JSON,
} Type;

// A field of a record or of the input, a procedure's argument, or a single value.
typedef struct Member {
    const char *name; // "value" for a single value.
    Type type;
    size_t length;       // Of a list of bools or numbers, such as f32[3]; otherwise 0.
    const char **values; // Of an enum, which has at least one.
    size_t value_count;
    // As on the wire, where an i64 is a string and a float may be "NaN". NULL if it is the type's
    // own: zeros, false, "", null, or an enum's first value.
    const cJSON *default_value;
    bool is_optional; // An argument that may be left out. A write may leave out any field.
} Member;

// In the order of their definition.
typedef struct Members {
    Member *items;
    size_t count;
} Members;

typedef enum Kind { KIND_MARKER, KIND_SINGLE, KIND_RECORD, KIND_TO_ONE, KIND_TO_MANY } Kind;

typedef struct Component {
    const char *name;
    Kind kind;
    Members fields; // At least one for a record, one for a single value, and otherwise none.
    // The world has its own value of it now. Any record or single value may get one.
    bool is_resource;
} Component;

typedef struct Procedure {
    const char *name;
    Members arguments; // There may be none.
} Procedure;

typedef struct Model {
    Component *components; // By name. Name and ChildOf are among them, if the token sees them.
    size_t component_count;
    Procedure *procedures; // By name.
    size_t procedure_count;
    Members input; // There may be no fields.
    bool takes_input;
    // A world file holds no scripts, so its procedures and input are unknown, rather than none.
    bool is_from_file;
} Model;

// Both report a failure, as the functions of session.h do.
bool model_fetch(Session *session, Model *model);
bool model_read_file(Session *session, const char *path, Model *model);

// The protocol's word: "f32".
const char *type_name(Type type);

static inline bool type_is_integer(Type type) {
    return type >= TYPE_I8 && type <= TYPE_U64;
}

// A decimal string on the wire.
static inline bool type_is_wide(Type type) {
    return type == TYPE_I64 || type == TYPE_U64;
}

static inline bool type_is_float(Type type) {
    return type == TYPE_F32 || type == TYPE_F64;
}
