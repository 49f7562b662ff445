// One HTTP request, between the parser (http.c) and the routes that answer it (routes.c).
#pragma once

#include <llhttp.h>

#include "server/transport/transport.h"

typedef enum Header {
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_AUTHORIZATION,
    HEADER_UPGRADE,
    HEADER_WEBSOCKET_KEY,
    HEADER_WEBSOCKET_VERSION,
    HEADER_EXPECT,
    HEADER_COUNT, // Also: one that does not matter here.
} Header;

struct Http {
    llhttp_t parser;
    Buffer url, field, headers[HEADER_COUNT], body;
    Buffer reply; // The session writes it, on any thread, until it is done.
    Header current;
    size_t head_bytes;
    bool started, head_done, complete, answered;
    bool keep_alive;
    bool origin_allowed; // And so it is echoed.
};

// Empty if the request has none.
static inline const char *http_header(Http *http, Header header) {
    return buffer_string(&http->headers[header]);
}

typedef struct Response {
    int status;
    const char *type; // Plain text by default.
    const char *body;
    size_t size;         // By default the body is a C string.
    const char *headers; // More of them, each ending in CRLF.
} Response;

bool http_respond(Transport *transport, Response response);

// When the head has come: refuses what must not get further, and opens the session.
void route_head(Transport *transport);

// When the body has come too.
void route_request(Transport *transport);
