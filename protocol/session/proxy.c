// A proxy makes its calls in *rounds*: all that have come with the same rights go to its session
// together, so they share a commit, and their replies go back as one message.
#include "protocol/session/proxy.h"

#include "protocol/replication/feed.h"
#include "protocol/replication/window.h"
#include "protocol/world/player_inputs.h"

#define REPLICA_GONE_NS (10 * SECOND_NS)

enum { MAX_FORMER_PEERS = 4096 };
enum { MAX_QUEUED_CALLS = 4096 }; // More come only from a replica that has given up on some.

typedef struct Peer {
    uint64_t id;
    uint64_t epoch; // When it was first heard from, or heard from again after it was given up.
    Publisher *publisher;
    uint64_t heard_ns, roster_count;
    Map proxies; // By the ids of their sessions at the replica.
    Window window;
} Peer;

typedef struct QueuedCall {
    uint64_t serial, came_ns;
    WorldAddress address;
    size_t rights_size, text_size;
    char bytes[]; // Those two.
} QueuedCall;

typedef struct Proxy {
    Proxies *owner;
    Peer *peer;
    Session *session;
    uint64_t player_key;
    uint64_t roster_count; // Of the last roster that had it.
    VECTOR(QueuedCall *) calls;
    size_t round_count; // The first so many of those are under way.
    bool is_answered;
    Buffer replies; // The session writes their lines, on any thread, until then.
} Proxy;

typedef VECTOR(Proxy *) ProxyList;

struct Proxies {
    Sessions *sessions;
    const Services *services;
    ReplicationTransport transport;
    uint64_t id;
    VECTOR(Peer *) peers;
    Map last_numbers;   // Of the direct feeds of nodes that were given up, by id.
    ProxyList ready;    // They have calls, and no round.
    ProxyList answered; // Their replies wait for the publisher, or for a window.
};

Proxies *proxies_create(Sessions *sessions, ReplicationTransport transport, uint64_t id) {
    return memory_duplicate(&(Proxies){sessions, sessions->services, transport, id},
                            sizeof(Proxies));
}

static bool take_reply(void *self, const char *bytes, size_t size) {
    buffer_append(&((Proxy *)self)->replies, bytes, size);
    return true;
}

static void note_answered(void *self) {
    Proxy *proxy = self;
    proxy->is_answered = true;
    vector_push(&proxy->owner->answered, proxy);
}

// Only its replica's roster ends a proxy.
static void ignore_cut(void *self, const char *reason) {
    (void)self;
    (void)reason;
}

static void destroy_proxy(Proxy *proxy) {
    if (proxy->is_answered) vector_remove(&proxy->owner->answered, proxy);
    if (proxy->calls.count) vector_remove(&proxy->owner->ready, proxy);
    session_close(proxy->session);
    vector_each (call, &proxy->calls) free(*call);
    vector_free(&proxy->calls);
    buffer_free(&proxy->replies);
    free(proxy);
}

// A session can become a player once, and keeps what it owns then. Its token may be renewed.
static Proxy *find_proxy(Proxies *self, Peer *peer, uint64_t session, uint64_t player_key) {
    MapEntry *entry = map_ensure(&peer->proxies, session);
    Proxy *proxy = entry->pointer;
    if (!proxy) {
        proxy = entry->pointer = memory_duplicate(&(Proxy){self, peer}, sizeof *proxy);
        proxy->session = session_create(
            self->sessions, (Endpoint){proxy, take_reply, note_answered, ignore_cut, true,
                                       .publisher = peer->publisher,
                                       .connection_key = connection_key(peer->id, session)});
    }
    if (player_key) proxy->player_key = player_key;
    return proxy;
}

static Token *find_player(const Proxy *proxy) {
    return tokens_find_player(proxy->owner->services->tokens, proxy->player_key);
}

static Peer *find_peer(Proxies *self, uint64_t id) {
    const Services *services = self->services;
    vector_each (peer, &self->peers) {
        if ((*peer)->id == id) return *peer;
    }
    // One that comes back must find a gap, or it would take what it has for new updates.
    uint64_t number = map_get(&self->last_numbers, id) + 1;
    Peer peer = {id, platform_now_ns(services->platform),
                 services->publisher ? publisher_retain(services->publisher)
                                     : publisher_create_direct(services->platform, services->worlds,
                                                               services->tokens, self->transport,
                                                               self->id, id, number)};
    vector_push(&self->peers, memory_duplicate(&peer, sizeof peer));
    return vector_last(&self->peers);
}

// Ends the proxies that the replica's latest roster left out.
static void sweep(Peer *peer) {
    Map all = peer->proxies;
    peer->proxies = (Map){0};
    map_each (entry, &all) {
        Proxy *proxy = entry->pointer;
        if (proxy->roster_count == peer->roster_count) {
            map_add(&peer->proxies, entry->key, entry->value);
        } else {
            destroy_proxy(proxy);
        }
    }
    map_free(&all);
}

static void destroy_peer(Peer *peer) {
    peer->roster_count++;
    sweep(peer);
    publisher_release(peer->publisher);
    free(peer);
}

