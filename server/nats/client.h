// One thread's connection to NATS.
//
// libnats 3.4 can crash if a subscription is destroyed while its connection receives, and can hang
// in its own reconnecting. So a client does neither: whatever goes wrong, it is closed whole and
// opened anew.
#pragma once

#include <nats/nats.h>

#include "server/nats/bus.h"

enum { REQUEST_MS = 2000 };

typedef struct NatsClient {
    natsConnection *connection; // NULL while it is closed.
    jsCtx *jetstream;
    natsSubscription *subscription; // Its owner's, which goes with it.
} NatsClient;

// Does nothing if it is open and sound.
natsStatus nats_client_open(NatsClient *client, const BusOptions *options);
void nats_client_close(NatsClient *client);

// Whether the failure to open is one that time may mend.
bool nats_client_may_open_later(natsStatus status);

// This thread's last failure, in words. A URL may hold a password, so none is quoted.
const char *nats_client_explain(natsStatus status);
