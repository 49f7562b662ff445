#include "protocol/codec/kept.h"

#include "protocol/json/write.h"

KeptJson kept_json_of(const Json *json, Map bindings) {
    Buffer text = {0};
    write_json(&text, json);
    return (KeptJson){buffer_string(&text), bindings};
}

KeptJson kept_json_copy(const KeptJson *kept) {
    return (KeptJson){kept->text ? memory_duplicate_text(kept->text) : NULL,
                      map_copy(&kept->bindings)};
}

void kept_json_free(KeptJson *kept) {
    free(kept->text);
    map_free(&kept->bindings);
    kept->text = NULL;
}

const Json *kept_json_open(const KeptJson *kept, Decoder *decoder, JsonDocument *document) {
    size_t size = strlen(kept->text);
    decoder->earlier_bindings = &kept->bindings;
    world_allow_naming_gone(decoder->world, true);
    const Json *json = json_parse(document, arena_text(decoder->arena, kept->text, size), size);
    return document->depth <= MAX_NESTING ? json : NULL;
}

void kept_json_close(Decoder *decoder, JsonDocument *document) {
    decoder->earlier_bindings = NULL;
    world_allow_naming_gone(decoder->world, false);
    json_free(document);
}
