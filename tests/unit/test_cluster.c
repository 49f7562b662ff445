// Nodes on a model of their log, in orders of events that a seed seldom finds.
#include <stdio.h>

#include "protocol/cluster/cluster.h"
#include "protocol/replication/peer_message.h"
#include "tests/support/cluster_rig.h"
#include "tests/unit/hub_fixture.h"

enum { NODES = 3, OVER_A_MINUTE_MS = 65000 };

static ClusterRig *cluster;
static RigNode *nodes;
static Buffer warnings;

static void note_warning(void *self, const char *message) {
    (void)self;
    buffer_text(&warnings, message);
}

// The first node owns "main". `peer` is a client of the second, and `other` of the first.
static int start_nodes(void **state) {
    (void)state;
    cluster = cluster_rig_create(&DEFAULT_LIMITS, NULL, 1);
    nodes = cluster->nodes;
    for (RigNode *node = nodes; node < nodes + NODES; node++) {
        node->rig->warn = note_warning;
        node_start(node);
        cluster_rig_run(cluster, 500);
    }
    peer_connect(&peer, nodes[1].rig);
    peer_connect(&other, nodes[0].rig);
    return 0;
}

static int stop_nodes(void **state) {
    (void)state;
    peer_disconnect(&peer);
    peer_disconnect(&other);
    cluster_rig_destroy(cluster);
    buffer_free(&warnings);
    return 0;
}

static const char *ask(Peer *caller, const char *method, const char *params) {
    peer_request(caller, method, params);
    cluster_rig_run(cluster, 200);
    return buffer_string(&caller->inbox);
}

static bool is_peer_message(const Packet *packet, PeerMessageKind kind) {
    return packet->kind == PACKET_PEER && packet->bytes.size &&
           ((const PeerMessageHead *)packet->bytes.bytes)->kind == kind;
}

static void lose_updates(Packet *packet) {
    if (is_peer_message(packet, PEER_UPDATE)) packet->bytes.size = 0;
}

static void lose_heartbeats(Packet *packet) {
    if (is_peer_message(packet, PEER_NODE)) packet->bytes.size = 0;
}

static void lose_news_of_the_first(Packet *packet) {
    if (packet->from != 0) return;
    if (is_peer_message(packet, PEER_ENTRY)) packet->bytes.size = 0;
    lose_heartbeats(packet);
}

static void change_scripts(RigNode *node) {
    cluster_set_code(hub_services(node->rig->hub)->cluster, 1, 1, 2);
    node->rig->is_woken = true;
}

TEST(news_of_a_world_that_comes_after_its_tombstone_has_gone_does_not_last) {
    ask(&other, "node.drain", "{\"node\":\"n1\"}");
    nodes[1].is_paused = true;
    assert_holds(ask(&other, "world.create", "{\"world\":\"brief\"}"), "\"result\"");
    vector_each (packet, &cluster->packets) {
        if (is_peer_message(packet, PEER_ENTRY)) packet->due_ns += 80 * SECOND_NS;
    }
    cluster_rig_run(cluster, 4000);
    assert_holds(ask(&other, "world.drop", "{\"world\":\"brief\"}"), "\"result\"");
    cluster_rig_run(cluster, OVER_A_MINUTE_MS);
    nodes[1].is_paused = false;
    cluster_rig_run(cluster, 25000);
    assert_null(strstr(ask(&peer, "node.list", "{}"), "brief"));
    assert_holds(ask(&peer, "world.create", "{\"world\":\"brief\"}"), "\"result\"");
}

TEST(an_owner_of_ephemeral_entities_is_told_of_a_move_that_its_node_has_slept_through) {
    assert_holds(ask(&peer, "entity.spawn", "{\"ephemeral\":true}"), "\"result\"");
    cluster_rig_run(cluster, 1000);
    node_silence(&nodes[0]);
    cluster->appends_to_go = 1; // Whoever claims "main" is paused at that.
    nodes[2].is_paused = true;
    cluster_rig_run(cluster, 10000);
    assert_ptr_equal(cluster->trapped, &nodes[1]);
    nodes[2].is_paused = false;
    cluster_rig_run(cluster, OVER_A_MINUTE_MS);
    nodes[1].is_paused = false;
    cluster_rig_run(cluster, 2000);
    assert_holds(buffer_string(&peer.inbox), "ephemeral entities are gone");
}

TEST(a_node_that_its_owner_had_given_up_still_shows_a_connection_its_writes) {
    ask(&peer, "stream.subscribe", "{\"query\":\"*\"}");
    for (size_t left = 20; left--;) ask(&peer, "entity.spawn", "{}");
    nodes[1].is_cut_off = true;
    cluster_rig_run(cluster, 12000);
    nodes[1].is_cut_off = false;
    size_t answered = 0;
    for (size_t turn = 0; turn < 30; turn++) {
        cluster->tamper = turn < 10 ? lose_updates : NULL;
        char spawn[64], get[64];
        snprintf(spawn, sizeof spawn, "{\"components\":{\"Name\":\"e%zu\"}}", turn);
        snprintf(get, sizeof get, "{\"entity\":\"e%zu\"}", turn);
        peer_request(&peer, "entity.spawn", spawn);
        const char *replies = ask(&peer, "entity.get", get);
        if (strstr(replies, "Unavailable")) continue;
        assert_holds(replies, "\"components\"");
        answered++;
    }
    assert_true(answered > 10);
}

