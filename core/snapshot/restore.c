// Building a world up from its changesets.
//
// A changeset is a net difference, so halfway through it a name may stand twice or a link dangle.
// The rows are therefore put in place directly, and the world is checked once, at the end. The
// limits do not apply: what was stored opens whole, even under smaller ones.
#include "core/snapshot/changeset.h"
#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "core/sync/diff.h"

struct Restorer {
    wd_world *world;
    const DefinitionCodec *definitions;
    wd_world_desc limits; // The world's own, to put back.
    Entities ephemeral;   // Some may have gone.
    wd_entity only;       // See restorer_narrow.
    bool has_wide_gates;  // Whoever wrote the last changeset.
    VECTOR(Reader) later; // See restorer_foresee.
    Reader in;            // The changeset being applied.
};

Restorer *restorer_create(wd_world *world, const DefinitionCodec *definitions) {
    Restorer *self = memory_allocate(sizeof *self);
    *self = (Restorer){world, definitions, world->limits};
    world->limits.max_components = MAX_COMPONENTS;
    world->limits.max_tables = MAX_TABLES;
    world->limits.max_bytes = world->limits.max_text_bytes = SIZE_MAX / 8;
    world->tombstones.are_restored = true;
    return self;
}

void restorer_destroy(Restorer *self) {
    if (!self) return;
    vector_free(&self->ephemeral);
    vector_free(&self->later);
    free(self);
}

void restorer_narrow(Restorer *self, wd_entity entity) {
    self->only = entity;
}

void restorer_foresee(Restorer *self, Reader changeset) {
    take(&changeset, sizeof(ChangesetHead));
    if (take_u32(&(Reader){changeset.at, changeset.end})) vector_push(&self->later, changeset);
}

static wd_entity entity_at(const char *ids, size_t index) {
    wd_entity entity = 0;
    memcpy(&entity, ids + index * sizeof entity, sizeof entity);
    return entity;
}

// Of the rows that a list of ids stands for, those that are taken.
typedef struct Rows {
    const char *ids;
    size_t first, count;
    size_t listed;
} Rows;

static Rows take_rows(Restorer *self) {
    static const wd_entity stand_in = STAND_IN;
    size_t count = 0, row = 0;
    const char *ids = take_list(&self->in, sizeof(wd_entity), &count);
    if (!self->only) return (Rows){ids, 0, count, count};
    while (row < count && entity_at(ids, row) != self->only) row++;
    return (Rows){(const char *)&stand_in, row, row < count, count};
}

static wd_component component_numbered(Restorer *self, uint32_t number) {
    return require(&self->in, world_schema(self->world, number)) ? number : WD_NAME;
}

static bool has_definition(Reader in, wd_component id, const Buffer *definition) {
    for (uint32_t left = take_u32(&in); left-- && !in.damaged;) {
        size_t size = 0;
        uint32_t number = take_u32(&in);
        const char *text = take_list(&in, 1, &size);
        if (text && number == id && size == definition->size &&
            memcmp(text, definition->bytes, size) == 0)
            return true;
    }
    return false;
}

// Whether the definitions at the reader, or those foreseen, have this one with its fields in the
// same order.
static bool is_defined_next(const Restorer *self, wd_component id, const Schema *schema) {
    Buffer ours = {0};
    self->definitions->write(&ours, schema);
    bool found = has_definition(self->in, id, &ours);
    vector_each (later, &self->later) found = found || has_definition(*later, id, &ours);
    buffer_free(&ours);
    return found;
}

// Keeps only the definitions that the snapshot has too, so that queries of those go on.
static void empty_world(Restorer *self) {
    wd_world *world = self->world;
    self->ephemeral.count = world->ids.free.count = world->ids.parked.count = 0;
    vector_each (table, &world->tables) {
        while ((*table)->count) entity_move(world, (*table)->entities[(*table)->count - 1], NULL);
    }
    for (size_t index = 1; index < world->ids.locations.count; index++) {
        world->ids.locations.items[index].state = ID_FREE;
        location_set_generation(&world->ids.locations.items[index], world->ids.first_generation);
    }
    for (wd_component id = WD_NAME; id < world->components.count; id++) {
        const Schema *schema = world_schema(world, id);
        if (schema) wd_resource_remove(world, id);
        if (schema && id > WD_CHILD_OF && !is_defined_next(self, id, schema)) {
            wd_component_drop(world, id);
        }
    }
}

