// Taking over a world that has no owner, and deciding on a tentative one that its maker has left.
//
// A claim looks at the world's last message, and appends an entry right behind it. That fails if
// anybody else has written meanwhile, so several nodes may safely try at once.
#include "protocol/cluster/internal.h"

#define FAVOURITE_NS (SECOND_NS * 3 / 2) // For which one node alone tries.

typedef enum ClaimKind { CLAIM_NOTHING, CLAIM_OWN, CLAIM_BIRTH, CLAIM_DROP } ClaimKind;

struct Claim {
    WorldLog log;
    Cluster *cluster;
    Entry *entry;
    ClaimKind kind;
    bool is_decided; // By its maker's owner, so it stands whatever claims_consider thinks.
    bool is_takeover;
    uint64_t term, sequence; // Of the entry that it replaces.
    OwnerEntry stored;
};

static Claim *claim_of(WorldLog *log) {
    return CONTAINER_OF(log, Claim, log);
}

void claims_cancel(Cluster *cluster, Entry *entry) {
    if (!entry->claim) return;
    world_log_free(&entry->claim->log);
    free(entry->claim);
    entry->claim = NULL;
    cluster->claim_count--;
}

static void finish(WorldLog *log, bool is_ours) {
    Claim *claim = claim_of(log);
    Cluster *cluster = claim->cluster;
    if (is_ours && claim->is_takeover) cluster->self->report.takeovers++;
    directory_publish(cluster, &log->last);
    claims_cancel(cluster, claim->entry);
}

static void set_entry(WorldLog *log, bool is_ours) {
    is_ours ? world_log_set_entry(log, claim_of(log)->stored, true, finish) : finish(log, false);
}

static void on_entry(WorldLog *log, bool unused) {
    (void)unused;
    set_entry(log, log->last.sequence == claim_of(log)->sequence);
}

static void on_look(WorldLog *log, bool unused) {
    (void)unused;
    Claim *claim = claim_of(log);
    world_log_follow_last(log);
    // An owner's tombstone is in its own term.
    if (log->term != claim->term || log->last.entry.state == ENTRY_DROPPED) {
        finish(log, false);
    } else if (claim->kind == CLAIM_DROP) {
        world_log_append_drop(log, set_entry);
    } else if (claim->kind == CLAIM_OWN && log->last.sequence != claim->sequence) {
        world_log_look_at_entry(log, on_entry); // The owner may have named other code meanwhile.
    } else {
        set_entry(log, true);
    }
}

static void start(Cluster *cluster, Entry *entry, ClaimKind kind) {
    Claim *claim = entry->claim = memory_allocate(sizeof *claim);
    uint64_t owner = entry->stored.owner;
    *claim = (Claim){.cluster = cluster,
                     entry,
                     kind,
                     .is_takeover = kind == CLAIM_OWN && owner && owner != cluster->setup.id,
                     .term = entry->term,
                     entry->sequence,
                     entry->stored};
    claim->stored.state = kind == CLAIM_DROP ? ENTRY_DROPPED : ENTRY_LIVE;
    claim->stored.owner = kind == CLAIM_OWN ? cluster->setup.id : 0;
    cluster->claim_count++;
    world_log_init(&claim->log, &cluster->requests, entry->name, cluster->setup.id);
    world_log_look(&claim->log, on_look);
}

void claims_decide(Cluster *cluster, Entry *entry, bool exists) {
    if (entry->claim && entry->claim->is_decided) return;
    claims_cancel(cluster, entry);
    start(cluster, entry, exists ? CLAIM_BIRTH : CLAIM_DROP);
    entry->claim->is_decided = true;
}

// Whether the node that wrote the entry, or that it names, will do no more about it.
static bool is_deserted(const Cluster *cluster, const Entry *entry) {
    if (entry->stored.owner != cluster->setup.id)
        return !node_is_alive(nodes_find(cluster, entry->stored.owner));
    if (!entry_is_live(entry)) return !entry->birth_count;
    return !entry->tenure && entry->term <= entry->spent_term;
}

bool entry_is_unowned(const Cluster *cluster, const Entry *entry) {
    return entry_is_live(entry) && is_deserted(cluster, entry);
}

// Whether its maker's commit can never follow. If it may have, that world's next owner decides.
static bool is_stillborn(const Cluster *cluster, const Entry *entry) {
    if (!*entry->stored.maker) return is_deserted(cluster, entry);
    const Entry *maker = directory_find(cluster, entry->stored.maker);
    if (!maker || !entry_is_live(maker)) return entry->sequence <= cluster->watch.synced_cursor;
    return tenure_is_open(maker->tenure) && maker->spent_term > entry->stored.maker_term;
}

// Each node works out the same one, and the worlds of a dead node are spread over all.
static bool is_favourite(const Cluster *cluster, const Entry *entry) {
    uint64_t own = hash_mix(entry->stored.identity, cluster->setup.id);
    vector_each (node, &cluster->nodes) {
        if (node_can_take(*node, entry->name, entry->stored.code) &&
            hash_mix(entry->stored.identity, (*node)->id) > own)
            return false;
    }
    return true;
}

// A node that drains still takes a world which would otherwise stand still.
static bool is_last_resort(const Cluster *cluster, const Entry *entry) {
    vector_each (node, &cluster->nodes) {
        if (node_can_take(*node, entry->name, entry->stored.code)) return false;
    }
    return node_can_run(cluster->self, entry->name, entry->stored.code);
}

static bool should_take(const Cluster *cluster, const Entry *entry, uint64_t now_ns) {
    const Node *owner = nodes_find(cluster, entry->stored.owner);
    if (cluster->is_leaving || now_ns < entry->retry_ns) return false;
    if (owner == cluster->self || entry->is_adopted) return true;
    if (!node_can_take(cluster->self, entry->name, entry->stored.code) &&
        !is_last_resort(cluster, entry))
        return false;
    // After an outage an owner that was silent before gets its time again.
    if (owner && owner->report.state != NODE_GONE && now_ns < cluster->connected_ns + SILENT_NS)
        return false;
    uint64_t since_ns = MAX(entry->changed_ns, owner ? owner->silent_ns : 0);
    return is_favourite(cluster, entry) || now_ns >= since_ns + FAVOURITE_NS;
}

bool claims_consider(Cluster *cluster, Entry *entry, uint64_t now_ns) {
    bool is_tentative = entry->stored.state == ENTRY_TENTATIVE;
    bool is_unowned = entry_is_unowned(cluster, entry);
    bool adopts = now_ns < cluster->adopts_until_ns && now_ns >= entry->retry_ns;
    entry->is_adopted = is_unowned && (entry->is_adopted || adopts);
    ClaimKind kind = !cluster->is_connected                              ? CLAIM_NOTHING
                     : is_tentative && is_stillborn(cluster, entry)      ? CLAIM_DROP
                     : is_unowned && should_take(cluster, entry, now_ns) ? CLAIM_OWN
                                                                         : CLAIM_NOTHING;
    const Claim *claim = entry->claim;
    if (claim && (claim->term != entry->term || (!claim->is_decided && claim->kind != kind))) {
        // The directory may hear of a claim before its own answer comes.
        cluster->self->report.takeovers +=
            claim->is_takeover && entry->stored.owner == cluster->setup.id;
        claims_cancel(cluster, entry);
    }
    if (kind && !entry->claim) start(cluster, entry, kind);
    return is_unowned || (is_tentative && now_ns >= entry->changed_ns + SECOND_NS);
}
