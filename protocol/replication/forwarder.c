#include "protocol/replication/forwarder.h"

#define ROSTER_NS SECOND_NS
#define HURRIED_ROSTER_NS (SECOND_NS / 10)
#define WRITER_GONE_NS (3 * SECOND_NS)
#define PATIENCE_NS (5 * SECOND_NS) // For a call, since the last word of it.

// A connection that the writer knows of, and its call if it has one.
typedef struct RosterEntry {
    Caller caller;
    bool has_ephemeral;
    uint64_t serial, writer, heard_ns;
    Outcome outcome;
    bool is_settled;
} RosterEntry;

// Lock it before the follower or an outbox.
struct Forwarder {
    const Platform *platform;
    Follower *follower;
    ReplicationTransport transport;
    uint64_t id;

    Mutex mutex; // Guards the rest. Messages are posted with it held, so they keep their order.
    Map roster;  // By the ids of connections.
    Map calls;   // The entries whose calls are not settled, by serial.
    uint64_t last_serial;
    bool roster_changed;
    uint64_t roster_ns, writer, heartbeat_ns;
    uint64_t peer_epoch; // From the last heartbeat; zero before any.
    // The oldest update that the writer has told of and that is not applied yet.
    uint64_t awaited_number, awaited_since_ns;
};

Forwarder *forwarder_create(const Platform *platform, Follower *follower,
                            ReplicationTransport transport, uint64_t id) {
    return memory_duplicate(
        &(Forwarder){platform, follower, transport, id, .heartbeat_ns = platform_now_ns(platform)},
        sizeof(Forwarder));
}

void forwarder_destroy(Forwarder *self) {
    if (!self) return;
    assert(!self->roster.count && !self->calls.count);
    map_free(&self->roster);
    map_free(&self->calls);
    free(self);
}

// A new writer counts as reachable until its first heartbeat is overdue.
static bool has_writer(const Forwarder *self) {
    return self->writer && platform_now_ns(self->platform) - self->heartbeat_ns < WRITER_GONE_NS;
}

// The roster.

static void put_caller(Buffer *out, Caller caller) {
    put_u64(out, caller.id);
    put_u64(out, caller.player_key);
}

static void send_roster(Forwarder *self, const Map *roster) {
    Buffer out = peer_message_begin(PEER_ROSTER, self->id);
    put_u32(&out, follower_status(self->follower).is_lost);
    put_u32(&out, roster->count);
    map_each (each, roster) put_caller(&out, ((const RosterEntry *)each->pointer)->caller);
    self->transport.post(self->transport.self, self->writer, out);
    self->roster_changed = false;
    self->roster_ns = platform_now_ns(self->platform);
}

void forwarder_say_goodbye(Forwarder *self) {
    mutex_lock(&self->mutex);
    if (self->writer) send_roster(self, &(Map){0});
    mutex_unlock(&self->mutex);
}

static RosterEntry *enlist(Forwarder *self, Caller caller) {
    MapEntry *place = map_ensure(&self->roster, caller.id);
    if (!place->pointer) place->pointer = memory_zeroed(1, sizeof(RosterEntry));
    RosterEntry *entry = place->pointer;
    entry->caller = caller;
    return entry;
}

void forwarder_enlist(Forwarder *self, Caller caller) {
    mutex_lock(&self->mutex);
    enlist(self, caller);
    if (has_writer(self)) {
        Buffer out = peer_message_begin(PEER_LOGIN, self->id);
        put_caller(&out, caller);
        self->transport.post(self->transport.self, self->writer, out);
    }
    self->roster_changed = true;
    mutex_unlock(&self->mutex);
    platform_wake_loop(self->platform);
}

void forwarder_forget(Forwarder *self, uint64_t id) {
    mutex_lock(&self->mutex);
    RosterEntry *entry = map_get_pointer(&self->roster, id);
    if (entry) {
        map_remove(&self->roster, id);
        if (entry->serial) map_remove(&self->calls, entry->serial);
        buffer_free(&entry->outcome.reply);
        free(entry);
        self->roster_changed = true;
        platform_wake_loop(self->platform);
    }
    mutex_unlock(&self->mutex);
}

// The writer has let their ephemeral entities go, and a client knows of that only by being cut off.
static void cut_owners(const Forwarder *self) {
    map_each (each, &self->roster) {
        const RosterEntry *entry = each->pointer;
        if (entry->has_ephemeral)
            outbox_cut(entry->caller.outbox, "its ephemeral entities are gone");
    }
}

// Calls.

bool forwarder_send(Forwarder *self, Caller caller, const Policy *policy, const Buffer *request,
                    bool has_ephemeral) {
    Buffer out = peer_message_begin(PEER_REQUEST, self->id);
    size_t serial_place = out.size;
    if (caller.player_key) policy = &STRANGER_POLICY; // The writer has the token.
    put_u64(&out, 0);
    put_caller(&out, caller);
    put_u32(&out, policy->role);
    put_u32(&out, caller.lasting);
    put_optional_names(&out, policy->worlds);
    put_optional_names(&out, policy->sees.components);
    put_list(&out, request->bytes, request->size, 1);

    mutex_lock(&self->mutex);
    bool is_sent = has_writer(self);
    if (is_sent) {
        RosterEntry *entry = enlist(self, caller);
        *entry = (RosterEntry){caller, entry->has_ephemeral || has_ephemeral, ++self->last_serial,
                               self->writer, platform_now_ns(self->platform)};
        map_add(&self->calls, entry->serial, 0)->pointer = entry;
        memcpy(out.bytes + serial_place, &entry->serial, sizeof entry->serial);
        self->transport.post(self->transport.self, self->writer, out);
    }
    mutex_unlock(&self->mutex);
    if (!is_sent) buffer_free(&out);
    return is_sent;
}

