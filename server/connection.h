// Connections: a libuv stream under each wire, with one rule for back pressure. What the kernel
// does not take at once is queued, and the wire is told when that has drained.
#pragma once

#include <uv.h>

#include "server/transport/wire.h"

typedef struct Connection Connection;

enum { READ_BYTES = 256 << 10 };

typedef struct Connections {
    Site site;
    size_t limit;
    VECTOR(Connection *) all;
    uint64_t last_number, second;
    char read_buffer[READ_BYTES + 1]; // Every read is dealt with at once, so all can share it.
} Connections;

// From a TCP or Unix listener.
void connections_accept(Connections *connections, uv_stream_t *listener);

void connections_pass_second(Connections *connections);

// They are gone once the loop has run again.
void connections_close_all(Connections *connections);
