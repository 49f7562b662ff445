#include "clients/cli/import/scan.h"

#include <ctype.h>

// Bounds the recursion. It is far beyond the daemon's 64 levels, so that a cell which nests too
// deeply is refused there, and not taken for text.
enum { MAX_DEPTH = 1000 };

static bool take(const char **at, const char *text) {
    if (!starts_with(*at, text)) return false;
    *at += strlen(text);
    return true;
}

static bool take_mark(const char **at, char mark) {
    *at = json_skip_space(*at);
    if (**at != mark) return false;
    ++*at;
    return true;
}

static bool take_digits(const char **at) {
    const char *start = *at;
    while (isdigit((unsigned char)**at)) ++*at;
    return *at > start;
}

static bool scan_number(const char **at) {
    take(at, "-");
    if (take(at, "Infinity")) return true;
    if (!take(at, "0") && !take_digits(at)) return false;
    if (take(at, ".") && !take_digits(at)) return false;
    if (!take(at, "e") && !take(at, "E")) return true;
    if (!take(at, "+")) take(at, "-");
    return take_digits(at);
}

// The value of an escape such as \u00e9, or -1.
static long take_code_unit(const char **at) {
    char digits[5] = "";
    if (!take(at, "\\u")) return -1;
    for (size_t i = 0; i < 4; i++, ++*at) {
        if (!isxdigit((unsigned char)**at)) return -1;
        digits[i] = **at;
    }
    return strtol(digits, NULL, 16);
}

static bool scan_escape(const char **at) {
    if ((*at)[1] && strchr("\"\\/bfnrt", (*at)[1])) {
        *at += 2;
        return true;
    }
    long unit = take_code_unit(at);
    if (unit < 0xD800 || unit > 0xDFFF) return unit >= 0;
    long low = unit < 0xDC00 ? take_code_unit(at) : -1;
    return low >= 0xDC00 && low <= 0xDFFF;
}

static bool scan_string(const char **at) {
    if (!take_mark(at, '"')) return false;
    while (**at != '"') {
        if ((unsigned char)**at < ' ') return false;
        if (**at != '\\')
            ++*at;
        else if (!scan_escape(at))
            return false;
    }
    ++*at;
    return true;
}

static bool scan_at_depth(const char **at, size_t depth) {
    *at = json_skip_space(*at);
    if (**at == '"') return scan_string(at);
    if (**at == '-' || **at == 'I' || isdigit((unsigned char)**at)) return scan_number(at);
    if (**at != '{' && **at != '[')
        return take(at, "true") || take(at, "false") || take(at, "null") || take(at, "NaN");
    if (depth == MAX_DEPTH) return false;
    char closer = *(*at)++ == '{' ? '}' : ']';
    if (take_mark(at, closer)) return true;
    do {
        if (closer == '}' && !(scan_string(at) && take_mark(at, ':'))) return false;
        if (!scan_at_depth(at, depth + 1)) return false;
    } while (take_mark(at, ','));
    return take_mark(at, closer);
}

bool scan_value(const char **at) {
    return scan_at_depth(at, 0);
}

bool scan_is_json(const char *text) {
    return scan_value(&text) && !*json_skip_space(text);
}

static Span take_value(const char **at) {
    const char *start = json_skip_space(*at), *end = json_skip_value(start);
    *at = json_skip_space(end);
    return (Span){start, (size_t)(end - start)};
}

bool walk_next(Walk *walk) {
    if (*walk->at == '}' || *walk->at == ']') return false;
    walk->at = json_skip_space(walk->at + 1);
    if (*walk->at == '}' || *walk->at == ']') return false;
    walk->value = take_value(&walk->at);
    if (!take_mark(&walk->at, ':')) return true;
    walk->key = walk->value;
    walk->value = take_value(&walk->at);
    return true;
}

void scan_add_string(Text *out, Span string) {
    if (!memchr(string.start, '\\', string.size)) {
        text_append(out, string.start + 1, string.size - 2);
        return;
    }
    cJSON *value = allocated(json_parse(string));
    text_add(out, value->valuestring);
    cJSON_Delete(value);
}
