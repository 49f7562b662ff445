#include "tests/support/cluster_rig.h"

#include <stdio.h>

#define MILLISECOND_NS (SECOND_NS / 1000)

enum { THE_LOG = MAX_NODES, MAX_TURNS_AT_ONCE = 200000 };

static uint64_t draw(ClusterRig *cluster, uint64_t bound) {
    return hash_mix(++cluster->seed, 4) % bound;
}

static bool is_unlucky(ClusterRig *cluster) {
    return draw(cluster, 1000) < cluster->trouble;
}

static size_t place_of(const RigNode *node) {
    return (size_t)(node - node->cluster->nodes);
}

// The network.

static bool is_cut_off(const ClusterRig *cluster, size_t place) {
    return place != THE_LOG && cluster->nodes[place].is_cut_off;
}

// Mostly short, and at times longer than a node waits.
static uint64_t draw_delay_ns(ClusterRig *cluster) {
    return draw(cluster, (4 * SECOND_NS) >> draw(cluster, 8));
}

static void send_packet(ClusterRig *cluster, Packet packet, const Buffer *bytes) {
    if (is_cut_off(cluster, packet.from) || is_cut_off(cluster, packet.to) || is_unlucky(cluster))
        return;
    uint64_t *last_ns = &cluster->last_due_ns[packet.from][packet.to];
    packet.due_ns = cluster->now_ns + draw(cluster, 3 * MILLISECOND_NS);
    if (is_unlucky(cluster)) packet.due_ns += draw_delay_ns(cluster);
    // A request may be held up inside JetStream, while later ones pass.
    if (packet.kind != PACKET_REQUEST) *last_ns = packet.due_ns = MAX(packet.due_ns, *last_ns);
    if (bytes) buffer_append(&packet.bytes, bytes->bytes, bytes->size);
    vector_push(&cluster->packets, packet);
}

// To every other node if `to` is zero.
static void post(void *self, uint64_t to, Buffer message) {
    RigNode *node = self;
    for (size_t place = 0; place < MAX_NODES && node->id; place++) {
        uint64_t id = node->cluster->nodes[place].id;
        if (id && id != node->id && (!to || id == to))
            send_packet(node->cluster, (Packet){PACKET_PEER, place_of(node), place, id}, &message);
    }
    buffer_free(&message);
}

static void broadcast(void *self, Buffer message) {
    post(self, 0, message);
}

static void send_request(void *self, uint64_t ticket, const LogRequest *request) {
    RigNode *node = self;
    Packet packet = {PACKET_REQUEST, place_of(node), THE_LOG, node->id, 0, {ticket}, *request};
    packet.request.bytes = (Buffer){0};
    if (node->id) send_packet(node->cluster, packet, &request->bytes);
}

static size_t most_bytes(void *self) {
    return ((const RigNode *)self)->cluster->most_bytes;
}

// The log.

typedef struct Asker {
    ClusterRig *cluster;
    const Packet *packet;
} Asker;

static void send_answer(void *self, LogAnswer answer, const Buffer *bytes) {
    const Asker *asker = self;
    if (is_unlucky(asker->cluster)) {
        answer = (LogAnswer){answer.ticket, LOG_FAILED};
        bytes = NULL;
    }
    Packet packet = {PACKET_ANSWER, THE_LOG, asker->packet->from, asker->packet->run, 0, answer};
    if (answer.ticket) send_packet(asker->cluster, packet, bytes);
}

static void count_append(ClusterRig *cluster, const Packet *packet) {
    RigNode *writer = &cluster->nodes[packet->from];
    bool counts =
        packet->request.is_entry || strcmp(packet->request.world, cluster->trap_world) == 0;
    if (!counts || !cluster->appends_to_go || writer->id != packet->run) return;
    if (--cluster->appends_to_go) return;
    writer->is_paused = true;
    cluster->trapped = writer;
}

static void serve(ClusterRig *cluster, const Packet *packet) {
    Asker asker = {cluster, packet};
    if (cluster->is_log_down) {
        if (draw(cluster, 2))
            send_answer(&asker, (LogAnswer){packet->answer.ticket, LOG_FAILED}, NULL);
        return;
    }
    bool is_behind = cluster->trouble && draw(cluster, 4) == 0;
    ModelVisit visit = {packet->answer.ticket, cluster->now_ns, .answer = send_answer, &asker};
    visit.lag_ns = is_behind ? draw_delay_ns(cluster) * 3 / 4 : 0;
    visit.most_records = draw(cluster, 4) ? LOG_BATCH_MESSAGES : 1 + draw(cluster, 8);
    LogRequest request = packet->request;
    request.bytes = packet->bytes;
    uint64_t before = cluster->log.last_sequence;
    model_log_serve(&cluster->log, &request, &visit);
    if (cluster->log.last_sequence != before) count_append(cluster, packet);
}

// Nodes.

void node_start(RigNode *node) {
    char name[8];
    snprintf(name, sizeof name, "n%zu", place_of(node));
    node->id = draw(node->cluster, UINT64_MAX) | 1;
    node->is_paused = false;
    node->rig->now_ns = node->cluster->now_ns + node->ahead_ns;
    rig_start_node(node->rig, (ReplicationTransport){node, NULL, post},
                   (LogTransport){node, send_request, broadcast, most_bytes}, node->id, name);
}

void node_silence(RigNode *node) {
    node->id = 0;
}

static bool is_running(const RigNode *node) {
    return node->id && !node->is_paused;
}

