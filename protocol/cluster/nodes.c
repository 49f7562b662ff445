// Which nodes are alive, and which of them should get a world.
//
// While a node reaches JetStream it broadcasts a PEER_NODE twice a second: its NodeReport, and a
// list of the u64 digests of its templates.
#include <math.h>
#include <openssl/sha.h>

#include "protocol/cluster/internal.h"
#include "protocol/world/templates.h"

#define HEARTBEAT_NS (SECOND_NS / 2)
#define MEETING_NS (SECOND_NS / 4) // In which the others answer a new node's first heartbeat.
#define FORGET_NS (60 * SECOND_NS)
#define MUCH_BUSIER 0.4 // Of a node's workers.

Node *nodes_find(const Cluster *cluster, uint64_t id) {
    vector_each (node, &cluster->nodes) {
        if ((*node)->id == id) return *node;
    }
    return NULL;
}

Node *nodes_ensure(Cluster *cluster, uint64_t id) {
    Node *node = nodes_find(cluster, id);
    if (node) return node;
    node = memory_duplicate(&(Node){id, .heard_ns = cluster_now_ns(cluster)}, sizeof *node);
    vector_push(&cluster->nodes, node);
    return node;
}

void nodes_tell(Cluster *cluster, Buffer message) {
    vector_each (node, &cluster->nodes) {
        if (*node == cluster->self || !node_is_alive(*node) || cluster->is_stopped) continue;
        Buffer copy = {0};
        buffer_append(&copy, message.bytes, message.size);
        cluster_post(cluster, (*node)->id, copy);
    }
    buffer_free(&message);
}

// Code.

uint64_t code_digest(uint64_t before, const void *bytes, size_t size) {
    uint64_t words[1 + SHA256_DIGEST_LENGTH / sizeof(uint64_t)] = {before};
    uint64_t digest[SHA256_DIGEST_LENGTH / sizeof(uint64_t)];
    SHA256(bytes, size, (unsigned char *)&words[1]);
    SHA256((const unsigned char *)words, sizeof words, (unsigned char *)digest);
    return digest[0] | 1;
}

static uint64_t template_digest(const char *name, const char *source) {
    return code_digest(code_digest(0, name, strlen(name)), source, strlen(source));
}

static void add_template(void *cluster, const char *name, const char *source) {
    Cluster *self = cluster;
    vector_push(&self->self->templates, template_digest(name, source));
    vector_push(&self->template_names, memory_duplicate_text(name));
}

static void note_new_code(Cluster *cluster) {
    tenures_reconsider(cluster);
    cluster->heartbeat_ns = cluster->scan_ns = 0;
}

void nodes_follow_templates(Cluster *cluster) {
    Templates *templates = cluster->setup.services->templates;
    uint64_t version = templates_version(templates);
    if (version == cluster->templates_version) return;
    cluster->templates_version = version;
    cluster->self->templates.count = 0;
    names_free(&cluster->template_names);
    templates_each(templates, add_template, cluster);
    note_new_code(cluster);
}

void cluster_set_code(Cluster *cluster, uint64_t modules, uint64_t script_names, uint64_t scripts) {
    mutex_lock(&cluster->mutex);
    cluster->self->report.modules = modules;
    cluster->self->report.main_modules = code_digest(modules, &scripts, sizeof scripts);
    cluster->self->report.failed_main_modules =
        code_digest(~modules, &script_names, sizeof script_names);
    Entry *main = directory_find(cluster, DEFAULT_WORLD);
    if (main) main->retry_ns = 0;
    note_new_code(cluster);
    mutex_unlock(&cluster->mutex);
}

static uint64_t modules_for(const Node *node, const char *world) {
    return strcmp(world, DEFAULT_WORLD) == 0 ? node->report.main_modules : node->report.modules;
}

bool nodes_own_code(const Cluster *cluster, const char *world, const char *template,
                    WorldCode *code) {
    *code = (WorldCode){modules_for(cluster->self, world)};
    for (size_t place = 0; place < cluster->template_names.count; place++) {
        if (strcmp(cluster->template_names.items[place], template) == 0)
            code->template = cluster->self->templates.items[place];
    }
    return code->template || !*template;
}

