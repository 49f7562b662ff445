// An outbox holds what one connection has yet to be sent: replies, notifications and frames, in
// order. Any thread may call these functions, and whichever flushes writes to the socket itself.
//
// It is also an actor, so that idle workers send the rest of a long frame while its world goes on.
#pragma once

#include "protocol/access/account.h"
#include "protocol/stream/ack_window.h"
#include "protocol/stream/farewell.h"
#include "protocol/stream/frame.h"
#include "protocol/stream/messages.h"
#include "protocol/world/worlds.h"

typedef struct Outbox Outbox;

// Both are called on any thread with the outbox locked, and never once it is closed.
typedef struct OutboxHost {
    void *self;
    // Takes whole lines. False if some had to be queued; nothing more is sent until outbox_drained.
    bool (*send)(void *self, const char *bytes, size_t size);
    void (*cut)(void *self, const char *reason);
    bool hears_farewell; // It is a client that takes notifications.
} OutboxHost;

Outbox *outbox_create(Scheduler *scheduler, const WorldServices *services, OutboxHost host);
// The actor holds the outbox's reference count.
Actor *outbox_actor(Outbox *outbox);
// From here on it drops all that it is given, and every condition holds.
void outbox_close(Outbox *outbox);
// Takes nothing more but connection.end. Once the replies that it holds back are sent with that, it
// closes, and has the host close the connection.
void outbox_cut(Outbox *outbox, EndReason reason);
// For a host that is about to close the connection: sends what is ready, and connection.end, now.
void outbox_abandon(Outbox *outbox, EndReason reason);
// Its streams begin no more frames, so that it runs empty however busy they are.
void outbox_stop_frames(Outbox *outbox);

// How many unsent bytes it may hold and still take replies.
void outbox_set_reply_room(Outbox *outbox, size_t bytes);

// Each of these adds behind the first part of every frame that was delivered so far.

// Whether the outbox then still has room for replies.
bool outbox_reply(Outbox *outbox, const Reply *reply);
// Holds back all that follows until the confirmation is settled.
void outbox_hold(Outbox *outbox, Confirmation *confirmation);
// Replies between these two are gathered into one line.
void outbox_begin_batch(Outbox *outbox);
void outbox_end_batch(Outbox *outbox);

// Sends what may go now. Of a long frame that is only the first part, and a worker sends the rest.
void outbox_flush(Outbox *outbox);
// The same, but this thread first sends a fair share of further parts.
void outbox_pump(Outbox *outbox);
void outbox_drained(Outbox *outbox);
// If nothing was sent for that long and the socket has room, sends a heartbeat ahead of all that is
// held back. Returns how soon the next may be due.
uint64_t outbox_send_heartbeat(Outbox *outbox, uint64_t interval_ns);

typedef enum OutboxCondition {
    OUTBOX_TAKES_REPLIES,
    OUTBOX_FRAMES_SENT,   // No frame has parts left.
    OUTBOX_HOLDS_NOTHING, // Nothing waits for a confirmation.
    OUTBOX_EMPTY,
    OUTBOX_TIME_HAS_COME, // See outbox_await_time...
    OUTBOX_CONFIRMED,     // ...and outbox_await_confirmation.
} OutboxCondition;

// True if the condition holds. Otherwise the waiter, in place of any other, is woken once it does.
bool outbox_await(Outbox *outbox, OutboxCondition condition, Waiter *waiter);
// Has the waiter, in place of any other, woken at that time, or when the outbox closes.
void outbox_await_time(Outbox *outbox, uint64_t time_ns, Waiter *waiter);
// As outbox_await, for a confirmation that holds nothing back.
bool outbox_await_confirmation(Outbox *outbox, Confirmation *confirmation, Waiter *waiter);
// The peer has taken some of the bytes that are queued with the host.
void outbox_note_progress(Outbox *outbox);
// Since when the peer has taken nothing, while frames wait for it; or NEVER.
uint64_t outbox_stalled_since_ns(Outbox *outbox);

// delivery.c

// A stream's end in its connection's outbox. Only its world's turn adds and removes it.
typedef struct Delivery {
    // Constant.
    Outbox *outbox;
    HostedWorld *hosted;    // But for delivery_leave.
    Account *account;       // Holds the frame that is being sent.
    size_t visits_a_second; // At which it is charged for what is sent; or zero.
    uint64_t id;
    bool tells_input;
    uint64_t input; // The seq that its frame tells. Its world sets it while it has none.
    // Guarded by the outbox.
    Frame *frame; // Being sent.
    size_t next_part;
    uint64_t skipped; // For its first part to tell.
    AckWindow window;
    bool wants_room;
    bool is_arriving; // Its world has yet to take it in.
} Delivery;

typedef VECTOR(Delivery *) Deliveries;

typedef struct StreamEnd {
    const Failure *failure;
    bool after_batch; // It waits for the reply to a batch, if one is being gathered.
} StreamEnd;

// Give it an outbox, a world, an account, its rate and a window's size. This gives it its id.
void delivery_add(Delivery *delivery);
// With an `end`, adds a stream.end in the same step. So a connection that another thread cuts has
// either that line or the stream, and its farewell misses none.
void delivery_remove(Delivery *delivery, const StreamEnd *end);
// For one that goes to another world. False if its connection is closing; or, if it `is_unasked`,
// while the outbox is pinned. Otherwise `arrival` is posted there, as an urgent task, and must call
// delivery_arrive.
bool delivery_leave(Delivery *delivery, HostedWorld *to, bool is_unasked, Task *arrival);
void delivery_arrive(Delivery *delivery);
// Whether it can take a frame. If not, with `wake`, its world is woken once it can.
bool delivery_has_room(Delivery *delivery, bool wake);
// Whether its last frame has parts left.
bool delivery_is_sending(Delivery *delivery);
// Gives one that is not sending a frame that counts it as a reader, and that its account holds
// already. Nothing is encoded until the next flush. True unless its outbox has had a frame of this
// round already.
bool delivery_begin(Delivery *delivery, Frame *frame, uint64_t skipped, uint64_t frame_round);
// Adds the rest of its frame to the outbox, with room or without, unless the frame is larger than
// that. True if it then has none.
bool delivery_finish(Delivery *delivery, size_t most_bytes);
size_t delivery_unsent_bytes(Delivery *delivery);

size_t outbox_stream_count(Outbox *outbox);
// Acknowledges a stream's frames up to that cursor. False if there is no such stream. If its world
// was waiting for that room, `*waiting` is a reference to it.
bool outbox_acknowledge(Outbox *outbox, uint64_t id, const char *cursor, HostedWorld **waiting);
// A reference to the world of a stream, or NULL.
HostedWorld *outbox_find_world(Outbox *outbox, uint64_t id);
// While the changes add up to more than zero, each stream stays in its world, unless it seeks.
void outbox_pin(Outbox *outbox, int change);
// Appends a reference to each world that has any of its streams.
void outbox_list_worlds(Outbox *outbox, WorldList *worlds);
// These two are for the turn of that world. The first may give NULL.
Delivery *outbox_find(Outbox *outbox, const HostedWorld *hosted, uint64_t id);
void outbox_list(Outbox *outbox, const HostedWorld *hosted, Deliveries *deliveries);
