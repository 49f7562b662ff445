// Spawning, and reading and writing an entity's components.
#include <inttypes.h>

#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "core/storage/world.h"

wd_entity entity_reserve(wd_world *world) {
    bool fresh = false;
    wd_entity entity = ids_reserve(&world->ids, &fresh);
    if (!entity) world_fail(world, WD_LIMIT_EXCEEDED, "this world has used up its ids");
    if (entity) journal_note(world, (Undo){.kind = UNDO_RESERVE, .entity = entity, .flag = fresh});
    return entity;
}

void entity_release(wd_world *world, wd_entity entity) {
    bool survivor = world_location(world, entity)->survivor;
    journal_note(world, (Undo){.kind = UNDO_RELEASE, .entity = entity, .flag = survivor});
    ids_release(&world->ids, entity);
}

static wd_status check_name(wd_world *world, wd_entity entity, const char *name) {
    if (!name || !name[0] || name[0] == '#' || name[0] == '$') {
        return world_fail(world, WD_INVALID_VALUE, "a name cannot be empty or start with # or $");
    }
    if (strlen(name) > MAX_NAME_BYTES) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "a name is at most %d bytes", MAX_NAME_BYTES);
    }
    wd_entity owner = wd_entity_find(world, name);
    if (!owner || owner == entity) return WD_OK;
    return world_fail(world, WD_NAME_TAKEN, "entity %" PRIu64 " has the name \"%.200s\"", owner,
                      name);
}

// One value on its way in.
typedef struct Incoming {
    wd_component component;
    const Schema *schema;
    void *value;  // A stored value in the scratch arena.
    bool removes; // A relation with no targets.
} Incoming;

static wd_status prepare(wd_world *world, wd_entity entity, const Location *location,
                         wd_value given, Budget *budget, Incoming *incoming) {
    const Schema *schema = world_schema(world, given.component);
    if (!schema) return world_check_component(world, given.component);
    if (given.data && given.size != schema->size) {
        return world_check_size(world, given.component, given.size);
    }
    const void *data = given.data ? given.data : schema->defaults, *stored = NULL;
    *incoming = (Incoming){.component = given.component, .schema = schema};
    if (!schema->plain) {
        stored = location && given.data ? world_value(world, location, given.component) : NULL;
        if (!stored) stored = schema->defaults;
        TRY(value_check(world, schema, data, stored));
        if (given.component == WD_NAME) TRY(check_name(world, entity, pointer_at(data, 0)));
    }
    if (schema_is_relation(schema)) {
        wd_targets targets = value_targets(schema, data);
        for (size_t index = 0; index < targets.count; index++) {
            TRY(relation_check_link(world, entity, given.component, targets.entities[index],
                                    budget));
        }
        incoming->removes = !targets.count;
    }
    // Copied, since `data` may point into a column that is about to move.
    incoming->value = arena_allocate(&world->scratch, schema->size);
    value_adopt(schema, incoming->value, data, stored);
    return WD_OK;
}

// The table that an entity of `from` is in once it has these values; NULL at the limit.
static Table *destination(wd_world *world, Table *from, const Incoming *values, size_t count) {
    const Incoming *change = NULL;
    size_t changes = 0;
    for (const Incoming *value = values; value < values + count; value++) {
        if (table_has(from, value->component) != value->removes) continue;
        change = value;
        changes++;
    }
    if (changes <= 1) return change ? table_neighbour(world, from, change->component) : from;

    uint64_t has[MAX_COMPONENTS / 64 + 1] = {0};
    vector_each (component, &from->components) has[*component / 64] |= 1ull << *component % 64;
    for (const Incoming *value = values; value < values + count; value++) {
        if (table_has(from, value->component) != value->removes) continue;
        has[value->component / 64] ^= 1ull << value->component % 64;
    }
    wd_component components[MAX_COMPONENTS];
    size_t total = 0;
    for (size_t word = 0; word * 64 < world->components.count; word++) {
        for (uint64_t bits = has[word]; bits; bits &= bits - 1) {
            components[total++] = (wd_component)(word * 64) + __builtin_ctzll(bits);
        }
    }
    return table_for(world, components, total);
}

static wd_status check_distinct(wd_world *world, const Incoming *values, size_t count) {
    if (count < 2) return WD_OK;
    uint64_t given[MAX_COMPONENTS / 64 + 1] = {0};
    for (const Incoming *value = values; value < values + count; value++) {
        uint64_t *word = &given[value->component / 64], bit = 1ull << value->component % 64;
        if (*word & bit) {
            return world_fail(world, WD_INVALID_VALUE, "\"%s\" is given twice",
                              value->schema->name);
        }
        *word |= bit;
    }
    return WD_OK;
}

