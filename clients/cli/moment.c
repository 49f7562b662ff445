#include "clients/cli/moment.h"

#include "clients/cli/base/duration.h"

#include <ctype.h>
#include <sys/param.h>
#include <time.h>

enum { SECOND_US = 1000000 };

#define MAX_TICK ((UINT64_C(1) << 53) - 1) // JSON's numbers are exact up to here.

static const char *time_ago_json(Pool *pool, double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t time_us = (int64_t)now.tv_sec * SECOND_US + now.tv_nsec / 1000;
    time_us -= (int64_t)(MIN(seconds, (double)(now.tv_sec - 1)) * SECOND_US);
    struct tm date;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){time_us / SECOND_US}, &date));
    return pool_format(pool, "\"%s.%06dZ\"", text, (int)(time_us % SECOND_US));
}

const char *moment_json(Pool *pool, const char *word) {
    double seconds;
    if (is_digits(word) && strtoull(word, NULL, 10) > MAX_TICK) return NULL;
    if (is_digits(word)) return word + MIN(strspn(word, "0"), strlen(word) - 1);
    if (*word == '-')
        return duration_read(word + 1, &seconds) ? time_ago_json(pool, seconds) : NULL;
    bool starts_with_year = strspn(word, "0123456789") == 4 && word[4] == '-';
    return starts_with_year ? pool_quote(pool, word) : NULL;
}

bool moment_read_option(Session *session, const char *name, const char **json) {
    const char *word = option(session, name);
    *json = word ? moment_json(&session->pool, word) : NULL;
    return !word || *json ||
           fail(session, BAD_USAGE,
                "--%s takes a tick, a time such as 2026-03-01T14:30:00Z, or a time ago such as "
                "-10m, not \"%s\"",
                name, word);
}

bool moment_read_time(const char *text, int64_t *time_us) {
    struct tm date = {0}, zone = {0};
    const char *rest = strptime(text, "%F", &date);
    rest = rest && *rest ? strptime(rest + 1, "%T", &date) : NULL;
    if (!rest) return false;
    *time_us = 0;
    rest += *rest == '.';
    for (int64_t unit_us = SECOND_US / 10; isdigit((unsigned char)*rest); unit_us /= 10)
        *time_us += (*rest++ - '0') * unit_us;
    if (*rest != 'z' && !strptime(rest, "%z", &zone)) return false;
    *time_us += (int64_t)(timegm(&date) - zone.tm_gmtoff) * SECOND_US;
    return true;
}

bool moment_fix(Session *session) {
    if (!moment_read_option(session, "at", &session->at)) return false;
    if (!session->at || is_digits(session->at)) return true;
    const cJSON *result = request(session, "query.run", "{\"query\":{},\"limit\":0}");
    session->at = pool_format(&session->pool, "%ju", (uintmax_t)json_get_whole(result, "tick"));
    return result;
}
