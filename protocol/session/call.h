// One call of a method: its arguments, who made it, and where its result goes.
#pragma once

#include "protocol/json/write.h"
#include "protocol/session/owned.h"
#include "protocol/session/params.h"
#include "protocol/session/request.h"
#include "protocol/stream/stream.h"

typedef struct Call Call;
typedef struct PastCall PastCall;
typedef wd_status (*MethodFunction)(Call *call);

// What auth.join keeps on its way.
typedef struct Join {
    const char *world;
    Buffer identity, claims;
    Token *token;
} Join;

// What a call keeps while it looks for the daemon that is to make it.
typedef struct Route {
    const char *world;
    MethodFunction here, then;
    CopyWish wish;
    bool has_synced;     // The directory was brought up to date for it.
    size_t fetch_count;  // How often the owner was asked for a copy.
    HostedWorld *hosted; // If not NULL, the call goes on only while that has this term.
    uint64_t term;
} Route;

struct Call {
    const Json *args[PARAM_ID_COUNT]; // NULL where left out.
    const Json *params;
    const Services *services;
    const Policy *policy;
    Quota quota;
    Session *session; // NULL for a script's call.

    HostedWorld *hosted; // For a method that acts on a world. It runs in that one's turn.
    wd_world *world;
    uint64_t epoch; // Of that world when the call began.
    Actor *actor;   // If not NULL, it runs in this turn instead: its outbox's, or the past's.
    PastCall *past;

    // These four hold nothing from one run of a call that waits to the next.
    Buffer *out; // For the result. A method that writes none answers {}.
    Failure *failure;
    Decoder decoder;      // Of its world, for its caller.
    Visibility past_sees; // The decoder's, in a world of the past.

    VECTOR(wd_query *) queries; // Compiled for this call alone.
    wd_query *registered;       // The last of the session's that this run has used.
    Entities ephemeral;         // Become the session's if the call succeeds.
    wd_entity spawned;          // By the last entity.spawn.
    uint64_t procedure_ns;      // That the procedures of its ops have taken.
    Confirmation *awaits;       // What the reply waits for. run.c sets it, if a write has not.
    bool out_is_error;          // `out` is an error that the writer gave.

    MethodFunction resume; // Set by call_wait and call_yield.
    bool yields;
    uint64_t ticks_left; // What world.step keeps meanwhile...
    Buffer tick_errors;
    size_t tick_error_count;
    Confirmations awaited; // ...a call that waits for other daemons...
    Route route;
    Join join; // ...and a join.
};

// Readies the call to act on this world, which is open, with a full budget.
void call_enter(Call *call, HostedWorld *hosted, Arena *arena);
// The same for a world of that one's past.
void call_enter_past(Call *call, wd_world *world, Arena *arena);
void call_free(Call *call);

// The world in whose turn it runs, or NULL.
static inline HostedWorld *call_host(const Call *call) {
    return call->actor ? NULL : call->hosted;
}

// The actor in whose turn it must run, or NULL for any.
static inline Actor *call_place(const Call *call) {
    return call->actor ? call->actor : call->hosted ? &call->hosted->actor : NULL;
}

// A method that returns one of these is not answered yet. `resume` is called in its place: once its
// waiter is woken, which may be for no reason; or once others have had a turn.
wd_status call_wait(Call *call, MethodFunction resume);
wd_status call_yield(Call *call, MethodFunction resume);
// As call_yield, but it goes on at a worker, for what is too slow for the loop.
wd_status call_yield_to_worker(Call *call, MethodFunction resume);
// For a method that had no world: `resume` is called in the turn of this one, which may be closed.
// It takes over the reference.
wd_status call_enter_later(Call *call, HostedWorld *hosted, MethodFunction resume);

// Adds to `awaited`, and takes over the reference.
void call_expect(Call *call, Confirmation *confirmation);
// True if all of those are settled. Otherwise its waiter is woken later.
bool call_await(Call *call);
// As call_wait, for those. It may be resumed before they are.
wd_status call_wait_for_all(Call *call, MethodFunction resume);
void call_forget_awaited(Call *call);

// route.c. For a method that needs its world's owner, and has no flag that says which world that
// is. If this daemon is the one, or there is no such world, it goes on with `here`. Otherwise it is
// forwarded, and `then`, unless that is NULL, is called with the owner's answer in `out`.
wd_status call_at_owner(Call *call, const char *world, CopyWish wish, MethodFunction here,
                        MethodFunction then);
// From here on the call goes on even if that world leaves this node.
void call_leave_owner(Call *call);
// For a join or a login that has succeeded, in its world's turn: see session_offer_ticket.
void call_note_admitted(Call *call);

// forward.c

// Has that node of the cluster make the call.
wd_status call_forward_to_node(Call *call, uint64_t node);
// Has another daemon make a call with this one's rights, and adds its answer to `awaited`. `params`
// is JSON.
void call_ask(Call *call, const Destination *to, const char *method, const char *params);
// For a player's input.send that wants no answer.
void call_forward_input(Call *call, const char *world, const Buffer *params);

// Of its session.
Waiter *call_waiter(const Call *call);
Outbox *call_outbox(const Call *call);
Owned *call_owned(const Call *call);
Subscriber call_subscriber(const Call *call);
bool call_is_lasting(const Call *call);
bool call_is_proxied(const Call *call);
bool call_is_notification(const Call *call);
// Counts work that visits no rows towards its share of the turn.
void call_spend_time(Call *call, uint64_t duration_ns);
// Once this message is answered, and before the next, the session's streams in that world get the
// frames that they are waiting for. Takes over the reference.
void call_serve_streams(Call *call, HostedWorld *hosted);

// Passes on the status of a call into the core, with the world's error if it is a failure.
static inline wd_status call_check(Call *call, const Json *at, wd_status status) {
    return decoder_check(&call->decoder, at, status);
}

// The one that it names; or else a player's own, or "main".
const char *call_world_name(const Call *call);
wd_status call_fail_unknown_world(Call *call, const Json *at, const char *name);
// Fails unless the caller may use that world, and the call has entered it.
wd_status call_check_world(Call *call);

// Fails once the result is larger than a reply may be, or too many rows were visited.
wd_status call_check_limits(Call *call);

// The query of this id, compiled for the world and the rights as they are now, is then the
// call's `registered`.
wd_status find_registered(Call *call, const Json *id, const SavedQuery **saved);
// A spec, a text, or the id of a registered query. The result lasts for the call.
wd_status find_query(Call *call, const Json *json, wd_query **query);
// The same, prepared for matching.
wd_status read_query(Call *call, const Json *json, wd_query **query);
