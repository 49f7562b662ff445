// Seeking and histories, beyond what the shared scenarios cover.
#include "clients/c/tests/rig.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static Rig rig;
static wd_stream *stream;
static Text heard;
static wd_client_error error;

static void set_health_and_step(int health) {
    char params[80];
    snprintf(params, sizeof params,
             "{\"entity\": \"a\", \"create\": true, \"components\": {\"Health\": %d}}", health);
    rig_call(&rig, "entity.set", params);
    rig_call(&rig, "world.step", NULL);
}

// Entity 1 is "a", and its Health is 10, 20 and 30 at ticks 1, 2 and 3. A tick takes 1,000 s, so a
// stream that plays at an ordinary speed never comes to the next.
static void fill_world(void) {
    rig_call(&rig, "world.configure", "{\"retain\": 1000000, \"dt\": 1000}");
    rig_call(&rig, "component.define", "{\"name\": \"Health\", \"type\": \"i32\"}");
    for (int tick = 1; tick <= 3; tick++) set_health_and_step(10 * tick);
}

static int set_up(void **state) {
    (void)state;
    rig_start(&rig, NULL);
    fill_world();
    // With a world, which stream.seek must not be sent.
    rig.client = wd_client_connect(&(wd_client_desc){rig.address, .world = "main"}, NULL);
    return !rig.client;
}

static int tear_down(void **state) {
    (void)state;
    rig_stop(&rig);
    text_free(&heard);
    return 0;
}

static void note_seek(const wd_client_error *failure, void *label) {
    text_format(&heard, "%s %s;", (const char *)label, failure ? failure->kind : "done");
}

static void expect_heard(const char *expected) {
    WAIT_UNTIL(&rig, heard.size >= strlen(expected));
    assert_string_equal(text_string(&heard), expected);
    text_resize(&heard, 0);
}

static void subscribe(wd_stream_desc desc) {
    stream = wd_client_subscribe(rig.client, &desc, NULL);
    WAIT_UNTIL(&rig, wd_stream_tick(stream));
}

static void seek(const char *params) {
    if (!wd_stream_seek(stream, params, &error)) fail_msg("%s", error.message);
}

static void expect_refusal(const char *params, const char *kind) {
    assert_false(wd_stream_seek(stream, params, &error));
    assert_string_equal(error.kind, kind);
}

static void assert_json(const cJSON *value, const char *expected) {
    Text text = {0};
    json_write(&text, value);
    assert_string_equal(text.bytes, expected);
    text_free(&text);
}

static void assert_stands_at(int tick) {
    assert_int_equal(wd_stream_tick(stream), tick);
    assert_int_equal(json_get_whole(wd_stream_get(stream, 1), "Health"), 10 * tick);
}

static void cut(void) {
    rig_cut(&rig, 0);
    WAIT_UNTIL(&rig, !wd_client_poll(rig.client, 0));
}

TEST(after_a_seek_the_mirror_holds_that_tick_and_tells_its_time) {
    subscribe((wd_stream_desc){"Health", "{\"window\": 1, \"speed\": 0, \"at\": 2}"});
    assert_stands_at(2);
    char params[64];
    snprintf(params, sizeof params, "{\"at\": \"%s\"}", wd_stream_past(stream));
    seek("{\"at\": 1}");
    assert_stands_at(1);
    seek(params);
    assert_stands_at(2);
    seek("{\"at\": null}");
    assert_stands_at(3);
    assert_null(wd_stream_past(stream));
}

TEST(a_bad_seek_names_its_cause_and_leaves_the_stream_as_it_was) {
    subscribe((wd_stream_desc){"Health", "{\"at\": 2}"});
    expect_refusal("2", "ParseError");
    expect_refusal("{\"tick\": 1}", "InvalidParams");
    expect_refusal("{\"at\": 1, \"speed\": -1}", "InvalidParams");
    expect_refusal("{\"at\": 9, \"speed\": 1000000}", "NotRetained");
    cut();
    rig_restore(&rig);
    seek("{}");
    assert_stands_at(2);
}

