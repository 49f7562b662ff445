// JSON that is kept, to be read again once components have changed. It then means the entities that
// it meant at first, even if those have gone or have other names by now.
#pragma once

#include "protocol/codec/decoder.h"

enum { VISITS_A_KEPT_BYTE = 3 }; // To read it again.

// It owns both. All zeros is none.
typedef struct KeptJson {
    char *text;
    Map bindings; // What the decoder noted as it first read it.
} KeptJson;

// Takes the bindings over.
KeptJson kept_json_of(const Json *json, Map bindings);
KeptJson kept_json_copy(const KeptJson *kept);
void kept_json_free(KeptJson *kept);

// Parses it into `document`, and has the decoder use its bindings until kept_json_close. NULL if it
// is no JSON, which only a damaged store can cause.
const Json *kept_json_open(const KeptJson *kept, Decoder *decoder, JsonDocument *document);
void kept_json_close(Decoder *decoder, JsonDocument *document);
