// Definitions of components, from JSON and back.
#pragma once

#include "core/snapshot/changeset.h"
#include "protocol/codec/decoder.h"

// Defines a component in the decoder's world. With `is_params`, "world" may be among its keys.
wd_status define_component(Decoder *decoder, const Json *definition, bool is_params);

// A field's type: "f32", or {"type", "default"?, "values"?}. `field` points into the decoder's
// arena.
wd_status read_field(Decoder *decoder, const Json *json, wd_field_desc *field);

void write_definition(Buffer *out, const Schema *schema);

// Definitions as changesets hold them.
extern const DefinitionCodec JSON_DEFINITIONS;
