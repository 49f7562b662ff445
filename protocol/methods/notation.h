// The table of methods gives its types as text, in a notation close to TypeScript's:
//
//   any null boolean number integer string object    as in JSON Schema
//   'asc'                                            that very string
//   Row                                              a named type
//   Row[]   [string, number]   string | null         a list, a tuple, and either; ( ) group
//   {tick: integer, errors?: Row[]}                  an object; `errors` may be absent
//   {*: number}                                      an object with keys of any name
#pragma once

#include "core/base/buffer.h"

typedef struct NamedType {
    const char *name, *type, *meaning;
    const char *errors; // The kinds that a param of this type can bring, between spaces; or NULL.
} NamedType;

// types.c. Clients send the first, so another key is refused there. The second only come from the
// daemon, and may gain keys. Both end in a zero item.
extern const NamedType PARAM_TYPES[], RESULT_TYPES[];

// The JSON types that a value of this type can have, as in shape.h.
unsigned type_json_types(const char *type);

// Whether the word stands in the text: a name in a type, or a kind in a list of errors.
bool has_word(const char *text, const char *word);

// The members of a JSON Schema for the type, into an object that is open.
void write_schema_members(Buffer *out, const char *type, bool refuses_other_keys);
