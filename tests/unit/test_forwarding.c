// A replica's calls, on a transport whose queues the test can see.
#include "protocol/replication/window.h"
#include "tests/support/rig.h"
#include "tests/unit/fixture.h"

enum { GREEDY = 12, LARGE_BYTES = 1500000, IN_WINDOW = WINDOW_BYTES / LARGE_BYTES + 1 };

static Rig *writer, *replica;
static Peer modest, greedy[GREEDY];

static bool has_received(Peer *peer, const char *text) {
    return strstr(buffer_string(&peer->inbox), text);
}

static int open_rigs(void **state) {
    (void)state;
    writer = rig_create(NULL, false);
    replica = rig_add_replica(writer);
    peer_connect(&modest, replica);
    for (size_t index = 0; index < GREEDY; index++) peer_connect(&greedy[index], replica);
    peer_request(&modest, "component.define", "{\"name\":\"Note\",\"type\":\"string\"}");
    rig_settle(writer);
    return 0;
}

static int close_rigs(void **state) {
    (void)state;
    peer_disconnect(&modest);
    for (size_t index = 0; index < GREEDY; index++) peer_disconnect(&greedy[index]);
    rig_destroy(writer);
    return 0;
}

// Lets one daemon work, while nothing is carried between the two.
static void work_alone(Rig *rig) {
    Scheduler *scheduler = hub_services(rig->hub)->scheduler;
    do hub_work(rig->hub);
    while (scheduler_run_turn(scheduler, 0) || scheduler_run_loop(scheduler));
    hub_work(rig->hub);
}

static size_t count_mail(const Rig *rig, PeerMessageKind kind) {
    size_t count = 0;
    vector_each (mail, &rig->mail) {
        PeerMessage message;
        count += !mail->is_update &&
                 peer_message_open(&message, mail->bytes.bytes, mail->bytes.size) &&
                 message.head.kind == kind;
    }
    return count;
}

static void drop_mail(Rig *rig) {
    while (rig->mail.count) buffer_free(&vector_pop(&rig->mail).bytes);
}

static void send_large_requests(void) {
    Buffer params = {0};
    buffer_format(&params, "{\"components\":{\"Note\":\"%*s\"}}", LARGE_BYTES, "");
    for (size_t index = 0; index < GREEDY; index++)
        peer_request(&greedy[index], "entity.spawn", buffer_string(&params));
    buffer_free(&params);
    work_alone(replica);
}

static size_t count_greedy(const char *text) {
    size_t count = 0;
    for (size_t index = 0; index < GREEDY; index++) count += has_received(&greedy[index], text);
    return count;
}

TEST(large_requests_take_turns_and_a_small_one_passes_them) {
    send_large_requests();
    assert_int_equal(count_mail(replica, PEER_REQUEST), IN_WINDOW);
    peer_request(&modest, "entity.spawn", "{}");
    work_alone(replica);
    assert_int_equal(count_mail(replica, PEER_REQUEST), IN_WINDOW + 1);
    rig_settle(writer);
    assert_true(has_received(&modest, "\"result\""));
    assert_int_equal(count_greedy("\"result\""), GREEDY);
}

TEST(large_replies_take_turns_and_a_small_one_passes_them) {
    for (size_t index = 0; index < GREEDY; index++)
        peer_request(&greedy[index], "batch.spawn", "{\"count\":220000,\"components\":{}}");
    work_alone(replica);
    peer_request(&modest, "entity.spawn", "{}");
    work_alone(replica);
    vector_each (mail, &replica->mail)
        hub_receive_from_peer(writer->hub, mail->bytes.bytes, mail->bytes.size);
    drop_mail(replica);
    work_alone(writer);
    assert_int_equal(count_mail(writer, PEER_REPLY), IN_WINDOW + 1); // Of 1.4 to 1.8 MB.
    rig_settle(writer);
    assert_true(has_received(&modest, "\"result\""));
    assert_int_equal(count_greedy("\"result\""), GREEDY);
}

TEST(requests_that_are_lost_do_not_keep_the_rest_waiting_for_good) {
    send_large_requests();
    drop_mail(replica);
    for (int second = 0; second < 7; second++) rig_pass_time(writer, 1000);
    assert_int_equal(count_greedy("may or may not"), IN_WINDOW);
    assert_int_equal(count_greedy("\"result\""), GREEDY - IN_WINDOW);
}

// Returns how many went before the first answer.
static size_t pipeline(const char *method, const char *params, size_t count) {
    peer_request(&modest, "server.ping", "{}");
    while (count--) peer_request(&modest, method, params);
    work_alone(replica);
    size_t sent = count_mail(replica, PEER_REQUEST);
    while (!rig_run(writer, 1000)) {
    }
    return sent;
}

