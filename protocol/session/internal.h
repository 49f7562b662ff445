// What the files of a session share.
#pragma once

#include "protocol/session/method.h"
#include "protocol/session/session.h"

// What an account is charged for a request, besides what it visits.
enum { VISITS_A_CALL = 150, BYTES_A_VISIT = 4 };
enum { CACHE_LINE_BYTES = 64, KEY_LENGTH = 32 };

// In a chunk of input, each message is this head, its bytes, and one more that the parser borrows.
typedef struct InputHead {
    uint32_t size;
    uint32_t is_oversized;
} InputHead;

// What stands between a session and its next step.
typedef enum Progress {
    GOES_ON,
    WAITS, // Until it is woken.
    MOVES, // To the back of the queue of its `destination`.
    ENDS,  // It is closed, and drops what is left.
} Progress;

// A call may end its own connection's token, and the cut then waits for it. A replica hears that a
// player's world was dropped before it has the reply to the call that did so. And a join may kick
// the player's earlier tokens, but needs no cut once it has a new one.
typedef enum CutDelay { CUT_AT_ONCE, FORWARDING, JOINING, OWES_DROPPED, OWES_REVOKED } CutDelay;

// The forwarded calls that a session has gone on from. Their replies are held in its outbox.
typedef struct Pipeline {
    uint64_t writer; // In a cluster, the node that has them.
    size_t count, request_bytes;
    atomic_size_t reply_bytes; // So far. The forwarder adds to it.
    size_t window;             // How many there may be; zero at first.
} Pipeline;

// The *runner* is whichever thread runs the session's task. There is at most one at a time.
struct Session {
    // Constant.
    const Services *services;
    uint64_t id;
    Outbox *outbox;
    Waiter waiter;
    Login login;
    // The host has one until it closes the session, and each queued task has one.
    atomic_size_t references;
    _Atomic(Token *) token; // NULL before a login. Set by the runner, or while there is none.

    Account account; // Unless it is a player's, whose token has one.
    // The first token of a player that has renewed it. Its streams and queries count in that one's
    // account, so it goes on using that.
    Token *paying_token;
    Token *former_token, *former_payer; // During a join, for its old streams.
    _Atomic CutDelay cut_delay;

    Endpoint endpoint; // It changes only in session_act_for.
    bool needs_token;  // See session_login_later.
    uint64_t ticket;   // See session_offer_ticket.

    // Guarded by the mutex of `sessions`. None of these pointers is a reference.
    char key[KEY_LENGTH + 1]; // Empty until it is asked for, and constant then.
    Session *predecessor;
    VECTOR(Session *) successors;

    // The loop's. It receives while a worker serves, so the two write to different cache lines.
    _Alignas(CACHE_LINE_BYTES) Sessions *sessions;
    Buffer received; // Not yet submitted.
    size_t last_chunk_bytes;

    // Lock this after an outbox, and before the scheduler.
    Mutex mutex;
    VECTOR(Buffer) input;      // Chunks, oldest first.
    atomic_size_t input_bytes; // In those, and in the chunk being served. Read without it.
    bool is_scheduled;         // Its task is queued, or running.
    bool was_woken;            // Meanwhile.
    bool is_closed;
    Awaited awaited;
    bool is_done;           // For AWAIT_DONE.
    const char *cut_reason; // For the host.
    bool is_reporting;      // Its report is queued with the loop.
    Task report;

    // The runner's.
    _Alignas(CACHE_LINE_BYTES) Task task;
    Actor *destination;                     // NULL for the loop.
    Actor *current_actor;                   // Where it runs now, likewise.
    int64_t work_done;                      // Since it last let others have a turn.
    uint64_t request_count, received_bytes; // Not yet in the usage, which all threads share.
    bool has_ended;                         // It is closed, and serves nothing more.
    Buffer chunk;
    size_t chunk_offset;
    JsonDocument document; // Of the message being served.
    const Json *next_request, *requests_end;
    bool in_batch;
    size_t batch_bytes;
    bool outbox_is_full;
    bool is_over_limit;   // It sent too large a message, and is closed once it has been told.
    Request request;      // Being served.
    const Method *method; // NULL between calls.
    Call call;
    Pipeline pipeline;
    bool has_unchecked_token;     // It has none, but may well have one if it asks again.
    int64_t unpaid_visits;        // Work that its account has yet to be charged.
    HostedWorld *last_world;      // Saves looking up the same one again.
    WorldList worlds_with_frames; // For their streams, once this message is answered.
    Owned owned;
};

// session.c

// The next chunk of input, in place of the last. False if there is none.
bool session_take_chunk(Session *session);
bool session_is_closed(Session *session);

static inline Progress session_move_to(Session *session, Actor *destination) {
    session->destination = destination;
    return MOVES;
}

// keys.c

// When its last reference has gone, and so each world has let go of what it had there.
void session_forget_key(Session *session);

// login.c

Caller session_caller(Session *session);
void session_log_out(Session *session);
// Makes the cut that is owed, unless that token stands.
void session_end_cut_delay(Session *session, const Token *token);
void session_on_login_change(Login *login, const Token *token, LoginChange change);

// share.c

Account *session_account(Session *session);
// Call whenever its rights have changed.
void session_apply_quota(Session *session);
// Charges its `unpaid_visits`.
void session_pay(Session *session);
// True if it may be served now. Otherwise it is woken once it may.
bool session_await_share(Session *session);

// The progress of one that has more to do, but is past its share.
static inline Progress session_wait_for_share(Session *session) {
    return session_is_closed(session) ? ENDS : WAITS;
}

// dispatch.c

// Takes one step: starts a message or a request, or runs a call.
Progress dispatch_step(Session *session);

// run.c

// Runs the call that is under way, until it is answered or has to wait.
Progress session_run_call(Session *session);
// Drops it, if there is one.
void session_end_call(Session *session);
// `id` is NULL for null. `params` is where the failure's path starts.
void session_send_failure(Session *session, const Json *id, const Failure *failure,
                          const Json *params);
wd_status call_fail_ended_token(Call *call);

// route.c

// The first step of a call: runs it with `here`, or has it run by the daemon that must.
wd_status route_start(Call *call, MethodFunction here);
// Before a later step, in a world's turn. Fails if the call counts on a world that has left.
wd_status route_check(Call *call);
// For a login that was refused. Waits for the tokens that the writer has issued so far, and then
// runs the method again.
wd_status route_fetch_token(Call *call);

// forward.c

// Whether a call of this method may be forwarded behind others, and need not be waited for.
bool forward_is_pipelined(const Call *call);
// True if every forwarded call has its answer. Otherwise the session is woken when that is so.
bool forward_await_earlier(Session *session);
// The same, unless this call can follow them to that destination.
bool forward_await_room(Call *call, const Destination *to);
// Sends the call to the writer, or in a cluster to that destination, and goes on as call_at_owner
// says.
wd_status forward_call(Call *call, const Destination *to, MethodFunction then);
// After a call that has succeeded. If it renewed the token `before` at a replica, its answer waits
// until the writer knows, or revoking the old token there would look like a lost connection.
wd_status forward_renewal(Call *call, const Token *before);
