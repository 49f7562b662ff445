// One HTTP request, between the parser (http.c), its admission, and the routes that answer it.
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
    HEADER_LAST_EVENT_ID,
    HEADER_FETCH_SITE,
    HEADER_FETCH_DESTINATION,
    HEADER_CONNECTION, // Only these two may be repeated.
    HEADER_FORWARDED_FOR,
    HEADER_COUNT, // Also: one that does not matter here.
} Header;

typedef enum Route {
    ROUTE_RPC,
    ROUTE_WEBSOCKET,
    ROUTE_QUERY,
    ROUTE_STREAM,
    ROUTE_METRICS,
    ROUTE_HEALTH,
    ROUTE_WEB_FILE, // These two have no one path.
    ROUTE_OTHER,
} Route;

struct Http {
    llhttp_t parser;
    Buffer url, field, headers[HEADER_COUNT], body;
    Buffer reply; // The session writes it, on any thread, until it is done.
    Header current;
    Route route; // Once the head is done.
    bool has_header[HEADER_COUNT];
    bool has_proxy_header;
    size_t head_bytes;
    bool started, head_done, complete, answered;
    bool keep_alive;
    bool origin_allowed;                             // And so it is echoed.
    enum { ASKS_NOTHING, ASKS_JSON, ASKS_CSV } asks; // Of /query or /stream.
};

// Empty if the request has none.
static inline const char *http_header(Http *http, Header header) {
    return buffer_string(&http->headers[header]);
}

// The token in its Authorization header, or NULL.
static inline const char *http_bearer(Http *http) {
    const char *header = http_header(http, HEADER_AUTHORIZATION);
    return strncasecmp(header, "Bearer ", 7) == 0 ? header + 7 + strspn(header + 7, " ") : NULL;
}

// What follows http:// or https://; NULL if it starts with neither.
static inline const char *skip_scheme(const char *url) {
    if (strncasecmp(url, "http://", 7) == 0) return url + 7;
    return strncasecmp(url, "https://", 8) == 0 ? url + 8 : NULL;
}

static inline bool http_is_old(const Http *http) {
    return !http->parser.http_major || !http->parser.http_minor; // HTTP/1.0, or before.
}

typedef struct Response {
    int status;
    const char *type; // Plain text by default.
    const char *body;
    size_t size;         // By default the body is a C string.
    const char *headers; // More of them, each ending in CRLF.
} Response;

// response.c. Without the body's type and length, or the empty line.
void http_write_head(Transport *transport, Buffer *out, Response response);
bool http_respond(Transport *transport, Response response);
// Responds, and closes.
void http_refuse(Transport *transport, Response response);

// admission.c. Whether a header's name tells that a proxy has added it.
bool is_proxy_header(const char *name);
// Behind a proxy, puts the address that this has added to the request in place of the peer's.
void read_forwarded_peer(Transport *transport, char peer[PEER_SIZE]);
// Both refuse the request if they return false: one from beyond this machine to a daemon that has
// no tokens, and one from a page of another origin.
bool admit_sender(Transport *transport);
bool admit_origin(Transport *transport);
// Likewise for a GET that such a page makes without naming its origin, as for an image or a frame.
bool admit_embedding(Transport *transport);

// routes.c
Route route_find(Http *http);
// When the head has come: refuses what must not get further, and opens the session.
void route_head(Transport *transport);
// When the body has come too.
void route_request(Transport *transport);

// What answers the routes.
void handshake_answer(Transport *transport);
void monitoring_show_metrics(Transport *transport);
void monitoring_show_health(Transport *transport);
void asking_start(Transport *transport);   // /query and /stream.
void asking_respond(Transport *transport); // For those, when `reply` has the session's line.
