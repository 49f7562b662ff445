// Building a world up from its records.
//
// A record is a net difference, so halfway through it a name may stand twice or a link dangle. The
// rows are therefore put in place directly, and the world is checked once, at the end. The limits
// do not apply: what was stored opens whole, even under smaller ones.
#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "core/sync/diff.h"
#include "protocol/codec/definition.h"
#include "protocol/store/record.h"
#include "protocol/systems/systems.h"

struct Restoration {
    Hosted *hosted;
    wd_world *world;
    wd_world_desc limits; // The world's own, to put back.
    Entities ephemeral;
    Reader in; // The record in hand.
};

Restoration *restoration_create(Hosted *hosted) {
    wd_world *world = hosted->world;
    Restoration *self = memory_allocate(sizeof *self);
    *self = (Restoration){hosted, world, world->limits};
    world->limits.max_components = MAX_COMPONENTS;
    world->limits.max_tables = MAX_TABLES;
    world->limits.max_bytes = world->limits.max_text_bytes = SIZE_MAX / 8;
    return self;
}

void restoration_destroy(Restoration *self) {
    if (self) vector_free(&self->ephemeral);
    free(self);
}

static wd_entity entity_at(const char *ids, size_t index) {
    wd_entity entity = 0;
    memcpy(&entity, ids + index * sizeof entity, sizeof entity);
    return entity;
}

static wd_component component_numbered(Restoration *self, uint32_t number) {
    return require(&self->in, world_schema(self->world, number)) ? number : WD_NAME;
}

// Whether the definitions at the reader have this one, with its fields in the same order.
static bool is_defined_in(Reader in, wd_component id, const Schema *schema) {
    Buffer ours = {0};
    bool found = false;
    write_definition(&ours, schema);
    for (uint32_t left = take_u32(&in); left-- && !in.damaged && !found;) {
        size_t size = 0;
        uint32_t number = take_u32(&in);
        const char *text = take_list(&in, 1, &size);
        found = text && number == id && size == ours.size && memcmp(text, ours.bytes, size) == 0;
    }
    buffer_free(&ours);
    return found;
}

// Keeps only the definitions that the snapshot has too, so that queries of those go on.
static void empty_world(Restoration *self) {
    wd_world *world = self->world;
    vector_each (table, &world->tables) {
        while ((*table)->count) entity_move(world, (*table)->entities[(*table)->count - 1], NULL);
    }
    for (size_t slot = 1; slot < world->slots.records.count; slot++) {
        world->slots.records.items[slot].state = SLOT_FREE;
    }
    for (wd_component id = WD_NAME; id < world->components.count; id++) {
        const Schema *schema = world_schema(world, id);
        if (schema) wd_resource_remove(world, id);
        if (schema && id > WD_CHILD_OF && !is_defined_in(self->in, id, schema)) {
            wd_component_drop(world, id);
        }
    }
}

static void read_definitions(Restoration *self) {
    Hub *hub = self->hosted->hub;
    for (uint32_t left = take_u32(&self->in); left-- && !self->in.damaged;) {
        Failure failure;
        Call call = {.hub = hub,
                     .grant = &FULL_GRANT,
                     .hosted = self->hosted,
                     .world = self->world,
                     .arena = &hub->arena,
                     .failure = &failure};
        size_t size = 0;
        uint32_t number = take_u32(&self->in);
        const char *text = take_list(&self->in, 1, &size);
        if (!require(&self->in, number > WD_CHILD_OF && number <= MAX_COMPONENTS) || !text) return;
        wd_component defined = 0;
        self->world->least_new_component = number;
        const Json *json = json_parse(&hub->document, arena_text(call.arena, text, size), size);
        require(&self->in, json && hub->document.depth <= MAX_NESTING &&
                               define_component(&call, json, &defined) == WD_OK &&
                               defined == number);
        self->world->least_new_component = 0;
        arena_reset(call.arena);
    }
}

static Record *record_of_slot(Restoration *self, uint32_t slot) {
    Slots *slots = &self->world->slots;
    if (!require(&self->in, slot && !(slot >> SLOT_BITS))) return NULL;
    while (slots->records.count <= slot) {
        vector_push(&slots->records, (Record){.generation = slots->first_generation});
    }
    return &slots->records.items[slot];
}

static void read_removed(Restoration *self) {
    size_t count = 0;
    const char *ids = take_list(&self->in, sizeof(wd_entity), &count);
    for (size_t index = 0; index < count; index++) {
        Record *record = world_find(self->world, entity_at(ids, index));
        if (!require(&self->in, record) || !record) return;
        entity_move(self->world, entity_at(ids, index), NULL);
        record->state = SLOT_FREE;
    }
}

