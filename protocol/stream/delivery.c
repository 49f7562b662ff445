// The streams of an outbox: their frames, part by part, and their windows.
#include "protocol/json/write.h"
#include "protocol/stream/outbox_internal.h"

enum { HELD_FRAME_BYTES = 1 << 20 }; // No new frames beyond this, behind a reply that is held.

void delivery_add(Delivery *delivery) {
    Outbox *outbox = delivery->outbox;
    mutex_lock(&outbox->mutex);
    delivery->id = ++outbox->last_id;
    map_add(&outbox->deliveries, delivery->id, 0)->pointer = delivery;
    mutex_unlock(&outbox->mutex);
}

void delivery_remove(Delivery *delivery, const StreamEnd *end) {
    Outbox *outbox = delivery->outbox;
    assert(actor_is_mine(&delivery->hosted->actor));
    mutex_lock(&outbox->mutex);
    if (delivery->frame) {
        delivery->account->frame_bytes -= delivery->frame->wire_bytes;
        frame_abandon(delivery->frame, delivery->next_part);
        vector_remove(delivery->next_part ? &outbox->sending : &outbox->starting, delivery);
    }
    if (delivery->wants_room) vector_remove(&outbox->wanting_room, delivery);
    map_remove(&outbox->deliveries, delivery->id);
    if (end) outbox_add_stream_end(outbox, delivery->id, end);
    mutex_unlock(&outbox->mutex);
    ack_window_free(&delivery->window);
}

bool delivery_leave(Delivery *delivery, HostedWorld *to, bool is_unasked, Task *arrival) {
    Outbox *outbox = delivery->outbox;
    mutex_lock(&outbox->mutex);
    bool leaves = !outbox->is_closed && !(is_unasked && outbox->pin_count);
    if (leaves) {
        delivery->account->past_stream_count += (size_t) !!to->source - !!delivery->hosted->source;
        delivery->hosted = to;
        delivery->is_arriving = true;
        actor_post_urgent(&to->actor, arrival);
    }
    mutex_unlock(&outbox->mutex);
    return leaves;
}

void delivery_arrive(Delivery *delivery) {
    mutex_lock(&delivery->outbox->mutex);
    delivery->is_arriving = false;
    mutex_unlock(&delivery->outbox->mutex);
}

// Only an automatic window looks at it.
static uint64_t window_time_ns(const Delivery *delivery) {
    return delivery->window.size == AUTO_WINDOW ? hosted_now_ns(delivery->hosted) : 0;
}

static bool has_room(const Delivery *delivery) {
    const Outbox *outbox = delivery->outbox;
    return !delivery->frame && !outbox->is_closed && !outbox->cut_reason &&
           !outbox->has_stopped_frames && !outbox->queued_bytes &&
           outbox->held.bytes < HELD_FRAME_BYTES && ack_window_is_open(&delivery->window);
}

bool delivery_has_room(Delivery *delivery, bool wake) {
    Outbox *outbox = delivery->outbox;
    mutex_lock(&outbox->mutex);
    bool room = has_room(delivery);
    if (!room && wake && !delivery->wants_room) {
        delivery->wants_room = true;
        vector_push(&outbox->wanting_room, delivery);
    }
    mutex_unlock(&outbox->mutex);
    return room;
}

bool delivery_is_sending(Delivery *delivery) {
    mutex_lock(&delivery->outbox->mutex);
    bool is_sending = delivery->frame != NULL;
    mutex_unlock(&delivery->outbox->mutex);
    return is_sending;
}

void deliveries_offer_room(Outbox *outbox) {
    size_t kept = 0;
    vector_each (each, &outbox->wanting_room) {
        Delivery *delivery = *each;
        delivery->wants_room = !has_room(delivery);
        if (delivery->wants_room) {
            outbox->wanting_room.items[kept++] = delivery;
        } else {
            actor_wake(&delivery->hosted->actor);
        }
    }
    outbox->wanting_room.count = kept;
}

bool delivery_begin(Delivery *delivery, Frame *frame, uint64_t skipped, uint64_t frame_round) {
    Outbox *outbox = delivery->outbox;
    mutex_lock(&outbox->mutex);
    assert(!delivery->frame);
    delivery->frame = frame;
    delivery->next_part = 0;
    delivery->skipped = skipped;
    if (delivery->window.size)
        ack_window_add(&delivery->window, cursor_fingerprint(frame->cursor),
                       window_time_ns(delivery));
    vector_push(&outbox->starting, delivery);
    bool is_first = outbox->last_frame_round != frame_round;
    outbox->last_frame_round = frame_round;
    mutex_unlock(&outbox->mutex);
    return is_first;
}

// Encoding a part is dearer than copying it, and those who share a frame share that.
static void charge_part(const Delivery *delivery, size_t size, size_t stream_count) {
    enum { VISITS_A_WRITE = 250, SENT_BYTES_A_VISIT = 16, ENCODED_BYTES_A_VISIT = 8 };
    size_t visits =
        VISITS_A_WRITE + size / SENT_BYTES_A_VISIT + size / ENCODED_BYTES_A_VISIT / stream_count;
    account_charge_frame(delivery->account, delivery->visits_a_second, (int64_t)visits,
                         hosted_now_ns(delivery->hosted));
}

