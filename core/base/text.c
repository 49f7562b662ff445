#include "core/base/text.h"

#include <stdio.h>

#include "core/base/memory.h"

enum { LONGEST_NAME = 64 };

size_t utf8_length(const char *at, const char *end) {
    const unsigned char *bytes = (const unsigned char *)at;
    if (bytes[0] < 0x80) return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || (size_t)(end - at) < length) return 0;
    uint32_t code = bytes[0] & (0x7f >> length);
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[index] & 0x3f);
    }
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool utf8_valid(const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        size_t length = utf8_length(text, end);
        if (!length) return false;
        text += length;
    }
    return true;
}

static int fold_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
}

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = (unsigned char)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + (fold_case(a[i - 1]) != fold_case(b[j - 1]));
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *known) {
    size_t typed_length = strnlen(suggestion->typed, LONGEST_NAME + 1);
    size_t known_length = strnlen(known, LONGEST_NAME + 1);
    if (typed_length > LONGEST_NAME || known_length > LONGEST_NAME) return;
    size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);
    bool close = distance <= (MAX(typed_length, known_length) + 1) / 2;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(Suggestion *suggestion) {
    if (!suggestion->best) return "";
    snprintf(suggestion->text, sizeof suggestion->text, "; did you mean \"%s\"?", suggestion->best);
    return suggestion->text;
}
