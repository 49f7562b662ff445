// When a transport gives up on its peer or slows it, on a clock that jumps.
#include "tests/support/fake_socket.h"
#include "tests/unit/fixture.h"

#define UPGRADE                                                                                    \
    "GET /ws HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"                 \
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
#define POST "POST /rpc HTTP/1.1\r\nHost: a\r\nContent-Length: 9000\r\n"
#define LOGIN "Authorization: Bearer secret\r\n"
#define CALL(method, params)                                                                       \
    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"" method "\",\"params\":" params "}\n"

enum { TEXT = 0x81, CLOSE = 0x88, PONG = 0x8a, FOR_GOOD = 1000 };

static Rig *rig;
static Names origins;
static Site site;
static FakeSocket wire;

static int open_wire(void **state) {
    (void)state;
    rig = rig_create(NULL, false);
    tokens_add(hub_services(rig->hub)->tokens, "secret", FULL_POLICY);
    site = (Site){rig->hub, &origins};
    fake_socket_open(&wire, rig, &site);
    return 0;
}

static int close_wire(void **state) {
    (void)state;
    fake_socket_free(&wire);
    rig_destroy(rig);
    return 0;
}

// No worker runs until the rig is settled, so until then every world is busy.
static void say(const char *text) {
    fake_socket_feed(&wire, text, strlen(text));
}

static void say_frame(uint8_t head, const char *text) {
    fake_socket_feed(&wire, (uint8_t[6]){head, (uint8_t)(0x80 | strlen(text))}, 6);
    say(text);
}

static void open_websocket(const char *request) {
    say(request);
    wire.output.size = 0;
}

// How many seconds pass until it is closed, with this said in each.
static unsigned lifetime(const char *trickle, bool is_draining) {
    unsigned seconds = 0;
    for (; seconds < FOR_GOOD && !wire.is_closed; seconds++) {
        if (*trickle) say(trickle);
        fake_socket_pass_second(&wire, is_draining);
    }
    return seconds;
}

static void assert_output(const char *bytes, size_t size) {
    assert_int_equal(wire.output.size, size);
    assert_memory_equal(wire.output.bytes, bytes, size);
}

#define ASSERT_OUTPUT(literal) assert_output(literal, sizeof(literal) - 1)

// A text frame, whose size is given as one escaped byte.
#define FAREWELL(size, kind, why)                                                                  \
    "\x81\x7e\0" size "{\"jsonrpc\":\"2.0\",\"method\":\"connection.end\",\"params\":{\"error\":"  \
    "{\"code\":-32000,\"message\":\"the connection ends: " why "\",\"data\":{\"kind\":\"" kind     \
    "\",\"reason\":\"timeout\"}}}}"

TEST(a_silent_websocket_is_pinged_twice_and_closed_after_a_minute) {
    open_websocket(UPGRADE LOGIN "\r\n");
    assert_int_equal(lifetime("", false), 60);
    ASSERT_OUTPUT("\x89\0\x89\0" FAREWELL(
        "\xc4", "Unavailable", "nothing has arrived for its timeout") "\x88\x25\x03\xf0nothing has "
                                                                      "arrived for its timeout");
}

TEST(a_websocket_that_only_answers_pings_stays) {
    open_websocket(UPGRADE LOGIN "\r\n");
    for (int second = 0; second < FOR_GOOD; second++) {
        fake_socket_pass_second(&wire, false);
        if (wire.output.size) say_frame(PONG, "");
        wire.output.size = 0;
    }
    assert_false(wire.is_closed);
}

TEST(a_websocket_stays_while_its_backlog_drains) {
    open_websocket(UPGRADE LOGIN "\r\n");
    assert_int_equal(lifetime("", true), FOR_GOOD);
    assert_int_equal(lifetime("", false), 60);
}

TEST(a_call_under_way_does_not_keep_a_silent_websocket) {
    open_websocket(UPGRADE LOGIN "\r\n");
    say_frame(TEXT, CALL("world.step", "{}"));
    assert_int_equal(lifetime("", false), 60);
}

TEST(the_daemons_own_pause_is_not_the_peers_silence) {
    open_websocket(UPGRADE LOGIN "\r\n");
    rig->now_ns += 3600 * SECOND_NS;
    assert_int_equal(lifetime("", false), 60);
}

TEST(time_in_which_it_is_not_read_does_not_count) {
    open_websocket(UPGRADE LOGIN "\r\n");
    size_t count = 0;
    for (; wire.is_reading; count++) say_frame(TEXT, CALL("world.info", "{}"));
    assert_in_range(count, 20000, 30000); // 1.5 MiB of them.
    assert_int_equal(lifetime("", false), FOR_GOOD);
    rig_settle(rig);
    assert_int_equal(lifetime("", false), 60);
}

TEST(a_close_frame_is_answered_at_once_and_what_came_before_it_is_still_served) {
    open_websocket(UPGRADE LOGIN "\r\n");
    for (int count = 0; count < 15000; count++) say_frame(TEXT, CALL("entity.spawn", "{}"));
    say_frame(CLOSE, "\x03\xe8");
    fake_socket_pass_second(&wire, false);
    ASSERT_OUTPUT("\x88\x02\x03\xe8");
    assert_true(wire.has_ended_output);
    rig_settle(rig);
    assert_true(wire.is_closed);
    assert_int_equal(wd_world_entity_count(rig_world(rig, "main")), 15000);
}

TEST(a_websocket_that_does_not_log_in_is_told_so) {
    open_websocket(UPGRADE "\r\n");
    assert_int_equal(lifetime("", true), 11);
    ASSERT_OUTPUT(
        FAREWELL("\xbb", "Unauthorized",
                 "it did not log in in time") "\x88\x1b\x03\xf0it did not log in in time");
}

