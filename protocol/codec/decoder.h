// A decoder gives JSON its meaning in one world: it finds the components and the entities that are
// named, as far as its reader may see them.
#pragma once

#include "core/query/visibility.h"
#include "protocol/codec/shape.h"

// A name that an op of batch.apply gave to the entity that it spawned.
typedef struct Alias {
    const char *name;
    wd_entity entity;
} Alias;

// It is for whichever thread has its world.
typedef struct Decoder {
    wd_world *world;
    const char *world_name; // For messages.
    const Visibility *visibility;
    Arena *arena; // For whatever is decoded.
    Failure *failure;
    Budget budget;
    bool suggests_entities;  // An unknown name is answered with the nearest known one.
    bool has_prepared_sight; // Once is enough: a player's request has a single write.
    bool takes_gone_as_null; // An id that the reader knows no entity by is no error.
    wd_entity self;          // What "$self" means: a player's own entity.
    const Map *aliases;      // In batch.apply: from the hash of a name to its Alias.
    const Map *labels;       // In a world file: numbers are these labels, and not ids.
    // *Bindings* lead from a digest of a name, a handle or "$self" to the entity that it stood for.
    Map *bindings;               // If not NULL, each is noted here.
    const Map *earlier_bindings; // If not NULL they hold, and an id need not be alive.
} Decoder;

// One that sees everything and has no limit.
Decoder decoder_of(wd_world *world, const char *world_name, Arena *arena, Failure *failure);

// Fails with the world's error.
static inline wd_status decoder_fail(Decoder *decoder, const Json *at) {
    return fail_with(decoder->failure, at, wd_world_error(decoder->world));
}

// Passes on the status of a call into the core.
static inline wd_status decoder_check(Decoder *decoder, const Json *at, wd_status status) {
    return status == WD_OK ? WD_OK : decoder_fail(decoder, at);
}

static inline wd_status decoder_check_budget(Decoder *decoder) {
    if (!budget_is_overdrawn(&decoder->budget)) return WD_OK;
    return decoder_check(decoder, NULL, budget_check(&decoder->budget, decoder->world));
}

// For compiling its reader's scope once, if that has one.
static inline wd_status decoder_pay_for_scope(Decoder *decoder) {
    if (!decoder->visibility->scope) return WD_OK;
    budget_spend(&decoder->budget, scope_compile_visits(decoder->visibility->scope) / 4);
    return decoder_check_budget(decoder);
}

// A component that the reader may see. `at` is the node to blame.
wd_status find_component(Decoder *decoder, const Json *at, const char *name,
                         wd_component *component);
wd_status read_component(Decoder *decoder, const Json *name, wd_status status,
                         wd_component *component);

// One whose resource the reader may see.
wd_status read_resource(Decoder *decoder, const Json *name, wd_component *component);

// A live entity, from an id, a name, a handle, an alias or a label.
wd_status read_entity(Decoder *decoder, const Json *value, wd_status status, wd_entity *entity);

// Adds to `names`. `list` may be NULL.
wd_status read_event_names(Decoder *decoder, const Json *list, Names *names);

// What a number is filed under in `labels`.
uint64_t label_key(const Json *number);
wd_entity alias_find(const Decoder *decoder, const char *name);

// Whether they hold anything but "$self".
bool bindings_have_names(const Map *bindings);
