// Joining, moving between worlds, and inputs.
#include "clients/c/tests/diary.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

// Both worlds run it. Each join adds 1 to the player's Joins.
#define RULES                                                                                      \
    "worldd.admit(function(join) "                                                                 \
    "  local data = join.data or {} "                                                              \
    "  if data.rude then worldd.refuse('keep out', { strikes = 3 }) end "                          \
    "  local entity = join.entity or spawn { Log = 0, Joins = 0, Seen = 0 } "                      \
    "  local joins = get(entity, 'Joins') "                                                        \
    "  if data.visits and joins.value >= data.visits then worldd.refuse('enough') end "            \
    "  joins.value = joins.value + 1 "                                                             \
    "  return { entity = entity, read = { 'Log', 'Joins', 'Seen' }, call = { 'push', 'finish' }, " \
    "           ttl = joins.value == 1 and data.ttl or nil } "                                     \
    "end) "                                                                                        \
    "local function push(player, digit) "                                                          \
    "  local log = get(player, 'Log') "                                                            \
    "  log.value = log.value * 10 + digit "                                                        \
    "  return log.value "                                                                          \
    "end "                                                                                         \
    "worldd.procedure('push', { digit = 'u8' }, function(args, from) "                             \
    "  return worldd.world .. push(from, args.digit) "                                             \
    "end) "                                                                                        \
    "worldd.procedure('finish', {}, function() worldd.drop_world() end) "                          \
    "worldd.input { digit = 'u8' } "                                                               \
    "function tick() "                                                                             \
    "  for player, data, seen in worldd.inputs() do "                                              \
    "    push(player, data.digit) "                                                                \
    "    get(player, 'Seen').value = seen or 0 "                                                   \
    "  end "                                                                                       \
    "end"
#define SECRET "a secret of some length"
#define ONCE "{\"once\": true}"

static wd_client_error error;

// A call of the control connection. `members` are the params besides the world.
static void call_in(const char *world, const char *method, const char *members) {
    Text params = {0};
    text_format(&params, "{\"world\": \"%s\"%s%s}", world, *members ? ", " : "", members);
    rig_call(&rig, method, params.bytes);
    text_free(&params);
}

static void fill_world(const char *world) {
    call_in(world, "component.define", "\"name\": \"Log\", \"type\": \"i32\"");
    call_in(world, "component.define", "\"name\": \"Joins\", \"type\": \"i32\"");
    call_in(world, "component.define", "\"name\": \"Seen\", \"type\": \"f64\"");
    call_in(world, "system.load", "\"name\": \"rules\", \"source\": \"" RULES "\"");
    call_in(world, "world.step", "\"count\": 3");
}

static void make_match(void) {
    call_in("match", "world.create", "");
    fill_world("match");
    call_in("match", "entity.spawn", ""); // So that a player is 1 in main, and 2 here.
}

static int set_up(void **state) {
    (void)state;
    cJSON *tokens = cJSON_Parse("[{\"token\": \"only for the control\", \"role\": \"admin\"}]");
    rig_start(&rig, tokens);
    cJSON_Delete(tokens);
    fill_world("main");
    make_match();
    rig.client = wd_client_connect(&(wd_client_desc){rig.address}, NULL);
    return !rig.client;
}

static int tear_down(void **state) {
    (void)state;
    rig_stop(&rig);
    text_free(&diary);
    return 0;
}

static void note_reply(const cJSON *result, const wd_client_error *failure, void *user) {
    (void)user;
    const cJSON *entity = json_get(result, "entity");
    if (result) json_write(&diary, entity ? entity : result);
    text_format(&diary, "%s;", failure ? failure->kind : "");
}

static bool join(const char *world, const char *data) {
    return wd_client_join(rig.client, &(wd_join_desc){world, SECRET, .data = data}, &error);
}

static void send_join(const char *world, const char *data) {
    wd_join_desc desc = {world, SECRET, .data = data};
    assert_true(wd_client_send_join(rig.client, &desc, note_reply, NULL, NULL));
}

static wd_stream *follow(const char *query, const char *options) {
    wd_stream_desc desc = {query, options, note_row, note_row, .ended = note_end_kind};
    return wd_client_subscribe(rig.client, &desc, NULL);
}

static void push(int digit, const char *options) {
    Text args = {0};
    text_format(&args, "{\"digit\": %d}", digit);
    assert_true(
        wd_client_send_procedure(rig.client, "push", args.bytes, options, note_reply, NULL, NULL));
    text_free(&args);
}

static void replace_client(const wd_client_desc *desc) {
    wd_client_close(rig.client);
    rig.client = wd_client_connect(desc, NULL);
}

