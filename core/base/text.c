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

static unsigned char fold_case(char letter) {
    return (unsigned char)(letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter);
}

// Insertions, deletions, replacements and swaps of neighbours, ignoring case. This is Myers's
// bit-parallel algorithm, with Hyyrö's term for swaps: a word holds a column of the usual table,
// as where each cell is one more (`up`) or one less (`down`) than the cell above it.
static size_t edit_distance(const Suggestion *suggestion, const char *known) {
    uint64_t up = UINT64_MAX, down = 0, same = 0, matches_before = 0;
    size_t distance = suggestion->length, last = suggestion->length - 1;
    for (; *known; known++) {
        uint64_t matches = suggestion->places[fold_case(*known)];
        uint64_t swapped = (~same & matches) << 1 & matches_before;
        same = (((matches & up) + up) ^ up) | matches | down | swapped;
        uint64_t more = down | ~(same | up), less = same & up;
        distance += (more >> last & 1) - (less >> last & 1);
        more = more << 1 | 1;
        up = less << 1 | ~(same | more);
        down = same & more;
        matches_before = matches;
    }
    return distance;
}

void suggestion_offer(Suggestion *suggestion, const char *known) {
    if (!suggestion->length) {
        suggestion->length = strnlen(suggestion->typed, LONGEST_NAME + 1);
        for (size_t place = 0; place < MIN(suggestion->length, LONGEST_NAME); place++)
            suggestion->places[fold_case(suggestion->typed[place])] |= (uint64_t)1 << place;
    }
    size_t known_length = strnlen(known, LONGEST_NAME + 1);
    size_t longer = MAX(suggestion->length, known_length);
    if (longer > LONGEST_NAME) return;
    size_t distance = suggestion->length ? edit_distance(suggestion, known) : known_length;
    if (distance <= longer / 2 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(Suggestion *suggestion) {
    if (!suggestion->best) return "";
    snprintf(suggestion->text, sizeof suggestion->text, "; did you mean \"%s\"?", suggestion->best);
    return suggestion->text;
}