TEST(seeks_may_overtake_each_other_even_before_the_stream_has_an_id) {
    stream = wd_client_subscribe(rig.client, &(wd_stream_desc){"Health", "{\"window\": 1}"}, NULL);
    wd_stream_send_seek(stream, "{\"at\": 9}", note_seek, "first", NULL);
    wd_stream_send_seek(stream, "{\"at\": 1}", note_seek, "second", NULL);
    seek("{\"at\": 2}");
    assert_stands_at(2);
    expect_heard("first NotRetained;second done;");
}

TEST(a_seek_outlasts_a_lost_connection_but_is_not_waited_for) {
    subscribe((wd_stream_desc){"Health"});
    cut();
    expect_refusal("{\"at\": 1}", "Disconnected");
    rig_restore(&rig);
    WAIT_UNTIL(&rig, wd_stream_past(stream));
    assert_stands_at(1);

    rig.loses_reply = true;
    wd_stream_send_seek(stream, "{\"at\": 2}", note_seek, "seek", NULL);
    expect_heard("seek done;");
    assert_false(rig.loses_reply);
    assert_stands_at(2);
}

TEST(a_seek_whose_frame_is_lost_is_made_up_for_by_the_next_subscription) {
    subscribe((wd_stream_desc){"Health"});
    rig_cut(&rig, 100); // More than the reply, and less than that and the frame.
    wd_stream_send_seek(stream, "{\"at\": 1}", note_seek, "seek", NULL);
    WAIT_UNTIL(&rig, !wd_client_poll(rig.client, 0));
    assert_stands_at(3);
    rig_restore(&rig);
    expect_heard("seek done;");
    assert_stands_at(1);
}

TEST(a_reconnect_keeps_the_latest_speed) {
    subscribe((wd_stream_desc){"Health", "{\"at\": 1, \"speed\": 0}"});
    seek("{\"speed\": 1000000}");
    WAIT_UNTIL(&rig, wd_stream_tick(stream) == 3);
    cut();
    rig_restore(&rig);
    seek("{\"at\": 1}");
    set_health_and_step(40);
    WAIT_UNTIL(&rig, wd_stream_tick(stream) == 4);
    assert_stands_at(4);
}

static void note_frame(uint64_t tick, void *user) {
    (void)user;
    text_format(&heard, "%ju %s;", (uintmax_t)tick, wd_stream_past(stream) ? "past" : "live");
}

TEST(with_progress_each_tick_brings_a_frame_and_so_does_going_live) {
    subscribe((wd_stream_desc){"Name", "{\"at\": 1, \"speed\": 1000000, \"progress\": true}",
                               .frame = note_frame});
    expect_heard("1 past;2 past;3 past;3 live;");
}

static void unsubscribe_in_the_past(uint64_t tick, void *user) {
    (void)user;
    if (tick == 3) return;
    expect_refusal("{}", "InvalidRequest");
    wd_stream_unsubscribe(stream);
}

TEST(waiting_for_a_seek_ends_with_the_stream) {
    stream = wd_client_subscribe(rig.client, &(wd_stream_desc){"Helth"}, NULL);
    expect_refusal("{\"at\": 1}", "UnknownComponent");
    expect_refusal("{\"at\": 1}", "UnknownStream");
    subscribe((wd_stream_desc){"Health", .frame = unsubscribe_in_the_past});
    expect_refusal("{\"at\": 1}", "UnknownStream");
}

