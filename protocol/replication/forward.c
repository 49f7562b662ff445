#include "protocol/replication/forward.h"

#include "protocol/access/player.h"
#include "protocol/replication/follower.h"
#include "protocol/rpc/dispatch.h"
#include "protocol/rpc/reply.h"

#define ROSTER_NS SECOND_NS
#define HURRIED_ROSTER_NS (SECOND_NS / 10)
#define WRITER_GONE_NS (3 * SECOND_NS)
#define PATIENCE_NS (5 * SECOND_NS) // For a call, since the last word of it.

typedef struct Forward {
    Session *session;
    uint64_t serial, writer, heard_ns;
    Buffer again;    // A message to serve in place of the reply.
    Buffer reply;    // Empty until it has come...
    uint64_t number; // ...with the update that it waits for.
} Forward;

struct Forwarder {
    Hub *hub;
    Carrier carrier;
    uint64_t id, last_serial;
    VECTOR(Forward) calls;
    Map roster; // The ids of sessions, each to whether it has ephemeral entities.
    bool roster_changed;
    uint64_t roster_ns, writer, pulse_ns;
    uint64_t acquaintance; // From the last pulse; zero before any.
    // The oldest word from the writer that the feed has not borne out yet.
    uint64_t awaited_number, awaited_since_ns;
};

Forwarder *forwarder_create(Hub *hub, Carrier carrier, uint64_t id) {
    Forwarder *self = memory_allocate(sizeof *self);
    *self = (Forwarder){hub, carrier, id, .pulse_ns = hub_now_ns(hub)};
    return self;
}

void forwarder_destroy(Forwarder *self) {
    vector_free(&self->calls);
    map_free(&self->roster);
    free(self);
}

// A writer that the feed has just brought has yet to answer, and gets the benefit of the doubt.
static bool has_writer(const Forwarder *self) {
    return self->writer && hub_now_ns(self->hub) - self->pulse_ns < WRITER_GONE_NS;
}

static uint64_t key_of_player(const Session *session) {
    return session->grant && session->grant->player ? player_key(session->grant->player) : 0;
}

static void send_roster(Forwarder *self, const Map *roster) {
    Buffer out = letter_begin(LETTER_ROSTER, self->id);
    put_u32(&out, self->hub->follower->lost);
    put_u32(&out, roster->count);
    map_each (entry, roster) {
        put_u64(&out, entry->key);
        put_u64(&out, key_of_player(map_get_pointer(&self->hub->sessions, entry->key)));
    }
    self->carrier.post(self->carrier.self, self->writer, out);
    self->roster_changed = false;
    self->roster_ns = hub_now_ns(self->hub);
}

void forwarder_say_goodbye(Forwarder *self) {
    if (self->writer) send_roster(self, &(Map){0});
}

void forwarder_enlist(Session *session) {
    Forwarder *self = session->hub->forwarder;
    if (!self) return;
    map_ensure(&self->roster, session->id);
    self->roster_changed = true;
}

static void free_call(Forward *call) {
    buffer_free(&call->again);
    buffer_free(&call->reply);
}

void forwarder_forget(Session *session) {
    Forwarder *self = session->hub->forwarder;
    if (!self || !map_remove(&self->roster, session->id)) return;
    self->roster_changed = true;
    vector_each (call, &self->calls) {
        if (call->session != session) continue;
        free_call(call);
        *call = vector_pop(&self->calls);
    }
}

static void put_optional_names(Buffer *out, const Names *names) {
    put_u32(out, names != NULL);
    put_names(out, names ? names : &(Names){0});
}

static wd_status send_request(Call *call, const char *method, const Json *params) {
    Forwarder *self = call->hub->forwarder;
    Session *session = call->session;
    if (!has_writer(self)) {
        return fail(call->failure, NULL, WD_UNAVAILABLE,
                    "this replica cannot reach a writer, so it serves only reads");
    }
    const Grant *grant = call->grant && !call->grant->player ? call->grant : &(Grant){0};
    Buffer out = letter_begin(LETTER_REQUEST, self->id);
    put_u64(&out, ++self->last_serial);
    put_u64(&out, session->id);
    put_u64(&out, key_of_player(session));
    put_u32(&out, grant->role);
    put_u32(&out, session->link.lasting);
    put_optional_names(&out, grant->worlds);
    put_optional_names(&out, grant->sees.components);
    size_t text = open_list(&out);
    buffer_format(&out, FORWARDED_START ",\"method\":\"%s\",\"params\":", method);
    bool has_ephemeral = false;
    if (forward_write_params(&out, call, params, &has_ephemeral) != WD_OK) {
        buffer_free(&out);
        return call->failure->error.status;
    }
    buffer_char(&out, '}');
    close_list(&out, text, out.size - text - sizeof(uint32_t));
    self->carrier.post(self->carrier.self, self->writer, out);

    map_ensure(&self->roster, session->id)->value |= has_ephemeral;
    vector_push(&self->calls,
                (Forward){session, self->last_serial, self->writer, hub_now_ns(self->hub)});
    session->forwarding = true;
    return WD_OK;
}

