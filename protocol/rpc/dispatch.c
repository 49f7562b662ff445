#include "protocol/rpc/dispatch.h"

#include "core/base/encoding.h"
#include "protocol/access/player.h"
#include "protocol/replication/follower.h"
#include "protocol/replication/forward.h"
#include "protocol/rpc/method.h"
#include "protocol/rpc/reply.h"
#include "protocol/store/persistence.h"
#include "protocol/stream/stream.h"

enum { KEEP_RESULT_BYTES = 2 << 20, VISITS_PER_CALL = 100 };

typedef struct Request {
    const Json *message, *id, *method, *params;
    bool caught_up; // The replica has waited for the writer on its account.
} Request;

static wd_status read_request(Call *call, Request *request) {
    const Json *message = request->message;
    if (message->type != JSON_OBJECT) {
        return fail(call->failure, NULL, WD_INVALID_REQUEST, "a request is an object, not %s",
                    json_type_name(message->type));
    }
    const Json *version = NULL, *odd = NULL;
    json_each_key (key, message) {
        const Json **member = json_is(key, "jsonrpc")  ? &version
                              : json_is(key, "id")     ? &request->id
                              : json_is(key, "method") ? &request->method
                              : json_is(key, "params") ? &request->params
                                                       : NULL;
        if (member && !key->repeated) {
            *member = key + 1;
        } else {
            odd = key;
        }
    }
    if (request->id && !((IS_NULL | IS_NUMBER | IS_STRING) >> request->id->type & 1)) {
        request->id = NULL;
        return fail(call->failure, NULL, WD_INVALID_REQUEST, "an id is a string, a number or null");
    }
    if (odd) {
        return fail(call->failure, NULL, WD_INVALID_REQUEST, "%s key \"%.80s\" in the request",
                    odd->repeated ? "repeated" : "unknown", odd->text);
    }
    if (!version || !json_is(version, "2.0")) {
        return fail(call->failure, NULL, WD_INVALID_REQUEST,
                    "a request needs \"jsonrpc\": \"2.0\"");
    }
    if (!request->method || request->method->type != JSON_STRING) {
        return fail(call->failure, NULL, WD_INVALID_REQUEST,
                    "a request needs a \"method\", as a string");
    }
    if (request->params && request->params->type < JSON_ARRAY) {
        return fail(call->failure, NULL, WD_INVALID_REQUEST, "\"params\" must be an object");
    }
    return WD_OK;
}

static wd_status find_world(Call *call) {
    const Json *given = call->args[PARAM_WORLD];
    const char *name = given ? given->text : "main";
    if (!grant_allows_world(call->grant, name)) {
        return fail(call->failure, given, WD_FORBIDDEN, "this token is not for the world \"%.80s\"",
                    name);
    }
    if (call->hub->follower && !follower_is_ready(call->hub->follower)) {
        return fail(call->failure, NULL, WD_UNAVAILABLE, "this replica has not read its feed yet");
    }
    Hosted *found = hub_find_world(call->hub, name);
    if (found) {
        call_enter(call, found);
        return WD_OK;
    }
    Suggestion nearest = {.typed = name};
    vector_each (hosted, &call->hub->worlds) {
        if (grant_allows_world(call->grant, (*hosted)->name)) {
            suggestion_offer(&nearest, (*hosted)->name);
        }
    }
    return fail(call->failure, given, WD_UNKNOWN_WORLD, "no world \"%.80s\"%s", name,
                suggestion_text(&nearest));
}

static wd_status run_method(Call *call, const Method *method) {
    if (method->flags & ON_WORLD) TRY(find_world(call));
    const wd_error *trouble = method->flags & WRITES ? persistence_trouble(call->hub) : NULL;
    if (trouble) return fail(call->failure, NULL, trouble->status, "%s", trouble->message);

    Savepoint savepoint = method->flags & ATOMIC ? journal_begin(call->world) : (Savepoint){0};
    wd_status status = method->run(call);
    // A write that no transaction covers has happened, and its short reply must say so.
    if (status == WD_OK && (method->flags & ATOMIC || !(method->flags & WRITES))) {
        status = call_check_limits(call);
    }
    if (method->flags & ATOMIC) journal_end(call->world, savepoint, status);
    if (call->world) {
        Player *player = call->grant->player;
        int64_t visits = MAX(call->visit_limit - call->decoder.budget.visits, 0);
        call->session->visits += visits;
        if (player) player_charge_visits(player, visits);
    }
    if (status != WD_OK) return status;
    vector_each (entity, &call->ephemeral) session_adopt(call->session, call->hosted, *entity);
    return WD_OK;
}

static wd_status run_on_replica(Call *call, const Method *method, const Request *request) {
    if (method->flags & (WRITES | AT_WRITER)) return forward_call(call, method->name);
    wd_status status = run_method(call, method);
    // A player's token may have been issued a moment ago, and still be on its way.
    bool early = status == WD_UNAUTHORIZED && call->args[PARAM_TOKEN] && !request->caught_up &&
                 token_is_players(call->args[PARAM_TOKEN]->text);
    return early ? forward_catch_up(call, request->message) : status;
}

static wd_status perform(Call *call, const Request *request, const JsonDocument *document,
                         const Method **method) {
    const Batch *batch = call->session->batch;
    if (batch && batch->reply.size > call_reply_limit(call)) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "the batch's reply is full, so this call was not made");
    }
    if (call->grant && call->grant->player) TRY(player_charge(call, request->message));
    TRY(method_find(call, request->method, method));
    const Json *repeat =
        document->has_repeats && request->params ? json_find_repeat(request->params) : NULL;
    if (repeat) {
        return fail(call->failure, repeat, WD_INVALID_PARAMS, "the key \"%.80s\" is repeated",
                    repeat->text);
    }
    TRY(method_bind(call, *method, request->params));
    return call->hub->follower ? run_on_replica(call, *method, request) : run_method(call, *method);
}

