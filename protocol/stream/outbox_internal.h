// What outbox.c and delivery.c share.
#pragma once

#include "protocol/stream/outbox.h"

// Lock it after the registry of tokens or the forwarder, and before a frame, a session, a
// confirmation, a connection or the scheduler.
struct Outbox {
    Actor actor;
    const WorldServices *services;
    OutboxHost host;

    Mutex mutex; // Guards the rest, and its deliveries.
    bool is_closed, has_stopped_frames;
    const char *cut_reason; // Not NULL once it only waits to send what it holds.
    // On their way out, bytes are first `held`, then `ready`, and then queued with the host.
    Messages held; // From the first reply that awaits a confirmation on.
    Buffer ready;  // Whole lines.
    size_t queued_bytes;
    uint64_t sent_at_ns; // When the host was last given bytes, or got rid of some.

    bool in_batch;
    Messages batch;
    Buffer after_batch;

    Waiter *waiter;
    OutboxCondition condition;
    uint64_t awaited_ns;
    Confirmation *awaited;
    size_t reply_room_bytes;

    Map deliveries; // By id.
    int pin_count;
    uint64_t last_id, last_frame_round;
    // A delivery with a frame is in just one of the first two.
    Deliveries starting; // Their first parts come before anything else that is added.
    Deliveries sending;
    size_t sending_turn;
    Deliveries wanting_room;
};

// With the mutex held.

// outbox.c. Lines are appended to the buffer that the first gives, and then handed to the second.
Buffer *outbox_begin_lines(Outbox *outbox, Buffer *spare);
void outbox_end_lines(Outbox *outbox, Buffer *lines);
void outbox_add_stream_end(Outbox *outbox, uint64_t id, const StreamEnd *end);

// delivery.c
void deliveries_start(Outbox *outbox);
// Adds the next part of one of the frames that are being sent, and returns its size.
size_t deliveries_send_part(Outbox *outbox);
// Wakes the worlds of those that wanted room and now have it.
void deliveries_offer_room(Outbox *outbox);
