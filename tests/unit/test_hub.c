// What needs a clock that can jump, or a feed that can be tampered with.
#include "tests/unit/hub_fixture.h"

TEST(ticks_do_not_drift_and_a_long_pause_is_not_made_up) {
    call(&peer, "world.configure", "{\"rate\":60}");
    for (int turn = 0; turn < 10000; turn++) rig_pass_time(rig, 10);
    assert_holds(call(&peer, "world.info", "{}"), "\"tick\":6000,");
    rig_pass_time(rig, 3600000);
    assert_holds(call(&peer, "world.info", "{}"), "\"tick\":6001,");
}

TEST(a_lossless_stream_ends_after_holding_its_world_for_ten_seconds) {
    peer_connect(&other, rig);
    call(&other, "stream.subscribe", "{\"query\":\"*\",\"lossless\":true,\"window\":1}");
    assert_string_equal(call(&peer, "world.step", "{}"), "");
    rig_pass_time(rig, 9999);
    assert_int_equal(peer.inbox.size, 0);
    rig_pass_time(rig, 1);
    assert_holds(buffer_string(&peer.inbox), "{\"tick\":1}");
    assert_holds(buffer_string(&other.inbox), "stream.end");
}

static bool resumes_after(uint64_t ms) {
    static const char query[] = "{\"query\":\"Name == \\\"a\\\"\"";
    Buffer params = {0};
    peer_connect(&other, rig);
    buffer_format(&params, "%s}", query);
    const char *cursor =
        strstr(call(&other, "stream.subscribe", buffer_string(&params)), "\"cursor\"");
    params.size = 0;
    buffer_format(&params, "%s,%.43s}", query, cursor);
    peer_disconnect(&other);
    call(&peer, "entity.spawn", "{}");
    rig_pass_time(rig, ms);
    peer_connect(&other, rig);
    bool reset = strstr(call(&other, "stream.subscribe", buffer_string(&params)), "reset");
    peer_disconnect(&other);
    buffer_free(&params);
    return !reset;
}

TEST(a_view_is_kept_for_a_minute_after_its_subscriber_leaves) {
    assert_true(resumes_after(59000));
    assert_false(resumes_after(61000));
}

TEST(a_deaf_connection_is_closed_only_once_the_budget_is_spent) {
    call(&peer, "batch.spawn", "{\"count\":50000}");
    peer_connect(&other, rig);
    other.stalled = true;
    call(&other, "stream.subscribe", "{\"query\":\"*\"}");
    rig_pass_time(rig, 120000);
    assert_int_equal(other.inbox.size, 0);
    ((Limits *)hub_services(rig->hub)->limits)->unsent_bytes = 1000;
    rig_pass_time(rig, 1000);
    assert_holds(buffer_string(&other.inbox), "reads nothing");
}

TEST(a_reply_waits_for_the_commit_that_holds_its_write) {
    peer_connect(&other, rig);
    assert_string_equal(call(&peer, "entity.spawn", "{}"), "");

    assert_string_equal(call(&other, "entity.spawn", "{}"), "");
    rig_write(rig, NULL);
    rig_settle(rig);
    assert_holds(buffer_string(&peer.inbox), "\"entity\":1");
    assert_int_equal(other.inbox.size, 0);
    rig_commit(rig, "the disk is full");
    rig_settle(rig);
    assert_holds(buffer_string(&other.inbox), "StorageFailed");
}

TEST(a_backup_waits_for_the_earlier_writes_of_its_connection) {
    static const char notification[] = "{\"jsonrpc\":\"2.0\",\"method\":\"entity.spawn\"}";
    peer_send(&peer, notification, sizeof notification - 1);
    assert_string_equal(call(&peer, "server.backup", "{\"part\":0}"), "");
    rig_write(rig, NULL);
    rig_settle(rig);
    rig_write(rig, NULL); // The snapshot that the backup asks for.
    rig_settle(rig);
    assert_holds(buffer_string(&peer.inbox), "\"more\":false");
}

