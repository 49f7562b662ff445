// An entry of LEDGER_INCOMING has a serial as its key, and holds three texts: the sender's name,
// the event's, and its data. If it was put back, the names of the scripts that it is for follow.
//
// One of LEDGER_SENDERS has a sender's identity as its key, and holds the u64 serial of its last
// message here and text of its name. It is kept for as long as that world could send the same
// again.
#include "protocol/match/incoming.h"

#include <stdio.h>

#include "protocol/match/cluster_hooks.h"
#include "protocol/world/systems.h"

#define SWEEP_NS (60 * SECOND_NS)

enum { MAX_WAITING = 65536, SENDER_KEPT_SECONDS = 3600 };
// So that a backlog does not spend a script's budget.
enum { MAX_TICK_MESSAGES = 1024, MAX_TICK_BYTES = MAX_TICK_EVENT_BYTES / 4 };

typedef struct Arrival {
    Task task;
    HostedWorld *hosted;
    uint64_t identity; // Of the world that it is for.
    uint64_t sender, serial;
    char sender_name[WORLD_NAME_SIZE];
    Buffer entry;
    Confirmation *stored, *received;
} Arrival;

// One that this tick has emitted.
typedef struct Message {
    uint64_t key;
    const char *sender, *name, *data;
    Names only_for; // None unless it was put back.
    Names undone;   // The scripts for which it is put back at the boundary.
} Message;

typedef struct Incoming {
    WorldObserver observer;
    HostedWorld *hosted;
    TaskQueue arrivals; // That wait for the disk, or for room. Their senders still have them.
    uint64_t sweep_ns;
    VECTOR(Message) messages;
    Arena texts;          // Of those.
    uint64_t first_event; // Of those. In the last tick, messages were these events:
    uint64_t old_first_event, old_count;
} Incoming;

static Incoming *incoming_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_INCOMING, Incoming);
}

static void free_arrival(Arrival *arrival) {
    confirmation_release(arrival->stored);
    confirmation_release(arrival->received);
    buffer_free(&arrival->entry);
    free(arrival);
}

static void keep_sender(HostedWorld *hosted, uint64_t sender, const Buffer *bytes) {
    double due = platform_wall_time(hosted->services->platform) + SENDER_KEPT_SECONDS;
    ledger_put(hosted->world, LEDGER_SENDERS, &(LedgerEntry){sender, 0, due, (uint32_t)bytes->size},
               bytes->bytes);
}

// False if there is no room for it.
static bool store(HostedWorld *hosted, const Arrival *arrival) {
    wd_world *world = hosted->world;
    const LedgerEntry *known = ledger_find(world_ledger(world, LEDGER_SENDERS), arrival->sender);
    Reader in = reader_of_entry(known);
    uint64_t last_serial = take_u64(&in);
    if (arrival->serial > last_serial) {
        if (world_ledger(world, LEDGER_INCOMING)->heap.count >= MAX_WAITING) return false;
        LedgerEntry head = {world_next_serial(world), .size = (uint32_t)arrival->entry.size};
        if (ledger_try_put(world, LEDGER_INCOMING, &head, arrival->entry.bytes)) return false;
    }
    Buffer bytes = {0};
    put_u64(&bytes, MAX(last_serial, arrival->serial));
    put_text(&bytes, arrival->sender_name);
    keep_sender(hosted, arrival->sender, &bytes);
    buffer_free(&bytes);
    Confirmation *stored = world_store_await_disk(hosted);
    confirmation_follow(arrival->received, stored);
    confirmation_release(stored);
    return true;
}

static bool is_sent(const Arrival *arrival) {
    return !arrival->stored || (confirmation_await(arrival->stored, &arrival->hosted->actor) &&
                                !confirmation_error(arrival->stored));
}

// One that must wait holds up its own sender's later ones.
static void take_arrivals(Incoming *self) {
    TaskQueue all = self->arrivals;
    Map waiting = {0};
    self->arrivals = (TaskQueue){0};
    while (all.first) {
        Arrival *arrival = CONTAINER_OF(task_queue_pop(&all), Arrival, task);
        if (!map_find(&waiting, arrival->sender) && is_sent(arrival) &&
            store(self->hosted, arrival)) {
            free_arrival(arrival);
        } else {
            map_ensure(&waiting, arrival->sender);
            task_queue_push(&self->arrivals, &arrival->task);
        }
    }
    map_free(&waiting);
}