static void read_definitions(Restorer *self) {
    for (uint32_t left = take_u32(&self->in); left-- && !self->in.damaged;) {
        size_t size = 0;
        uint32_t number = take_u32(&self->in);
        const char *text = take_list(&self->in, 1, &size);
        if (!require(&self->in, number > WD_CHILD_OF && number <= MAX_COMPONENTS) || !text) return;
        self->world->least_new_component = number;
        require(&self->in, self->definitions->define(self->world, text, size) == number);
        self->world->least_new_component = 0;
    }
}

static Location *location_at(Restorer *self, uint32_t index) {
    Ids *ids = &self->world->ids;
    if (!require(&self->in, index && !(index >> INDEX_BITS))) return NULL;
    while (ids->locations.count <= index) ids_add_index(ids);
    return &ids->locations.items[index];
}

static void read_removed(Restorer *self) {
    Rows rows = take_rows(self);
    for (size_t index = 0; index < rows.count; index++) {
        Location *location = world_find(self->world, entity_at(rows.ids, index));
        if (!require(&self->in, location) || !location) return;
        entity_move(self->world, entity_at(rows.ids, index), NULL);
        location->state = ID_FREE;
    }
}

static void read_free_indexes(Restorer *self) {
    if (self->only) {
        take_list(&self->in, 2 * sizeof(uint32_t), &(size_t){0});
        return;
    }
    for (uint32_t left = take_u32(&self->in); left--;) {
        Location *location = location_at(self, take_u32(&self->in));
        uint32_t generation = take_u32(&self->in);
        if (!location || !require(&self->in, location->state != ID_ALIVE)) return;
        location->state = generation == RETIRED_GENERATION ? ID_RETIRED : ID_FREE;
        location_set_generation(location, generation);
    }
}

// Takes the entity's index, for an id that is not alive yet.
static bool claim(Restorer *self, wd_entity entity) {
    Location *location = location_at(self, entity_index(entity));
    if (!location ||
        !require(&self->in, location->state == ID_FREE && entity >> INDEX_BITS < GENERATION_END &&
                                self->world->entity_count < MAX_ENTITIES)) {
        return false;
    }
    location_set_generation(location, entity >> INDEX_BITS);
    location->state = ID_RESERVED;
    return true;
}

static void note_ephemeral(Restorer *self, wd_entity entity) {
    Entities *list = &self->ephemeral;
    if (list->count == list->capacity) {
        size_t kept = 0;
        vector_each (listed, list) {
            if (world_find(self->world, *listed)) list->items[kept++] = *listed;
        }
        list->count = kept;
        vector_reserve(list, 2 * kept);
    }
    vector_push(list, entity);
}

static void read_ephemeral(Restorer *self) {
    Rows rows = take_rows(self);
    for (size_t index = 0; index < rows.count && claim(self, entity_at(rows.ids, index)); index++) {
        entity_move(self->world, entity_at(rows.ids, index), self->world->tables.items[0]);
        note_ephemeral(self, entity_at(rows.ids, index));
    }
}

// `to` is where the first row that is taken has this field, which is NULL for a relation to many.
static void read_field(Reader *in, const Field *field, Rows rows, char *to, size_t stride) {
    if (field && !type_is_text(field->type)) {
        const char *from = take(in, rows.listed * field->size);
        for (size_t row = 0; from && row < rows.count; row++)
            copy_value(to + row * stride, from + (rows.first + row) * field->size, field->size);
        return;
    }
    for (size_t row = 0, count = 0; row < rows.listed; row++) {
        const char *items = take_list(in, field ? 1 : sizeof(wd_entity), &count);
        if (row < rows.first || row >= rows.first + rows.count) continue;
        size_t size = count * sizeof(wd_entity);
        if (field) {
            *(const char **)to = shared_text(items ? items : "", count);
        } else {
            *(wd_targets *)to =
                (wd_targets){memcpy(shared_create(size), items ? items : "", size), count};
        }
        to += stride;
    }
}

