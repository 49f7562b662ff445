// A forwarded call, from its request to the update that shows what it did.
#include <stdio.h>

#include "protocol/replication/forwarder_internal.h"

#define ROSTER_NS SECOND_NS
#define HURRIED_ROSTER_NS (SECOND_NS / 10)
#define WRITER_GONE_NS (3 * SECOND_NS)
// For a call, since the last word of it. Another node may soon be able to take it.
#define PATIENCE_NS (5 * SECOND_NS)
#define NODE_PATIENCE_NS (3 * SECOND_NS)

Forwarder *forwarder_create(const Platform *platform, Follower *follower,
                            ReplicationTransport transport, uint64_t id, const char *node) {
    Forwarder *self = memory_allocate(sizeof *self);
    *self = (Forwarder){platform,
                        follower,
                        transport,
                        id,
                        node != NULL,
                        "the writer",
                        .writer = follower_status(follower).queued.writer,
                        .heartbeat_ns = platform_now_ns(platform)};
    // A node may still answer the calls of a link that this one has replaced.
    if (node) self->last_serial = platform_now_ns(platform);
    if (node) snprintf(self->name, sizeof self->name, "the node \"%s\"", node);
    return self;
}

void forwarder_destroy(Forwarder *self) {
    if (!self) return;
    assert(!self->calls.count);
    roster_free(self);
    map_free(&self->calls);
    vector_free(&self->waiting);
    vector_free(&self->replied);
    free(self);
}

bool forwarder_has_writer(const Forwarder *self) {
    return self->is_of_node ||
           (self->writer && platform_now_ns(self->platform) - self->heartbeat_ns < WRITER_GONE_NS);
}

// Or NULL. A writer that has fallen silent may have had its last word long ago.
static const char *feed_error(const Forwarder *self) {
    if (*self->own_error) return self->own_error;
    return *self->writer_error && forwarder_has_writer(self) ? self->writer_error : NULL;
}

// Why no call can be made, or NULL.
static const char *find_obstacle(const Forwarder *self) {
    const char *error = feed_error(self);
    return error || forwarder_has_writer(self) ? error : "this replica cannot reach a writer";
}

void forwarder_set_error(Forwarder *self, const char *error) {
    mutex_lock(&self->mutex);
    if (*error && !*self->own_error) self->check_ns = 0;
    snprintf(self->own_error, sizeof self->own_error, "%s", error);
    mutex_unlock(&self->mutex);
}

// Ending calls.

static void confirm_applied(void *answered, bool is_sound) {
    (void)is_sound;
    confirmation_settle(answered, NULL);
    confirmation_release(answered);
}

// `error` is NULL for one whose update is with the worlds. The caller takes it off the two lists.
static void end_call(Forwarder *self, ForwardedCall *call, const wd_error *error) {
    if (!error && call->hosted) {
        replica_post((FeedChange){.kind = FEED_NOTHING,
                                  .hosted = call->hosted,
                                  .on_done = confirm_applied,
                                  .owner = call->answered});
    } else {
        confirmation_settle(call->answered, error);
        confirmation_release(call->answered);
    }
    window_note_done(&self->window, call->sent_bytes, platform_now_ns(self->platform));
    map_remove(&self->calls, call->serial);
    call->entry->call_count--;
    call->entry->unsent_count -= call->unsent.size > 0;
    hosted_release(call->hosted);
    buffer_free(&call->unsent);
    free(call);
}

static void fail_call(Forwarder *self, ForwardedCall *call) {
    const char *cause = feed_error(self);
    const char *fate = call->unsent.size ? "was not sent this call"
                       : call->number    ? "answered, but its feed has not brought what it did"
                                         : "did not answer, so this may or may not have happened";
    wd_error error = {WD_UNAVAILABLE};
    snprintf(error.message, sizeof error.message, "%s %s%s%s", self->name, fate, cause ? "; " : "",
             cause ? cause : "");
    if (call->unsent.size) vector_remove(&self->waiting, call);
    if (call->number) vector_remove(&self->replied, call);
    end_call(self, call, &error);
}

