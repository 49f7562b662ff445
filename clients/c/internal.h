// What the parts of a client know of each other.
#pragma once

#include "clients/c/clock.h"
#include "clients/c/queue.h"
#include "clients/c/socket.h"

typedef enum State {
    WAITING,    // For the next attempt to connect.
    ASKING,     // For the token function's answer.
    CONNECTING, // For the socket.
    GREETING,   // For the reply to the login, to a join, or to a first ping.
    READY,
    FORKED, // This is a child process, which has yet to fail its parent's calls.
    ENDED,  // It connects again only for a join.
    CLOSED,
} State;

typedef struct Token {
    wd_client_token_function *function; // NULL if `current` is fixed.
    char *current;                      // Of the last login, or NULL.
    char *next;                         // From the function and not yet tried, or NULL.
    // A refusal is final only if the token was fresh: a restart or time may have ended any other.
    int64_t fresh_until_ms; // Of `next`.
    bool is_fresh;          // Of `current`, when it was sent.
    // These three are about a connection that is READY.
    int64_t renew_ms;
    int backoff_ms;
    bool is_busy; // A renewal, or the question of when one is due, waits for its reply.
} Token;

typedef struct Retries {
    CallQueue calls; // Those with `once` that are not in flight, by id.
    int limit_ms, backoff_ms;
    int64_t due_ms; // When to send them on a connection that is READY.
    wd_client_error cause;
} Retries;

// A join that the program has asked for, until it is answered. It outlasts a lost connection.
typedef struct Join {
    Call *call; // The program's callbacks. It is in no queue.
    char *world, *params;
    CallQueue calls;   // Those that were made since, for the new world.
    bool is_sent;      // On this connection.
    int64_t resend_ms; // After a refusal that passes, on this connection. Or 0.
    int backoff_ms;
    pid_t process;
    // Why the client would have ended but for this join, and does if it fails. Or without a kind.
    wd_client_error end;
    char end_reason[32];
} Join;

struct wd_client {
    char *address, *world; // `world` may be NULL.
    Token token;
    char *join_params; // Of the last join that succeeded, which takes the token's place. Or NULL.
    Join *joining;     // Or NULL.
    uint64_t entity;   // A player's own.
    uint64_t last_input;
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
    char end_reason[32];     // The daemon's word for that, or "".
    wd_client_error verdict; // Of wd_client_give_up, for the next poll to act on.
    cJSON *detail;           // Of the call whose outcome the program last heard.
    bool is_in_callback;

    Text inbox, outbox;
    size_t inbox_scanned; // How much is known to hold no line's end.
    size_t outbox_sent;

    // The daemon replies in order, so a reply belongs to the first call in `flying`.
    CallQueue held, flying;
    Retries retries;
    uint64_t last_id;

    wd_stream *streams;
    int64_t resume_ms; // When to ask again for the streams that were put off, or 0.
};

static inline bool uses_token(const wd_client *client) {
    return !client->join_params && !client->joining;
}

// Of the result of a login or a join. Zero if it has none.
static inline uint64_t reply_entity(Span result) {
    Span entity = json_member(result.start, "entity");
    return entity.start ? strtoull(entity.start, NULL, 10) : 0;
}

// connection.c

// Waits for the socket or the state's deadline, for `wait_ms` at most, and acts on what came.
void connection_serve(wd_client *client, int64_t wait_ms);
// Makes the client READY, and sends the streams and calls that have waited for that.
void connection_resume(wd_client *client);
// Hangs up during the greeting, and goes on with the same attempt, so the held calls stay.
void connection_start_over(wd_client *client);
// Ends the connection or the attempt for the cause in `client->failure`, and plans the next.
void connection_back_off(wd_client *client);
// Only closes the socket, and drops what was unsent.
void connection_hang_up(wd_client *client);
// Makes the client ENDED. `reason` is the daemon's word for the error, or "".
void connection_end(wd_client *client, const wd_client_error *error, const char *reason);
// Hands as much of the outbox to the socket as it takes now.
void connection_flush(wd_client *client);
// In a forked child, lets go of the parent's connection. It runs no callback.
void connection_notice_fork(wd_client *client);

// greeting.c

// The socket has connected. This ends in connection_resume, unless the daemon refuses.
void greeting_start(wd_client *client);
// The interval that the daemon is asked for.
int greeting_heartbeat_ms(const wd_client *client);

// error.c

