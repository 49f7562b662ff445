// Dumps and loads in parts share their room, on a clock that jumps.
#include <stdio.h>

#include "tests/support/rig.h"
#include "tests/unit/fixture.h"

static Rig *rig;
static Peer first, second;

// All that the peer then receives.
static const char *call(Peer *caller, const char *method, const char *params) {
    Buffer message = {0};
    buffer_format(&message, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":%s}",
                  method, params);
    caller->inbox.size = 0;
    peer_send(caller, message.bytes, message.size);
    buffer_free(&message);
    rig_settle(rig);
    return buffer_string(&caller->inbox);
}

static const char *dump(Peer *caller, int part) {
    char params[32];
    snprintf(params, sizeof params, "{\"part\":%d}", part);
    return call(caller, "world.dump", params);
}

static const char *load_spaces(Peer *caller, int part, int count) {
    Buffer params = {0};
    buffer_format(&params, "{\"part\":%d,\"more\":true,\"text\":\"%*s\"}", part, count, "");
    const char *reply = call(caller, "world.load", buffer_string(&params));
    buffer_free(&params);
    return reply;
}

static void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("no %s in %.300s", part, text);
}

// There is room for one dump of the world, which takes three parts, and not for two.
static int open_rig(void **state) {
    (void)state;
    Limits limits = DEFAULT_LIMITS;
    limits.file_bytes = 3000000;
    rig = rig_create(&limits, false);
    peer_connect(&first, rig);
    peer_connect(&second, rig);
    Buffer params = {0};
    call(&first, "component.define", "{\"name\":\"Note\",\"type\":\"string\"}");
    buffer_format(&params, "{\"count\":20,\"components\":{\"Note\":\"%100000s\"}}", "");
    call(&first, "batch.spawn", buffer_string(&params));
    buffer_free(&params);
    return 0;
}

static int close_rig(void **state) {
    (void)state;
    peer_disconnect(&first);
    peer_disconnect(&second);
    rig_destroy(rig);
    return 0;
}

TEST(a_stalled_dump_makes_way_after_thirty_seconds) {
    assert_holds(dump(&first, 0), "\"more\":true");
    rig_pass_time(rig, 29000);
    assert_holds(dump(&second, 0), "does not fit now: other dumps and loads hold 2000");
    rig_pass_time(rig, 1000);
    assert_holds(dump(&second, 0), "\"more\":true");
    assert_holds(dump(&first, 1), "stood still for 30 seconds");
    assert_holds(dump(&second, 1), "\"more\":true");
    assert_holds(dump(&second, 2), "\"more\":false");
    assert_holds(dump(&first, 0), "\"more\":true");
}

TEST(a_slow_dump_keeps_its_room) {
    for (int part = 0; part < 2; part++) {
        assert_holds(dump(&first, part), "\"more\":true");
        rig_pass_time(rig, 25000);
        assert_holds(load_spaces(&second, 0, 1500000), "the file does not fit now");
    }
    assert_holds(dump(&first, 2), "\"more\":false");
}

TEST(a_stalled_dump_goes_on_if_nobody_needed_its_room) {
    dump(&first, 0);
    rig_pass_time(rig, 3600000);
    assert_holds(load_spaces(&second, 0, 500000), "\"result\"");
    assert_holds(dump(&first, 1), "\"more\":true");
}

TEST(empty_parts_do_not_keep_the_room_of_a_load) {
    load_spaces(&first, 0, 1500000);
    for (int part = 1; part <= 3; part++) {
        rig_pass_time(rig, 10000);
        assert_holds(load_spaces(&first, part, 0), "\"result\"");
    }
    assert_holds(dump(&second, 0), "\"more\":true");
    assert_holds(load_spaces(&first, 4, 0), "start again with part 0");
}

TEST(a_file_that_can_never_fit_is_told_the_limit) {
    load_spaces(&first, 0, 2000000);
    assert_holds(load_spaces(&first, 1, 1000001), "the file would pass 3000000 bytes");
    assert_int_equal(hub_services(rig->hub)->usage->transfer_bytes, 0);
}

#define WITH_RIG(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_RIG(a_stalled_dump_makes_way_after_thirty_seconds),
        WITH_RIG(a_slow_dump_keeps_its_room),
        WITH_RIG(a_stalled_dump_goes_on_if_nobody_needed_its_room),
        WITH_RIG(empty_parts_do_not_keep_the_room_of_a_load),
        WITH_RIG(a_file_that_can_never_fit_is_told_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
