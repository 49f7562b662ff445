// Runs the scenarios that all clients share. tests/scenarios/README.md explains their steps.
#include "clients/c/clock.h"
#include "clients/c/tests/rig.h"

#include <stdio.h>

static const char *const callback_names[] = {"added", "changed", "removed"};
enum { ADDED, CHANGED, REMOVED, CALLBACK_KINDS };

static cJSON *scenarios_file;

static struct {
    Rig rig;
    wd_stream *stream;
    wd_client_error ended;
    size_t frames;
    uint64_t *told[CALLBACK_KINDS];
    size_t told_count[CALLBACK_KINDS];
    cJSON *labels;
    cJSON *heard_order, *heard_groups; // What the callbacks alone would have a program believe.
    Text text;
    const cJSON *player; // What the token function gives to auth.issue.
    int tokens_given;
    int64_t first_token_ms;
} run;

static void tell(int kind, uint64_t entity) {
    ARRAY_PUSH(run.told[kind], run.told_count[kind], entity);
    assert_int_equal(wd_stream_get(run.stream, entity) == NULL, kind == REMOVED);
}

static void on_added(uint64_t entity, const cJSON *data, void *user) {
    (void)user;
    assert_ptr_equal(data, wd_stream_get(run.stream, entity));
    tell(ADDED, entity);
}

static void on_changed(uint64_t entity, const cJSON *data, void *user) {
    (void)user;
    assert_ptr_equal(data, wd_stream_get(run.stream, entity));
    tell(CHANGED, entity);
}

static void on_removed(uint64_t entity, const cJSON *data, void *user) {
    (void)user;
    assert_true(cJSON_IsObject(data));
    tell(REMOVED, entity);
}

static cJSON *list_ids(const uint64_t *ids, size_t count) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)ids[i]));
    return list;
}

static void on_reordered(const uint64_t *order, size_t count, void *user) {
    (void)user;
    cJSON *old = run.heard_order;
    run.heard_order = list_ids(order, count);
    assert_false(json_equal(old, run.heard_order));
    cJSON_Delete(old);
}

static void on_group(const cJSON *key, const cJSON *values, void *user) {
    (void)user;
    Text name = {0};
    json_write(&name, key);
    assert_ptr_equal(values, wd_stream_get_group(run.stream, name.bytes));
    cJSON *old = cJSON_DetachItemFromObjectCaseSensitive(run.heard_groups, name.bytes);
    assert_true(values ? !json_equal(old, values) : old != NULL);
    if (values) cJSON_AddItemToObject(run.heard_groups, name.bytes, cJSON_Duplicate(values, true));
    cJSON_Delete(old);
    text_free(&name);
}

static void on_frame(uint64_t tick, void *user) {
    (void)tick, (void)user;
    run.frames++;
}

static void on_ended(const wd_client_error *error, void *user) {
    (void)user;
    run.ended = *error;
}

// Lasts until the next use.
static const char *text_of(const cJSON *value) {
    if (!value) return NULL;
    text_resize(&run.text, 0);
    json_write(&run.text, value);
    return run.text.bytes;
}

static void assert_same(const cJSON *actual, const cJSON *expected) {
    if (!cJSON_Compare(actual, expected, true))
        fail_msg("got %s, expected %s", cJSON_PrintUnformatted(actual), text_of(expected));
}

static void assert_outcome(const cJSON *step, bool succeeded, const wd_client_error *error) {
    const cJSON *expected = json_get(step, "error");
    if (!expected && !succeeded) fail_msg("%s: %s", text_of(step), error->message);
    if (!expected) return;
    assert_false(succeeded);
    assert_string_equal(error->kind, json_get_string(expected, "kind"));
    if (json_get(expected, "path"))
        assert_string_equal(error->path, json_get_string(expected, "path"));
    if (json_get(expected, "detail"))
        assert_same(wd_client_detail(run.rig.client), json_get(expected, "detail"));
}

static void ping(void) {
    wd_client_error error;
    char *result = wd_client_call_text(run.rig.client, "server.ping", NULL, &error);
    if (!result) fail_msg("%s", error.message);
    free(result);
}

