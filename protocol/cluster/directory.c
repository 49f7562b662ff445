// Which worlds there are, and whose. Each node has all entries, from two sources: it watches the
// log (watch.c), and whoever writes one tells the others at once. Sequences say which is later.
//
// PEER_ENTRY is the u64 sequence and the entry's message. PEER_HINT is a HintMessage.
#include <stdio.h>

#include "protocol/cluster/internal.h"

#define CHANGE_NS (SECOND_NS / 10) // Those who wait for a change look again this often.
#define RESERVED_NS (10 * SECOND_NS)
#define MOVING_NS (3 * SECOND_NS)
#define SCAN_NS (5 * SECOND_NS)
#define HURRIED_SCAN_NS (SECOND_NS / 4)

typedef struct HintMessage {
    WorldAddress address; // Of that, the name and the term.
    uint64_t hint;
    uint64_t identity, node; // The rest is a reservation's.
    WorldAddress maker;
} HintMessage;

Entry *directory_find(const Cluster *cluster, const char *world) {
    const Map *map = &cluster->entries;
    for (const MapEntry *place = map_find(map, hash_text(cluster->seed, world)); place;
         place = map_next(map, place)) {
        if (strcmp(((const Entry *)place->pointer)->name, world) == 0) return place->pointer;
    }
    return NULL;
}

Entry *directory_ensure(Cluster *cluster, const char *world) {
    Entry *entry = directory_find(cluster, world);
    if (entry) return entry;
    entry = memory_zeroed(1, sizeof *entry);
    snprintf(entry->name, sizeof entry->name, "%s", world);
    return map_add(&cluster->entries, hash_text(cluster->seed, world), 0)->pointer = entry;
}

void directory_note_change(Cluster *cluster) {
    if (cluster->change) confirmation_settle(cluster->change, NULL);
    confirmation_release(cluster->change);
    cluster->change = NULL;
}

void directory_count_at(Entry *entry, Node *node) {
    if (entry->counted_at) entry->counted_at->world_count--;
    if (node) node->world_count++;
    entry->counted_at = node;
}

void directory_unsettle(Cluster *cluster, Entry *entry) {
    uint64_t node = entry->reservation.identity ? entry->reservation.node
                    : entry_is_live(entry)      ? entry->stored.owner
                                                : 0;
    directory_count_at(entry, node ? nodes_ensure(cluster, node) : NULL);
    if (entry->is_unsettled) return;
    entry->is_unsettled = true;
    vector_push(&cluster->unsettled, entry);
    platform_wake_loop(cluster->platform);
}

static void set_stored(Cluster *cluster, Entry *entry, const LogMessage *message) {
    const OwnerEntry *stored = &message->entry;
    if (entry->stored.state == ENTRY_TENTATIVE) vector_remove(&cluster->tentative, entry);
    if (stored->state == ENTRY_TENTATIVE) {
        vector_push(&cluster->tentative, entry);
        nodes_ensure(cluster, stored->owner);
    }
    if (stored->state == ENTRY_DROPPED) sweep_add(cluster, entry->name, message->sequence);
    if (stored->state != ENTRY_TENTATIVE && stored->identity == entry->reservation.identity)
        entry->reservation = (Reservation){0};
    if (message->head.term != entry->term || stored->state != ENTRY_LIVE) {
        entry->hint = HINT_NONE;
        entry->changed_ns = cluster_now_ns(cluster);
    }
    if (stored->state == ENTRY_LIVE && message->part.sender == stored->owner)
        nodes_note_claim(cluster, stored->owner);
    if (stored->identity != entry->stored.identity) entry->retry_ns = 0;
    entry->stored = *stored;
    entry->sequence = message->sequence;
    entry->term = message->head.term;
    entry->told_ns = stored->state ? cluster_now_ns(cluster) : 0;
    directory_unsettle(cluster, entry);
}

Entry *directory_merge(Cluster *cluster, const LogMessage *message) {
    Entry *entry = directory_ensure(cluster, message->entry.world);
    entry->seen_reading = cluster->watch.reading;
    if (message->sequence > entry->sequence) set_stored(cluster, entry, message);
    return entry;
}

void directory_forget(Cluster *cluster, Entry *entry) {
    set_stored(cluster, entry, &(LogMessage){entry->sequence});
}

// One from before the cursor is known, or was replaced by a tombstone that has been forgotten.
// While all are read again, that reading alone says which of the old ones are left.
static void merge_news(Cluster *cluster, const LogMessage *message) {
    const Watch *watch = &cluster->watch;
    if (message->sequence > MAX(watch->cursor, watch->is_rereading ? watch->target : 0))
        directory_merge(cluster, message);
}

void directory_publish(Cluster *cluster, const LogMessage *message) {
    if (!message->entry.state) return;
    Buffer out = peer_message_begin(PEER_ENTRY, cluster->setup.id);
    put_u64(&out, message->sequence);
    buffer_append(&out, &message->head, sizeof message->head);
    buffer_append(&out, &message->part, sizeof message->part);
    buffer_append(&out, &message->entry, sizeof message->entry);
    nodes_tell(cluster, out);
    merge_news(cluster, message);
}

