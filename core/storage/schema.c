#include "core/storage/schema.h"

#include "core/storage/value.h"
#include "core/storage/world.h"

size_t type_size(wd_type type) {
    static const uint8_t sizes[] = {
        [WD_BOOL] = 1,
        [WD_I8] = 1,
        [WD_I16] = 2,
        [WD_I32] = 4,
        [WD_I64] = 8,
        [WD_U8] = 1,
        [WD_U16] = 2,
        [WD_U32] = 4,
        [WD_U64] = 8,
        [WD_F32] = 4,
        [WD_F64] = 8,
        [WD_ENUM] = 4,
        [WD_ENTITY] = 8,
        [WD_STRING] = sizeof(char *),
        [WD_JSON] = sizeof(char *),
    };
    return sizes[type];
}

// Letters, digits and underscores, at most 64, and no digit first.
static bool identifier_valid(const char *name) {
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    return length >= 1 && length <= 64 && !name[length] && (name[0] < '0' || name[0] > '9');
}

static wd_status check_name(wd_world *world, const char *what, const char *name) {
    if (name && identifier_valid(name)) return WD_OK;
    return world_fail(world, WD_INVALID_PARAMS,
                      "\"%.80s\" cannot name a %s: use 1 to 64 letters, digits and underscores, "
                      "and no digit first",
                      name ? name : "", what);
}

enum { FEW_VALUES = 16 };

uint32_t field_find_value(const Field *field, const char *value) {
    const Map *places = &field->places;
    for (uint32_t place = 0; !places->count && place < field->value_count; place++) {
        if (strcmp(field->values[place], value) == 0) return place;
    }
    for (MapEntry *entry = map_find(places, hash_text(0, value)); entry;
         entry = map_next(places, entry)) {
        if (strcmp(field->values[entry->value], value) == 0) return (uint32_t)entry->value;
    }
    return field->value_count;
}

static wd_status copy_enum_values(wd_world *world, Field *field, const char *const *values) {
    size_t count = 0;
    while (values && values[count]) count++;
    if (!count) return world_fail(world, WD_INVALID_PARAMS, "an enum needs at least one value");
    if (count > MAX_ENUM_VALUES) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "an enum has at most %d values",
                          MAX_ENUM_VALUES);
    }
    field->values = memory_zeroed(count + 1, sizeof *field->values);
    for (size_t index = 0; index < count; index++) {
        if (field_find_value(field, values[index]) < index) {
            return world_fail(world, WD_INVALID_PARAMS, "the enum value \"%.80s\" is listed twice",
                              values[index]);
        }
        if (count > FEW_VALUES) map_add(&field->places, hash_text(0, values[index]), index);
        field->values[field->value_count++] = memory_duplicate_text(values[index]);
    }
    return WD_OK;
}

static wd_status add_field(wd_world *world, Schema *schema, const char *name,
                           const wd_field_desc *desc) {
    if (desc->type < WD_BOOL || desc->type > WD_JSON) {
        return world_fail(world, WD_INVALID_PARAMS, "the field \"%s\" needs a type", name);
    }
    if (desc->length && desc->type != WD_BOOL && !type_is_number(desc->type)) {
        return world_fail(world, WD_INVALID_PARAMS, "only bools and numbers come in lists");
    }
    if (desc->length > MAX_ARRAY_LENGTH) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "a list has at most %d items, not %u",
                          MAX_ARRAY_LENGTH, desc->length);
    }
    if (desc->values && desc->type != WD_ENUM) {
        return world_fail(world, WD_INVALID_PARAMS, "only an enum has values");
    }
    size_t item_size = type_size(desc->type);
    Field field = {.name = memory_duplicate_text(name),
                   .name_length = strlen(name),
                   .type = desc->type,
                   .length = desc->length,
                   .offset = (uint32_t)round_up(schema->size, item_size),
                   .size = (uint32_t)item_size * MAX(desc->length, 1)};
    vector_push(&schema->fields, field);
    schema->size = field.offset + field.size;
    if (type_is_text(field.type)) vector_push(&schema->shared_offsets, field.offset);
    if (type_is_text(field.type) || field.type == WD_ENUM) schema->plain = false;
    if (field.type != WD_ENUM) return WD_OK;
    return copy_enum_values(world, &vector_last(&schema->fields), desc->values);
}

static wd_status lay_out_record(wd_world *world, Schema *schema, const wd_field_desc *fields) {
    size_t alignment = 1;
    for (const wd_field_desc *field = fields;
         field < fields + WD_MAX_FIELDS && (field->name || field->type); field++) {
        TRY(check_name(world, "field", field->name));
        if (schema_field(schema, field->name)) {
            return world_fail(world, WD_INVALID_PARAMS, "the field \"%s\" stands twice",
                              field->name);
        }
        TRY(add_field(world, schema, field->name, field));
        alignment = MAX(alignment, type_size(field->type));
    }
    schema->size = round_up(schema->size, alignment);
    return WD_OK;
}

