// Messages between worlds, wherever those run. The courier of the sender's node sends those that
// are stored to the receiver's owner, oldest first, until that has stored them. The receiver knows
// a repeat by its serial, so it must never get a later message without the earlier ones.
//
// PEER_MESSAGES is a Batch, and a list of (u64 serial, a list of the bytes of the event).
// PEER_RECEIVED is the same Batch, and the u64 serial of the last of those.
#include <stdio.h>

#include "protocol/cluster/internal.h"
#include "protocol/match/incoming.h"

#define FIRST_RESEND_NS (SECOND_NS / 50)
#define RESEND_NS (SECOND_NS / 2)

enum { MAX_BATCH_MESSAGES = 1024, MAX_BATCH_BYTES = 256 << 10 };

// From one world to another. It has no padding.
typedef struct Batch {
    char sender[72], receiver[72];
    uint64_t sender_identity, receiver_identity;
} Batch;

typedef struct Outgoing {
    uint64_t serial;
    Buffer event;
    Confirmation *stored, *received;
} Outgoing;

typedef struct Queue {
    Batch batch;
    VECTOR(Outgoing) messages;
    uint64_t resend_ns, pause_ns;
    Confirmation *synced; // Of a look at the log for a receiver that seems to have gone.
} Queue;

// For a batch that a world of this node has taken, and is storing.
typedef struct Receipt {
    Batch batch;
    uint64_t serial, node;
    Confirmation *stored;
} Receipt;

struct Courier {
    Actor actor; // So that confirmations can wake it. The cluster's mutex guards the rest.
    Cluster *cluster;
    Map queues;
    VECTOR(Receipt) receipts;
};

static uint64_t key_of(const Batch *batch) {
    return hash_mix(batch->sender_identity, batch->receiver_identity) | 1;
}

static void send(Courier *self, uint64_t node, Buffer message) {
    PeerMessage own;
    if (node != self->cluster->setup.id) {
        cluster_post(self->cluster, node, message);
        return;
    }
    peer_message_open(&own, message.bytes, message.size);
    courier_receive(self, &own);
    buffer_free(&message);
}

// Sending.

static void end_message(Outgoing *outgoing, const wd_error *error) {
    confirmation_settle(outgoing->received, error);
    confirmation_release(outgoing->received);
    confirmation_release(outgoing->stored);
    buffer_free(&outgoing->event);
}

static void end_messages(Queue *queue, size_t count, const wd_error *error) {
    for (size_t place = 0; place < count; place++)
        end_message(&queue->messages.items[place], error);
    if (count) vector_erase(&queue->messages, 0, count);
}

static void destroy_queue(Queue *queue) {
    end_messages(queue, queue->messages.count, &MOVED_UNSTORED);
    confirmation_release(queue->synced);
    vector_free(&queue->messages);
    free(queue);
}

Confirmation *courier_post(Courier *self, const HostedWorld *sender, const LedgerEntry *message,
                           Confirmation *stored) {
    Outgoing outgoing = {message->key, {0}, confirmation_retain(stored), confirmation_create()};
    Batch batch = {.sender_identity = sender->identity};
    Reader in = reader_of_entry(message);
    size_t size = 0;
    const char *name = take_list(&in, 1, &size);
    snprintf(batch.receiver, WORLD_NAME_SIZE, "%.*s", (int)size, name ? name : "");
    memcpy(batch.sender, sender->name, sizeof sender->name);
    batch.receiver_identity = take_u64(&in);
    buffer_append(&outgoing.event, in.at, (size_t)(in.end - in.at));
    Confirmation *received = confirmation_retain(outgoing.received);
    if (self->cluster->is_stopped) {
        end_message(&outgoing, &MOVED_UNSTORED);
        return received;
    }
    MapEntry *place = map_ensure(&self->queues, key_of(&batch));
    if (!place->pointer) place->pointer = memory_duplicate(&(Queue){batch}, sizeof(Queue));
    vector_push(&((Queue *)place->pointer)->messages, outgoing);
    actor_wake(&self->actor);
    return received;
}