static void hand_over(RigNode *node, Packet *packet) {
    Hub *hub = node->rig->hub;
    if (node->cluster->tamper) node->cluster->tamper(packet);
    const char *bytes = buffer_string(&packet->bytes);
    if (packet->kind == PACKET_PEER) {
        hub_receive_from_peer(hub, bytes, packet->bytes.size);
    } else {
        cluster_take_answer(hub_services(hub)->cluster, &packet->answer, bytes, packet->bytes.size);
    }
    node->rig->is_woken = true;
}

static bool must_wait(const ClusterRig *cluster, const Packet *packet) {
    const RigNode *node = &cluster->nodes[packet->to % MAX_NODES];
    return packet->to != THE_LOG && node->is_paused && node->id == packet->run;
}

// Of the oldest packet for that place, if one is due.
static bool deliver(ClusterRig *cluster, size_t to) {
    vector_each (each, &cluster->packets) {
        if (each->to != to || each->due_ns > cluster->now_ns || must_wait(cluster, each)) continue;
        Packet packet = *each;
        vector_erase(&cluster->packets, (size_t)(each - cluster->packets.items), 1);
        if (to == THE_LOG) {
            serve(cluster, &packet);
        } else if (cluster->nodes[to].id == packet.run) {
            hand_over(&cluster->nodes[to], &packet);
        }
        buffer_free(&packet.bytes);
        return true;
    }
    return false;
}

// As the daemon's: only if it was woken, or is due.
static bool run_loop(RigNode *node) {
    Rig *rig = node->rig;
    if (!rig->is_woken && rig->now_ns < node->work_ns) return false;
    rig->is_woken = false;
    uint64_t wait_ns = hub_work(rig->hub);
    node->work_ns = rig->now_ns + MAX(wait_ns, MILLISECOND_NS);
    return true;
}

// False if it had nothing to do.
static bool run_turn(ClusterRig *cluster, size_t place) {
    if (place == THE_LOG || !is_running(&cluster->nodes[place])) return deliver(cluster, place);
    RigNode *node = &cluster->nodes[place];
    uint64_t choice = draw(cluster, UINT64_MAX);
    node->rig->now_ns = cluster->now_ns + node->ahead_ns;
    for (uint64_t tried = 0; tried < 3; tried++) {
        uint64_t kind = (choice % 3 + tried) % 3;
        if (kind == 0   ? deliver(cluster, place)
            : kind == 1 ? run_loop(node)
                        : !node->is_busy && hub_run_turn(node->rig->hub, choice / 3))
            return true;
    }
    return false;
}

// Until nothing is left to do at this time; or in trouble, at times only part of the way.
static void run_turns(ClusterRig *cluster) {
    size_t turns = 0;
    for (bool worked = true; worked && !cluster->trapped && !is_unlucky(cluster);) {
        assert(++turns < MAX_TURNS_AT_ONCE);
        worked = false;
        for (size_t first = draw(cluster, THE_LOG + 1), step = 0; step <= THE_LOG; step++)
            worked |= run_turn(cluster, (first + step) % (THE_LOG + 1));
    }
}

static uint64_t find_next_ns(const ClusterRig *cluster) {
    uint64_t next_ns = cluster->now_ns + cluster->step_ns;
    vector_each (packet, &cluster->packets) {
        if (!must_wait(cluster, packet)) next_ns = MIN(next_ns, packet->due_ns);
    }
    for (const RigNode *node = cluster->nodes; node < cluster->nodes + MAX_NODES; node++) {
        if (is_running(node))
            next_ns = MIN(next_ns, node->work_ns - MIN(node->work_ns, node->ahead_ns));
    }
    return MAX(next_ns, cluster->now_ns + MILLISECOND_NS);
}

void cluster_rig_run(ClusterRig *cluster, uint64_t ms) {
    uint64_t end_ns = cluster->now_ns + ms * MILLISECOND_NS;
    cluster->trapped = NULL;
    for (run_turns(cluster); cluster->now_ns < end_ns && !cluster->trapped; run_turns(cluster))
        cluster->now_ns = MIN(find_next_ns(cluster), end_ns);
}

ClusterRig *cluster_rig_create(const Limits *limits, const ScriptEngine *engine, uint64_t seed) {
    ClusterRig *cluster = memory_zeroed(1, sizeof *cluster);
    cluster->seed = seed << 32;
    cluster->now_ns = SECOND_NS;
    cluster->step_ns = 20 * MILLISECOND_NS;
    for (RigNode *node = cluster->nodes; node < cluster->nodes + MAX_NODES; node++) {
        Rig rig = {.limits = *limits, .engine = engine, .draws = draw(cluster, UINT64_MAX / 2)};
        *node = (RigNode){memory_duplicate(&rig, sizeof rig), cluster};
    }
    return cluster;
}

void cluster_rig_add_template(ClusterRig *cluster, const char *name, const char *source) {
    for (RigNode *node = cluster->nodes; node < cluster->nodes + MAX_NODES; node++)
        rig_set_template(node->rig, name, source);
}

void cluster_rig_destroy(ClusterRig *cluster) {
    for (RigNode *node = cluster->nodes; node < cluster->nodes + MAX_NODES; node++) {
        node_silence(node);
        rig_destroy(node->rig);
    }
    vector_each (packet, &cluster->packets) buffer_free(&packet->bytes);
    vector_free(&cluster->packets);
    model_log_free(&cluster->log);
    free(cluster);
}