static void do_call(const cJSON *step, wd_client *client) {
    wd_client_error error;
    cJSON *params = json_get(step, "params");
    if (json_get(step, "once")) cJSON_AddTrueToObject(params, "once");
    cJSON *result =
        wd_client_call(client, json_get_string(step, "method"), text_of(params), &error);
    assert_outcome(step, result, &error);
    const cJSON *expected = json_get(step, "result"), *member;
    cJSON_ArrayForEach(member, expected) {
        assert_same(json_get(result, member->string), member);
    }
    if (json_get(step, "as"))
        cJSON_AddNumberToObject(run.labels, json_get_string(step, "as"),
                                json_get_number(result, "entity"));
    cJSON_Delete(result);
}

static void do_procedure(const cJSON *step) {
    wd_client_error error;
    cJSON *value = wd_client_procedure(run.rig.client, json_get_string(step, "name"),
                                       text_of(json_get(step, "args")),
                                       json_get(step, "once") ? "{\"once\": true}" : NULL, &error);
    assert_outcome(step, value, &error);
    if (json_get(step, "value")) assert_same(value, json_get(step, "value"));
    cJSON_Delete(value);
}

static void give_token(wd_client *client, void *user) {
    (void)user;
    rig_give_token(&run.rig, client, text_of(run.player));
    if (!run.tokens_given++) run.first_token_ms = now_ms();
}

static void do_expect_renewal(void) {
    int64_t end_ms = run.first_token_ms + (int64_t)(json_get_number(run.player, "ttl") * 1000);
    WAIT_UNTIL(&run.rig, run.tokens_given > 1 && now_ms() > end_ms);
    ping();
    assert_int_equal(run.rig.connections, 1);
}

static void do_expect_closed(const cJSON *step) {
    WAIT_UNTIL(&run.rig, wd_client_ended(run.rig.client));
    assert_outcome(step, false, wd_client_ended(run.rig.client));
    assert_null(wd_client_call(run.rig.client, "server.ping", NULL, NULL));
    assert_int_equal(run.tokens_given, 1);
}

static void do_connect(const cJSON *step) {
    wd_client_error error;
    wd_client_desc desc = {run.rig.address, json_get_string(step, "token"),
                           json_get_string(step, "world")};
    run.player = json_get(step, "player");
    run.rig.client = wd_client_connect_with(&desc, run.player ? give_token : NULL, &error);
    assert_outcome(step, run.rig.client, &error);
}

static void do_subscribe(const cJSON *step) {
    const cJSON *query = json_get(step, "query");
    Text options = {0};
    if (json_get(step, "options")) json_write(&options, json_get(step, "options"));
    wd_stream_desc desc = {
        .query = cJSON_IsString(query) ? query->valuestring : text_of(query),
        .options = options.bytes,
        .added = on_added,
        .changed = on_changed,
        .removed = on_removed,
        .frame = on_frame,
        .ended = on_ended,
    };
    run.frames = 0;
    run.ended = (wd_client_error){0};
    run.stream = wd_client_subscribe(run.rig.client, &desc, NULL);
    wd_stream_on_reordered(run.stream, on_reordered);
    wd_stream_on_group(run.stream, on_group);
    text_free(&options);
    WAIT_UNTIL(&run.rig, run.frames || *run.ended.kind);
    assert_outcome(step, !*run.ended.kind, &run.ended);
}

static void copy_member(Text *out, const cJSON *step, const char *key, const char *new_key) {
    if (!json_get(step, key)) return;
    json_write_key(out, new_key);
    json_write(out, json_get(step, key));
}

static void do_seek(const cJSON *step) {
    wd_client_error error;
    Text params = {0};
    text_add(&params, "{");
    copy_member(&params, step, "at", "at");
    copy_member(&params, step, "speed", "speed");
    text_add(&params, "}");
    assert_outcome(step, wd_stream_seek(run.stream, params.bytes, &error), &error);
    text_free(&params);
}

