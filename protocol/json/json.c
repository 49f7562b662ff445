// Finding one's way around a parsed document.
#include "protocol/json/json.h"

const Json *json_member(const Json *object, const char *name) {
    if (!object || object->type != JSON_OBJECT) return NULL;
    json_each_key (key, object) {
        if (json_is(key, name)) return key + 1;
    }
    return NULL;
}

size_t json_text_bytes(const Json *value) {
    size_t bytes = 0;
    for (const Json *node = value; node < value + value->span; node++) {
        if (node->type <= JSON_STRING) bytes += node->size;
    }
    return bytes;
}

const Json *json_find_repeat(const Json *value) {
    for (const Json *node = value; node < value + value->span; node++) {
        if (node->repeated) return node;
    }
    return NULL;
}

const char *json_type_name(JsonType type) {
    static const char *const names[] = {"null",     "false",  "true",     "a number",
                                        "a string", "a list", "an object"};
    return names[type];
}

void json_path(Buffer *path, const Json *root, const Json *node) {
    while (node > root && node < root + root->span) {
        const Json *child = root + 1;
        if (root->type == JSON_ARRAY) {
            size_t index = 0;
            for (; node >= child + child->span; child += child->span) index++;
            buffer_format(path, "[%zu]", index);
            root = child;
        } else {
            while (node > child + child[1].span) child += 1 + child[1].span;
            buffer_format(path, "%s%.200s", path->size ? "." : "", child->text);
            root = child + 1;
        }
    }
}

TextPlace text_place(const char *text, size_t offset) {
    TextPlace place = {1, 1};
    for (size_t index = 0; index < offset; index++) {
        if (text[index] == '\n') {
            place = (TextPlace){place.line + 1, 1};
        } else if ((text[index] & 0xc0) != 0x80) {
            place.column++;
        }
    }
    return place;
}
