// Joining a world, and moving to another.
//
// A join divides what the program does. What it started before is for the old world, and what it
// starts after waits for the answer. Then one side goes on and the other fails, so nothing reaches
// a world that it was not meant for.
#include "clients/c/internal.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

static void join_free(Join *join) {
    free(join->world);
    free(join->params);
    free(join);
}

static void swap(char **a, char **b) {
    char *first = *a;
    *a = *b;
    *b = first;
}

Join *join_take(wd_client *client) {
    Join *join = client->joining;
    client->joining = NULL;
    return join;
}

void join_fail(wd_client *client, Join *join, wd_client_error error, cJSON *detail) {
    if (!join) return;
    call_finish(client, join->call, (Span){0}, &error, detail);
    wd_client_error cause;
    error_set(&cause, "Disconnected", "cannot join world \"%s\": %s", join->world, error.message);
    calls_fail_all(client, &join->calls, &cause);
    if (client->state != CLOSED) streams_end(client, join, &cause);
    streams_admit(client, join);
    join_free(join);
}

// Leaves the client as it would be without the join.
static void refuse(wd_client *client, wd_client_error error, cJSON *detail) {
    Join *join = join_take(client);
    if (*join->end.kind)
        connection_end(client, &join->end, join->end_reason);
    else if (client->state == GREETING)
        connection_start_over(client);
    else
        calls_release(client);
    join_fail(client, join, error, detail);
}

// The join is still under way here, so whatever the callbacks start is for the new world.
static void leave_old_world(wd_client *client) {
    wd_client_error error;
    error_set(&error, "Unauthorized", "the client has joined world \"%s\"", client->joining->world);
    streams_end(client, NULL, &error);
    strcpy(error.kind, "Disconnected");
    calls_fail_all(client, &client->retries.calls, &error);
    calls_fail_all(client, &client->held, &error);
}

static void enter(wd_client *client, Span result) {
    bool is_new_connection = client->state == GREETING;
    leave_old_world(client);
    Join *join = join_take(client);
    swap(&client->world, &join->world);
    swap(&client->join_params, &join->params);
    client->entity = reply_entity(result);
    streams_admit(client, join);
    for (Call *call; (call = queue_pop(&join->calls));)
        queue_push(call->has_once ? &client->retries.calls : &client->held, call);
    if (client->state == FORKED) // By a callback.
        calls_disown(client);
    else
        connection_resume(client);
    call_finish(client, join->call, result, NULL, NULL);
    join_free(join);
    if (is_new_connection && client->connection) client->connection(NULL, client->user);
}

bool join_may_succeed_later(const wd_client_error *error) {
    return equal(error->kind, "LimitExceeded") || equal(error->kind, "Unavailable") ||
           equal(error->kind, "StorageFailed");
}

// Returns false if there is no time left. A first join is a part of connecting, and so has no more
// than the connection's timeout.
static bool plan_resend(wd_client *client) {
    Join *join = client->joining;
    int limit_ms = client->retries.limit_ms;
    if (!client->join_params) limit_ms = MIN(limit_ms, client->timeout_ms);
    join->resend_ms = next_attempt_ms(&join->backoff_ms);
    return join->resend_ms < join->call->started_ms + limit_ms;
}

static void answered(const Call *call, Span result, const wd_client_error *error) {
    wd_client *client = call->user;
    if (client->state != GREETING && client->state != READY) return; // It will be sent again.
    if (!error)
        enter(client, result);
    else if (!join_may_succeed_later(error) || !plan_resend(client))
        refuse(client, *error, call_take_detail(client));
}

void join_send(wd_client *client) {
    Join *join = client->joining;
    if (!join || join->is_sent) return;
    join->is_sent = true;
    call_now(client, "auth.join", join->params, answered, client);
}

