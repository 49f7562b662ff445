#include "core/storage/value.h"

#include "core/base/text.h"
#include "core/storage/world.h"

enum { BLOCK_OVERHEAD_BYTES = 24, LINK_BYTES = 48 };

static const char *text_of(const Field *field, const void *at) {
    const char *text = pointer_at(at, 0);
    return text ? text : field->type == WD_JSON ? "null" : "";
}

static wd_status check_text(wd_world *world, const Schema *schema, const char *text) {
    size_t length = strlen(text);
    if (length > world->limits.max_text_bytes) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "text in \"%s\" is %zu bytes; the most is %zu",
                          schema->name, length, world->limits.max_text_bytes);
    }
    if (utf8_valid(text, length)) return WD_OK;
    return world_fail(world, WD_INVALID_VALUE, "text in \"%s\" is not UTF-8", schema->name);
}

wd_status value_check(wd_world *world, const Schema *schema, const void *value,
                      const void *stored) {
    vector_each (field, &schema->fields) {
        const char *at = (const char *)value + field->offset;
        if (type_is_text(field->type)) {
            if (stored && pointer_at(stored, field->offset) == pointer_at(at, 0)) continue;
            TRY(check_text(world, schema, text_of(field, at)));
        } else if (field->type == WD_ENUM && *(const uint32_t *)at >= field->value_count) {
            return world_fail(world, WD_INVALID_VALUE, "%u is not a value of the enum in \"%s\"",
                              *(const uint32_t *)at, schema->name);
        }
    }
    return WD_OK;
}

static wd_targets adopt_targets(wd_targets given) {
    wd_entity *entities = shared_create(given.count * sizeof *entities);
    size_t count = 0;
    Map seen = {0};
    for (size_t index = 0; index < given.count; index++) {
        if (!map_ensure(&seen, given.entities[index])->value++) {
            entities[count++] = given.entities[index];
        }
    }
    map_free(&seen);
    return (wd_targets){entities, count};
}

void value_adopt(const Schema *schema, void *to, const void *value, const void *stored) {
    if (schema->kind == SCHEMA_TO_MANY) {
        *(wd_targets *)to = adopt_targets(*(const wd_targets *)value);
        return;
    }
    copy_value(to, value, schema->size);
    if (!schema->shared_offsets.count) return;
    vector_each (field, &schema->fields) {
        if (!type_is_text(field->type)) continue;
        const char *text = text_of(field, (char *)to + field->offset);
        if (stored && pointer_at(stored, field->offset) == text) {
            shared_retain(text);
        } else {
            text = shared_text(text, strlen(text));
        }
        memcpy((char *)to + field->offset, &text, sizeof text);
    }
}

void values_retain(const Schema *schema, const void *values, size_t count) {
    vector_each (offset, &schema->shared_offsets) {
        for (size_t row = 0; row < count; row++) {
            shared_retain(pointer_at(values, row * schema->size + *offset));
        }
    }
}

void values_release(const Schema *schema, const void *values, size_t count) {
    vector_each (offset, &schema->shared_offsets) {
        for (size_t row = 0; row < count; row++) {
            shared_release(pointer_at(values, row * schema->size + *offset));
        }
    }
}

size_t value_extra_bytes(const Schema *schema, const void *value) {
    if (schema_is_relation(schema)) return value_targets(schema, value).count * LINK_BYTES;
    size_t bytes = 0;
    vector_each (offset, &schema->shared_offsets) {
        bytes += BLOCK_OVERHEAD_BYTES + shared_size(pointer_at(value, *offset));
    }
    return bytes;
}

bool field_equal(const Field *field, const void *a, const void *b) {
    if (type_is_text(field->type)) return strcmp(text_of(field, a), text_of(field, b)) == 0;
    return memcmp(a, b, field->size) == 0;
}

bool value_equal(const Schema *schema, const void *a, const void *b) {
    if (schema->kind == SCHEMA_TO_MANY) {
        const wd_targets *left = a, *right = b;
        return left->count == right->count &&
               memcmp(left->entities, right->entities, left->count * sizeof(wd_entity)) == 0;
    }
    vector_each (field, &schema->fields) {
        if (!field_equal(field, (const char *)a + field->offset, (const char *)b + field->offset)) {
            return false;
        }
    }
    return true;
}