static void do_history(const cJSON *step) {
    wd_client_error error;
    Text entity = {0}, options = {0};
    json_write(&entity, json_get(run.labels, json_get_string(step, "entity")));
    text_add(&options, "{");
    copy_member(&options, step, "since", "since");
    copy_member(&options, step, "page", "limit");
    text_add(&options, "}");
    cJSON *history = wd_client_history(
        run.rig.client, entity.bytes, text_of(json_get(step, "components")), options.bytes, &error);
    assert_outcome(step, history, &error);
    cJSON *changes = json_get(history, "changes"), *change;
    cJSON_ArrayForEach(change, changes) {
        cJSON_DeleteItemFromObjectCaseSensitive(change, "time");
    }
    if (json_get(step, "changes")) assert_same(changes, json_get(step, "changes"));
    cJSON_Delete(history);
    text_free(&entity);
    text_free(&options);
}

static size_t count_of(const cJSON *expected) {
    return cJSON_IsNumber(expected) ? json_whole(expected) : (size_t)cJSON_GetArraySize(expected);
}

static void assert_mirror_size(const cJSON *expected) {
    size_t count;
    wd_stream_rows(run.stream, &count);
    assert_int_equal(count, cJSON_GetArraySize(expected));
}

static void assert_mirror_equals_query(const cJSON *query) {
    Text params = {0};
    text_format(&params, "{\"query\":%s}", text_of(query));
    cJSON *result = wd_client_call(run.rig.control, "query.run", params.bytes, NULL);
    text_free(&params);
    const cJSON *rows = json_get(result, "rows"), *row;
    assert_non_null(rows);
    assert_mirror_size(rows);
    cJSON_ArrayForEach(row, rows) {
        assert_same(wd_stream_get(run.stream, json_get_whole(row, "entity")),
                    json_get(row, "data"));
    }
    cJSON_Delete(result);
}

static bool has_order(const cJSON *labels) {
    size_t count, row_count;
    const uint64_t *order = wd_stream_order(run.stream, &count);
    const wd_stream_row *rows = wd_stream_rows(run.stream, &row_count);
    if (count != count_of(labels) || count != row_count || count != count_of(run.heard_order))
        return false;
    for (int i = 0; i < (int)count; i++)
        if (order[i] != json_get_whole(run.labels, cJSON_GetArrayItem(labels, i)->valuestring) ||
            order[i] != rows[i].entity ||
            order[i] != json_whole(cJSON_GetArrayItem(run.heard_order, i)))
            return false;
    return true;
}

static bool has_groups(const cJSON *groups) {
    size_t count;
    wd_stream_groups(run.stream, &count);
    const cJSON *group;
    cJSON_ArrayForEach(group, groups) {
        const char *key = text_of(json_get(group, "key"));
        const cJSON *values = json_get(group, "values");
        if (!cJSON_Compare(wd_stream_get_group(run.stream, key), values, true) ||
            !cJSON_Compare(json_get(run.heard_groups, key), values, true))
            return false;
    }
    return count == count_of(groups) && count == count_of(run.heard_groups);
}

static bool has_order_and_groups(const cJSON *step) {
    const cJSON *order = json_get(step, "order"), *groups = json_get(step, "groups");
    return (!order || has_order(order)) && (!groups || has_groups(groups));
}

static void do_expect(const cJSON *step) {
    const cJSON *item;
    for (int kind = 0; kind < CALLBACK_KINDS; kind++)
        WAIT_UNTIL(&run.rig,
                   run.told_count[kind] >= count_of(json_get(step, callback_names[kind])));
    WAIT_UNTIL(&run.rig, has_order_and_groups(step));
    ping();
    assert_true(has_order_and_groups(step));
    for (int kind = 0; kind < CALLBACK_KINDS; kind++) {
        const cJSON *expected = json_get(step, callback_names[kind]);
        assert_int_equal(run.told_count[kind], count_of(expected));
        cJSON_ArrayForEach(item, expected) {
            size_t times = 0;
            for (size_t i = 0; i < run.told_count[kind]; i++)
                times += run.told[kind][i] == json_get_whole(run.labels, item->valuestring);
            assert_int_equal(times, 1);
        }
        run.told_count[kind] = 0;
    }
    const cJSON *mirror = json_get(step, "mirror"), *past = json_get(step, "past");
    if (past) assert_int_equal(wd_stream_past(run.stream) != NULL, cJSON_IsTrue(past));
    if (mirror) assert_mirror_size(mirror);
    cJSON_ArrayForEach(item, mirror) {
        assert_same(wd_stream_get(run.stream, json_get_whole(run.labels, item->string)), item);
    }
    if (json_get(step, "same_as")) assert_mirror_equals_query(json_get(step, "same_as"));
}

