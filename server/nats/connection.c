// Connecting to NATS, and telling how that goes. A URL may hold a password, so none is logged.
#include <stdarg.h>
#include <stdio.h>

#include "server/log.h"
#include "server/nats/internal.h"

static void give_verdict(Bus *bus) {
    if (!bus->has_verdict) uv_sem_post(&bus->first_verdict);
    bus->has_verdict = true;
    uv_async_send(&bus->bell);
}

void connection_note_success(Bus *bus) {
    if (bus->reaches_feed) return;
    if (bus->troubled) log_line(LOG_INFO, "the feed \"%s\" is in reach", bus->options->feed);
    bus->troubled = false;
    bus->reaches_feed = true;
    give_verdict(bus);
}

void connection_fail(Bus *bus, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line(LOG_ERROR, "%s", message);
    bus->failed = true;
    give_verdict(bus);
}

// libnats's own words, without the place in its source.
static const char *explain(natsStatus status) {
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last), *words = text ? strstr(text, "): ") : NULL;
    bool quotes_url = words && strstr(words, "://");
    return last == status && words && !quotes_url ? words + 3 : natsStatus_GetText(status);
}

void connection_note_trouble(Bus *bus, natsStatus status) {
    if (bus->connection && natsConnection_IsClosed(bus->connection)) {
        connection_fail(bus, "NATS no longer accepts this daemon");
        return;
    }
    if (!bus->troubled && !bus->stopping) {
        log_line(LOG_WARN, "the feed \"%s\" is out of reach, and is tried again: %s",
                 bus->options->feed,
                 status == NATS_NO_RESPONDERS ? "JetStream does not answer" : explain(status));
    }
    bus->troubled = true;
    bus->reaches_feed = false;
    give_verdict(bus);
    if (!bus->stopping) uv_sleep(RETRY_MS);
}

// Without this libnats prints to standard error. The threads notice each of these by themselves.
static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *unused) {
    (void)connection;
    (void)subscription;
    (void)unused;
    log_line(LOG_DEBUG, "NATS: %s", natsStatus_GetText(status));
}

static natsStatus secure(natsOptions *settings, const BusOptions *options, const char *urls) {
    natsStatus status = NATS_OK;
    if (options->ca || options->certificate || strstr(urls, "tls://")) {
        status = natsOptions_SetSecure(settings, true);
    }
    if (!status && options->ca)
        status = natsOptions_LoadCATrustedCertificates(settings, options->ca);
    if (!status && options->certificate) {
        status = natsOptions_LoadCertificatesChain(settings, options->certificate, options->key);
    }
    if (!status && options->credentials) {
        status = natsOptions_SetUserCredentialsFromFiles(settings, options->credentials, NULL);
    }
    return status;
}

static natsStatus configure(natsOptions *settings, const BusOptions *options) {
    enum { MAX_URLS = 32, PING_MS = 2000 };
    const char *urls = options->publish ? options->publish : options->replica_of, *each[MAX_URLS];
    char *copy = memory_duplicate_text(urls), *rest = NULL;
    int count = 0;
    while (count < MAX_URLS && (each[count] = strtok_r(count ? NULL : copy, ", ", &rest))) count++;
    natsStatus status = natsOptions_SetServers(settings, each, count);
    free(copy);
    natsOptions_SetName(settings, options->publish ? "worldd writer" : "worldd replica");
    natsOptions_SetMaxReconnect(settings, -1);
    natsOptions_SetReconnectWait(settings, RETRY_MS);
    natsOptions_SetReconnectBufSize(settings, 1); // What was said long ago must not arrive late.
    natsOptions_SetPingInterval(settings, PING_MS);
    natsOptions_SetWriteDeadline(settings, REQUEST_MS);
    natsOptions_SetSendAsap(settings, true);
    natsOptions_SetNoEcho(settings, true); // A writer asks whether there is another.
    natsOptions_SetErrorHandler(settings, on_error, NULL);
    return status ? status : secure(settings, options, urls);
}

static bool may_pass(natsStatus status) {
    return status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_IO_ERROR ||
           status == NATS_SYS_ERROR || status == NATS_CONNECTION_CLOSED;
}

bool connection_open(Bus *bus) {
    natsOptions *settings = NULL;
    natsConnection *connection = NULL;
    natsStatus status = natsOptions_Create(&settings);
    if (!status) status = configure(settings, bus->options);
    while (!status && bus_goes_on(bus) &&
           may_pass(status = natsConnection_Connect(&connection, settings))) {
        connection_note_trouble(bus, status);
        status = NATS_OK;
    }
    natsOptions_Destroy(settings);
    if (connection) {
        bus->connection = connection;
        status =
            natsConnection_JetStream(&bus->jetstream, connection, &(jsOptions){.Wait = REQUEST_MS});
        if (!status) status = letters_listen(bus, connection);
    }
    if (status) connection_fail(bus, "cannot use NATS: %s", explain(status));
    return bus_goes_on(bus);
}

void connection_close(Bus *bus) {
    natsConnection *connection = bus->connection;
    if (connection) natsConnection_Close(connection);
    natsSubscription_Destroy(bus->letters);
    jsCtx_Destroy(bus->jetstream);
    natsConnection_Destroy(connection);
    nats_CloseAndWait(REQUEST_MS); // For its threads, which call back into the bus.
}