TEST(a_write_between_two_failures_of_one_commit_hears_of_the_second) {
    call(&peer, "entity.spawn", "{}");
    rig_write(rig, "the disk is full");
    rig_settle(rig);
    storage_recover(
        hub_services(rig->hub)->storage); // As when one piece of a large commit goes in.
    assert_string_equal(call(&peer, "entity.spawn", "{}"), "");
    rig_write(rig, "the disk is full");
    rig_settle(rig);
    assert_holds(buffer_string(&peer.inbox), "StorageFailed");
}

TEST(a_message_that_the_login_before_it_made_too_large_closes_the_connection) {
    Buffer message = {0};
    call(&peer, "entity.spawn", "{}");
    const char *token = strstr(call(&peer, "auth.issue", "{\"entity\":1}"), "{\"token\"");
    buffer_format(&message, "{\"jsonrpc\":\"2.0\",\"method\":\"auth.login\",\"params\":%s", token);
    peer_connect(&other, rig);
    session_receive(other.session, message.bytes, message.size);
    buffer_format(&message, "%70000s", "");
    session_receive(other.session, message.bytes, message.size);
    buffer_free(&message);
    const char *lines = call(&other, "server.ping", "{}");
    assert_holds(lines, "\"oversized\"}}}}\n{\"closed\"");
    assert_null(strstr(lines, "result"));
}

TEST(no_id_is_given_again_however_many_a_crash_loses) {
    Map given = {0};
    for (int run = 0; run < 3; run++) {
        wd_world *stored = rig_world(rig, "main");
        for (int count = 0; count < 3 * GENERATION_GATE; count++) {
            wd_entity entity = wd_entity_spawn(stored, 0, NULL);
            assert_int_equal(map_ensure(&given, entity)->value++, 0);
            assert_ok(wd_entity_despawn(stored, entity));
        }
        peer_disconnect(&peer);
        assert_true(rig_restart(rig));
    }
    map_free(&given);
}

TEST(a_write_that_the_feed_does_not_bring_is_unavailable) {
    peer_connect(&other, rig_add_replica(rig));
    rig->feed_stalled = true;
    assert_string_equal(call(&other, "entity.spawn", "{}"), "");
    for (int second = 0; second < 6; second++) rig_pass_time(rig, 1000);
    assert_holds(buffer_string(&other.inbox), "has not brought");
    assert_true(replication_status(hub_services(rig->partner->hub)).lag_ms >= 5000);
    rig->feed_stalled = false;
    rig_settle(rig);
    assert_holds(call(&other, "query.count", "{\"query\":\"*\"}"), "\"count\":1");
}

TEST(a_replica_that_falls_silent_loses_its_ephemeral_entities) {
    peer_connect(&other, rig_add_replica(rig));
    call(&other, "entity.spawn", "{\"ephemeral\":true}");
    publisher_set_connected(hub_services(rig->hub)->publisher, false);
    rig->now_ns += 10 * SECOND_NS;
    assert_holds(call(&peer, "query.count", "{\"query\":\"*\"}"), "\"count\":1");
    publisher_set_connected(hub_services(rig->hub)->publisher, true);
    rig->now_ns += 10 * SECOND_NS;
    rig_settle(rig);
    assert_holds(call(&peer, "query.count", "{\"query\":\"*\"}"), "\"count\":0");
    rig_pass_time(rig, 1000);
    assert_holds(buffer_string(&other.inbox), "its ephemeral entities are gone");
}

