#include "server/nats/client.h"

#include <signal.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/nats/urls.h"

// Without this libnats prints to standard error. The threads notice each of these by themselves.
static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *unused) {
    (void)connection;
    (void)subscription;
    (void)unused;
    log_line(LOG_DEBUG, "NATS: %s", natsStatus_GetText(status));
}

static const char *list_of(const BusOptions *options) {
    return options->publish   ? options->publish
           : options->cluster ? options->cluster
                              : options->replica_of;
}

static natsStatus secure(natsOptions *settings, const BusOptions *options) {
    natsStatus status = NATS_OK;
    if (options->ca || options->certificate || strstr(list_of(options), "tls://")) {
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

static natsStatus configure(natsOptions *settings, const BusOptions *options, const NatsUrl *url) {
    // A node must have left a server that hangs before the others take it for dead.
    enum { PING_MS = 2000, NODE_PING_MS = 400, NODE_PINGS = 3 };
    natsStatus status = natsOptions_SetURL(settings, url->address);
    if (url->password) natsOptions_SetUserInfo(settings, url->user, url->password);
    if (!url->password) natsOptions_SetToken(settings, url->user);
    natsOptions_SetTimeout(settings, REQUEST_MS);
    natsOptions_SetName(settings, options->publish   ? "worldd writer"
                                  : options->cluster ? "worldd node"
                                                     : "worldd replica");
    natsOptions_SetAllowReconnect(settings, false);
    natsOptions_SetPingInterval(settings, options->cluster ? NODE_PING_MS : PING_MS);
    if (options->cluster) natsOptions_SetMaxPingsOut(settings, NODE_PINGS);
    natsOptions_SetWriteDeadline(settings, REQUEST_MS);
    natsOptions_SetSendAsap(settings, true);
    natsOptions_SetNoEcho(settings, true); // A writer asks whether there is another.
    natsOptions_SetErrorHandler(settings, on_error, NULL);
    return status ? status : secure(settings, options);
}

static void on_deadline(int number) {
    (void)number;
}

// libnats makes its TLS handshake on a blocking socket, without a timeout. A signal to this thread
// ends the read that it waits in.
static natsStatus connect_in_time(natsConnection **connection, natsOptions *settings) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event._sigev_un._tid = gettid();
    timer_t timer = NULL;
    if (sigaction(SIGURG, &(struct sigaction){.sa_handler = on_deadline}, NULL) ||
        timer_create(CLOCK_MONOTONIC, &event, &timer))
        return NATS_SYS_ERROR;
    struct timespec period = {REQUEST_MS / 1000, REQUEST_MS % 1000 * 1000000L};
    uint64_t deadline_ns = uv_hrtime() + REQUEST_MS * UINT64_C(1000000);
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    natsStatus status = natsConnection_Connect(connection, settings);
    timer_delete(timer);
    return status && uv_hrtime() >= deadline_ns ? NATS_TIMEOUT : status;
}

static natsStatus connect_to(NatsClient *client, const BusOptions *options, const NatsUrl *url) {
    natsOptions *settings = NULL;
    natsStatus status = natsOptions_Create(&settings);
    if (!status) status = configure(settings, options, url);
    if (!status) status = connect_in_time(&client->connection, settings);
    natsOptions_Destroy(settings);
    return status;
}

// At first from a random one on, which spreads the daemons over a cluster; later from the next.
static natsStatus connect_to_any(NatsClient *client, const BusOptions *options,
                                 const atomic_bool *stopping) {
    NatsUrls urls = {0};
    size_t left = nats_urls_read(&urls, list_of(options)) ? urls.count : 0;
    natsStatus status = left ? NATS_NO_SERVER : NATS_ADDRESS_MISSING;
    if (!client->next_server) client->next_server = uv_hrtime() / 1000;
    while (status && left-- && !*stopping) {
        NatsUrl *url = &urls.items[client->next_server++ % urls.count];
        status = connect_to(client, options, url);
        if (status == NATS_CONNECTION_AUTH_FAILED && nats_url_decode(url))
            status = connect_to(client, options, url);
    }
    nats_urls_free(&urls);
    return status;
}

natsStatus nats_client_open(NatsClient *client, const BusOptions *options,
                            const atomic_bool *stopping) {
    if (client->connection && !natsConnection_IsClosed(client->connection)) return NATS_OK;
    nats_client_close(client);
    natsStatus status = connect_to_any(client, options, stopping);
    if (status) return status;
    return natsConnection_JetStream(&client->jetstream, client->connection,
                                    &(jsOptions){.Wait = REQUEST_MS});
}

void nats_client_close(NatsClient *client) {
    natsConnection_Close(client->connection); // Which waits for the thread that reads it.
    natsSubscription_Destroy(client->subscription);
    natsSubscription_Destroy(client->broadcasts);
    jsCtx_Destroy(client->jetstream);
    natsConnection_Destroy(client->connection);
    *client = (NatsClient){.next_server = client->next_server};
}

bool nats_client_may_open_later(natsStatus status) {
    return status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_IO_ERROR ||
           status == NATS_SYS_ERROR || status == NATS_CONNECTION_CLOSED;
}

const char *nats_client_refusal(const NatsClient *client) {
    const char *text = NULL;
    if (!client->connection) return NULL;
    return natsConnection_GetLastError(client->connection, &text) == NATS_NOT_PERMITTED ? text
                                                                                        : NULL;
}

const char *nats_client_explain(const NatsClient *client, natsStatus status) {
    // NATS does not answer a request that it refuses.
    const char *refusal = status == NATS_TIMEOUT ? nats_client_refusal(client) : NULL;
    if (refusal) return refusal;
    if (status == NATS_ADDRESS_MISSING)
        return "a URL is [nats:// or tls://][USER:PASSWORD@]HOST[:PORT], with %2C for a comma";
    if (status == NATS_NO_RESPONDERS)
        return "JetStream does not answer; is nats-server started with -js?";
    if (status == NATS_NOT_FOUND) return "no writer has made it yet";
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last), *words = text ? strstr(text, "): ") : NULL;
    return last == status && words ? words + 3 : natsStatus_GetText(status);
}