bool node_can_run(const Node *node, const char *world, WorldCode code) {
    bool has_template = !code.template;
    vector_each (template, &node->templates) has_template |= *template == code.template;
    return node_is_alive(node) && node->report.state != NODE_STARTING && has_template &&
           (code.modules == modules_for(node, world) ||
            code.modules == node->report.failed_main_modules);
}

bool node_can_take(const Node *node, const char *world, WorldCode code) {
    return node->report.state == NODE_READY && node_can_run(node, world, code);
}

static bool has_room_for(const Node *node, const char *world, WorldCode code) {
    return node_can_take(node, world, code) && node->world_count < node->report.most_worlds;
}

Node *nodes_pick(const Cluster *cluster, const char *world, WorldCode code) {
    double least_load = INFINITY;
    Node *best = NULL;
    vector_each (node, &cluster->nodes) {
        if (has_room_for(*node, world, code)) least_load = MIN(least_load, (*node)->report.load);
    }
    vector_each (node, &cluster->nodes) {
        if (!has_room_for(*node, world, code) || (*node)->report.load > least_load + MUCH_BUSIER)
            continue;
        if (!best || (*node)->world_count < best->world_count) best = *node;
    }
    return best;
}

// Heartbeats.

static void measure(Cluster *cluster, uint64_t now_ns) {
    NodeReport *report = &cluster->self->report;
    SchedulerLoad load = scheduler_load(cluster->setup.scheduler);
    uint64_t oldest_ns = MIN(requests_oldest_ns(&cluster->requests), now_ns);
    report->lag_ms = (double)(now_ns - oldest_ns) / 1e6;
    report->connections = cluster->setup.services->usage->connections;
    report->copies = cluster->copies.count;
    if (now_ns < cluster->measured_ns + HEARTBEAT_NS) return;
    double busy = (double)(load.busy_ns - cluster->busy_ns) /
                  (double)((now_ns - cluster->measured_ns) * MAX(load.workers, 1));
    report->load = 0.75 * report->load + 0.25 * MIN(busy, 1);
    cluster->busy_ns = load.busy_ns;
    cluster->measured_ns = now_ns;
}

static void send_heartbeat(Cluster *cluster) {
    const Node *self = cluster->self;
    Buffer out = peer_message_begin(PEER_NODE, self->id);
    buffer_append(&out, &self->report, sizeof self->report);
    put_list(&out, self->templates.items, self->templates.count, sizeof(uint64_t));
    cluster->setup.log.broadcast(cluster->setup.log.self, out);
}

void nodes_set_state(Cluster *cluster, NodeState state) {
    cluster->self->report.state = state;
    if (cluster->is_connected) send_heartbeat(cluster);
    tenures_reconsider(cluster);
    cluster->scan_ns = 0;
    platform_wake_loop(cluster->platform);
}

static void note_silent(Cluster *cluster, Node *node, uint64_t now_ns) {
    if (node->report.state != NODE_GONE && *node->report.name) {
        platform_warn(cluster->platform, "the node \"%s\" has fallen silent, with %zu %s",
                      node->report.name, node->world_count,
                      node->world_count == 1 ? "world" : "worlds");
    }
    node->silent_ns = now_ns;
    cluster->scan_ns = 0;
    directory_note_change(cluster);
}

void nodes_note_claim(Cluster *cluster, uint64_t id) {
    Node *node = nodes_find(cluster, id);
    if (!node || node_is_alive(node) || node->report.state == NODE_GONE) return;
    if (!*node->report.name) {
        platform_warn(cluster->platform,
                      "a node that this one never hears is taking worlds; run the same release on "
                      "all nodes, and let them use all of the feed's subjects");
    }
    node->heard_ns = cluster_now_ns(cluster);
    node->silent_ns = 0;
}