// Wherever an update is cut short, the replica stays sound, and a snapshot mends it.
TEST(a_damaged_update_is_mended_by_a_snapshot) {
    Rig *replica = rig_add_replica(rig);
    call(&peer, "component.define", "{\"name\":\"Likes\",\"relation\":{\"many\":true}}");
    call(&peer, "entity.set", "{\"entity\":\"a\",\"create\":true,\"components\":{}}");
    rig_pass_time(rig, 100);
    for (size_t place = 0, size = 1; place < size; place++) {
        rig->feed_stalled = true;
        call(&peer, "event.emit", "{\"name\":\"hit\",\"to\":[1]}");
        call(&peer, "entity.set", "{\"entity\":\"a\",\"components\":{\"Likes\":[1]}}");
        call(&peer, "world.step", "{}");
        Buffer *update = &rig->mail.items[0].bytes;
        size = update->size;
        update->size = place;
        rig->feed_stalled = false;
        call(&peer, "world.step", "{}");
        for (int second = 0; second < 6; second++) rig_pass_time(rig, 1000);
        wd_world *copy = rig_world(replica, "main");
        assert_true(copy && wd_world_tick_count(copy) == 2 * (place + 1) &&
                    wd_world_validate(copy));
    }
}

// Only "main" gets turns while the snapshot is gathered, as if the other world were busy.
TEST(a_snapshot_that_took_several_ticks_to_gather_takes_no_replica_back) {
    peer_connect(&other, rig_add_replica(rig));
    call(&peer, "world.create", "{\"world\":\"busy\"}");
    call(&other, "stream.subscribe", "{\"query\":\"*\"}");
    rig_pass_time(rig, 9000);
    other.inbox.size = 0;
    publisher_request_snapshot(hub_services(rig->hub)->publisher);
    hub_work(rig->hub);
    HostedWorld *hosted = worlds_find(hub_services(rig->hub)->worlds, "main");
    hosted_work(&hosted->actor);
    for (uint64_t tick = 1; tick <= 4; tick++) {
        wd_entity_spawn(hosted->world, 0, NULL);
        hosted_tick(hosted, tick, false);
        if (tick == 3) buffer_free(&vector_pop(&rig->mail).bytes);
    }
    hosted_release(hosted);
    rig_settle(rig);
    const char *frames = strstr(buffer_string(&other.inbox), "\"tick\":2,");
    assert_holds(frames, "\"tick\":4,\"reset\":true");
    assert_null(strstr(frames, "\"tick\":0,"));
    assert_int_equal(wd_world_entity_count(rig_world(rig->partner, "main")), 4);
}

TEST(a_world_that_does_not_tick_drops_its_unused_index_by_the_clock) {
    call(&peer, "component.define", "{\"name\":\"Owner\",\"type\":\"i32\"}");
    call(&peer, "batch.spawn", "{\"count\":1000,\"components\":{\"Owner\":1}}");
    for (int times = 0; times < 10; times++) {
        rig_pass_time(rig, 40000);
        call(&peer, "query.count", "{\"query\":\"Owner == 2\"}");
        assert_int_equal(world_index_bytes(rig_world(rig, "main")) > 0, times >= 2);
    }
    for (int minute = 0; minute < 2; minute++) rig_pass_time(rig, 60000);
    assert_false(world_has_catalog(rig_world(rig, "main")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_RIG(ticks_do_not_drift_and_a_long_pause_is_not_made_up),
        WITH_RIG(a_lossless_stream_ends_after_holding_its_world_for_ten_seconds),
        WITH_RIG(a_view_is_kept_for_a_minute_after_its_subscriber_leaves),
        WITH_RIG(a_deaf_connection_is_closed_only_once_the_budget_is_spent),
        WITH_STORE(a_reply_waits_for_the_commit_that_holds_its_write),
        WITH_STORE(a_backup_waits_for_the_earlier_writes_of_its_connection),
        WITH_STORE(a_write_between_two_failures_of_one_commit_hears_of_the_second),
        WITH_RIG(a_message_that_the_login_before_it_made_too_large_closes_the_connection),
        WITH_STORE(no_id_is_given_again_however_many_a_crash_loses),
        WITH_RIG(a_write_that_the_feed_does_not_bring_is_unavailable),
        WITH_RIG(a_replica_that_falls_silent_loses_its_ephemeral_entities),
        WITH_RIG(a_damaged_update_is_mended_by_a_snapshot),
        WITH_RIG(a_snapshot_that_took_several_ticks_to_gather_takes_no_replica_back),
        WITH_RIG(a_world_that_does_not_tick_drops_its_unused_index_by_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
