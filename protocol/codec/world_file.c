#include "protocol/codec/world_file.h"

#include "protocol/codec/decode.h"
#include "protocol/codec/definition.h"
#include "protocol/codec/encode.h"
#include "protocol/codec/json_file.h"
#include "protocol/codec/patch.h"

static void begin_item(Buffer *out, bool lines) {
    write_separator(out);
    if (lines) buffer_char(out, '\n');
}

bool write_world_file(Buffer *out, const wd_world *world, const Visibility *visibility, bool lines,
                      size_t limit_bytes) {
    const Names *visible = visibility->components;
    Encoder encoder = {out, EXACT, world, limit_bytes};
    buffer_text(out, "{\"worldd\":1,\"components\":[");
    for (wd_component id = WD_CHILD_OF + 1; id < world_component_end(world); id++) {
        const Schema *schema = world_schema(world, id);
        if (!schema || !visibility_has_component(visibility, schema->name)) continue;
        begin_item(out, lines);
        write_definition(out, schema);
    }
    buffer_text(out, lines ? "\n],\n\"resources\":" : "],\"resources\":");
    encode_resources(&encoder, world, visibility);
    buffer_text(out, lines ? ",\n\"entities\":[" : ",\"entities\":[");
    // By index, which unlike the order of rows is the same after a restart and on a replica.
    for (uint32_t index = 1; index < world_location_end(world) && out->size <= limit_bytes;
         index++) {
        wd_entity entity = world_entity_at(world, index);
        if (!entity) continue;
        begin_item(out, lines);
        buffer_text(out, "{\"entity\":");
        write_natural(out, entity);
        buffer_text(out, ",\"components\":");
        encode_components(&encoder, world, entity, visible, NULL);
        buffer_char(out, '}');
    }
    buffer_text(out, lines ? "\n]}\n" : "]}");
    return out->size <= limit_bytes;
}

// Spawns an entity with its name alone, so that any other can then refer to it.
static wd_status spawn_entry(Decoder *decoder, const Json *entry, Map *labels, wd_entity *entity) {
    const Json *label = NULL, *components = NULL;
    TRY(read_members(
        decoder->failure, entry, WD_INVALID_PARAMS,
        (Member[]){{"entity", IS_NUMBER, &label}, {"components", IS_OBJECT, &components}, {0}}));
    const Json *name = components ? json_member(components, "Name") : NULL;
    const char *text = NULL;
    if (name) {
        wd_component component = 0;
        TRY(find_component(decoder, name, "Name", &component));
        TRY(decode_value(decoder, world_schema(decoder->world, WD_NAME), name, &text));
    }
    *entity =
        wd_entity_spawn(decoder->world, name != NULL, &(wd_value){WD_NAME, &text, sizeof text});
    if (!*entity) return decoder_fail(decoder, name ? name : entry);
    if (!label) return WD_OK;
    MapEntry *labelled = map_ensure(labels, label_key(label));
    if (labelled->value)
        return fail(decoder->failure, label, WD_INVALID_PARAMS, "this label is used twice");
    labelled->value = *entity;
    return WD_OK;
}

static wd_status fill_entities(Decoder *decoder, const Json *entries, const wd_entity *entity) {
    json_each (entry, entries) {
        Patch patch;
        arena_reset(decoder->arena);
        TRY(patch_read(&patch, decoder, json_member(entry, "components"), NULL, 0));
        TRY(patch_apply(&patch, *entity++));
    }
    return WD_OK;
}

static wd_status load_resources(Decoder *decoder, const Json *resources) {
    json_each_key (key, resources) {
        wd_component component = 0;
        TRY(find_component(decoder, key, key->text, &component));
        TRY(merge_resource(decoder, key, component, key + 1));
    }
    return WD_OK;
}

static wd_status load_contents(Decoder *decoder, const Json *entries, const Json *resources,
                               Map *labels, wd_entity *entities) {
    if (entries) {
        wd_entity *next = entities;
        json_each (entry, entries) TRY(spawn_entry(decoder, entry, labels, next++));
        TRY(fill_entities(decoder, entries, entities));
    }
    return resources ? load_resources(decoder, resources) : WD_OK;
}

wd_status load_world_file(Decoder *decoder, const Json *file) {
    const Json *version = NULL, *definitions = NULL, *resources = NULL, *entries = NULL;
    TRY(read_members(decoder->failure, file, WD_INVALID_PARAMS,
                     (Member[]){{"worldd", IS_NUMBER, &version},
                                {"components", IS_LIST, &definitions},
                                {"resources", IS_OBJECT, &resources},
                                {"entities", IS_LIST, &entries},
                                {0}}));
    if (version && json_double(version) != 1) {
        return fail(decoder->failure, version, WD_INVALID_PARAMS,
                    "this daemon reads world files of version 1 only");
    }
    if (definitions) {
        json_each (definition, definitions) TRY(define_component(decoder, definition, false));
    }
    size_t count = entries ? entries->size : 0;
    wd_entity *entities = memory_zeroed(count, sizeof *entities);
    Map labels = {0};
    decoder->labels = &labels;
    wd_status status = load_contents(decoder, entries, resources, &labels, entities);
    decoder->labels = NULL;
    map_free(&labels);
    free(entities);
    return status;
}

static wd_status load_parsed(void *decoder, const Json *file) {
    return load_world_file(decoder, file);
}

wd_status load_world_text(Decoder *decoder, Buffer *text) {
    return read_json_file(text, decoder->failure, decoder->arena, load_parsed, decoder);
}
