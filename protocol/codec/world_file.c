#include "protocol/codec/world_file.h"

#include "protocol/codec/decode.h"
#include "protocol/codec/definition.h"
#include "protocol/codec/encode.h"
#include "protocol/codec/patch.h"

static void begin_item(Buffer *out, bool lines) {
    write_separator(out);
    if (lines) buffer_char(out, '\n');
}

wd_status write_world_file(Call *call, Buffer *out, bool lines, size_t limit_bytes) {
    const wd_world *world = call->world;
    const Names *visible = call->grant->components;
    Encoder encoder = {out, EXACT, world, limit_bytes};
    buffer_text(out, "{\"worldd\":1,\"components\":[");
    for (wd_component id = WD_CHILD_OF + 1; id < world->components.count; id++) {
        const Schema *schema = world_schema(world, id);
        if (!schema || !grant_allows_component(call->grant, schema->name)) continue;
        begin_item(out, lines);
        write_definition(out, schema);
    }
    buffer_text(out, lines ? "\n],\n\"resources\":" : "],\"resources\":");
    encode_resources(&encoder, world, visible);
    buffer_text(out, lines ? ",\n\"entities\":[" : ",\"entities\":[");
    // By slot, which unlike the order of rows is the same after a restart and on a replica.
    for (uint32_t slot = 1; slot < world->slots.records.count && out->size <= limit_bytes; slot++) {
        wd_entity entity = slots_entity(&world->slots, slot);
        if (!world_find(world, entity)) continue;
        begin_item(out, lines);
        buffer_text(out, "{\"entity\":");
        write_natural(out, entity);
        buffer_text(out, ",\"components\":");
        encode_components(&encoder, world, entity, visible);
        buffer_char(out, '}');
    }
    buffer_text(out, lines ? "\n]}\n" : "]}");
    call->world->visits_left -= (int64_t)MIN(world->entity_count, (size_t)world->visits_left);
    if (out->size <= limit_bytes) return WD_OK;
    return call_fail(call, NULL, WD_LIMIT_EXCEEDED, "the dump would pass %zu bytes%s", limit_bytes,
                     lines ? "" : "; ask for it in parts, as worldctl dump does");
}

// Spawns an entity with its name alone, so that any other can then refer to it.
static wd_status spawn_entry(Call *call, const Json *entry, Map *labels, wd_entity *entity) {
    const Json *label = NULL, *components = NULL;
    TRY(read_members(
        call, entry, WD_INVALID_PARAMS,
        (Member[]){{"entity", IS_NUMBER, &label}, {"components", IS_OBJECT, &components}, {0}}));
    const Json *name = components ? json_member(components, "Name") : NULL;
    const char *text = NULL;
    if (name) {
        wd_component component = 0;
        TRY(find_component(call, name, "Name", &component));
        TRY(decode_value(call, world_schema(call->world, WD_NAME), name, &text));
    }
    *entity = wd_entity_spawn(call->world, name != NULL, &(wd_value){WD_NAME, &text, sizeof text});
    if (!*entity) return call_fail_as_world(call, name ? name : entry);
    if (!label) return WD_OK;
    MapEntry *labelled = map_ensure(labels, label_key(label));
    if (labelled->value)
        return call_fail(call, label, WD_INVALID_PARAMS, "this label is used twice");
    labelled->value = *entity;
    return WD_OK;
}

static wd_status fill_entities(Call *call, const Json *entries, const wd_entity *entity) {
    json_each (entry, entries) {
        Patch patch;
        arena_reset(call->arena);
        TRY(patch_read(&patch, call, json_member(entry, "components"), NULL, 0));
        TRY(patch_apply(&patch, *entity++));
    }
    return WD_OK;
}

static wd_status load_resources(Call *call, const Json *resources) {
    json_each_key (key, resources) {
        wd_component component = 0;
        TRY(find_component(call, key, key->text, &component));
        TRY(merge_resource(call, key, component, key + 1));
    }
    return WD_OK;
}