bool forwarder_take_outcome(Forwarder *self, uint64_t id, Outcome *outcome) {
    mutex_lock(&self->mutex);
    RosterEntry *entry = map_get_pointer(&self->roster, id);
    bool is_settled = entry->is_settled;
    if (is_settled) {
        *outcome = entry->outcome;
        entry->outcome = (Outcome){0};
    }
    mutex_unlock(&self->mutex);
    return is_settled;
}

static void read_reply(Forwarder *self, Reader *in) {
    uint64_t serial = take_u64(in), number = take_u64(in);
    size_t size = 0;
    const char *text = take_list(in, 1, &size);
    RosterEntry *entry = serial ? map_get_pointer(&self->calls, serial) : NULL;
    if (!entry || entry->outcome.reply.size) return;
    buffer_append(&entry->outcome.reply, text, size);
    entry->outcome.number = number;
    entry->heard_ns = platform_now_ns(self->platform);
}

static void read_heartbeat(Forwarder *self, Reader *in) {
    uint64_t number = take_u64(in), peer_epoch = take_u64(in),
             now_ns = platform_now_ns(self->platform);
    if (self->peer_epoch && peer_epoch != self->peer_epoch) cut_owners(self);
    self->peer_epoch = peer_epoch;
    self->heartbeat_ns = now_ns;
    if (position_reaches(follower_status(self->follower).applied, self->writer,
                         self->awaited_number)) {
        self->awaited_number = number;
        self->awaited_since_ns = now_ns;
    }
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        RosterEntry *entry = map_get_pointer(&self->calls, take_u64(in));
        if (entry) entry->heard_ns = now_ns;
    }
}

void forwarder_receive(Forwarder *self, PeerMessage *message) {
    mutex_lock(&self->mutex);
    if (message->head.kind == PEER_REPLY) read_reply(self, &message->in);
    if (message->head.kind == PEER_HEARTBEAT && message->head.from == self->writer)
        read_heartbeat(self, &message->in);
    mutex_unlock(&self->mutex);
}

// False if it has to wait.
static bool settle(const Forwarder *self, RosterEntry *entry, FeedPosition queued,
                   uint64_t now_ns) {
    static const wd_error unanswered = {
        WD_UNAVAILABLE, "the writer did not answer, so this may or may not have happened"};
    static const wd_error unseen = {
        WD_UNAVAILABLE, "the writer answered, but its feed has not brought what it did"};
    Outcome *outcome = &entry->outcome;
    if (!outcome->reply.size || !position_reaches(queued, entry->writer, outcome->number)) {
        if (entry->writer == self->writer && now_ns - entry->heard_ns <= PATIENCE_NS) return false;
        outcome->error = outcome->reply.size ? &unseen : &unanswered;
    }
    entry->is_settled = true;
    entry->caller.waiter->wake(entry->caller.waiter);
    return true;
}

uint64_t forwarder_work(Forwarder *self) {
    FollowerStatus feed = follower_status(self->follower);
    mutex_lock(&self->mutex);
    uint64_t now_ns = platform_now_ns(self->platform);
    if (feed.has_seen_end && feed.queued.writer != self->writer) {
        self->writer = feed.queued.writer;
        self->heartbeat_ns = now_ns;
        self->awaited_number = self->peer_epoch = 0;
        cut_owners(self);
        send_roster(self, &self->roster);
    }

    VECTOR(uint64_t) settled = {0};
    map_each (call, &self->calls) {
        if (settle(self, call->pointer, feed.queued, now_ns)) vector_push(&settled, call->key);
    }
    vector_each (serial, &settled) map_remove(&self->calls, *serial);
    vector_free(&settled);

    uint64_t wait_ns = self->roster_changed || !has_writer(self) ? HURRIED_ROSTER_NS : ROSTER_NS;
    if (self->writer && now_ns >= self->roster_ns + wait_ns) send_roster(self, &self->roster);
    uint64_t next_ns = self->writer ? self->roster_ns + wait_ns : NEVER;
    mutex_unlock(&self->mutex);
    return next_ns;
}

ReplicationStatus forwarder_status(Forwarder *self) {
    FeedPosition applied = follower_status(self->follower).applied;
    mutex_lock(&self->mutex);
    bool is_connected = has_writer(self);
    uint64_t now_ns = platform_now_ns(self->platform),
             since_ns = is_connected ? now_ns : self->heartbeat_ns;
    if (self->awaited_number && !position_reaches(applied, self->writer, self->awaited_number)) {
        since_ns = self->awaited_since_ns;
    }
    mutex_unlock(&self->mutex);
    return (ReplicationStatus){"replica", follower_is_ready(self->follower), is_connected,
                               (double)(now_ns - since_ns) / 1e6};
}
