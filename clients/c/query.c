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

// The end of the term at `text`: the next comma outside strings and brackets.
static const char *term_end(const char *text) {
    for (int depth = 0; *text && (depth || *text != ',');) {
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        const char *string_end = *text == '"' ? json_skip_value(text) : NULL;
        text = string_end ? string_end : text + 1;
    }
    return text;
}

// The first term that starts with `word`, followed by one of `followers` or by the text's end.
static Span find_term(const char *query, const char *word, const char *followers) {
    for (const char *term = query;; term++) {
        term = json_skip_space(term);
        const char *end = term_end(term);
        if (starts_with(term, word) && strchr(followers, *json_skip_space(term + strlen(word))))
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
    cJSON *clause = cJSON_Parse(within);
    const cJSON *center = json_get(clause, "center"), *radius = json_get(clause, "radius");
    const char *component = json_get_string(clause, "component");
    bool fits = cJSON_GetArraySize(clause) == 3 && *component && cJSON_IsArray(center) &&
                cJSON_IsNumber(radius);
    if (fits) {
        text_format(out, "within(%s, ", component);
        for (const cJSON *coordinate = center->child; coordinate; coordinate = coordinate->next) {
            json_write(out, coordinate);
            text_add(out, ", ");
        }
        json_write(out, radius);
        text_add(out, ")");
    }
    cJSON_Delete(clause);
    return fits;
}

bool query_write_moved(Text *out, const char *query, const char *within) {
    bool is_spec = query_is_spec(query);
    Span old = is_spec ? json_member(query, "within") : find_term(query, "within", "(");
    const char *rest = "";
    if (old.start) {
        text_append(out, query, (size_t)(old.start - query));
        rest = old.start + old.size;
    } else if (is_spec) {
        text_add(out, "{");
        json_write_members(out, query);
        json_write_key(out, "within");
        rest = "}";
    } else if (*json_skip_space(query)) {
        text_format(out, "%s, ", query);
    }
    if (is_spec)
        text_add(out, within);
    else if (!write_region_term(out, within))
        return false;
    text_add(out, rest);
    return true;
}
