// Checks and walks JSON where it lies. cJSON would turn every number into a double, and it takes
// much that RFC 8259, and so the daemon, does not.
#pragma once

#include "clients/c/json.h"

// Whether a value starts at `*at`, after any space. Moves to its end, or to the mistake. Beyond the
// standard, it takes NaN, Infinity and -Infinity, which Python writes.
bool scan_value(const char **at);

// Whether `text` is one value and nothing else.
bool scan_is_json(const char *text);

// A walk through an object or a list that scan_value has passed. Start it as {bracket}.
typedef struct Walk {
    const char *at;
    Span key; // With its quotes. None in a list.
    Span value;
} Walk;

bool walk_next(Walk *walk);

// Adds the text of a string that scan_value has passed, with U+0000 as NUL_IN_TEXT.
void scan_add_string(Text *out, Span string);

static inline bool span_is(Span span, const char *text) {
    return span.start && span.size == strlen(text) && starts_with(span.start, text);
}
