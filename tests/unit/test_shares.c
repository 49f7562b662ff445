// What each client may use of the daemon.
#include <stdio.h>

#include "tests/unit/hub_fixture.h"

static Limits *limits(void) {
    return (Limits *)hub_services(rig->hub)->limits;
}

static size_t count_in(Peer *reader, const char *part) {
    size_t count = 0;
    for (const char *at = buffer_string(&reader->inbox); (at = strstr(at, part)); at++) count++;
    return count;
}

static void send_text(Peer *sender, const char *message) {
    peer_send(sender, message, strlen(message));
    rig_settle(rig);
}

static char login[256]; // The params by which the player logs in.

// A world of 1,000 entities with a Note, and `other` as the player of the first.
static void start_game(void) {
    call(&peer, "component.define", "{\"name\":\"Note\",\"type\":\"string\"}");
    call(&peer, "batch.spawn", "{\"count\":1000,\"components\":{\"Note\":\"\"}}");
    const char *issued =
        strstr(call(&peer, "auth.issue", "{\"entity\":1,\"read\":[\"Note\"]}"), "{\"token");
    snprintf(login, sizeof login, "%.*s}", (int)strcspn(issued, "}"), issued);
    peer_connect(&other, rig);
    assert_holds(call(&other, "auth.login", login), "player");
}

static void write_notes(size_t count, size_t length) {
    Buffer params = {0};
    buffer_text(&params, "{\"entities\":[1");
    for (size_t entity = 2; entity <= count; entity++) buffer_format(&params, ",%zu", entity);
    buffer_format(&params, "],\"components\":{\"Note\":\"%*s\"}}", (int)length, "");
    call(&peer, "batch.set", buffer_string(&params));
    buffer_free(&params);
}

static const char *subscribe_to_slots(Peer *subscriber, int count) {
    Buffer params = {0};
    buffer_text(&params, "{\"query\":{\"select\":{");
    while (count--)
        buffer_format(&params, "\"s%d\":{\"read\":\"Note\"}%s", count, count ? "," : "}}}");
    const char *received = call(subscriber, "stream.subscribe", buffer_string(&params));
    buffer_free(&params);
    return received;
}

TEST(streams_past_their_share_are_slowed_in_turn_and_the_player_can_still_act) {
    start_game();
    limits()->player_visits = 300000; // For about one frame in four.
    subscribe_to_slots(&other, 1);
    subscribe_to_slots(&other, 2);
    call(&peer, "world.configure", "{\"rate\":50}");
    other.inbox.size = 0;
    for (int tick = 0; tick < 300; tick++) {
        write_notes(1000, 1);
        rig_pass_time(rig, 20);
    }
    size_t first = count_in(&other, "\"stream\":1,\"skipped"),
           second = count_in(&other, "\"stream\":2,\"skipped");
    assert_in_range(first, 50, 100);
    assert_in_range(second, first - 3, first + 3);
    assert_holds(call(&other, "entity.get", "{\"entity\":1}"), "result");
}

TEST(a_player_acts_while_it_pays_off_a_large_frame) {
    start_game();
    limits()->player_visits = 20000;
    write_notes(1000, 1000);
    assert_holds(subscribe_to_slots(&other, 1), "\"cursor\"");
    assert_holds(call(&other, "entity.get", "{\"entity\":1}"), "result");
}

TEST(a_players_connections_that_queue_together_do_not_each_get_a_share) {
    Peer second;
    const char *query =
        "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"query.run\",\"params\":{\"query\":\"Note\"}}";
    start_game();
    limits()->player_visits = 20000;
    peer_connect(&second, rig);
    call(&second, "auth.login", login);
    peer_send(&other, query, strlen(query));
    send_text(&second, query);
    assert_int_equal(count_in(&other, "rows") + count_in(&second, "rows"), 1);
    peer_disconnect(&second);
}

TEST(an_order_of_many_keys_that_tie_is_refused) {
    start_game();
    limits()->player_visits = 20 * 2000;
    Buffer params = {0};
    buffer_text(&params, "{\"query\":\"Note\",\"order\":[");
    for (int key = 1; key <= 16; key++)
        buffer_format(&params, "[\"Note\",\"asc\"]%s", key < 16 ? "," : "]}");
    assert_holds(call(&other, "query.run", buffer_string(&params)), "visits too many rows");
    buffer_free(&params);
}

