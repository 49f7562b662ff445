#include "protocol/codec/encode.h"

#include "core/storage/value.h"

// A number or a bool, which fits in NUMBER_ROOM.
static inline char *put_scalar(char *to, wd_type type, const void *at, int decimals) {
    if (type == WD_F32) return put_real(to, *(const float *)at, true, decimals);
    Scalar value = scalar_read(type, at);
    if (type == WD_F64) return put_real(to, value.real, false, decimals);
    if (type == WD_BOOL) return stpcpy(to, value.whole ? "true" : "false");
    if (type != WD_I64 && type != WD_U64) return put_integer(to, value.whole);
    *to++ = '"';
    to = type == WD_I64 ? put_integer(to, value.whole) : put_natural(to, value.natural);
    *to++ = '"';
    return to;
}

static void encode_scalar_run(const Encoder *encoder, wd_type type, const char *at, size_t stride,
                              size_t count) {
    char *to = buffer_reserve(encoder->out, count * NUMBER_ROOM);
    const int decimals = encoder->decimals;
    if (type == WD_F32 && decimals != EXACT) { // What most of the bytes that leave are.
        to = put_rounded_run(to, at, stride, count, decimals);
    } else {
        for (; count--; at += stride) {
            to = put_scalar(to, type, at, decimals);
            *to++ = ',';
        }
    }
    buffer_end(encoder->out, to);
}

static void encode_reference(const Encoder *encoder, wd_entity entity) {
    if (entity && (!encoder->live_in || world_find(encoder->live_in, entity))) {
        write_natural(encoder->out, entity);
    } else {
        buffer_text(encoder->out, "null");
    }
}

void encode_field(const Encoder *encoder, const Field *field, const void *at) {
    Buffer *out = encoder->out;
    if (field->length) {
        buffer_char(out, '[');
        encode_scalar_run(encoder, field->type, at, type_size(field->type), field->length);
        out->bytes[out->size - 1] = ']';
    } else if (field->type <= WD_F64) {
        buffer_end(
            out, put_scalar(buffer_reserve(out, NUMBER_ROOM), field->type, at, encoder->decimals));
    } else if (field->type == WD_ENUM) {
        write_string(out, enum_text(field, at));
    } else if (field->type == WD_ENTITY) {
        encode_reference(encoder, *(const wd_entity *)at);
    } else if (field->type == WD_STRING) {
        write_sized_string(out, pointer_at(at, 0), shared_size(pointer_at(at, 0)) - 1);
    } else {
        buffer_text(out, pointer_at(at, 0));
    }
}

void encode_field_run(const Encoder *encoder, const Field *field, const char *at, size_t stride,
                      size_t count) {
    if (field->type <= WD_F64 && !field->length) {
        encode_scalar_run(encoder, field->type, at, stride, count);
        return;
    }
    for (; count--; at += stride) {
        encode_field(encoder, field, at);
        buffer_char(encoder->out, ',');
    }
}

void encode_entity_run(Buffer *out, const wd_entity *entities, size_t count) {
    char *to = buffer_reserve(out, count * 21 + NUMBER_ROOM);
    for (size_t index = 0; index < count; index++) {
        to = put_natural(to, entities[index]);
        *to++ = ',';
    }
    buffer_end(out, to);
}

static void encode_entity_list(Buffer *out, const wd_entity *entities, size_t count) {
    buffer_char(out, '[');
    encode_entity_run(out, entities, count);
    out->size -= count > 0;
    buffer_char(out, ']');
}

static void encode_record(const Encoder *encoder, const Schema *schema, const char *value) {
    Buffer *out = encoder->out;
    char opener = '{';
    vector_each (field, &schema->fields) {
        char *to = buffer_reserve(out, field->name_length + 4);
        *to++ = opener;
        *to++ = '"';
        for (const char *name = field->name; *name;) *to++ = *name++;
        *to++ = '"';
        *to++ = ':';
        buffer_end(out, to);
        encode_field(encoder, field, value + field->offset);
        opener = ',';
    }
    buffer_char(out, '}');
}

void encode_value(const Encoder *encoder, const Schema *schema, const void *value) {
    if (schema->kind == SCHEMA_RECORD) {
        encode_record(encoder, schema, value);
    } else if (schema->kind == SCHEMA_MARKER) {
        buffer_text(encoder->out, "true");
    } else if (schema->kind == SCHEMA_TO_MANY) {
        wd_targets targets = value_targets(schema, value);
        encode_entity_list(encoder->out, targets.entities, targets.count);
    } else {
        encode_field(encoder, schema->fields.items, value);
    }
}

void encode_components(const Encoder *encoder, const wd_world *world, wd_entity entity,
                       const Names *visible, Sight *sight) {
    const Location *location = world_location(world, entity);
    buffer_char(encoder->out, '{');
    vector_each (component, &world_table(world, location)->components) {
        const Schema *schema = world_schema(world, *component);
        if (visible && !names_contain(visible, schema->name)) continue;
        if (!sight_shows(sight, world, entity, *component)) continue;
        write_key(encoder->out, schema->name);
        encode_value(encoder, schema, world_value(world, location, *component));
    }
    buffer_char(encoder->out, '}');
}

void encode_resources(const Encoder *encoder, const wd_world *world, const Visibility *visibility) {
    buffer_char(encoder->out, '{');
    for (wd_component id = WD_NAME; id < world_component_end(world); id++) {
        const Schema *schema = world_schema(world, id);
        if (!world_resource(world, id) || !visibility_has_resource(visibility, schema->name))
            continue;
        write_key(encoder->out, schema->name);
        encode_value(encoder, schema, world_resource(world, id));
    }
    buffer_char(encoder->out, '}');
}

void encode_join(const Encoder *encoder, const QuerySlot *slot, wd_entity entity) {
    Entities joined = {0};
    query_join(slot, entity, encoder->budget, &joined);
    buffer_char(encoder->out, '[');
    vector_each (other, &joined) {
        if (encoder->out->size > encoder->limit_bytes || budget_is_overdrawn(encoder->budget))
            break;
        write_separator(encoder->out);
        encode_row(encoder, slot->joined, *other);
    }
    buffer_char(encoder->out, ']');
    vector_free(&joined);
}

void encode_data(const Encoder *encoder, const wd_query *query, wd_entity entity) {
    const wd_world *world = query->world;
    if (query->star) {
        encode_components(encoder, world, entity, query->visible, query->sight);
        return;
    }
    const Location *location = world_location(world, entity);
    buffer_char(encoder->out, '{');
    vector_each (slot, &query->slots) {
        if (encoder->out->size > encoder->limit_bytes) break;
        write_key(encoder->out, slot->name);
        if (slot->joined) {
            encode_join(encoder, slot, entity);
        } else if (sight_shows(query->sight, world, entity, slot->component)) {
            encode_value(encoder, query_slot_schema(query, slot),
                         world_value(world, location, slot->component));
        } else {
            buffer_text(encoder->out, "null");
        }
    }
    buffer_char(encoder->out, '}');
}

void encode_row(const Encoder *encoder, const wd_query *query, wd_entity entity) {
    buffer_text(encoder->out, "{\"entity\":");
    write_natural(encoder->out, entity);
    buffer_text(encoder->out, ",\"data\":");
    encode_data(encoder, query, entity);
    buffer_char(encoder->out, '}');
}
