#include "protocol/stream/outbox_internal.h"
#include "protocol/world/scratch.h"

enum {
    SEND_BYTES = 48 << 10,  // What is ready is sent once it is this long, or at the next flush.
    TURN_BYTES = 256 << 10, // Of further parts, before others are served.
    KEEP_BYTES = 256 << 10, // Of a thread's buffer for lines.
};

static uint64_t work(Actor *actor) {
    Outbox *outbox = CONTAINER_OF(actor, Outbox, actor);
    outbox_pump(outbox);
    mutex_lock(&outbox->mutex);
    bool has_alarm = outbox->waiter && outbox->condition == OUTBOX_TIME_HAS_COME;
    uint64_t alarm_ns = has_alarm ? outbox->awaited_ns : NEVER;
    mutex_unlock(&outbox->mutex);
    return alarm_ns;
}

static void destroy(Actor *actor) {
    Outbox *outbox = CONTAINER_OF(actor, Outbox, actor);
    assert(outbox->is_closed && !outbox->deliveries.count);
    confirmation_release(outbox->awaited);
    map_free(&outbox->deliveries);
    vector_free(&outbox->starting);
    vector_free(&outbox->sending);
    vector_free(&outbox->wanting_room);
    free(outbox);
}

Outbox *outbox_create(Scheduler *scheduler, const WorldServices *services, OutboxHost host) {
    return memory_duplicate(&(Outbox){{scheduler, work, destroy, 1}, services, host},
                            sizeof(Outbox));
}

Actor *outbox_actor(Outbox *outbox) {
    return &outbox->actor;
}

static size_t unsent_bytes(const Outbox *outbox) {
    return outbox->held.bytes + outbox->ready.size + outbox->queued_bytes;
}

static bool holds(const Outbox *outbox, OutboxCondition condition) {
    if (outbox->is_closed) return true;
    if (condition == OUTBOX_TAKES_REPLIES) return unsent_bytes(outbox) <= outbox->reply_room_bytes;
    if (condition == OUTBOX_TIME_HAS_COME)
        return platform_now_ns(outbox->services->platform) >= outbox->awaited_ns;
    if (condition == OUTBOX_CONFIRMED) return confirmation_is_settled(outbox->awaited);
    if (condition == OUTBOX_HOLDS_NOTHING) return !outbox->held.first;
    return !outbox->starting.count && !outbox->sending.count &&
           (condition == OUTBOX_FRAMES_SENT || !unsent_bytes(outbox));
}

static void wake_waiter(Outbox *outbox) {
    if (!outbox->waiter || !holds(outbox, outbox->condition)) return;
    outbox->waiter->wake(outbox->waiter);
    outbox->waiter = NULL;
}

static void close_locked(Outbox *outbox) {
    if (!outbox->is_closed && outbox->awaited_ns) actor_wake(&outbox->actor); // To clear its alarm.
    outbox->is_closed = true;
    messages_free(&outbox->held);
    messages_free(&outbox->batch);
    buffer_free(&outbox->ready);
    buffer_free(&outbox->after_batch);
    wake_waiter(outbox);
}

void outbox_close(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    close_locked(outbox);
    mutex_unlock(&outbox->mutex);
}

void outbox_stop_frames(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    outbox->has_stopped_frames = true;
    mutex_unlock(&outbox->mutex);
}

void outbox_set_reply_room(Outbox *outbox, size_t bytes) {
    mutex_lock(&outbox->mutex);
    outbox->reply_room_bytes = bytes;
    mutex_unlock(&outbox->mutex);
}

static void send_ready(Outbox *outbox) {
    size_t size = outbox->ready.size;
    if (!size || outbox->queued_bytes) return;
    outbox->services->usage->sent_bytes += size;
    outbox->sent_at_ns = platform_now_ns(outbox->services->platform);
    if (!outbox->host.send(outbox->host.self, outbox->ready.bytes, size))
        outbox->queued_bytes = size;
    outbox->ready.size = 0;
}

Buffer *outbox_begin_lines(Outbox *outbox, Buffer *spare) {
    return outbox->held.first ? spare : &outbox->ready;
}

void outbox_end_lines(Outbox *outbox, Buffer *lines) {
    if (lines != &outbox->ready) {
        messages_add_text(&outbox->held, lines->bytes, lines->size);
        buffer_free(lines);
    } else if (lines->size >= SEND_BYTES) {
        send_ready(outbox);
    }
}