// Until its drop is on the disk a sender could come back.
static bool may_send_again(const HostedWorld *hosted, const LedgerEntry *sender) {
    Arena arena = {0};
    Reader in = reader_of_entry(sender);
    take_u64(&in);
    bool may = find_identity(hosted, take_text(&in, &arena)) == sender->key;
    arena_free(&arena);
    return may || world_store_has_failed(hosted, NULL);
}

static void forget_senders(HostedWorld *hosted) {
    const Ledger *ledger = world_ledger(hosted->world, LEDGER_SENDERS);
    double now = platform_wall_time(hosted->services->platform);
    for (const LedgerEntry *sender = NULL; (sender = ledger_due(ledger, now));) {
        if (may_send_again(hosted, sender)) {
            keep_sender(hosted, sender->key, &(Buffer){(char *)sender->bytes, sender->size});
        } else {
            ledger_remove(hosted->world, LEDGER_SENDERS, sender->key);
        }
    }
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    Incoming *self = CONTAINER_OF(observer, Incoming, observer);
    HostedWorld *hosted = self->hosted;
    take_arrivals(self);
    if (now_ns >= self->sweep_ns) {
        forget_senders(hosted);
        self->sweep_ns = now_ns + SWEEP_NS;
    }
    return world_ledger(hosted->world, LEDGER_SENDERS)->heap.count ? self->sweep_ns : NEVER;
}

// False if the tick has no room for it.
static bool emit(Incoming *self, const LedgerEntry *entry) {
    Reader in = reader_of_entry(entry);
    Message message = {entry->key};
    message.sender = take_text(&in, &self->texts);
    message.name = take_text(&in, &self->texts);
    message.data = take_text(&in, &self->texts);
    wd_status status = wd_event_emit(self->hosted->world, &(wd_event){message.name, message.data});
    if (status != WD_OK) return status != WD_LIMIT_EXCEEDED;
    while (in.at < in.end && !in.damaged)
        names_add(&message.only_for, take_text(&in, &self->texts));
    vector_push(&self->messages, message);
    return true;
}

static void before_systems(WorldObserver *observer) {
    Incoming *self = CONTAINER_OF(observer, Incoming, observer);
    wd_world *world = self->hosted->world;
    const Ledger *ledger = world_ledger(world, LEDGER_INCOMING);
    take_arrivals(self);
    self->first_event = events_end(world_events(world));
    // The script that has stopped may be the one that they are for.
    if (!ledger->heap.count || systems_have_stopped(self->hosted)) return;
    const LedgerEntry *entry = NULL;
    for (size_t bytes = 0; bytes < MAX_TICK_BYTES && self->messages.count < MAX_TICK_MESSAGES &&
                           (entry = ledger_due(ledger, 0)) && emit(self, entry);) {
        bytes += entry->size;
        ledger_remove(world, LEDGER_INCOMING, entry->key);
    }
}

// Under its old key, which keeps its place in the order.
static void put_back(wd_world *world, const Message *message) {
    Buffer bytes = {0};
    put_text(&bytes, message->sender);
    put_text(&bytes, message->name);
    put_text(&bytes, message->data);
    vector_each (script, &message->undone) put_text(&bytes, *script);
    ledger_put(world, LEDGER_INCOMING, &(LedgerEntry){message->key, .size = (uint32_t)bytes.size},
               bytes.bytes);
    buffer_free(&bytes);
}

static void at_boundary(WorldObserver *observer) {
    Incoming *self = CONTAINER_OF(observer, Incoming, observer);
    self->old_first_event = self->first_event;
    self->old_count = self->messages.count;
    vector_each (message, &self->messages) {
        if (message->undone.count) put_back(self->hosted->world, message);
        names_free(&message->only_for);
        names_free(&message->undone);
    }
    vector_free(&self->messages);
    arena_free(&self->texts);
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    Incoming *self = CONTAINER_OF(observer, Incoming, observer);
    while (self->arrivals.first) {
        Arrival *arrival = CONTAINER_OF(task_queue_pop(&self->arrivals), Arrival, task);
        reason == WORLD_DROPPED ? confirmation_follow(arrival->received, self->hosted->dropped)
                                : confirmation_settle(arrival->received, &NEVER_STORED);
        free_arrival(arrival);
    }
    free(self);
}

