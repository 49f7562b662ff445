// Connections: a libuv stream under each handler, with one rule for back pressure. Any thread
// writes straight to the socket. What the kernel does not take at once is left to the loop, and the
// handler is told when that has drained.
#pragma once

#include <stdatomic.h>
#include <uv.h>

#include "core/base/mutex.h"
#include "core/base/vector.h"
#include "server/net/socket.h"

typedef struct Connection Connection;

enum { READ_BYTES = 256 << 10 };

// Set the first four, and then call connections_start.
typedef struct Connections {
    const SocketHandler *handler;
    void *context; // For its `open`.
    size_t limit;
    const atomic_size_t *lingering; // Closed ones that the handler still has, which count too.

    // The loop's.
    VECTOR(Connection *) all;
    size_t surplus_count; // Of those, how many are beyond the limit and are being told so.
    uint64_t last_number, second;
    char read_buffer[READ_BYTES + 1]; // Every read is dealt with at once, so all can share it.

    uv_async_t wakeup;
    Mutex mutex;
    VECTOR(Connection *) congested; // Those with bytes for the loop to write. Guarded by the mutex.
} Connections;

void connections_start(Connections *connections, uv_loop_t *loop);
// From a TCP or Unix listener.
void connections_accept(Connections *connections, uv_stream_t *listener);
void connections_pass_second(Connections *connections);
// Blocks for a moment while the peers close. They are gone once the loop has run again.
void connections_close_all(Connections *connections);
void connections_free(Connections *connections);
