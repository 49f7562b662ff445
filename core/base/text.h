// UTF-8, and finding the name that someone meant.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The length of the well-formed UTF-8 character at `at`, or 0.
size_t utf8_length(const char *at, const char *end);
bool utf8_valid(const char *text, size_t size);

// Start with {typed}, offer each known name, then add suggestion_text to the message.
typedef struct Suggestion {
    const char *typed;
    const char *best;
    size_t distance;
    char text[96];
    size_t length;        // Of what was typed...
    uint64_t places[256]; // ...and for each byte, a bit where it stands in that.
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *known);

// `; did you mean "Position"?`, or nothing if no name came close.
const char *suggestion_text(Suggestion *suggestion);
