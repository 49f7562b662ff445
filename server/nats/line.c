#include "server/nats/line.h"

#include "server/log.h"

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
    natsOptions_SetAllowReconnect(settings, false);
    natsOptions_SetPingInterval(settings, PING_MS);
    natsOptions_SetWriteDeadline(settings, REQUEST_MS);
    natsOptions_SetSendAsap(settings, true);
    natsOptions_SetNoEcho(settings, true); // A writer asks whether there is another.
    natsOptions_SetErrorHandler(settings, on_error, NULL);
    return status ? status : secure(settings, options, urls);
}

natsStatus line_open(Line *line, const BusOptions *options) {
    if (line->connection && !natsConnection_IsClosed(line->connection)) return NATS_OK;
    line_close(line);
    natsOptions *settings = NULL;
    natsStatus status = natsOptions_Create(&settings);
    if (!status) status = configure(settings, options);
    if (!status) status = natsConnection_Connect(&line->connection, settings);
    natsOptions_Destroy(settings);
    if (status) return status;
    return natsConnection_JetStream(&line->jetstream, line->connection,
                                    &(jsOptions){.Wait = REQUEST_MS});
}

void line_close(Line *line) {
    natsConnection_Close(line->connection); // Which waits for the thread that reads it.
    natsSubscription_Destroy(line->subscription);
    jsCtx_Destroy(line->jetstream);
    natsConnection_Destroy(line->connection);
    *line = (Line){0};
}

bool line_may_open_later(natsStatus status) {
    return status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_IO_ERROR ||
           status == NATS_SYS_ERROR || status == NATS_CONNECTION_CLOSED;
}

const char *line_explain(natsStatus status) {
    if (status == NATS_NO_RESPONDERS) return "JetStream does not answer";
    if (status == NATS_NOT_FOUND) return "no writer has made it yet";
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last), *words = text ? strstr(text, "): ") : NULL;
    bool usable = last == status && words && !strstr(words, "://");
    return usable ? words + 3 : natsStatus_GetText(status);
}