void nodes_receive(Cluster *cluster, PeerMessage *message) {
    NodeReport report;
    size_t count = 0;
    take_into(&message->in, &report, sizeof report);
    const char *templates = take_list(&message->in, sizeof(uint64_t), &count);
    if (!require(&message->in, memchr(report.name, 0, WORLD_NAME_SIZE) &&
                                   node_name_valid(report.name) && report.state <= NODE_GONE &&
                                   isfinite(report.load) && isfinite(report.lag_ms)))
        return;
    Node *node = nodes_ensure(cluster, message->head.from);
    bool is_new = !*node->report.name || node->silent_ns;
    if (is_new) cluster->heartbeat_ns = 0;
    if (is_new || report.state != node->report.state) {
        cluster->scan_ns = 0;
        directory_note_change(cluster);
    }
    node->report = report;
    node->heard_ns = cluster_now_ns(cluster);
    node->silent_ns = 0;
    vector_reserve(&node->templates, count);
    memcpy(node->templates.items, templates, count * sizeof(uint64_t));
    node->templates.count = count;
    if (report.state == NODE_GONE) note_silent(cluster, node, node->heard_ns);
}

static void free_node(Node *node) {
    vector_free(&node->templates);
    free(node);
}

// Its link is needed until the directory has settled the worlds that it has lost.
static bool is_long_gone(const Cluster *cluster, const Node *node, uint64_t now_ns) {
    return now_ns >= node->silent_ns + FORGET_NS && !node->world_count && !cluster->unsettled.count;
}

// Silence counts only while this node is sure that it would have heard.
static uint64_t listen(Cluster *cluster, uint64_t now_ns) {
    uint64_t next_ns = NEVER;
    for (size_t place = cluster->nodes.count; place--;) {
        Node *node = cluster->nodes.items[place];
        uint64_t end_ns = MAX(node->heard_ns, cluster->connected_ns) + SILENT_NS;
        if (node == cluster->self || !cluster->is_connected) continue;
        if (!node->silent_ns && now_ns >= end_ns) note_silent(cluster, node, now_ns);
        if (!node->silent_ns) {
            next_ns = MIN(next_ns, end_ns);
        } else if (is_long_gone(cluster, node, now_ns) && link_destroy(node->link)) {
            vector_erase(&cluster->nodes, place, 1);
            free_node(node);
        }
    }
    return next_ns;
}

static void become_ready(Cluster *cluster) {
    nodes_set_state(cluster, NODE_READY);
    Commit *main = cluster->main;
    cluster->main = NULL;
    if (!main) return;
    uint64_t identity = identity_made_by(main);
    if (directory_reserve(cluster, DEFAULT_WORLD, identity, "", &(Failure){0}) == WD_OK) {
        births_add(cluster, main);
    } else {
        commit_destroy(main);
    }
}

uint64_t nodes_work(Cluster *cluster, uint64_t now_ns) {
    uint64_t next_ns = listen(cluster, now_ns);
    if (now_ns >= cluster->heartbeat_ns) {
        measure(cluster, now_ns);
        if (cluster->is_connected) send_heartbeat(cluster);
        // A node that could take one of its worlds may have come.
        if (cluster->self->report.state == NODE_DRAINING) tenures_reconsider(cluster);
        cluster->heartbeat_ns = now_ns + HEARTBEAT_NS;
    }
    if (cluster->self->report.state == NODE_STARTING && cluster->is_connected) {
        uint64_t ready_ns = cluster->connected_ns + MEETING_NS;
        now_ns >= ready_ns ? become_ready(cluster) : (void)(next_ns = MIN(next_ns, ready_ns));
    }
    return MIN(next_ns, cluster->heartbeat_ns);
}

bool node_name_valid(const char *name) {
    size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:");
    return length >= 1 && length < WORLD_NAME_SIZE && !name[length];
}

void nodes_free(Cluster *cluster) {
    vector_each (node, &cluster->nodes) {
        link_destroy((*node)->link);
        free_node(*node);
    }
    vector_free(&cluster->nodes);
    names_free(&cluster->template_names);
}
