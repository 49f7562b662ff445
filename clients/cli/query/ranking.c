#include "clients/cli/query/ranking.h"

#include <math.h>

static bool is_nearest(const char *name) {
    return equal(name, "nearest") || equal(name, "nearest-geo");
}

static bool has_nearest(const Session *session) {
    return option(session, "nearest") || option(session, "nearest-geo");
}

bool ranking_is_given(const Session *session) {
    return option(session, "order") || has_nearest(session) || option(session, "axes") ||
           option(session, "offset") || option(session, "limit");
}

bool sort_key_read(Session *session, const char *word, SortKey *key) {
    const char *colon = strchrnul(word, ':');
    *key = (SortKey){pool_format(&session->pool, "%.*s", (int)(colon - word), word),
                     equal(colon, ":desc")};
    return !*colon || key->is_descending || equal(colon, ":asc") ||
           fail(session, BAD_USAGE, "--order takes FIELD or FIELD:desc, not \"%s\"", word);
}

// The JSON of "1.5,-2", or NULL if it is not several numbers.
static const char *point_json(Pool *pool, const char *word) {
    if (!strchr(word, ',')) return NULL;
    Text *point = pool_text(pool);
    text_add(point, "[");
    for (char *end;; word = end + 1) {
        double coordinate = strtod(word, &end);
        if (end == word || !isfinite(coordinate) || !strchr(",", *end)) return NULL;
        json_write_comma(point);
        json_write_number(point, coordinate);
        if (!*end) break;
    }
    text_add(point, "]");
    return point->bytes;
}

static bool write_distance(Session *session, Text *params, GivenOption given) {
    bool is_geo = equal(given.name, "nearest-geo");
    const char *sign = strchr(given.value, '=');
    if (!sign || sign == given.value || !sign[1])
        return fail(session, BAD_USAGE, "--%s takes COMPONENT=%s or COMPONENT=ENTITY, not \"%s\"",
                    given.name, is_geo ? "LON,LAT" : "X,Y", given.value);
    text_add(params, "[{\"distance\":{\"component\":");
    json_write_bytes(params, given.value, (size_t)(sign - given.value));
    const char *point = point_json(&session->pool, sign + 1);
    json_write_key(params, point ? "center" : "around");
    text_add(params, point ? point : entity_json(session, sign + 1));
    if (!write_names_option(session, params, "axes")) return false;
    text_format(params, "%s}},\"asc\"]", is_geo ? ",\"geo\":true" : "");
    return true;
}

static bool write_field(Session *session, Text *params, const char *word) {
    SortKey key;
    if (!sort_key_read(session, word, &key)) return false;
    text_format(params, "[%s,\"%s\"]", pool_quote(&session->pool, key.name),
                key.is_descending ? "desc" : "asc");
    return true;
}

static bool write_order(Session *session, Text *params) {
    if (!option(session, "order") && !has_nearest(session)) return true;
    json_write_key(params, "order");
    text_add(params, "[");
    for (size_t i = 0; i < session->option_count; i++) {
        GivenOption given = session->options[i];
        if (!equal(given.name, "order") && !is_nearest(given.name)) continue;
        json_write_comma(params);
        if (!(is_nearest(given.name) ? write_distance(session, params, given)
                                     : write_field(session, params, given.value)))
            return false;
    }
    text_add(params, "]");
    return true;
}

bool ranking_write(Session *session, Text *params) {
    if (option(session, "axes") && !has_nearest(session))
        return fail(session, BAD_USAGE, "--axes goes with --nearest or --nearest-geo");
    return write_order(session, params) && write_whole_option(session, params, "offset") &&
           write_whole_option(session, params, "limit");
}
