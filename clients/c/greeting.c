// The first requests on a connection: for heartbeats, and then a login or a join.
#include "clients/c/internal.h"

#include <sys/param.h>

enum { MIN_HEARTBEAT_MS = 100, MAX_HEARTBEAT_MS = 3600000 }; // What server.keepalive takes.

int greeting_heartbeat_ms(const wd_client *client) {
    return MIN(MAX(client->timeout_ms / 3, MIN_HEARTBEAT_MS), MAX_HEARTBEAT_MS);
}

static void kept_alive(const Call *call, Span result, const wd_client_error *error) {
    wd_client *client = call->user;
    if (client->state != GREETING) return;
    client->has_heartbeats = !error;
    Span key = error ? (Span){0} : json_member(result.start, "key");
    text_resize(&client->key, 0);
    text_append(&client->key, key.start, key.size);
    // A full daemon says so in place of its first reply.
    if (!error || !equal(error->kind, "LimitExceeded")) return;
    client->failure = *error;
    connection_back_off(client);
}

static void ask_for_heartbeats(wd_client *client) {
    Text params = {0};
    text_format(&params, "{\"interval\":%de-3", greeting_heartbeat_ms(client));
    if (client->key.size) text_format(&params, ",\"replaces\":%s", client->key.bytes);
    text_add(&params, "}");
    call_now(client, "server.keepalive", params.bytes, kept_alive, client);
    text_free(&params);
}

static void hear_join_refusal(wd_client *client, const wd_client_error *error) {
    client->failure = *error;
    if (join_may_succeed_later(error))
        connection_back_off(client);
    else
        connection_end(client, error, "");
}

static void hear_login_refusal(wd_client *client, const wd_client_error *error) {
    bool is_about_token = equal(error->kind, "Unauthorized");
    if (!is_about_token || !client->token.function) {
        client->failure = *error;
        if (is_about_token) streams_end(client, NULL, error);
        connection_back_off(client);
    } else if (client->token.is_fresh) {
        connection_end(client, error, "");
    } else {
        token_forget(client);
        connection_start_over(client);
    }
}

// Each of a player's entities has `once` keys of its own, so a retry could now happen twice.
static void change_entity(wd_client *client, uint64_t entity) {
    bool is_another = client->join_params && entity != client->entity;
    client->entity = entity;
    if (!is_another) return;
    wd_client_error error;
    error_set(&error, "Disconnected", "the player has come back as another entity");
    calls_fail_all(client, &client->retries.calls, &error);
}

static void greeted(const Call *call, Span result, const wd_client_error *error) {
    wd_client *client = call->user;
    if (client->state != GREETING) return;
    if (error) {
        (client->join_params ? hear_join_refusal : hear_login_refusal)(client, error);
        return;
    }
    change_entity(client, reply_entity(result));
    if (client->state != GREETING) return; // A callback has forked.
    connection_resume(client);
    if (client->state == READY) join_send(client);
    if (client->connection) client->connection(NULL, client->user);
}

void greeting_start(wd_client *client) {
    client->state = GREETING;
    client->deadline_ms = now_ms() + client->timeout_ms;
    ask_for_heartbeats(client);
    if (client->joining)
        join_send(client);
    else if (client->join_params)
        call_now(client, "auth.join", client->join_params, greeted, client);
    else
        token_log_in(client, greeted);
}
