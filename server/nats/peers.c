// Peer messages, as plain NATS messages. One that finds no connection, or no room, is dropped.
#include <inttypes.h>
#include <stdio.h>

#include "server/base/log.h"
#include "server/nats/internal.h"

enum { MAX_ASSEMBLIES = 256 };

static Subject address_of(const Bus *bus, uint64_t id) {
    char last[24];
    snprintf(last, sizeof last, "to.%016" PRIx64, id);
    return bus_subject(bus, last);
}

void peers_free(Bus *bus) {
    map_each (entry, &bus->assemblies) {
        buffer_free(&((Assembly *)entry->pointer)->whole);
        free(entry->pointer);
    }
    map_free(&bus->assemblies);
}

// Empty until a peer message is whole.
static Buffer assemble(Bus *bus, const char *part, size_t size) {
    Reader in = reader_of(part, size);
    if (bus->assemblies.count > MAX_ASSEMBLIES) peers_free(bus); // Their senders died halfway.
    MapEntry *entry = map_ensure(&bus->assemblies, take_u64(&in) | 1);
    if (!entry->pointer) entry->pointer = memory_zeroed(1, sizeof(Assembly));
    Assembly *assembly = entry->pointer;
    if (!assembly_add(assembly, part, size)) return (Buffer){0};
    Buffer whole = assembly->whole;
    free(assembly);
    map_erase(&bus->assemblies, entry);
    return whole;
}

static void on_part(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *self) {
    (void)connection;
    (void)subscription;
    Bus *bus = self;
    uv_mutex_lock(&bus->assemblies_mutex);
    Buffer whole = assemble(bus, natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message));
    // Meanwhile libnats queues what follows, and past its own bound drops it.
    while (!mailbox_has_room(&bus->notices, MAILBOX_BYTES, RETRY_MS) && bus_goes_on(bus)) {
    }
    if (whole.bytes) bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_PEER_MESSAGE, whole});
    uv_mutex_unlock(&bus->assemblies_mutex);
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
