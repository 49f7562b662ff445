#include "protocol/codec/patch.h"

#include <worldd/timer.h>

#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "protocol/codec/decode.h"

void patch_init(Patch *patch, Decoder *decoder, size_t capacity) {
    capacity = MIN(capacity, MAX_COMPONENTS);
    *patch = (Patch){.decoder = decoder,
                     .entries = arena_allocate(decoder->arena, capacity * sizeof(PatchEntry)),
                     .values = arena_allocate(decoder->arena, (capacity + 1) * sizeof(wd_value))};
}

static PatchEntry *find_entry(const Patch *patch, wd_component component) {
    for (size_t index = 0; index < patch->count; index++) {
        if (patch->entries[index].component == component) return &patch->entries[index];
    }
    return NULL;
}

static PatchEntry *entry_for(Patch *patch, wd_component component) {
    PatchEntry *entry = find_entry(patch, component);
    if (entry) return entry;
    const Schema *schema = world_schema(patch->decoder->world, component);
    entry = &patch->entries[patch->count++];
    *entry = (PatchEntry){.component = component,
                          .schema = schema,
                          .shared = arena_allocate(patch->decoder->arena, schema->size),
                          .value = arena_allocate(patch->decoder->arena, schema->size)};
    copy_value(entry->shared, schema->defaults, schema->size);
    return entry;
}

wd_status patch_add(Patch *patch, wd_component component, const Json *value) {
    PatchEntry *entry = entry_for(patch, component);
    const Schema *schema = entry->schema;
    entry->blame = value;
    TRY(decode_value(patch->decoder, schema, value, entry->shared));
    entry->whole |= schema->kind != SCHEMA_RECORD || value->size == schema->fields.count;
    if (entry->whole) return WD_OK;
    const Field **given =
        arena_allocate(patch->decoder->arena, (entry->given_count + value->size) * sizeof *given);
    for (size_t index = 0; index < entry->given_count; index++) given[index] = entry->given[index];
    entry->given = given;
    const Field *field = NULL;
    json_each_key (key, value) {
        TRY(find_field(patch->decoder, schema, key, WD_INVALID_VALUE, &field));
        given[entry->given_count++] = field;
    }
    return WD_OK;
}

static wd_status add_column(Decoder *decoder, PatchEntry *entry, const Field *field,
                            const Json *list, size_t row_count) {
    TRY(expect_type(decoder->failure, list, WD_INVALID_VALUE, IS_LIST));
    if (list->size != row_count) {
        return fail(decoder->failure, list, WD_INVALID_VALUE,
                    "this column has %u items for %zu entities", list->size, row_count);
    }
    bool twice = entry->whole;
    for (size_t index = 0; index < entry->given_count; index++)
        twice |= entry->given[index] == field;
    if (twice) {
        return fail(decoder->failure, list, WD_INVALID_PARAMS,
                    "this is given in both \"components\" and \"columns\"");
    }
    entry->columns[entry->column_count++] = (PatchColumn){field, list + 1};
    return WD_OK;
}

static wd_status add_columns(Patch *patch, wd_component component, const Json *json,
                             size_t row_count) {
    Decoder *decoder = patch->decoder;
    PatchEntry *entry = entry_for(patch, component);
    const Schema *schema = entry->schema;
    entry->columns =
        arena_allocate(decoder->arena, (schema->fields.count + 1) * sizeof(PatchColumn));
    if (schema->kind != SCHEMA_RECORD) return add_column(decoder, entry, NULL, json, row_count);
    TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_OBJECT));
    const Field *field = NULL;
    json_each_key (key, json) {
        TRY(find_field(decoder, schema, key, WD_INVALID_VALUE, &field));
        TRY(add_column(decoder, entry, field, key + 1, row_count));
    }
    return WD_OK;
}

wd_status patch_read(Patch *patch, Decoder *decoder, const Json *components, const Json *columns,
                     size_t row_count) {
    patch_init(patch, decoder, (components ? components->size : 0) + (columns ? columns->size : 0));
    wd_component component = 0;
    if (components) {
        json_each_key (key, components) {
            TRY(find_component(decoder, key, key->text, &component));
            TRY(patch_add(patch, component, key + 1));
        }
    }
    if (!columns) return WD_OK;
    json_each_key (key, columns) {
        TRY(find_component(decoder, key, key->text, &component));
        TRY(add_columns(patch, component, key + 1, row_count));
    }
    return WD_OK;
}

