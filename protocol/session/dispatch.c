// From a session's input to calls, in small steps. Between any two the session may have to wait, or
// to move to another thread. run.c takes each call on to its reply.
#include "core/base/encoding.h"
#include "protocol/session/internal.h"
#include "protocol/world/scratch.h"

// How much work the sessions of one turn may do together before others run, in about nanoseconds.
// Each may do as much as on the loop, which must stay quick for all.
enum { TURN_WORK = 4000000, LOOP_WORK = 250000, WORK_PER_CALL = 1000 };
enum { SMALL_MESSAGE_BYTES = 64 << 10, KEEP_NODES = 256, THREAD_KEEPS_NODES = 1 << 19 };

// By way of the loop, since its next request may not need the world that it is in. A closed session
// does not queue again for more work.
static Progress let_others_run(Session *session) {
    return session_is_closed(session) ? ENDS : session_move_to(session, NULL);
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
            (method->flags & OPENS_WORLD || call->services->peer_id) && world_name_valid(name);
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
    if (status == WD_UNAUTHORIZED && session->token) return call_fail_ended_token(call);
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
        session_send_failure(session, NULL, &failure, NULL);
        session->next_request = session->requests_end;
    } else if (read_request(&failure, &request) != WD_OK) {
        session_send_failure(session, request.id, &failure, NULL);
    } else if (bind_request(session, &request, &method) != WD_OK) {
        if (request.id) session_send_failure(session, request.id, &failure, request.params);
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
    outbox_stop_frames(session->outbox);
    session_send_failure(session, NULL, &failure, NULL);
}

static void begin_message(Session *session, char *text, size_t size) {
    size_t mark = utf8_mark_size(text, size);
    session->received_bytes += size;
    session->work_done += (int64_t)size;
    session->unpaid_visits += (int64_t)size / BYTES_A_VISIT;
    const Json *root = json_parse(&session->document, text + mark, size - mark);
    Failure failure;
    if (check_message(&failure, &session->document, root, text + mark) != WD_OK) {
        session_send_failure(session, salvage_id(root), &failure, NULL);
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
    if (!session_await_share(session)) return session_wait_for_share(session);
    InputHead head;
    char *at = session->chunk.bytes + session->chunk_offset;
    memcpy(&head, at, sizeof head);
    // Parsing a large one holds up neither the loop nor a world.
    Actor *own = outbox_actor(session->outbox);
    if (head.size > SMALL_MESSAGE_BYTES && session->current_actor != own)
        return session_move_to(session, own);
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
    if (!actor_is_current(&hosted->actor)) return session_move_to(session, &hosted->actor);
    actor_run_urgent(&hosted->actor); // A stream may be arriving.
    if (hosted->world) {
        session->work_done += NS_A_VISIT * streams_announce(streams_of(hosted), session->outbox);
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
    if (session->method) return session_run_call(session);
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
        return session_wait_for_share(session);
    begin_call(session);
    return GOES_ON;
}
