// From a call that is bound to its reply. It runs in its world's turn, and again each time that it
// has waited.
#include "protocol/match/creation.h"
#include "protocol/match/lifetime.h"
#include "protocol/match/outgoing.h"
#include "protocol/replication/feed.h"
#include "protocol/session/internal.h"
#include "protocol/session/past_call.h"
#include "protocol/store/deadline.h"
#include "protocol/world/players.h"
#include "protocol/world/scratch.h"
#include "protocol/world/systems.h"

enum { KEEP_RESULT_BYTES = 2 << 20 };

// Replies.

static void send_reply(Session *session, Reply reply) {
    session->unpaid_visits += (int64_t)reply.size / BYTES_A_VISIT;
    session->batch_bytes += reply.size + 32;
    session->outbox_is_full = !outbox_reply(session->outbox, &reply);
}

static void send_failure_after(Confirmation *stored, Session *session, const Json *id,
                               const Failure *failure, const Json *params) {
    Buffer body = {0};
    session->services->usage->errors[failure->error.status]++;
    write_failure(&body, failure, params);
    send_reply(session, (Reply){id, true, body.bytes, body.size, stored});
    buffer_free(&body);
}

void session_send_failure(Session *session, const Json *id, const Failure *failure,
                          const Json *params) {
    send_failure_after(NULL, session, id, failure, params);
}

static void send_result(Session *session) {
    const Call *call = &session->call;
    const Buffer *out = call->out;
    send_reply(session,
               (Reply){session->request.id, call->out_is_error, out->size ? out->bytes : "{}",
                       out->size ? out->size : 2, call->awaits});
}

// Running a call.

static wd_status run_in_transaction(Call *call, const Method *method) {
    if (method->flags & ON_WORLD) TRY(call_check_world(call));
    // Only the first part of a dump looks at a world.
    if (method->flags & IN_PAST && call_asks_past(call) &&
        !(call->args[PARAM_PART] && json_id(call->args[PARAM_PART])))
        return call_run_in_past(call);
    bool is_in_memory = call->world && !call->hosted->observers[OBSERVER_STORE];
    if (method->flags & WRITES && !is_in_memory)
        TRY(storage_check(call->services->storage, call->failure));

    Savepoint savepoint = method->flags & ATOMIC ? journal_begin(call->world) : (Savepoint){0};
    wd_status status = method_run(call, method);
    // A write that no transaction covers has happened, and its short reply must say so.
    if (status == WD_OK && (method->flags & ATOMIC || !(method->flags & WRITES)))
        status = call_check_limits(call);
    if (method->flags & ATOMIC) journal_end(call->world, savepoint, status);
    if (status == WD_SCRIPT_FAILED && call->world) systems_recover(call->hosted);
    if (status != WD_OK) return status;
    vector_each (entity, &call->ephemeral)
        owned_add_ephemeral(call_owned(call), call->hosted, *entity,
                            call_is_proxied(call) ? NULL : call_outbox(call));
    return WD_OK;
}

wd_status call_fail_ended_token(Call *call) {
    return fail(call->failure, NULL, WD_UNAUTHORIZED,
                "this token was revoked or has expired, or its world was dropped");
}

// At a replica or a node, the writer has a part in a login.
static wd_status finish_login(Call *call, wd_status status, const Token *before) {
    if (status == WD_OK) return forward_renewal(call, before);
    // A player's token may have been issued elsewhere, and not have come here yet.
    const Json *secret = call->args[PARAM_TOKEN];
    bool is_early = status == WD_UNAUTHORIZED && secret && secret_is_players(secret->text) &&
                    !call_is_proxied(call);
    return is_early ? route_fetch_token(call) : status;
}

// Once route.c has found that this daemon makes it.
static wd_status run_here(Call *call) {
    const Token *before = call->session->token;
    if (session_policy(call->session) != call->policy) return call_fail_ended_token(call);
    wd_status status = run_in_transaction(call, call->session->method);
    return call->services->peer_id ? finish_login(call, status, before) : status;
}

static wd_status start(Call *call) {
    if (session_policy(call->session) != call->policy) return call_fail_ended_token(call);
    return route_start(call, run_here);
}

// Sends what its scripts have sent to other worlds. In a cluster the reply waits, for a second at
// most, until they have arrived, so that a step of the receiver after it finds them.
static void post_messages(Session *session, HostedWorld *hosted, bool is_over) {
    const Services *services = session->services;
    Confirmations received = {0};
    outgoing_settle(hosted, services->cluster && is_over ? &received : NULL);
    vector_each (each, &received) {
        Confirmation *timely = confirmation_create();
        confirmation_follow(timely, *each);
        deadline_start(services->scheduler, services->platform, timely,
                       platform_now_ns(services->platform) + SECOND_NS);
        outbox_hold(session->outbox, timely);
        confirmation_release(timely);
        confirmation_release(*each);
    }
    vector_free(&received);
}