static wd_status plan(wd_world *world, const Location *location, const Incoming *values,
                      size_t count, Table **to) {
    TRY(check_distinct(world, values, count));
    if (!location && world->entity_count >= world->limits.max_entities) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "a world has at most %zu entities",
                          world->limits.max_entities);
    }
    Table *from = location ? world_table(world, location) : world->tables.items[0];
    *to = destination(world, from, values, count);
    if (!*to) return WD_LIMIT_EXCEEDED;
    if (world->locks.count && (!location || *to != from)) {
        return world_check_unlocked(world, location ? "add or remove a component" : "spawn");
    }
    size_t before = location ? from->row_bytes : 0, after = (*to)->row_bytes;
    for (const Incoming *value = values; value < values + count; value++) {
        if (value->schema->plain) continue;
        const void *old = location ? world_value(world, location, value->component) : NULL;
        before += old ? value_extra_bytes(value->schema, old) : 0;
        after += value_extra_bytes(value->schema, value->value);
    }
    return world_check_room(world, after > before ? after - before : 0);
}

static void store(wd_world *world, wd_entity entity, const Table *from, const Incoming *value) {
    const Location *location = world_location(world, entity);
    const Table *table = world_table(world, location);
    Column *column = table_column(table, value->component);
    bool had = from && table_has(from, value->component);
    if (value->removes) {
        values_release(value->schema, value->value, 1);
    } else if (column) {
        if (had) {
            cell_vacate(world, entity, column, location->row, UNDO_OVERWRITE);
        } else {
            column_set_mark(column, &world->history, location->row, 0, table->count);
        }
        cell_fill(world, entity, column, column_at(column, location->row), value->value);
        column_touch(column, &world->history, location->row);
    } else if (had) {
        entity_touch_marker(world, entity, value->component);
    }
}

// Most writes replace one plain value, and need none of the above.
static bool overwrite_plain(wd_world *world, wd_entity entity, const Location *location,
                            wd_value value) {
    Column *column = table_column(world_table(world, location), value.component);
    if (!column || !column->schema->plain || !value.data || value.size != column->size) {
        return false;
    }
    void *cell = column_at(column, location->row);
    if (world->journal.depth) cell_vacate(world, entity, column, location->row, UNDO_OVERWRITE);
    if (cell != value.data) copy_value(cell, value.data, column->size);
    column_touch(column, &world->history, location->row);
    return true;
}

wd_status entity_write(wd_world *world, wd_entity entity, size_t count, const wd_value *values,
                       Budget *budget) {
    const Location *location = world_find(world, entity);
    if (location && count == 1 && overwrite_plain(world, entity, location, values[0])) return WD_OK;

    Incoming *incoming = arena_allocate(&world->scratch, count * sizeof *incoming);
    wd_status status = WD_OK;
    size_t ready = 0;
    while (ready < count && (status = prepare(world, entity, location, values[ready], budget,
                                              &incoming[ready])) == WD_OK) {
        ready++;
    }
    Table *to = NULL;
    if (status == WD_OK) status = plan(world, location, incoming, count, &to);
    if (status == WD_OK) {
        const Table *from = location ? world_table(world, location) : NULL;
        if (to != from) entity_move(world, entity, to);
        for (size_t index = 0; index < count; index++) store(world, entity, from, &incoming[index]);
    } else {
        while (ready--) values_release(incoming[ready].schema, incoming[ready].value, 1);
    }
    arena_reset(&world->scratch);
    return status;
}

wd_entity wd_entity_spawn(wd_world *world, size_t count, const wd_value *values) {
    size_t indexes_before = world->ids.locations.count;
    wd_entity entity = entity_reserve(world);
    if (!entity) return 0;
    size_t entry = world->journal.entries.count;
    if (entity_write(world, entity, count, values, UNLIMITED) == WD_OK) return entity;
    // Nobody has seen the id, so it goes back as it was.
    if (world->journal.depth) vector_erase(&world->journal.entries, entry - 1, 1);
    ids_unreserve(&world->ids, entity, world->ids.locations.count > indexes_before);
    return 0;
}

bool wd_entity_alive(const wd_world *world, wd_entity entity) {
    return world_find(world, entity) != NULL;
}

bool wd_entity_has(const wd_world *world, wd_entity entity, wd_component component) {
    const Location *location = world_find(world, entity);
    return location && table_has(world_table(world, location), component);
}

const void *wd_entity_get(wd_world *world, wd_entity entity, wd_component component, size_t size) {
    const Location *location = world_find(world, entity);
    if (!location) world_fail_missing(world, entity);
    if (!location || world_check_size(world, component, size)) return NULL;
    return world_value(world, location, component);
}

wd_status wd_entity_set(wd_world *world, wd_entity entity, wd_component component,
                        const void *value, size_t size) {
    if (!world_find(world, entity)) return world_fail_missing(world, entity);
    return entity_write(world, entity, 1, &(wd_value){component, value, size}, UNLIMITED);
}

wd_status wd_entity_remove(wd_world *world, wd_entity entity, wd_component component) {
    const Location *location = world_find(world, entity);
    if (!location) return world_fail_missing(world, entity);
    Table *from = world_table(world, location);
    if (!table_has(from, component)) return world_check_component(world, component);
    TRY(world_check_unlocked(world, "remove a component"));
    Table *to = table_neighbour(world, from, component);
    if (!to) return WD_LIMIT_EXCEEDED;
    entity_move(world, entity, to);
    return WD_OK;
}