static wd_status lay_out(wd_world *world, Schema *schema, const wd_component_desc *desc) {
    bool record = desc->fields[0].name || desc->fields[0].type;
    if (record + (desc->value.type != 0) + (desc->relation != 0) > 1) {
        return world_fail(world, WD_INVALID_PARAMS,
                          "a component has fields, a type or a relation, but only one of them");
    }
    if ((desc->acyclic && !desc->relation) || (desc->cascade && desc->relation != WD_TO_ONE)) {
        return world_fail(world, WD_INVALID_PARAMS,
                          "\"acyclic\" is for relations, and \"cascade\" for those to one target");
    }
    if (record) {
        schema->kind = SCHEMA_RECORD;
        return lay_out_record(world, schema, desc->fields);
    }
    if (desc->value.type == WD_JSON || desc->value.type == WD_ENTITY) {
        return world_fail(world, WD_INVALID_PARAMS,
                          "a single value cannot be json or an entity; use a record or a relation");
    }
    if (desc->value.type) {
        schema->kind = SCHEMA_SINGLE;
        return add_field(world, schema, "", &desc->value);
    }
    schema->plain = !desc->relation;
    if (desc->relation == WD_TO_ONE) {
        schema->kind = SCHEMA_TO_ONE;
        return add_field(world, schema, "", &(wd_field_desc){.type = WD_ENTITY});
    }
    if (desc->relation) {
        schema->kind = SCHEMA_TO_MANY;
        schema->size = sizeof(wd_targets);
        vector_push(&schema->shared_offsets, offsetof(wd_targets, entities));
    }
    return WD_OK;
}

static wd_status fill_defaults(wd_world *world, Schema *schema, const wd_field_desc *descs) {
    // The first half takes the defaults as given; the second stays zero, as the types' own.
    char *given = memory_zeroed(2, schema->size), *zeros = given + schema->size;
    for (size_t index = 0; index < schema->fields.count; index++) {
        Field *field = &schema->fields.items[index];
        if (!descs[index].default_value) continue;
        memcpy(given + field->offset, descs[index].default_value, field->size);
        field->has_default = !field_equal(field, given + field->offset, zeros + field->offset);
    }
    wd_status status = value_check(world, schema, given, NULL);
    if (status == WD_OK) {
        schema->defaults = memory_allocate(schema->size);
        value_adopt(schema, schema->defaults, given, NULL);
    }
    free(given);
    return status;
}

static wd_status build(wd_world *world, Schema *schema, const wd_component_desc *desc) {
    TRY(lay_out(world, schema, desc));
    if (schema->size > MAX_COMPONENT_BYTES) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "a component takes at most %d bytes, not %zu",
                          MAX_COMPONENT_BYTES, schema->size);
    }
    if (desc->size && desc->size != schema->size) {
        return world_fail(world, WD_INVALID_PARAMS, "the fields of \"%s\" take %zu bytes, not %zu",
                          schema->name, schema->size, desc->size);
    }
    return fill_defaults(world, schema,
                         schema->kind == SCHEMA_RECORD ? desc->fields : &desc->value);
}

Schema *schema_create(wd_world *world, const wd_component_desc *desc) {
    if (check_name(world, "component", desc->name)) return NULL;
    if (desc->name[0] == '_') {
        world_fail(world, WD_INVALID_PARAMS, "names that start with _ are reserved: \"%s\"",
                   desc->name);
        return NULL;
    }
    Schema *schema = memory_allocate(sizeof *schema);
    *schema = (Schema){.references = 1,
                       .name = memory_duplicate_text(desc->name),
                       .acyclic = desc->acyclic,
                       .cascade = desc->cascade,
                       .plain = true};
    if (build(world, schema, desc) == WD_OK) return schema;
    schema_release(schema);
    return NULL;
}

Schema *schema_create_part(Schema *whole) {
    Schema *part = memory_allocate(sizeof *part);
    *part = (Schema){.references = 1,
                     .name = whole->name,
                     .kind = whole->kind,
                     .size = whole->size,
                     .whole = schema_retain(whole)};
    return part;
}

void schema_add_to_part(Schema *part, const Field *field) {
    vector_push(&part->fields, *field);
    if (type_is_text(field->type)) vector_push(&part->shared_offsets, field->offset);
}

Schema *schema_retain(Schema *schema) {
    schema->references++;
    return schema;
}

static void free_contents(Schema *schema) {
    if (schema->defaults) values_release(schema, schema->defaults, 1);
    vector_each (field, &schema->fields) {
        for (size_t index = 0; index < field->value_count; index++) free(field->values[index]);
        free(field->values);
        map_free(&field->places);
        free(field->name);
    }
    free(schema->defaults);
    free(schema->name);
}

void schema_release(Schema *schema) {
    if (!schema || --schema->references) return;
    schema->whole ? schema_release(schema->whole) : free_contents(schema);
    vector_free(&schema->fields);
    vector_free(&schema->shared_offsets);
    free(schema);
}

const Field *schema_field(const Schema *schema, const char *name) {
    vector_each (field, &schema->fields) {
        if (strcmp(field->name, name) == 0) return field;
    }
    return NULL;
}

wd_field_desc schema_describe_field(const Schema *schema, const Field *field) {
    return (wd_field_desc){field->name, field->type, field->length,
                           (const char *const *)field->values,
                           (const char *)schema->defaults + field->offset};
}

bool field_same_type(const Field *a, const Field *b) {
    if (a->type != b->type || a->length != b->length || a->value_count != b->value_count) {
        return false;
    }
    for (size_t index = 0; index < a->value_count; index++) {
        if (strcmp(a->values[index], b->values[index]) != 0) return false;
    }
    return true;
}

bool schema_equal(const Schema *a, const Schema *b) {
    if (a->kind != b->kind || a->acyclic != b->acyclic || a->cascade != b->cascade ||
        a->fields.count != b->fields.count) {
        return false;
    }
    vector_each (field, &a->fields) {
        const Field *twin = schema_field(b, field->name);
        if (!twin || !field_same_type(field, twin) ||
            !field_equal(field, (char *)a->defaults + field->offset,
                         (char *)b->defaults + twin->offset)) {
            return false;
        }
    }
    return true;
}
