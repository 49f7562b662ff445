// Dumps and loads in parts share their room, on a clock that jumps.
#include <stdio.h>

#include "tests/unit/hub_fixture.h"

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

// There is room for one dump of the world, which takes three parts, and not for two.
static int open_small_rig(void **state) {
    (void)state;
    Limits limits = DEFAULT_LIMITS;
    limits.file_bytes = 3000000;
    rig = rig_create(&limits, false);
    peer_connect(&peer, rig);
    peer_connect(&other, rig);
    Buffer params = {0};
    call(&peer, "component.define", "{\"name\":\"Note\",\"type\":\"string\"}");
    buffer_format(&params, "{\"count\":20,\"components\":{\"Note\":\"%100000s\"}}", "");
    call(&peer, "batch.spawn", buffer_string(&params));
    buffer_free(&params);
    return 0;
}

TEST(a_stalled_dump_makes_way_after_thirty_seconds) {
    assert_holds(dump(&peer, 0), "\"more\":true");
    rig_pass_time(rig, 29000);
    assert_holds(dump(&other, 0), "does not fit now: other dumps and loads hold 2000");
    rig_pass_time(rig, 1000);
    assert_holds(dump(&other, 0), "\"more\":true");
    assert_holds(dump(&peer, 1), "stood still for 30 seconds");
    assert_holds(dump(&other, 1), "\"more\":true");
    assert_holds(dump(&other, 2), "\"more\":false");
    assert_holds(dump(&peer, 0), "\"more\":true");
}

TEST(a_slow_dump_keeps_its_room) {
    for (int part = 0; part < 2; part++) {
        assert_holds(dump(&peer, part), "\"more\":true");
        rig_pass_time(rig, 25000);
        assert_holds(load_spaces(&other, 0, 1500000), "the file does not fit now");
    }
    assert_holds(dump(&peer, 2), "\"more\":false");
}

TEST(a_stalled_dump_goes_on_if_nobody_needed_its_room) {
    dump(&peer, 0);
    rig_pass_time(rig, 3600000);
    assert_holds(load_spaces(&other, 0, 500000), "\"result\"");
    assert_holds(dump(&peer, 1), "\"more\":true");
}

TEST(empty_parts_do_not_keep_the_room_of_a_load) {
    load_spaces(&peer, 0, 1500000);
    for (int part = 1; part <= 3; part++) {
        rig_pass_time(rig, 10000);
        assert_holds(load_spaces(&peer, part, 0), "\"result\"");
    }
    assert_holds(dump(&other, 0), "\"more\":true");
    assert_holds(load_spaces(&peer, 4, 0), "start again with part 0");
}

TEST(a_file_that_can_never_fit_is_told_the_limit) {
    load_spaces(&peer, 0, 2000000);
    assert_holds(load_spaces(&peer, 1, 1000001), "the file would pass 3000000 bytes");
    assert_int_equal(hub_services(rig->hub)->usage->transfer_bytes, 0);
}

#define WITH_LITTLE_ROOM(name) cmocka_unit_test_setup_teardown(name, open_small_rig, close_rig)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_LITTLE_ROOM(a_stalled_dump_makes_way_after_thirty_seconds),
        WITH_LITTLE_ROOM(a_slow_dump_keeps_its_room),
        WITH_LITTLE_ROOM(a_stalled_dump_goes_on_if_nobody_needed_its_room),
        WITH_LITTLE_ROOM(empty_parts_do_not_keep_the_room_of_a_load),
        WITH_LITTLE_ROOM(a_file_that_can_never_fit_is_told_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
