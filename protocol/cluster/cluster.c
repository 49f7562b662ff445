// Joins the parts of a cluster up, and does their work on the loop.
#include <stdio.h>

#include "protocol/cluster/internal.h"

#define STUCK_NS (3 * SECOND_NS) // For an append, after which writes are refused.
#define ADOPTING_NS SECOND_NS
#define BEHIND_NS SECOND_NS // For which a call waits for an entry that its sender has.

// The hooks.

static uint64_t find_world_identity(void *self, const char *world) {
    Cluster *cluster = self;
    mutex_lock(&cluster->mutex);
    const Entry *entry = directory_find(cluster, world);
    uint64_t identity = 0;
    if (entry && directory_has(cluster, entry, entry->stored.identity))
        identity = entry->stored.identity;
    if (entry && directory_has(cluster, entry, entry->reservation.identity))
        identity = entry->reservation.identity;
    mutex_unlock(&cluster->mutex);
    return identity;
}

static wd_status reserve(void *self, const char *world, uint64_t identity, const char *template,
                         Failure *failure) {
    Cluster *cluster = self;
    mutex_lock(&cluster->mutex);
    wd_status status = directory_reserve(cluster, world, identity, template, failure);
    mutex_unlock(&cluster->mutex);
    return status;
}

static void announce(void *self, const char *world, const HostedWorld *maker) {
    Cluster *cluster = self;
    mutex_lock(&cluster->mutex);
    Entry *entry = directory_find(cluster, world);
    if (entry && maker) {
        memcpy(entry->reservation.maker.name, maker->name, sizeof maker->name);
        entry->reservation.maker.term = maker->term;
    }
    if (entry) directory_give_hint(cluster, entry, HINT_RESERVED);
    mutex_unlock(&cluster->mutex);
}

static void unreserve(void *self, const char *world, uint64_t identity) {
    Cluster *cluster = self;
    mutex_lock(&cluster->mutex);
    directory_unreserve(cluster, world, identity);
    mutex_unlock(&cluster->mutex);
}

static Confirmation *post_message(void *self, const HostedWorld *sender, const LedgerEntry *message,
                                  Confirmation *stored) {
    Cluster *cluster = self;
    mutex_lock(&cluster->mutex);
    Confirmation *received = courier_post(cluster->courier, sender, message, stored);
    mutex_unlock(&cluster->mutex);
    return received;
}

// Starting and stopping.

Cluster *cluster_create(const ClusterSetup *setup) {
    Cluster *cluster = memory_zeroed(1, sizeof *cluster);
    cluster->setup = *setup;
    cluster->platform = setup->services->platform;
    cluster->hooks = (ClusterHooks){cluster,  setup->storage, find_world_identity, reserve,
                                    announce, unreserve,      post_message};
    cluster->seed = platform_random(cluster->platform);
    cluster->requests = (Requests){cluster->platform, setup->log};
    cluster->measured_ns = cluster_now_ns(cluster);
    cluster->self = nodes_ensure(cluster, setup->id);
    NodeReport *report = &cluster->self->report;
    snprintf(report->name, WORLD_NAME_SIZE, "%s", setup->name);
    report->most_worlds = setup->services->limits->worlds;
    cluster->is_starting = true;
    cluster->courier = courier_create(cluster);
    watch_init(cluster);
    return cluster;
}

const ClusterHooks *cluster_hooks(Cluster *cluster) {
    return &cluster->hooks;
}

void cluster_offer_main(Cluster *cluster, Commit *commit) {
    cluster->main = commit;
}

void cluster_leave(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    cluster->is_leaving = true;
    nodes_set_state(cluster, NODE_DRAINING);
    mutex_unlock(&cluster->mutex);
}

bool cluster_owns_any(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    bool owns_any = cluster->tenures.count || cluster->births.count;
    mutex_unlock(&cluster->mutex);
    return owns_any;
}

bool cluster_has_left(Cluster *cluster) {
    return !cluster->is_connected || !cluster_owns_any(cluster);
}

