// Requests and their replies.
#include "clients/c/internal.h"

enum { MAX_UNSENT_BYTES = 64 << 20 };

// The daemon refuses `world` where it means nothing, and no world is made or dropped by default.
static bool takes_the_clients_world(const char *method) {
    static const char *const others[] = {
        "server.",       "rpc.",
        "auth.login",    "auth.info",
        "world.list",    "world.create",
        "world.drop",    "stream.ack",
        "stream.move",   "stream.unsubscribe",
        "stream.seek",   "query.unregister",
        "template.list", "node.",
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (starts_with(method, others[i])) return false;
    return true;
}

// Writes one line. Without an `id` it is a notification. `world` is for params that name none.
static void write_request(Text *line, uint64_t id, const char *method, const char *params,
                          const char *world) {
    text_add(line, "{\"jsonrpc\":\"2.0\"");
    if (id) text_format(line, ",\"id\":%ju", (uintmax_t)id);
    json_write_key(line, "method");
    json_write_string(line, method);
    text_add(line, ",\"params\":{");
    if (world && takes_the_clients_world(method) &&
        !(params && json_member(params, "world").start)) {
        json_write_key(line, "world");
        json_write_string(line, world);
    }
    if (params) json_write_members(line, params);
    // A tab is space wherever a newline is, and just as wrong inside a string.
    for (char *at = line->bytes; (at = strchr(at, '\n'));) *at = '\t';
    text_add(line, "}}\n");
    if (strstr(line->bytes, NUL_IN_TEXT)) { // From a value that was received, and printed by cJSON.
        Text raw = *line;
        *line = (Text){0};
        text_add_spelling_nuls(line, raw.bytes);
        text_free(&raw);
    }
}

static Call *call_create(wd_client *client, const char *method, const char *params,
                         const char *world, Call how) {
    Call *call = allocated(malloc(sizeof *call));
    *call = how;
    call->id = ++client->last_id;
    write_request(&call->line, call->id, method, params, world);
    return call;
}

static void call_launch(wd_client *client, Call *call) {
    text_append(&client->outbox, call->line.bytes, call->line.size);
    if (!call->has_once) text_free(&call->line);
    queue_push(&client->flying, call);
    connection_flush(client);
}

void call_set_detail(wd_client *client, cJSON *detail) {
    cJSON_Delete(client->detail);
    client->detail = detail;
}

cJSON *call_take_detail(wd_client *client) {
    cJSON *detail = client->detail;
    client->detail = NULL;
    return detail;
}

const cJSON *wd_client_detail(const wd_client *client) {
    return client->detail;
}

void call_finish(wd_client *client, Call *call, Span result, const wd_client_error *error,
                 cJSON *detail) {
    call_set_detail(client, detail);
    if (call->done) call->done(call, result, error);
    text_free(&call->line);
    free(call);
}

void call_now(wd_client *client, const char *method, const char *params, CallDone *done,
              void *user) {
    Call how = {.done = done, .user = user};
    call_launch(client, call_create(client, method, params, client->world, how));
}

void call_notify(wd_client *client, const char *method, const char *params) {
    Text line = {0};
    write_request(&line, 0, method, params, client->world);
    text_append(&client->outbox, line.bytes, line.size);
    text_free(&line);
    connection_flush(client);
}

void calls_release(wd_client *client) {
    retries_expire(client);
    connection_notice_fork(client); // A callback may have forked.
    if (client->state != READY || (client->joining && client->joining->is_sent)) return;
    for (Call *call; (call = queue_pop_older(&client->held, &client->retries.calls));)
        call_launch(client, call);
}

void calls_disown(wd_client *client) {
    for (Call *call; (call = queue_pop_older(&client->held, &client->retries.calls));)
        queue_push(&client->flying, call);
}

void calls_fail_all(wd_client *client, CallQueue *calls, const wd_client_error *error) {
    // Calls that the callbacks make now are spared.
    CallQueue failed = *calls;
    *calls = (CallQueue){0};
    for (Call *call; (call = queue_pop(&failed));)
        call_finish(client, call, (Span){0}, error, NULL);
}

void calls_fail(wd_client *client, const wd_client_error *error) {
    bool is_final = client->state == ENDED || client->state == CLOSED;
    if (is_final) calls_disown(client);
    client->retries.cause = *error;
    CallQueue failed = {0};
    for (Call *call; (call = queue_pop(client->flying.first ? &client->flying : &client->held));) {
        if (call->has_once && !is_final)
            queue_insert(&client->retries.calls, call);
        else
            queue_push(&failed, call);
    }
    calls_fail_all(client, &failed, error);
}

bool calls_receive(wd_client *client, const char *message) {
    Span id = json_member(message, "id"), result = json_member(message, "result");
    if (!id.start || !client->flying.first) return false;
    // A request that could not be read is answered with a null id.
    if (*id.start != 'n' && strtoull(id.start, NULL, 10) != client->flying.first->id) return false;
    cJSON *failure = result.start ? NULL : json_parse(json_member(message, "error"));
    if (!result.start && !failure) return false;
    wd_client_error error;
    if (failure) error_read(&error, failure);
    Call *call = queue_pop(&client->flying);
    if (call->has_once && failure && equal(error.kind, "Unavailable")) {
        retry_later(client, call, &error);
    } else {
        if (call->has_once) client->retries.backoff_ms = 0;
        cJSON *detail =
            cJSON_DetachItemFromObjectCaseSensitive(json_get(failure, "data"), "detail");
        call_finish(client, call, result, failure ? &error : NULL, detail);
    }
    cJSON_Delete(failure);
    return true;
}

// Writes `params` with a random key in place of `once`, which is the value true.
static bool write_keyed(Text *out, const char *params, Span once, wd_client_error *error) {
    text_append(out, params, (size_t)(once.start - params));
    if (!retry_write_key(out, error)) return false;
    text_add(out, once.start + once.size);
    return true;
}

static void call_submit(wd_client *client, Call *call) {
    CallQueue *retries = &client->retries.calls;
    if (client->joining)
        queue_push(&client->joining->calls, call);
    else if (call->has_once && (client->state != READY || retries->first))
        queue_push(retries, call);
    else if (client->state != READY)
        queue_push(&client->held, call);
    else
        call_launch(client, call);
}

bool calls_check_room(const wd_client *client, wd_client_error *error) {
    size_t bytes = client->held.bytes + client->retries.calls.bytes;
    if (client->joining) bytes += client->joining->calls.bytes;
    return bytes + client->outbox.size - client->outbox_sent <= MAX_UNSENT_BYTES ||
           error_set(error, "LimitExceeded", "64 MiB of calls are still unsent");
}

bool call_start(wd_client *client, const char *method, const char *params, Call how,
                wd_client_error *error) {
    if (client->state == CLOSED) return error_set(error, "Disconnected", "the client was closed");
    if (params && !json_is_object(params))
        return error_set(error, "ParseError", "the params of %s are not a JSON object", method);
    if (!calls_check_room(client, error)) return false;
    connection_notice_fork(client);
    how.started_ms = now_ms();
    if (equal(method, "auth.join")) return join_start(client, params, how, error);
    Span once = params ? json_member(params, "once") : (Span){0};
    bool wants_key = once.start && once.size == strlen("true") && starts_with(once.start, "true");
    how.has_once = wants_key || (once.start && *once.start == '"');
    const char *world = client->joining ? client->joining->world : client->world;
    Text keyed = {0};
    bool is_ready = !wants_key || write_keyed(&keyed, params, once, error);
    if (is_ready)
        call_submit(client,
                    call_create(client, method, wants_key ? keyed.bytes : params, world, how));
    text_free(&keyed);
    return is_ready;
}

cJSON *call_parse_result(Span result, wd_client_error *error) {
    cJSON *value = json_parse(result);
    if (!value) error_set(error, "ParseError", "the daemon's reply cannot be read");
    return value;
}

void call_tell_sender(const Call *call, Span result, const wd_client_error *error) {
    wd_client_error unreadable;
    cJSON *value = error ? NULL : call_parse_result(result, &unreadable);
    call->reply(value, error || value ? error : &unreadable, call->user);
    cJSON_Delete(value);
}

bool wd_client_send(wd_client *client, const char *method, const char *params,
                    wd_client_reply *reply, void *user, wd_client_error *error) {
    Call how = {.done = reply ? call_tell_sender : NULL, .reply = reply, .user = user};
    return call_start(client, method, params, how, error);
}

typedef struct Waiter {
    wd_client *client;
    bool is_done;
    char *result;
    wd_client_error failure;
    cJSON *detail; // Kept from the replies that come in the same poll.
} Waiter;

static void wake_waiter(const Call *call, Span result, const wd_client_error *error) {
    Waiter *waiter = call->user;
    waiter->is_done = true;
    waiter->detail = call_take_detail(waiter->client);
    if (error)
        waiter->failure = *error;
    else
        waiter->result = allocated(strndup(result.start, result.size));
}

char *wd_client_call_text(wd_client *client, const char *method, const char *params,
                          wd_client_error *error) {
    if (client->is_in_callback) {
        error_set(error, "InvalidRequest", "a callback cannot wait for %s; use wd_client_send",
                  method);
        return NULL;
    }
    wd_client_poll(client, 0); // The connection may have ended since the program last looked.
    call_set_detail(client, NULL);
    Waiter waiter = {client};
    if (!call_start(client, method, params, (Call){.done = wake_waiter, .user = &waiter}, error))
        return NULL;
    if (client->state == WAITING) client->deadline_ms = 0;
    while (!waiter.is_done) wd_client_poll(client, client->timeout_ms);
    call_set_detail(client, waiter.detail);
    if (!waiter.result && error) *error = waiter.failure;
    return waiter.result;
}

cJSON *wd_client_call(wd_client *client, const char *method, const char *params,
                      wd_client_error *error) {
    char *text = wd_client_call_text(client, method, params, error);
    cJSON *result = text ? call_parse_result((Span){text, strlen(text)}, error) : NULL;
    free(text);
    return result;
}
