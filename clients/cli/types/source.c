#include "clients/cli/types/source.h"

#include <ctype.h>

typedef struct Taken {
    const char *name;
    struct Taken *next;
} Taken;

static void write_escape(Text *out, uint32_t character, Escapes escapes) {
    if (escapes == ESCAPES_LUA)
        text_format(out, "\\u{%x}", character);
    else if (character <= 0xFFFF)
        text_format(out, "\\u%04x", character);
    else if (escapes == ESCAPES_PYTHON)
        text_format(out, "\\U%08x", character);
    else
        text_format(out, "\\u%04x\\u%04x", 0xD7C0 + (character >> 10), 0xDC00 + character % 0x400);
}

// Escapes what is not printable ASCII, and the characters of `also`. Returns the bytes it took.
static size_t write_character(Text *out, const char *text, Escapes escapes, const char *also) {
    uint32_t character = 0;
    size_t size = utf8_read(text, &character);
    if (!size) character = 0xFFFD;
    if (character < ' ' || character > '~' || strchr(also, *text))
        write_escape(out, character, escapes);
    else
        text_append(out, text, 1);
    return size ? size : 1;
}

const char *source_quote(Pool *pool, const char *text, Escapes escapes) {
    static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    Text *out = pool_text(pool);
    text_add(out, "\"");
    while (*text) {
        const char *special = strchr(specials, *text);
        if (special) text_format(out, "\\%c", letters[special - specials]);
        text += special ? 1 : write_character(out, text, escapes, "");
    }
    text_add(out, "\"");
    return out->bytes;
}

const char *source_describe(Pool *pool, const Member *member) {
    Text *out = pool_text(pool), *json = pool_text(pool);
    text_add(out, type_name(member->type));
    if (member->length) text_format(out, "[%zu]", member->length);
    if (!member->default_value) return out->bytes;
    text_add(out, ", default ");
    json_write(json, member->default_value);
    // In JSON these stand only within strings, where an escape means the same.
    for (const char *at = json->bytes; *at;) at += write_character(out, at, ESCAPES_UTF16, "*<>&@");
    return out->bytes;
}

void source_write_banner(Text *out, const Model *model, const char *language, const char *prefix) {
    text_format(out, "%sWritten by `worldctl types %s`. Run that again rather than edit this.\n",
                prefix, language);
    if (model->is_from_file)
        text_format(out,
                    "%sFrom a world file, which cannot tell the procedures, the input, or what "
                    "scripts define.\n",
                    prefix);
}

static bool is_free(const Scope *scope, const char *name) {
    for (const char *const *word = scope->reserved; word && *word; word++)
        if (equal(*word, name)) return false;
    for (const Taken *taken = scope->taken; taken; taken = taken->next)
        if (equal(taken->name, name)) return false;
    return true;
}

static bool is_alphanumeric(char character) {
    return isascii(character) && isalnum((unsigned char)character);
}

const char *scope_take(Scope *scope, const char *name) {
    Text *identifier = pool_text(scope->pool);
    if (!*name || isdigit((unsigned char)*name)) text_add(identifier, "_");
    for (; *name; name++)
        if ((*name & 0xC0) != 0x80) text_append(identifier, is_alphanumeric(*name) ? name : "_", 1);
    while (!is_free(scope, text_string(identifier))) text_add(identifier, "_");
    Taken *taken = pool_zeroed(scope->pool, 1, sizeof *taken);
    *taken = (Taken){text_string(identifier), scope->taken};
    scope->taken = taken;
    return taken->name;
}

const char *pascal_case(Pool *pool, const char *name) {
    Text *out = pool_text(pool);
    for (const char *at = name; *at; at++) {
        bool starts_word = at == name || !is_alphanumeric(at[-1]);
        // Not toupper, which leaves a Turkish user's i as it is.
        char letter = starts_word && *at >= 'a' && *at <= 'z' ? (char)(*at - 'a' + 'A') : *at;
        if (is_alphanumeric(letter)) text_append(out, &letter, 1);
    }
    return text_string(out);
}

const char *scope_take_joined(Scope *scope, const char *first, const char *second) {
    return scope_take(scope,
                      pascal_case(scope->pool, pool_format(scope->pool, "%s %s", first, second)));
}
