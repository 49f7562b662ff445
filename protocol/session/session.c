// A session's life, its input, and how it moves between the loop and the workers.
#include "protocol/session/internal.h"

// Reading stops once this much input waits. The last message may go over.
enum { MAX_INPUT_BYTES = 512 << 10 };

void session_retain(Session *session) {
    session->references++;
}

void session_release(Session *session) {
    if (--session->references) return;
    assert(session->has_ended);
    session_forget_key(session);
    owned_free(&session->owned, session->services->transfers);
    account_free(&session->account);
    token_release(session->token);
    token_release(session->paying_token);
    session_finish_joining(session);
    publisher_release(session->endpoint.publisher);
    actor_release(outbox_actor(session->outbox));
    free(session);
}

// Reports to the host, on the loop.

static void report(Task *task) {
    Session *session = CONTAINER_OF(task, Session, report);
    mutex_lock(&session->mutex);
    bool is_closed = session->is_closed, is_done = session->is_done;
    const char *cut_reason = session->cut_reason;
    Awaited awaited = session->awaited;
    session->is_reporting = false;
    mutex_unlock(&session->mutex);

    if (!is_closed && cut_reason) {
        session->endpoint.cut(session->endpoint.self, cut_reason);
    } else if (!is_closed &&
               (awaited == AWAIT_READY ? session_is_ready(session) : awaited && is_done)) {
        mutex_lock(&session->mutex);
        session->awaited = AWAIT_NOTHING;
        mutex_unlock(&session->mutex);
        session->endpoint.wake(session->endpoint.self);
    }
    session_release(session);
}

// With the mutex held.
static void post_report(Session *session) {
    if (session->is_reporting) return;
    session->is_reporting = true;
    session_retain(session);
    scheduler_post_to_loop(session->services->scheduler, &session->report);
}

static bool send_lines(void *self, const char *bytes, size_t size) {
    const Endpoint *endpoint = &((Session *)self)->endpoint;
    return endpoint->send(endpoint->self, bytes, size);
}

static void note_cut(void *self, const char *reason) {
    Session *session = self;
    mutex_lock(&session->mutex);
    session->cut_reason = reason;
    post_report(session);
    mutex_unlock(&session->mutex);
}

// Running.

static void post(Session *session, Actor *destination) {
    session->current_actor = destination;
    if (destination) {
        actor_post(destination, &session->task);
    } else {
        scheduler_post_to_loop(session->services->scheduler, &session->task);
    }
}

bool session_is_closed(Session *session) {
    mutex_lock(&session->mutex);
    bool is_closed = session->is_closed;
    mutex_unlock(&session->mutex);
    return is_closed;
}

bool session_take_chunk(Session *session) {
    size_t served_bytes = session->chunk.size;
    buffer_free(&session->chunk);
    session->chunk_offset = 0;
    mutex_lock(&session->mutex);
    session->input_bytes -= served_bytes;
    if (session->input.count) {
        session->chunk = session->input.items[0];
        vector_erase(&session->input, 0, 1);
    }
    if (served_bytes && session->awaited == AWAIT_READY) post_report(session);
    mutex_unlock(&session->mutex);
    return session->chunk.size > 0;
}

static void end(Session *session) {
    session_end_call(session);
    if (session->services->forwarder) forwarder_forget(session->services->forwarder, session->id);
    if (session->services->cluster) cluster_forget(session->services->cluster, session->id);
    session_log_out(session);
    owned_leave_worlds(&session->owned, session, session->outbox);
    while (session_take_chunk(session)) {
    }
    vector_free(&session->input);
    json_free(&session->document);
    world_list_free(&session->worlds_with_frames);
    hosted_release(session->last_world);
    session->has_ended = true;
    session->services->usage->closed_sessions--;
}

// For one that can do nothing more now. False if it should look again instead.
static bool go_idle(Session *session) {
    mutex_lock(&session->mutex);
    bool awaits_done = session->awaited == AWAIT_DONE && !session->input_bytes && !session->is_done;
    bool is_closed = session->is_closed, was_woken = session->was_woken;
    session->was_woken = false;
    mutex_unlock(&session->mutex);
    if (is_closed && !was_woken) end(session);
    if (is_closed || was_woken) return !was_woken;
    bool is_done = awaits_done && outbox_await(session->outbox, OUTBOX_EMPTY, &session->waiter);

    mutex_lock(&session->mutex);
    bool is_idle = !session->was_woken;
    session->is_scheduled = !is_idle;
    if (is_idle && is_done) {
        session->is_done = true;
        post_report(session);
    }
    mutex_unlock(&session->mutex);
    return is_idle;
}

static void report_usage(Session *session) {
    if (!session->request_count && !session->received_bytes) return;
    session->services->usage->requests += session->request_count;
    session->services->usage->received_bytes += session->received_bytes;
    session->request_count = session->received_bytes = 0;
}

static void run(Task *task) {
    Session *session = CONTAINER_OF(task, Session, task);
    session->work_done = 0;
    for (;;) {
        Progress progress = GOES_ON;
        while (progress == GOES_ON) progress = dispatch_step(session);
        report_usage(session);
        session_pay(session);
        outbox_flush(session->outbox);
        if (progress == MOVES) {
            post(session, session->destination);
            return;
        }
        if (progress == ENDS) end(session);
        if (progress == ENDS || go_idle(session)) break;
    }
    session_release(session);
}

