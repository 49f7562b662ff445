// From a message to its reply, in small steps. Between any two the session may have to wait, or to
// move to another thread.
#include "core/base/encoding.h"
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

// How much work the sessions of one turn may do together before others run, in about nanoseconds.
// Each may do as much as on the loop, which must stay quick for all.
enum { TURN_WORK = 4000000, LOOP_WORK = 250000, WORK_PER_CALL = 1000 };
// What an account is charged for a request, besides what it visits.
enum { VISITS_A_CALL = 150, BYTES_A_VISIT = 4 };
enum {
    SMALL_MESSAGE_BYTES = 64 << 10,
    KEEP_RESULT_BYTES = 2 << 20,
    KEEP_NODES = 256,
    THREAD_KEEPS_NODES = 1 << 19
};

static Progress move_to(Session *session, Actor *destination) {
    session->destination = destination;
    return MOVES;
}

// By way of the loop, since its next request may not need the world that it is in. A closed session
// does not queue again for more work.
static Progress let_others_run(Session *session) {
    return session_is_closed(session) ? ENDS : move_to(session, NULL);
}

// For one that has more to do, but is past its share.
static Progress wait_for_share(Session *session) {
    return session_is_closed(session) ? ENDS : WAITS;
}

// Replies.

static void send_reply(Session *session, Reply reply) {
    session->unpaid_visits += (int64_t)reply.size / BYTES_A_VISIT;
    session->batch_bytes += reply.size + 32;
    session->outbox_is_full = !outbox_reply(session->outbox, &reply);
}

// `id` is NULL for null. `params` is where the failure's path starts.
static void send_failure_after(Confirmation *stored, Session *session, const Json *id,
                               const Failure *failure, const Json *params) {
    Buffer body = {0};
    session->services->usage->errors[failure->error.status]++;
    write_failure(&body, failure, params);
    send_reply(session, (Reply){id, true, body.bytes, body.size, stored});
    buffer_free(&body);
}

static void send_failure(Session *session, const Json *id, const Failure *failure,
                         const Json *params) {
    send_failure_after(NULL, session, id, failure, params);
}

static void send_result(Session *session) {
    const Call *call = &session->call;
    const Buffer *out = call->out;
    send_reply(session,
               (Reply){session->request.id, call->out_is_error, out->size ? out->bytes : "{}",
                       out->size ? out->size : 2, call->stored});
}

// Running a call.

static wd_status run_here(Call *call, const Method *method) {
    wd_error trouble;
    if (method->flags & ON_WORLD) TRY(call_check_world(call));
    // Only the first part of a dump looks at a world.
    if (method->flags & IN_PAST && call_asks_past(call) &&
        !(call->args[PARAM_PART] && json_id(call->args[PARAM_PART])))
        return call_run_in_past(call);
    if (method->flags & WRITES && storage_has_failed(call->services->storage, &trouble) &&
        !(call->world && !call->hosted->observers[OBSERVER_STORE]))
        return fail_with(call->failure, NULL, &trouble);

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

static wd_status fail_ended_token(Call *call) {
    return fail(call->failure, NULL, WD_UNAUTHORIZED,
                "this token was revoked or has expired, or its world was dropped");
}

static wd_status run(Call *call) {
    Session *session = call->session;
    const Token *before = session->token;
    if (session_policy(session) != call->policy) return fail_ended_token(call);
    wd_status status = run_here(call, session->method);
    if (status == WD_OK) return forward_renewal(call, before);
    // A player's token may have been issued elsewhere, and not have come here yet.
    const Json *secret = call->args[PARAM_TOKEN];
    bool is_early = status == WD_UNAUTHORIZED && call->services->replica_id && secret &&
                    secret_is_players(secret->text) && !call_is_proxied(call);
    return is_early ? route_fetch_token(call) : status;
}

static wd_status start(Call *call) {
    if (session_policy(call->session) != call->policy) return fail_ended_token(call);
    return route_start(call, run);
}

// So that a step of the receiver, after this reply, has them. One that is slow holds up nobody
// long.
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
    if (hosted && status == WD_OK && !call->stored && !call->out_is_error &&
        awaits_store(session, hosted))
        call->stored = world_store_await(hosted);
    if (call->stored && !session->pipeline.count) owned_note_write(&session->owned, call->stored);
    if (session->request.id && status == WD_OK) send_result(session);
    if (session->request.id && status != WD_OK) {
        Confirmation *proof = await_proof(session, hosted, status);
        send_failure_after(proof, session, session->request.id, call->failure,
                           session->request.params);
        confirmation_release(proof);
    }
    if (hosted && hosted->world) players_settle(hosted);
    const Publisher *publisher = session->endpoint.publisher;
    Confirmation *published = hosted && publisher ? feed_await(hosted, publisher) : NULL;
    if (published) outbox_hold(session->outbox, published);
    confirmation_release(published);
}