static void fail_calls(Forwarder *self,
                       bool (*fails)(const Forwarder *, const ForwardedCall *, const void *),
                       const void *user) {
    ForwardedCalls failing = {0};
    map_each (entry, &self->calls) {
        if (fails(self, entry->pointer, user)) vector_push(&failing, entry->pointer);
    }
    vector_each (call, &failing) fail_call(self, *call);
    vector_free(&failing);
}

static bool is_of_entry(const Forwarder *self, const ForwardedCall *call, const void *entry) {
    (void)self;
    return call->entry == entry;
}

void forwarder_fail_calls_of(Forwarder *self, const RosterEntry *entry) {
    fail_calls(self, is_of_entry, entry);
}

static bool is_unseen(const Forwarder *self, const ForwardedCall *call, const void *copy) {
    (void)self;
    const ForwardedCall *wanted = copy;
    return call->hosted == wanted->hosted && call->ticket != wanted->ticket;
}

void forwarder_note_passed_over(Forwarder *self, HostedWorld *hosted, uint64_t ticket) {
    mutex_lock(&self->mutex);
    fail_calls(self, is_unseen, &(ForwardedCall){.hosted = hosted, .ticket = ticket});
    mutex_unlock(&self->mutex);
}

// Sending calls.

// False if it has to wait.
static bool post_request(Forwarder *self, ForwardedCall *call) {
    uint64_t now_ns = platform_now_ns(self->platform);
    if (!window_allows(&self->window, call->unsent.size, now_ns)) return false;
    call->sent_bytes = call->unsent.size;
    window_note_sent(&self->window, call->sent_bytes, now_ns);
    self->transport.post(self->transport.self, call->writer, call->unsent);
    call->unsent = (Buffer){0};
    call->entry->unsent_count--;
    call->heard_ns = now_ns;
    return true;
}

static void post_waiting(Forwarder *self) {
    size_t count = 0;
    while (count < self->waiting.count && post_request(self, self->waiting.items[count])) count++;
    if (count) vector_erase(&self->waiting, 0, count);
}

// With zero as its serial.
static Buffer write_request(const Forwarder *self, const ForwardedRequest *request) {
    Buffer out = peer_message_begin(PEER_REQUEST, self->id);
    Caller caller = request->caller;
    const Policy *policy = caller.player_key ? &STRANGER_POLICY : request->policy; // By its token.
    put_u64(&out, 0);
    put_caller(&out, caller);
    buffer_append(&out, &request->address, sizeof request->address);
    size_t rights = open_list(&out);
    put_u32(&out, policy->role);
    put_u32(&out, caller.lasting);
    put_u64(&out, caller.token_key);
    put_optional_names(&out, policy->worlds);
    put_optional_names(&out, policy->sees.components);
    put_f64(&out, policy->past_seconds);
    close_list(&out, rights, out.size - rights - sizeof(uint32_t));
    put_list(&out, request->text->bytes, request->text->size, 1);
    return out;
}

static void add_call(Forwarder *self, const ForwardedRequest *request, Buffer message,
                     Confirmation *answered) {
    RosterEntry *entry = roster_add(self, request->caller);
    if (request->has_ephemeral) names_add(&entry->ephemeral_worlds, request->address.name);
    ForwardedCall *call = memory_allocate(sizeof *call);
    *call = (ForwardedCall){entry,
                            request->hosted ? hosted_retain(request->hosted) : NULL,
                            confirmation_retain(answered),
                            ++self->last_serial,
                            self->writer,
                            .ticket = request->address.ticket,
                            .unsent = message,
                            .reply_bytes = request->reply_bytes};
    map_add(&self->calls, call->serial, 0)->pointer = call;
    memcpy(message.bytes + sizeof(PeerMessageHead), &call->serial, sizeof call->serial);
    post_waiting(self);
    entry->call_count++;
    if (entry->unsent_count++ || !post_request(self, call)) vector_push(&self->waiting, call);
}

