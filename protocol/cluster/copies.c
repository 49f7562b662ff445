// This node as a replica of the others. It has a *link* to each that it calls, with a follower and
// a forwarder, and a *copy* of each of their worlds that its clients use.
//
// Every call that is forwarded for a world brings the copy's ticket, so its answer comes after the
// world's snapshot, and after what it did. A copy that is open therefore shows each write that was
// answered here, however far behind it is otherwise.
#include <stdio.h>

#include "protocol/cluster/internal.h"

#define UNUSED_NS (30 * SECOND_NS)
#define UPKEEP_NS SECOND_NS
#define HURRIED_NS (SECOND_NS / 10)
#define CONFIRM_NS (SECOND_NS / 20)

enum { CONFIRM_COUNT = 512 };

struct Link {
    Cluster *cluster;
    Node *node;
    Follower *follower;
    Forwarder *forwarder;
    bool is_down;
    uint64_t confirmed, confirmed_ns;
};

struct Copy {
    Entry *entry;
    HostedWorld *hosted;
    uint64_t identity, term; // Of the entry, when it got its ticket.
    uint64_t ticket;
    bool is_open; // It has had a snapshot...
    bool is_fed;  // ...and one since then.
    uint64_t used_ns;
};

// Copies.

static void renew(Cluster *cluster, Copy *copy) {
    copy->ticket = ++cluster->last_ticket;
    copy->term = copy->entry->term;
    copy->is_fed = false;
    cluster->follow_ns = 0;
}

static Copy *create_copy(Cluster *cluster, Entry *entry, uint64_t identity) {
    Copy *copy = entry->copy = memory_allocate(sizeof *copy);
    *copy = (Copy){entry, worlds_reserve(cluster->setup.worlds, entry->name), identity};
    vector_push(&cluster->copies, copy);
    renew(cluster, copy);
    return copy;
}

void copies_adopt(Cluster *cluster, HostedWorld *hosted) {
    if (cluster->is_stopped) return;
    Entry *entry = directory_ensure(cluster, hosted->name);
    copies_remove(cluster, entry);
    Copy *copy = create_copy(cluster, entry, hosted->identity);
    copy->is_open = true;
    // Long enough to see whether anybody uses it.
    copy->used_ns =
        cluster_now_ns(cluster) - MIN(cluster_now_ns(cluster), UNUSED_NS - 2 * UPKEEP_NS);
    cluster->owners_changed = true;
    directory_unsettle(cluster, entry);
}

void copies_remove(Cluster *cluster, Entry *entry) {
    if (!entry || !entry->copy) return;
    vector_remove(&cluster->copies, entry->copy);
    hosted_release(entry->copy->hosted);
    free(entry->copy);
    entry->copy = NULL;
}

static void ignore_outcome(void *owner, bool is_sound) {
    (void)owner;
    (void)is_sound;
}

static void close_copy(Cluster *cluster, Copy *copy, FeedChangeKind kind) {
    if (copy->is_open) {
        replica_post((FeedChange){.kind = kind, .hosted = copy->hosted, .on_done = ignore_outcome});
        tokens_revoke_world(cluster->setup.services->tokens, copy->entry->name,
                            kind == FEED_DROP ? LOGIN_WORLD_DROPPED : LOGIN_FORGOTTEN);
    }
    copies_remove(cluster, copy->entry);
}

static void follow_entry(Cluster *cluster, Entry *entry) {
    Copy *copy = entry->copy;
    if (copy && (!entry_is_live(entry) || entry->stored.identity != copy->identity)) {
        close_copy(cluster, copy, FEED_DROP);
    } else if (copy && copy->term != entry->term) {
        renew(cluster, copy);
        cluster->owners_changed = true;
    }
}

void copies_settle(Cluster *cluster, Entry *entry) {
    follow_entry(cluster, entry);
    if (entry->term == entry->settled_term) return;
    const Node *before = nodes_find(cluster, entry->settled_owner);
    if (before && before->link && entry_is_live(entry))
        forwarder_note_moved(before->link->forwarder, entry->name);
    entry->settled_term = entry->term;
    entry->settled_owner = entry_is_live(entry) ? entry->stored.owner : 0;
}

bool cluster_use_copy(Cluster *cluster, const char *world) {
    mutex_lock(&cluster->mutex);
    const Entry *entry = directory_find(cluster, world);
    bool is_kept = entry && entry->copy && entry->copy->is_open;
    if (is_kept) entry->copy->used_ns = cluster_now_ns(cluster);
    mutex_unlock(&cluster->mutex);
    return is_kept;
}

// Links.

static bool takes_change(void *self, const char *world, FeedChangeKind kind, bool is_first) {
    const Link *link = self;
    Entry *entry = directory_find(link->cluster, world);
    if (entry) follow_entry(link->cluster, entry);
    Copy *copy = entry ? entry->copy : NULL;
    if (!copy) return false;
    if (entry->stored.owner != link->node->id || (!is_first && !copy->is_fed)) {
        if (copy->is_open && !copy->is_fed)
            forwarder_note_passed_over(link->forwarder, copy->hosted, copy->ticket);
        return false;
    }
    copy->is_open = copy->is_fed = true;
    if (kind == FEED_DROP) copies_remove(link->cluster, entry);
    return true;
}

