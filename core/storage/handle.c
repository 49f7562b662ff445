// Finding entities by name and by handle. A handle is "#", the world's identity and the id, in hex.
#include <inttypes.h>
#include <stdio.h>

#include "core/storage/value.h"
#include "core/storage/world.h"

enum { IDENTITY_DIGITS = 16 };

wd_handle wd_entity_handle(const wd_world *world, wd_entity entity) {
    wd_handle handle;
    snprintf(handle.text, sizeof handle.text, "#%016" PRIx64 "%" PRIx64, world->limits.identity,
             entity & (((wd_entity)1 << (INDEX_BITS + GENERATION_BITS)) - 1));
    return handle;
}

static wd_entity find_handle(const wd_world *world, const char *handle) {
    if (strnlen(handle, IDENTITY_DIGITS + 2) < IDENTITY_DIGITS + 2) return 0;
    wd_entity entity = strtoull(handle + 1 + IDENTITY_DIGITS, NULL, 16);
    bool ours = strcmp(wd_entity_handle(world, entity).text, handle) == 0;
    return ours && world_find(world, entity) ? entity : 0;
}

wd_targets world_find_named(const wd_world *world, const char *name) {
    const Map *names = &world->entities_by_name;
    for (MapEntry *entry = map_find(names, world_hash_text(world, name)); entry;
         entry = map_next(names, entry)) {
        const void *own = world_value(world, world_location(world, entry->value), WD_NAME);
        if (strcmp(pointer_at(own, 0), name) == 0) return (wd_targets){&entry->value, 1};
    }
    return (wd_targets){0};
}

wd_entity wd_entity_find(const wd_world *world, const char *name_or_handle) {
    if (name_or_handle[0] == '#') return find_handle(world, name_or_handle);
    wd_targets found = world_find_named(world, name_or_handle);
    return found.count ? found.entities[0] : 0;
}

// A suggestion is a courtesy to a person, and a program that looks up many missing names should not
// pay for one each time. So comparisons are rationed: each miss earns a few, and each tick enough
// for one search.
void world_suggest_entity(wd_world *world, Suggestion *suggestion) {
    enum { MOST_NAMES = 2000, EARNED_BY_A_MISS = 32, MOST_OWED = 8 * MOST_NAMES };
    size_t count = world->entities_by_name.count, *owed = &world->suggestions.owed;
    size_t ticks = MIN(world->tick - world->suggestions.tick, MOST_OWED);
    world->suggestions.tick = world->tick;
    *owed -= MIN(*owed, EARNED_BY_A_MISS + ticks * MOST_NAMES);
    if (count > MOST_NAMES || *owed + count > MOST_OWED) return;
    *owed += count;
    map_each (entry, &world->entities_by_name) {
        const void *name = world_value(world, world_location(world, entry->value), WD_NAME);
        suggestion_offer(suggestion, pointer_at(name, 0));
    }
}