wd_status patch_set_ttl(Patch *patch, const Json *ttl) {
    patch->ttl = ttl;
    if (!ttl || ttl->type == JSON_NULL) return WD_OK;
    return decoder_check(patch->decoder, ttl,
                         timer_check_delay(patch->decoder->world, json_double(ttl)));
}

static wd_status apply_ttl(const Patch *patch, wd_entity entity) {
    wd_world *world = patch->decoder->world;
    if (!patch->ttl) return WD_OK;
    return decoder_check(patch->decoder, NULL,
                         patch->ttl->type == JSON_NULL
                             ? wd_entity_clear_ttl(world, entity)
                             : wd_entity_set_ttl(world, entity, json_double(patch->ttl)));
}

wd_status patch_check_room(const Patch *patch, size_t count, bool spawning) {
    wd_world *world = patch->decoder->world;
    size_t bytes = spawning ? sizeof(wd_entity) + sizeof(Location) : 0;
    for (const PatchEntry *entry = patch->entries; entry < patch->entries + patch->count; entry++) {
        const Schema *schema = entry->schema;
        if (spawning && schema->size) bytes += schema->size + sizeof(RowMark);
        if (schema_is_relation(schema)) bytes += value_extra_bytes(schema, entry->shared);
        vector_each (field, &schema->fields) {
            if (!type_is_text(field->type)) continue;
            // A default is shared by all who take it; anything else is copied for each.
            const char *text = pointer_at(entry->shared, field->offset);
            if (spawning || text != pointer_at(schema->defaults, field->offset)) {
                bytes += strlen(text);
            }
        }
    }
    return decoder_check(patch->decoder, NULL, world_check_room(world, bytes * count));
}

// The entry's value for the next entity, whose value so far is `old`, or NULL.
static wd_status next_value(Decoder *decoder, PatchEntry *entry, const void *old,
                            const void **result) {
    const Schema *schema = entry->schema;
    if (!entry->column_count && (entry->whole || !old)) {
        *result = entry->shared;
        return WD_OK;
    }
    char *value = entry->value;
    copy_value(value, old ? old : entry->shared, schema->size);
    for (size_t index = 0; index < entry->given_count; index++) {
        const Field *field = entry->given[index];
        copy_value(value + field->offset, (char *)entry->shared + field->offset, field->size);
    }
    for (size_t index = 0; index < entry->column_count; index++) {
        PatchColumn *column = &entry->columns[index];
        const Json *item = entry->blame = column->next;
        column->next += item->span;
        TRY(column->field
                ? decode_field(decoder, column->field, item, value + column->field->offset)
                : decode_value(decoder, schema, item, value));
    }
    *result = value;
    return WD_OK;
}

// Fills patch->values for an entity; `location` is NULL for a new one.
static wd_status gather(Patch *patch, const Location *location, size_t *count) {
    wd_world *world = patch->decoder->world;
    budget_spend(&patch->decoder->budget, 1);
    for (PatchEntry *entry = patch->entries; entry < patch->entries + patch->count; entry++) {
        const void *old = location ? world_value(world, location, entry->component) : NULL,
                   *value = NULL;
        TRY(next_value(patch->decoder, entry, old, &value));
        if (patch->skip_equal && location &&
            table_has(world_table(world, location), entry->component) &&
            (!old || value_equal(entry->schema, old, value))) {
            continue;
        }
        patch->values[(*count)++] = (wd_value){entry->component, value, entry->schema->size};
    }
    return WD_OK;
}

// The core does not say which value it refused, but the kind of error tells.
static wd_status fail_write(const Patch *patch, const Json *name) {
    const wd_error *error = wd_world_error(patch->decoder->world);
    const PatchEntry *named = find_entry(patch, WD_NAME);
    const Json *at = named ? named->blame : name;
    if (error->status == WD_LIMIT_EXCEEDED && !(at && at->size > MAX_NAME_BYTES)) at = NULL;
    for (size_t index = 0; error->status == WD_RELATION_CYCLE && index < patch->count; index++) {
        if (patch->entries[index].schema->acyclic) at = patch->entries[index].blame;
    }
    return decoder_fail(patch->decoder, at);
}

wd_status patch_apply(Patch *patch, wd_entity entity) {
    wd_world *world = patch->decoder->world;
    size_t count = 0;
    TRY(gather(patch, world_location(world, entity), &count));
    if (count && entity_write(world, entity, count, patch->values, &patch->decoder->budget))
        return fail_write(patch, NULL);
    for (size_t index = 0; index < patch->removal_count; index++) {
        TRY(decoder_check(patch->decoder, NULL,
                          wd_entity_remove(world, entity, patch->removals[index])));
    }
    return apply_ttl(patch, entity);
}

