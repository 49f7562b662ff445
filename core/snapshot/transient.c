#include "core/snapshot/transient.h"

void tombstones_write(Buffer *out, const wd_world *world, size_t *position) {
    const Tombstones *tombstones = &world->tombstones;
    size_t list = open_list(out), count = 0;
    map_each (entry, &tombstones->offsets) {
        wd_component component = entry->key % (1 << TOMBSTONE_COMPONENT_BITS);
        wd_entity entity = entry->key >> TOMBSTONE_COMPONENT_BITS;
        size_t size = 0;
        if (entry->value < *position) continue;
        const void *bytes = tombstones_find(tombstones, entity, component, &size);
        put_u64(out, entity);
        put_u32(out, component);
        put_list(out, bytes, size, 1);
        count++;
    }
    close_list(out, list, count);
    *position = tombstones->values.size;
}

void tombstones_read(Reader *in, wd_world *world) {
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        wd_entity entity = take_u64(in);
        wd_component component = take_u32(in);
        size_t size = 0;
        const char *value = take_list(in, 1, &size);
        if (!world) continue;
        const Schema *schema = world_schema(world, component);
        if (entity && (component == TOMBSTONE_OF_TABLE || (schema && size >= schema->size)))
            tombstones_put(&world->tombstones, entity, component, value, size);
    }
}

void event_write(Buffer *out, const wd_event *event) {
    put_text(out, event->name);
    put_text(out, event->data);
    put_u64(out, event->from);
    put_u64(out, event->tick);
    put_u32(out, event->to != NULL);
    put_list(out, event->to, event->to_count, sizeof *event->to);
}

bool event_read(Reader *in, wd_world *world) {
    size_t name_size = 0, data_size = 0;
    const char *name = take_list(in, 1, &name_size), *data = take_list(in, 1, &data_size);
    wd_event event = {.from = take_u64(in)};
    uint64_t tick = take_u64(in);
    bool has_audience = take_u32(in);
    const char *audience = take_list(in, sizeof(wd_entity), &event.to_count);
    if (in->damaged || !world) return true;

    Arena *arena = &world->scratch;
    event.name = arena_text(arena, name, name_size);
    event.data = arena_text(arena, data, data_size);
    if (has_audience)
        event.to = arena_duplicate(arena, audience, event.to_count * sizeof *event.to);
    bool emitted = wd_event_emit(world, &event) == WD_OK;
    if (emitted) vector_last(&world->events.list)->tick = tick;
    arena_reset(arena);
    return emitted;
}