static void read_slots(Restoration *self) {
    for (uint32_t left = take_u32(&self->in); left--;) {
        Record *record = record_of_slot(self, take_u32(&self->in));
        uint32_t generation = take_u32(&self->in);
        if (!record || !require(&self->in, record->state != SLOT_ALIVE)) return;
        record->state = generation == RETIRED_GENERATION ? SLOT_RETIRED : SLOT_FREE;
        record->generation = generation;
    }
}

// Gives an id that is not alive its slot.
static bool claim(Restoration *self, wd_entity entity) {
    Record *record = record_of_slot(self, entity_slot(entity));
    if (!record || !require(&self->in, record->state == SLOT_FREE &&
                                           !(entity >> (SLOT_BITS + GENERATION_BITS)) &&
                                           self->world->entity_count < MAX_ENTITIES)) {
        return false;
    }
    record->generation = entity >> SLOT_BITS;
    record->state = SLOT_RESERVED;
    return true;
}

static void read_ephemeral(Restoration *self) {
    size_t count = 0;
    const char *ids = take_list(&self->in, sizeof(wd_entity), &count);
    for (size_t index = 0; index < count && claim(self, entity_at(ids, index)); index++) {
        entity_move(self->world, entity_at(ids, index), self->world->tables.items[0]);
        vector_push(&self->ephemeral, entity_at(ids, index));
    }
}

// Stored values, for the caller to release and free. Past any damage, they are empty ones.
static char *read_values(Restoration *self, const Schema *schema, size_t count) {
    size_t least_bytes = schema->kind == SCHEMA_TO_MANY ? sizeof(uint32_t) : 0;
    vector_each (field, &schema->fields) {
        least_bytes += type_is_text(field->type) ? sizeof(uint32_t) : field->size;
    }
    if (!require(&self->in, least_bytes * count <= (size_t)(self->in.end - self->in.at)))
        return NULL;
    char *values = memory_zeroed(count, schema->size);
    for (size_t row = 0; schema->kind == SCHEMA_TO_MANY && row < count; row++) {
        wd_targets *targets = (wd_targets *)values + row;
        const char *ids = take_list(&self->in, sizeof(wd_entity), &targets->count);
        size_t size = targets->count * sizeof(wd_entity);
        targets->entities = memcpy(shared_create(size), ids ? ids : "", size);
    }
    vector_each (field, &schema->fields) {
        const char *from = type_is_text(field->type) ? NULL : take(&self->in, count * field->size);
        for (size_t row = 0, size = 0; row < count; row++) {
            char *to = values + row * schema->size + field->offset;
            if (type_is_text(field->type)) {
                const char *text = take_list(&self->in, 1, &size);
                *(const char **)to = shared_text(text ? text : "", size);
            } else if (from) {
                copy_value(to, from + row * field->size, field->size);
            }
        }
    }
    return values;
}

typedef struct GroupPart {
    wd_component component;
    bool absent;
    const Schema *schema;
    char *values;
} GroupPart;

static Table *table_after(Restoration *self, const Table *from, const GroupPart *parts,
                          size_t part_count) {
    bool has[MAX_COMPONENTS + 1] = {0};
    vector_each (component, &from->components) has[*component] = true;
    for (size_t index = 0; index < part_count; index++) {
        has[parts[index].component] = !parts[index].absent;
    }
    wd_component components[MAX_COMPONENTS];
    size_t count = 0;
    for (wd_component each = 1; each < self->world->components.count; each++) {
        if (has[each]) components[count++] = each;
    }
    return table_for(self->world, components, count);
}

static bool links_are_sound(const GroupPart *part, const void *value) {
    wd_targets targets = value_targets(part->schema, value);
    Map seen = {0};
    bool sound = targets.count > 0;
    for (size_t index = 0; sound && index < targets.count; index++) {
        uint32_t slot = entity_slot(targets.entities[index]);
        sound = slot && (targets.count == 1 || !map_ensure(&seen, slot)->value++);
    }
    map_free(&seen);
    return sound;
}

// Returns how many rows took their values over.
static size_t place_rows(Restoration *self, const char *ids, size_t count, const GroupPart *parts,
                         size_t part_count) {
    wd_world *world = self->world;
    const Table *last_from = NULL;
    Table *to = NULL;
    for (size_t row = 0; row < count; row++) {
        for (const GroupPart *part = parts; part < parts + part_count; part++) {
            if (!part->values || !schema_is_relation(part->schema)) continue;
            require(&self->in, links_are_sound(part, part->values + row * part->schema->size));
        }
        wd_entity entity = entity_at(ids, row);
        const Record *record = world_find(world, entity);
        const Table *from = world->tables.items[record ? record->table : 0];
        if (from != last_from) to = table_after(self, from, parts, part_count);
        last_from = from;
        if (!require(&self->in, to) || !to || (!record && !claim(self, entity))) return row;
        if (!record || to != from) entity_move(world, entity, to);
        uint32_t place = world_record(world, entity)->row;
        for (const GroupPart *part = parts; part < parts + part_count; part++) {
            Column *column = table_column(to, part->component);
            if (!column && !part->absent && table_has(from, part->component)) {
                entity_touch_marker(world, entity, part->component);
            }
            if (!column) continue;
            void *cell = column_at(column, place);
            if (table_has(from, part->component)) cell_destroy(world, entity, column, cell);
            cell_fill(world, entity, column, cell, part->values + row * column->size);
            column_touch(column, &world->history, place);
        }
    }
    return count;
}

