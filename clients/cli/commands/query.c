// query and count.
#include "clients/cli/command.h"
#include "clients/cli/query/export.h"
#include "clients/cli/query/grouping.h"
#include "clients/cli/query/ranking.h"
#include "clients/cli/query/rows.h"

// `count` rows or groups, of `total`. Only a person is told that.
static void print_table(Session *session, const Table *table, const cJSON *result, size_t count,
                        size_t total, const char *noun) {
    if (option(session, "csv")) {
        table_print_csv(table);
        return;
    }
    if (count || !is_terminal(stdout)) table_print_fitted(table);
    if (!is_terminal(stdout)) return;
    print_format(stdout, DIM, "%s at tick %ju", count_text(&session->pool, count, total, noun),
                 (uintmax_t)json_get_whole(result, "tick"));
    putchar('\n');
}

static void show_rows(Session *session, const cJSON *result) {
    const cJSON *rows = json_get(result, "rows");
    size_t count = (size_t)cJSON_GetArraySize(rows);
    Table *table = table_create(&session->pool, NULL);
    rows_fill(&session->pool, table, rows);
    print_table(session, table, result, count, count, "row");
}

static bool export_rows(Session *session, const char *query, const char *params) {
    Pool *pool = &session->pool;
    const cJSON *rows = json_get(request(session, "query.run", params), "rows");
    if (!rows) return false;
    if (option(session, "geojson")) return export_geojson(session, rows);
    if (option(session, "jsonl")) {
        export_json_lines(pool, rows);
        return true;
    }
    Schema schema;
    Table *table = table_create(pool, NULL);
    if (!schema_fetch(session, &schema)) return false;
    if (!rows_fill_flat(pool, table, rows, &schema, pool_parse(pool, query)))
        return fail(session, FAILURE, "the joins multiply to too many lines; --jsonl nests them");
    table_print_csv(table);
    return true;
}

static bool query_groups(Session *session, Text *params) {
    Pool *pool = &session->pool;
    Grouping grouping;
    if (!grouping_read(session, &grouping)) return false;
    grouping_write(&grouping, params);
    text_add(params, "}");
    const cJSON *result = request(session, "query.aggregate", params->bytes);
    if (!result) return false;
    size_t total;
    wd_stream_group *groups = groups_list(pool, json_get(result, "groups"), &total);
    size_t count = grouping_rank(&grouping, groups, total);
    if (session->json) {
        Text *json = pool_text(pool);
        text_format(json, "{\"tick\":%ju,\"groups\":", (uintmax_t)json_get_whole(result, "tick"));
        groups_write(json, groups, count);
        text_add(json, "}");
        return show_result(session, json->bytes, NULL);
    }
    if (option(session, "jsonl")) {
        Text *lines = pool_text(pool);
        grouping_write_lines(&grouping, lines, groups, count);
        print_json(stdout, lines->bytes);
        return true;
    }
    Table *table = table_create(pool, NULL);
    grouping_fill(&grouping, table, groups, count, !option(session, "csv"));
    print_table(session, table, result, count, total, "group");
    return true;
}

bool run_query(Session *session) {
    int formats =
        !!option(session, "csv") + !!option(session, "jsonl") + !!option(session, "geojson");
    if (formats + session->json > 1)
        return fail(session, BAD_USAGE, "choose one of --json, --csv, --jsonl and --geojson");
    bool has_groups = grouping_is_given(session);
    if (option(session, "geojson") && has_groups)
        return fail(session, BAD_USAGE, "--geojson writes rows, and groups have no place");
    if (option(session, "geometry") && !option(session, "geojson"))
        return fail(session, BAD_USAGE, "--geometry goes with --geojson");
    const char *query =
        query_json(session, query_from_arguments(session, 0, has_groups ? "{}" : "*"));
    if (!query) return false;
    Text *params = pool_text(&session->pool);
    text_format(params, "{\"query\":%s", query);
    if (has_groups) return query_groups(session, params);
    if (!ranking_write(session, params)) return false;
    text_add(params, "}");
    if (formats) return export_rows(session, query, params->bytes);
    return request_and_show(session, "query.run", params->bytes, show_rows);
}

static void show_count(Session *session, const cJSON *result) {
    (void)session;
    printf("%ju\n", (uintmax_t)json_get_whole(result, "count"));
}

bool run_count(Session *session) {
    const char *query = query_json(session, query_from_arguments(session, 0, "{}"));
    return query &&
           request_and_show(session, "query.count",
                            pool_format(&session->pool, "{\"query\":%s}", query), show_count);
}
