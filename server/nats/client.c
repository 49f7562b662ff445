#include "server/nats/client.h"

#include "server/base/log.h"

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

natsStatus nats_client_open(NatsClient *client, const BusOptions *options) {
    if (client->connection && !natsConnection_IsClosed(client->connection)) return NATS_OK;
    nats_client_close(client);
    natsOptions *settings = NULL;
    natsStatus status = natsOptions_Create(&settings);
    if (!status) status = configure(settings, options);
    if (!status) status = natsConnection_Connect(&client->connection, settings);
    natsOptions_Destroy(settings);
    if (status) return status;
    return natsConnection_JetStream(&client->jetstream, client->connection,
                                    &(jsOptions){.Wait = REQUEST_MS});
}

void nats_client_close(NatsClient *client) {
    natsConnection_Close(client->connection); // Which waits for the thread that reads it.
    natsSubscription_Destroy(client->subscription);
    jsCtx_Destroy(client->jetstream);
    natsConnection_Destroy(client->connection);
    *client = (NatsClient){0};
}

bool nats_client_may_open_later(natsStatus status) {
    return status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_IO_ERROR ||
           status == NATS_SYS_ERROR || status == NATS_CONNECTION_CLOSED;
}

const char *nats_client_explain(natsStatus status) {
    if (status == NATS_NO_RESPONDERS) return "JetStream does not answer";
    if (status == NATS_NOT_FOUND) return "no writer has made it yet";
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last), *words = text ? strstr(text, "): ") : NULL;
    bool usable = last == status && words && !strstr(words, "://");
    return usable ? words + 3 : natsStatus_GetText(status);
}
