// How the feed's thread is getting on, for the log and the loop.
#include <stdarg.h>
#include <stdio.h>

#include "server/base/log.h"
#include "server/nats/internal.h"

static void note_attempt(Bus *bus) {
    if (!bus->has_attempted) uv_sem_post(&bus->first_attempt);
    bus->has_attempted = true;
    uv_async_send(&bus->bell);
}

void report_success(Bus *bus) {
    if (bus->reaches_feed) return;
    if (bus->troubled) log_line(LOG_INFO, "the feed \"%s\" is in reach", bus->options->feed);
    bus->troubled = false;
    bus->reaches_feed = true;
    note_attempt(bus);
}

void report_failure(Bus *bus, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line(LOG_ERROR, "%s", message);
    bus->failed = true;
    note_attempt(bus);
}

void report_trouble(Bus *bus, natsStatus status) {
    if (bus->failed) return;
    if (!bus->troubled && !bus->stopping) {
        log_line(LOG_WARN, "the feed \"%s\" is out of reach, and is tried again: %s",
                 bus->options->feed, nats_client_explain(status));
    }
    bus->troubled = true;
    bus->reaches_feed = false;
    note_attempt(bus);
    if (!bus->stopping) uv_sleep(RETRY_MS);
}

void report_patience(Bus *bus) {
    note_attempt(bus);
    uv_sleep(RETRY_MS);
}

natsStatus open_feed_client(Bus *bus, NatsClient *client) {
    natsStatus status = nats_client_open(client, bus->options);
    if (status && !bus->has_attempted && !nats_client_may_open_later(status)) {
        report_failure(bus, "cannot use NATS: %s", nats_client_explain(status));
    }
    return status;
}
