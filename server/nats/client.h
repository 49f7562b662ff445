// One thread's connection to NATS.
//
// libnats 3.4 can crash if a subscription is destroyed while its connection receives, and can hang
// in its own reconnecting. So a client does neither: whatever goes wrong, it is closed whole and
// opened anew.
#pragma once

#include <nats/nats.h>
#include <stdatomic.h>

#include "server/nats/bus.h"

enum { REQUEST_MS = 2000 };

typedef struct NatsClient {
    natsConnection *connection; // NULL while it is closed.
    jsCtx *jetstream;
    natsSubscription *subscription, *broadcasts; // Its owner's, which go with it.
    size_t next_server;                          // Zero at first. It outlasts a close.
} NatsClient;

// Does nothing if it is open and sound. Otherwise it gives each server REQUEST_MS, until
// `stopping`.
natsStatus nats_client_open(NatsClient *client, const BusOptions *options,
                            const atomic_bool *stopping);
void nats_client_close(NatsClient *client);

// Whether the failure to open is one that time may mend.
bool nats_client_may_open_later(natsStatus status);

// What its user's permissions last refused it, or NULL.
const char *nats_client_refusal(const NatsClient *client);

// The last failure of this client, on this thread, in words. They last until the next call of
// libnats.
const char *nats_client_explain(const NatsClient *client, natsStatus status);
