// A session is one client's conversation with the daemon, as the host sees it: messages go in, and
// lines come out.
//
// It serves its messages in order, and goes to where each must run. What needs no world is served
// on the loop. For the rest the session queues with that world, and a worker then serves all that
// has come for that world in one go.
//
// These functions are for the loop.
#pragma once

#include "protocol/session/services.h"

typedef struct Session Session;

// What a client asks for with server.keepalive. Zero stands for the transport's default.
typedef struct Keepalive {
    uint64_t interval_ns, timeout_ns;
    size_t piece_bytes;
} Keepalive;

enum { PEER_SIZE = 64 };

// The host's end of a session. None is called after session_close.
typedef struct Endpoint {
    void *self;
    // On any thread, one at a time. Takes whole lines, and returns false if some had to be queued.
    // Then nothing more is sent until session_drained.
    bool (*send)(void *self, const char *bytes, size_t size);
    // These two are called from hub_work.
    void (*wake)(void *self);                    // What session_await was waiting for has come.
    void (*cut)(void *self, const char *reason); // The connection is to be closed.
    bool lasting;                                // False for a single HTTP request.
    // On the loop, and may be NULL. The host is to keep the time, and call session_send_heartbeat.
    void (*keep_alive)(void *self, Keepalive asked);
    char peer[PEER_SIZE]; // The client's address, such as "127.0.0.1:50312" or "unix"; or empty.
    // These two are zero unless it is a proxy (proxy.h).
    Publisher *publisher;    // Of its replica's feed.
    uint64_t connection_key; // What the session that it stands for goes by.
} Endpoint;

// The open sessions. Start with only `services` set.
typedef struct Sessions {
    const Services *services;
    Map by_id;
    uint64_t last_id;
    Mutex mutex; // Lock it before an outbox. It guards only what follows.
    Map by_key;  // Those with a key. A closed one stays until it has left every world.
} Sessions;

Session *session_create(Sessions *sessions, Endpoint endpoint);
// Messages already received are served until one has to wait or yield. The rest are dropped.
void session_close(Session *session);
// For a host that is about to close it: tells the client why. Nothing is sent after that.
void session_say_farewell(Session *session, EndReason reason);
// Cuts off those that hold frames, and have read nothing since before then.
void sessions_cut_stalled(Sessions *sessions, uint64_t since_ns);
// Cuts off those whose tokens are revoked. A player's does that by itself.
void sessions_cut_revoked(Sessions *sessions);

// In a cluster: tells the node that owns each player's world of its connection.
void sessions_tell_owners(Sessions *sessions);

// NULL, or why the token is refused. For a session with no message under way, or from its call.
const char *session_login(Session *session, const char *secret);
// For a token that was refused. If another daemon may know it, this logs in before the next message
// is served, and is true. With `is_needed`, the session has no rights without it on an open daemon.
bool session_login_later(Session *session, const char *secret, bool is_needed);
// Until the call ends, the end of its old token does not cut it.
void session_begin_joining(Session *session);
// From its call: gives it the rights of a joined token, whatever it had before, and forgets its
// registered queries. False if the token has ended. Its streams go on with the old rights, so end
// them before the second call.
bool session_join(Session *session, Token *token);
void session_finish_joining(Session *session);
// Gives a session with no message under way the rights of a token, whatever it had before. For a
// proxy, whose replies also wait until the publisher has what they did. It takes over the
// reference, which may be NULL.
void session_act_for(Session *session, Token *token, bool lasting);
// Likewise: if its next call admits a player, its node gets a copy of that world. See WorldAddress.
void session_offer_ticket(Session *session, uint64_t ticket);
// On the loop, or from its call. A stranger's, once its token is revoked.
const Policy *session_policy(const Session *session);
size_t session_message_limit(const Session *session);
// Likewise. NEVER unless it is a player.
uint64_t session_expires_ns(const Session *session);
// From any thread. Its endpoint's `peer`, which lasts as long as the session.
const char *session_peer(const Session *session);

// Whether it takes another message now.
bool session_is_ready(Session *session);
// Keeps a copy of one message, for a session that is ready.
void session_receive(Session *session, const char *message, size_t size);
// Stands for a message that was over the limit, and is answered with that error.
void session_receive_oversized(Session *session);
// Starts on the messages that it has received. Call it after each read.
void session_submit(Session *session);

// Submits, and asks for one call of `wake`: when the session is ready, or when every message so far
// is answered and all that was begun is sent.
typedef enum Awaited { AWAIT_NOTHING, AWAIT_READY, AWAIT_DONE } Awaited;
void session_await(Session *session, Awaited awaited);
// The peer has taken all of the bytes that `send` had to queue, or some of them.
void session_drained(Session *session);
void session_note_progress(Session *session);
// Sends a heartbeat if nothing was sent for that long. Returns how soon the next may be due.
uint64_t session_send_heartbeat(Session *session, uint64_t interval_ns);

// For server.keepalive, which runs on the loop.

void session_keep_alive(Session *session, Keepalive asked);
// The secret by which a later connection of its client can replace it.
const char *session_key(Session *session);
// Closes the other session that has that key, if there is one. That is then its predecessor until
// it has left every world, and at that point this session is woken.
void session_replace(Session *session, const char *key);
bool session_has_predecessor(Session *session);

// From any thread, for what may outlast the connection.
void session_retain(Session *session);
void session_release(Session *session);