void dispatch_end_call(Session *session) {
    call_free(&session->call);
    session->method = NULL;
    if (session->cut_delay) session_end_cut_delay(session, session->token);
}

static Progress run_call(Session *session) {
    Call *call = &session->call;
    HostedWorld *hosted = call_host(call);
    Actor *place = call_place(call);
    if (place && !actor_is_current(place)) return move_to(session, place);
    if (session->method->flags & ON_LOOP && session->current_actor) return move_to(session, NULL);
    MethodFunction resume = call->resume;
    if (resume && hosted) hosted_remove_waiter(hosted, &session->waiter);
    if (resume && session_is_closed(session)) return ENDS;
    // Another of the player's connections may have been ahead of it in the world's queue.
    if ((call->reader || (hosted && !resume)) && !call->quota.is_trusted &&
        !session_await_share(session))
        return wait_for_share(session);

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

    if (call->world) sight_charge(call->decoder.visibility->sight, &call->decoder.budget);
    if (call->past_sees.sight) sight_release(call->past_sees.sight);
    call->past_sees.sight = NULL;
    int64_t visits = budget_work(&call->decoder.budget);
    call->decoder.budget = (Budget){0};
    session->work_done += visits * WORK_PER_VISIT;
    // A result that grew too large was written all the same.
    session->unpaid_visits += visits + (status ? (int64_t)call->out->size / BYTES_A_VISIT : 0);
    if (call->registered) query_trim(call->registered);
    call->registered = NULL;
    bool is_over = status != WD_OK || !call->resume;
    if (hosted) {
        creation_settle(hosted);
        post_messages(session, hosted, is_over);
        hosted_update_status(hosted);
    }
    if (is_over) answer(session, status);
    arena_reset(&scratch.arena);
    buffer_reset(&scratch.result, KEEP_RESULT_BYTES);
    if (is_over) dispatch_end_call(session);
    if (is_over && hosted && hosted->observers[OBSERVER_LIFETIME]) lifetime_settle(hosted);
    if (is_over || session_is_closed(session)) return GOES_ON;
    if (!call->yields) return WAITS;
    return move_to(session, call_place(call) ? call_place(call) : session->current_actor);
}

// Starting a call.

// The actor in whose turn it runs, or NULL. The session keeps the reference.
static HostedWorld *find_world_of(Session *session, const Method *method) {
    const Call *call = &session->call;
    HostedWorld *hosted = NULL;
    if (method->flags & ON_STREAM) {
        hosted = outbox_find_world(session->outbox, json_id(call->args[PARAM_STREAM]));
    } else if (method->flags & (ON_WORLD | OPENS_WORLD) &&
               policy_allows_world(call->policy, call_world_name(call))) {
        const char *name = call_world_name(call);
        HostedWorld *last = session->last_world;
        if (last && !last->source && strcmp(last->name, name) == 0) return last;
        // A feed may bring the world while the call is with the writer.
        bool may_open =
            (method->flags & OPENS_WORLD || call->services->replica_id) && world_name_valid(name);
        hosted = (may_open ? worlds_reserve : worlds_find)(call->services->worlds, name);
    }
    if (!hosted) return NULL;
    hosted_release(session->last_world);
    return session->last_world = hosted;
}

