// What a world is made of, and the operations that the library's other layers share.
//
// A world, with its queries, views and indexes, belongs to one thread at a time. That goes for
// reading too, since queries cache what they find. Outside core/, use the functions and not the
// fields. wd_world_validate checks the invariants.
#pragma once

#include <worldd/entity.h>

#include "core/base/arena.h"
#include "core/base/text.h"
#include "core/storage/budget.h"
#include "core/storage/events.h"
#include "core/storage/ids.h"
#include "core/storage/journal.h"
#include "core/storage/ledger.h"
#include "core/storage/links.h"
#include "core/storage/table.h"
#include "core/storage/tombstones.h"
#include "core/storage/value.h"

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
    uint64_t lent;          // The last `loan_period` in which it was lent.
    bool is_native;         // A module has defined it, and counts on its layout.
} Component;

typedef struct WorldClock {
    double time;
    double excess; // By how much rounding has made that too large.
    uint64_t last_serial;
} WorldClock;

typedef struct System System;
typedef struct Procedure Procedure;
typedef struct Catalog Catalog;

// The last two are for tests.
typedef enum IndexPolicy { INDEXES_AUTOMATIC, INDEXES_NEVER, INDEXES_ALWAYS } IndexPolicy;

struct wd_world {
    wd_world_desc limits;
    Ids ids;
    size_t entity_count;
    VECTOR(Table *) tables; // In the order that they were made. The first has no components.
    size_t occupied_table_count;
    Map tables_by_signature;
    VECTOR(Table *) retired_tables; // Oldest first. With the others, at most MAX_TABLES.
    size_t retired_bytes;
    VECTOR(Table *) tables_by_id; // Of both kinds.
    VECTOR(uint32_t) free_table_ids;
    VECTOR(Component) components; // By id.
    Map components_by_name;
    wd_component least_new_component; // Lets a world that is read back keep its components' ids.
    bool defines_natively;            // What is defined meanwhile `is_native`.
    bool may_name_gone;               // See world_check_named.
    uint64_t schema_version;          // Moves when a component comes, goes or is altered.
    VECTOR(wd_component) relations;
    Map entities_by_name;
    struct {
        size_t owed;   // Comparisons of names...
        uint64_t tick; // ...as of then.
    } suggestions;

    History history;
    Journal journal;
    Events events;
    Tombstones tombstones;
    Ledger ledgers[LEDGER_COUNT];
    WorldClock clock;
    uint64_t tick;
    // The cursors of the last two ticks. Systems may add boundaries in between.
    Stamp ticked, ticked_before;
    Stamp mark_origin;       // Of every column.
    Stamp migrated;          // The cursor just after the last alter or drop.
    uint64_t layout_version; // Moves when tables go, or a component goes or is altered.

    size_t bytes;               // In use, as counted against the limit.
    size_t reserved_bytes;      // In tables, spare rows included.
    VECTOR(const char *) locks; // The names of the queries whose iterators are open.
    uint64_t scan_count;        // Moves whenever a query is prepared.
    Map scan_lists;             // What has been found since; see core/query/scan.h.
    VECTOR(System *) systems;
    VECTOR(Procedure *) procedures;
    bool ticking;
    struct {
        Catalog *catalog; // NULL while none is wanted.
        IndexPolicy policy;
        uint64_t version;     // Moves when one is built or dropped.
        size_t bytes;         // They count against the limit too, but give way to `bytes`.
        bool saw_transaction; // One has caught up with writes that may yet be undone.
    } indexes;
    uint64_t loan_period;         // Moves when a system or a tick ends. See world_lend.
    Buffer folded[2];             // For the length of one comparison of text.
    Arena scratch;                // For the length of one write.
    VECTOR(uint8_t) entity_flags; // See world_entity_flags.
    wd_error error;
    uint64_t failure_count;
};

PRINTF_LIKE(3) wd_status world_fail(wd_world *world, wd_status status, const char *format, ...);

