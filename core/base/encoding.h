// Turning a file's bytes into UTF-8, for the daemon and for worldctl.
#pragma once

#include <stdbool.h>
#include <string.h>

// The size of the byte order mark that UTF-8 text starts with, or zero.
static inline size_t utf8_mark_size(const char *text, size_t size) {
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

typedef struct DecodedText {
    char *text; // For free. It has no byte order mark, and a zero byte follows it.
    size_t size;
    const char *encoding; // What the bytes were taken for.
    bool is_whole;        // If not, `text` ends where they stopped being that.
} DecodedText;

// Unicode's encodings are recognised. Any other must be named in `encoding`, which may be NULL for
// UTF-8; that is copied unchecked. `text` is NULL if the system has no such encoding.
DecodedText decode_text(const char *bytes, size_t size, const char *encoding);
