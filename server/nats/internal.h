// What the bus's threads share.
//
// The feed NAME is the stream "worldd-NAME", of the subject "worldd.NAME.log". Peer messages go to
// "worldd.NAME.to.ID", and the writer answers any request on "worldd.NAME.writer". A cluster has
// the stream "worldd-NAME_worlds" in place of the feed, and its heartbeats on "worldd.NAME.nodes".
#pragma once

#include <stdatomic.h>

#include "core/base/map.h"
#include "core/base/mutex.h"
#include "protocol/replication/parts.h"
#include "server/base/thread.h"
#include "server/nats/client.h"
#include "server/nats/mailbox.h"

enum { RETRY_MS = 200, MAILBOX_BYTES = 64 << 20, POST_BYTES = 256 << 20 };

typedef struct Subject {
    char text[192];
} Subject;

struct Bus {
    const BusOptions *options;
    Hub *hub;
    uint64_t id;
    char stream[96];
    uv_async_t bell;
    Thread feed_thread, post_thread;
    atomic_int first_attempts; // How many of the two have made theirs...
    Bell attempted;            // ...and each rings this then.
    Mailbox to_feed, to_post;  // From the loop.
    Mailbox updates, notices;  // To the loop.
    Parcel held;               // An update that the hub could not take yet.

    atomic_bool stopping, failed;
    atomic_bool reaches_feed;
    atomic_size_t room_bytes;    // That JetStream has for the feed.
    atomic_size_t message_bytes; // That a cluster's stream takes at once.
    atomic_bool doubts_stream;   // That is to be checked before it is used again.

    // The feed's thread only.
    bool has_attempted;
    uint64_t trouble_ns;         // When it began, or zero.
    char error[FEED_ERROR_SIZE]; // As the loop was last told.

    Mutex senders_mutex; // A closed client's thread may overlap with the next one's.
    Map senders;         // Of peer messages, by id.
};

Subject bus_subject(const Bus *bus, const char *last);
void bus_tell_loop(Bus *bus, Mailbox *mailbox, Parcel parcel);
void bus_note_first_attempt(Bus *bus);

static inline bool bus_goes_on(const Bus *bus) {
    return !bus->stopping && !bus->failed;
}

// The threads.
void feed_write(void *bus);
void feed_read(void *bus);
void peers_post(void *bus);
void cluster_log_run(void *bus);

LogTransport cluster_log_transport(Bus *bus);
void peers_free(Bus *bus);

// For what may quote NATS, and goes into JSON and lines of text.
void append_printable(Buffer *out, const char *text);

// report.c, for the feed's thread.
void report_attempt(Bus *bus); // Lets the daemon start.
void report_success(Bus *bus);
// Logs it when it begins, and waits a moment. If it lasts, the feed counts as stopped.
void report_trouble(Bus *bus, const char *cause);
// The feed has stopped, until the next success.
PRINTF_LIKE(2) void report_stop(Bus *bus, const char *format, ...);
void report_patience(Bus *bus); // Waits a moment, and lets the daemon start meanwhile.
PRINTF_LIKE(2) void report_failure(Bus *bus, const char *format, ...);

// Wrong settings fail the bus if they show at the start. Later, the daemon is worth keeping.
natsStatus open_feed_client(Bus *bus, NatsClient *client);