static inline const Schema *world_schema(const wd_world *world, wd_component component) {
    return component < world->components.count ? world->components.items[component].schema : NULL;
}

// The location at the entity's index, whoever has that now.
static inline Location *world_location(const wd_world *world, wd_entity entity) {
    return &world->ids.locations.items[entity_index(entity)];
}

// NULL unless the entity is alive.
static inline Location *world_find(const wd_world *world, wd_entity entity) {
    return ids_find(&world->ids, entity, ID_ALIVE);
}

// Ahead of world_find. Any number will do.
static inline void world_prefetch(const wd_world *world, wd_entity entity) {
    if (entity_index(entity) < world->ids.locations.count)
        __builtin_prefetch(world_location(world, entity));
}

static inline Table *world_table(const wd_world *world, const Location *location) {
    return world->tables_by_id.items[location->table];
}

// NULL if the entity lacks the component, or it is a marker.
static inline void *world_value(const wd_world *world, const Location *location,
                                wd_component component) {
    const Column *column = table_column(world_table(world, location), component);
    return column ? column_at(column, location->row) : NULL;
}

// The same by its id, and NULL too if it does not live.
static inline const void *world_find_value(const wd_world *world, wd_entity entity,
                                           wd_component component) {
    const Location *location = world_find(world, entity);
    return location ? world_value(world, location, component) : NULL;
}

// What a row links to by the relation.
static inline wd_targets table_targets(const Table *table, uint32_t row, wd_component relation) {
    const Column *column = table_column(table, relation);
    return column ? value_targets(column->schema, column_at(column, row)) : (wd_targets){0};
}

// The same for a live entity.
static inline wd_targets world_targets(const wd_world *world, wd_entity entity,
                                       wd_component relation) {
    const Location *location = world_location(world, entity);
    return table_targets(world_table(world, location), location->row, relation);
}

// What links to it, in no order.
static inline wd_targets world_sources(const wd_world *world, wd_entity entity,
                                       wd_component relation) {
    return entities_as_targets(links_sources(&world->components.items[relation].links, entity));
}

// The one entity that has this name, or none.
wd_targets world_find_named(const wd_world *world, const char *name);

// One above the highest id that a component may have now.
static inline wd_component world_component_end(const wd_world *world) {
    return (wd_component)world->components.count;
}

static inline size_t world_component_count(const wd_world *world) {
    return world->components_by_name.count;
}

// A reference to a component's schema, for schema_release.
static inline Schema *world_retain_schema(const wd_world *world, wd_component component) {
    return schema_retain(world->components.items[component].schema);
}

// NULL if it is not set.
static inline void *world_resource(const wd_world *world, wd_component component) {
    return world->components.items[component].resource;
}

// Whether it was set or removed at or after the cursor.
static inline bool world_resource_written_since(const wd_world *world, wd_component component,
                                                Stamp cursor) {
    return world->components.items[component].resource_written >= cursor;
}

// Whether the component was as it is now at that cursor.
static inline bool world_defined_at(const wd_world *world, wd_component component, Stamp cursor) {
    return cursor >= world->components.items[component].defined;
}

// One above the highest index that an entity may have now.
static inline uint32_t world_location_end(const wd_world *world) {
    return (uint32_t)world->ids.locations.count;
}

// A zero byte for each index, to mark entities with. Leave them all zero again.
uint8_t *world_entity_flags(wd_world *world);

// The live entity with this index, or zero.
static inline wd_entity world_entity_at(const wd_world *world, uint32_t index) {
    return world->ids.locations.items[index].state == ID_ALIVE ? ids_entity(&world->ids, index) : 0;
}

static inline const wd_world_desc *world_limits(const wd_world *world) {
    return &world->limits;
}

static inline size_t world_bytes(const wd_world *world) {
    return world->bytes;
}

static inline size_t world_index_bytes(const wd_world *world) {
    return world->indexes.bytes;
}

