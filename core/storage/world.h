// What a world is made of, and the operations that the library's other layers share.
#pragma once

#include <worldd/entity.h>

#include "core/base/arena.h"
#include "core/storage/events.h"
#include "core/storage/journal.h"
#include "core/storage/links.h"
#include "core/storage/remains.h"
#include "core/storage/slots.h"
#include "core/storage/table.h"

enum { MAX_COMPONENTS = 1024, MAX_TABLES = 65536, MAX_ENTITIES = 16000000, MAX_NAME_BYTES = 1024 };

// Passes a failure on to the caller.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        wd_status status_ = (call);                                                                \
        if (status_ != WD_OK) return status_;                                                      \
    } while (0)

typedef struct Component {
    Schema *schema; // NULL while this id is unused.
    Links links;
    void *resource;
    Stamp resource_written; // Set or removed.
    Stamp defined;          // No cursor before this one knows the component as it is now.
} Component;

typedef struct System System;
typedef struct Grid Grid;

struct wd_world {
    wd_world_desc limits;
    Slots slots;
    size_t entity_count;
    VECTOR(Table *) tables; // The first has no components.
    Map tables_by_signature;
    VECTOR(Component) components; // By id.
    Map components_by_name;
    wd_component least_new_component; // Lets a world that is read back keep its components' ids.
    VECTOR(wd_component) relations;
    Map entities_by_name;

    History history;
    Journal journal;
    Events events;
    Remains remains;
    uint64_t tick;
    Stamp ticked,
        ticked_before;       // The cursors of the last two ticks. Systems add boundaries between.
    Stamp migrated;          // The cursor just after the last alter or drop.
    uint64_t layout_version; // Moves when tables go, or a component goes or is altered.

    size_t bytes;          // In use, as counted against the limit.
    size_t reserved_bytes; // In tables, spare rows included.
    // Row visits that the current request or frame may still make. Below zero, matching stops.
    int64_t visits_left;

    VECTOR(const char *) locks; // The names of the queries whose iterators are open.
    uint64_t scan_count;        // Moves whenever a query is prepared.
    VECTOR(System *) systems;
    bool ticking;
    VECTOR(Grid *) grids;
    Arena scratch; // For the length of one write.
    wd_error error;
    uint64_t failure_count;
};

PRINTF_LIKE(3) wd_status world_fail(wd_world *world, wd_status status, const char *format, ...);

static inline const Schema *world_schema(const wd_world *world, wd_component component) {
    return component < world->components.count ? world->components.items[component].schema : NULL;
}

// The record of the entity's slot, whoever has it now.
static inline Record *world_record(const wd_world *world, wd_entity entity) {
    return &world->slots.records.items[entity_slot(entity)];
}

// NULL unless the entity is alive.
static inline Record *world_find(const wd_world *world, wd_entity entity) {
    return slots_find(&world->slots, entity, SLOT_ALIVE);
}

static inline Table *world_table(const wd_world *world, const Record *record) {
    return world->tables.items[record->table];
}

// NULL if the entity lacks the component, or it is a marker.
static inline void *world_value(const wd_world *world, const Record *record,
                                wd_component component) {
    const Column *column = table_column(world_table(world, record), component);
    return column ? column_at(column, record->row) : NULL;
}

static inline uint64_t world_hash_text(const wd_world *world, const char *text) {
    return hash_bytes(world->limits.identity, text, strlen(text));
}

static inline void journal_note(wd_world *world, Step step) {
    if (world->journal.depth) vector_push(&world->journal.steps, step);
}

// Each of these sets the world's error and returns its status, or WD_OK.
wd_status world_fail_missing(wd_world *world, wd_entity entity);
wd_status world_check_component(wd_world *world, wd_component component);
wd_status world_check_size(wd_world *world, wd_component component, size_t size);
wd_status world_check_resource(wd_world *world, wd_component component); // That it can be one.
wd_status world_check_unlocked(wd_world *world, const char *action);
wd_status world_check_idle(wd_world *world, const char *action); // Nor in a tick or transaction.
wd_status world_check_room(wd_world *world, size_t extra_bytes);
wd_status world_check_visits(wd_world *world);

void world_pass_boundary(wd_world *world);

// Counts a tick and passes its boundary.
void world_end_tick(wd_world *world);

// Keeps the history bounded in a world that changes and changes without a boundary.
void world_bound_history(wd_world *world);

// Whether anything was written since the last boundary.
static inline bool world_written(const wd_world *world) {
    return world->history.written || world->history.now != world->history.boundary;
}

// rows.c: entities moving between tables.

// Moves an entity to a table; from none if its id is only reserved, and to none if `to` is NULL.
// The cells that it gains are empty, for the caller to fill.
void entity_move(wd_world *world, wd_entity entity, Table *to);
void entity_move_back(wd_world *world, wd_entity entity, uint32_t table, uint32_t row);

// Logs that a marker which the entity has was set again.
void entity_touch_marker(wd_world *world, wd_entity entity, wd_component marker);

// The table that a live entity was in at a cursor which the history reaches; NULL if in none.
const Table *entity_table_at(const wd_world *world, const Record *record, Stamp cursor);

// What happened to a live entity's component from one cursor up to another, as these flags.
enum { COMPONENT_GAINED = 1, COMPONENT_LOST = 2, COMPONENT_SET_AGAIN = 4 };
unsigned entity_events(const wd_world *world, const Record *record, wd_component component,
                       Stamp from, Stamp to);

// entity.c

wd_entity entity_reserve(wd_world *world);
void entity_release(wd_world *world, wd_entity entity);

// Sets several components in one move, or none of them. A reserved id becomes a live entity.
wd_status entity_write(wd_world *world, wd_entity entity, size_t count, const wd_value *values);

// relation.c

wd_status relation_check_link(wd_world *world, wd_entity source, wd_component relation,
                              wd_entity target);

// component.c and resource.c, for the journal.

void component_forget(wd_world *world, wd_component component);
void resource_restore(wd_world *world, wd_component component, const void *value, Stamp written);

// core/system

void systems_free(wd_world *world);