static void borrow_buffer(Outbox *outbox) {
    if (outbox->ready.bytes) return;
    outbox->ready = scratch.lines;
    scratch.lines = (Buffer){0};
}

// An idle connection keeps none.
static void return_buffer(Outbox *outbox) {
    if (outbox->ready.size || !outbox->ready.bytes) return;
    buffer_free(&scratch.lines);
    scratch.lines = outbox->ready;
    buffer_reset(&scratch.lines, KEEP_BYTES);
    outbox->ready = (Buffer){0};
}

// Returns whether it is still open.
static bool prepare_to_add(Outbox *outbox) {
    if (outbox->is_closed || outbox->cut_reason) return false;
    borrow_buffer(outbox);
    if (outbox->starting.count) deliveries_start(outbox);
    return true;
}

// The same, after locking it.
static bool begin_adding(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    return prepare_to_add(outbox);
}

static void add_lines(Outbox *outbox, const Buffer *text) {
    Buffer spare = {0}, *lines = outbox_begin_lines(outbox, &spare);
    buffer_append(lines, text->bytes, text->size);
    outbox_end_lines(outbox, lines);
}

static void add_reply(Outbox *outbox, const Reply *reply) {
    if (outbox->in_batch || reply->awaits || outbox->held.first) {
        messages_add_reply(outbox->in_batch ? &outbox->batch : &outbox->held, reply);
    } else {
        write_reply(&outbox->ready, reply);
        outbox_end_lines(outbox, &outbox->ready);
    }
}

bool outbox_reply(Outbox *outbox, const Reply *reply) {
    if (begin_adding(outbox)) add_reply(outbox, reply);
    bool has_room = holds(outbox, OUTBOX_TAKES_REPLIES);
    mutex_unlock(&outbox->mutex);
    return has_room;
}

void outbox_add_stream_end(Outbox *outbox, uint64_t id, const StreamEnd *end) {
    if (!prepare_to_add(outbox)) return;
    bool is_deferred = end->after_batch && outbox->in_batch;
    Buffer spare = {0};
    Buffer *lines = is_deferred ? &outbox->after_batch : outbox_begin_lines(outbox, &spare);
    write_stream_end(lines, id, end->failure);
    if (!is_deferred) outbox_end_lines(outbox, lines);
}

void outbox_hold(Outbox *outbox, Confirmation *confirmation) {
    if (begin_adding(outbox)) messages_add_wait(&outbox->held, confirmation);
    mutex_unlock(&outbox->mutex);
}

void outbox_begin_batch(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    outbox->in_batch = true;
    mutex_unlock(&outbox->mutex);
}

static void add_batch(Outbox *outbox) {
    messages_add_batch(&outbox->held, &outbox->batch);
    if (outbox->after_batch.size) add_lines(outbox, &outbox->after_batch);
    buffer_free(&outbox->after_batch);
}

void outbox_end_batch(Outbox *outbox) {
    if (begin_adding(outbox)) add_batch(outbox);
    outbox->in_batch = false;
    mutex_unlock(&outbox->mutex);
}

static void add_farewell(Outbox *outbox, EndReason reason) {
    if (!outbox->host.hears_farewell) return;
    Buffer lines = {0};
    if (reason == END_WORLD_DROPPED) { // A replica hears of that before the world does.
        Failure failure = end_reason_failure(reason);
        map_each (entry, &outbox->deliveries) write_stream_end(&lines, entry->key, &failure);
    }
    write_connection_end(&lines, reason);
    add_lines(outbox, &lines);
    buffer_free(&lines);
}

// It sends all that is ready, even if the socket has no room.
static void send_rest_and_close(Outbox *outbox) {
    outbox->queued_bytes = 0;
    send_ready(outbox);
    close_locked(outbox);
}

static void cut_unless_held(Outbox *outbox) {
    messages_release(&outbox->held, &outbox->ready, &outbox->actor, outbox->services->usage);
    if (outbox->held.first) return;
    send_rest_and_close(outbox);
    outbox->host.cut(outbox->host.self, outbox->cut_reason);
}

void outbox_cut(Outbox *outbox, EndReason reason) {
    if (begin_adding(outbox)) {
        add_batch(outbox); // If one is under way, its calls so far were made.
        // Neither of these two will read what is held, and its memory or its place is wanted.
        if (reason == END_SLOW || reason == END_REPLACED) messages_free(&outbox->held);
        add_farewell(outbox, reason);
        outbox->cut_reason = end_reason_text(reason);
        cut_unless_held(outbox);
    }
    mutex_unlock(&outbox->mutex);
}

