// How the feed's thread is getting on, for the log and the loop.
#include <stdarg.h>
#include <stdio.h>

#include "server/log.h"
#include "server/nats/internal.h"

static void give_verdict(Bus *bus) {
    if (!bus->has_verdict) uv_sem_post(&bus->first_verdict);
    bus->has_verdict = true;
    uv_async_send(&bus->bell);
}

void report_success(Bus *bus) {
    if (bus->reaches_feed) return;
    if (bus->troubled) log_line(LOG_INFO, "the feed \"%s\" is in reach", bus->options->feed);
    bus->troubled = false;
    bus->reaches_feed = true;
    give_verdict(bus);
}

void report_failure(Bus *bus, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line(LOG_ERROR, "%s", message);
    bus->failed = true;
    give_verdict(bus);
}

void report_trouble(Bus *bus, natsStatus status) {
    if (bus->failed) return;
    if (!bus->troubled && !bus->stopping) {
        log_line(LOG_WARN, "the feed \"%s\" is out of reach, and is tried again: %s",
                 bus->options->feed, line_explain(status));
    }
    bus->troubled = true;
    bus->reaches_feed = false;
    give_verdict(bus);
    if (!bus->stopping) uv_sleep(RETRY_MS);
}

void report_patience(Bus *bus) {
    give_verdict(bus);
    uv_sleep(RETRY_MS);
}

natsStatus open_feed_line(Bus *bus, Line *line) {
    natsStatus status = line_open(line, bus->options);
    if (status && !bus->has_verdict && !line_may_open_later(status)) {
        report_failure(bus, "cannot use NATS: %s", line_explain(status));
    }
    return status;
}