TEST(nodes_that_cannot_hear_each_other_say_so_and_lose_nothing) {
    assert_holds(ask(&other, "entity.spawn", "{}"), "\"result\"");
    cluster->tamper = lose_heartbeats;
    node_start(&nodes[NODES]);
    cluster_rig_run(cluster, 20000);
    assert_holds(buffer_string(&warnings), "a node that this one never hears is taking worlds");
    cluster->tamper = NULL;
    cluster_rig_run(cluster, 5000);
    assert_holds(ask(&peer, "query.count", "{\"query\":\"*\"}"), "\"count\":1");
}

TEST(a_claim_does_not_overlook_new_code_that_its_node_has_not_heard_of) {
    size_t answered = 0;
    for (uint64_t ms = 1500; ms < 2500; ms += 25) { // Towards the moment when the others claim it.
        start_nodes(NULL);
        cluster->tamper = lose_news_of_the_first;
        cluster_rig_run(cluster, ms);
        bool has_lost = strstr(buffer_string(&warnings), "fallen silent");
        change_scripts(&nodes[0]);
        peer_request(&other, "entity.spawn", "{}");
        cluster_rig_run(cluster, 20);
        node_silence(&nodes[0]);
        if (!has_lost && strstr(buffer_string(&other.inbox), "\"result\"")) {
            cluster_rig_run(cluster, 5000);
            assert_holds(ask(&peer, "node.list", "{}"), "worldctl node adopt");
            answered++;
        }
        stop_nodes(NULL);
    }
    assert_true(answered > 10);
}

TEST(an_adoption_goes_on_when_its_claims_take_more_than_a_second) {
    change_scripts(&nodes[0]);
    cluster_rig_run(cluster, 100);
    node_silence(&nodes[0]);
    cluster_rig_run(cluster, 5000);
    peer_request(&peer, "node.adopt", "{\"node\":\"n1\"}");
    cluster->is_log_down = true;
    cluster_rig_run(cluster, 1300);
    cluster->is_log_down = false;
    cluster_rig_run(cluster, 3000);
    assert_holds(buffer_string(&peer.inbox), "\"worlds\":[\"main\"]");
}

TEST(a_world_whose_last_record_is_missing_says_so_and_does_not_open) {
    assert_holds(ask(&other, "entity.spawn", "{}"), "\"result\"");
    node_silence(&nodes[0]);
    cluster->appends_to_go = 1; // Whoever claims "main" is paused at that.
    cluster_rig_run(cluster, 10000);
    ModelMessage *last = &vector_last(&cluster->log.messages);
    while (last->is_entry) last--;
    last->deleted_ns = 0;
    cluster->trapped->is_paused = false;
    cluster->trapped = NULL;
    cluster_rig_run(cluster, 10000);
    assert_holds(buffer_string(&warnings), "JetStream lacks some of its records");
    assert_holds(ask(&peer, "node.list", "{}"), "it did not open");
}

TEST(a_drained_node_takes_a_world_back_if_no_other_is_left) {
    node_silence(&nodes[1]);
    node_silence(&nodes[2]);
    assert_holds(ask(&other, "node.drain", "{\"node\":\"n0\"}"), "\"worlds\":[]");
    cluster_rig_run(cluster, 4000);
    assert_holds(ask(&other, "entity.spawn", "{}"), "\"result\"");
}

TEST(a_token_that_its_owner_accepts_just_before_a_move_is_not_called_unknown) {
    size_t admitted = 0;
    for (uint64_t order = 0; order < 40; order++) { // Of the owner's turns.
        char token[80], params[128];
        start_nodes(NULL);
        ask(&other, "entity.spawn", "{\"components\":{\"Name\":\"hero\"}}");
        const char *issued = ask(&other, "auth.issue", "{\"entity\":\"hero\",\"stored\":true}");
        assert_int_equal(sscanf(strstr(issued, "player-"), "%79[^\"]", token), 1);
        snprintf(params, sizeof params, "{\"token\":\"%s\"}", token);
        nodes[0].is_busy = true;
        ask(&peer, "auth.login", params);
        cluster_set_draining(hub_services(nodes[0].rig->hub)->cluster, true);
        cluster_rig_run(cluster, 200);
        cluster->seed += order;
        nodes[0].is_busy = false;
        cluster_rig_run(cluster, 1000);
        bool is_admitted = strstr(buffer_string(&peer.inbox), "\"result\"");
        if (!is_admitted) assert_holds(buffer_string(&peer.inbox), "Unavailable");
        admitted += is_admitted;
        stop_nodes(NULL);
    }
    assert_true(admitted > 0);
}

#define WITH_NODES(name) cmocka_unit_test_setup_teardown(name, start_nodes, stop_nodes)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_NODES(news_of_a_world_that_comes_after_its_tombstone_has_gone_does_not_last),
        WITH_NODES(
            an_owner_of_ephemeral_entities_is_told_of_a_move_that_its_node_has_slept_through),
        WITH_NODES(a_node_that_its_owner_had_given_up_still_shows_a_connection_its_writes),
        WITH_NODES(nodes_that_cannot_hear_each_other_say_so_and_lose_nothing),
        cmocka_unit_test(a_claim_does_not_overlook_new_code_that_its_node_has_not_heard_of),
        WITH_NODES(an_adoption_goes_on_when_its_claims_take_more_than_a_second),
        WITH_NODES(a_world_whose_last_record_is_missing_says_so_and_does_not_open),
        WITH_NODES(a_drained_node_takes_a_world_back_if_no_other_is_left),
        cmocka_unit_test(a_token_that_its_owner_accepts_just_before_a_move_is_not_called_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
