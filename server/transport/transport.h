// A transport turns one connection's bytes into a session's messages, and back. Its first bytes say
// whether it carries lines of JSON or HTTP, and HTTP may turn into WebSocket or server-sent events.
// It owns no socket.
//
// It belongs to the loop. Only its session's `send` comes on other threads.
#pragma once

#include "protocol/hub/hub.h"
#include "server/net/socket.h"

enum { MAX_LOGGED_REFUSALS = 10 };

// What all transports share.
typedef struct Site {
    Hub *hub;
    const Names *origins;
    bool is_behind_proxy; // Which tells the address of each client.
    // An open daemon on loopback answers only to loopback's names, or any page could reach it by
    // pointing a name of its own at 127.0.0.1. Nor does it answer what has come through a proxy.
    bool is_local_only;
    // So that refusals do not flood the log: a hash of each that was logged in this minute.
    uint64_t logged_since_ns, logged[MAX_LOGGED_REFUSALS];
    size_t logged_count;
} Site;

// Its context is a Site. Each second it closes what never finishes a handshake or logs in.
extern const SocketHandler TRANSPORT_HANDLER;

// The rest is for the files of this folder.

typedef struct Http Http;
typedef struct WebSocket WebSocket;
typedef struct EventStream EventStream;

typedef enum TransportKind {
    TRANSPORT_UNKNOWN,
    TRANSPORT_LINES,
    TRANSPORT_HTTP,
    TRANSPORT_WEBSOCKET,
    TRANSPORT_EVENT_STREAM, // It keeps its `http`, to answer with if the subscription fails.
} TransportKind;

typedef struct Liveness {
    uint64_t interval_ns, timeout_ns; // From server.keepalive, or zero.
    uint64_t heard_ns, pinged_ns, alarm_ns;
} Liveness;

typedef struct Transport {
    Site *site;
    Socket socket;
    TransportKind kind; // Constant while its session has a message or a stream.
    Session *session;   // For HTTP, only during a request.
    Buffer input;       // What has come but could not be taken yet.
    size_t scanned;     // Of that, how much is known to hold no newline.
    bool waiting;       // For the session, so input only piles up.
    bool ended;         // The peer will send no more.
    bool closing;       // Nothing more is taken.
    bool oversized;     // A message was over the limit, so it closes.
    bool congested;     // Bytes of transport_write are queued with the socket.
    bool reading;
    // Bytes that carried no message, so that no account pays for them: blank lines, say. From a
    // stranger or a player they are read at a low rate, and these are not yet paid off.
    size_t filler_bytes;
    unsigned waited_seconds;
    Liveness liveness;
    atomic_size_t piece_bytes; // From server.keepalive, or zero. Whoever sends reads it.
    Http *http;
    WebSocket *websocket;
    EventStream *event_stream;
} Transport;

void transport_open_session(Transport *transport, bool lasting);
void transport_close_session(Transport *transport);
bool transport_write(Transport *transport, const char *bytes, size_t size);
// Stops reading until the session is ready, or done.
void transport_wait(Transport *transport, Awaited awaited);
// Takes nothing more, and closes once the session has sent all it has.
void transport_close_when_done(Transport *transport);
void transport_refuse_oversized(Transport *transport);
// Tells the client why, and closes without waiting for the session.
void transport_give_up(Transport *transport, EndReason reason);
uint64_t transport_now_ns(const Transport *transport);

// The error, as a line, for a connection beyond the limit.
extern const char TOO_MANY_CONNECTIONS[];

// An Endpoint's `keep_alive`.
void liveness_start(void *self, Keepalive asked);
void liveness_check(Transport *transport);
void liveness_note_life(Transport *transport);

// Each `_consume` takes what it can, and returns how much that was. Each `_send` is an Endpoint's.
size_t lines_consume(Transport *transport, char *bytes, size_t size);

size_t http_consume(Transport *transport, char *bytes, size_t size);
bool http_send(Transport *transport, const char *bytes, size_t size);
// Once the session is done: answers with what it has sent, unless a route has answered.
void http_finish_request(Transport *transport);
// Then goes on to the next request.
void http_resume(Transport *transport);
unsigned http_patience_seconds(const Transport *transport);
void http_note_draining(Transport *transport);
void http_free(Http *http);

// Before its session is given stream.subscribe.
void event_stream_start(Transport *transport);
bool event_stream_send(Transport *transport, const char *bytes, size_t size);
bool event_stream_has_begun(const EventStream *stream);
bool event_stream_is_over(const EventStream *stream);
void event_stream_free(EventStream *stream);

void websocket_start(Transport *transport);
size_t websocket_consume(Transport *transport, const char *bytes, size_t size);
bool websocket_send(Transport *transport, const char *bytes, size_t size);
void websocket_ping(Transport *transport);
// Whether the peer has sent a close frame or a broken one, so that a close frame is due.
bool websocket_is_ending(const Transport *transport);
// Sends the close frame, and nothing after it. If one is due, it has its own code.
void websocket_close(Transport *transport, uint16_t code, const char *reason);
void websocket_free(WebSocket *websocket);

enum { CLOSE_NORMAL = 1000, CLOSE_GOING_AWAY = 1001, CLOSE_POLICY = 1008, CLOSE_TOO_BIG = 1009 };
