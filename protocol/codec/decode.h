// Values from JSON. What comes out is a caller's value (core/storage/value.h): its text and lists
// point into the message or the decoder's arena.
#pragma once

#include "protocol/codec/decoder.h"

// One field, into `to`, which is where that field lies.
wd_status decode_field(Decoder *decoder, const Field *field, const Json *json, void *to);

// The field of a record that a key names. `*field` is NULL or one of its fields, and the search
// starts after that, since keys mostly come in the order of the fields.
wd_status find_field(Decoder *decoder, const Schema *schema, const Json *key, wd_status status,
                     const Field **field);

// Over the value at `to`: a record keeps the fields that are not given.
wd_status decode_value(Decoder *decoder, const Schema *schema, const Json *json, void *to);

// As in definitions: "f32", "enum".
const char *type_name(wd_type type);