void proxies_destroy(Proxies *self) {
    if (!self) return;
    vector_each (peer, &self->peers) destroy_peer(*peer);
    vector_free(&self->peers);
    map_free(&self->last_numbers);
    vector_free(&self->ready);
    vector_free(&self->answered);
    free(self);
}

// Rounds.

static void use_rights(Proxy *proxy, const QueuedCall *call) {
    Reader in = reader_of(call->bytes, call->rights_size);
    uint32_t role = take_u32(&in), lasting = take_u32(&in);
    uint64_t key = take_u64(&in);
    Token *token = proxy->player_key ? find_player(proxy) : NULL;
    if (!proxy->player_key && role <= ROLE_ADMIN && role != ROLE_PLAYER) {
        Arena arena = {0};
        Policy policy = {.role = role, .worlds = take_optional_names(&in, &arena)};
        policy.sees.components = take_optional_names(&in, &arena);
        policy.past_seconds = take_f64(&in);
        arena_free(&arena);
        token = token_create(policy);
        if (in.damaged) token->policy.role = ROLE_NONE;
        memcpy(token->digest, &key, sizeof key);
    }
    session_act_for(proxy->session, token, lasting);
    session_offer_ticket(proxy->session, call->address.needs_admission ? call->address.ticket : 0);
}

static Welcome find_welcome(const Proxies *self, const QueuedCall *call) {
    Cluster *cluster = self->services->cluster;
    return cluster ? cluster_welcome(cluster, &call->address, call->came_ns) : WELCOME_NOW;
}

static bool joins_round(const Proxies *self, const QueuedCall *first, const QueuedCall *call) {
    return call->rights_size == first->rights_size &&
           memcmp(call->bytes, first->bytes, first->rights_size) == 0 &&
           !first->address.needs_admission && !call->address.needs_admission &&
           find_welcome(self, call) == WELCOME_NOW;
}

// False if it has to wait.
static bool start_round(Proxies *self, Proxy *proxy) {
    const QueuedCall *first = proxy->calls.items[0];
    Welcome welcome = find_welcome(self, first);
    if (welcome == WELCOME_LATER) return false;
    if (welcome == WELCOME_NEVER) {
        proxy->round_count = 1;
        note_answered(proxy);
        platform_wake_loop(self->services->platform);
        return true;
    }
    use_rights(proxy, first);
    uint64_t ticket = 0;
    vector_each (each, &proxy->calls) {
        const QueuedCall *call = *each;
        if (call != first && !joins_round(self, first, call)) break;
        if (call->address.ticket != ticket && !call->address.needs_admission)
            feed_post_follow(self->services->worlds, proxy->peer->publisher, &call->address);
        ticket = call->address.ticket;
        session_receive(proxy->session, call->bytes + call->rights_size, call->text_size);
        proxy->round_count++;
    }
    session_await(proxy->session, AWAIT_DONE);
    return true;
}

// False if it has to wait.
static bool finish_round(Proxies *self, Proxy *proxy) {
    Peer *peer = proxy->peer;
    uint64_t now_ns = platform_now_ns(self->services->platform);
    uint64_t number = publisher_flush(peer->publisher);
    if (!number || !window_allows(&peer->window, proxy->replies.size, now_ns)) return false;
    Buffer out = peer_message_begin(PEER_REPLY, self->id);
    put_u64(&out, number);
    put_u32(&out, proxy->round_count);
    const char *line = buffer_string(&proxy->replies);
    for (size_t place = 0; place < proxy->round_count; place++) {
        const char *end = strchrnul(line, '\n');
        put_u64(&out, proxy->calls.items[place]->serial);
        put_list(&out, line, (size_t)(end - line), 1);
        free(proxy->calls.items[place]);
        line = end + (*end != '\0');
    }
    window_note_sent(&peer->window, out.size, now_ns);
    self->transport.post(self->transport.self, peer->id, out);
    buffer_free(&proxy->replies);
    vector_erase(&proxy->calls, 0, proxy->round_count);
    proxy->round_count = 0;
    proxy->is_answered = false;
    if (proxy->calls.count) vector_push(&self->ready, proxy);
    return true;
}

// Leaves on the list those for which the step has to wait.
static void step_each(Proxies *self, ProxyList *list, bool (*step)(Proxies *, Proxy *)) {
    size_t kept = 0;
    vector_each (proxy, list) {
        if (!step(self, *proxy)) list->items[kept++] = *proxy;
    }
    list->count = kept;
}

// What replicas say.

// NULL if it is damaged.
static Proxy *read_roster_item(Proxies *self, Peer *peer, Reader *in) {
    uint64_t session = take_u64(in), player_key = take_u64(in);
    if (!require(in, session)) return NULL;
    Proxy *proxy = find_proxy(self, peer, session, player_key);
    proxy->roster_count = peer->roster_count;
    if (proxy->player_key && !proxy->round_count)
        session_act_for(proxy->session, find_player(proxy), true);
    return proxy;
}

