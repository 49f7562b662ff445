// Opening the daemon's listeners. Each logs why if it fails.
#pragma once

#include <stdbool.h>
#include <uv.h>

// `address` is HOST:PORT, with an IPv6 host in brackets.
bool listen_tcp(uv_tcp_t *listener, const char *address, uv_connection_cb on_connection);
bool listen_unix(uv_pipe_t *listener, const char *path, uv_connection_cb on_connection);

typedef struct Address {
    char text[64]; // HOST:PORT
    bool loopback;
} Address;

Address listen_address(const uv_tcp_t *listener);
Address peer_address(const uv_tcp_t *connection);