TEST(rankings_and_groups_follow_a_seek_across_an_alter) {
    rig_call(&rig, "component.define", "{\"name\": \"Stats\", \"fields\": {\"hp\": \"i32\"}}");
    rig_call(&rig, "entity.spawn", "{\"components\": {\"Health\": 35, \"Stats\": {\"hp\": 1}}}");
    rig_call(&rig, "world.step", NULL);
    rig_call(&rig, "component.alter", "{\"name\": \"Stats\", \"rename\": {\"hp\": \"life\"}}");
    set_health_and_step(50);
    subscribe(
        (wd_stream_desc){"Health, ?Stats", "{\"order\": [[\"Health\", \"desc\"]], \"limit\": 2}"});
    size_t count;
    assert_int_equal(wd_stream_order(stream, &count)[0], 1);
    seek("{\"at\": 4}");
    assert_int_equal(wd_stream_order(stream, &count)[0], 2);
    assert_json(wd_stream_get(stream, 2), "{\"Health\":35,\"Stats\":{\"hp\":1}}");

    subscribe((wd_stream_desc){"Health", "{\"aggregate\": {\"by\": [\"Health\"], "
                                         "\"values\": {\"n\": [\"count\"]}}}"});
    seek("{\"at\": 1}");
    assert_json(wd_stream_groups(stream, &count)->key, "[10]");
    assert_int_equal(count, 1);
}

static bool note_page_and_rename(const cJSON *page, void *user) {
    (void)user;
    const cJSON *change = cJSON_GetArrayItem(json_get(page, "changes"), 0);
    json_write(&heard, json_get(change, "components"));
    rig_call(&rig, "entity.set", "{\"entity\": 1, \"components\": {\"Name\": \"b\"}}");
    return json_get_whole(change, "tick") < 2;
}

TEST(pages_follow_one_entity_though_its_name_changes_and_stop_when_told) {
    assert_true(wd_client_history_pages(rig.client, "\"a\"", "[\"Health\"]",
                                        "{\"since\": 1, \"limit\": 1, \"world\": \"main\"}",
                                        note_page_and_rename, NULL, &error));
    expect_heard("{\"Health\":10}{\"Health\":20}");
    assert_null(wd_client_history(rig.client, "\"a\"", NULL, NULL, &error));
    assert_string_equal(error.kind, "MissingEntity");
    assert_null(wd_client_history(rig.client, "b", NULL, NULL, &error));
    assert_string_equal(error.message, "the entity is not a JSON number or string");
}

TEST(a_history_tells_its_gaps) {
    rig.is_stored = true;
    rig_restart(&rig, SIGTERM);
    fill_world();
    rig_restart(&rig, SIGTERM);
    set_health_and_step(40);
    rig_restart(&rig, SIGTERM);
    set_health_and_step(50);
    // Each run has begun a file of its own. Take away the middle one.
    char pattern[64];
    glob_t files;
    snprintf(pattern, sizeof pattern, "%s/data/past/*", rig.folder);
    rig_restart(&rig, SIGTERM);
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 3);
    assert_int_equal(remove(files.gl_pathv[1]), 0);
    globfree(&files);
    rig_restart(&rig, SIGTERM);

    cJSON *history = wd_client_history(rig.control, "1", NULL, "{\"limit\": 1}", &error);
    assert_int_equal(cJSON_GetArraySize(json_get(history, "changes")), 4);
    assert_json(json_get(history, "gaps"), "[{\"since\":4,\"until\":4}]");
    cJSON_Delete(history);
}

#define WITH_DAEMON(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(after_a_seek_the_mirror_holds_that_tick_and_tells_its_time),
        WITH_DAEMON(a_bad_seek_names_its_cause_and_leaves_the_stream_as_it_was),
        WITH_DAEMON(seeks_may_overtake_each_other_even_before_the_stream_has_an_id),
        WITH_DAEMON(a_seek_outlasts_a_lost_connection_but_is_not_waited_for),
        WITH_DAEMON(a_seek_whose_frame_is_lost_is_made_up_for_by_the_next_subscription),
        WITH_DAEMON(a_reconnect_keeps_the_latest_speed),
        WITH_DAEMON(with_progress_each_tick_brings_a_frame_and_so_does_going_live),
        WITH_DAEMON(waiting_for_a_seek_ends_with_the_stream),
        WITH_DAEMON(rankings_and_groups_follow_a_seek_across_an_alter),
        WITH_DAEMON(pages_follow_one_entity_though_its_name_changes_and_stop_when_told),
        WITH_DAEMON(a_history_tells_its_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