// Returns false.
PRINTF_LIKE(3)
bool error_set(wd_client_error *error, const char *kind, const char *format, ...);
// From the protocol's error object.
void error_read(wd_client_error *error, const cJSON *object);

// call.c

// Sends one of the library's own calls, ahead of any that are held. `done` may be NULL.
void call_now(wd_client *client, const char *method, const char *params, CallDone *done,
              void *user);
// Sends a notification, which has no reply.
void call_notify(wd_client *client, const char *method, const char *params);
// Returns false if too much is still unsent.
bool calls_check_room(const wd_client *client, wd_client_error *error);
// Sends or holds one of the program's calls. `how` has its callbacks.
bool call_start(wd_client *client, const char *method, const char *params, Call how,
                wd_client_error *error);
// Tells the outcome and frees the call. It takes `detail`, which may be NULL.
void call_finish(wd_client *client, Call *call, Span result, const wd_client_error *error,
                 cJSON *detail);
void call_set_detail(wd_client *client, cJSON *detail);
// Keeps it from the callbacks that run next. The caller frees it.
cJSON *call_take_detail(wd_client *client);
cJSON *call_parse_result(Span result, wd_client_error *error);
// Gives the outcome to `call->reply`.
CallDone call_tell_sender;
// Sends the calls that were held while there was no connection, and those that are to be retried.
void calls_release(wd_client *client);
// Those with `once` are kept for a retry, unless the client has ended or is closed.
void calls_fail(wd_client *client, const wd_client_error *error);
// Counts the held calls as sent, since the parent process will send them.
void calls_disown(wd_client *client);
// Fails those of one queue, with `once` too.
void calls_fail_all(wd_client *client, CallQueue *calls, const wd_client_error *error);
// Returns false if the message is not the reply that is due.
bool calls_receive(wd_client *client, const char *message);

// join.c

// As call_start, for auth.join.
bool join_start(wd_client *client, const char *params, Call how, wd_client_error *error);
// Sends the join that is under way, if there is one and this connection has not had it.
void join_send(wd_client *client);
// The connection is gone. If a join is under way, a client that has ENDED is WAITING again.
void join_suspend(wd_client *client);
// Whether the daemon's refusal of a join is one that passes.
bool join_may_succeed_later(const wd_client_error *error);
// When a join that was refused so is due again.
int64_t join_deadline_ms(const wd_client *client);
// Sends that, or fails a join that has waited too long for a connection.
void join_serve(wd_client *client);
// The join that was under way, or NULL. The caller goes on to join_fail.
Join *join_take(wd_client *client);
// Fails and frees `join`, with all that has waited for it. It takes `detail`. Either may be NULL.
void join_fail(wd_client *client, Join *join, wd_client_error error, cJSON *detail);

// retry.c

// Writes a random key as a JSON string.
bool retry_write_key(Text *out, wd_client_error *error);
void retry_later(wd_client *client, Call *call, const wd_client_error *cause);
wd_client_error retry_describe_expiry(const wd_client *client);
// Fails the calls whose time is up.
void retries_expire(wd_client *client);
// When retries_serve next has something to do.
int64_t retries_deadline_ms(const wd_client *client);
void retries_serve(wd_client *client);

// token.c

// Whether the token function must be asked before the client connects.
bool token_is_missing(const wd_client *client);
void token_forget(wd_client *client);
// Sends the newest token, or a ping if there is none. `done` gets the client as its user.
void token_log_in(wd_client *client, CallDone *done);
// After a login: asks how long the token lasts.
void token_plan_renewal(wd_client *client);
// When token_serve next has something to do.
int64_t token_deadline_ms(const wd_client *client);
void token_serve(wd_client *client);

// stream.c

void streams_resume(wd_client *client);
// Asks again for those whose world was unavailable, once that is due.
void streams_serve(wd_client *client);
int64_t streams_deadline_ms(const wd_client *client);
// Forgets what belonged to the lost connection.
void streams_suspend(wd_client *client);
// Ends those that wait for `join`, or with NULL for none. Returns whether any was live.
bool streams_end(wd_client *client, const Join *join, const wd_client_error *error);
// Those that have waited for `join` do so no more.
void streams_admit(wd_client *client, const Join *join);
// Returns false if the params are not JSON.
bool streams_receive(wd_client *client, Span method, Span params);
// Frees the closed streams that no call points to; all of them if the client is closed.
void streams_sweep(wd_client *client);
