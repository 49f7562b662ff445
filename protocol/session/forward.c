// A call that another daemon must make: a replica's writer, or the node that owns its world.
//
// A session does not wait for an ordinary write. Its reply keeps its place in the outbox, and the
// next such call follows it to the same writer. Any other call waits until those are answered.
#include "protocol/session/internal.h"
#include "protocol/session/past_call.h"

// Of requests, and of replies. How large those will be is not known, so the window starts small,
// and follows what they were.
enum { FIRST_PIPELINED = 32, MAX_PIPELINED = 1024, MAX_PIPELINED_BYTES = 1 << 20 };

// The writer has none of the session's registered queries, so their sources go instead.

// Compiles it as the writer will, which has none of its bindings.
static wd_status compile_afresh(Call *call, const char *source, wd_query **query) {
    JsonDocument document = {0};
    size_t size = strlen(source);
    const Json *json = json_parse(&document, arena_text(call->decoder.arena, source, size), size);
    wd_status status = compile_query(&call->decoder, json, query);
    json_free(&document);
    return status;
}

// A source names entities as they were named then. If it may mean others to the writer, it must not
// be sent.
static wd_status check_meaning(Call *call, const Json *id, const RegisteredQuery *registered) {
    if (call_asks_past(call)) {
        if (!bindings_have_names(&registered->saved.source.bindings)) return WD_OK;
        return fail(call->failure, id, WD_INVALID_QUERY,
                    "only the world's writer takes \"at\" with a registered query that names an "
                    "entity; give the query itself");
    }
    wd_query *kept = NULL, *fresh = NULL;
    TRY(find_query(call, id, &kept));
    Buffer keys[2] = {0};
    query_write_key(kept, &keys[0]);
    if (compile_afresh(call, registered->saved.source.text, &fresh) == WD_OK)
        query_write_key(fresh, &keys[1]);
    bool same = fresh && keys[0].size == keys[1].size &&
                !memcmp(keys[0].bytes, keys[1].bytes, keys[0].size);
    wd_query_destroy(fresh);
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
    if (same) return WD_OK;
    return fail(call->failure, id, WD_UNKNOWN_QUERY,
                "an entity that this query names has gone or was renamed; register it again");
}

static wd_status write_query(Buffer *out, Call *call, const Json *query) {
    const MapEntry *entry = find_by_id(&call_owned(call)->queries, query);
    if (!entry || !call->world) {
        write_json(out, query);
        return WD_OK;
    }
    const RegisteredQuery *registered = entry->pointer;
    buffer_text(out, registered->saved.source.text);
    // A short batch can name a long query many times.
    if (out->size > 2 * call->quota.message_bytes) {
        return fail(call->failure, query, WD_LIMIT_EXCEEDED,
                    "a replica forwards at most %zu bytes, with registered queries written out",
                    2 * call->quota.message_bytes);
    }
    return check_meaning(call, query, registered);
}

// Sets `*has_ephemeral` if the call would spawn such an entity. An op has params too.
static wd_status write_params(Buffer *out, Call *call, const Json *params, bool *has_ephemeral) {
    if (params->type != JSON_OBJECT) {
        write_json(out, params);
        return WD_OK;
    }
    buffer_char(out, '{');
    json_each_key (key, params) {
        *has_ephemeral |= json_is(key, "ephemeral") && json_is_true(key + 1);
        write_separator(out);
        write_json(out, key);
        buffer_char(out, ':');
        if (json_is(key, "query")) {
            TRY(write_query(out, call, key + 1));
        } else if (json_is(key, "params")) {
            TRY(write_params(out, call, key + 1, has_ephemeral));
        } else if (key + 1 == call->args[PARAM_OPS]) {
            buffer_char(out, '[');
            json_each (op, key + 1) {
                write_separator(out);
                TRY(write_params(out, call, op, has_ephemeral));
            }
            buffer_char(out, ']');
        } else {
            write_json(out, key + 1);
        }
    }
    buffer_char(out, '}');
    return WD_OK;
}

// Takes `to` only in a cluster.
static Confirmation *send_request(Call *call, const Destination *to, const Buffer *text,
                                  bool has_ephemeral) {
    const Services *services = call->services;
    ForwardedRequest request = {session_caller(call->session), call->policy, text, has_ephemeral,
                                call->hosted};
    if (forward_is_pipelined(call)) request.reply_bytes = &call->session->pipeline.reply_bytes;
    return services->cluster ? cluster_forward(services->cluster, to, request)
                             : forwarder_send(services->forwarder, &request);
}

void call_ask(Call *call, const Destination *to, const char *method, const char *params) {
    Buffer text = {0};
    buffer_format(&text, FORWARDED_START ",\"method\":\"%s\",\"params\":%s}", method, params);
    call_expect(call, send_request(call, to, &text, false));
    buffer_free(&text);
}