TEST(a_stream_that_is_exempt_runs_up_no_debt) {
    start_game();
    limits()->visits = limits()->player_visits = 20000;
    call(&peer, "stream.subscribe", "{\"query\":\"Note, Note != \\\"x\\\"\"}");
    for (int tick = 0; tick < 50; tick++) {
        write_notes(1000, 1);
        assert_holds(call(&peer, "world.step", "{}"), "stream.frame");
    }
    call(&peer, "world.configure", "{\"rate\":50}");
    write_notes(1, 1);
    rig_pass_time(rig, 20);
    assert_holds(buffer_string(&peer.inbox), "stream.frame");
}

TEST(a_large_frame_gets_its_turn_beside_a_small_one_that_is_always_due) {
    start_game();
    limits()->unsent_bytes = 64 << 20;
    subscribe_to_slots(&peer, 1);
    call(&peer, "stream.subscribe", "{\"query\":\"Name\"}");
    write_notes(1000, 20000);
    size_t count = 0;
    for (int tick = 0; tick < 2; tick++) {
        call(&peer, "entity.set", "{\"entity\":1,\"components\":{\"Name\":\"a\"}}");
        call(&peer, "world.step", "{}");
        count += count_in(&peer, "\"entity\":1000,");
    }
    assert_int_equal(count, 1);
}

TEST(requests_past_the_share_wait_and_are_then_served) {
    start_game();
    limits()->player_visits = 20000;
    assert_holds(call(&other, "query.run", "{\"query\":\"Note\"}"), "\"entity\":1000");
    assert_string_equal(call(&other, "server.ping", "{}"), "");
    assert_holds(call(&peer, "server.ping", "{}"), "result");
    rig_pass_time(rig, 2000);
    assert_int_equal(count_in(&other, "result"), 1);
}

TEST(a_connection_that_closes_while_it_waits_leaves_nothing_behind) {
    start_game();
    limits()->player_visits = 100;
    call(&other, "query.run", "{\"query\":\"Note\"}");
    assert_string_equal(call(&other, "server.ping", "{}"), "");
    peer_disconnect(&other);
    rig_settle(rig);
    assert_int_equal(hub_services(rig->hub)->usage->closed_sessions, 0);
}

TEST(each_condition_of_a_row_counts) {
    start_game();
    limits()->player_visits = 20 * 20000;
    Buffer params = {0};
    buffer_text(&params, "{\"query\":\"Note");
    for (int count = 1; count <= 200; count++) {
        buffer_text(&params, ", Note != \\\"x\\\"");
        if (count != 40 && count != 200) continue;
        buffer_text(&params, "\"}");
        assert_holds(call(&other, "query.count", buffer_string(&params)),
                     count == 40 ? "\"count\":1000" : "visits too many rows");
        params.size -= 2;
    }
    buffer_free(&params);
}

TEST(a_frame_that_could_never_fit_ends_its_stream_and_is_never_made) {
    start_game();
    limits()->unsent_bytes = 16 << 20;
    write_notes(1, 1 << 20);
    assert_holds(subscribe_to_slots(&peer, 250), "frame would pass");
    assert_holds(subscribe_to_slots(&other, 250), "LimitExceeded");
    assert_int_equal(hub_services(rig->hub)->usage->frame_bytes, 0);
    assert_holds(subscribe_to_slots(&other, 2), "\"cursor\"");
}

TEST(a_frame_waits_for_the_unsent_ones_of_its_account) {
    start_game();
    limits()->unsent_bytes = 256 << 20; // Of which a player has 16 MiB.
    limits()->player_visits = 1000000000;
    write_notes(1000, 2000);
    other.stalled = true;
    for (int slots = 4; slots <= 6; slots++) subscribe_to_slots(&other, slots);
    assert_in_range(hub_services(rig->hub)->usage->frame_bytes, 8000000, 9000000);
    peer_drain(&other);
    for (int turn = 0; turn < 3; turn++) rig_pass_time(rig, 500);
    assert_int_equal(count_in(&other, "\"cursor\""), 3);
    assert_int_equal(hub_services(rig->hub)->usage->frame_bytes, 0);
}

TEST(small_frames_go_on_when_others_have_spent_the_budget) {
    start_game();
    write_notes(1000, 2000);
    call(&peer, "stream.subscribe", "{\"query\":\"Name\"}");
    limits()->unsent_bytes = 1 << 20;
    other.stalled = true;
    subscribe_to_slots(&other, 1);
    assert_holds(call(&peer, "world.info", "{}"), "\"role\":\"player\",\"entity\":1,");
    assert_true(hub_services(rig->hub)->usage->frame_bytes > limits()->unsent_bytes);
    call(&peer, "entity.spawn", "{\"components\":{\"Name\":\"anna\"}}");
    assert_holds(call(&peer, "world.step", "{}"), "anna");
}

