// Procedures, safe retries, token functions, and how a session ends.
#include "clients/c/internal.h"
#include "clients/c/tests/diary.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define RULES                                                                                      \
    "worldd.procedure('push', { digit = 'u8' }, function(args) "                                   \
    "  if args.digit > 9 then worldd.refuse('not a digit', { over = args.digit - 9 }) end "        \
    "  local log = get(1, 'Log') "                                                                 \
    "  log.value = log.value * 10 + args.digit "                                                   \
    "  return log.value "                                                                          \
    "end) "                                                                                        \
    "worldd.procedure('who', {}, function(args, from) return from end)"
#define RIGHTS "\"entity\": \"ann\", \"read\": [\"Log\"], \"call\": [\"push\"]"
#define ONCE "{\"once\": true}"

static wd_client_error error;

static struct {
    const char *rights; // For auth.issue.
    const char *wrong_token;
    bool is_down, is_silent, says_over;
    int asked;
} backend;

static void fill_world(void) {
    rig_call(&rig, "component.define", "{\"name\": \"Log\", \"type\": \"i32\"}");
    rig_call(&rig, "entity.spawn", "{\"components\": {\"Name\": \"ann\", \"Log\": 0}}");
    rig_call(&rig, "system.load", "{\"name\": \"rules\", \"source\": \"" RULES "\"}");
    rig_call(&rig, "world.step", NULL);
}

static int set_up(void **state) {
    (void)state;
    rig_start(&rig, NULL);
    fill_world();
    backend.rights = "{" RIGHTS "}";
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    rig_stop(&rig);
    text_free(&diary);
    memset(&backend, 0, sizeof backend);
    return 0;
}

static void ask_backend(wd_client *client, void *user) {
    (void)user;
    backend.asked++;
    if (backend.says_over)
        wd_client_give_up(client, "UnknownWorld", "the match is over");
    else if (backend.is_down || backend.wrong_token)
        wd_client_give_token(client, backend.wrong_token);
    else if (!backend.is_silent)
        rig_give_token(&rig, client, backend.rights);
}

static void note_reply(const cJSON *result, const wd_client_error *failure, void *user) {
    (void)user;
    if (result) json_write(&diary, result);
    if (failure) text_add(&diary, failure->kind);
    if (rig.client && wd_client_detail(rig.client))
        json_write(&diary, wd_client_detail(rig.client));
    text_add(&diary, ";");
}

// Notes only what the daemon said, since the number of failed attempts varies.
static void note_farewell(const wd_client_error *failure, void *user) {
    (void)user;
    if (failure && rig.client && !equal(failure->kind, "Disconnected"))
        text_format(&diary, "%s %s;", failure->kind, wd_client_end_reason(rig.client));
}

static void connect_with(wd_client_token_function *function, const char *token) {
    wd_client_desc desc = {rig.address, token, .connection = note_farewell};
    rig.client = wd_client_connect_with(&desc, function, &error);
    assert_non_null(rig.client);
}

static void follow(const char *query, const char *options) {
    wd_stream_desc desc = {query, options, note_row, note_row, .ended = note_end_kind};
    wd_client_subscribe(rig.client, &desc, NULL);
}

static void push(int digit, const char *options) {
    Text args = {0};
    text_format(&args, "{\"digit\": %d}", digit);
    assert_true(
        wd_client_send_procedure(rig.client, "push", args.bytes, options, note_reply, NULL, NULL));
    text_free(&args);
}

TEST(a_refusal_keeps_its_detail_though_other_replies_come_with_it) {
    connect_with(NULL, NULL);
    push(10, NULL);
    push(1, NULL);
    assert_null(wd_client_procedure(rig.client, "push", "{\"digit\": 12}", NULL, &error));
    assert_string_equal(error.message, "not a digit");
    assert_int_equal(json_get_whole(wd_client_detail(rig.client), "over"), 3);
    expect_diary("Refused{\"over\":1};1;");
    assert_null(wd_client_procedure(rig.client, "push", "[1]", NULL, &error));
    assert_string_equal(error.message, "the arguments of push are not a JSON object");
    assert_null(wd_client_detail(rig.client));
}

