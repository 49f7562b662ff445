// A wire turns one connection's bytes into a session's messages, and back. Its first bytes say
// whether it carries lines of JSON or HTTP, and HTTP may turn into WebSocket. It owns no socket.
#pragma once

#include "protocol/hub.h"
#include "server/options.h"

// What all wires share.
typedef struct Site {
    Hub *hub;
    const Names *origins;
    // An open daemon on loopback answers only to loopback's names, or any page could reach it by
    // pointing a name of its own at 127.0.0.1.
    bool loopback_hosts_only;
    Buffer scratch;
} Site;

typedef struct WireHost {
    void *self;
    // Takes all the bytes. False if some are queued; wire_drained follows when none are.
    bool (*write)(void *self, const char *bytes, size_t size);
    void (*set_reading)(void *self, bool reading);
    void (*finish)(void *self); // Closes once all is written.
    void (*cut)(void *self, const char *reason);
} WireHost;

typedef struct Http Http;
typedef struct WebSocket WebSocket;
typedef enum WireKind { WIRE_UNKNOWN, WIRE_LINES, WIRE_HTTP, WIRE_WEBSOCKET } WireKind;

typedef struct Wire {
    Site *site;
    WireHost host;
    WireKind kind;
    Session *session; // For HTTP, only during a request.
    Buffer input;     // What has come but could not be taken yet.
    size_t scanned;   // Of that, how much is known to hold no newline.
    bool waiting;     // For the session, so reading is off.
    bool ended;       // The peer will send no more.
    bool closing;     // Nothing more is taken.
    bool congested;   // Bytes are queued with the host.
    unsigned waited_seconds, silent_seconds;
    Http *http;
    WebSocket *websocket;
} Wire;

void wire_init(Wire *wire, Site *site, WireHost host);
void wire_free(Wire *wire);

// The bytes are written over, and so, for a moment, is the one after them.
void wire_receive(Wire *wire, char *bytes, size_t size);
void wire_end(Wire *wire);
void wire_drained(Wire *wire);

// Call once a second: closes what never finishes a handshake or logs in, and pings.
void wire_pass_second(Wire *wire);

// Tells the peer, where the transport has a way, that the daemon is stopping.
void wire_say_goodbye(Wire *wire);

// The rest is for the transports.

void wire_open_session(Wire *wire, bool lasting);
bool wire_write(Wire *wire, const char *bytes, size_t size);

// Stops reading until the session is ready, or done.
void wire_wait(Wire *wire, Awaited awaited);

// Takes nothing more, and closes once the session has sent all it has.
void wire_close_when_done(Wire *wire);
void wire_refuse_oversized(Wire *wire);

// Each `_consume` takes what it can, and returns how much that was. Each `_send` is a Link's.

size_t http_consume(Wire *wire, char *bytes, size_t size);
bool http_send(Wire *wire, const char *bytes, size_t size);
void http_resume(Wire *wire);
unsigned http_patience_seconds(const Wire *wire);
void http_free(Http *http);

void websocket_start(Wire *wire);
size_t websocket_consume(Wire *wire, const char *bytes, size_t size);
bool websocket_send(Wire *wire, const char *bytes, size_t size);
void websocket_ping(Wire *wire);
void websocket_close(Wire *wire, uint16_t code);
void websocket_free(WebSocket *websocket);

enum { CLOSE_NORMAL = 1000, CLOSE_GOING_AWAY = 1001, CLOSE_TOO_BIG = 1009 };