TEST(a_stranger_gets_a_few_answers_to_a_long_batch_and_is_then_slowed) {
    tokens_add(hub_services(rig->hub)->tokens, "secret", FULL_POLICY);
    peer_connect(&other, rig);
    Buffer junk = {0};
    for (int item = 0; item < 32000; item++) buffer_text(&junk, item ? ",1" : "[1");
    buffer_char(&junk, ']');
    for (int count = 0; count < 4; count++) send_text(&other, buffer_string(&junk));
    assert_int_equal(count_in(&other, "its other calls were not made"), 1);
    assert_in_range(other.inbox.size, 1, 24000);
    for (int turn = 0; turn < 3; turn++) rig_pass_time(rig, 300);
    assert_int_equal(count_in(&other, "its other calls were not made"), 4);
    buffer_free(&junk);
}

// Runs 60 ticks a second, and acknowledges each frame after the round trip, but no sooner than
// `frame_ms` after the one before. Returns the frames of the last second.
static size_t run_link(uint64_t seconds, uint64_t round_trip_ms, uint64_t frame_ms,
                       size_t *most_ahead) {
    static struct {
        uint64_t due_ns;
        char cursor[80];
    } acks[2048];
    static size_t first, end;
    size_t count = *most_ahead = 0;
    for (uint64_t ms = 0; ms < seconds * 1000; ms += 4) {
        const char *cursor = strstr(buffer_string(&other.inbox), "\"cursor\"");
        if (cursor) {
            uint64_t behind_ns = end ? acks[(end - 1) % 2048].due_ns + frame_ms * 1000000 : 0;
            acks[end % 2048].due_ns = MAX(rig->now_ns + round_trip_ms * 1000000, behind_ns);
            snprintf(acks[end++ % 2048].cursor, 80, "{\"stream\":1,%.43s}", cursor);
            count += ms >= (seconds - 1) * 1000;
        }
        other.inbox.size = 0;
        if (ms >= (seconds - 1) * 1000) *most_ahead = MAX(*most_ahead, end - first);
        while (first < end && acks[first % 2048].due_ns <= rig->now_ns)
            call(&other, "stream.ack", acks[first++ % 2048].cursor);
        call(&peer, "entity.set", "{\"entity\":1,\"components\":{\"Name\":\"a\"}}");
        rig_pass_time(rig, 4);
    }
    return count;
}

TEST(an_automatic_window_follows_the_round_trip_but_not_a_queue) {
    size_t ahead = 0;
    peer_connect(&other, rig);
    call(&peer, "entity.spawn", "{}");
    call(&peer, "world.configure", "{\"rate\":60}");
    call(&other, "stream.subscribe", "{\"query\":\"Name\",\"window\":\"auto\"}");
    assert_int_equal(run_link(2, 120, 0, &ahead), 60);
    assert_int_equal(run_link(13, 400, 0, &ahead), 60);
    assert_in_range(run_link(25, 400, 100, &ahead), 9, 11);
    assert_in_range(ahead, 4, 9);
    assert_in_range(run_link(15, 8, 100, &ahead), 9, 13);
    assert_in_range(ahead, 1, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_RIG(streams_past_their_share_are_slowed_in_turn_and_the_player_can_still_act),
        WITH_RIG(a_player_acts_while_it_pays_off_a_large_frame),
        WITH_RIG(a_players_connections_that_queue_together_do_not_each_get_a_share),
        WITH_RIG(an_order_of_many_keys_that_tie_is_refused),
        WITH_RIG(a_stream_that_is_exempt_runs_up_no_debt),
        WITH_RIG(a_large_frame_gets_its_turn_beside_a_small_one_that_is_always_due),
        WITH_RIG(requests_past_the_share_wait_and_are_then_served),
        WITH_RIG(a_connection_that_closes_while_it_waits_leaves_nothing_behind),
        WITH_RIG(each_condition_of_a_row_counts),
        WITH_RIG(a_frame_that_could_never_fit_ends_its_stream_and_is_never_made),
        WITH_RIG(a_frame_waits_for_the_unsent_ones_of_its_account),
        WITH_RIG(small_frames_go_on_when_others_have_spent_the_budget),
        WITH_RIG(a_stranger_gets_a_few_answers_to_a_long_batch_and_is_then_slowed),
        WITH_RIG(an_automatic_window_follows_the_round_trip_but_not_a_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
