// Peer messages, as plain NATS messages. One that finds no connection, or no room, is dropped, and
// so is one that a later one of its sender has overtaken.
#include <inttypes.h>
#include <stdio.h>

#include "server/base/log.h"
#include "server/nats/internal.h"

enum { MAX_SENDERS = 1024 };

typedef struct Sender {
    Assembly assembly; // Of its latest message.
    uint64_t heard_ns;
} Sender;

static Subject address_of(const Bus *bus, uint64_t id) {
    char last[24];
    snprintf(last, sizeof last, "to.%016" PRIx64, id);
    return bus_subject(bus, last);
}

static void free_sender(Sender *sender) {
    buffer_free(&sender->assembly.whole);
    free(sender);
}

void peers_free(Bus *bus) {
    map_each (entry, &bus->senders) free_sender(entry->pointer);
    map_free(&bus->senders);
}

static void forget_quietest(Map *senders) {
    MapEntry *quietest = NULL;
    map_each (entry, senders) {
        if (!quietest ||
            ((Sender *)entry->pointer)->heard_ns < ((Sender *)quietest->pointer)->heard_ns)
            quietest = entry;
    }
    if (!quietest) return;
    free_sender(quietest->pointer);
    map_erase(senders, quietest);
}

// Empty until a peer message is whole.
static Buffer assemble(Bus *bus, const char *part, size_t size) {
    Reader in = reader_of(part, size);
    PartHead head;
    take_into(&in, &head, sizeof head);
    if (bus->senders.count > MAX_SENDERS) forget_quietest(&bus->senders);
    MapEntry *entry = map_ensure(&bus->senders, head.sender | 1);
    if (!entry->pointer) entry->pointer = memory_zeroed(1, sizeof(Sender));
    Sender *sender = entry->pointer;
    sender->heard_ns = uv_hrtime();
    // A NATS server that hung delivers what it held, long after the sender has gone on at another.
    bool is_late = head.serial < sender->assembly.next.serial;
    if (is_late || !assembly_add(&sender->assembly, part, size)) return (Buffer){0};
    Buffer whole = sender->assembly.whole;
    sender->assembly.whole = (Buffer){0};
    return whole;
}

static void on_part(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *self) {
    (void)connection;
    (void)subscription;
    Bus *bus = self;
    mutex_lock(&bus->senders_mutex);
    Buffer whole = assemble(bus, natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message));
    // Meanwhile libnats queues what follows, and past its own bound drops it.
    while (!mailbox_has_room(&bus->notices, MAILBOX_BYTES, RETRY_MS) && bus_goes_on(bus)) {
    }
    if (whole.bytes) bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_PEER_MESSAGE, whole});
    mutex_unlock(&bus->senders_mutex);
    natsMsg_Destroy(message);
}

static void listen_on(Bus *bus, NatsClient *client) {
    natsStatus status = nats_client_open(client, bus->options, &bus->stopping);
    if (status == NATS_OK && !client->subscription) {
        status = natsConnection_Subscribe(&client->subscription, client->connection,
                                          address_of(bus, bus->id).text, on_part, bus);
        // No count of parts, of which a small max_payload makes many.
        if (!status) natsSubscription_SetPendingLimits(client->subscription, -1, POST_BYTES);
    }
    if (status != NATS_OK) nats_client_close(client);
}

static void send_message(const Bus *bus, NatsClient *client, const Parcel *whole, uint64_t serial) {
    size_t max_payload = (size_t)natsConnection_GetMaxPayload(client->connection);
    Splitter parts = splitter_of(&whole->bytes, bus->id, serial, max_payload);
    while (client->connection && splitter_next(&parts)) {
        if (natsConnection_Publish(client->connection, address_of(bus, whole->to).text,
                                   parts.message.bytes, (int)parts.message.size) != NATS_OK) {
            nats_client_close(client);
        }
    }
    buffer_free(&parts.message);
}

void peers_post(void *self) {
    Bus *bus = self;
    NatsClient client = {0};
    listen_on(bus, &client);
    bus_note_first_attempt(bus);
    bool was_refused = false;
    for (uint64_t serial = 1, retry_ns = 0;; serial++) {
        Parcel whole = mailbox_take(&bus->to_post, RETRY_MS);
        if (!whole.kind && bus->stopping) break;
        if (bus_goes_on(bus) && (client.connection || uv_hrtime() >= retry_ns)) {
            listen_on(bus, &client);
            retry_ns = uv_hrtime() + RETRY_MS * UINT64_C(1000000);
        }
        if (whole.kind && client.connection) send_message(bus, &client, &whole, serial);
        buffer_free(&whole.bytes);
        const char *refusal = nats_client_refusal(&client);
        if (refusal && !was_refused) log_line(LOG_ERROR, "no call can be forwarded: %s", refusal);
        was_refused = refusal != NULL;
    }
    nats_client_close(&client);
}