static void read_roster(Proxies *self, Peer *peer, Reader *in) {
    if (take_u32(in)) publisher_request_snapshot(peer->publisher);
    Buffer out = peer_message_begin(PEER_HEARTBEAT, self->id);
    put_u64(&out, publisher_latest(peer->publisher));
    put_u64(&out, peer->epoch);
    put_text(&out, publisher_status(peer->publisher).error);
    size_t list = open_list(&out), count = 0;
    peer->roster_count++;
    for (uint32_t left = take_u32(in); left--;) {
        Proxy *proxy = read_roster_item(self, peer, in);
        if (!proxy) break;
        vector_each (call, &proxy->calls) put_u64(&out, (*call)->serial);
        count += proxy->calls.count;
    }
    close_list(&out, list, count);
    sweep(peer);
    self->transport.post(self->transport.self, peer->id, out);
}

static void read_call(Proxies *self, Peer *peer, Reader *in) {
    QueuedCall head = {take_u64(in), peer->heard_ns};
    uint64_t session = take_u64(in), player_key = take_u64(in);
    head.address = take_address(in);
    const char *rights = take_list(in, 1, &head.rights_size);
    const char *text = take_list(in, 1, &head.text_size);
    if (!require(in, head.serial && session)) return;
    Proxy *proxy = find_proxy(self, peer, session, player_key);
    if (proxy->calls.count == MAX_QUEUED_CALLS) return;
    QueuedCall *call = memory_allocate(sizeof head + head.rights_size + head.text_size);
    *call = head;
    memcpy(call->bytes, rights, head.rights_size);
    memcpy(call->bytes + head.rights_size, text, head.text_size);
    if (!proxy->calls.count) vector_push(&self->ready, proxy);
    vector_push(&proxy->calls, call);
}

static void read_logout(Peer *peer, Reader *in) {
    uint64_t session = take_u64(in);
    Proxy *proxy = session ? map_get_pointer(&peer->proxies, session) : NULL;
    if (!proxy) return;
    map_remove(&peer->proxies, session);
    destroy_proxy(proxy);
}

static void read_input(Proxies *self, const Peer *peer, Reader *in) {
    uint64_t session = take_u64(in), player_key = take_u64(in);
    size_t size = 0;
    const char *params = take_list(in, 1, &size);
    Token *token = params ? tokens_find_player(self->services->tokens, player_key) : NULL;
    if (!token) return;
    player_inputs_post(self->services->worlds, token, connection_key(peer->id, session), params,
                       size);
    token_release(token);
}

static void read_followed(Proxies *self, const Peer *peer, Reader *in) {
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        WorldAddress address = take_address(in);
        feed_post_follow(self->services->worlds, peer->publisher, &address);
    }
}

static Peer *hear_from(Proxies *self, const PeerMessage *message) {
    Peer *peer = find_peer(self, message->head.from);
    peer->heard_ns = platform_now_ns(self->services->platform);
    return peer;
}

void proxies_receive(Proxies *self, PeerMessage *message) {
    Reader *in = &message->in;
    // Calls that came together make one round, but nothing that came later passes them.
    if (message->head.kind != PEER_REQUEST) step_each(self, &self->ready, start_round);
    switch (message->head.kind) {
    case PEER_ROSTER: read_roster(self, hear_from(self, message), in); break;
    case PEER_REQUEST: read_call(self, hear_from(self, message), in); break;
    case PEER_LOGIN: read_roster_item(self, hear_from(self, message), in); break;
    case PEER_LOGOUT: read_logout(hear_from(self, message), in); break;
    case PEER_INPUT: read_input(self, hear_from(self, message), in); break;
    case PEER_FOLLOW: read_followed(self, hear_from(self, message), in); break;
    case PEER_CONFIRM:
        if (self->services->cluster)
            publisher_confirm_through(hear_from(self, message)->publisher, take_u64(in));
        break;
    case PEER_RECEIPT:
        window_note_done(&hear_from(self, message)->window, take_u64(in),
                         platform_now_ns(self->services->platform));
        break;
    default: break;
    }
}

void proxies_work(Proxies *self) {
    const Services *services = self->services;
    step_each(self, &self->answered, finish_round);
    step_each(self, &self->ready, start_round);

    uint64_t now_ns = platform_now_ns(services->platform);
    bool is_connected = services->cluster ? cluster_is_connected(services->cluster)
                                          : publisher_status(services->publisher).connected;
    for (size_t place = self->peers.count; place--;) {
        Peer *peer = self->peers.items[place];
        if (services->cluster) publisher_flush(peer->publisher);
        // While the writer is cut off, the silence is not the replica's.
        if (!is_connected) peer->heard_ns = now_ns;
        if (now_ns < peer->heard_ns + REPLICA_GONE_NS) continue;
        if (self->last_numbers.count > MAX_FORMER_PEERS) map_free(&self->last_numbers);
        if (services->cluster)
            map_ensure(&self->last_numbers, peer->id)->value = publisher_latest(peer->publisher);
        destroy_peer(peer);
        vector_erase(&self->peers, place, 1);
    }
}
