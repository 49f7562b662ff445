#include "core/storage/world.h"

#include <time.h>

static size_t limit_or(size_t given, size_t usual, size_t most) {
    return given ? MIN(given, most) : usual;
}

static wd_world_desc complete(const wd_world *world, wd_world_desc desc) {
    if (!desc.identity) {
        struct timespec now;
        timespec_get(&now, TIME_UTC);
        desc.identity =
            hash_mix(hash_mix((uint64_t)now.tv_sec, (uintptr_t)world), (uint64_t)now.tv_nsec);
    }
    desc.max_entities = limit_or(desc.max_entities, MAX_ENTITIES, MAX_ENTITIES);
    desc.max_components = MAX(limit_or(desc.max_components, MAX_COMPONENTS, MAX_COMPONENTS), 2);
    desc.max_tables = limit_or(desc.max_tables, MAX_TABLES, MAX_TABLES);
    desc.max_bytes = limit_or(desc.max_bytes, (size_t)4 << 30, SIZE_MAX / 8);
    desc.max_text_bytes = limit_or(desc.max_text_bytes, 4 << 20, INT32_MAX);
    desc.history = limit_or(desc.history, 1 << 18, MARK_REACH / 2);
    return desc;
}

wd_world *wd_world_create(const wd_world_desc *desc) {
    wd_world *world = memory_zeroed(1, sizeof *world);
    world->limits = complete(world, desc ? *desc : (wd_world_desc){0});
    world->loan_period = world->indexes.version = world->scan_count = 1;

    ids_init(&world->ids);
    history_init(&world->history);
    vector_push(&world->components, (Component){0});
    table_for(world, NULL, 0);
    wd_component_define(world, &(wd_component_desc){.name = "Name", .value.type = WD_STRING});
    wd_component_define(
        world, &(wd_component_desc){
                   .name = "ChildOf", .relation = WD_TO_ONE, .acyclic = true, .cascade = true});
    return world;
}

void wd_world_destroy(wd_world *world) {
    if (!world) return;
    world_free_systems(world);
    world_free_procedures(world);
    scan_forget_lists(world);
    indexes_expire(world, EXPIRE_ALL);
    vector_each (table, &world->tables) table_destroy(world, *table);
    vector_each (table, &world->retired_tables) table_destroy(world, *table);
    for (wd_component component = 0; component < world->components.count; component++) {
        if (world_schema(world, component)) component_forget(world, component);
    }
    vector_free(&world->tables);
    vector_free(&world->retired_tables);
    vector_free(&world->tables_by_id);
    vector_free(&world->free_table_ids);
    vector_free(&world->components);
    vector_free(&world->relations);
    vector_free(&world->locks);
    buffer_free(&world->folded[0]);
    buffer_free(&world->folded[1]);
    map_free(&world->tables_by_signature);
    map_free(&world->components_by_name);
    map_free(&world->entities_by_name);
    ids_free(&world->ids);
    history_free(&world->history);
    journal_free(&world->journal);
    events_free(&world->events);
    for (size_t id = 0; id < LEDGER_COUNT; id++) ledger_free(&world->ledgers[id]);
    tombstones_clear(&world->tombstones);
    vector_free(&world->tombstones.wanted);
    arena_free(&world->scratch);
    vector_free(&world->entity_flags);
    free(world);
}

uint64_t wd_world_tick_count(const wd_world *world) {
    return world->tick;
}

size_t wd_world_entity_count(const wd_world *world) {
    return world->entity_count;
}

uint8_t *world_entity_flags(wd_world *world) {
    while (world->entity_flags.count < world_location_end(world))
        vector_push(&world->entity_flags, 0);
    return world->entity_flags.items;
}

void world_pass_boundary(wd_world *world) {
    History *history = &world->history;
    history->boundary_before = history->boundary;
    history->boundary = history_cursor(history);
}

// Moves the origin once `now` is 1.5 * MARK_REACH past it, so that row marks fit in 32 bits.
static void keep_marks_in_range(wd_world *world) {
    if (world->history.now < world->mark_origin + MARK_REACH + MARK_REACH / 2) return;
    world->mark_origin = world->history.now - MARK_REACH;
    vector_each (table, &world->tables) {
        vector_each (column, &(*table)->columns)
            column_move_origin(column, world->mark_origin, (*table)->count);
    }
}

// Keeps the last two ticks whole, and before them as much as the limit allows.
static void trim_history(wd_world *world) {
    world->ticked_before = world->ticked;
    Stamp now = world->ticked = world->history.now;
    if (now <= world->limits.history) return;
    history_forget(&world->history, MIN(now - world->limits.history, world->ticked_before));
}

void world_run_tick(wd_world *world, Tick tick) {
    assert(!world->ticking && !world->journal.depth && !world->locks.count);
    world->ticking = true;
    timers_advance(world, tick.delta_seconds);
    if (tick.run_systems) tick.run_systems(tick.user);
    world->ticking = false;
    world->loan_period++;

    world_pass_boundary(world);
    events_end_tick(&world->events);
    world->tick = tick.number;
    trim_history(world);
    keep_marks_in_range(world);
    if (tick.at_boundary) tick.at_boundary(tick.user);
    tombstones_clear(&world->tombstones);
    ids_order_free(&world->ids);
    scan_forget_lists(world);
    indexes_expire(world, EXPIRE_IDLE);
    tables_collect(world);
}

void world_bound_history(wd_world *world) {
    History *history = &world->history;
    keep_marks_in_range(world);
    size_t most = world->limits.history + 4 * world->ids.locations.count + HISTORY_CHUNK;
    if (history->now - history->oldest <= most || world->journal.depth) return;
    history_forget(history, history->now - most);
}
