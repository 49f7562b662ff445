// Definitions of components, from JSON and back.
#pragma once

#include "protocol/rpc/call.h"

// Defines a component in the call's world. `world` may be among the keys, as in params.
wd_status define_component(Call *call, const Json *definition, wd_component *component);

// A field's type: "f32", or {"type", "default"?, "values"?}. `field` points into the call's arena.
wd_status read_field(Call *call, const Json *json, wd_field_desc *field);

void write_definition(Buffer *out, const Schema *schema);