// Stored values, for the caller to release and free. Past any damage, they are empty ones.
static char *read_values(Restorer *self, const Schema *schema, Rows rows) {
    size_t least_bytes = schema->kind == SCHEMA_TO_MANY ? sizeof(uint32_t) : 0;
    vector_each (field, &schema->fields) {
        least_bytes += type_is_text(field->type) ? sizeof(uint32_t) : field->size;
    }
    if (!require(&self->in, least_bytes * rows.listed <= (size_t)(self->in.end - self->in.at)))
        return NULL;
    char *values = memory_zeroed(MAX(rows.count, 1), schema->size);
    if (schema->kind == SCHEMA_TO_MANY) read_field(&self->in, NULL, rows, values, schema->size);
    vector_each (field, &schema->fields)
        read_field(&self->in, field, rows, values + field->offset, schema->size);
    return values;
}

typedef struct GroupColumn {
    wd_component component;
    bool absent;
    const Schema *schema;
    char *values;
} GroupColumn;

static Table *table_after(Restorer *self, const Table *from, const GroupColumn *columns,
                          size_t column_count) {
    bool has[MAX_COMPONENTS + 1] = {0};
    vector_each (component, &from->components) has[*component] = true;
    for (size_t index = 0; index < column_count; index++) {
        has[columns[index].component] = !columns[index].absent;
    }
    wd_component components[MAX_COMPONENTS];
    size_t count = 0;
    for (wd_component each = 1; each < self->world->components.count; each++) {
        if (has[each]) components[count++] = each;
    }
    return table_for(self->world, components, count);
}

static bool links_are_sound(const GroupColumn *each, const void *value) {
    wd_targets targets = value_targets(each->schema, value);
    Map seen = {0};
    bool sound = targets.count > 0;
    for (size_t index = 0; sound && index < targets.count; index++) {
        uint32_t target = entity_index(targets.entities[index]);
        sound = target && (targets.count == 1 || !map_ensure(&seen, target)->value++);
    }
    map_free(&seen);
    return sound;
}

// Returns how many rows took their values over.
static size_t place_rows(Restorer *self, const char *ids, size_t count, const GroupColumn *columns,
                         size_t column_count) {
    wd_world *world = self->world;
    const Table *last_from = NULL;
    Table *to = NULL;
    for (size_t row = 0; row < count; row++) {
        for (const GroupColumn *each = columns; each < columns + column_count; each++) {
            if (!each->values || !schema_is_relation(each->schema)) continue;
            require(&self->in, links_are_sound(each, each->values + row * each->schema->size));
        }
        wd_entity entity = entity_at(ids, row);
        const Location *location = world_find(world, entity);
        const Table *from = location ? world_table(world, location) : world->tables.items[0];
        if (from != last_from) to = table_after(self, from, columns, column_count);
        last_from = from;
        if (!require(&self->in, to) || !to || (!location && !claim(self, entity))) return row;
        if (!location || to != from) entity_move(world, entity, to);
        uint32_t place = world_location(world, entity)->row;
        for (const GroupColumn *each = columns; each < columns + column_count; each++) {
            Column *column = table_column(to, each->component);
            if (!column && !each->absent && table_has(from, each->component)) {
                entity_touch_marker(world, entity, each->component);
            }
            if (!column) continue;
            void *cell = column_at(column, place);
            if (table_has(from, each->component)) cell_destroy(world, entity, column, cell);
            cell_fill(world, entity, column, cell, each->values + row * column->size);
            column_touch(column, &world->history, place);
        }
    }
    return count;
}