// Returns how many may go. Those that were never stored go for good, and so does all behind them
// from the same term.
static size_t count_stored(Courier *self, Queue *queue) {
    size_t count = 0;
    while (count < MIN(queue->messages.count, MAX_BATCH_MESSAGES)) {
        Outgoing *outgoing = &queue->messages.items[count];
        if (!confirmation_await(outgoing->stored, &self->actor)) break;
        if (!confirmation_error(outgoing->stored)) {
            count++;
            continue;
        }
        end_message(outgoing, &MOVED_UNSTORED);
        vector_erase(&queue->messages, count, 1);
    }
    return count;
}

static void send_batch(Courier *self, const Queue *queue, size_t most, uint64_t node) {
    Buffer out = peer_message_begin(PEER_MESSAGES, self->cluster->setup.id);
    buffer_append(&out, &queue->batch, sizeof queue->batch);
    size_t list = open_list(&out), count = 0;
    for (; count < most && out.size < MAX_BATCH_BYTES; count++) {
        const Outgoing *outgoing = &queue->messages.items[count];
        put_u64(&out, outgoing->serial);
        put_list(&out, outgoing->event.bytes, outgoing->event.size, 1);
    }
    close_list(&out, list, count);
    send(self, node, out);
}

// Only the log can say so, and only once the message is stored: the receiver may have been new.
static bool has_gone(Courier *self, Queue *queue) {
    if (!queue->synced) queue->synced = watch_sync(self->cluster);
    if (!confirmation_await(queue->synced, &self->actor)) return false;
    bool is_sure = !confirmation_error(queue->synced);
    confirmation_release(queue->synced);
    queue->synced = NULL;
    return is_sure;
}

// Returns when it must be looked at next.
static uint64_t serve(Courier *self, Queue *queue, uint64_t now_ns) {
    if (now_ns < queue->resend_ns) return queue->resend_ns;
    size_t count = count_stored(self, queue);
    const Entry *entry = directory_find(self->cluster, queue->batch.receiver);
    if (!count) return NEVER;
    if (directory_has(self->cluster, entry, queue->batch.receiver_identity)) {
        confirmation_release(queue->synced);
        queue->synced = NULL;
        if (entry_is_live(entry) && entry->stored.owner)
            send_batch(self, queue, count, entry->stored.owner);
    } else if (has_gone(self, queue)) {
        end_messages(queue, count, NULL);
        return now_ns;
    } else if (queue->synced) {
        return NEVER;
    }
    // A world that is just being made or loaded will be there at once.
    queue->pause_ns = MIN(MAX(2 * queue->pause_ns, FIRST_RESEND_NS), RESEND_NS);
    return queue->resend_ns = now_ns + queue->pause_ns;
}

static void note_received(Courier *self, const Batch *batch, uint64_t serial) {
    Queue *queue = map_get_pointer(&self->queues, key_of(batch));
    size_t count = 0;
    if (!queue) return;
    while (count < queue->messages.count && queue->messages.items[count].serial <= serial) count++;
    end_messages(queue, count, NULL);
    if (count) queue->resend_ns = queue->pause_ns = 0;
    actor_wake(&self->actor);
}

// Receiving.

typedef struct Arrival {
    Task task;
    Courier *courier;
    HostedWorld *hosted;
    Receipt receipt;
    Buffer messages;
} Arrival;