// All that counts against its limit.
static inline size_t world_counted_bytes(const wd_world *world) {
    return world->bytes + world->indexes.bytes;
}

// Whether there is any index, or any wish for one, that could expire.
static inline bool world_has_catalog(const wd_world *world) {
    return world->indexes.catalog != NULL;
}

// A C caller has been given a pointer by which it may write the component at any moment, with no
// new mark. So no index may catch up with it for now.
static inline void world_lend(wd_world *world, wd_component component) {
    world->components.items[component].lent = world->loan_period;
}

static inline bool world_is_lent(const wd_world *world, wd_component component) {
    return world->components.items[component].lent == world->loan_period;
}

static inline size_t world_history_bytes(const wd_world *world) {
    return world->history.chunks.count * HISTORY_CHUNK * sizeof(HistoryEntry);
}

static inline size_t world_table_count(const wd_world *world) {
    return world->tables.count;
}

static inline const Events *world_events(const wd_world *world) {
    return &world->events;
}

static inline const Ledger *world_ledger(const wd_world *world, LedgerId id) {
    return &world->ledgers[id];
}

// A number above every timer's id and every earlier one. It is stored, and never rolled back.
static inline uint64_t world_next_serial(wd_world *world) {
    return ++world->clock.last_serial;
}

// For a host that keeps things by `schema_version`, and may make a world again at the same address.
static inline void world_seed_schema_version(wd_world *world, uint64_t random) {
    world->schema_version = random;
}

static inline uint64_t world_schema_version(const wd_world *world) {
    return world->schema_version;
}

static inline void world_define_natively(wd_world *world, bool natively) {
    world->defines_natively = natively;
}

static inline void world_allow_naming_gone(wd_world *world, bool may) {
    world->may_name_gone = may;
}

static inline bool world_in_transaction(const wd_world *world) {
    return world->journal.depth > 0;
}

static inline uint64_t world_layout_version(const wd_world *world) {
    return world->layout_version;
}

static inline uint64_t world_failure_count(const wd_world *world) {
    return world->failure_count;
}

// A cursor for this moment: whatever is written from here on counts as after it.
static inline Stamp world_cursor(wd_world *world) {
    return history_cursor(&world->history);
}

// No cursor that was taken so far is later than this.
static inline Stamp world_latest_stamp(const wd_world *world) {
    return world->history.now;
}

static inline uint64_t world_hash_text(const wd_world *world, const char *text) {
    return hash_text(world->limits.identity, text);
}

static inline void journal_note(wd_world *world, Undo entry) {
    if (world->journal.depth) vector_push(&world->journal.entries, entry);
}

// Each of these sets the world's error and returns its status, or WD_OK.
wd_status world_fail_missing(wd_world *world, wd_entity entity);
wd_status world_check_component(wd_world *world, wd_component component);
wd_status world_check_size(wd_world *world, wd_component component, size_t size);
wd_status world_check_resource(wd_world *world, wd_component component); // That it can be one.
wd_status world_check_unlocked(wd_world *world, const char *action);
wd_status world_check_idle(wd_world *world, const char *action); // Nor in a tick or transaction.
wd_status world_check_room(wd_world *world, size_t extra_bytes);
// An entity that a query names must be alive, except when the query is only being compiled again.
wd_status world_check_named(wd_world *world, wd_entity entity);

void world_pass_boundary(wd_world *world);

// The parts of a tick that differ by who runs it. Either function may be NULL.
typedef struct Tick {
    uint64_t number; // The world's tick count afterwards.
    void (*run_systems)(void *user);
    // Just after the boundary, while the tombstones of this tick are still there.
    void (*at_boundary)(void *user);
    void *user;
    double delta_seconds;
} Tick;

// Every tick goes through here: the library's, the daemon's and a replica's.
void world_run_tick(wd_world *world, Tick tick);

// Keeps the history bounded in a world that changes and changes without a boundary.
void world_bound_history(wd_world *world);