static void read_group(Restoration *self) {
    size_t part_count = 0, count = 0;
    const char *stored_parts = take_list(&self->in, sizeof(Part), &part_count);
    const char *ids = take_list(&self->in, sizeof(wd_entity), &count);
    if (!require(&self->in, part_count <= MAX_COMPONENTS)) return;
    GroupPart *parts = memory_zeroed(part_count, sizeof *parts);
    bool listed[MAX_COMPONENTS + 1] = {0};
    for (size_t index = 0; index < part_count && !self->in.damaged; index++) {
        Part stored;
        memcpy(&stored, stored_parts + index * sizeof stored, sizeof stored);
        wd_component component = component_numbered(self, stored.id);
        require(&self->in, !listed[component]);
        listed[component] = true;
        parts[index] = (GroupPart){component, stored.absent, world_schema(self->world, component)};
        if (!stored.absent) parts[index].values = read_values(self, parts[index].schema, count);
    }
    size_t placed = self->in.damaged ? 0 : place_rows(self, ids, count, parts, part_count);
    for (const GroupPart *part = parts; part < parts + part_count; part++) {
        if (!part->values) continue;
        values_release(part->schema, part->values + placed * part->schema->size, count - placed);
        free(part->values);
    }
    free(parts);
}

static void read_resources(Restoration *self) {
    for (uint32_t left = take_u32(&self->in); left-- && !self->in.damaged;) {
        wd_component component = component_numbered(self, take_u32(&self->in));
        if (!require(&self->in, world_check_resource(self->world, component) == WD_OK)) return;
        char *value =
            take_u32(&self->in) ? read_values(self, world_schema(self->world, component), 1) : NULL;
        resource_restore(self->world, component, value, self->world->history.now);
        self->world->history.written = true;
        free(value);
    }
}

static void read_systems(Restoration *self) {
    if (!take_u32(&self->in)) return;
    systems_remove_all(self->hosted, ORIGIN_WIRE);
    for (uint32_t left = take_u32(&self->in); left-- && !self->in.damaged;) {
        Arena *arena = &self->hosted->hub->arena;
        const char *name = take_text(&self->in, arena), *source = take_text(&self->in, arena);
        if (require(&self->in, world_name_valid(name) && !systems_find(self->hosted, name))) {
            systems_restore(self->hosted, name, source);
        }
        arena_reset(arena);
    }
}

bool record_read_head(const void *record, size_t size, RecordHead *head) {
    if (size >= sizeof *head) memcpy(head, record, sizeof *head);
    return size >= sizeof *head && head->identity && head->rate >= 0 && head->rate <= MAX_RATE &&
           head->dt >= 0;
}

bool restoration_apply(Restoration *self, const void *record, size_t size, Buffer *problem) {
    RecordHead head = {0};
    self->in = reader_of(record, size);
    require(&self->in, record_read_head(record, size, &head) && take(&self->in, sizeof head));
    if (head.flags & RECORD_REOPENS) slots_reopen(&self->world->slots);
    self->world->slots.first_generation = head.first_generation;
    self->world->tick = head.tick;
    self->hosted->dt = head.dt;
    hosted_set_rate(self->hosted, self->in.damaged ? 0 : head.rate);
    if (head.flags & RECORD_IS_SNAPSHOT) empty_world(self);
    read_definitions(self);
    read_removed(self);
    read_slots(self);
    read_ephemeral(self);
    for (uint32_t left = take_u32(&self->in); left-- && !self->in.damaged;) read_group(self);
    read_resources(self);
    read_systems(self);
    if (require(&self->in, self->in.at == self->in.end)) return true;
    buffer_text(problem, "a record does not fit those before it");
    return false;
}

bool restoration_check(Restoration *self, Buffer *problem) {
    wd_world *world = self->world;
    world->history.written = true;
    // Being read back is no change, so the lifecycle window must be empty.
    world_pass_boundary(world);
    world_pass_boundary(world);
    history_forget(&world->history, world->history.now);
    if (wd_world_validate(world)) return true;
    buffer_text(problem, world->error.message);
    return false;
}

bool restoration_finish(Restoration *self, Buffer *problem) {
    self->world->limits = self->limits;
    slots_reopen(&self->world->slots);
    return restoration_check(self, problem);
}

void restoration_despawn_ephemeral(Restoration *self) {
    vector_each (entity, &self->ephemeral) {
        if (wd_entity_alive(self->world, *entity)) wd_entity_despawn(self->world, *entity);
    }
}