// Hints.

void directory_give_hint(Cluster *cluster, Entry *entry, Hint hint) {
    HintMessage message = {{.term = entry->term},
                           hint,
                           entry->reservation.identity,
                           entry->reservation.node,
                           entry->reservation.maker};
    memcpy(message.address.name, entry->name, sizeof entry->name);
    Buffer out = peer_message_begin(PEER_HINT, cluster->setup.id);
    buffer_append(&out, &message, sizeof message);
    nodes_tell(cluster, out);
    if (hint >= HINT_RESERVED) return;
    entry->hint = hint;
    entry->changed_ns = cluster_now_ns(cluster);
}

static void take_hint(Cluster *cluster, uint64_t from, Reader *in) {
    HintMessage message = {take_address(in)};
    message.hint = take_u64(in);
    message.identity = take_u64(in);
    message.node = take_u64(in);
    message.maker = take_address(in);
    if (!require(in, *message.address.name)) return;
    Entry *entry = directory_ensure(cluster, message.address.name);
    Reservation *reservation = &entry->reservation;
    uint64_t now_ns = cluster_now_ns(cluster);
    if (message.hint < HINT_RESERVED && message.address.term == entry->term) {
        entry->hint = (Hint)message.hint;
        entry->changed_ns = now_ns;
    } else if (message.hint == HINT_RESERVED && reservation->until_ns != NEVER &&
               message.identity != entry->stored.identity) {
        *reservation = (Reservation){message.identity, message.node, now_ns + RESERVED_NS, from,
                                     message.maker};
        nodes_ensure(cluster, from);
        entry->changed_ns = now_ns;
    } else if (message.hint == HINT_UNRESERVED && message.identity == reservation->identity) {
        *reservation = (Reservation){0};
    }
    directory_unsettle(cluster, entry);
}

void directory_receive(Cluster *cluster, PeerMessage *message) {
    LogMessage news;
    if (message->head.kind == PEER_HINT) {
        take_hint(cluster, message->head.from, &message->in);
        return;
    }
    uint64_t sequence = take_u64(&message->in);
    if (log_message_read(&news, sequence, message->in) && news.head.kind == LOG_ENTRY)
        merge_news(cluster, &news);
}

// Asking.

// Once its maker has moved on, or its node has gone, only the log can tell of the world.
static bool is_reserved(const Cluster *cluster, const Entry *entry) {
    const Reservation *reservation = &entry->reservation;
    if (!reservation->identity) return false;
    const Entry *maker = directory_find(cluster, reservation->maker.name);
    return reservation->until_ns > cluster_now_ns(cluster) &&
           node_is_alive(nodes_find(cluster, reservation->from)) &&
           (!maker || maker->term <= reservation->maker.term);
}

static bool is_stored(const Entry *entry) {
    return entry_is_live(entry) || entry->stored.state == ENTRY_TENTATIVE;
}

bool directory_has(const Cluster *cluster, const Entry *entry, uint64_t identity) {
    return entry && ((is_stored(entry) && entry->stored.identity == identity) ||
                     (is_reserved(cluster, entry) && entry->reservation.identity == identity));
}

WorldPlace directory_place(const Cluster *cluster, const Entry *entry) {
    if (!entry || (!is_stored(entry) && !is_reserved(cluster, entry))) return (WorldPlace){0};
    uint64_t now_ns = cluster_now_ns(cluster), since_ns = entry->changed_ns;
    if (entry->hint == HINT_CLOSING && !is_reserved(cluster, entry))
        return (WorldPlace){PLACE_CLOSING};
    const Node *owner = entry_is_live(entry) ? nodes_find(cluster, entry->stored.owner) : NULL;
    bool is_leaving = entry->hint == HINT_CLOSING ||
                      (entry->hint == HINT_MOVING && now_ns < since_ns + MOVING_NS);
    if (node_is_alive(owner) && *owner->report.name && owner != cluster->self && !is_leaving)
        return (WorldPlace){PLACE_THERE, owner->id, entry->term};
    if (owner) since_ns = MAX(since_ns, owner->silent_ns);
    // Its tenure may have ended a moment ago, and the directory not know who has it now.
    bool is_soon = entry->is_unsettled || tenure_is_open(entry->tenure) ||
                   now_ns < MAX(since_ns, cluster->connected_ns) + WAIT_FOR_WORLD_NS;
    return (WorldPlace){is_soon && cluster->is_connected ? PLACE_SOON : PLACE_STUCK,
                        .is_unborn = !entry_is_live(entry) || is_reserved(cluster, entry)};
}

// Names for new worlds.