static void read_group(Restorer *self) {
    size_t column_count = 0;
    const char *slots = take_list(&self->in, sizeof(DiffSlot), &column_count);
    Rows rows = take_rows(self);
    if (!require(&self->in, column_count <= MAX_COMPONENTS)) return;
    GroupColumn *columns = memory_zeroed(column_count, sizeof *columns);
    bool listed[MAX_COMPONENTS + 1] = {0};
    for (size_t index = 0; index < column_count && !self->in.damaged; index++) {
        DiffSlot stored;
        memcpy(&stored, slots + index * sizeof stored, sizeof stored);
        wd_component component = component_numbered(self, stored.id);
        require(&self->in, !listed[component]);
        listed[component] = true;
        columns[index] =
            (GroupColumn){component, stored.absent, world_schema(self->world, component)};
        if (!stored.absent) columns[index].values = read_values(self, columns[index].schema, rows);
    }
    size_t placed =
        self->in.damaged ? 0 : place_rows(self, rows.ids, rows.count, columns, column_count);
    for (const GroupColumn *each = columns; each < columns + column_count; each++) {
        if (!each->values) continue;
        values_release(each->schema, each->values + placed * each->schema->size,
                       rows.count - placed);
        free(each->values);
    }
    free(columns);
}

static void read_resources(Restorer *self) {
    for (uint32_t left = take_u32(&self->in); left-- && !self->in.damaged;) {
        wd_component component = component_numbered(self, take_u32(&self->in));
        if (!require(&self->in, world_check_resource(self->world, component) == WD_OK)) return;
        const Schema *schema = world_schema(self->world, component);
        char *value = take_u32(&self->in) ? read_values(self, schema, (Rows){NULL, 0, 1, 1}) : NULL;
        resource_restore(self->world, component, value, self->world->history.now);
        self->world->history.written = true;
        free(value);
    }
}

bool changeset_peek_head(Reader in, ChangesetHead *head) {
    take_into(&in, head, sizeof *head);
    return head->identity != 0;
}

void restorer_apply(Restorer *self, Reader *in) {
    ChangesetHead head;
    if (!require(in, changeset_peek_head(*in, &head))) return;
    self->in = *in;
    take(&self->in, sizeof head);
    bool has_wide_gates = !(head.flags & CHANGESET_HAS_NARROW_GATES);
    if (head.flags & CHANGESET_REOPENS)
        ids_reopen(&self->world->ids, self->has_wide_gates || has_wide_gates);
    self->has_wide_gates = has_wide_gates;
    self->world->ids.first_generation = head.first_generation;
    self->world->tick = head.tick;
    if (head.flags & CHANGESET_IS_SNAPSHOT) empty_world(self);
    vector_free(&self->later);
    read_definitions(self);
    read_removed(self);
    read_free_indexes(self);
    read_ephemeral(self);
    for (uint32_t left = take_u32(&self->in); left-- && !self->in.damaged;) read_group(self);
    if (!self->only) read_resources(self);
    *in = self->in;
}

void restorer_forget_history(Restorer *self) {
    wd_world *world = self->world;
    world->history.written = true;
    // Being read back is no change, so the lifecycle window must be empty.
    world_pass_boundary(world);
    world_pass_boundary(world);
    history_forget(&world->history, world->history.now);
}

bool restorer_check(Restorer *self) {
    restorer_forget_history(self);
    return wd_world_validate(self->world);
}

void restorer_leave(Restorer *self) {
    self->world->limits = self->limits;
    self->world->tombstones.are_restored = false;
}

bool restorer_finish(Restorer *self) {
    restorer_leave(self);
    ids_reopen(&self->world->ids, self->has_wide_gates);
    return restorer_check(self);
}

void restorer_despawn_ephemeral(Restorer *self) {
    vector_each (entity, &self->ephemeral) {
        if (wd_entity_alive(self->world, *entity)) wd_entity_despawn(self->world, *entity);
    }
}