// With the mutex held. True if the caller must now run its task, or queue it. One that has ended
// stays scheduled for good.
static bool claim(Session *session) {
    session->was_woken = session->is_scheduled;
    if (session->is_scheduled) return false;
    session->is_scheduled = true;
    session_retain(session);
    return true;
}

// A call that is under way goes on in its world.
static Actor *place_to_resume(const Session *session) {
    return session->method ? call_place(&session->call) : NULL;
}

static void wake(Waiter *waiter) {
    Session *session = CONTAINER_OF(waiter, Session, waiter);
    mutex_lock(&session->mutex);
    bool is_claimed = claim(session);
    mutex_unlock(&session->mutex);
    if (is_claimed) post(session, place_to_resume(session));
}

// On the loop, with the mutex held.
static void unlock_and_run(Session *session) {
    bool is_claimed = claim(session);
    mutex_unlock(&session->mutex);
    if (!is_claimed) return;
    session->current_actor = NULL;
    run(&session->task);
}

// The host's side.

Session *session_create(Sessions *sessions, Endpoint endpoint) {
    const Services *services = sessions->services;
    Session *session = aligned_alloc(CACHE_LINE_BYTES, sizeof *session);
    if (!session) memory_exhausted(sizeof *session);
    *session =
        (Session){.services = services,
                  .id = ++sessions->last_id,
                  .outbox = outbox_create(services->scheduler, services->for_worlds,
                                          (OutboxHost){session, send_lines, note_cut,
                                                       endpoint.lasting && !endpoint.publisher}),
                  .waiter = {wake},
                  .login = {session_on_login_change},
                  .references = 1,
                  .sessions = sessions,
                  .endpoint = endpoint,
                  .report = {report},
                  .task = {run}};
    map_add(&sessions->by_id, session->id, 0)->pointer = session;
    if (endpoint.publisher) publisher_retain(endpoint.publisher);
    services->usage->connections++;
    session_apply_quota(session);
    return session;
}

// With the mutex held.
static void hand_over_input(Session *session) {
    if (!session->received.size) return;
    vector_push(&session->input, session->received);
    session->input_bytes += session->received.size;
    session->last_chunk_bytes = MIN(session->received.size, MAX_INPUT_BYTES);
    session->received = (Buffer){0};
}

void session_close(Session *session) {
    map_remove(&session->sessions->by_id, session->id);
    session->services->usage->connections--;
    session->services->usage->closed_sessions++;
    outbox_close(session->outbox);
    mutex_lock(&session->mutex);
    hand_over_input(session);
    session->is_closed = true;
    unlock_and_run(session);
    session_release(session);
}

void sessions_cut_stalled(Sessions *sessions, uint64_t since_ns) {
    map_each (entry, &sessions->by_id) {
        Outbox *outbox = ((Session *)entry->pointer)->outbox;
        if (outbox_stalled_since_ns(outbox) < since_ns) outbox_cut(outbox, END_SLOW);
    }
}

size_t session_message_limit(const Session *session) {
    return policy_quota(session_policy(session), session->services->limits).message_bytes;
}

const char *session_peer(const Session *session) {
    return session->endpoint.peer;
}

static bool is_stranger(const Session *session) {
    return session_policy(session)->role == ROLE_NONE;
}

// A stranger's next message may be a login, which decides how large the one after it may be.
bool session_is_ready(Session *session) {
    size_t bytes = session->input_bytes + session->received.size;
    return bytes < (is_stranger(session) ? 1 : MAX_INPUT_BYTES);
}

static void receive(Session *session, InputHead head, const char *message) {
    // A client that pipelines will probably send as much as last time, and growing would copy.
    size_t likely_bytes = session->received.size ? 0 : session->last_chunk_bytes * 9 / 8;
    buffer_reserve(&session->received, MAX(sizeof head + head.size + 1, likely_bytes));
    buffer_append(&session->received, &head, sizeof head);
    buffer_append(&session->received, message, head.size);
    buffer_char(&session->received, '\0');
    if (is_stranger(session)) session_submit(session);
}

void session_receive(Session *session, const char *message, size_t size) {
    receive(session, (InputHead){(uint32_t)size}, message);
}

void session_receive_oversized(Session *session) {
    receive(session, (InputHead){.is_oversized = true}, "");
}

void session_submit(Session *session) {
    if (!session->received.size) return;
    mutex_lock(&session->mutex);
    hand_over_input(session);
    unlock_and_run(session);
}

void session_await(Session *session, Awaited awaited) {
    mutex_lock(&session->mutex);
    hand_over_input(session);
    session->awaited = awaited;
    session->is_done = false;
    if (awaited == AWAIT_READY) post_report(session);
    unlock_and_run(session);
}

void session_note_progress(Session *session) {
    outbox_note_progress(session->outbox);
}

void session_drained(Session *session) {
    outbox_drained(session->outbox);
}

void session_say_farewell(Session *session, EndReason reason) {
    outbox_abandon(session->outbox, reason);
}

void session_keep_alive(Session *session, Keepalive asked) {
    const Endpoint *endpoint = &session->endpoint;
    if (endpoint->keep_alive && !session_is_closed(session))
        endpoint->keep_alive(endpoint->self, asked);
}

uint64_t session_send_heartbeat(Session *session, uint64_t interval_ns) {
    return outbox_send_heartbeat(session->outbox, interval_ns);
}