static void lose_connection(void) {
    rig_cut(&rig, 0);
    WAIT_UNTIL(&rig, !wd_client_poll(rig.client, 0));
}

// Runs a tick once the daemon has all that the client has sent.
static void step(const char *world) {
    cJSON *pong = wd_client_call(rig.client, "world.clock", NULL, NULL);
    assert_non_null(pong);
    cJSON_Delete(pong);
    call_in(world, "world.step", "");
}

TEST(a_guest_joins_and_a_failed_join_leaves_it_where_it_was) {
    assert_int_equal(wd_client_entity(rig.client), 0);
    assert_true(join("match", NULL));
    assert_int_equal(wd_client_entity(rig.client), 2);
    follow("Log", NULL);
    expect_diary("{\"Log\":0};");

    assert_false(join("main", "{\"rude\": true}"));
    assert_string_equal(error.message, "keep out");
    assert_int_equal(json_get_whole(wd_client_detail(rig.client), "strikes"), 3);
    assert_false(join("nowhere", NULL));
    assert_string_equal(error.kind, "Unauthorized");
    assert_false(join("main", "{"));
    assert_string_equal(error.message, "the data of a join is not JSON");
    assert_false(wd_client_join(rig.client, &(wd_join_desc){"main"}, &error));
    assert_string_equal(error.message, "a join takes either a guest's secret or a JWT");

    push(4, NULL);
    step("match");
    expect_diary("\"match4\";{\"Log\":4};");
}

TEST(what_starts_after_a_join_is_for_the_new_world_and_fails_with_it) {
    assert_true(join(NULL, NULL));
    follow("Log", NULL);
    expect_diary("{\"Log\":0};");
    push(1, NULL);
    send_join("match", "{\"rude\": true}");
    push(2, ONCE);
    follow("Joins", NULL);
    assert_false(wd_client_send(rig.client, "auth.join", "{}", NULL, NULL, &error));
    assert_string_equal(error.message, "the join of world \"match\" is still under way");
    expect_diary("\"main1\";Refused;Disconnected;ended Disconnected;");

    send_join("match", NULL);
    push(3, ONCE);
    push(4, NULL);
    expect_diary("ended Unauthorized;2;\"match3\";\"match34\";");
}

TEST(calls_that_wait_for_one_world_never_reach_another) {
    assert_true(join("main", NULL));
    follow("Log", NULL);
    expect_diary("{\"Log\":0};");
    lose_connection();
    push(1, ONCE);
    send_join("match", NULL);
    follow("Log, Joins", NULL);
    rig_restore(&rig);
    expect_diary("ended Unauthorized;Disconnected;2;{\"Log\":0,\"Joins\":1};");
}

TEST(a_move_that_is_refused_on_a_new_connection_goes_back_to_the_old_world) {
    assert_true(join("main", NULL));
    lose_connection();
    push(1, ONCE);
    send_join("match", "{\"rude\": true}");
    rig_restore(&rig);
    expect_diary("Refused;\"main1\";");
}

TEST(a_join_whose_reply_is_lost_is_sent_again_until_its_time_is_up) {
    rig.loses_reply = true;
    assert_true(join("match", NULL));
    assert_int_equal(rig.connections, 2);
    lose_connection();
    wd_client_set_retry_timeout_ms(rig.client, 1);
    assert_false(join("main", NULL));
    assert_true(starts_with(error.message, "gave up after 0.001 s: "));
    wd_client_set_retry_timeout_ms(rig.client, 0);
    rig_restore(&rig);
    push(1, ONCE);
    expect_diary("\"match1\";");
}

TEST(a_first_join_and_a_move_outlast_a_world_that_is_unavailable) {
    rig.joins_to_refuse = 2;
    send_join("match", NULL);
    push(1, NULL);
    expect_diary("2;\"match1\";");
    assert_int_equal(rig.joins_to_refuse, 0);

    lose_connection();
    rig.joins_to_refuse = 2;
    send_join("main", NULL);
    push(2, NULL);
    rig_restore(&rig);
    expect_diary("1;\"main2\";");
    assert_int_equal(rig.joins_to_refuse, 0);
}

TEST(a_join_that_stays_unavailable_fails_with_that_and_changes_nothing) {
    replace_client(&(wd_client_desc){rig.address, .timeout_ms = 400, .background = true});
    rig.joins_to_refuse = 10; // That takes seconds, but less than a move may.
    assert_false(join("match", NULL));
    assert_string_equal(error.kind, "Unavailable");

    replace_client(&(wd_client_desc){rig.address, .background = true});
    rig.joins_to_refuse = 0;
    assert_true(join("match", NULL));
    rig.joins_to_refuse = 1;
    wd_client_set_retry_timeout_ms(rig.client, 1);
    assert_false(join("main", NULL));
    assert_string_equal(error.kind, "Unavailable");
    push(1, NULL);
    expect_diary("\"match1\";");
}

