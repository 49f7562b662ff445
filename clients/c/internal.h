// What connection.c, call.c and stream.c know of each other.
#pragma once

#include "clients/c/json.h"
#include "clients/c/socket.h"

#include <worldd/client.h>

typedef struct Call Call;

// Gets the result's text, or an error.
typedef void CallDone(const Call *call, Span result, const wd_client_error *error);

struct Call {
    Call *next;
    uint64_t id;
    Text line; // The request, until it is moved to the outbox.
    CallDone *done;
    wd_client_reply *reply; // Of wd_client_send.
    void *user;
};

typedef struct CallQueue {
    Call *first, *last;
} CallQueue;

typedef enum State {
    WAITING,    // For the next attempt to connect.
    CONNECTING, // For the socket.
    GREETING,   // For the reply to the login, or to a first ping.
    READY,
    FORKED, // This is a child process, which has yet to fail its parent's calls.
    CLOSED,
} State;

struct wd_client {
    char *address, *token, *world; // `token` and `world` may be NULL.
    int timeout_ms;
    void (*connection)(const wd_client_error *error, void *user);
    void *user;

    Endpoint *endpoints;
    size_t endpoint_count, endpoint; // An attempt tries each in turn.
    State state;
    int fd;
    pid_t process;       // Whose connection it is.
    int64_t deadline_ms; // When to try again, to ping or to give up.
    bool is_pinged;      // And nothing has come since.
    bool has_heartbeats; // A daemon of release 0.1 sends none, and is pinged instead.
    Text key;            // The JSON with which the next connection replaces the last one.
    int backoff_ms;
    wd_client_error failure; // Why the last attempt or connection ended.
    bool is_in_callback;

    Text inbox, outbox;
    size_t inbox_scanned; // How much is known to hold no line's end.
    size_t outbox_sent;

    // The daemon replies in order, so a reply belongs to the first call in `flying`.
    CallQueue held, flying;
    size_t held_bytes;
    uint64_t last_id;

    wd_stream *streams;
};

// connection.c

// Hands as much of the outbox to the socket as it takes now.
void connection_flush(wd_client *client);
// In a forked child, lets go of the parent's connection. It runs no callback.
void connection_notice_fork(wd_client *client);

// call.c

// Returns false.
PRINTF_LIKE(3)
bool error_set(wd_client_error *error, const char *kind, const char *format, ...);
// From the protocol's error object.
void error_read(wd_client_error *error, const cJSON *object);

// Sends one of the library's own calls, ahead of any that are held. `done` may be NULL.
void call_now(wd_client *client, const char *method, const char *params, CallDone *done,
              void *user);
// Sends the calls that were held while there was no connection.
void calls_release(wd_client *client);
void calls_fail(wd_client *client, const wd_client_error *error);
// Counts the held calls as sent, since the parent process will send them.
void calls_disown(wd_client *client);
// Fails only those that are not held.
void calls_fail_flying(wd_client *client, const wd_client_error *error);
// Returns false if the message is not the reply that is due.
bool calls_receive(wd_client *client, const char *message);

// stream.c

void streams_resume(wd_client *client);
// Forgets what belonged to the lost connection.
void streams_suspend(wd_client *client);
void streams_end(wd_client *client, const wd_client_error *error);
// Returns false if the params are not JSON.
bool streams_receive(wd_client *client, Span method, Span params);
// Frees the closed streams that no call points to; all of them if the client is closed.
void streams_sweep(wd_client *client);