static size_t send_part(Delivery *delivery) {
    Buffer spare = {0}, *out = outbox_begin_lines(delivery->outbox, &spare);
    size_t size_before = out->size, index = delivery->next_part++;
    buffer_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"stream.frame\",\"params\":{\"stream\":");
    write_natural(out, delivery->id);
    if (!index && delivery->skipped) write_natural_member(out, "skipped", delivery->skipped);
    if (delivery->tells_input) write_natural_member(out, "input", delivery->input);
    buffer_char(out, ',');
    size_t wire_bytes = delivery->frame->wire_bytes, stream_count = delivery->frame->stream_count;
    if (frame_write_part(delivery->frame, index, out)) {
        delivery->frame = NULL;
        delivery->account->frame_bytes -= wire_bytes;
    }
    size_t size = out->size - size_before;
    hosted_live(delivery->hosted)->sent_bytes += size;
    if (delivery->visits_a_second) charge_part(delivery, size, stream_count);
    outbox_end_lines(delivery->outbox, out);
    return size;
}

void deliveries_start(Outbox *outbox) {
    vector_each (delivery, &outbox->starting) {
        send_part(*delivery);
        if ((*delivery)->frame) vector_push(&outbox->sending, *delivery);
    }
    outbox->starting.count = 0;
}

size_t deliveries_send_part(Outbox *outbox) {
    // In turn, so that a large frame does not hold back the connection's other streams.
    Delivery *delivery = outbox->sending.items[outbox->sending_turn++ % outbox->sending.count];
    size_t size = send_part(delivery);
    if (!delivery->frame) vector_remove(&outbox->sending, delivery);
    return size;
}

bool delivery_finish(Delivery *delivery, size_t most_bytes) {
    Outbox *outbox = delivery->outbox;
    mutex_lock(&outbox->mutex);
    bool is_open = !outbox->is_closed && !outbox->cut_reason;
    if (is_open) deliveries_start(outbox);
    if (is_open && delivery->frame && delivery->frame->wire_bytes <= most_bytes) {
        while (delivery->frame) send_part(delivery);
        vector_remove(&outbox->sending, delivery);
    }
    bool is_finished = is_open && !delivery->frame;
    mutex_unlock(&outbox->mutex);
    return is_finished;
}

size_t delivery_unsent_bytes(Delivery *delivery) {
    Outbox *outbox = delivery->outbox;
    mutex_lock(&outbox->mutex);
    size_t bytes =
        outbox->queued_bytes + (delivery->frame ? frame_unencoded_bytes(delivery->frame) : 0);
    mutex_unlock(&outbox->mutex);
    return bytes;
}

size_t outbox_stream_count(Outbox *outbox) {
    mutex_lock(&outbox->mutex);
    size_t count = outbox->deliveries.count;
    mutex_unlock(&outbox->mutex);
    return count;
}

bool outbox_acknowledge(Outbox *outbox, uint64_t id, const char *cursor, HostedWorld **waiting) {
    uint64_t fingerprint = cursor_fingerprint(cursor);
    mutex_lock(&outbox->mutex);
    Delivery *delivery = map_get_pointer(&outbox->deliveries, id);
    bool is_news = delivery &&
                   ack_window_acknowledge(&delivery->window, fingerprint, window_time_ns(delivery));
    *waiting = is_news && delivery->wants_room ? hosted_retain(delivery->hosted) : NULL;
    mutex_unlock(&outbox->mutex);
    return delivery != NULL;
}

HostedWorld *outbox_find_world(Outbox *outbox, uint64_t id) {
    mutex_lock(&outbox->mutex);
    const Delivery *delivery = map_get_pointer(&outbox->deliveries, id);
    HostedWorld *hosted = delivery ? hosted_retain(delivery->hosted) : NULL;
    mutex_unlock(&outbox->mutex);
    return hosted;
}

void outbox_pin(Outbox *outbox, int change) {
    mutex_lock(&outbox->mutex);
    outbox->pin_count += change;
    mutex_unlock(&outbox->mutex);
}

void outbox_list_worlds(Outbox *outbox, WorldList *worlds) {
    Map listed = {0};
    mutex_lock(&outbox->mutex);
    map_each (entry, &outbox->deliveries) {
        HostedWorld *hosted = ((Delivery *)entry->pointer)->hosted;
        if (!map_ensure(&listed, (uintptr_t)hosted)->value++)
            vector_push(worlds, hosted_retain(hosted));
    }
    mutex_unlock(&outbox->mutex);
    map_free(&listed);
}

static bool is_in(const Delivery *delivery, const HostedWorld *hosted) {
    return delivery->hosted == hosted && !delivery->is_arriving;
}

Delivery *outbox_find(Outbox *outbox, const HostedWorld *hosted, uint64_t id) {
    mutex_lock(&outbox->mutex);
    Delivery *delivery = map_get_pointer(&outbox->deliveries, id);
    if (delivery && !is_in(delivery, hosted)) delivery = NULL;
    mutex_unlock(&outbox->mutex);
    return delivery;
}

void outbox_list(Outbox *outbox, const HostedWorld *hosted, Deliveries *deliveries) {
    mutex_lock(&outbox->mutex);
    map_each (entry, &outbox->deliveries) {
        if (is_in(entry->pointer, hosted)) vector_push(deliveries, entry->pointer);
    }
    mutex_unlock(&outbox->mutex);
}