TEST(the_window_of_pipelined_calls_grows_while_their_replies_are_small) {
    assert_int_equal(pipeline("entity.spawn", "{}", 3000), 32);
    assert_int_equal(pipeline("entity.spawn", "{}", 3000), 1024);
    pipeline("batch.spawn", "{\"count\":50000}", 4);
    assert_in_range(pipeline("entity.spawn", "{}", 100), 1, 4);
}

TEST(a_call_that_waits_for_a_feed_that_stops_is_told_why) {
    writer->feed_stalled = true;
    peer_request(&modest, "entity.spawn", "{}");
    rig_settle(writer);
    publisher_set_feed_error(hub_services(writer->hub)->publisher, "no room");
    rig_pass_time(writer, 1000);
    assert_true(has_received(&modest, "brought what it did; the feed has stopped: no room"));
}

TEST(a_slow_feed_gets_merged_ticks_and_no_long_queue) {
    Peer stepper = {0};
    peer_connect(&stepper, writer);
    writer->feed_stalled = true;
    for (int tick = 0; tick < 200; tick++) {
        peer_request(&stepper, "world.step", "{}");
        rig_pass_time(writer, 20);
    }
    peer_disconnect(&stepper);
    assert_int_equal(writer->mail.count, 32);
    writer->feed_stalled = false;
    rig_pass_time(writer, 100);
    assert_int_equal(wd_world_tick_count(rig_world(replica, "main")), 200);
}

// As when the feed's older parts are deleted while a new replica reads them.
TEST(a_new_replica_that_has_missed_an_update_is_not_ready) {
    const Services *services = hub_services(replica->hub);
    Follower *follower = follower_create(services->platform, services->worlds, services->tokens);
    Publisher *publisher = hub_services(writer->hub)->publisher;
    writer->feed_stalled = true;
    for (int round = 0; round < 2; round++) {
        publisher_start_over(publisher);
        rig_settle(writer);
        for (int count = 0; count < 2; count++) {
            peer_request(&greedy[2 * round + count], "entity.spawn", "{}");
            rig_settle(writer);
        }
    }
    for (size_t place = 0; place < 4; place++) {
        if (place != 1) follower_add(follower, &writer->mail.items[place].bytes, 0);
        if (place == 2) follower_note_end(follower);
        work_alone(replica);
        assert_int_equal(follower_is_ready(follower), place == 3);
    }
    follower_destroy(follower);
    drop_mail(writer);
}

TEST(a_player_is_told_whether_its_token_was_revoked_or_only_forgotten) {
    Tokens *tokens = hub_services(writer->hub)->tokens;
    peer_request(&modest, "entity.spawn", "{\"components\":{\"Name\":\"p\"}}");
    for (size_t index = 0; index < 2; index++) {
        modest.inbox.size = 0;
        peer_request(&modest, "auth.issue", "{\"entity\":\"p\"}");
        rig_settle(writer);
        const char *token = strstr(buffer_string(&modest.inbox), "\"token\":");
        Buffer params = {0};
        buffer_format(&params, "{%.*s}", (int)strcspn(token, ",}"), token);
        peer_request(&greedy[index], "auth.login", buffer_string(&params));
        buffer_free(&params);
        rig_settle(writer);
        tokens_revoke_world(tokens, "main", index ? LOGIN_FORGOTTEN : LOGIN_REVOKED);
        rig_settle(writer);
    }
    assert_true(has_received(&greedy[0], "its token was revoked"));
    assert_true(has_received(&greedy[1], "no longer knows its token"));
}

#define WITH_RIGS(name) cmocka_unit_test_setup_teardown(name, open_rigs, close_rigs)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_RIGS(large_requests_take_turns_and_a_small_one_passes_them),
        WITH_RIGS(large_replies_take_turns_and_a_small_one_passes_them),
        WITH_RIGS(requests_that_are_lost_do_not_keep_the_rest_waiting_for_good),
        WITH_RIGS(the_window_of_pipelined_calls_grows_while_their_replies_are_small),
        WITH_RIGS(a_call_that_waits_for_a_feed_that_stops_is_told_why),
        WITH_RIGS(a_slow_feed_gets_merged_ticks_and_no_long_queue),
        WITH_RIGS(a_new_replica_that_has_missed_an_update_is_not_ready),
        WITH_RIGS(a_player_is_told_whether_its_token_was_revoked_or_only_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
