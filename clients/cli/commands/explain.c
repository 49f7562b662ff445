// explain: how the daemon answers a query, in plain words.
#include "clients/cli/command.h"
#include "clients/cli/commands/indexes.h"
#include "clients/cli/query/ranking.h"

// "a region index on Position.x, Position.y and the name index". The daemon builds those for
// regions and values; the others are always there.
static const char *list_indexes(Pool *pool, const cJSON *indexes) {
    Text *list = pool_text(pool);
    const cJSON *index;
    cJSON_ArrayForEach(index, indexes) {
        const char *kind = json_get_string(index, "kind"), *subject = index_subject(pool, index);
        if (list->size) text_add(list, " and ");
        if (equal(kind, "id") || equal(kind, "name"))
            text_format(list, "the entity's %s", kind);
        else
            text_format(list, "a %s index on %s", kind, subject);
    }
    return list->bytes;
}

static const char *describe_method(Pool *pool, const cJSON *result) {
    const char *method = json_get_string(result, "method");
    if (equal(method, "tables")) return "from which components entities have";
    if (equal(method, "scan")) return "by a scan of every entity that has the components";
    if (equal(method, "scope")) return "by going over the player's scope";
    if (!equal(method, "index")) return pool_format(pool, "by %s", method);
    return pool_format(pool, "by looking up %s", list_indexes(pool, json_get(result, "indexes")));
}

static void show_explanation(Session *session, const cJSON *result) {
    Pool *pool = &session->pool;
    uint64_t rows = json_get_whole(result, "rows"), examined = json_get_whole(result, "examined");
    print_format(stdout, PLAIN, "Answered %s.", describe_method(pool, result));
    fputs("\nLooked at ", stdout);
    print_count(examined, "row", "rows");
    if (examined < rows) printf(" of %ju", (uintmax_t)rows);
    printf(" to give %ju.\n", (uintmax_t)json_get_whole(result, "matched"));
    const char *wanted = list_indexes(pool, json_get(result, "wanted"));
    if (!*wanted) return;
    print_format(stdout, PLAIN, "If such queries recur, the daemon builds %s.", wanted);
    putchar('\n');
}

bool run_explain(Session *session) {
    const char *query = query_json(session, query_from_arguments(session, 0, "*"));
    if (!query) return false;
    Text *params = pool_text(&session->pool);
    text_format(params, "{\"query\":%s", query);
    if (!ranking_write(session, params)) return false;
    text_add(params, "}");
    return request_and_show(session, "query.explain", params->bytes, show_explanation);
}
