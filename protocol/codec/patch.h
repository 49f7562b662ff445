// A patch is what a request writes to each of its entities: values that all of them get, decoded
// once, and columns that give each the next of its own.
#pragma once

#include "protocol/codec/decoder.h"

// Where the next value of a field comes from. `field` is NULL for the whole value.
typedef struct PatchColumn {
    const Field *field;
    const Json *next;
} PatchColumn;

typedef struct PatchEntry {
    wd_component component;
    const Schema *schema;
    const Json *blame;   // Where its latest value came from.
    void *shared;        // The defaults, with the fields that all get written over them.
    const Field **given; // Those fields, if they are only some of a record's.
    size_t given_count;
    bool whole; // `shared` replaces the value.
    PatchColumn *columns;
    size_t column_count;
    void *value; // For the entity being written.
} PatchEntry;

typedef struct Patch {
    Decoder *decoder;
    PatchEntry *entries;
    size_t count;
    wd_value *values;
    wd_component *removals;
    size_t removal_count;
    bool skip_equal;
    const Json *ttl; // Seconds, or null to clear it. NULL leaves it as it is.
} Patch;

// All of it lives in the decoder's arena. `capacity` is the most components that will be added.
void patch_init(Patch *patch, Decoder *decoder, size_t capacity);
wd_status patch_add(Patch *patch, wd_component component, const Json *value);

// Both in one, from params. Either may be NULL; each column must have `row_count` items.
wd_status patch_read(Patch *patch, Decoder *decoder, const Json *components, const Json *columns,
                     size_t row_count);

// `ttl` may be NULL.
wd_status patch_set_ttl(Patch *patch, const Json *ttl);

// Refuses at once what `count` entities would not have room for. With `spawning` they are new.
wd_status patch_check_room(const Patch *patch, size_t count, bool spawning);

wd_status patch_apply(Patch *patch, wd_entity entity);

// To distinct entities. Those that lie side by side in a table are written in one stroke.
wd_status patch_apply_all(Patch *patch, const Entities *entities);

// `name` may be NULL; else it is the new entity's, unless the patch has one.
wd_status patch_spawn(Patch *patch, const Json *name, wd_entity *entity);

// Applies it to the entity that `which` names. With `create`, a name that nobody has spawns one.
wd_status patch_write(Patch *patch, const Json *which, bool create);

// Has it also remove these components from each entity, afterwards.
wd_status patch_add_removals(Patch *patch, const Json *names);

// Merges a value into a resource, as a patch does into an entity. `name` is the node to blame.
wd_status merge_resource(Decoder *decoder, const Json *name, wd_component component,
                         const Json *value);
