#include "clients/c/text.h"

#include <stdio.h>

void *allocated(void *block) {
    if (block) return block;
    fputs("worldd client: out of memory\n", stderr);
    abort();
}

void *array_grow(void *items, size_t count, size_t item_size) {
    bool is_full = (count & (count - 1)) == 0; // The capacity is always a power of two.
    return allocated(is_full ? reallocarray(items, count ? count * 2 : 1, item_size) : items);
}

char *text_reserve(Text *text, size_t extra) {
    size_t needed = text->size + extra + 1;
    if (!text->bytes || needed > text->capacity) {
        text->capacity = needed + needed / 2;
        text->bytes = allocated(realloc(text->bytes, text->capacity));
        text->bytes[text->size] = '\0';
    }
    return text->bytes + text->size;
}

void text_resize(Text *text, size_t size) {
    text->size = size;
    if (text->bytes) text->bytes[size] = '\0';
}

void text_append(Text *text, const char *bytes, size_t size) {
    char *end = text_reserve(text, size);
    if (size) memcpy(end, bytes, size);
    text_resize(text, text->size + size);
}

void text_add(Text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_repeat(Text *text, const char *string, size_t times) {
    while (times--) text_add(text, string);
}

void text_format_list(Text *text, const char *format, va_list arguments) {
    char *string = NULL;
    int size = vasprintf(&string, format, arguments);
    text_append(text, allocated(size < 0 ? NULL : string), (size_t)size);
    free(string);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

void text_add_spelling_nuls(Text *text, const char *string) {
    for (const char *nul; (nul = strstr(string, NUL_IN_TEXT)); string = nul + strlen(NUL_IN_TEXT)) {
        text_append(text, string, (size_t)(nul - string));
        text_add(text, "\\u0000");
    }
    text_add(text, string);
}

void text_drop_front(Text *text, size_t size) {
    if (!size) return;
    memmove(text->bytes, text->bytes + size, text->size - size);
    text_resize(text, text->size - size);
}

void text_free(Text *text) {
    free(text->bytes);
    *text = (Text){0};
}

size_t utf8_cut(const char *string, size_t most) {
    size_t size = strnlen(string, most);
    while (size && (string[size] & 0xC0) == 0x80) size--;
    return size;
}