static wd_status bind_request(Session *session, const Request *request, const Method **method) {
    Call *call = &session->call;
    if (session->in_batch && session->batch_bytes > call->quota.reply_bytes) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "the batch's reply is full, so this call was not made");
    }
    if (call->policy->role == ROLE_PLAYER)
        TRY(account_count_request(session_account(session), request->message,
                                  platform_now_ns(call->services->platform), call->failure));
    wd_status status = method_find(call, request->method, method);
    if (status == WD_UNAUTHORIZED && session->token) return fail_ended_token(call);
    if (status == WD_UNAUTHORIZED && session->has_unchecked_token) {
        return fail(call->failure, NULL, WD_UNAVAILABLE,
                    "this connection's token cannot be checked just now; try again");
    }
    TRY(status);
    const Json *repeat =
        session->document.has_repeats && request->params ? json_find_repeat(request->params) : NULL;
    if (repeat)
        return fail(call->failure, repeat, WD_INVALID_PARAMS, "the key \"%.80s\" is repeated",
                    repeat->text);
    return method_bind(call, *method, request->params);
}

// Refusing each call of a long batch takes far more than the batch did.
static bool batch_is_overfull(const Session *session) {
    const Quota *quota = &session->call.quota;
    return session->in_batch && !quota->is_trusted &&
           session->batch_bytes > quota->reply_bytes + quota->unsent_reply_bytes;
}

static void begin_call(Session *session) {
    const Services *services = session->services;
    const Policy *policy = session_policy(session);
    Request request = {session->next_request};
    Failure failure;
    const Method *method = NULL;
    session->next_request += request.message->span;
    session->work_done += WORK_PER_CALL;
    session->unpaid_visits += VISITS_A_CALL;
    session->request_count++;
    session->call = (Call){.services = services,
                           .policy = policy,
                           .quota = policy_quota(policy, services->limits),
                           .session = session,
                           .failure = &failure};

    if (batch_is_overfull(session)) {
        fail(&failure, NULL, WD_LIMIT_EXCEEDED,
             "the batch's reply is full, so its other calls were not made");
        send_failure(session, NULL, &failure, NULL);
        session->next_request = session->requests_end;
    } else if (read_request(&failure, &request) != WD_OK) {
        send_failure(session, request.id, &failure, NULL);
    } else if (bind_request(session, &request, &method) != WD_OK) {
        if (request.id) send_failure(session, request.id, &failure, request.params);
    } else {
        session->request = request;
        session->method = method;
        session->call.hosted = find_world_of(session, method);
    }
}

// Messages.

static void refuse_oversized(Session *session) {
    Failure failure;
    fail(&failure, NULL, WD_LIMIT_EXCEEDED, "a message is at most %zu bytes%s",
         session_message_limit(session),
         session_policy(session)->role == ROLE_NONE ? " before auth.login" : "");
    send_failure(session, NULL, &failure, NULL);
    outbox_say_farewell(session->outbox, END_OVERSIZED);
}

static void begin_message(Session *session, char *text, size_t size) {
    size_t mark = utf8_mark_size(text, size);
    session->received_bytes += size;
    session->work_done += (int64_t)size;
    session->unpaid_visits += (int64_t)size / BYTES_A_VISIT;
    const Json *root = json_parse(&session->document, text + mark, size - mark);
    Failure failure;
    if (check_message(&failure, &session->document, root, text + mark) != WD_OK) {
        send_failure(session, salvage_id(root), &failure, NULL);
        return;
    }
    session->in_batch = root->type == JSON_ARRAY;
    session->batch_bytes = 0;
    session->next_request = root + session->in_batch;
    session->requests_end = root + root->span;
    if (session->in_batch) outbox_begin_batch(session->outbox);
}