TEST(a_program_on_tcp_may_sleep_unless_it_sets_a_timeout) {
    say(CALL("auth.login", "{\"token\":\"secret\"}"));
    assert_int_equal(lifetime("", false), FOR_GOOD);
    say(CALL("server.keepalive", "{\"interval\":3600,\"timeout\":7}"));
    assert_int_equal(lifetime(" ", false), FOR_GOOD);
    say("\n");
    assert_int_equal(lifetime("", false), 7);
}

TEST(a_heartbeat_comes_only_when_nothing_else_was_sent) {
    say(CALL("auth.login", "{\"token\":\"secret\"}") CALL("server.keepalive", "{\"interval\":2}"));
    lifetime(CALL("server.ping", "{}"), false);
    assert_null(strstr(buffer_string(&wire.output), "heartbeat"));
    wire.output.size = 0;
    fake_socket_pass_second(&wire, false);
    ASSERT_OUTPUT("{\"jsonrpc\":\"2.0\",\"method\":\"server.heartbeat\"}\n");
}

TEST(an_upload_lasts_while_it_makes_progress) {
    say(POST LOGIN "\r\n");
    assert_int_equal(lifetime(" ", false), FOR_GOOD);
    assert_int_equal(lifetime("", false), 60);
}

TEST(a_download_lasts_while_it_makes_progress) {
    wire.is_tight = true;
    say("GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n");
    rig_settle(rig);
    assert_int_equal(lifetime("", true), FOR_GOOD);
    assert_int_equal(lifetime("", false), 60);
}

TEST(a_strangers_upload_has_a_minute_in_all) {
    say(POST "\r\n");
    assert_int_equal(lifetime(" ", true), 61);
}

TEST(a_head_has_ten_seconds_in_all) {
    say(POST LOGIN "X: ");
    assert_int_equal(lifetime("x", true), 11);
}

TEST(empty_lines_do_not_keep_a_stranger) {
    assert_int_equal(lifetime("\r\n", false), 11);
}

// After `start`, sends 60 kB of this at once. Returns for how many seconds it is then not read.
static unsigned pause_after(const char *start, const char *filler, size_t size) {
    fake_socket_free(&wire);
    fake_socket_open(&wire, rig, &site);
    if (*start) say(start);
    rig_settle(rig);
    Buffer flood = {0};
    while (flood.size < 60000) buffer_append(&flood, filler, size);
    fake_socket_feed(&wire, flood.bytes, flood.size);
    buffer_free(&flood);
    unsigned seconds = 0;
    for (; seconds < FOR_GOOD && !wire.is_reading; seconds++) fake_socket_pass_second(&wire, false);
    assert_false(wire.is_closed);
    return seconds;
}

#define PAUSE_AFTER(start, filler) pause_after(start, filler, sizeof(filler) - 1)
#define CHUNKED "POST /rpc HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n"

TEST(a_strangers_filler_is_read_slowly) {
    assert_int_equal(PAUSE_AFTER("", "\r\n"), 3);
    assert_int_equal(PAUSE_AFTER(CALL("server.ping", "{}"), " \n"), 3);
    assert_int_equal(PAUSE_AFTER(UPGRADE "\r\n", "\x8a\x80mask"), 3);
    assert_int_equal(PAUSE_AFTER(UPGRADE "\r\n\x01\x80mask", "\0\x80mask"), 3);
    assert_int_equal(PAUSE_AFTER("GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n", "\r\n"), 3);
    assert_int_equal(PAUSE_AFTER(CHUNKED "\r\n", "1\r\n \r\n"), 3);
}

TEST(a_trusted_clients_filler_is_read_at_once) {
    assert_int_equal(PAUSE_AFTER(CALL("auth.login", "{\"token\":\"secret\"}"), "\n"), 0);
    assert_int_equal(PAUSE_AFTER(UPGRADE LOGIN "\r\n", "\x8a\x80mask"), 0);
    assert_int_equal(PAUSE_AFTER(CHUNKED LOGIN "\r\n", "1\r\n \r\n"), 0);
}

#define WITH_WIRE(name) cmocka_unit_test_setup_teardown(name, open_wire, close_wire)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WIRE(a_silent_websocket_is_pinged_twice_and_closed_after_a_minute),
        WITH_WIRE(a_websocket_that_only_answers_pings_stays),
        WITH_WIRE(a_websocket_stays_while_its_backlog_drains),
        WITH_WIRE(a_call_under_way_does_not_keep_a_silent_websocket),
        WITH_WIRE(the_daemons_own_pause_is_not_the_peers_silence),
        WITH_WIRE(time_in_which_it_is_not_read_does_not_count),
        WITH_WIRE(a_close_frame_is_answered_at_once_and_what_came_before_it_is_still_served),
        WITH_WIRE(a_websocket_that_does_not_log_in_is_told_so),
        WITH_WIRE(a_program_on_tcp_may_sleep_unless_it_sets_a_timeout),
        WITH_WIRE(a_heartbeat_comes_only_when_nothing_else_was_sent),
        WITH_WIRE(an_upload_lasts_while_it_makes_progress),
        WITH_WIRE(a_download_lasts_while_it_makes_progress),
        WITH_WIRE(a_strangers_upload_has_a_minute_in_all),
        WITH_WIRE(a_head_has_ten_seconds_in_all),
        WITH_WIRE(empty_lines_do_not_keep_a_stranger),
        WITH_WIRE(a_strangers_filler_is_read_slowly),
        WITH_WIRE(a_trusted_clients_filler_is_read_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