wd_status forward_call(Call *call, const char *method) {
    return send_request(call, method, call->params);
}

wd_status forward_catch_up(Call *call, const Json *message) {
    TRY(send_request(call, "server.ping", &(Json){"{}", 0, 1, JSON_OBJECT}));
    write_json(&vector_last(&call->hub->forwarder->calls).again, message);
    return WD_OK;
}

// The calls are few: at most one a session, and only for a round trip.
static Forward *find_call(Forwarder *self, uint64_t serial) {
    vector_each (call, &self->calls) {
        if (call->serial == serial) return call;
    }
    return NULL;
}

// The writer has let their ephemeral entities go, and a client knows of that only by being cut off.
static void close_owners(const Forwarder *self) {
    map_each (entry, &self->roster) {
        const Session *session = map_get_pointer(&self->hub->sessions, entry->key);
        if (entry->value)
            session->link.close(session->link.self, "its ephemeral entities are gone");
    }
}

void forwarder_receive(Forwarder *self, Letter *letter) {
    Reader *in = &letter->in;
    uint64_t now_ns = hub_now_ns(self->hub);
    if (letter->head.kind == LETTER_REPLY) {
        Forward *call = find_call(self, take_u64(in));
        uint64_t number = take_u64(in);
        size_t size = 0, skipped = strlen(FORWARDED_START);
        const char *text = take_list(in, 1, &size);
        if (!call || call->reply.size || size < skipped + 2) return;
        buffer_append(&call->reply, text + skipped, size - skipped - strlen("}\n"));
        call->number = number;
        call->heard_ns = now_ns;
    } else if (letter->head.kind == LETTER_PULSE && letter->head.from == self->writer) {
        uint64_t number = take_u64(in);
        uint64_t acquaintance = take_u64(in);
        if (self->acquaintance && acquaintance != self->acquaintance) close_owners(self);
        self->acquaintance = acquaintance;
        self->pulse_ns = now_ns;
        if (follower_has(self->hub->follower, self->writer, self->awaited_number)) {
            self->awaited_number = number;
            self->awaited_since_ns = now_ns;
        }
        for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
            Forward *call = find_call(self, take_u64(in));
            if (call) call->heard_ns = now_ns;
        }
    }
}

// False if it has to wait.
static bool is_settled(const Forwarder *self, const Forward *call, uint64_t now_ns) {
    if (call->writer != self->writer || now_ns - call->heard_ns > PATIENCE_NS) return true;
    return call->reply.size && follower_has(self->hub->follower, call->writer, call->number);
}

static void finish(const Forwarder *self, Forward call) {
    static const wd_error unanswered = {
        WD_UNAVAILABLE, "the writer did not answer, so this may or may not have happened"};
    static const wd_error unseen = {
        WD_UNAVAILABLE, "the writer answered, but its feed has not brought what it did"};
    if (call.again.size) {
        dispatch_again(call.session, &call.again);
    } else if (call.reply.size && follower_has(self->hub->follower, call.writer, call.number)) {
        reply_relay(call.session, &call.reply, NULL);
    } else {
        reply_relay(call.session, NULL, call.reply.size ? &unseen : &unanswered);
    }
    free_call(&call);
}

uint64_t forwarder_work(Forwarder *self, uint64_t now_ns) {
    const Follower *follower = self->hub->follower;
    if (follower->at_end && follower->writer != self->writer) {
        self->writer = follower->writer;
        self->pulse_ns = now_ns;
        self->awaited_number = self->acquaintance = 0;
        close_owners(self);
        send_roster(self, &self->roster);
    }
    for (size_t index = self->calls.count; index--;) {
        Forward call = self->calls.items[index];
        // A step's reply comes after the session's frames for it.
        bool sending = call.session->sending.count && !call.session->queued_bytes;
        if (sending || !is_settled(self, &call, now_ns)) continue;
        self->calls.items[index] = vector_pop(&self->calls);
        finish(self, call);
    }
    if (!self->writer) return UINT64_MAX;
    uint64_t wait_ns = self->roster_changed || !has_writer(self) ? HURRIED_ROSTER_NS : ROSTER_NS;
    if (now_ns >= self->roster_ns + wait_ns) send_roster(self, &self->roster);
    return self->roster_ns + wait_ns;
}

ReplicationStatus forwarder_status(const Forwarder *self) {
    const Follower *follower = self->hub->follower;
    uint64_t now_ns = hub_now_ns(self->hub), since_ns = now_ns;
    if (!has_writer(self)) since_ns = self->pulse_ns;
    if (self->awaited_number && !follower_has(follower, self->writer, self->awaited_number)) {
        since_ns = self->awaited_since_ns;
    }
    return (ReplicationStatus){"replica", follower_is_ready(follower), has_writer(self),
                               (double)(now_ns - since_ns) / 1e6};
}
