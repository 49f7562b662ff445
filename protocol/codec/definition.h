// Definitions of components, from JSON and back.
#pragma once

#include "core/snapshot/changeset.h"
#include "protocol/codec/decoder.h"

// Defines a component in the decoder's world. With `is_params`, "world" and "extend" may be
// among its keys.
wd_status define_component(Decoder *decoder, const Json *definition, bool is_params);

// A field's type: "f32", or {"type", "default"?, "values"?}. `field` points into the decoder's
// arena.
wd_status read_field(Decoder *decoder, const Json *json, wd_field_desc *field);

void write_definition(Buffer *out, const Schema *schema);
// An object of a record's fields. Unless it is NULL, `is_optional` says which show their default.
void write_fields(Buffer *out, const Schema *schema, const bool *is_optional);

// Definitions as changesets hold them.
extern const DefinitionCodec JSON_DEFINITIONS;
