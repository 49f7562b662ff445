// What the fuzz targets share: a small world with something of every kind in it, a template "t",
// limits that keep each input quick, and checks that hold whatever the input was.
#pragma once

#include "tests/support/rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

Limits stage_limits(void);
Rig *stage_open(Peer *peer);

// Gives the hub a few turns, and stores what it has.
void stage_work(Rig *rig);

// Sends a message if the session takes one, and lets all that follows from it happen.
void stage_send(Rig *rig, Peer *peer, const char *message, size_t size);

// Aborts unless every line sent was JSON, the worlds are sound, and what was stored opens.
void stage_close(Rig *rig, Peer *peer);