TEST(the_client_joins_again_after_a_reconnect_until_it_is_refused) {
    assert_true(join("match", "{\"visits\": 2}"));
    follow("Joins", NULL);
    expect_diary("{\"Joins\":1};");
    lose_connection();
    rig_restore(&rig);
    WAIT_UNTIL(&rig, wd_client_poll(rig.client, 0));
    step("match");
    expect_diary("{\"Joins\":2};");
    lose_connection();
    rig_restore(&rig);
    expect_diary("ended Refused;");
    assert_string_equal(wd_client_ended(rig.client)->message, "enough");
}

TEST(the_client_joins_again_when_its_rights_expire_but_not_after_a_kick) {
    assert_true(join("main", "{\"ttl\": 0.05}"));
    WAIT_UNTIL(&rig, rig.connections == 2 && wd_client_poll(rig.client, 0));
    follow("Joins", NULL);
    expect_diary("{\"Joins\":2};");
    call_in("main", "auth.revoke", "\"entity\": 1");
    WAIT_UNTIL(&rig, wd_client_ended(rig.client));
    assert_string_equal(wd_client_end_reason(rig.client), "revoked");
}

TEST(a_player_that_comes_back_as_another_entity_retries_nothing) {
    assert_true(join("main", NULL));
    lose_connection();
    push(1, ONCE);
    call_in("main", "entity.despawn", "\"entity\": 1");
    rig_restore(&rig);
    expect_diary("Disconnected;");
    assert_true(wd_client_entity(rig.client) > 1);
    push(2, ONCE);
    expect_diary("\"main2\";");
}

TEST(a_join_brings_back_a_client_whose_world_was_dropped) {
    assert_true(join("match", NULL));
    call_in("match", "world.drop", "");
    WAIT_UNTIL(&rig, wd_client_ended(rig.client));
    assert_false(join("main", "{\"rude\": true}"));
    assert_string_equal(error.kind, "Refused");
    assert_string_equal(wd_client_ended(rig.client)->kind, "UnknownWorld");
    assert_string_equal(wd_client_end_reason(rig.client), "dropped");
    assert_true(join("main", NULL));
    assert_null(wd_client_ended(rig.client));
    push(1, NULL);
    expect_diary("\"main1\";");
}

static void go_home(const wd_client_error *failure, void *user) {
    note_end_kind(failure, user);
    send_join("main", NULL);
    push(7, NULL);
}

TEST(a_streams_end_may_start_the_way_back_from_a_dropped_world) {
    assert_true(join("match", NULL));
    wd_client_subscribe(rig.client, &(wd_stream_desc){"Log", .ended = go_home}, NULL);
    wd_client_send_procedure(rig.client, "finish", NULL, NULL, NULL, NULL, NULL);
    expect_diary("ended UnknownWorld;1;\"main7\";");
}

TEST(a_join_may_race_with_the_drop_of_the_old_world) {
    for (int round = 0; round < 10; round++) {
        assert_true(join("match", NULL));
        wd_client_send_procedure(rig.client, "finish", NULL, NULL, NULL, NULL, NULL);
        send_join("main", NULL);
        push(0, NULL);
        expect_diary("1;\"main0\";");
        make_match();
    }
}

TEST(a_join_fails_when_the_program_gives_up_or_closes) {
    lose_connection();
    send_join("main", NULL);
    push(1, ONCE);
    wd_client_give_up(rig.client, "Bored", "no more");
    expect_diary("Bored;Disconnected;");
    send_join("main", NULL);
    push(1, NULL);
    follow("Log", NULL);
    wd_client_close(rig.client);
    rig.client = NULL;
    assert_string_equal(diary.bytes, "Disconnected;Disconnected;");
}

