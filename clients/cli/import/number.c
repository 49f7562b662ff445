#include "clients/cli/import/number.h"

#include "clients/cli/base/terminal.h"
#include "clients/cli/import/names.h"
#include "clients/cli/import/scan.h"

#include <float.h>
#include <math.h>
#include <strings.h>

#define DIGITS "0123456789"

// The ASCII character that `character` stands for in a number, or 0.
static char plain_form(uint32_t character) {
    if (character >= 0xFF01 && character <= 0xFF5E) return (char)(character - 0xFEE0); // Full width
    if (character == 0x2212) return '-';
    if (character == 0xA0 || character == 0x202F || character == 0x2009) return ' ';
    if (character == 0x2019) return '\'';
    return character < 0x80 ? (char)character : '\0';
}

static bool make_plain(const char *cell, char *plain, size_t capacity) {
    size_t size = 0;
    for (cell += strspn(cell, " "); *cell; size++) {
        uint32_t character;
        cell += utf8_read(cell, &character);
        plain[size] = plain_form(character);
        if (!plain[size] || size + 1 == capacity) return false;
    }
    while (size && plain[size - 1] == ' ') size--;
    plain[size] = '\0';
    return size;
}

// Takes off a sign, which may also be the accountant's (12) or 12-.
static char *take_sign(char *text, bool *is_negative) {
    char *last = text + strlen(text) - 1;
    bool is_bracketed = *text == '(' && *last == ')';
    *is_negative = is_bracketed || *text == '-' || *last == '-';
    if (*text == '-' || *text == '+') {
        *is_negative = *text == '-';
        return text + 1;
    }
    if (*is_negative) *last = '\0';
    return text + is_bracketed;
}

// Copies a run of digits, and returns how many.
static size_t copy_digits(const char **from, char **to) {
    size_t count = strspn(*from, DIGITS);
    *to = mempcpy(*to, *from, count);
    *from += count;
    return count;
}

bool number_read(const char *cell, char mark, char json[MAX_NUMBER_BYTES]) {
    char plain[MAX_NUMBER_BYTES - 2] = ""; // A sign and a leading zero may be added.
    bool is_negative;
    if (!make_plain(cell, plain, sizeof plain)) return false;
    const char *at = take_sign(plain, &is_negative);
    if (is_negative) *json++ = '-';

    size_t zeros = strspn(at, "0");
    at += zeros;
    size_t whole = copy_digits(&at, &json);
    char group = *at;
    if (!zeros && whole && whole <= 3 && group && group != mark && strchr(".,' ", group)) {
        while (*at == group) {
            at++;
            if (copy_digits(&at, &json) != 3) return false;
        }
    }
    if (!whole) *json++ = '0';

    size_t decimals = 0;
    if (*at == mark) {
        at++;
        *json++ = '.';
        decimals = copy_digits(&at, &json);
        while (json[-1] == '0') json--; // So that 12.0 is a whole number.
        if (json[-1] == '.') json--;
    }
    if (*at == 'e' || *at == 'E') {
        *json++ = *at++;
        if (*at == '-' || *at == '+') *json++ = *at++;
        if (!copy_digits(&at, &json)) return false;
    }
    *json = '\0';
    return !*at && zeros + whole + decimals;
}

const char *number_read_special(const char *cell) {
    if (strcasecmp(cell, "nan") == 0) return "\"NaN\"";
    const char *word = cell + (*cell == '-' || *cell == '+');
    if (strcasecmp(word, "inf") != 0 && strcasecmp(word, "infinity") != 0) return NULL;
    return *cell == '-' ? "\"-Infinity\"" : "\"Infinity\"";
}

bool number_survives_double(const char *json) {
    const char *digits = json + (*json == '-');
    size_t count = strspn(digits, DIGITS);
    double value = strtod(digits, NULL);
    if (isinf(value)) return false;
    if (count <= DBL_DIG || (digits[count] && strchr(".eE", digits[count]))) return true;
    // Either the double is this very number, or this is how a double is printed: with its first
    // digits, and zeros for the rest.
    char exact[MAX_NUMBER_BYTES];
    snprintf(exact, sizeof exact, "%.0f", value);
    if (strlen(exact) == count && starts_with(digits, exact)) return true;
    while (digits[count - 1] == '0') count--;
    Text shortest = {0};
    json_write_number(&shortest, value);
    size_t same = 0;
    const char *at = shortest.bytes;
    for (; same < count && (*at == '.' || *at == digits[same]); at++) same += *at != '.';
    bool is_shortest = same == count && !strchr("123456789", *at ? *at : '0');
    text_free(&shortest);
    return is_shortest;
}

bool number_is_rounded(const char *json) {
    char digits[MAX_NUMBER_BYTES], nearest[MAX_NUMBER_BYTES + 8];
    int count = 0;
    for (const char *at = json + strspn(json, "-0."); *at && !strchr("eE", *at); at++)
        if (*at != '.') digits[count++] = *at;
    while (count && digits[count - 1] == '0') count--;
    double value = fabs(strtod(json, NULL));
    if (!count || (count <= DBL_DIG && isnormal(value))) return false;
    snprintf(nearest, sizeof nearest, "%#.*e", count - 1, value);
    return *nearest != *digits || strncmp(nearest + 2, digits + 1, (size_t)count - 1) != 0;
}

const char *json_value_problem(const char *json) {
    json = json_skip_space(json);
    if (strchr("NI", *json) || (strchr("-" DIGITS, *json) && !number_survives_double(json)))
        return "has a number that a json field would change; read it into a string field";
    if (*json != '{' && *json != '[') return NULL;
    const char *problem = NULL;
    Names keys = {0};
    Text key = {0};
    for (Walk walk = {json}; !problem && walk_next(&walk);) {
        problem = json_value_problem(walk.value.start);
        if (!walk.key.start) continue;
        text_resize(&key, 0);
        scan_add_string(&key, walk.key);
        size_t count = keys.count;
        if (names_add(&keys, key.bytes) < count) problem = "has a key twice";
    }
    text_free(&key);
    names_free(&keys);
    return problem;
}