static wd_status load_contents(Call *call, const Json *entries, const Json *resources, Map *labels,
                               wd_entity *entities) {
    if (entries) {
        wd_entity *next = entities;
        json_each (entry, entries) TRY(spawn_entry(call, entry, labels, next++));
        TRY(fill_entities(call, entries, entities));
    }
    return resources ? load_resources(call, resources) : WD_OK;
}

wd_status load_world_file(Call *call, const Json *file) {
    const Json *version = NULL, *definitions = NULL, *resources = NULL, *entries = NULL;
    TRY(read_members(call, file, WD_INVALID_PARAMS,
                     (Member[]){{"worldd", IS_NUMBER, &version},
                                {"components", IS_LIST, &definitions},
                                {"resources", IS_OBJECT, &resources},
                                {"entities", IS_LIST, &entries},
                                {0}}));
    if (version && json_double(version) != 1) {
        return call_fail(call, version, WD_INVALID_PARAMS,
                         "this daemon reads world files of version 1 only");
    }
    if (definitions) {
        wd_component component = 0;
        json_each (definition, definitions) TRY(define_component(call, definition, &component));
    }
    size_t count = entries ? entries->size : 0;
    wd_entity *entities = memory_zeroed(count, sizeof *entities);
    Map labels = {0};
    call->labels = &labels;
    wd_status status = load_contents(call, entries, resources, &labels, entities);
    call->labels = NULL;
    map_free(&labels);
    free(entities);
    buffer_format(call->out, "{\"entities\":%zu}", count);
    return status;
}

// The nodes are about to go, so the failure gets what it needs of them now.
static void locate_failure(Call *call, const Json *root, const char *text, size_t size) {
    Failure *failure = call->failure;
    Buffer path = {0};
    buffer_text(&path, "data");
    if (failure->at) json_path(&path, root, failure->at);
    if (failure->key) buffer_format(&path, ".%s", failure->key);
    failure->key = arena_text(call->arena, path.bytes, path.size);
    buffer_free(&path);
    // A string with escapes lies elsewhere, and the node before it is near enough.
    for (const Json *node = failure->at; node && node >= root && node < root + root->span; node--) {
        uintptr_t offset = (uintptr_t)node->text - (uintptr_t)text;
        if (offset > size) continue;
        failure->place = text_place(text, offset - (node->type == JSON_STRING));
        break;
    }
    failure->at = NULL;
}

wd_status read_json_file(Call *call, Buffer *file, wd_status (*read)(Call *, const Json *)) {
    char *text = buffer_string(file);
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, size = file->size - mark;
    text += mark;
    JsonDocument document = {0};
    const Json *root = json_parse(&document, text, size);
    const Json *repeat = root && document.has_repeats ? json_find_repeat(root) : NULL;
    wd_status status = WD_OK;
    if (!root) {
        status = call_fail(call, NULL, WD_PARSE_ERROR, "not JSON: expected %s", document.problem);
        call->failure->place = text_place(text, document.problem_offset);
    } else if (document.depth > MAX_NESTING + 2) { // A value lies two deeper here than in a write.
        status = call_fail(call, NULL, WD_LIMIT_EXCEEDED, "the file nests too deeply");
    } else {
        status = repeat ? call_fail(call, repeat, WD_INVALID_PARAMS, "this key is repeated")
                        : read(call, root);
        if (status != WD_OK) locate_failure(call, root, text, size);
    }
    json_free(&document);
    return status;
}

void describe_file_failure(Buffer *out, const Failure *failure) {
    if (failure->place.line) {
        buffer_format(out, "line %zu, column %zu: ", failure->place.line, failure->place.column);
    }
    buffer_text(out, failure->error.message);
}

bool hub_load(Hub *hub, Buffer *file, Buffer *problem) {
    Failure failure;
    Hosted *hosted = hub_find_world(hub, "main");
    Call call = {.hub = hub,
                 .grant = &FULL_GRANT,
                 .hosted = hosted,
                 .world = hosted->world,
                 .out = &hub->result,
                 .arena = &hub->arena,
                 .failure = &failure};
    Savepoint savepoint = journal_begin(call.world);
    bool loaded = !journal_end(call.world, savepoint, read_json_file(&call, file, load_world_file));
    if (!loaded) describe_file_failure(problem, &failure);
    hub->result.size = 0;
    return loaded;
}