static void follow_health(Link *link) {
    const Cluster *cluster = link->cluster;
    bool is_down = !cluster->is_connected || !node_is_alive(link->node) || cluster->is_stopped;
    char error[FEED_ERROR_SIZE] = "";
    if (is_down == link->is_down) return;
    link->is_down = is_down;
    if (!cluster->is_connected) {
        cluster_describe_trouble(cluster, error, sizeof error);
    } else if (is_down) {
        snprintf(error, sizeof error, "that node has stopped or fallen silent");
    }
    forwarder_set_error(link->forwarder, error);
}

// NULL for this node, and for none.
static Link *link_to(Cluster *cluster, uint64_t id) {
    const ClusterSetup *setup = &cluster->setup;
    Node *node = nodes_find(cluster, id);
    if (!node || node == cluster->self || cluster->is_stopped) return NULL;
    if (node->link) return node->link;
    Link *link = node->link = memory_duplicate(&(Link){cluster, node}, sizeof *link);
    link->follower =
        follower_create_direct(cluster->platform, setup->worlds, setup->services->tokens, id,
                               (FeedFilter){link, takes_change});
    link->forwarder = forwarder_create(cluster->platform, link->follower, setup->peers, setup->id,
                                       node->report.name);
    follow_health(link);
    platform_wake_loop(cluster->platform);
    return link;
}

static Link *link_to_owner(Cluster *cluster, const Entry *entry) {
    return entry && entry_is_live(entry) ? link_to(cluster, entry->stored.owner) : NULL;
}

bool link_destroy(Link *link) {
    if (!link) return true;
    if (follower_status(link->follower).unapplied_bytes) return false;
    forwarder_destroy(link->forwarder);
    follower_destroy(link->follower);
    free(link);
    return true;
}

// Answers that are on their way may count on updates that were lost, so those calls fail.
static void start_over_if_lost(Link *link) {
    Cluster *cluster = link->cluster;
    if (!follower_status(link->follower).is_lost) return;
    if (!link->is_down) forwarder_set_error(link->forwarder, "a message from that node was lost");
    forwarder_work(link->forwarder);
    if (!link->is_down) forwarder_set_error(link->forwarder, "");
    vector_each (copy, &cluster->copies) {
        if ((*copy)->entry->stored.owner == link->node->id) renew(cluster, *copy);
    }
    follower_resume(link->follower);
}

void copies_receive(Cluster *cluster, PeerMessage *message) {
    const Node *node = nodes_find(cluster, message->head.from);
    Link *link = node ? node->link : NULL;
    if (!link) return;
    if (message->head.kind == PEER_UPDATE) {
        Buffer update = {0};
        buffer_append(&update, message->in.at, (size_t)(message->in.end - message->in.at));
        buffer_string(&update);
        follower_add(link->follower, &update, 0);
    } else {
        forwarder_receive(link->forwarder, message);
    }
    start_over_if_lost(link);
}

// Forwarding.

static WorldAddress address_of(const Entry *entry) {
    WorldAddress address = {.term = entry->term, .ticket = entry->copy ? entry->copy->ticket : 0};
    memcpy(address.name, entry->name, sizeof entry->name);
    return address;
}

static WorldAddress make_address(Cluster *cluster, Entry *entry, CopyWish wish) {
    follow_entry(cluster, entry);
    if (wish != COPY_IF_KEPT) {
        if (!entry->copy) create_copy(cluster, entry, entry->stored.identity);
        entry->copy->used_ns = cluster_now_ns(cluster);
    }
    WorldAddress address = address_of(entry);
    address.needs_admission = wish == COPY_IF_ADMITTED && !entry->copy->is_open;
    return address;
}

Confirmation *cluster_forward(Cluster *cluster, const Destination *to, ForwardedRequest request) {
    static const wd_error moved = {WD_UNAVAILABLE, "the world is moving; this attempt did nothing"};
    mutex_lock(&cluster->mutex);
    Entry *entry = to->world ? directory_find(cluster, to->world) : NULL;
    bool is_there = !to->world || (entry && entry_is_live(entry) && entry->term == to->term);
    Link *link = is_there ? link_to(cluster, to->node) : NULL;
    if (link && entry) request.address = make_address(cluster, entry, to->wish);
    Confirmation *answered =
        link ? forwarder_send(link->forwarder, &request) : confirmation_create();
    if (!link) confirmation_settle(answered, &moved);
    mutex_unlock(&cluster->mutex);
    return answered;
}

void cluster_forward_input(Cluster *cluster, const char *world, Caller caller,
                           const Buffer *params) {
    mutex_lock(&cluster->mutex);
    const Link *link = link_to_owner(cluster, directory_find(cluster, world));
    if (link) forwarder_send_input(link->forwarder, caller, params);
    mutex_unlock(&cluster->mutex);
}