void cluster_stop(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    if (!cluster->is_stopped) {
        nodes_set_state(cluster, NODE_GONE);
        cluster->is_stopped = true;
        tenures_stop(cluster);
        births_stop(cluster);
        map_each (place, &cluster->entries) claims_cancel(cluster, place->pointer);
        copies_stop(cluster);
        courier_stop(cluster->courier);
        if (cluster->main) commit_destroy(cluster->main);
        cluster->is_starting = cluster->is_connected = false;
        watch_stop(cluster);
        sweep_stop(cluster);
        directory_note_change(cluster);
    }
    mutex_unlock(&cluster->mutex);
}

void cluster_destroy(Cluster *cluster) {
    if (!cluster) return;
    cluster_stop(cluster);
    courier_destroy(cluster->courier);
    nodes_free(cluster);
    directory_free(cluster);
    requests_free(&cluster->requests);
    free(cluster);
}

// The store.

// A world's companions stand just before it in the queue.
static void take_commits(Cluster *cluster) {
    Commits commits = {0};
    storage_take(cluster->setup.storage, &commits);
    for (size_t first = 0, size = 0; first < commits.count; first += size) {
        size = commits.items[first]->group_size;
        Commit *commit = commits.items[first + size - 1];
        for (size_t place = first; place < first + size - 1; place++)
            vector_push(&commit->companions, commits.items[place]);
        commit->kind == COMMIT_CREATE ? births_add(cluster, commit)
                                      : tenure_add_commit(cluster, commit);
    }
    vector_free(&commits);
}

void cluster_describe_trouble(const Cluster *cluster, char *text, size_t size) {
    const char *problem = cluster->requests.problem;
    snprintf(text, size, "%s%s%.180s%s",
             cluster->is_connected ? "JetStream is not taking writes"
                                   : "this node cannot reach JetStream",
             *problem ? " (" : "", problem, *problem ? ")" : "");
}

static uint64_t follow_trouble(Cluster *cluster, uint64_t now_ns) {
    uint64_t oldest_ns = requests_oldest_ns(&cluster->requests);
    uint64_t stuck_ns = oldest_ns == NEVER ? NEVER : oldest_ns + STUCK_NS;
    bool has_failed = now_ns >= MIN(stuck_ns, cluster->watch.contact_ns + NO_CONTACT_NS);
    if (has_failed && !cluster->has_failed) {
        wd_error cause = {WD_UNAVAILABLE};
        Commits commits = {0};
        cluster_describe_trouble(cluster, cause.message, sizeof cause.message);
        tenures_list_commits(cluster, &commits);
        births_list_commits(cluster, &commits);
        storage_fail_with(cluster->setup.storage, &commits, &cause,
                          "this may or may not have happened");
        platform_warn(cluster->platform, "%s; writes are refused meanwhile", cause.message);
        vector_free(&commits);
    } else if (!has_failed && cluster->has_failed) {
        storage_recover(cluster->setup.storage);
        *cluster->requests.problem = '\0';
        platform_warn(cluster->platform, "JetStream takes this node's writes again");
    }
    cluster->has_failed = has_failed;
    if (cluster->is_starting && (has_failed || cluster->self->report.state != NODE_STARTING)) {
        cluster->is_starting = false;
        directory_note_change(cluster);
    }
    return has_failed ? NEVER : stuck_ns;
}

// The loop.

uint64_t cluster_work(Cluster *cluster, bool *owners_changed) {
    // In this order, since each may leave work for the later ones.
    static uint64_t (*const parts[])(Cluster *, uint64_t) = {
        watch_work,  nodes_work, directory_work, tenures_work,
        copies_work, sweep_work, follow_trouble};
    mutex_lock(&cluster->mutex);
    uint64_t now_ns = cluster_now_ns(cluster), next_ns = NEVER;
    nodes_follow_templates(cluster);
    if (!cluster->is_stopped) take_commits(cluster);
    for (size_t place = 0; place < COUNT_OF(parts) && !cluster->is_stopped; place++) {
        uint64_t due_ns = parts[place](cluster, now_ns);
        next_ns = MIN(next_ns, due_ns);
    }
    uint64_t request_ns = requests_work(&cluster->requests, cluster_now_ns(cluster));
    *owners_changed = cluster->owners_changed;
    cluster->owners_changed = false;
    mutex_unlock(&cluster->mutex);
    return MIN(next_ns, request_ns);
}

