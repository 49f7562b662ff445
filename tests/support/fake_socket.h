// A connection with no system under it, for driving a transport on the rig's clock.
#pragma once

#include "server/transport/transport.h"
#include "tests/support/rig.h"

typedef struct FakeSocket {
    Rig *rig;
    void *transport;
    Buffer output;
    bool is_tight; // Each write fills it.
    bool is_full, is_reading, has_ended_output, is_closed;
    uint64_t alarm_ns;
} FakeSocket;

void fake_socket_open(FakeSocket *socket, Rig *rig, Site *site);
void fake_socket_free(FakeSocket *socket);
// The bytes are dropped unless it is being read.
void fake_socket_feed(FakeSocket *socket, const void *bytes, size_t size);
// If it is full.
void fake_socket_drain(FakeSocket *socket);
// Moves the clock, and makes the calls that are then due.
void fake_socket_pass_second(FakeSocket *socket, bool is_draining);
