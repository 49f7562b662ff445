#include "clients/c/json.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>

#define SPACE " \t\r\n"

const char *json_skip_space(const char *text) {
    return text + strspn(text, SPACE);
}

static const char *skip_string(const char *text) {
    for (text++;; text += 2) {
        text += strcspn(text, "\"\\");
        if (*text == '"') return text + 1;
        if (!text[0] || !text[1]) return NULL;
    }
}

const char *json_skip_value(const char *text) {
    if (*text == '"') return skip_string(text);
    if (*text != '{' && *text != '[') {
        size_t size = strcspn(text, SPACE ",:\"[]{}");
        return size ? text + size : NULL;
    }
    size_t depth = 0;
    do {
        text += strcspn(text, "\"[]{}");
        if (!*text) return NULL;
        if (*text == '"') {
            text = skip_string(text);
        } else {
            depth = *text == '{' || *text == '[' ? depth + 1 : depth - 1;
            text++;
        }
    } while (text && depth);
    return text;
}

bool json_is_value(const char *text) {
    const char *end = json_skip_value(json_skip_space(text));
    return end && !*json_skip_space(end);
}

bool json_is_object(const char *text) {
    const char *start = json_skip_space(text);
    const char *end = *start == '{' ? json_skip_value(start) : NULL;
    return end && end[-1] == '}' && !*json_skip_space(end);
}

Span json_member(const char *object, const char *key) {
    const char *at = json_skip_space(object);
    for (char before = '{'; *at == before; before = ',') {
        const char *name = json_skip_space(at + 1);
        const char *name_end = *name == '"' ? skip_string(name) : NULL;
        if (!name_end) break;
        const char *colon = json_skip_space(name_end);
        if (*colon != ':') break;
        const char *value = json_skip_space(colon + 1), *end = json_skip_value(value);
        if (!end) break;
        if ((size_t)(name_end - name) == strlen(key) + 2 && starts_with(name + 1, key))
            return (Span){value, (size_t)(end - value)};
        at = json_skip_space(end);
    }
    return (Span){0};
}

Text json_take_member(Text *object, const char *key) {
    Text taken = {0};
    Span value = json_member(object->bytes, key);
    if (!value.start) return taken;
    text_append(&taken, value.start, value.size);
    char *start = memrchr(object->bytes, '"', (size_t)(value.start - object->bytes));
    start -= strlen(key) + 1;
    const char *end = json_skip_space(value.start + value.size);
    // One comma goes with it: the one after it, or else any before it.
    char *comma = memrchr(object->bytes, ',', (size_t)(start - object->bytes));
    if (*end == ',')
        end++;
    else if (comma)
        start = comma;
    memmove(start, end, strlen(end) + 1);
    text_resize(object, object->size - (size_t)(end - start));
    return taken;
}

cJSON *json_parse(Span json) {
    static const char escape[] = "\\u0000";
    if (!json.start) return NULL;
    if (!memmem(json.start, json.size, escape, strlen(escape)))
        return cJSON_ParseWithLength(json.start, json.size);
    Text copy = {0};
    for (const char *at = json.start, *end = at + json.size; at < end;) {
        size_t size = *at == '\\' && at + 1 < end ? 2 : 1; // An escaped backslash starts nothing.
        if ((size_t)(end - at) >= strlen(escape) && starts_with(at, escape)) {
            text_add(&copy, NUL_IN_TEXT);
            size = strlen(escape);
        } else {
            text_append(&copy, at, size);
        }
        at += size;
    }
    cJSON *value = cJSON_ParseWithLength(copy.bytes, copy.size);
    text_free(&copy);
    return value;
}

void json_write_comma(Text *out) {
    if (out->size && !strchr("[{", out->bytes[out->size - 1])) text_add(out, ",");
}

void json_write_key(Text *out, const char *key) {
    json_write_comma(out);
    json_write_string(out, key);
    text_add(out, ":");
}

void json_write_member(Text *out, const char *key, const Text *value) {
    if (!value->size) return;
    json_write_key(out, key);
    text_add(out, value->bytes);
}

void json_write_members(Text *out, const char *object) {
    const char *first = json_skip_space(json_skip_space(object) + 1);
    const char *end = strrchr(first, '}');
    if (end == first) return;
    json_write_comma(out);
    text_append(out, first, (size_t)(end - first));
}

void json_write_bytes(Text *out, const char *bytes, size_t size) {
    static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    char *end = text_reserve(out, size * strlen("\\u0000") + 2);
    *end++ = '"';
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (bytes[i] == NUL_IN_TEXT[0] && i + 1 < size && bytes[i + 1] == NUL_IN_TEXT[1]) {
            byte = 0;
            i++;
        }
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            *end++ = (char)byte;
            continue;
        }
        const char *special = byte ? strchr(specials, byte) : NULL;
        if (special) {
            *end++ = '\\';
            *end++ = letters[special - specials];
        } else {
            end += sprintf(end, "\\u%04x", byte);
        }
    }
    *end++ = '"';
    text_resize(out, (size_t)(end - out->bytes));
}

void json_write_string(Text *out, const char *string) {
    json_write_bytes(out, string, strlen(string));
}

void json_write_number(Text *out, double number) {
    char digits[40];
    bool is_subnormal = number > -DBL_MIN && number < DBL_MIN;
    for (int count = is_subnormal ? 1 : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        if (strtod(digits, NULL) == number) break;
    }
    const char *mark = localeconv()->decimal_point, *point = strstr(digits, mark);
    if (point && !equal(mark, "."))
        text_format(out, "%.*s.%s", (int)(point - digits), digits, point + strlen(mark));
    else
        text_add(out, digits);
}

void json_write(Text *out, const cJSON *value) {
    if (cJSON_IsNumber(value)) {
        json_write_number(out, value->valuedouble);
    } else if (cJSON_IsString(value)) {
        json_write_string(out, value->valuestring);
    } else if (cJSON_IsArray(value) || cJSON_IsObject(value)) {
        bool is_object = cJSON_IsObject(value);
        text_add(out, is_object ? "{" : "[");
        for (const cJSON *item = value->child; item; item = item->next) {
            if (is_object)
                json_write_key(out, item->string);
            else
                json_write_comma(out);
            json_write(out, item);
        }
        text_add(out, is_object ? "}" : "]");
    } else {
        text_add(out, cJSON_IsTrue(value) ? "true" : cJSON_IsFalse(value) ? "false" : "null");
    }
}

int json_compare(const cJSON *a, const cJSON *b) {
    int order = (a->type & 0xFF) - (b->type & 0xFF);
    if (order) return order;
    if (cJSON_IsNumber(a))
        return (a->valuedouble > b->valuedouble) - (a->valuedouble < b->valuedouble);
    if (cJSON_IsString(a)) return strcmp(a->valuestring, b->valuestring);
    bool is_object = cJSON_IsObject(a);
    for (a = a->child, b = b->child; a && b; a = a->next, b = b->next) {
        if (is_object) order = strcmp(a->string, b->string);
        if (!order) order = json_compare(a, b);
        if (order) return order;
    }
    return !b - !a;
}
