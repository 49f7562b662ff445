// info, step, use and call.
#include "clients/cli/base/duration.h"
#include "clients/cli/base/indent.h"
#include "clients/cli/command.h"
#include "clients/cli/commands/indexes.h"
#include "clients/cli/commands/streams.h"

static void print_property(const char *name, const char *value) {
    print_format(stdout, BOLD, "%-*s ", (int)strlen("unsent_frame_bytes"), name);
    print(stdout, PLAIN, value);
    putchar('\n');
}

static void print_replication(Pool *pool, const cJSON *replication) {
    bool is_connected = cJSON_IsTrue(json_get(replication, "connected"));
    const char *role = json_get_string(replication, "role");
    if (json_get(replication, "node"))
        role = pool_format(pool, "node %s of a cluster", json_get_string(replication, "node"));
    print_property("role", pool_format(pool, "%s%s", role, is_connected ? "" : ", not connected"));
    print_property("lag", pool_format(pool, "%.0f ms", json_get_number(replication, "lag_ms")));
    if (json_get(replication, "error"))
        print_property("error", json_get_string(replication, "error"));
}

static void describe_past(Text *out, const cJSON *past, bool is_elsewhere) {
    uintmax_t oldest = json_get_whole(past, "oldest"), newest = json_get_whole(past, "newest");
    if (!oldest) {
        text_add(out, is_elsewhere ? "at its owner" : "none");
        return;
    }
    text_format(out, "ticks %ju to %ju, ", oldest, newest);
    text_add_bytes(out, json_get_number(past, "bytes"));
}

static void show_info(Session *session, const cJSON *result) {
    const cJSON *streams = json_get(result, "streams"), *indexes = json_get(result, "indexes"),
                *item;
    const cJSON *replication = json_get(result, "replication");
    bool is_past_elsewhere =
        json_get_number(result, "retain") > 0 &&
        !equal(json_get_string(result, "node"), json_get_string(replication, "node"));
    cJSON_ArrayForEach(item, result) {
        if (!item->string || item == replication) continue;
        Text *value = pool_text(&session->pool);
        if (item == streams || item == indexes)
            text_format(value, "%d", cJSON_GetArraySize(item));
        else if (cJSON_IsString(item) && !equal(item->string, "args"))
            text_add(value, item->valuestring);
        else if (strstr(item->string, "bytes"))
            text_add_bytes(value, item->valuedouble);
        else if (cJSON_IsNull(item) && equal(item->string, "idle"))
            text_add(value, "never");
        else if (cJSON_IsNull(item))
            text_add(value, "none");
        else if (equal(item->string, "retain") || equal(item->string, "idle"))
            text_add_duration(value, item->valuedouble);
        else if (equal(item->string, "past"))
            describe_past(value, item, is_past_elsewhere);
        else if (equal(item->string, "time"))
            text_format(value, "%.3f s", item->valuedouble);
        else if (equal(item->string, "dt") || equal(item->string, "tick_ms"))
            text_format(value, "%.4g", item->valuedouble);
        else
            json_write(value, item);
        print_property(equal(item->string, "node") ? "owner" : item->string, value->bytes);
    }
    if (replication) print_replication(&session->pool, replication);
    indexes_print(&session->pool, indexes);
    streams_print(&session->pool, streams, SIZE_MAX);
}

// The world's facts, and with them the daemon's `replication` if it has any. A node's name goes
// in there, since the world's `node` is its owner.
bool run_info(Session *session) {
    const char *world = request_text(session, "world.info", NULL);
    const char *server = world ? request_text(session, "server.info", NULL) : NULL;
    if (!server) return false;
    Span replication = json_member(server, "replication");
    if (!replication.start || !json_is_object(world)) return show_result(session, world, show_info);
    Text *both = pool_text(&session->pool);
    text_add(both, "{");
    json_write_members(both, world);
    json_write_key(both, "replication");
    text_add(both, "{");
    json_write_members(
        both, pool_format(&session->pool, "%.*s", (int)replication.size, replication.start));
    Span node = json_member(server, "node");
    if (node.start) {
        json_write_key(both, "node");
        text_append(both, node.start, node.size);
    }
    text_add(both, "}}");
    return show_result(session, both->bytes, show_info);
}

static void show_step(Session *session, const cJSON *result) {
    (void)session;
    printf("tick %ju\n", (uintmax_t)json_get_whole(result, "tick"));
    fflush(stdout);
    const cJSON *errors = json_get(result, "errors"), *error;
    cJSON_ArrayForEach(error, errors) {
        print_format(stderr, RED, "error in system %s: ", json_get_string(error, "system"));
        print(stderr, PLAIN, json_get_string(error, "message"));
        fputc('\n', stderr);
    }
}

bool run_step(Session *session) {
    uint64_t count = 1;
    if (!read_whole(session, "step", session->arguments[0], &count)) return false;
    const char *params = pool_format(&session->pool, "{\"count\":%ju}", (uintmax_t)count);
    return request_and_show(session, "world.step", params, show_step);
}

bool run_use(Session *session) {
    const char *name = session->arguments[0];
    const char *params =
        pool_format(&session->pool, "{\"world\":%s}", pool_quote(&session->pool, name));
    if (session_is_player(session)) {
        if (!session_join(session, name)) return fail_request(session);
    } else {
        if (!request_text(session, "world.info", params)) return false;
        session_disconnect(session);
    }
    text_resize(&session->world, 0);
    text_add(&session->world, name);
    return true;
}

bool run_call(Session *session) {
    const char *params = session->argument_count > 1 ? session->arguments[1] : NULL;
    if (params && !check_json_object(session, "the params", params)) return false;
    if (session->at && !method_takes_at(session->arguments[0]))
        return fail(session, BAD_USAGE, "%s takes no --at, which is for reading the past",
                    session->arguments[0]);
    if (session->at && params && json_member(params, "at").start)
        return fail(session, BAD_USAGE, "give either --at or the param \"at\"");
    session->query = cJSON_GetStringValue(json_get(pool_parse(&session->pool, params), "query"));
    const char *result = request_text(session, session->arguments[0], params);
    if (!result || session->json) return show_result(session, result, NULL);
    print_indented(&session->pool, result);
    return true;
}
