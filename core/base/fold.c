#include "core/base/fold.h"

#include <utf8proc.h>

enum { MAX_FOLDED = 3, MAX_CHARACTER_BYTES = 4 }; // One character folds to at most three.

// Returns the bytes that it has read.
static size_t fold_character(Buffer *out, const char *text, size_t size) {
    utf8proc_int32_t character = 0, folded[MAX_FOLDED];
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &character);
    if (length < 0) {
        buffer_char(out, *text);
        return 1;
    }
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, folded, MAX_FOLDED, UTF8PROC_CASEFOLD, NULL);
    for (utf8proc_ssize_t index = 0; index < MIN(count, MAX_FOLDED); index++) {
        char *to = buffer_reserve(out, MAX_CHARACTER_BYTES);
        buffer_end(out, to + utf8proc_encode_char(folded[index], (utf8proc_uint8_t *)to));
    }
    return (size_t)length;
}

void fold_case(Buffer *out, const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        char *to = buffer_reserve(out, (size_t)(end - text));
        for (; text < end && !(*text & 0x80); text++)
            *to++ = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
        buffer_end(out, to);
        if (text < end) text += fold_character(out, text, (size_t)(end - text));
    }
}