void join_suspend(wd_client *client) {
    Join *join = client->joining;
    if (!join) return;
    join->is_sent = false;
    join->resend_ms = 0;
    if (client->state != ENDED) return;
    join->end = client->failure;
    snprintf(join->end_reason, sizeof join->end_reason, "%s", client->end_reason);
    client->verdict = (wd_client_error){0};
    client->state = WAITING;
    client->deadline_ms = next_attempt_ms(&client->backoff_ms);
}

int64_t join_deadline_ms(const wd_client *client) {
    return client->joining && client->joining->resend_ms ? client->joining->resend_ms : NEVER;
}

void join_serve(wd_client *client) {
    Join *join = client->joining;
    if (!join || client->state == FORKED) return;
    if (now_ms() >= join_deadline_ms(client)) {
        join->resend_ms = 0;
        call_now(client, "auth.join", join->params, answered, client);
    } else if (client->state == WAITING &&
               now_ms() >= join->call->started_ms + client->retries.limit_ms) {
        refuse(client, retry_describe_expiry(client), NULL);
    }
}

// The world is always named, since what the daemon would assume depends on the connection.
static void read_params(Join *join, const char *params, const char *default_world) {
    Span given = json_member(params, "world");
    cJSON *world = given.start ? json_parse(given) : NULL;
    join->world = allocated(strdup(cJSON_IsString(world) ? world->valuestring : default_world));
    cJSON_Delete(world);
    Text text = {0};
    text_add(&text, "{");
    if (!given.start) {
        json_write_key(&text, "world");
        json_write_string(&text, default_world);
    }
    json_write_members(&text, params);
    text_add(&text, "}");
    join->params = text.bytes;
}

bool join_start(wd_client *client, const char *params, Call how, wd_client_error *error) {
    if (client->joining)
        return error_set(error, "InvalidRequest", "the join of world \"%s\" is still under way",
                         client->joining->world);
    Join *join = allocated(malloc(sizeof *join));
    *join = (Join){.call = allocated(malloc(sizeof how)), .process = getpid()};
    *join->call = how;
    read_params(join, params ? params : "{}", client->world ? client->world : "main");
    client->joining = join;
    if (client->state == ASKING) client->deadline_ms = 0;
    if (client->state == ENDED) join_suspend(client);
    if (client->state == READY) join_send(client);
    return true;
}

static void write_if_given(Text *params, const char *key, const char *string) {
    if (!string) return;
    json_write_key(params, key);
    json_write_string(params, string);
}

static bool write_params(Text *params, const wd_join_desc *desc, wd_client_error *error) {
    if (!desc || !desc->guest == !desc->jwt)
        return error_set(error, "InvalidParams", "a join takes either a guest's secret or a JWT");
    if (desc->data && !json_is_value(desc->data))
        return error_set(error, "ParseError", "the data of a join is not JSON");
    text_add(params, "{");
    write_if_given(params, "world", desc->world);
    write_if_given(params, "guest", desc->guest);
    write_if_given(params, "jwt", desc->jwt);
    if (desc->data) text_format(params, ",\"data\":%s", desc->data);
    text_add(params, "}");
    return true;
}

bool wd_client_join(wd_client *client, const wd_join_desc *desc, wd_client_error *error) {
    if (client->is_in_callback)
        return error_set(error, "InvalidRequest",
                         "a callback cannot wait for a join; use wd_client_send_join");
    Text params = {0};
    call_set_detail(client, NULL);
    if (!write_params(&params, desc, error)) return false;
    char *result = wd_client_call_text(client, "auth.join", params.bytes, error);
    bool has_joined = result;
    free(result);
    text_free(&params);
    return has_joined;
}

bool wd_client_send_join(wd_client *client, const wd_join_desc *desc, wd_client_reply *reply,
                         void *user, wd_client_error *error) {
    Text params = {0};
    bool is_sent = write_params(&params, desc, error) &&
                   wd_client_send(client, "auth.join", params.bytes, reply, user, error);
    text_free(&params);
    return is_sent;
}

uint64_t wd_client_entity(const wd_client *client) {
    return client->entity;
}
