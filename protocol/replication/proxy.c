#include "protocol/replication/proxy.h"

#include "protocol/access/player.h"
#include "protocol/replication/publisher.h"

#define REPLICA_GONE_NS (10 * SECOND_NS)

typedef struct Replica {
    uint64_t id, met_ns, heard_ns, roster_count;
    Map proxies; // By the ids of their sessions at the replica.
} Replica;

typedef struct Proxy {
    Proxies *owner;
    Replica *replica;
    Session *session;
    uint64_t player_key;
    Grant grant;           // Unless it is a player.
    uint64_t roster_count; // Of the last roster that had it.
    uint64_t serial;       // Of the request in hand; zero if none.
    Buffer reply;
} Proxy;

struct Proxies {
    Hub *hub;
    Carrier carrier;
    uint64_t id;
    VECTOR(Replica *) replicas;
    VECTOR(Proxy *) answered; // Their replies wait for an update to be cut.
};

Proxies *proxies_create(Hub *hub, Carrier carrier, uint64_t id) {
    Proxies *self = memory_allocate(sizeof *self);
    *self = (Proxies){hub, carrier, id};
    return self;
}

static bool take_reply(void *link, const char *bytes, size_t size) {
    Proxy *proxy = link;
    if (!proxy->reply.size) vector_push(&proxy->owner->answered, proxy);
    buffer_append(&proxy->reply, bytes, size);
    return true;
}

// A revoked player's replica hears of it from the feed, and its next roster ends the proxy.
static void ignore_close(void *link, const char *reason) {
    (void)link;
    (void)reason;
}

static void destroy_proxy(Proxy *proxy) {
    if (proxy->reply.size) vector_remove(&proxy->owner->answered, proxy);
    session_destroy(proxy->session);
    names_destroy(proxy->grant.worlds);
    names_destroy(proxy->grant.sees.components);
    buffer_free(&proxy->reply);
    free(proxy);
}

// A session can become a player once, and keeps what it owns then.
static Proxy *find_proxy(Proxies *self, Replica *replica, uint64_t session, uint64_t player_key) {
    MapEntry *entry = map_ensure(&replica->proxies, session);
    Proxy *proxy = entry->pointer;
    if (!proxy) {
        proxy = entry->pointer = memory_allocate(sizeof *proxy);
        *proxy = (Proxy){self, replica};
        proxy->session =
            session_create(self->hub, (Link){proxy, take_reply, NULL, ignore_close, true});
        proxy->session->grant = NULL;
    }
    if (!proxy->player_key) proxy->player_key = player_key;
    return proxy;
}

static void connect_player(Proxy *proxy) {
    Player *player = map_get_pointer(&proxy->owner->hub->players, proxy->player_key);
    Session *session = proxy->session;
    if (player && session->grant == &player->grant) return;
    session->grant = player ? &player->grant : NULL;
    if (player) player_connect(player, session);
}

static Replica *find_replica(Proxies *self, uint64_t id) {
    vector_each (replica, &self->replicas) {
        if ((*replica)->id == id) return *replica;
    }
    vector_push(&self->replicas, memory_zeroed(1, sizeof(Replica)));
    *vector_last(&self->replicas) = (Replica){id, hub_now_ns(self->hub)};
    return vector_last(&self->replicas);
}

// Ends the proxies that the replica's latest roster left out.
static void sweep(Replica *replica) {
    Map all = replica->proxies;
    replica->proxies = (Map){0};
    map_each (entry, &all) {
        Proxy *proxy = entry->pointer;
        if (proxy->roster_count == replica->roster_count) {
            map_add(&replica->proxies, entry->key, entry->value);
        } else {
            destroy_proxy(proxy);
        }
    }
    map_free(&all);
}

static void destroy_replica(Replica *replica) {
    replica->roster_count++;
    sweep(replica);
    free(replica);
}

void proxies_destroy(Proxies *self) {
    vector_each (replica, &self->replicas) destroy_replica(*replica);
    vector_free(&self->replicas);
    vector_free(&self->answered);
    free(self);
}