static void do_step(const cJSON *step) {
    const char *action = json_get_string(step, "do");
    if (equal(action, "call") || equal(action, "client_call")) {
        do_call(step, equal(action, "call") ? run.rig.control : run.rig.client);
    } else if (equal(action, "connect")) {
        do_connect(step);
    } else if (equal(action, "procedure")) {
        do_procedure(step);
    } else if (equal(action, "lose_reply")) {
        run.rig.loses_reply = true;
    } else if (equal(action, "expect_renewal")) {
        do_expect_renewal();
    } else if (equal(action, "expect_closed")) {
        do_expect_closed(step);
    } else if (equal(action, "subscribe")) {
        do_subscribe(step);
    } else if (equal(action, "move")) {
        assert_true(wd_stream_move(run.stream, text_of(json_get(step, "within")), NULL));
        ping();
        assert_string_equal(run.ended.message, "");
    } else if (equal(action, "seek")) {
        do_seek(step);
    } else if (equal(action, "history")) {
        do_history(step);
    } else if (equal(action, "unsubscribe")) {
        wd_stream_unsubscribe(run.stream);
    } else if (equal(action, "cut")) {
        rig_cut(&run.rig, (long)json_get_whole(step, "after_bytes"));
    } else if (equal(action, "restore")) {
        rig_restore(&run.rig);
    } else if (equal(action, "expect")) {
        do_expect(step);
    } else {
        assert_string_equal(action, "expect_end");
        WAIT_UNTIL(&run.rig, *run.ended.kind);
        assert_outcome(step, false, &run.ended);
    }
}

static void run_scenario(void **state) {
    const cJSON *components = json_get(scenarios_file, "components"), *item;
    const cJSON *steps = json_get(*state, "steps");
    rig_start(&run.rig, json_get(*state, "tokens"));
    run.labels = cJSON_CreateObject();
    run.heard_order = cJSON_CreateArray();
    run.heard_groups = cJSON_CreateObject();
    cJSON_ArrayForEach(item, components) {
        rig_call(&run.rig, "component.define", text_of(item));
    }
    cJSON_ArrayForEach(item, steps) {
        do_step(item);
    }
    assert_false(run.rig.loses_reply);
}

static int clean_up(void **state) {
    (void)state;
    rig_stop(&run.rig);
    for (int kind = 0; kind < CALLBACK_KINDS; kind++) free(run.told[kind]);
    cJSON_Delete(run.labels);
    cJSON_Delete(run.heard_order);
    cJSON_Delete(run.heard_groups);
    text_free(&run.text);
    memset(&run, 0, sizeof run);
    return 0;
}

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "r") : NULL;
    char *text = NULL;
    size_t capacity = 0, test_count = 0;
    if (file && getdelim(&text, &capacity, '\0', file) > 0) scenarios_file = cJSON_Parse(text);
    if (file) fclose(file);
    free(text);

    struct CMUnitTest *tests = NULL;
    cJSON *scenarios = json_get(scenarios_file, "scenarios"), *scenario;
    cJSON_ArrayForEach(scenario, scenarios) {
        ARRAY_PUSH(tests, test_count,
                   (struct CMUnitTest){json_get_string(scenario, "name"), run_scenario, NULL,
                                       clean_up, scenario});
    }
    if (!test_count) fputs("expected the path of scenarios.json\n", stderr);
    int failures =
        !test_count || _cmocka_run_group_tests("scenarios", tests, test_count, NULL, NULL);
    free(tests);
    cJSON_Delete(scenarios_file);
    return failures;
}
