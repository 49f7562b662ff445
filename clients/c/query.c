#include "clients/c/query.h"

bool query_is_spec(const char *query) {
    return *json_skip_space(query) == '{';
}

void query_write(Text *out, const char *query) {
    if (query_is_spec(query))
        text_add(out, query);
    else
        json_write_string(out, query);
}

// The first of `stops` outside strings and brackets, or the text's end.
static const char *find_outside(const char *text, const char *stops) {
    for (int depth = 0; *text && (depth || !strchr(stops, *text));) {
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        const char *string_end = *text == '"' ? json_skip_value(text) : NULL;
        text = string_end ? string_end : text + 1;
    }
    return text;
}

// The first term that has no alternatives and starts with `word`, followed by one of `followers` or
// by the text's end.
static Span find_term(const char *query, const char *word, const char *followers) {
    for (const char *term = query;; term++) {
        term = json_skip_space(term);
        const char *end = find_outside(term, ",");
        if (starts_with(term, word) && strchr(followers, *json_skip_space(term + strlen(word))) &&
            find_outside(term, ",|") == end)
            return (Span){term, (size_t)(end - term)};
        if (!*end) return (Span){0};
        term = end;
    }
}

bool query_selects_all(const char *query) {
    if (!query_is_spec(query)) return find_term(query, "*", ",").start;
    Span select = json_member(query, "select");
    return select.start && starts_with(select.start, "\"*\"");
}

static bool write_region_term(Text *out, const char *within) {
    cJSON *clause = json_parse((Span){within, strlen(within)});
    const cJSON *center = json_get(clause, "center"), *around = json_get(clause, "around");
    const cJSON *radius = json_get(clause, "radius"), *geo = json_get(clause, "geo");
    const char *component = json_get_string(clause, "component");
    bool fits = cJSON_GetArraySize(clause) == (cJSON_IsBool(geo) ? 4 : 3) && *component &&
                (cJSON_IsArray(center) || around) && cJSON_IsNumber(radius);
    if (fits) {
        text_format(out, "within%s(%s, ", cJSON_IsTrue(geo) ? "_geo" : "", component);
        for (const cJSON *item = around ? around : center->child; item;
             item = around ? NULL : item->next) {
            if (cJSON_IsString(item) && equal(item->valuestring, "$self"))
                text_add(out, "$self");
            else
                json_write(out, item);
            text_add(out, ", ");
        }
        json_write(out, radius);
        text_add(out, ")");
    }
    cJSON_Delete(clause);
    return fits;
}

static void write_point_term(Text *out, Span region) {
    if (!region.start) return;
    text_append(out, region.start, strcspn(region.start, ","));
    text_add(out, ", 0, 0, 0)");
}

static void write_moved_spec(Text *out, const char *spec, const char *within) {
    Span old = json_member(spec, "within");
    if (old.start) {
        text_format(out, "%.*s%s%s", (int)(old.start - spec), spec, within, old.start + old.size);
        return;
    }
    text_add(out, "{");
    json_write_members(out, spec);
    json_write_key(out, "within");
    text_format(out, "%s}", within);
}

bool query_write_moved(Text *out, const char *query, const char *within) {
    if (query_is_spec(query)) {
        write_moved_spec(out, query, within);
        return true;
    }
    Span old = find_term(query, "within", "(");
    if (!old.start) old = find_term(query, "within_geo", "(");
    Text term = {0};
    bool fits = write_region_term(&term, within);
    if (!fits) write_point_term(&term, old);
    if (old.start)
        text_format(out, "%.*s%s%s", (int)(old.start - query), query, term.bytes,
                    old.start + old.size);
    else
        text_format(out, "%s%s%s", query, fits && *json_skip_space(query) ? ", " : "",
                    text_string(&term));
    text_free(&term);
    return fits;
}