static void arrive(Task *task) {
    Arrival *arrival = CONTAINER_OF(task, Arrival, task);
    HostedWorld *hosted = arrival->hosted;
    Receipt *receipt = &arrival->receipt;
    MessageSender sender = {receipt->batch.sender_identity, receipt->batch.sender};
    Reader in = reader_of(buffer_string(&arrival->messages), arrival->messages.size);
    bool is_here = (hosted->term || hosted->lingering) &&
                   hosted->identity == receipt->batch.receiver_identity &&
                   !incoming_is_holding(hosted, sender.identity);
    for (uint32_t left = is_here ? take_u32(&in) : 0; left--;) {
        uint64_t serial = take_u64(&in);
        size_t size = 0;
        const char *event = take_list(&in, 1, &size);
        if (!event) break;
        confirmation_release(receipt->stored);
        receipt->stored = incoming_add(hosted, sender, serial, reader_of(event, size));
        receipt->serial = MAX(receipt->serial, serial);
    }
    Courier *self = arrival->courier;
    mutex_lock(&self->cluster->mutex);
    if (receipt->stored) vector_push(&self->receipts, *receipt);
    mutex_unlock(&self->cluster->mutex);
    actor_wake(&self->actor);
    buffer_free(&arrival->messages);
    free(arrival);
}

void courier_receive(Courier *self, PeerMessage *message) {
    Reader *in = &message->in;
    Batch batch;
    take_into(in, &batch, sizeof batch);
    batch.sender[WORLD_NAME_SIZE - 1] = batch.receiver[WORLD_NAME_SIZE - 1] = '\0';
    if (!require(in, batch.sender_identity && world_name_valid(batch.sender))) return;
    if (message->head.kind == PEER_RECEIVED) {
        note_received(self, &batch, take_u64(in));
        return;
    }
    HostedWorld *hosted = worlds_find(self->cluster->setup.worlds, batch.receiver);
    if (!hosted) return;
    Arrival arrival = {{arrive}, self, hosted, {batch, .node = message->head.from}};
    buffer_append(&arrival.messages, in->at, (size_t)(in->end - in->at));
    actor_post(&hosted->actor, memory_duplicate(&arrival, sizeof arrival));
    hosted_release(hosted);
}

static void send_receipts(Courier *self) {
    size_t kept = 0;
    vector_each (receipt, &self->receipts) {
        if (!self->cluster->is_stopped && !confirmation_await(receipt->stored, &self->actor)) {
            self->receipts.items[kept++] = *receipt;
            continue;
        }
        if (!self->cluster->is_stopped && !confirmation_error(receipt->stored)) {
            Buffer out = peer_message_begin(PEER_RECEIVED, self->cluster->setup.id);
            buffer_append(&out, &receipt->batch, sizeof receipt->batch);
            put_u64(&out, receipt->serial);
            send(self, receipt->node, out);
        }
        confirmation_release(receipt->stored);
    }
    self->receipts.count = kept;
}

// The actor.

static uint64_t work(Actor *actor) {
    Courier *self = CONTAINER_OF(actor, Courier, actor);
    mutex_lock(&self->cluster->mutex);
    uint64_t now_ns = cluster_now_ns(self->cluster), next_ns = NEVER;
    send_receipts(self);
    VECTOR(uint64_t) empty = {0};
    map_each (place, &self->queues) {
        Queue *queue = place->pointer;
        uint64_t due_ns = queue->messages.count ? serve(self, queue, now_ns) : NEVER;
        next_ns = MIN(next_ns, due_ns);
        if (!queue->messages.count) vector_push(&empty, place->key);
    }
    vector_each (key, &empty) {
        destroy_queue(map_get_pointer(&self->queues, *key));
        map_remove(&self->queues, *key);
    }
    vector_free(&empty);
    mutex_unlock(&self->cluster->mutex);
    return next_ns;
}

static void destroy(Actor *actor) {
    Courier *self = CONTAINER_OF(actor, Courier, actor);
    vector_free(&self->receipts);
    free(self);
}

Courier *courier_create(Cluster *cluster) {
    return memory_duplicate(&(Courier){{cluster->setup.scheduler, work, destroy, 1}, cluster},
                            sizeof(Courier));
}

void courier_stop(Courier *self) {
    map_each (place, &self->queues) destroy_queue(place->pointer);
    map_free(&self->queues);
    actor_wake(&self->actor); // To clear its alarm.
}

void courier_destroy(Courier *self) {
    actor_release(&self->actor);
}