// Large documents are kept by the threads, since fresh memory costs a fifth of a large write. This
// swaps the two unless they are in that order.
static void sort_documents(JsonDocument *smaller, JsonDocument *larger) {
    if (smaller->nodes.capacity <= larger->nodes.capacity) return;
    JsonDocument document = *smaller;
    *smaller = *larger;
    *larger = document;
}

static void give_back_document(Session *session) {
    json_trim(&session->document, THREAD_KEEPS_NODES);
    if (session->document.nodes.capacity > KEEP_NODES)
        sort_documents(&session->document, &scratch.document);
    json_trim(&session->document, KEEP_NODES);
}

static Progress take_message(Session *session) {
    if (session->is_over_limit) {
        if (session_is_closed(session)) return ENDS;
        if (outbox_await(session->outbox, OUTBOX_EMPTY, &session->waiter))
            outbox_cut(session->outbox, END_OVERSIZED);
        return WAITS;
    }
    if (session->outbox_is_full) {
        if (session_is_closed(session)) return ENDS;
        if (!outbox_await(session->outbox, OUTBOX_TAKES_REPLIES, &session->waiter)) return WAITS;
        session->outbox_is_full = false;
    }
    if (session->chunk_offset == session->chunk.size && !session_take_chunk(session)) return WAITS;
    if (!session_await_share(session)) return wait_for_share(session);
    InputHead head;
    char *at = session->chunk.bytes + session->chunk_offset;
    memcpy(&head, at, sizeof head);
    // Parsing a large one holds up neither the loop nor a world.
    Actor *own = outbox_actor(session->outbox);
    if (head.size > SMALL_MESSAGE_BYTES && session->current_actor != own)
        return move_to(session, own);
    if (head.size > SMALL_MESSAGE_BYTES) sort_documents(&scratch.document, &session->document);
    session->chunk_offset += sizeof head + head.size + 1;
    // A login that came just before it may have lowered the limit.
    if (head.is_oversized ||
        (!session->endpoint.publisher && head.size > session_message_limit(session))) {
        refuse_oversized(session);
        session->is_over_limit = !head.is_oversized; // Otherwise the transport closes it.
    } else {
        begin_message(session, at + sizeof head, head.size);
    }
    return GOES_ON;
}

static Progress serve_streams(Session *session) {
    HostedWorld *hosted = session->worlds_with_frames.items[0];
    if (!actor_is_current(&hosted->actor)) return move_to(session, &hosted->actor);
    actor_run_urgent(&hosted->actor); // A stream may be arriving.
    if (hosted->world) {
        session->work_done +=
            WORK_PER_VISIT * streams_announce(streams_of(hosted), session->outbox);
        streams_catch_up(streams_of(hosted));
    }
    vector_erase(&session->worlds_with_frames, 0, 1);
    hosted_release(hosted);
    return GOES_ON;
}

static bool has_had_its_turn(const Session *session) {
    if (session->work_done < LOOP_WORK) return false;
    const Actor *actor = session->current_actor;
    return !actor || session->work_done >= TURN_WORK / (int64_t)MAX(actor->turn_task_count, 1);
}

Progress dispatch_step(Session *session) {
    if (session->method) return run_call(session);
    bool has_request = session->next_request != session->requests_end;
    if (!has_request && session->in_batch) {
        outbox_end_batch(session->outbox);
        session->in_batch = false;
        session->outbox_is_full =
            !outbox_await(session->outbox, OUTBOX_TAKES_REPLIES, &session->waiter);
    }
    if (!has_request && session->worlds_with_frames.count) return serve_streams(session);
    if (has_had_its_turn(session)) return let_others_run(session);
    if (!has_request) {
        Progress progress = take_message(session);
        if (progress == WAITS) give_back_document(session);
        return progress;
    }
    // A stranger's batch is short, and while it waited the whole message would have to be kept.
    if (session->in_batch && session->token && !session_await_share(session))
        return wait_for_share(session);
    begin_call(session);
    return GOES_ON;
}