// Whether it does no more to this table's rows than put the same plain bytes in each.
static bool only_overwrites(const Patch *patch, const Table *table) {
    for (const PatchEntry *entry = patch->entries; entry < patch->entries + patch->count; entry++) {
        if (!entry->schema->plain || entry->column_count ||
            !table_column(table, entry->component)) {
            return false;
        }
    }
    return !patch->skip_equal && !patch->removal_count && !patch->ttl;
}

static void fill(char *to, size_t stride, size_t count, const void *bytes, size_t size) {
    for (; count--; to += stride) copy_value(to, bytes, size);
}

static void overwrite_run(const Patch *patch, const Table *table, uint32_t row, size_t count) {
    for (const PatchEntry *entry = patch->entries; entry < patch->entries + patch->count; entry++) {
        size_t size = entry->schema->size;
        char *values = cells_open(patch->decoder->world, table,
                                  table_column(table, entry->component), row, count);
        if (entry->whole) fill(values, size, count, entry->shared, size);
        for (size_t index = 0; !entry->whole && index < entry->given_count; index++) {
            const Field *field = entry->given[index];
            fill(values + field->offset, size, count, (char *)entry->shared + field->offset,
                 field->size);
        }
    }
}

wd_status patch_apply_all(Patch *patch, const Entities *entities) {
    const wd_world *world = patch->decoder->world;
    for (size_t index = 0, count = 0; index < entities->count; index += count) {
        const wd_entity *run = entities->items + index;
        const Location *location = world_location(world, *run);
        const Table *table = world_table(world, location);
        count = 1;
        if (!only_overwrites(patch, table)) {
            TRY(patch_apply(patch, *run));
            continue;
        }
        size_t most = MIN(entities->count - index, table->count - location->row);
        while (count < most && run[count] == table->entities[location->row + count]) count++;
        overwrite_run(patch, table, location->row, count);
    }
    return WD_OK;
}

wd_status patch_spawn(Patch *patch, const Json *name, wd_entity *entity) {
    size_t count = 0;
    TRY(gather(patch, NULL, &count));
    if (name && !find_entry(patch, WD_NAME)) {
        patch->values[count++] = (wd_value){WD_NAME, &name->text, sizeof name->text};
    }
    *entity = wd_entity_spawn(patch->decoder->world, count, patch->values);
    return *entity ? apply_ttl(patch, *entity) : fail_write(patch, name);
}

wd_status patch_write(Patch *patch, const Json *which, bool create) {
    Decoder *decoder = patch->decoder;
    wd_entity entity = 0;
    bool by_name = which->type == JSON_STRING && which->text[0] != '#' && which->text[0] != '$';
    if (create && by_name && visibility_has_component(decoder->visibility, "Name")) {
        entity = wd_entity_find(decoder->world, which->text);
        return entity ? patch_apply(patch, entity) : patch_spawn(patch, which, &entity);
    }
    TRY(read_entity(decoder, which, WD_INVALID_PARAMS, &entity));
    return patch_apply(patch, entity);
}

wd_status patch_add_removals(Patch *patch, const Json *names) {
    Decoder *decoder = patch->decoder;
    bool listed[MAX_COMPONENTS + 1] = {0};
    patch->removals =
        arena_allocate(decoder->arena, MIN(names->size, MAX_COMPONENTS) * sizeof *patch->removals);
    json_each (name, names) {
        wd_component component = 0;
        TRY(read_component(decoder, name, WD_INVALID_PARAMS, &component));
        if (find_entry(patch, component)) {
            return fail(decoder->failure, name, WD_INVALID_PARAMS,
                        "\"%s\" is both written and removed", name->text);
        }
        if (!listed[component]) patch->removals[patch->removal_count++] = component;
        listed[component] = true;
    }
    return WD_OK;
}

wd_status merge_resource(Decoder *decoder, const Json *name, wd_component component,
                         const Json *value) {
    const Schema *schema = world_schema(decoder->world, component);
    const void *old = world_resource(decoder->world, component);
    void *merged = arena_duplicate(decoder->arena, old ? old : schema->defaults, schema->size);
    if (schema->kind == SCHEMA_RECORD || schema->kind == SCHEMA_SINGLE) {
        TRY(decode_value(decoder, schema, value, merged));
    }
    return decoder_check(decoder, name,
                         wd_resource_set(decoder->world, component, merged, schema->size));
}
