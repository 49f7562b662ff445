// How the feed's thread is getting on, for the log and the loop.
#include <stdarg.h>
#include <stdio.h>

#include "server/base/log.h"
#include "server/nats/internal.h"

#define GRACE_NS (2 * SECOND_NS) // A cluster may need as long to choose a new leader.

void report_attempt(Bus *bus) {
    if (!bus->has_attempted) bus_note_first_attempt(bus);
    bus->has_attempted = true;
    uv_async_send(&bus->bell);
}

void append_printable(Buffer *out, const char *text) {
    for (; *text; text++) buffer_char(out, *text >= ' ' && *text <= '~' ? *text : '?');
}

static void set_error(Bus *bus, const char *error) {
    if (strcmp(error, bus->error) == 0) return;
    snprintf(bus->error, sizeof bus->error, "%s", error);
    Buffer text = {0};
    append_printable(&text, error);
    bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_FEED_ERROR, text});
}

void report_success(Bus *bus) {
    if (bus->reaches_feed) return;
    if (bus->trouble_ns) log_line(LOG_INFO, "the feed \"%s\" works", bus->options->feed);
    bus->trouble_ns = 0;
    bus->reaches_feed = true;
    set_error(bus, "");
    report_attempt(bus);
}

void report_stop(Bus *bus, const char *format, ...) {
    char error[FEED_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error, sizeof error, format, arguments);
    va_end(arguments);
    if (!*bus->error && !bus->stopping)
        log_line(LOG_ERROR, "the feed \"%s\" has stopped: %s", bus->options->feed, error);
    if (!bus->trouble_ns) bus->trouble_ns = uv_hrtime();
    bus->reaches_feed = false;
    set_error(bus, error);
}

void report_failure(Bus *bus, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line(LOG_ERROR, "%s", message);
    bus->failed = true;
    report_attempt(bus);
}

void report_trouble(Bus *bus, const char *cause) {
    if (!bus_goes_on(bus)) return;
    if (!bus->trouble_ns) {
        log_line(LOG_WARN, "the feed \"%s\" is out of reach, and is tried again: %s",
                 bus->options->feed, cause);
        bus->trouble_ns = uv_hrtime();
    }
    bus->reaches_feed = false;
    if (uv_hrtime() - bus->trouble_ns >= GRACE_NS) report_stop(bus, "%s", cause);
    report_patience(bus);
}

void report_patience(Bus *bus) {
    report_attempt(bus);
    uv_sleep(RETRY_MS);
}

natsStatus open_feed_client(Bus *bus, NatsClient *client) {
    natsStatus status = nats_client_open(client, bus->options, &bus->stopping);
    if (status && !bus->has_attempted && !nats_client_may_open_later(status)) {
        report_failure(bus, "cannot use NATS: %s", nats_client_explain(client, status));
    }
    return status;
}