static Incoming *attach(HostedWorld *hosted) {
    Incoming *self = incoming_of(hosted);
    if (self) return self;
    self = memory_allocate(sizeof *self);
    *self = (Incoming){{NULL, at_boundary, work, destroy, before_systems},
                       hosted,
                       .sweep_ns = hosted_now_ns(hosted) + SWEEP_NS};
    hosted->observers[OBSERVER_INCOMING] = &self->observer;
    return self;
}

void incoming_resume(HostedWorld *hosted) {
    if (world_ledger(hosted->world, LEDGER_SENDERS)->heap.count ||
        world_ledger(hosted->world, LEDGER_INCOMING)->heap.count)
        attach(hosted);
}

static void arrive(Task *task) {
    Arrival *arrival = CONTAINER_OF(task, Arrival, task);
    HostedWorld *hosted = arrival->hosted;
    if (hosted && hosted_has_identity(hosted, arrival->identity)) {
        task_queue_push(&attach(hosted)->arrivals, task);
    } else {
        confirmation_follow(arrival->received, hosted ? hosted->dropped : NULL);
        free_arrival(arrival);
    }
}

// `event` is texts of its name and its data.
static Arrival *create_arrival(HostedWorld *hosted, uint64_t identity, MessageSender sender,
                               uint64_t serial, Reader event) {
    Arrival *arrival = memory_allocate(sizeof *arrival);
    *arrival = (Arrival){{arrive},        hosted, identity,
                         sender.identity, serial, .received = confirmation_create()};
    snprintf(arrival->sender_name, sizeof arrival->sender_name, "%s", sender.name);
    put_text(&arrival->entry, sender.name);
    buffer_append(&arrival->entry, event.at, (size_t)(event.end - event.at));
    return arrival;
}

Confirmation *incoming_post(const HostedWorld *sender, const LedgerEntry *message,
                            Confirmation *stored) {
    const ClusterHooks *cluster = sender->services->cluster;
    if (cluster) return cluster->post(cluster->self, sender, message, stored);
    Arena arena = {0};
    Reader in = reader_of_entry(message);
    HostedWorld *hosted = worlds_find(sender->registry, take_text(&in, &arena));
    arena_free(&arena);
    uint64_t identity = take_u64(&in);
    Arrival *arrival = create_arrival(
        hosted, identity, (MessageSender){sender->identity, sender->name}, message->key, in);
    arrival->stored = stored ? confirmation_retain(stored) : NULL;
    Confirmation *received = confirmation_retain(arrival->received);
    hosted ? actor_post_urgent(&hosted->actor, &arrival->task) : arrive(&arrival->task);
    hosted_release(hosted);
    return received;
}

Confirmation *incoming_add(HostedWorld *hosted, MessageSender sender, uint64_t serial,
                           Reader event) {
    Arrival *arrival = create_arrival(hosted, hosted->identity, sender, serial, event);
    Confirmation *received = confirmation_retain(arrival->received);
    arrive(&arrival->task);
    return received;
}

bool incoming_is_holding(const HostedWorld *hosted, uint64_t sender) {
    const Incoming *self = incoming_of(hosted);
    Task *task = self ? self->arrivals.first : NULL;
    while (task && CONTAINER_OF(task, Arrival, task)->sender != sender) task = task->next;
    return task != NULL;
}

// NULL unless that event is one of this tick's messages.
static Message *find_message(const Incoming *self, uint64_t event) {
    if (!self || event - self->first_event >= self->messages.count) return NULL;
    return &self->messages.items[event - self->first_event];
}

static bool is_for(const Message *message, const char *script) {
    return !message->only_for.count || names_contain(&message->only_for, script);
}

bool incoming_hand_over(const HostedWorld *hosted, uint64_t event, const char *script,
                        const char **sender) {
    const Incoming *self = incoming_of(hosted);
    Message *message = find_message(self, event);
    *sender = message ? message->sender : NULL;
    if (!message) return !self || event - self->old_first_event >= self->old_count;
    // A script runs again in the same tick once it is loaded afresh, or as its version before.
    if (names_contain(&message->undone, script)) free(vector_pop(&message->undone));
    return is_for(message, script);
}

void incoming_put_back(const HostedWorld *hosted, uint64_t event, const char *script) {
    Message *message = find_message(incoming_of(hosted), event);
    if (message && is_for(message, script)) names_add(&message->undone, script);
}