TEST(a_forked_child_leaves_a_join_to_its_parent) {
    assert_true(join("main", NULL));
    send_join("match", NULL);
    push(1, NULL);
    pid_t child = fork();
    if (!child) {
        wd_client_poll(rig.client, 0);
        _exit(!equal(text_string(&diary), "Disconnected;Disconnected;"));
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    expect_diary("2;\"match1\";");
}

TEST(a_stream_tells_the_last_input_that_was_applied_across_a_reconnect) {
    assert_true(join("match", NULL));
    wd_stream *stream = follow("Log, Seen", "{\"inputs\": true}");
    expect_diary("{\"Log\":0,\"Seen\":0};");
    assert_int_equal(wd_client_send_input(rig.client, "{\n\"digit\": 5}", 1.5, NULL), 1);
    assert_int_equal(wd_stream_input(stream), 0);
    step("match");
    expect_diary("{\"Log\":5,\"Seen\":1.5};");
    assert_int_equal(wd_stream_input(stream), 1);

    lose_connection();
    assert_int_equal(wd_client_send_input(rig.client, "{\"digit\": 6}", 0, &error), 0);
    assert_string_equal(error.kind, "Disconnected");
    rig_restore(&rig);
    WAIT_UNTIL(&rig, wd_client_poll(rig.client, 0));
    step("match");
    assert_int_equal(wd_client_send_input(rig.client, NULL, 2.25, NULL), 2);
    assert_int_equal(wd_stream_input(stream), 1);
    step("match");
    WAIT_UNTIL(&rig, wd_stream_input(stream) == 2);
    assert_int_equal(json_get_whole(wd_stream_get(stream, 2), "Log"), 50);
}

TEST(an_input_that_cannot_be_sent_says_why_and_uses_no_number) {
    assert_int_equal(wd_client_send_input(rig.client, NULL, 0, &error), 0);
    assert_string_equal(error.message, "only a player sends inputs; join a world first");
    send_join("main", NULL);
    assert_int_equal(wd_client_send_input(rig.client, NULL, 0, &error), 0);
    assert_string_equal(error.message, "a join is still under way");
    expect_diary("1;");
    assert_int_equal(wd_client_send_input(rig.client, "[1]", 0, &error), 0);
    assert_string_equal(error.message, "the input is not a JSON object");
    assert_int_equal(wd_client_send_input(rig.client, NULL, NAN, &error), 0);
    assert_string_equal(error.kind, "InvalidParams");
    assert_int_equal(wd_client_send_input(rig.client, NULL, 0, NULL), 1);
}

static void issue_token(wd_client *client, void *user) {
    ++*(int *)user;
    rig_give_token(&rig, client, "{\"entity\": 1, \"world\": \"match\"}");
}

TEST(a_join_takes_the_place_of_a_token_function) {
    int asked = 0;
    wd_client_close(rig.client);
    wd_client_desc desc = {rig.address, .world = "match", .user = &asked};
    rig.client = wd_client_connect_with(&desc, issue_token, NULL);
    assert_int_equal(wd_client_entity(rig.client), 1);
    assert_true(join(NULL, NULL));
    assert_int_equal(wd_client_entity(rig.client), 2);
    lose_connection();
    rig_restore(&rig);
    push(1, ONCE);
    expect_diary("\"match1\";");
    assert_int_equal(asked, 1);
}

#define WITH_DAEMON(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(a_guest_joins_and_a_failed_join_leaves_it_where_it_was),
        WITH_DAEMON(what_starts_after_a_join_is_for_the_new_world_and_fails_with_it),
        WITH_DAEMON(calls_that_wait_for_one_world_never_reach_another),
        WITH_DAEMON(a_move_that_is_refused_on_a_new_connection_goes_back_to_the_old_world),
        WITH_DAEMON(a_join_whose_reply_is_lost_is_sent_again_until_its_time_is_up),
        WITH_DAEMON(a_first_join_and_a_move_outlast_a_world_that_is_unavailable),
        WITH_DAEMON(a_join_that_stays_unavailable_fails_with_that_and_changes_nothing),
        WITH_DAEMON(the_client_joins_again_after_a_reconnect_until_it_is_refused),
        WITH_DAEMON(the_client_joins_again_when_its_rights_expire_but_not_after_a_kick),
        WITH_DAEMON(a_player_that_comes_back_as_another_entity_retries_nothing),
        WITH_DAEMON(a_join_brings_back_a_client_whose_world_was_dropped),
        WITH_DAEMON(a_streams_end_may_start_the_way_back_from_a_dropped_world),
        WITH_DAEMON(a_join_may_race_with_the_drop_of_the_old_world),
        WITH_DAEMON(a_join_fails_when_the_program_gives_up_or_closes),
        WITH_DAEMON(a_forked_child_leaves_a_join_to_its_parent),
        WITH_DAEMON(a_stream_tells_the_last_input_that_was_applied_across_a_reconnect),
        WITH_DAEMON(an_input_that_cannot_be_sent_says_why_and_uses_no_number),
        WITH_DAEMON(a_join_takes_the_place_of_a_token_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