wd_status directory_reserve(Cluster *cluster, const char *world, uint64_t identity,
                            const char *template, Failure *failure) {
    WorldPlace place = directory_place(cluster, directory_find(cluster, world));
    if (place.state == PLACE_STUCK && place.is_unborn)
        return fail(failure, NULL, WD_UNAVAILABLE, "a world \"%s\" is still being made", world);
    if (place.state != PLACE_NONE)
        return fail(failure, NULL, WD_WORLD_EXISTS, "there is a world \"%s\" already", world);
    WorldCode code;
    nodes_own_code(cluster, world, template, &code);
    const Node *node = nodes_pick(cluster, world, code);
    if (!node && node_can_take(cluster->self, world, code)) {
        return fail(failure, NULL, WD_LIMIT_EXCEEDED,
                    "each node that could run this world has all that it takes (--max-worlds)");
    }
    if (!node) {
        return fail(failure, NULL, WD_UNAVAILABLE,
                    "no node that has this one's modules and templates is taking worlds");
    }
    Entry *entry = directory_ensure(cluster, world);
    entry->reservation = (Reservation){identity, node->id, NEVER, cluster->setup.id, .code = code};
    entry->changed_ns = cluster_now_ns(cluster);
    directory_unsettle(cluster, entry);
    return WD_OK;
}

void directory_unreserve(Cluster *cluster, const char *world, uint64_t identity) {
    Entry *entry = directory_find(cluster, world);
    if (!entry || entry->reservation.identity != identity) return;
    directory_give_hint(cluster, entry, HINT_UNRESERVED);
    entry->reservation = (Reservation){0};
    directory_unsettle(cluster, entry);
}

// The loop.

static void settle(Cluster *cluster, uint64_t now_ns) {
    if (!cluster->unsettled.count) return;
    while (cluster->unsettled.count) {
        Entry *entry = vector_pop(&cluster->unsettled);
        entry->is_unsettled = false;
        tenure_settle(cluster, entry);
        copies_settle(cluster, entry);
        if (claims_consider(cluster, entry, now_ns))
            cluster->scan_ns = MIN(cluster->scan_ns, now_ns + HURRIED_SCAN_NS);
    }
    directory_note_change(cluster);
}

static bool is_needless(const Cluster *cluster, const Entry *entry) {
    return !is_stored(entry) &&
           (!entry->stored.state || entry->sequence <= cluster->watch.cursor) &&
           !entry->reservation.identity && !entry->is_unsettled && !entry->tenure &&
           !entry->claim && !entry->copy && !entry->birth_count;
}

static void scan(Cluster *cluster, uint64_t now_ns) {
    Entries needless = {0};
    bool is_hurried = false;
    map_each (place, &cluster->entries) {
        Entry *entry = place->pointer;
        if (entry->reservation.identity && !is_reserved(cluster, entry)) {
            entry->reservation = (Reservation){0};
            directory_unsettle(cluster, entry);
        }
        watch_check(cluster, entry);
        is_hurried |= claims_consider(cluster, entry, now_ns);
        if (is_needless(cluster, entry)) vector_push(&needless, entry);
    }
    vector_each (entry, &needless) {
        map_remove_pair(&cluster->entries, hash_text(cluster->seed, (*entry)->name),
                        (uintptr_t)*entry);
        free(*entry);
    }
    vector_free(&needless);
    cluster->scan_ns = now_ns + (is_hurried ? HURRIED_SCAN_NS : SCAN_NS);
}

uint64_t directory_work(Cluster *cluster, uint64_t now_ns) {
    settle(cluster, now_ns);
    if (now_ns >= cluster->scan_ns) scan(cluster, now_ns);
    if (now_ns >= cluster->change_ns) directory_note_change(cluster);
    return cluster->change ? MIN(cluster->change_ns, cluster->scan_ns) : cluster->scan_ns;
}

void directory_free(Cluster *cluster) {
    map_each (place, &cluster->entries) free(place->pointer);
    map_free(&cluster->entries);
    vector_free(&cluster->unsettled);
    vector_free(&cluster->tentative);
}

WorldPlace cluster_find(Cluster *cluster, const char *world) {
    mutex_lock(&cluster->mutex);
    WorldPlace place = directory_place(cluster, directory_find(cluster, world));
    mutex_unlock(&cluster->mutex);
    return place;
}

uint64_t cluster_find_term(Cluster *cluster, const char *world) {
    mutex_lock(&cluster->mutex);
    const Entry *entry = directory_find(cluster, world);
    uint64_t term = entry && entry_is_live(entry) ? entry->term : 0;
    mutex_unlock(&cluster->mutex);
    return term;
}

Confirmation *cluster_await_change(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    if (!cluster->change) {
        cluster->change = confirmation_create();
        cluster->change_ns = cluster_now_ns(cluster) + CHANGE_NS;
        platform_wake_loop(cluster->platform);
    }
    Confirmation *change = confirmation_retain(cluster->change);
    if (cluster->is_stopped) directory_note_change(cluster);
    mutex_unlock(&cluster->mutex);
    return change;
}