static inline bool world_written_since(const wd_world *world, Stamp cursor) {
    return world->history.written || world->history.now != cursor;
}

static inline bool world_written_since_boundary(const wd_world *world) {
    return world_written_since(world, world->history.boundary);
}

static inline bool world_written_since_tick(const wd_world *world) {
    return world_written_since(world, world->ticked);
}

// timer.c

wd_status timer_check_delay(wd_world *world, double seconds);
// For one that was read from a store.
bool timer_is_sound(const LedgerEntry *timer);
// As a tick begins.
void timers_advance(wd_world *world, double delta_seconds);

// handle.c
// Offers the names of the world's entities, if that is cheap enough now.
void world_suggest_entity(wd_world *world, Suggestion *suggestion);

// rows.c: entities moving between tables.

// Moves an entity to a table; from none if its id is only reserved, and to none if `to` is NULL.
// The cells that it gains are empty, for the caller to fill.
void entity_move(wd_world *world, wd_entity entity, Table *to);
void entity_move_back(wd_world *world, wd_entity entity, uint32_t table, uint32_t row);

// Logs that a marker which the entity has was set again.
void entity_touch_marker(wd_world *world, wd_entity entity, wd_component marker);

// The table that a live entity was in at a cursor which the history reaches; NULL if in none.
const Table *entity_table_at(const wd_world *world, const Location *location, Stamp cursor);

// What happened to a live entity's component from one cursor up to another, as these flags.
enum { COMPONENT_GAINED = 1, COMPONENT_LOST = 2, COMPONENT_SET_AGAIN = 4 };
unsigned entity_events(const wd_world *world, const Location *location, wd_component component,
                       Stamp from, Stamp to);

// For a component that a live entity has.
static inline bool entity_written_since(const wd_world *world, const Table *table,
                                        const Location *location, wd_component component,
                                        Stamp cursor) {
    const Column *column = table_column(table, component);
    if (column) return column_written_since(column, location->row, cursor);
    return entity_events(world, location, component, cursor, UINT64_MAX) &
           (COMPONENT_GAINED | COMPONENT_SET_AGAIN);
}

// entity.c

wd_entity entity_reserve(wd_world *world);
void entity_release(wd_world *world, wd_entity entity);

// Sets several components in one move, or none of them. A reserved id becomes a live entity.
wd_status entity_write(wd_world *world, wd_entity entity, size_t count, const wd_value *values,
                       Budget *budget);

// relation.c

wd_status relation_check_link(wd_world *world, wd_entity source, wd_component relation,
                              wd_entity target, Budget *budget);
// wd_entity_link, with a budget for the search for a loop.
wd_status relation_link(wd_world *world, wd_entity entity, wd_component relation, wd_entity target,
                        Budget *budget);

// despawn.c

// wd_entity_despawn for all of these or none, in a time that does not grow with the lists that
// they stand in. Those that are not alive are passed over.
wd_status entities_despawn(wd_world *world, const wd_entity *entities, size_t count);
// How many would go with these entities, themselves included.
size_t entities_count_cascade(wd_world *world, const wd_entity *entities, size_t count);

// component.c and resource.c, for the journal.

void component_forget(wd_world *world, wd_component component);
void resource_restore(wd_world *world, wd_component component, const void *value, Stamp written);

// The layers above keep these things in the world.

void scan_forget_lists(wd_world *world);
// Those that nobody has used for some ticks always go. EXPIRE_UNSWEPT, which is for a caller with a
// clock, adds those that nobody has used since it was last given.
typedef enum Expiry { EXPIRE_IDLE, EXPIRE_UNSWEPT, EXPIRE_ALL } Expiry;
void indexes_expire(wd_world *world, Expiry expiry);
void indexes_set_policy(wd_world *world, IndexPolicy policy); // For tests.
// After a rollback that has changed these entities.
void indexes_roll_back(wd_world *world, const Entities *undone);
void world_free_systems(wd_world *world);
void world_free_procedures(wd_world *world);
