// Letters, as plain NATS messages. One that finds no connection, or no room, is dropped.
#include <inttypes.h>
#include <stdio.h>

#include "server/nats/internal.h"

enum { MAX_ASSEMBLIES = 256, IDLE_MS = 60000 };

static Subject address_of(const Bus *bus, uint64_t id) {
    char last[24];
    snprintf(last, sizeof last, "to.%016" PRIx64, id);
    return bus_subject(bus, last);
}

void letters_free(Bus *bus) {
    map_each (entry, &bus->assemblies) {
        buffer_free(&((Assembly *)entry->pointer)->whole);
        free(entry->pointer);
    }
    map_free(&bus->assemblies);
}

static void on_part(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *self) {
    (void)connection;
    (void)subscription;
    Bus *bus = self;
    const char *bytes = natsMsg_GetData(message);
    size_t size = (size_t)natsMsg_GetDataLength(message);
    Reader in = reader_of(bytes, size);
    uint64_t sender = take_u64(&in) | 1;
    if (bus->assemblies.count > MAX_ASSEMBLIES) letters_free(bus); // Their senders died halfway.
    MapEntry *entry = map_ensure(&bus->assemblies, sender);
    if (!entry->pointer) entry->pointer = memory_zeroed(1, sizeof(Assembly));
    Assembly *assembly = entry->pointer;
    if (assembly_add(assembly, bytes, size)) {
        // Meanwhile libnats queues what follows, and past its own bound drops it.
        while (!mailbox_has_room(&bus->notices, MAILBOX_BYTES, RETRY_MS) && bus_goes_on(bus)) {
        }
        bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_LETTER, assembly->whole});
        free(assembly);
        map_erase(&bus->assemblies, entry);
    }
    natsMsg_Destroy(message);
}

natsStatus letters_listen(Bus *bus, natsConnection *connection) {
    return natsConnection_Subscribe(&bus->letters, connection, address_of(bus, bus->id).text,
                                    on_part, bus);
}

static void send_letter(Bus *bus, const Parcel *letter, uint64_t serial) {
    natsConnection *connection = bus->connection;
    if (!connection || natsConnection_Status(connection) != NATS_CONN_STATUS_CONNECTED) return;
    Splitter parts = splitter_of(&letter->bytes, bus->id, serial, bus_max_payload(bus));
    natsStatus status = NATS_OK;
    while (status == NATS_OK && splitter_next(&parts)) {
        status = natsConnection_Publish(connection, address_of(bus, letter->to).text,
                                        parts.message.bytes, (int)parts.message.size);
    }
    buffer_free(&parts.message);
}

void letters_post(void *self) {
    Bus *bus = self;
    for (uint64_t serial = 1;; serial++) {
        Parcel letter = mailbox_take(&bus->to_post, IDLE_MS);
        if (!letter.kind && bus->stopping) return;
        if (letter.kind) send_letter(bus, &letter, serial);
        buffer_free(&letter.bytes);
    }
}
