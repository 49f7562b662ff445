#include "protocol/json/write.h"

#include "core/base/text.h"
#include "protocol/json/number.h"

// Writes what stands for the character at `at`, and returns how many bytes that was for.
static size_t write_special(Buffer *out, const char *at, const char *end) {
    static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *special = memchr(specials, *at, sizeof specials - 1);
    bool nul = end - at >= 2 && memcmp(at, "\xc0\x80", 2) == 0;
    if (special) {
        buffer_append(out, (char[]){'\\', letters[special - specials]}, 2);
    } else {
        buffer_format(out, "\\u%04x", nul ? 0 : (unsigned char)*at < ' ' ? *at : 0xfffd);
    }
    return nul ? 2 : 1;
}

void write_sized_string(Buffer *out, const char *text, size_t size) {
    const char *end = text + size, *at = text;
    buffer_char(out, '"');
    while (at < end) {
        size_t length = (signed char)*at >= ' '     ? *at != '"' && *at != '\\'
                        : (unsigned char)*at >= ' ' ? utf8_length(at, end)
                                                    : 0;
        if (length) {
            at += length;
            continue;
        }
        buffer_append(out, text, (size_t)(at - text));
        text = at += write_special(out, at, end);
    }
    buffer_append(out, text, (size_t)(at - text));
    buffer_char(out, '"');
}

void write_key(Buffer *out, const char *name) {
    write_separator(out);
    write_string(out, name);
    buffer_char(out, ':');
}

void write_natural_member(Buffer *out, const char *name, uint64_t number) {
    write_key(out, name);
    write_natural(out, number);
}

void write_double_member(Buffer *out, const char *name, double number) {
    write_key(out, name);
    write_double(out, number);
}

void write_string_member(Buffer *out, const char *name, const char *text) {
    write_key(out, name);
    write_string(out, text);
}

// With `overflow`, numbers are written as doubles.
static void write_node(Buffer *out, const Json *value, const Json **overflow) {
    switch ((JsonType)value->type) {
    case JSON_STRING: write_sized_string(out, value->text, value->size); break;
    case JSON_NUMBER:
        if (overflow) {
            double number = json_double(value);
            if (isinf(number) && !*overflow) *overflow = value;
            write_double(out, number);
        } else {
            buffer_append(out, value->text, value->size);
        }
        break;
    case JSON_ARRAY:
        buffer_char(out, '[');
        json_each (item, value) {
            write_separator(out);
            write_node(out, item, overflow);
        }
        buffer_char(out, ']');
        break;
    case JSON_OBJECT:
        buffer_char(out, '{');
        json_each_key (key, value) {
            write_key(out, key->text);
            write_node(out, key + 1, overflow);
        }
        buffer_char(out, '}');
        break;
    default: buffer_text(out, json_type_name(value->type));
    }
}

void write_json(Buffer *out, const Json *value) {
    write_node(out, value, NULL);
}

const Json *write_json_of_doubles(Buffer *out, const Json *value) {
    const Json *overflow = NULL;
    write_node(out, value, &overflow);
    return overflow;
}