void cluster_enlist(Cluster *cluster, const char *world, Caller caller, bool is_new) {
    mutex_lock(&cluster->mutex);
    const Entry *entry = directory_find(cluster, world);
    const Link *link = link_to_owner(cluster, entry);
    if (entry && entry->copy) entry->copy->used_ns = cluster_now_ns(cluster);
    if (link) forwarder_enlist(link->forwarder, caller, false);
    for (size_t place = 0; is_new && place < cluster->nodes.count; place++) {
        link = cluster->nodes.items[place]->link;
        if (link) forwarder_enlist(link->forwarder, caller, true);
    }
    mutex_unlock(&cluster->mutex);
}

void cluster_forget(Cluster *cluster, uint64_t connection) {
    mutex_lock(&cluster->mutex);
    vector_each (node, &cluster->nodes) {
        if ((*node)->link) forwarder_forget((*node)->link->forwarder, connection);
    }
    mutex_unlock(&cluster->mutex);
}

// The loop.

// While its owner is out of reach a copy could not be had again, so it stays.
static void close_unused(Cluster *cluster, uint64_t now_ns) {
    for (size_t place = cluster->copies.count; place--;) {
        Copy *copy = cluster->copies.items[place];
        if (hosted_status(copy->hosted).streams || hosted_count_queries(copy->hosted, 0, 0))
            copy->used_ns = now_ns;
        if (now_ns >= copy->used_ns + UNUSED_NS && !copy->entry->tenure && cluster->is_connected)
            close_copy(cluster, copy, FEED_ABANDON);
    }
}

// Asks each owner for those that wait for a snapshot, or for all. True if any do.
static bool ask_to_follow(Cluster *cluster, bool for_all) {
    Map messages = {0}; // By node.
    bool any_wait = false;
    vector_each (each, &cluster->copies) {
        const Copy *copy = *each;
        const Link *link = copy->is_open ? link_to_owner(cluster, copy->entry) : NULL;
        if (!link || link->is_down || (copy->is_fed && !for_all)) continue;
        any_wait |= !copy->is_fed;
        MapEntry *place = map_ensure(&messages, link->node->id);
        if (!place->pointer) place->pointer = memory_zeroed(1, sizeof(Buffer));
        WorldAddress address = address_of(copy->entry);
        buffer_append(place->pointer, &address, sizeof address);
    }
    map_each (place, &messages) {
        Buffer *list = place->pointer, out = peer_message_begin(PEER_FOLLOW, cluster->setup.id);
        put_list(&out, list->bytes, list->size / sizeof(WorldAddress), sizeof(WorldAddress));
        cluster_post(cluster, place->key, out);
        buffer_free(list);
        free(list);
    }
    map_free(&messages);
    return any_wait;
}

// What it has not confirmed holds its writer back, so it confirms nothing while it is far behind.
static uint64_t confirm_updates(Link *link, uint64_t now_ns, bool again) {
    FollowerStatus status = follower_status(link->follower);
    uint64_t number = status.queued.number, due_ns = link->confirmed_ns + CONFIRM_NS;
    if (status.unapplied_bytes >= MAX_UNAPPLIED_BYTES) return NEVER;
    if (!again && number == link->confirmed) return NEVER;
    if (!again && now_ns < due_ns && number - link->confirmed < CONFIRM_COUNT) return due_ns;
    Buffer out = peer_message_begin(PEER_CONFIRM, link->cluster->setup.id);
    put_u64(&out, link->confirmed = number);
    cluster_post(link->cluster, link->node->id, out);
    link->confirmed_ns = now_ns;
    return NEVER;
}

uint64_t copies_work(Cluster *cluster, uint64_t now_ns) {
    bool is_upkeep = now_ns >= cluster->copies_upkeep_ns;
    if (is_upkeep) {
        close_unused(cluster, now_ns);
        cluster->copies_upkeep_ns = now_ns + UPKEEP_NS;
        cluster->owners_changed |= cluster->copies.count > 0; // Which keeps the players' copies.
    }
    uint64_t next_ns = cluster->copies_upkeep_ns;
    vector_each (node, &cluster->nodes) {
        Link *link = (*node)->link;
        if (!link) continue;
        follow_health(link);
        start_over_if_lost(link);
        uint64_t forward_ns = forwarder_work(link->forwarder);
        uint64_t confirm_ns = confirm_updates(link, now_ns, is_upkeep);
        next_ns = MIN(next_ns, MIN(forward_ns, confirm_ns));
    }
    if (is_upkeep || now_ns >= cluster->follow_ns)
        cluster->follow_ns = ask_to_follow(cluster, is_upkeep) ? now_ns + HURRIED_NS : NEVER;
    return MIN(next_ns, cluster->follow_ns);
}

void copies_stop(Cluster *cluster) {
    while (cluster->copies.count) copies_remove(cluster, vector_last(&cluster->copies)->entry);
    vector_free(&cluster->copies);
    vector_each (node, &cluster->nodes) {
        Link *link = (*node)->link;
        if (!link) continue;
        follow_health(link);
        forwarder_work(link->forwarder);
        forwarder_say_goodbye(link->forwarder);
    }
}
