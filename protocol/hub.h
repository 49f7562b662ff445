// The protocol as its host sees it: a hub of worlds, and a session for each client.
//
// Bytes go in and bytes come out. Sockets, the clock and the disk belong to the host, so a test can
// be one too, and drive a whole daemon from a seed. One thread only. No callback may destroy a
// session, or give it a message, except where that is said.
#pragma once

#include <worldd/world.h>

#include "core/base/buffer.h"

typedef struct Hub Hub;
typedef struct Hosted Hosted;
typedef struct Script Script;
typedef struct Session Session;

typedef struct HubLimits {
    size_t message_bytes;
    size_t reply_bytes;
    size_t file_bytes;   // Of a dump or load in parts.
    size_t unsent_bytes; // Of all frames together; and as much again for the views behind them.
    size_t streams;      // Of a session.
    size_t queries;      // Of a session.
    size_t visits;       // Rows, for one request or frame.
    size_t worlds;
    size_t script_ms, script_bytes; // Of one script: for a tick, and in all.
    wd_world_desc world;
} HubLimits;

extern const HubLimits HUB_USUAL_LIMITS;

enum { MAX_RATE = 1000 };

// Runs scripts. Each of these is a transaction, so a failure leaves no trace in the world.
typedef struct ScriptEngine {
    // Compiles a script and runs its top level. NULL if either fails.
    Script *(*load)(Hosted *hosted, const char *name, const char *source, wd_error *error);
    // One tick, with the world's events from `*next_event` on. After a failure, destroy it.
    bool (*run)(Script *script, double dt, uint64_t *next_event, wd_error *error);
    void (*destroy)(Script *script);
} ScriptEngine;

typedef struct HubHost {
    void *self;
    uint64_t (*clock_ns)(void *self); // Monotonic.
    uint64_t (*random)(void *self);
    // With storage: a consistent copy of the store, or false and why not.
    bool (*back_up)(void *self, Buffer *copy, wd_error *error);
    // The rest may be NULL.
    void (*warn)(void *self, const char *message);
    // Gives a world that a client has made the host's own systems, or says why it cannot.
    bool (*furnish)(void *self, Hosted *hosted, wd_error *error);
    const ScriptEngine *engine;
} HubHost;

// `rate` is that of worlds that are not given one. There are none yet.
Hub *hub_create(HubHost host, const HubLimits *limits, double rate);

// Destroy its sessions first.
void hub_destroy(Hub *hub);

// Makes the world "main" unless there is one. True if it did.
bool hub_ensure_main(Hub *hub);

// Loads a world file, in UTF-8, into "main". On failure, appends the reason to `problem`.
bool hub_load(Hub *hub, Buffer *file, Buffer *problem);

// Runs the ticks that are due, sends what is waiting, and returns the nanoseconds until it should
// be called again. Call it also after any of the functions below.
uint64_t hub_work(Hub *hub);

// Whether something has come up for hub_work since it last ran.
bool hub_has_work(const Hub *hub);

bool world_name_valid(const char *name);

// Access. Until the first token is added, every session is an admin's.

void hub_add_admin_token(Hub *hub, const char *token);

// From the text of a tokens file. On failure, appends the reason, which never quotes a token.
bool hub_add_tokens(Hub *hub, Buffer *file, Buffer *problem);
bool hub_is_open(const Hub *hub);

// Sessions.

typedef struct Link {
    void *self;
    // Takes whole messages, each ending in a newline. Returns false if some had to be queued; then
    // nothing more is sent until session_drained.
    bool (*send)(void *self, const char *bytes, size_t size);
    // What session_await was waiting for has come. This one may give the session messages, or
    // destroy it.
    void (*wake)(void *self);
    // The session is to be cut off, for this reason.
    void (*close)(void *self, const char *reason);
    bool lasting; // False for a single HTTP request.
} Link;

Session *session_create(Hub *hub, Link link);
void session_destroy(Session *session);

// NULL, or why the token is refused.
const char *session_login(Session *session, const char *token);
bool session_is_logged_in(const Session *session);

// A stranger's is small, and a player's.
size_t session_message_limit(const Session *session);

// Whether it takes a message now: not in the middle of a step, nor with too much unsent.
bool session_is_ready(const Session *session);

// Asks for one call of `wake`: when the session is ready, or when every message so far is answered
// and all that was begun is sent.
typedef enum Awaited { AWAIT_NOTHING, AWAIT_READY, AWAIT_DONE } Awaited;
void session_await(Session *session, Awaited awaited);

// One message, for a session that is ready. It is written over, and so, for a moment, is the byte
// after it.
void session_receive(Session *session, char *message, size_t size);

// Answers a message that the transport could not take with an error.
void session_refuse(Session *session, wd_status status, const char *reason);

void session_drained(Session *session);

// Appends Prometheus metrics, of the worlds that this session may see. False for a stranger, or
// a token that is for some components only.
bool session_write_metrics(const Session *session, Buffer *out);

// The daemon's methods, as Markdown.
void write_method_reference(Buffer *out);