// The reply comes after the session's frames for what the call did.
static wd_status relay_answer(Call *call) {
    if (!call_await(call)) return call_wait(call, relay_answer);
    const wd_error *error = confirmation_error(vector_last(&call->awaited));
    if (error) return fail_with(call->failure, NULL, error);
    if (!outbox_await(call_outbox(call), OUTBOX_FRAMES_SENT, call_waiter(call)))
        return call_wait(call, relay_answer);
    const RelayedReply *reply = confirmation_reply(vector_last(&call->awaited));
    buffer_append(call->out, reply->body.bytes, reply->body.size);
    call->out_is_error = reply->is_error;
    call_forget_awaited(call);
    return call->route.then ? call->route.then(call) : WD_OK;
}

// Its meaning is checked in the copy, which must show the calls before it.
static bool may_name_registered(const Call *call) {
    const Json *query = call->args[PARAM_QUERY];
    return call_owned(call)->queries.count &&
           (call->args[PARAM_OPS] || (query && query->type == JSON_NUMBER));
}

bool forward_is_pipelined(const Call *call) {
    const Session *session = call->session;
    // A lossless stream could hold back the update that the reply waits for, and wait for that.
    return session->method->flags & (IN_APPLY | ATOMIC) && !call->args[PARAM_PART] &&
           !call->args[PARAM_AT] && !session->owned.has_had_lossless && !may_name_registered(call);
}

bool forward_await_earlier(Session *session) {
    Pipeline *pipeline = &session->pipeline;
    if (!pipeline->count) return true;
    if (!outbox_await(session->outbox, OUTBOX_HOLDS_NOTHING, &session->waiter)) return false;
    size_t fitting = pipeline->count * MAX_PIPELINED_BYTES / (pipeline->reply_bytes + 1);
    size_t grown = MAX(MAX(pipeline->window, FIRST_PIPELINED), 2 * pipeline->count);
    pipeline->window = MAX(MIN(MIN(fitting, grown), MAX_PIPELINED), 1);
    pipeline->count = pipeline->request_bytes = 0;
    pipeline->reply_bytes = 0;
    return true;
}

static bool may_follow(const Call *call, const Destination *to) {
    const Pipeline *pipeline = &call->session->pipeline;
    size_t window = pipeline->window ? pipeline->window : FIRST_PIPELINED;
    return pipeline->writer == to->node && pipeline->request_bytes < MAX_PIPELINED_BYTES &&
           pipeline->reply_bytes < MAX_PIPELINED_BYTES &&
           pipeline->count < (call->quota.is_trusted ? window : MIN(window, FIRST_PIPELINED));
}

bool forward_await_room(Call *call, const Destination *to) {
    return may_follow(call, to) || forward_await_earlier(call->session);
}

wd_status forward_call(Call *call, const Destination *to, MethodFunction then) {
    Session *session = call->session;
    Buffer *text = call->out;
    bool has_ephemeral = false;
    atomic_compare_exchange_strong(&session->cut_delay, &(CutDelay){CUT_AT_ONCE}, FORWARDING);
    buffer_format(text, FORWARDED_START ",\"method\":\"%s\",\"params\":", session->method->name);
    TRY(write_params(text, call, call->params, &has_ephemeral));
    buffer_char(text, '}');
    Confirmation *answered = send_request(call, to, text, has_ephemeral);
    size_t size = text->size;
    text->size = 0;
    if (!forward_is_pipelined(call)) {
        call->route.then = then;
        call_expect(call, answered);
        return relay_answer(call);
    }
    session->pipeline.writer = to->node;
    session->pipeline.count++;
    session->pipeline.request_bytes += size;
    call->awaits = answered;
    // These two have no reply among those that the outbox holds.
    if (session->in_batch || call_is_notification(call)) outbox_hold(session->outbox, answered);
    return WD_OK;
}

wd_status call_forward_to_node(Call *call, uint64_t node) {
    return forward_call(call, &(Destination){node}, NULL);
}

void call_forward_input(Call *call, const char *world, const Buffer *params) {
    const Services *services = call->services;
    Caller caller = session_caller(call->session);
    services->cluster ? cluster_forward_input(services->cluster, world, caller, params)
                      : forwarder_send_input(services->forwarder, caller, params);
}

// The login is answered whether the writer could be told or not.
static wd_status finish_renewal(Call *call) {
    return call_await(call) ? call->session->method->run(call) : call_wait(call, finish_renewal);
}

wd_status forward_renewal(Call *call, const Token *before) {
    const Token *token = call->session->token;
    if (!before || before == token || !token->is_copy) return WD_OK;
    Cluster *cluster = call->services->cluster;
    Destination to = {cluster ? cluster_find(cluster, token_world(token)).node : 0};
    call->policy = session_policy(call->session);
    call->out->size = 0;
    call_ask(call, &to, "server.ping", "{}");
    return finish_renewal(call);
}
