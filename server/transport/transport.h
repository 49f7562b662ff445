// A transport turns one connection's bytes into a session's messages, and back. Its first bytes say
// whether it carries lines of JSON or HTTP, and HTTP may turn into WebSocket. It owns no socket.
//
// It belongs to the loop. Only its session's `send` comes on other threads.
#pragma once

#include "protocol/hub/hub.h"
#include "server/net/socket.h"

// What all transports share.
typedef struct Site {
    Hub *hub;
    const Names *origins;
    // An open daemon on loopback answers only to loopback's names, or any page could reach it by
    // pointing a name of its own at 127.0.0.1.
    bool loopback_hosts_only;
} Site;

// Its context is a Site. Each second it closes what never finishes a handshake or logs in, and
// pings.
extern const SocketHandler TRANSPORT_HANDLER;

// The rest is for http.c and websocket.c.

typedef struct Http Http;
typedef struct WebSocket WebSocket;

typedef enum TransportKind {
    TRANSPORT_UNKNOWN,
    TRANSPORT_LINES,
    TRANSPORT_HTTP,
    TRANSPORT_WEBSOCKET
} TransportKind;

typedef struct Transport {
    const Site *site;
    Socket socket;
    TransportKind kind; // Constant while its session has a message or a stream.
    Session *session;   // For HTTP, only during a request.
    Buffer input;       // What has come but could not be taken yet.
    size_t scanned;     // Of that, how much is known to hold no newline.
    bool waiting;       // For the session, so reading is off.
    bool ended;         // The peer will send no more.
    bool closing;       // Nothing more is taken.
    bool congested;     // Bytes of transport_write are queued with the socket.
    unsigned waited_seconds, silent_seconds;
    Http *http;
    WebSocket *websocket;
} Transport;

void transport_open_session(Transport *transport, bool lasting);
void transport_close_session(Transport *transport);
bool transport_write(Transport *transport, const char *bytes, size_t size);
// Stops reading until the session is ready, or done.
void transport_wait(Transport *transport, Awaited awaited);
// Takes nothing more, and closes once the session has sent all it has.
void transport_close_when_done(Transport *transport);
void transport_refuse_oversized(Transport *transport);

// Each `_consume` takes what it can, and returns how much that was. Each `_send` is an Endpoint's.
size_t http_consume(Transport *transport, char *bytes, size_t size);
bool http_send(Transport *transport, const char *bytes, size_t size);
// Once the session is done: answers with what it has sent, unless a route has answered.
void http_finish_request(Transport *transport);
// Then goes on to the next request.
void http_resume(Transport *transport);
unsigned http_patience_seconds(const Transport *transport);
void http_free(Http *http);

void websocket_start(Transport *transport);
size_t websocket_consume(Transport *transport, const char *bytes, size_t size);
bool websocket_send(Transport *transport, const char *bytes, size_t size);
void websocket_ping(Transport *transport);
void websocket_close(Transport *transport, uint16_t code);
void websocket_free(WebSocket *websocket);

enum { CLOSE_NORMAL = 1000, CLOSE_GOING_AWAY = 1001, CLOSE_TOO_BIG = 1009 };