Confirmation *forwarder_send(Forwarder *self, const ForwardedRequest *request) {
    Confirmation *answered = confirmation_create();
    Buffer message = write_request(self, request);
    mutex_lock(&self->mutex);
    const char *obstacle = find_obstacle(self);
    if (obstacle) {
        wd_error error = {WD_UNAVAILABLE};
        snprintf(error.message, sizeof error.message, "%s; %s", obstacle,
                 self->is_of_node ? "this attempt did nothing" : "only reads are served here");
        confirmation_settle(answered, &error);
        buffer_free(&message);
    } else {
        add_call(self, request, message, answered);
    }
    mutex_unlock(&self->mutex);
    return answered;
}

void forwarder_send_input(Forwarder *self, Caller caller, const Buffer *params) {
    mutex_lock(&self->mutex);
    if (!find_obstacle(self)) {
        Buffer out = peer_message_begin(PEER_INPUT, self->id);
        put_caller(&out, caller);
        put_list(&out, params->bytes, params->size, 1);
        forwarder_post(self, out);
    }
    mutex_unlock(&self->mutex);
}

// What the writer says.

static void send_receipt(Forwarder *self, const PeerMessage *reply) {
    if (reply->size <= SMALL_PEER_MESSAGE_BYTES) return;
    Buffer out = peer_message_begin(PEER_RECEIPT, self->id);
    put_u64(&out, reply->size);
    self->transport.post(self->transport.self, reply->head.from, out);
}

// Takes the result or the error out of the writer's line. False if it has neither.
static bool relay(const char *line, size_t size, Confirmation *answered) {
    static const char *const starts[] = {FORWARDED_START ",\"result\":",
                                         FORWARDED_START ",\"error\":"};
    for (size_t is_error = 0; is_error < COUNT_OF(starts); is_error++) {
        size_t start = strlen(starts[is_error]);
        if (size <= start + 1 || memcmp(line, starts[is_error], start) != 0) continue;
        RelayedReply reply = {is_error};
        buffer_append(&reply.body, line + start, size - start - 1);
        buffer_string(&reply.body);
        confirmation_set_reply(answered, reply);
        return true;
    }
    return false;
}

static void read_replies(Forwarder *self, Reader *in) {
    uint64_t number = take_u64(in), now_ns = platform_now_ns(self->platform);
    follower_note_sent(self->follower, number);
    for (uint32_t left = take_u32(in); left--;) {
        uint64_t serial = take_u64(in);
        size_t size = 0;
        const char *line = take_list(in, 1, &size);
        if (!require(in, serial && number)) return;
        ForwardedCall *call = map_get_pointer(&self->calls, serial);
        if (!call || call->number || call->unsent.size) continue;
        if (relay(line, size, call->answered)) {
            if (call->reply_bytes) *call->reply_bytes += size;
            call->number = number;
            call->heard_ns = now_ns;
            vector_push(&self->replied, call);
            continue;
        }
        wd_error error = {WD_UNAVAILABLE};
        snprintf(error.message, sizeof error.message, "%s %s", self->name,
                 size ? "gave a damaged answer"
                      : "does not run this world now; this attempt did nothing");
        end_call(self, call, &error);
    }
}

static void read_writer_error(Forwarder *self, Reader *in) {
    size_t size = 0;
    const char *text = take_list(in, 1, &size);
    bool begins = size && !*self->writer_error;
    snprintf(self->writer_error, sizeof self->writer_error, "%.*s", (int)size, size ? text : "");
    if (!begins) return;
    self->check_ns = 0;
    platform_warn(self->platform, "this replica is stale, since %s", self->writer_error);
}

static void read_heartbeat(Forwarder *self, Reader *in) {
    uint64_t number = take_u64(in), peer_epoch = take_u64(in),
             now_ns = platform_now_ns(self->platform);
    if (self->peer_epoch && peer_epoch != self->peer_epoch) roster_cut_owners(self, NULL);
    self->peer_epoch = peer_epoch;
    self->heartbeat_ns = now_ns;
    follower_note_sent(self->follower, number);
    read_writer_error(self, in);
    if (position_reaches(follower_status(self->follower).applied, self->writer,
                         self->awaited_number)) {
        self->awaited_number = number;
        self->awaited_since_ns = now_ns;
    }
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        ForwardedCall *call = map_get_pointer(&self->calls, take_u64(in));
        if (call) call->heard_ns = now_ns;
    }
}

