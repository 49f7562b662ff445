// One thread's connection to NATS.
//
// libnats 3.4 can crash if a subscription is destroyed while its connection receives, and can hang
// in its own reconnecting. So a line does neither: whatever goes wrong, it is closed whole and
// opened anew.
#pragma once

#include <nats/nats.h>

#include "server/nats/bus.h"

enum { REQUEST_MS = 2000 };

typedef struct Line {
    natsConnection *connection; // NULL while it is closed.
    jsCtx *jetstream;
    natsSubscription *subscription; // Its owner's, which goes with it.
} Line;

// Does nothing if it is open and sound.
natsStatus line_open(Line *line, const BusOptions *options);
void line_close(Line *line);

// Whether the failure to open is one that time may mend.
bool line_may_open_later(natsStatus status);

// This thread's last failure, in words. A URL may hold a password, so none is quoted.
const char *line_explain(natsStatus status);
