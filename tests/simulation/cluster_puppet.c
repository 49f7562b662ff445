// A cluster on strings, for cluster.py. Usage: cluster_puppet SEED MOST_BYTES TEMPLATE_SOURCE
//
// Each line of input is a command and two numbers, and may have a text. Only `wait` and `census`
// are answered: with each line that a peer has received, after its number, and then a dot. What the
// puppet itself has to say comes after the number -1. With TRACE set, warnings go to stderr.
#include <stdio.h>

#include "protocol/cluster/world_log.h"
#include "server/base/log.h"
#include "server/lua/engine.h"
#include "tests/support/cluster_rig.h"

#define LEAVE_NS (8 * SECOND_NS)

enum { MAX_PEERS = 32, LEAVING_STEP_MS = 50 };

static ClusterRig *cluster;
static const char *template_source;
static Peer peers[MAX_PEERS];
static RigNode *homes[MAX_PEERS];
static uint64_t leave_ns[MAX_NODES]; // When each stops at the latest; zero unless it is leaving.

static void trace(void *rig, const char *message) {
    size_t place = 0;
    while (cluster->nodes[place].rig != rig) place++;
    fprintf(stderr, "%.3f n%zu: %s\n", (double)cluster->now_ns / 1e9, place, message);
}

static void crash(RigNode *node) {
    peers_print(peers, MAX_PEERS);
    node_silence(node);
    for (size_t index = 0; index < MAX_PEERS; index++) {
        if (homes[index] == node) peer_disconnect(&peers[index]);
    }
    rig_crash(node->rig);
    leave_ns[node - cluster->nodes] = 0;
    printf("-1 {\"down\":%td}\n", node - cluster->nodes);
}

// True if any is still leaving.
static bool stop_those_that_left(void) {
    bool is_any_left = false;
    for (size_t place = 0; place < MAX_NODES; place++) {
        RigNode *node = &cluster->nodes[place];
        if (!leave_ns[place] || node->is_paused) continue;
        if (cluster->now_ns < leave_ns[place] &&
            !cluster_has_left(hub_services(node->rig->hub)->cluster)) {
            is_any_left = true;
            continue;
        }
        hub_stop(node->rig->hub);
        crash(node);
    }
    return is_any_left;
}

static void pass_time(uint64_t ms) {
    do {
        uint64_t step_ms = stop_those_that_left() ? MIN(ms, LEAVING_STEP_MS) : ms;
        cluster_rig_run(cluster, step_ms);
        ms -= step_ms;
    } while (ms && !cluster->trapped);
    if (cluster->trapped) printf("-1 {\"trapped\":%td}\n", cluster->trapped - cluster->nodes);
    printf("-1 {\"now\":%.3f}\n", (double)cluster->now_ns / 1e9);
}

// What each node and the log really hold.
static void take_census(void) {
    for (size_t place = 0; place < MAX_NODES; place++) {
        const Hub *hub = cluster->nodes[place].rig->hub;
        WorldList worlds = hub ? worlds_list(hub_services(hub)->worlds) : (WorldList){0};
        vector_each (each, &worlds) {
            assert(wd_world_validate((*each)->world));
            printf("-1 {\"%s\":\"%s\",\"node\":%zu,\"bytes\":%zu}\n",
                   (*each)->term ? "owns" : "copies", (*each)->name, place,
                   world_bytes((*each)->world));
        }
        world_list_free(&worlds);
    }
    vector_each (stored, &cluster->log.messages) {
        LogMessage message;
        if (stored->deleted_ns <= cluster->now_ns) continue;
        log_message_read(&message, stored->sequence,
                         reader_of(stored->bytes.bytes, stored->bytes.size));
        printf("-1 {\"logs\":\"%s\",\"kind\":%u,\"state\":%d,\"bytes\":%zu}\n", stored->world,
               message.head.kind, (int)message.entry.state, stored->bytes.size);
    }
}

static void reload(RigNode *node) {
    char *source = memory_duplicate_text(template_source);
    strstr(source, "version = 1")[strlen("version = ")] = '2';
    rig_set_template(node->rig, "bank", source);
    free(source);
}

static void obey_for_node(RigNode *node, const char *word, size_t value) {
    if (strcmp(word, "start") == 0) node_start(node);
    if (strcmp(word, "crash") == 0) crash(node);
    if (strcmp(word, "reload") == 0) reload(node);
    if (strcmp(word, "pause") == 0) node->is_paused = value;
    if (strcmp(word, "busy") == 0) node->is_busy = value;
    if (strcmp(word, "cut") == 0) node->is_cut_off = value;
    if (strcmp(word, "jump") == 0) node->ahead_ns += value * 1000000;
    if (strcmp(word, "leave") == 0) {
        cluster_leave(hub_services(node->rig->hub)->cluster);
        leave_ns[node - cluster->nodes] = cluster->now_ns + LEAVE_NS;
    }
}

static void obey(char *line) {
    const char *word = strsep(&line, " ");
    size_t number = strtoul(line, &line, 10), value = strtoul(line, &line, 10);
    const char *text = strsep(&(char *){line + 1}, "\n");
    Peer *peer = &peers[number % MAX_PEERS];
    obey_for_node(&cluster->nodes[number % MAX_NODES], word, value);
    if (strcmp(word, "open") == 0) {
        homes[number] = &cluster->nodes[value];
        peer_connect(peer, homes[number]->rig);
    }
    if (strcmp(word, "close") == 0) peer_disconnect(peer);
    if (strcmp(word, "post") == 0 && peer->session) peer_send(peer, text, strlen(text));
    if (strcmp(word, "trouble") == 0) cluster->trouble = number;
    if (strcmp(word, "outage") == 0) cluster->is_log_down = number;
    if (strcmp(word, "unfence") == 0) cluster->log.is_unfenced = true;
    if (strcmp(word, "trap") == 0) {
        cluster->appends_to_go = number;
        snprintf(cluster->trap_world, sizeof cluster->trap_world, "%s", text);
    }
    if (strcmp(word, "wait") == 0) {
        cluster->step_ns = value * 1000000;
        pass_time(number);
    } else if (strcmp(word, "census") == 0) {
        take_census();
    } else {
        return;
    }
    peers_print(peers, MAX_PEERS);
    puts(".");
    fflush(stdout);
}

int main(int count, char **arguments) {
    if (count != 4) return EXIT_FAILURE;
    log_configure(LOG_ERROR, false);
    cluster = cluster_rig_create(&DEFAULT_LIMITS, &LUA_ENGINE, strtoull(arguments[1], NULL, 10));
    cluster->most_bytes = strtoul(arguments[2], NULL, 10);
    template_source = arguments[3];
    cluster_rig_add_template(cluster, "bank", template_source);
    for (size_t place = 0; place < MAX_NODES && getenv("TRACE"); place++)
        cluster->nodes[place].rig->warn = trace;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) obey(line);
    for (size_t index = 0; index < MAX_PEERS; index++) peer_disconnect(&peers[index]);
    cluster_rig_destroy(cluster);
    free(line);
    return EXIT_SUCCESS;
}