static void serve(Session *session, const JsonDocument *document, Request request) {
    Hub *hub = session->hub;
    Failure failure;
    Call call = {.hub = hub,
                 .session = session,
                 .grant = session->grant,
                 .out = &hub->result,

                 .failure = &failure};
    const Method *method = NULL;
    hub->request_count++;
    session->visits += VISITS_PER_CALL;
    if (read_request(&call, &request) != WD_OK) {
        reply_failure(session, request.id, &failure, NULL);
    } else if (perform(&call, &request, document, &method) != WD_OK) {
        if (request.id) reply_failure(session, request.id, &failure, request.params);
    } else if (session_is_waiting(session)) {
        session->waiting_id.size = 0;
        if (request.id) write_json(&session->waiting_id, request.id);
        if (session->step.active) vector_push(&hub->stepping, session);
    } else {
        uint64_t commit = method->flags & WRITES ? persistence_note_write(session) : 0;
        if (request.id) reply_result(session, request.id, &hub->result, commit);
    }
    call_free(&call);
    arena_reset(&hub->arena);
    buffer_reset(&hub->result, KEEP_RESULT_BYTES);
    // Most steps are of one tick, and end here without waiting for a turn.
    if (session->step.active) dispatch_advance_step(session);
}

void dispatch_again(Session *session, Buffer *message) {
    JsonDocument *document = &session->hub->document;
    const Json *root = json_parse(document, buffer_string(message), message->size);
    session->forwarding = false;
    serve(session, document, (Request){root, .caught_up = true});
    session_wrote(session);
}

static void free_batch(Session *session) {
    Batch *batch = session->batch;
    json_free(&batch->document);
    buffer_free(&batch->reply);
    buffer_free(&session->after_batch);
    vector_free(&batch->holds);
    free(batch->text);
    free(batch);
    session->batch = NULL;
}

void dispatch_continue(Session *session) {
    Batch *batch = session->batch;
    while (batch->next < batch->end) {
        if (session_is_waiting(session) || session_should_yield(session)) return;
        const Json *message = batch->next;
        batch->next += message->span;
        serve(session, &batch->document, (Request){message});
    }
    if (session_is_waiting(session)) return;
    vector_each (hold, &batch->holds) {
        hold_shift(hold, session->output.size);
        vector_push(&session->holds, *hold);
    }
    if (batch->reply.size) buffer_text(&batch->reply, "]\n");
    buffer_append(&session->output, batch->reply.bytes, batch->reply.size);
    buffer_append(&session->output, session->after_batch.bytes, session->after_batch.size);
    free_batch(session);
    streams_start(session);
}

void dispatch_abandon(Session *session) {
    if (session->batch) free_batch(session);
    if (session->step.active) vector_remove(&session->hub->stepping, session);
    buffer_free(&session->waiting_id);
}

static wd_status check_message(Call *call, const JsonDocument *document, const Json *root,
                               const char *text) {
    if (!root) {
        TextPlace place = text_place(text, document->problem_offset);
        fail(call->failure, NULL, WD_PARSE_ERROR, "not JSON: expected %s at line %zu, column %zu",
             document->problem, place.line, place.column);
        call->failure->place = place;
        return WD_PARSE_ERROR;
    }
    if (document->depth > MAX_NESTING) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a message nests at most %d deep",
                    MAX_NESTING);
    }
    if (root->type == JSON_ARRAY && root->size > MAX_CALLS) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a batch has at most %d calls",
                    MAX_CALLS);
    }
    if (root->type == JSON_ARRAY && !root->size) {
        return fail(call->failure, NULL, WD_INVALID_REQUEST, "a batch needs at least one call");
    }
    return WD_OK;
}

// The id of a request that is refused whole, if it has one that can be sent back.
static const Json *salvage_id(const Json *root) {
    const Json *id = root ? json_member(root, "id") : NULL;
    return id && (id->type == JSON_NUMBER || id->type == JSON_STRING) ? id : NULL;
}

static bool starts_list(const char *text, size_t size) {
    while (size && (unsigned char)*text <= ' ') text++, size--;
    return size && *text == '[';
}

void session_receive(Session *session, char *message, size_t size) {
    Hub *hub = session->hub;
    hub->received_bytes += size;
    size_t mark = utf8_mark_size(message, size);
    message += mark;
    size -= mark;
    JsonDocument *document = &hub->document;
    if (starts_list(message, size)) {
        session->batch = memory_zeroed(1, sizeof(Batch));
        message = session->batch->text = memory_text(message, size);
        document = &session->batch->document;
    }
    const Json *root = json_parse(document, message, size);
    bool usual = root && !session->batch && document->depth <= MAX_NESTING;
    Failure failure;
    if (usual) {
        serve(session, document, (Request){root});
        if (session->unstarted.count) streams_start(session);
    } else if (check_message(&(Call){.failure = &failure}, document, root, message) == WD_OK) {
        session->batch->next = root + 1;
        session->batch->end = root + root->span;
        dispatch_continue(session);
    } else {
        const Json *id = salvage_id(root);
        if (session->batch) free_batch(session);
        reply_failure(session, id, &failure, NULL);
    }
    json_trim(&hub->document);
    session_wrote(session);
}

void session_refuse(Session *session, wd_status status, const char *reason) {
    Failure failure;
    fail(&failure, NULL, status, "%s", reason);
    reply_failure(session, NULL, &failure, NULL);
    session_wrote(session);
}
