// Requests, their replies and errors.
#include "clients/c/internal.h"

#include <limits.h>
#include <stdio.h>
#include <sys/param.h>

enum { MAX_UNSENT_BYTES = 64 << 20 };

static void copy_cut(char *target, size_t capacity, const char *string) {
    Text text = {0};
    text_add_spelling_nuls(&text, string);
    snprintf(target, capacity, "%.*s", (int)utf8_cut(text.bytes, capacity - 1), text.bytes);
    text_free(&text);
}

bool error_set(wd_client_error *error, const char *kind, const char *format, ...) {
    if (!error) return false;
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    *error = (wd_client_error){0};
    copy_cut(error->kind, sizeof error->kind, kind);
    copy_cut(error->message, sizeof error->message, message.bytes);
    text_free(&message);
    return false;
}

void error_read(wd_client_error *error, const cJSON *object) {
    const cJSON *data = json_get(object, "data");
    const char *kind = json_get_string(data, "kind");
    error_set(error, *kind ? kind : "Unknown", "%s", json_get_string(object, "message"));
    copy_cut(error->path, sizeof error->path, json_get_string(data, "path"));
    error->line = (int)MIN(json_get_whole(data, "line"), INT_MAX);
    error->column = (int)MIN(json_get_whole(data, "column"), INT_MAX);
}

static void queue_push(CallQueue *queue, Call *call) {
    call->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = call;
    queue->last = call;
}

static Call *queue_pop(CallQueue *queue) {
    Call *call = queue->first;
    if (call) queue->first = call->next;
    return call;
}

// The daemon refuses `world` where it means nothing, and no world is made or dropped by default.
static bool takes_the_clients_world(const char *method) {
    static const char *const others[] = {
        "server.",    "rpc.",       "auth.login",  "world.list",         "world.create",
        "world.drop", "stream.ack", "stream.move", "stream.unsubscribe", "query.unregister",
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (starts_with(method, others[i])) return false;
    return true;
}

static Call *call_create(wd_client *client, const char *method, const char *params, Call how) {
    Call *call = allocated(malloc(sizeof *call));
    *call = how;
    call->id = ++client->last_id;
    Text *line = &call->line;
    text_format(line, "{\"jsonrpc\":\"2.0\",\"id\":%ju,\"method\":", (uintmax_t)call->id);
    json_write_string(line, method);
    text_add(line, ",\"params\":{");
    if (client->world && takes_the_clients_world(method) &&
        !(params && json_member(params, "world").start)) {
        json_write_key(line, "world");
        json_write_string(line, client->world);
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
    return call;
}

static void call_launch(wd_client *client, Call *call) {
    text_append(&client->outbox, call->line.bytes, call->line.size);
    text_free(&call->line);
    queue_push(&client->flying, call);
    connection_flush(client);
}

static void call_finish(Call *call, Span result, const wd_client_error *error) {
    if (call->done) call->done(call, result, error);
    text_free(&call->line);
    free(call);
}

void call_now(wd_client *client, const char *method, const char *params, CallDone *done,
              void *user) {
    call_launch(client, call_create(client, method, params, (Call){.done = done, .user = user}));
}

void calls_release(wd_client *client) {
    for (Call *call; (call = queue_pop(&client->held));) call_launch(client, call);
    client->held_bytes = 0;
}

void calls_disown(wd_client *client) {
    for (Call *call; (call = queue_pop(&client->held));) queue_push(&client->flying, call);
    client->held_bytes = 0;
}

void calls_fail_flying(wd_client *client, const wd_client_error *error) {
    for (Call *call; (call = queue_pop(&client->flying));) call_finish(call, (Span){0}, error);
}

void calls_fail(wd_client *client, const wd_client_error *error) {
    // Calls that the callbacks make now are for the next attempt.
    CallQueue queues[] = {client->flying, client->held};
    client->flying = client->held = (CallQueue){0};
    client->held_bytes = 0;
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        for (Call *call; (call = queue_pop(&queues[i]));) call_finish(call, (Span){0}, error);
}

bool calls_receive(wd_client *client, const char *message) {
    Span id = json_member(message, "id"), result = json_member(message, "result");
    if (!id.start || !client->flying.first) return false;
    // A request that could not be read is answered with a null id.
    if (*id.start != 'n' && strtoull(id.start, NULL, 10) != client->flying.first->id) return false;
    if (result.start) {
        call_finish(queue_pop(&client->flying), result, NULL);
        return true;
    }
    Span failure = json_member(message, "error");
    cJSON *object = json_parse(failure);
    if (!object) return false;
    wd_client_error error;
    error_read(&error, object);
    cJSON_Delete(object);
    call_finish(queue_pop(&client->flying), result, &error);
    return true;
}

static bool call_start(wd_client *client, const char *method, const char *params, Call how,
                       wd_client_error *error) {
    if (client->state == CLOSED) return error_set(error, "Disconnected", "the client was closed");
    if (params && !json_is_object(params))
        return error_set(error, "ParseError", "the params of %s are not a JSON object", method);
    if (client->held_bytes + client->outbox.size - client->outbox_sent > MAX_UNSENT_BYTES)
        return error_set(error, "LimitExceeded", "64 MiB of calls are still unsent");
    connection_notice_fork(client);
    Call *call = call_create(client, method, params, how);
    if (client->state == READY) {
        call_launch(client, call);
    } else {
        client->held_bytes += call->line.size;
        queue_push(&client->held, call);
    }
    return true;
}

static cJSON *parse_result(Span result, wd_client_error *error) {
    cJSON *value = json_parse(result);
    if (!value) error_set(error, "ParseError", "the daemon's reply cannot be read");
    return value;
}

static void tell_sender(const Call *call, Span result, const wd_client_error *error) {
    wd_client_error unreadable;
    cJSON *value = error ? NULL : parse_result(result, &unreadable);
    call->reply(value, error || value ? error : &unreadable, call->user);
    cJSON_Delete(value);
}

bool wd_client_send(wd_client *client, const char *method, const char *params,
                    wd_client_reply *reply, void *user, wd_client_error *error) {
    Call how = {.done = reply ? tell_sender : NULL, .reply = reply, .user = user};
    return call_start(client, method, params, how, error);
}

typedef struct Waiter {
    bool is_done;
    char *result;
    wd_client_error *error;
} Waiter;

static void wake_waiter(const Call *call, Span result, const wd_client_error *error) {
    Waiter *waiter = call->user;
    waiter->is_done = true;
    if (!error)
        waiter->result = allocated(strndup(result.start, result.size));
    else if (waiter->error)
        *waiter->error = *error;
}

char *wd_client_call_text(wd_client *client, const char *method, const char *params,
                          wd_client_error *error) {
    if (client->is_in_callback) {
        error_set(error, "InvalidRequest", "a callback cannot wait for %s; use wd_client_send",
                  method);
        return NULL;
    }
    wd_client_poll(client, 0); // The connection may have ended since the program last looked.
    if (client->state == WAITING) client->deadline_ms = 0;
    Waiter waiter = {.error = error};
    if (!call_start(client, method, params, (Call){.done = wake_waiter, .user = &waiter}, error))
        return NULL;
    while (!waiter.is_done) wd_client_poll(client, client->timeout_ms);
    return waiter.result;
}

cJSON *wd_client_call(wd_client *client, const char *method, const char *params,
                      wd_client_error *error) {
    char *text = wd_client_call_text(client, method, params, error);
    cJSON *result = text ? parse_result((Span){text, strlen(text)}, error) : NULL;
    free(text);
    return result;
}
