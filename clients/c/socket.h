// Addresses and sockets that never block.
#pragma once

#include "clients/c/text.h"

#include <sys/socket.h>

typedef struct Endpoint {
    struct sockaddr_storage address;
    socklen_t size;
} Endpoint;

// Adds the endpoints that `address` stands for. Returns NULL, or what is wrong.
const char *endpoints_find(const char *address, Endpoint **endpoints, size_t *count);

// Starts to connect. Returns the socket, or -1 with errno set.
int socket_open(const Endpoint *endpoint);

// Once the socket is writable: 0 if it connected, else an errno.
int socket_connect_result(int fd);
