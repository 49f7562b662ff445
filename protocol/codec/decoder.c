#include "protocol/codec/decoder.h"

#include <inttypes.h>

Decoder decoder_of(wd_world *world, const char *world_name, Arena *arena, Failure *failure) {
    static const Visibility everything;
    return (Decoder){
        world, world_name, &everything, arena, failure, {INT64_MAX}, .suggests_entities = true};
}

// A hidden component gets the same answer as one that does not exist.
wd_status find_component(Decoder *decoder, const Json *at, const char *name,
                         wd_component *component) {
    *component = wd_component_find(decoder->world, name);
    if (*component && visibility_has_component(decoder->visibility, name)) return WD_OK;
    Suggestion nearest = {.typed = name};
    for (wd_component id = WD_NAME; id < world_component_end(decoder->world); id++) {
        const char *known = wd_component_name(decoder->world, id);
        if (known && visibility_has_component(decoder->visibility, known))
            suggestion_offer(&nearest, known);
    }
    return fail(decoder->failure, at, WD_UNKNOWN_COMPONENT,
                "no component \"%.80s\" in world \"%s\"%s", name, decoder->world_name,
                suggestion_text(&nearest));
}

wd_status read_component(Decoder *decoder, const Json *name, wd_status status,
                         wd_component *component) {
    TRY(expect_type(decoder->failure, name, status, IS_STRING));
    return find_component(decoder, name, name->text, component);
}

wd_status read_resource(Decoder *decoder, const Json *name, wd_component *component) {
    TRY(read_component(decoder, name, WD_INVALID_PARAMS, component));
    if (visibility_has_resource(decoder->visibility, name->text)) return WD_OK;
    return fail(decoder->failure, name, WD_FORBIDDEN,
                "this player reads \"%s\" on some entities only, and not as a resource",
                name->text);
}

uint64_t label_key(const Json *number) {
    double label = json_double(number) + 0.0; // Which makes -0 into 0.
    uint64_t bits = 0;
    memcpy(&bits, &label, sizeof bits);
    return ~bits;
}

wd_entity alias_find(const Decoder *decoder, const char *name) {
    const Map *aliases = decoder->aliases;
    if (!aliases) return 0;
    for (MapEntry *entry = map_find(aliases, world_hash_text(decoder->world, name)); entry;
         entry = map_next(aliases, entry)) {
        const Alias *alias = entry->pointer;
        if (strcmp(alias->name, name) == 0) return alias->entity;
    }
    return 0;
}

static wd_status fail_unknown_name(Decoder *decoder, const Json *name) {
    Suggestion nearest = {.typed = name->text};
    if (decoder->suggests_entities) world_suggest_entity(decoder->world, &nearest);
    return fail(decoder->failure, name, WD_MISSING_ENTITY, "no entity \"%.80s\" in world \"%s\"%s",
                name->text, decoder->world_name, suggestion_text(&nearest));
}

static bool knows_entity(Decoder *decoder, wd_entity entity) {
    if (!decoder->has_prepared_sight) sight_prepare(decoder->visibility->sight, decoder->world);
    decoder->has_prepared_sight = true;
    return visibility_has_entity(decoder->visibility, decoder->world, entity);
}

static wd_status read_self(Decoder *decoder, const Json *name, wd_entity *entity) {
    *entity = decoder->self;
    if (knows_entity(decoder, *entity)) return WD_OK;
    return fail(decoder->failure, name, WD_MISSING_ENTITY,
                decoder->self ? "this player's own entity is not alive, or is outside its scope"
                              : "$self is a player's own entity, and this caller is no player");
}

static wd_status read_named_entity(Decoder *decoder, const Json *name, wd_entity *entity) {
    if (name->text[0] == '$') {
        *entity = alias_find(decoder, name->text + 1);
        if (world_find(decoder->world, *entity)) return WD_OK;
        if (json_is(name, "$self") && !decoder->aliases) return read_self(decoder, name, entity);
        return fail(decoder->failure, name, WD_MISSING_ENTITY,
                    "no earlier op spawned a live entity as \"%.80s\"", name->text + 1);
    }
    bool handle = name->text[0] == '#';
    if (!handle && !visibility_has_component(decoder->visibility, "Name")) {
        return fail(decoder->failure, name, WD_FORBIDDEN, "this token may not use names");
    }
    *entity = wd_entity_find(decoder->world, name->text);
    if (knows_entity(decoder, *entity) &&
        (handle || sight_shows(decoder->visibility->sight, decoder->world, *entity, WD_NAME)))
        return WD_OK;
    if (!handle) return fail_unknown_name(decoder, name);
    return fail(decoder->failure, name, WD_MISSING_ENTITY,
                "the handle \"%.80s\" is of no live entity in world \"%s\"", name->text,
                decoder->world_name);
}

// Stored tokens hold these, so it is FNV-1a, and not the hash of maps, which may change.
static uint64_t binding_key(const char *name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return hash ? hash : 1;
}

bool bindings_have_names(const Map *bindings) {
    return bindings->count > (map_find(bindings, binding_key("$self")) ? 1 : 0);
}

static wd_status bind_name(Decoder *decoder, const Json *name, wd_entity *entity) {
    const Map *earlier = decoder->earlier_bindings;
    if (earlier && (*entity = map_get(earlier, binding_key(name->text)))) return WD_OK;
    TRY(read_named_entity(decoder, name, entity));
    if (decoder->bindings) map_ensure(decoder->bindings, binding_key(name->text))->value = *entity;
    return WD_OK;
}

wd_status read_entity(Decoder *decoder, const Json *value, wd_status status, wd_entity *entity) {
    TRY(decoder_pay_for_scope(decoder));
    if (value->type == JSON_STRING) return bind_name(decoder, value, entity);
    TRY(expect_type(decoder->failure, value, status, IS_ENTITY));
    int length = (int)MIN(value->size, 40);
    if (decoder->labels) {
        *entity = map_get(decoder->labels, label_key(value));
        if (*entity) return WD_OK;
        return fail(decoder->failure, value, WD_MISSING_ENTITY,
                    "no entity in the file has the label %.*s", length, value->text);
    }
    int64_t id = 0;
    if (!json_integer(value, &id)) {
        return fail(decoder->failure, value, status, "%.*s is not an entity's id", length,
                    value->text);
    }
    *entity = (wd_entity)id;
    if (decoder->earlier_bindings && id > 0) return WD_OK;
    if (knows_entity(decoder, *entity)) return WD_OK;
    *entity = 0;
    if (decoder->takes_gone_as_null) return WD_OK;
    return fail(decoder->failure, value, WD_MISSING_ENTITY, "no entity %" PRId64 " in world \"%s\"",
                id, decoder->world_name);
}

wd_status read_event_names(Decoder *decoder, const Json *list, Names *names) {
    enum { MAX_EVENT_NAMES = 256 };
    if (!list) return WD_OK;
    if (list->size > MAX_EVENT_NAMES) {
        return fail(decoder->failure, list, WD_LIMIT_EXCEEDED,
                    "a list of events has at most %d names", MAX_EVENT_NAMES);
    }
    json_each (name, list) {
        TRY(expect_type(decoder->failure, name, WD_INVALID_PARAMS, IS_STRING));
        TRY(decoder_check(decoder, name, event_check_name(decoder->world, name->text)));
        names_add(names, name->text);
    }
    return WD_OK;
}