static void receive(Cluster *cluster, PeerMessage *message) {
    switch (message->head.kind) {
    case PEER_NODE: nodes_receive(cluster, message); break;
    case PEER_ENTRY:
    case PEER_HINT: directory_receive(cluster, message); break;
    case PEER_MESSAGES:
    case PEER_RECEIVED: courier_receive(cluster->courier, message); break;
    case PEER_UPDATE:
    case PEER_REPLY:
    case PEER_HEARTBEAT: copies_receive(cluster, message); break;
    default: break;
    }
}

void cluster_receive(Cluster *cluster, PeerMessage *message) {
    if (message->head.from == cluster->setup.id) return;
    mutex_lock(&cluster->mutex);
    if (!cluster->is_stopped) receive(cluster, message);
    mutex_unlock(&cluster->mutex);
}

void cluster_take_answer(Cluster *cluster, const LogAnswer *answer, const void *bytes,
                         size_t size) {
    mutex_lock(&cluster->mutex);
    requests_take_answer(&cluster->requests, answer, reader_of(bytes, size));
    mutex_unlock(&cluster->mutex);
}

static Welcome find_welcome(Cluster *cluster, const WorldAddress *address, uint64_t waited_ns) {
    const Entry *entry = directory_find(cluster, address->name);
    if (entry && tenure_is_open(entry->tenure)) return WELCOME_NOW;
    if (waited_ns < BEHIND_NS && address->term > (entry ? entry->term : 0) &&
        address->term > cluster->watch.cursor) {
        if (cluster->is_connected) confirmation_release(watch_sync(cluster));
        return WELCOME_LATER;
    }
    PlaceState place = directory_place(cluster, entry).state;
    if (place == PLACE_NONE || place == PLACE_CLOSING) return WELCOME_NOW; // For its error.
    bool is_coming = place == PLACE_SOON && entry->stored.owner == cluster->setup.id &&
                     entry->hint != HINT_MOVING;
    return is_coming ? WELCOME_LATER : WELCOME_NEVER;
}

Welcome cluster_welcome(Cluster *cluster, const WorldAddress *address, uint64_t came_ns) {
    if (!*address->name) return WELCOME_NOW;
    mutex_lock(&cluster->mutex);
    Welcome welcome = find_welcome(cluster, address, cluster_now_ns(cluster) - came_ns);
    mutex_unlock(&cluster->mutex);
    return welcome;
}

// For people.

const char *cluster_name(const Cluster *cluster) {
    return cluster->self->report.name;
}

bool cluster_is_starting(const Cluster *cluster) {
    return cluster->is_starting;
}

bool cluster_is_connected(const Cluster *cluster) {
    return cluster->is_connected;
}

ReplicationStatus cluster_status(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    uint64_t now_ns = cluster_now_ns(cluster), since_ns = requests_oldest_ns(&cluster->requests);
    if (!cluster->is_connected) since_ns = MIN(since_ns, cluster->watch.contact_ns);
    ReplicationStatus status = {"node", cluster->self->report.state == NODE_READY,
                                cluster->is_connected && !cluster->has_failed,
                                (double)(now_ns - MIN(since_ns, now_ns)) / 1e6};
    if (!status.connected) cluster_describe_trouble(cluster, status.error, sizeof status.error);
    mutex_unlock(&cluster->mutex);
    return status;
}

void cluster_set_draining(Cluster *cluster, bool is_draining) {
    mutex_lock(&cluster->mutex);
    if (!cluster->is_leaving && cluster->self->report.state != NODE_STARTING)
        nodes_set_state(cluster, is_draining ? NODE_DRAINING : NODE_READY);
    mutex_unlock(&cluster->mutex);
}

void cluster_adopt(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    cluster->adopts_until_ns = cluster_now_ns(cluster) + ADOPTING_NS;
    map_each (place, &cluster->entries) ((Entry *)place->pointer)->retry_ns = 0;
    cluster->scan_ns = 0;
    mutex_unlock(&cluster->mutex);
    platform_wake_loop(cluster->platform);
}

bool cluster_is_moving(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    bool is_moving = cluster_now_ns(cluster) < cluster->adopts_until_ns || cluster->claim_count ||
                     cluster->unsettled.count || tenures_are_moving(cluster);
    mutex_unlock(&cluster->mutex);
    return is_moving;
}