static bool awaits_store(const Session *session, const HostedWorld *hosted) {
    unsigned flags = session->method->flags;
    return flags & WRITES || (flags & HAS_EFFECT && hosted->term && session->request.id);
}

// An owner may have lost its world without knowing, so it proves that it has not before it refuses.
static Confirmation *await_proof(const Session *session, HostedWorld *hosted, wd_status status) {
    bool needs_proof = hosted && hosted->term && session->method->flags & (WRITES | HAS_EFFECT);
    return needs_proof && status != WD_UNAVAILABLE ? world_store_await(hosted) : NULL;
}

static void answer(Session *session, wd_status status) {
    Call *call = &session->call;
    HostedWorld *hosted = call_host(call);
    if (hosted && status == WD_OK && !call->awaits && !call->out_is_error &&
        awaits_store(session, hosted))
        call->awaits = world_store_await(hosted);
    if (call->awaits && !session->pipeline.count) owned_note_write(&session->owned, call->awaits);
    if (session->request.id && status == WD_OK) send_result(session);
    if (session->request.id && status != WD_OK) {
        Confirmation *proof = await_proof(session, hosted, status);
        send_failure_after(proof, session, session->request.id, call->failure,
                           session->request.params);
        confirmation_release(proof);
    }
}

// A script only notes in a ledger what reaches beyond its world, so that a rollback undoes that
// too. *Settling* then does it. Worlds are made and messages sent before the reply, which may name
// them. Kicks and a drop come after it, so that the caller still gets it.

static void settle_before_reply(Session *session, HostedWorld *hosted, bool is_over) {
    creation_settle(hosted);
    post_messages(session, hosted, is_over);
    hosted_update_status(hosted);
}

static void settle_after_reply(Session *session, HostedWorld *hosted) {
    if (hosted->world) players_settle(hosted);
    const Publisher *publisher = session->endpoint.publisher;
    Confirmation *published = publisher ? feed_await(hosted, publisher) : NULL;
    if (published) outbox_hold(session->outbox, published);
    confirmation_release(published);
}

// For one run of the call. It also lets go of what only that run has used.
static void charge(Session *session, wd_status status) {
    Call *call = &session->call;
    if (call->world) sight_charge(call->decoder.visibility->sight, &call->decoder.budget);
    if (call->past_sees.sight) sight_release(call->past_sees.sight);
    call->past_sees.sight = NULL;
    int64_t visits = budget_work(&call->decoder.budget);
    call->decoder.budget = (Budget){0};
    session->work_done += visits * NS_A_VISIT;
    // A result that grew too large was written all the same.
    session->unpaid_visits += visits + (status ? (int64_t)call->out->size / BYTES_A_VISIT : 0);
    if (call->registered) query_trim(call->registered);
    call->registered = NULL;
}

void session_end_call(Session *session) {
    call_free(&session->call);
    session->method = NULL;
    if (session->cut_delay) session_end_cut_delay(session, session->token);
}

Progress session_run_call(Session *session) {
    Call *call = &session->call;
    HostedWorld *hosted = call_host(call);
    Actor *place = call_place(call);
    if (place && !actor_is_current(place)) return session_move_to(session, place);
    if (session->method->flags & ON_LOOP && session->current_actor)
        return session_move_to(session, NULL);
    MethodFunction resume = call->resume;
    if (resume && hosted) hosted_remove_waiter(hosted, &session->waiter);
    if (resume && session_is_closed(session)) return ENDS;
    // Another of the player's connections may have been ahead of it in the world's queue.
    if ((call->actor || (hosted && !resume)) && !call->quota.is_trusted &&
        !session_await_share(session))
        return session_wait_for_share(session);

    Failure failure;
    call->failure = &failure;
    call->out = &scratch.result;
    call->resume = NULL;
    call->world = NULL;
    if (hosted) actor_run_urgent(&hosted->actor);
    if (hosted && hosted->world) call_enter(call, hosted, &scratch.arena);
    if (hosted && !resume) call->epoch = hosted->epoch;
    wd_status status = route_check(call);
    if (status == WD_OK) status = resume ? resume(call) : start(call);

    charge(session, status);
    bool is_over = status != WD_OK || !call->resume;
    if (hosted) settle_before_reply(session, hosted, is_over);
    if (is_over) answer(session, status);
    if (is_over && call_host(call)) settle_after_reply(session, call_host(call));
    arena_reset(&scratch.arena);
    buffer_reset(&scratch.result, KEEP_RESULT_BYTES);
    if (is_over) session_end_call(session);
    if (is_over && hosted && hosted->observers[OBSERVER_LIFETIME]) lifetime_settle(hosted);
    if (is_over || session_is_closed(session)) return GOES_ON;
    if (!call->yields) return WAITS;
    return session_move_to(session, call_place(call) ? call_place(call) : session->current_actor);
}