TEST(a_procedure_takes_options_and_may_return_nothing) {
    connect_with(NULL, NULL);
    const char *const options[] = {NULL, "{\"from\": \"ann\"}", "{\"world\": \"other\"}"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        wd_client_send_procedure(rig.client, "who", NULL, options[i], note_reply, NULL, NULL);
    push(1, "{\"once\": \"mine\"}");
    push(1, "{\"once\": \"mine\"}");
    expect_diary("null;1;UnknownWorld;1;1;");
}

TEST(calls_with_once_wait_and_keep_their_order_while_others_fail) {
    connect_with(NULL, NULL);
    rig_cut(&rig, 1);
    push(1, ONCE);
    push(2, "{\"once\": \"mine\"}");
    WAIT_UNTIL(&rig, !wd_client_poll(rig.client, 0));
    push(9, NULL);
    push(3, ONCE);
    expect_diary("Disconnected;");
    rig_restore(&rig);
    expect_diary("1;12;123;");
}

TEST(a_call_with_once_gives_up_when_its_time_is_up_or_the_client_closes) {
    connect_with(NULL, NULL);
    rig_cut(&rig, 0);
    wd_client_set_retry_timeout_ms(rig.client, 100);
    assert_null(wd_client_procedure(rig.client, "who", NULL, ONCE, &error));
    assert_string_equal(error.kind, "Disconnected");
    assert_true(starts_with(error.message, "gave up after 0.1 s: "));
    wd_client_set_retry_timeout_ms(rig.client, 0);
    push(1, ONCE);
    wd_client_close(rig.client);
    rig.client = NULL;
    assert_string_equal(text_string(&diary), "Disconnected;");
}

// Answers the oldest call in flight as a replica without a writer would.
static void answer_unavailable(void) {
    Text reply = {0};
    text_format(&reply, "{\"id\":%ju,\"error\":{\"data\":{\"kind\":\"Unavailable\"}}}",
                (uintmax_t)rig.client->flying.first->id);
    assert_true(calls_receive(rig.client, reply.bytes));
    text_free(&reply);
}

TEST(calls_with_once_are_sent_again_in_order_after_unavailable) {
    connect_with(NULL, NULL);
    int socket = rig.client->fd;
    rig.client->fd = -1; // So that nothing is sent.
    push(1, ONCE);
    push(9, NULL);
    push(2, ONCE);
    answer_unavailable();
    push(3, ONCE);
    answer_unavailable();
    answer_unavailable();
    text_free(&rig.client->outbox);
    rig.client->fd = socket;
    expect_diary("Unavailable;1;12;123;");
    assert_int_equal(rig.connections, 1);
}

TEST(a_stream_resumes_once_its_world_is_available_again) {
    connect_with(NULL, NULL);
    follow("Log", NULL);
    expect_diary("{\"Log\":0};");
    int socket = rig.client->fd;
    rig.client->fd = -1;
    streams_suspend(rig.client);
    streams_resume(rig.client);
    answer_unavailable();
    text_free(&rig.client->outbox);
    rig.client->fd = socket;
    rig_call(&rig, "entity.set", "{\"entity\": \"ann\", \"components\": {\"Log\": 5}}");
    rig_call(&rig, "world.step", NULL);
    expect_diary("{\"Log\":5};");
}

TEST(a_forked_child_does_not_retry_its_parents_calls) {
    connect_with(NULL, NULL);
    rig_cut(&rig, 0);
    WAIT_UNTIL(&rig, !wd_client_poll(rig.client, 0));
    push(1, ONCE);
    pid_t child = fork();
    if (!child)
        _exit(wd_client_poll(rig.client, 0) || !equal(text_string(&diary), "Disconnected;"));
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    rig_restore(&rig);
    expect_diary("1;");
}

TEST(a_player_outlives_a_crash_and_its_write_happens_once) {
    rig.is_stored = true;
    rig_restart(&rig, SIGKILL);
    fill_world();
    connect_with(ask_backend, NULL);
    follow("Log", NULL);
    expect_diary("{\"Log\":0};");
    rig_cut(&rig, 1);
    push(7, ONCE);
    WAIT_UNTIL(&rig, !wd_client_poll(rig.client, 0));
    rig_restart(&rig, SIGKILL);
    rig_restore(&rig);
    push(8, ONCE);
    expect_diary("{\"Log\":7};7;78;");
    assert_int_equal(backend.asked, 2);
}

TEST(a_daemon_that_stops_says_so_and_the_client_comes_back) {
    connect_with(NULL, NULL);
    rig_restart(&rig, SIGTERM);
    expect_diary("Unavailable stopping;");
    assert_null(wd_client_ended(rig.client));
    WAIT_UNTIL(&rig, wd_client_poll(rig.client, 0));
    assert_string_equal(wd_client_end_reason(rig.client), "");
}

TEST(a_token_that_still_works_is_used_again_however_long_it_lasts) {
    backend.rights = "{" RIGHTS ", \"ttl\": 31000000}";
    connect_with(ask_backend, NULL);
    rig_cut(&rig, 0);
    rig_restore(&rig);
    push(1, ONCE);
    expect_diary("1;");
    assert_int_equal(backend.asked, 1);
}

TEST(the_token_function_may_fail_and_may_answer_later) {
    backend.is_down = true;
    wd_client_desc desc = {rig.address};
    assert_null(wd_client_connect_with(&desc, ask_backend, &error));
    assert_non_null(strstr(error.message, "the token function gave no token"));
    desc.background = true;
    rig.client = wd_client_connect_with(&desc, ask_backend, NULL);
    push(1, ONCE);
    WAIT_UNTIL(&rig, backend.asked == 3);
    backend.is_down = false;
    backend.is_silent = true;
    WAIT_UNTIL(&rig, backend.asked == 4);
    assert_false(wd_client_poll(rig.client, 5));
    rig_give_token(&rig, rig.client, backend.rights);
    expect_diary("1;");
}

TEST(a_renewal_that_fails_leaves_the_connection_and_is_tried_again) {
    connect_with(ask_backend, NULL);
    push(1, NULL);
    expect_diary("1;");
    backend.is_down = true;
    rig.client->token.renew_ms = 0;
    WAIT_UNTIL(&rig, backend.asked == 2);
    backend.wrong_token = "wrong";
    WAIT_UNTIL(&rig, backend.asked == 4);
    push(2, NULL);
    expect_diary("12;");
    backend.is_down = false;
    backend.wrong_token = NULL;
    backend.rights = "{\"entity\": \"ann\"}";
    int asked = backend.asked;
    WAIT_UNTIL(&rig, backend.asked > asked);
    push(3, NULL);
    expect_diary("Forbidden;");
    assert_int_equal(rig.connections, 1);
}

TEST(an_expired_token_is_replaced_if_there_is_a_function) {
    backend.rights = "{" RIGHTS ", \"ttl\": 1}";
    connect_with(ask_backend, NULL);
    backend.is_down = true;
    expect_diary("Unauthorized expired;");
    backend.is_down = false;
    backend.rights = "{" RIGHTS "}";
    push(1, ONCE);
    expect_diary("1;");
}

TEST(an_expired_token_that_is_fixed_ends_the_client) {
    cJSON *issued = wd_client_call(rig.control, "auth.issue", "{" RIGHTS ", \"ttl\": 1}", NULL);
    connect_with(NULL, json_get_string(issued, "token"));
    cJSON_Delete(issued);
    expect_diary("Unauthorized expired;");
    assert_string_equal(wd_client_ended(rig.client)->kind, "Unauthorized");
    push(1, ONCE);
    follow("Log", NULL);
    expect_diary("Unauthorized;ended Unauthorized;");
}

// The client is left without a connection or a valid token, and with a stream and a call.
static void revoke_while_cut_off(void) {
    connect_with(ask_backend, NULL);
    follow("Log", NULL);
    expect_diary("{\"Log\":0};");
    rig_cut(&rig, 0);
    rig_call(&rig, "auth.revoke", "{\"entity\": \"ann\"}");
    push(1, ONCE);
    rig_restore(&rig);
}

TEST(a_fresh_token_that_is_refused_ends_the_client) {
    revoke_while_cut_off();
    cJSON *issued = wd_client_call(rig.control, "auth.issue", backend.rights, NULL);
    rig_call(&rig, "auth.revoke", "{\"entity\": \"ann\"}");
    backend.wrong_token = json_get_string(issued, "token");
    expect_diary("Disconnected;ended Unauthorized;Unauthorized ;");
    assert_non_null(wd_client_ended(rig.client));
    assert_int_equal(backend.asked, 2);
    cJSON_Delete(issued);
}

TEST(the_token_function_may_end_the_client) {
    revoke_while_cut_off();
    backend.says_over = true;
    expect_diary("Disconnected;ended UnknownWorld;UnknownWorld ;");
    assert_null(wd_client_call(rig.client, "server.ping", NULL, &error));
    assert_string_equal(error.message, "the match is over");
}

TEST(a_stream_adapts_to_an_alter_that_it_missed_and_tells_only_what_differs) {
    rig_call(&rig, "component.define", "{\"name\": \"P\", \"fields\": {\"x\": \"i32\"}}");
    rig_call(&rig, "entity.spawn", "{\"components\": {\"Log\": 5, \"P\": {\"x\": 2}}}");
    rig_call(&rig, "world.step", NULL);
    connect_with(NULL, NULL);
    follow("Log, ?P", "{\"adapt\": true}");
    WAIT_UNTIL(&rig, diary.size);
    text_resize(&diary, 0);
    rig_cut(&rig, 0);
    rig_call(&rig, "component.alter",
             "{\"name\": \"P\", \"change\": {\"x\": \"i64\"}, \"rename\": {\"x\": \"far\"}}");
    rig_call(&rig, "world.step", NULL);
    rig_restore(&rig);
    expect_diary("{\"Log\":5,\"P\":{\"far\":\"2\"}};");
}

#define WITH_DAEMON(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(a_refusal_keeps_its_detail_though_other_replies_come_with_it),
        WITH_DAEMON(a_procedure_takes_options_and_may_return_nothing),
        WITH_DAEMON(calls_with_once_wait_and_keep_their_order_while_others_fail),
        WITH_DAEMON(a_call_with_once_gives_up_when_its_time_is_up_or_the_client_closes),
        WITH_DAEMON(calls_with_once_are_sent_again_in_order_after_unavailable),
        WITH_DAEMON(a_stream_resumes_once_its_world_is_available_again),
        WITH_DAEMON(a_forked_child_does_not_retry_its_parents_calls),
        WITH_DAEMON(a_player_outlives_a_crash_and_its_write_happens_once),
        WITH_DAEMON(a_daemon_that_stops_says_so_and_the_client_comes_back),
        WITH_DAEMON(a_token_that_still_works_is_used_again_however_long_it_lasts),
        WITH_DAEMON(the_token_function_may_fail_and_may_answer_later),
        WITH_DAEMON(a_renewal_that_fails_leaves_the_connection_and_is_tried_again),
        WITH_DAEMON(an_expired_token_is_replaced_if_there_is_a_function),
        WITH_DAEMON(an_expired_token_that_is_fixed_ends_the_client),
        WITH_DAEMON(a_fresh_token_that_is_refused_ends_the_client),
        WITH_DAEMON(the_token_function_may_end_the_client),
        WITH_DAEMON(a_stream_adapts_to_an_alter_that_it_missed_and_tells_only_what_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
