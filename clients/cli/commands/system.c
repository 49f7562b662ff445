// system list, system load and system remove.
#include "clients/cli/base/table.h"
#include "clients/cli/command.h"
#include "clients/cli/file.h"

static bool has_counted_errors(const cJSON *systems) {
    const cJSON *system;
    cJSON_ArrayForEach(system, systems) {
        if (json_get_whole(system, "errors") || json_get_whole(system, "call_errors")) return true;
    }
    return false;
}

static void show_systems(Session *session, const cJSON *result) {
    enum { NAME, ORIGIN, STATE, LAST_MS, TOTAL_MS, ERRORS, CALL_ERRORS };
    static const char *const headings[] = {"name", "origin", "state", "last_ms", "total_ms", NULL};
    Pool *pool = &session->pool;
    Table *table = table_create(pool, headings);
    const cJSON *systems = json_get(result, "systems"), *system;
    // Shell scripts rely on "error" as the sixth column, where there is nothing to count.
    bool has_counts = has_counted_errors(systems);
    if (has_counts) {
        table_add_column(table, "errors");
        table_add_column(table, "call_errors");
    }
    size_t error_column = table_add_column(table, "error");
    cJSON_ArrayForEach(system, systems) {
        size_t line = table_lines(table);
        bool is_running = cJSON_IsTrue(json_get(system, "running"));
        table_set(table, line, NAME, PLAIN, json_get_string(system, "name"));
        table_set(table, line, ORIGIN, DIM, json_get_string(system, "origin"));
        table_set(table, line, STATE, is_running ? GREEN : RED, is_running ? "running" : "stopped");
        table_set_number(table, line, LAST_MS, CYAN,
                         pool_format(pool, "%.3f", json_get_number(system, "last_ms")));
        table_set_number(table, line, TOTAL_MS, CYAN,
                         pool_format(pool, "%.1f", json_get_number(system, "total_ms")));
        if (has_counts) {
            table_set_value(table, line, ERRORS, json_get(system, "errors"));
            table_set_value(table, line, CALL_ERRORS, json_get(system, "call_errors"));
        }
        const char *error = json_get_string(system, "error");
        const char *call_error = json_get_string(system, "call_error");
        table_set(table, line, error_column, RED, error);
        if (*call_error)
            table_set(table, line + (*error != '\0'), error_column, RED,
                      pool_format(pool, "in a call: %s", call_error));
    }
    table_print(table);
}

bool run_system_list(Session *session) {
    return request_and_show(session, "system.list", NULL, show_systems);
}

// "scripts/rules.lua" gives "rules".
static const char *name_from_path(Pool *pool, const char *path) {
    const char *slash = strrchr(path, '/');
    char *name = pool_format(pool, "%s", slash ? slash + 1 : path), *dot = strrchr(name, '.');
    if (dot && dot != name) *dot = '\0';
    return name;
}

static bool write_alters(Session *session, Text *params) {
    if (!option(session, "alter")) return true;
    text_add(params, ",\"alter\":[");
    for (size_t i = 0; i < session->option_count; i++) {
        if (!equal(session->options[i].name, "alter")) continue;
        if (!check_json_object(session, "--alter", session->options[i].value)) return false;
        json_write_comma(params);
        text_add(params, session->options[i].value);
    }
    text_add(params, "]");
    return true;
}

bool run_system_load(Session *session) {
    Pool *pool = &session->pool;
    const char *path = session->arguments[0];
    bool is_named = session->argument_count > 1;
    if (!is_named && equal(path, "-"))
        return fail(session, BAD_USAGE, "a script from standard input needs a NAME");
    const Text *source = file_read_text(session, path);
    if (!source) return false;
    const char *name = is_named ? session->arguments[1] : name_from_path(pool, path);
    Text *params = pool_text(pool);
    text_format(params, "{\"name\":%s,\"source\":%s", pool_quote(pool, name),
                pool_quote(pool, source->bytes));
    if (!write_alters(session, params)) return false;
    text_add(params, "}");
    return request_and_show(session, "system.load", params->bytes, NULL);
}

bool run_system_remove(Session *session) {
    Pool *pool = &session->pool;
    const char *params =
        pool_format(pool, "{\"name\":%s}", pool_quote(pool, session->arguments[0]));
    return request_and_show(session, "system.remove", params, NULL);
}