void forwarder_receive(Forwarder *self, PeerMessage *message) {
    mutex_lock(&self->mutex);
    if (message->head.kind == PEER_REPLY) {
        send_receipt(self, message);
        read_replies(self, &message->in);
    }
    if (message->head.kind == PEER_HEARTBEAT && message->head.from == self->writer)
        read_heartbeat(self, &message->in);
    mutex_unlock(&self->mutex);
}

// The loop.

static void follow_new_writer(Forwarder *self, uint64_t writer, uint64_t now_ns) {
    self->writer = writer;
    self->heartbeat_ns = now_ns;
    self->awaited_number = self->peer_epoch = self->check_ns = 0;
    self->window = (Window){0};
    *self->writer_error = '\0';
    roster_cut_owners(self, NULL);
    roster_send(self, &self->roster);
}

static void settle_replied(Forwarder *self, FeedPosition queued) {
    size_t kept = 0;
    vector_each (call, &self->replied) {
        if (position_reaches(queued, (*call)->writer, (*call)->number)) {
            end_call(self, *call, NULL);
        } else {
            self->replied.items[kept++] = *call;
        }
    }
    self->replied.count = kept;
}

static bool is_hopeless(const Forwarder *self, const ForwardedCall *call, const void *now_ns) {
    uint64_t patience_ns = self->is_of_node ? NODE_PATIENCE_NS : PATIENCE_NS;
    bool is_alive = call->unsent.size ? forwarder_has_writer(self)
                                      : *(const uint64_t *)now_ns <= call->heard_ns + patience_ns;
    return !is_alive || call->writer != self->writer || feed_error(self);
}

uint64_t forwarder_work(Forwarder *self) {
    FollowerStatus feed = follower_status(self->follower);
    mutex_lock(&self->mutex);
    uint64_t now_ns = platform_now_ns(self->platform);
    if (feed.has_seen_end && feed.queued.writer != self->writer)
        follow_new_writer(self, feed.queued.writer, now_ns);
    if (!self->is_of_node || !feed.is_lost) settle_replied(self, feed.queued);
    if (now_ns >= self->check_ns) {
        fail_calls(self, is_hopeless, &now_ns);
        self->check_ns = now_ns + HURRIED_ROSTER_NS;
    }
    post_waiting(self);

    bool is_hurried = self->roster_changed || (!self->is_of_node && find_obstacle(self));
    uint64_t wait_ns = is_hurried ? HURRIED_ROSTER_NS : ROSTER_NS;
    if (self->writer && now_ns >= self->roster_ns + wait_ns) roster_send(self, &self->roster);
    uint64_t next_ns = self->writer ? self->roster_ns + wait_ns : NEVER;
    if (self->calls.count) next_ns = MIN(next_ns, self->check_ns);
    mutex_unlock(&self->mutex);
    return next_ns;
}

ReplicationStatus forwarder_status(Forwarder *self) {
    FollowerStatus feed = follower_status(self->follower);
    mutex_lock(&self->mutex);
    const char *error = find_obstacle(self);
    if (!error && feed.is_lost)
        error = "this replica has missed an update, and waits for a snapshot";
    uint64_t now_ns = platform_now_ns(self->platform),
             since_ns = forwarder_has_writer(self) ? now_ns : self->heartbeat_ns;
    if (self->awaited_number && !position_reaches(feed.applied, self->writer, self->awaited_number))
        since_ns = self->awaited_since_ns;
    ReplicationStatus status = {"replica", follower_is_ready(self->follower), !error,
                                (double)(now_ns - since_ns) / 1e6};
    if (error) snprintf(status.error, sizeof status.error, "%s", error);
    mutex_unlock(&self->mutex);
    return status;
}
