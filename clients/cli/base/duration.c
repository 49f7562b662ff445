#include "clients/cli/base/duration.h"

#include <math.h>

static const char units[] = "dhms";
static const unsigned unit_seconds[] = {86400, 3600, 60, 1};

// Returns where the number ends, or NULL if there is none.
static const char *read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    bool is_plain = end > text && end == text + strspn(text, "0123456789.");
    return is_plain && isfinite(*number) ? end : NULL;
}

bool decimal_read(const char *text, double *number) {
    const char *end = read_number(text, number);
    return end && !*end;
}

bool duration_read(const char *text, double *seconds) {
    *seconds = 0;
    do {
        double count;
        text = read_number(text, &count);
        const char *unit = text && *text ? strchr(units, *text) : NULL;
        if (!unit) return false;
        *seconds += count * unit_seconds[unit - units];
    } while (*++text);
    return isfinite(*seconds);
}

void text_add_duration(Text *out, double seconds) {
    size_t size = out->size;
    for (size_t i = 0; units[i] != 's' && seconds < 0x1p53; i++) {
        uint64_t count = (uint64_t)seconds / unit_seconds[i];
        if (count) text_format(out, "%ju%c", (uintmax_t)count, units[i]);
        seconds -= (double)(count * unit_seconds[i]);
    }
    if (seconds > 0 || out->size == size) text_format(out, "%gs", seconds);
}