void outbox_abandon(Outbox *outbox, EndReason reason) {
    if (begin_adding(outbox)) {
        add_batch(outbox);
        messages_release(&outbox->held, &outbox->ready, &outbox->actor, outbox->services->usage);
        messages_free(&outbox->held);
        add_farewell(outbox, reason);
        send_rest_and_close(outbox);
    }
    mutex_unlock(&outbox->mutex);
}

static bool takes_a_part(const Outbox *outbox) {
    return outbox->sending.count && !outbox->queued_bytes && unsent_bytes(outbox) < SEND_BYTES;
}

static void flush(Outbox *outbox, size_t share_bytes) {
    if (begin_adding(outbox)) {
        messages_release(&outbox->held, &outbox->ready, &outbox->actor, outbox->services->usage);
        if (outbox->ready.size >= SEND_BYTES) send_ready(outbox);
        for (size_t bytes = 0; bytes < share_bytes && takes_a_part(outbox);) {
            bytes += deliveries_send_part(outbox);
        }
        send_ready(outbox);
        return_buffer(outbox);
        if (takes_a_part(outbox)) actor_wake(&outbox->actor);
        deliveries_offer_room(outbox);
    } else if (!outbox->is_closed) {
        cut_unless_held(outbox);
    }
    wake_waiter(outbox);
    mutex_unlock(&outbox->mutex);
}

void outbox_flush(Outbox *outbox) {
    flush(outbox, 0);
}

void outbox_pump(Outbox *outbox) {
    flush(outbox, TURN_BYTES);
}

void outbox_drained(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    outbox->queued_bytes = 0;
    mutex_unlock(&outbox->mutex);
    outbox_flush(outbox);
}

uint64_t outbox_send_heartbeat(Outbox *outbox, uint64_t interval_ns) {
    mutex_lock(&outbox->mutex);
    uint64_t quiet_ns = platform_now_ns(outbox->services->platform) - outbox->sent_at_ns;
    if (quiet_ns >= interval_ns && !outbox->is_closed && !outbox->queued_bytes) {
        borrow_buffer(outbox);
        buffer_text(&outbox->ready, "{\"jsonrpc\":\"2.0\",\"method\":\"server.heartbeat\"}\n");
        send_ready(outbox);
        return_buffer(outbox);
    }
    mutex_unlock(&outbox->mutex);
    return quiet_ns < interval_ns ? interval_ns - quiet_ns : interval_ns;
}

bool outbox_await(Outbox *outbox, OutboxCondition condition, Waiter *waiter) {
    mutex_lock(&outbox->mutex);
    bool met = holds(outbox, condition);
    outbox->waiter = met ? NULL : waiter;
    outbox->condition = condition;
    mutex_unlock(&outbox->mutex);
    return met;
}

void outbox_await_time(Outbox *outbox, uint64_t time_ns, Waiter *waiter) {
    mutex_lock(&outbox->mutex);
    outbox->waiter = waiter;
    outbox->condition = OUTBOX_TIME_HAS_COME;
    outbox->awaited_ns = time_ns;
    wake_waiter(outbox);
    if (outbox->waiter) actor_wake(&outbox->actor);
    mutex_unlock(&outbox->mutex);
}

bool outbox_await_confirmation(Outbox *outbox, Confirmation *confirmation, Waiter *waiter) {
    mutex_lock(&outbox->mutex);
    bool is_settled = confirmation_await(confirmation, &outbox->actor);
    confirmation_release(outbox->awaited);
    outbox->awaited = is_settled ? NULL : confirmation_retain(confirmation);
    outbox->waiter = is_settled || outbox->is_closed ? NULL : waiter;
    outbox->condition = OUTBOX_CONFIRMED;
    mutex_unlock(&outbox->mutex);
    return is_settled;
}

void outbox_note_progress(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    if (outbox->queued_bytes) outbox->sent_at_ns = platform_now_ns(outbox->services->platform);
    mutex_unlock(&outbox->mutex);
}

uint64_t outbox_stalled_since_ns(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    bool holds_frames = outbox->starting.count || outbox->sending.count;
    uint64_t since_ns = outbox->queued_bytes && holds_frames ? outbox->sent_at_ns : NEVER;
    mutex_unlock(&outbox->mutex);
    return since_ns;
}
