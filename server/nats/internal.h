// What the bus's threads share.
//
// The feed NAME is the stream "worldd-NAME", of the subject "worldd.NAME.log". Letters go to
// "worldd.NAME.to.ID", and the writer answers any request on "worldd.NAME.writer".
#pragma once

#include <nats/nats.h>
#include <stdatomic.h>

#include "core/base/map.h"
#include "server/nats/bus.h"
#include "server/nats/mailbox.h"
#include "server/nats/parts.h"

enum { REQUEST_MS = 2000, RETRY_MS = 200, MAILBOX_BYTES = 64 << 20 };

typedef struct Subject {
    char text[128];
} Subject;

struct Bus {
    const BusOptions *options;
    Hub *hub;
    uint64_t id;
    char stream[80];
    uv_async_t bell;
    uv_thread_t feed_thread, post_thread;
    uv_sem_t first_verdict;
    Mailbox to_feed, to_post; // From the loop.
    Mailbox updates, notices; // To the loop.
    Parcel held;              // An update that the hub could not take yet.

    atomic_bool stopping, failed;
    atomic_bool reaches_feed;
    _Atomic(natsConnection *) connection; // The feed's thread makes it, once.

    // The feed's thread only.
    bool has_verdict, troubled;
    jsCtx *jetstream;
    natsSubscription *letters;

    Map assemblies; // By sender. libnats's thread only.
};

Subject bus_subject(const Bus *bus, const char *last);
size_t bus_max_payload(const Bus *bus);
void bus_tell_loop(Bus *bus, Mailbox *mailbox, Parcel parcel);

// The rest is for the feed's thread.

// connection.c

// Goes on trying. False if the bus has failed or is stopping.
bool connection_open(Bus *bus);
void connection_close(Bus *bus);

// Each says how the last attempt went. Trouble is logged when it begins, and waits a moment.
void connection_note_success(Bus *bus);
void connection_note_trouble(Bus *bus, natsStatus status);
PRINTF_LIKE(2) void connection_fail(Bus *bus, const char *format, ...);

static inline bool bus_goes_on(const Bus *bus) {
    return !bus->stopping && !bus->failed;
}

// letters.c

natsStatus letters_listen(Bus *bus, natsConnection *connection);
void letters_post(void *bus); // The post thread.
void letters_free(Bus *bus);

void feed_write(Bus *bus);
void feed_read(Bus *bus);