static void read_roster(Proxies *self, Replica *replica, Reader *in) {
    if (take_u32(in)) publisher_request_snapshot(self->hub);
    Buffer out = letter_begin(LETTER_PULSE, self->id);
    put_u64(&out, publisher_horizon(self->hub->publisher));
    put_u64(&out, replica->met_ns);
    size_t list = open_list(&out), count = 0;
    replica->roster_count++;
    for (uint32_t left = take_u32(in); left--;) {
        uint64_t session = take_u64(in), player_key = take_u64(in);
        if (!require(in, session)) break;
        Proxy *proxy = find_proxy(self, replica, session, player_key);
        proxy->roster_count = replica->roster_count;
        if (proxy->player_key) connect_player(proxy);
        if (!proxy->serial || proxy->reply.size) continue;
        put_u64(&out, proxy->serial);
        count++;
    }
    close_list(&out, list, count);
    sweep(replica);
    self->carrier.post(self->carrier.self, replica->id, out);
}

static void take_optional_names(Reader *in, Arena *arena, Names **names) {
    names_destroy(*names);
    *names = memory_zeroed(1, sizeof **names);
    bool given = take_u32(in);
    take_names(in, arena, *names);
    if (given) return;
    names_destroy(*names);
    *names = NULL;
}

static void read_request(Proxies *self, Replica *replica, Reader *in) {
    uint64_t serial = take_u64(in), session_id = take_u64(in), player_key = take_u64(in);
    uint32_t role = take_u32(in), lasting = take_u32(in);
    if (!require(in, serial && session_id && role <= ROLE_ADMIN && role != ROLE_PLAYER)) return;
    Proxy *proxy = find_proxy(self, replica, session_id, player_key);
    if (proxy->serial) return; // The replica gave up on the one before, which is still under way.
    Session *session = proxy->session;
    session->link.lasting = lasting;
    proxy->grant.role = role;
    take_optional_names(in, &self->hub->arena, &proxy->grant.worlds);
    take_optional_names(in, &self->hub->arena, &proxy->grant.sees.components);
    size_t size = 0;
    const char *text = take_list(in, 1, &size);
    if (!text) return;
    if (proxy->player_key) connect_player(proxy);
    if (!proxy->player_key) session->grant = role == ROLE_NONE ? NULL : &proxy->grant;
    char *message = memory_text(text, size);
    proxy->serial = serial;
    session_receive(session, message, size);
    free(message);
}

void proxies_receive(Proxies *self, Letter *letter) {
    Replica *replica = find_replica(self, letter->head.from);
    replica->heard_ns = hub_now_ns(self->hub);
    if (letter->head.kind == LETTER_ROSTER) read_roster(self, replica, &letter->in);
    if (letter->head.kind == LETTER_REQUEST) read_request(self, replica, &letter->in);
}

static void send_replies(Proxies *self, uint64_t number) {
    vector_each (each, &self->answered) {
        Proxy *proxy = *each;
        Buffer out = letter_begin(LETTER_REPLY, self->id);
        put_u64(&out, proxy->serial);
        put_u64(&out, number);
        put_list(&out, proxy->reply.bytes, proxy->reply.size, 1);
        self->carrier.post(self->carrier.self, proxy->replica->id, out);
        buffer_free(&proxy->reply);
        proxy->serial = 0;
    }
    self->answered.count = 0;
}

void proxies_work(Proxies *self, uint64_t now_ns) {
    Publisher *publisher = self->hub->publisher;
    if (self->answered.count && publisher_has_room(publisher)) {
        send_replies(self, publisher_flush(publisher));
    }
    for (size_t index = self->replicas.count; index--;) {
        Replica *replica = self->replicas.items[index];
        if (!publisher_status(publisher).connected) replica->heard_ns = now_ns; // Not its silence.
        if (now_ns < replica->heard_ns + REPLICA_GONE_NS) continue;
        destroy_replica(replica);
        vector_erase(&self->replicas, index, 1);
    }
}
