#include "core/base/timestamp.h"

#include <ctype.h>
#include <time.h>

enum { SECOND_US = 1000000 };

// In the pattern each 0 stands for a digit, and each run of those gives a number.
static bool take_pattern(const char **at, const char *pattern, int *numbers) {
    for (; *pattern; pattern++, ++*at) {
        int given = **at == ' ' ? 'T' : toupper((unsigned char)**at);
        if (*pattern == '0' ? !isdigit(given) : given != *pattern) return false;
        *pattern == '0' ? (void)(*numbers = *numbers * 10 + given - '0') : (void)numbers++;
    }
    return true;
}

static bool take_offset(const char *at, int64_t *seconds) {
    int parts[2] = {0}, sign = *at == '+' ? 1 : *at == '-' ? -1 : 0;
    if (!sign) return toupper((unsigned char)*at) == 'Z' && !at[1];
    at++;
    if (!take_pattern(&at, "00:00", parts) || *at || parts[0] > 23 || parts[1] > 59) return false;
    *seconds = (int64_t)sign * (parts[0] * 3600 + parts[1] * 60);
    return true;
}

bool timestamp_parse(const char *text, int64_t *time_us) {
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, PART_COUNT };
    int parts[PART_COUNT] = {0};
    int64_t fraction_us = 0, offset = 0;
    if (!take_pattern(&text, "0000-00-00T00:00:00", parts)) return false;
    if (text[0] == '.' && isdigit((unsigned char)text[1])) {
        for (int64_t unit = SECOND_US / 10; isdigit((unsigned char)*++text); unit /= 10)
            fraction_us += unit * (*text - '0');
    }
    struct tm date = {
        .tm_year = parts[YEAR] - 1900, .tm_mon = parts[MONTH] - 1, .tm_mday = parts[DAY]};
    int64_t seconds = timegm(&date); // It carries a day that is out of range into another month.
    if (!take_offset(text, &offset) || date.tm_mon != parts[MONTH] - 1 || parts[HOUR] > 23 ||
        parts[MINUTE] > 59 || parts[SECOND] > 60)
        return false;
    seconds += parts[HOUR] * 3600 + parts[MINUTE] * 60 + parts[SECOND] - offset;
    *time_us = seconds * SECOND_US + fraction_us;
    return true;
}

void timestamp_write(Buffer *out, int64_t time_us) {
    struct tm date = {0};
    gmtime_r(&(time_t){time_us / SECOND_US}, &date);
    buffer_format(out, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", date.tm_year + 1900, date.tm_mon + 1,
                  date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec, (int)(time_us % SECOND_US));
}
