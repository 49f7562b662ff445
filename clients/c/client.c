// A client's life as the program sees it: connect, poll and close.
#include "clients/c/internal.h"

#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#define DEFAULT_ADDRESS "127.0.0.1:7373"

enum { DEFAULT_TIMEOUT_MS = 15000 };

static void leave_parent(wd_client *client) {
    wd_client_error error;
    error_set(&error, "Disconnected", "the call was made before a fork, and stays with the parent");
    client->state = WAITING;
    streams_suspend(client);
    bool is_parents = client->joining && client->joining->process != client->process;
    Join *join = is_parents ? join_take(client) : NULL;
    if (join && *join->end.kind) connection_end(client, &join->end, join->end_reason);
    calls_fail_all(client, &client->flying, &error);
    join_fail(client, join, error, NULL);
}

static void serve(wd_client *client, int wait_ms) {
    int64_t timers_ms = MIN(retries_deadline_ms(client), token_deadline_ms(client));
    timers_ms = MIN(timers_ms, streams_deadline_ms(client));
    timers_ms = MIN(timers_ms, join_deadline_ms(client));
    connection_serve(client, MIN(wait_ms, timers_ms - now_ms()));
    if (client->state == ENDED || *client->verdict.kind) return;
    retries_serve(client);
    streams_serve(client);
    token_serve(client);
    join_serve(client);
}

// Refuses what the program has started since the end. With nothing to tell it waits, so that a loop
// around wd_client_poll does not spin.
static void serve_ended(wd_client *client, int wait_ms) {
    bool has_calls = client->flying.first || client->held.first || client->retries.calls.first;
    calls_fail(client, &client->failure);
    if (!streams_end(client, NULL, &client->failure) && !has_calls) poll(NULL, 0, MAX(wait_ms, 0));
}

static void give_up(wd_client *client) {
    wd_client_error verdict = client->verdict;
    Join *join = join_take(client);
    connection_end(client, &verdict, "");
    join_fail(client, join, verdict, NULL);
}

bool wd_client_poll(wd_client *client, int wait_ms) {
    connection_notice_fork(client);
    if (client->is_in_callback) return client->state == READY;
    client->is_in_callback = true;
    if (client->state == FORKED) leave_parent(client);
    if (client->state == ENDED)
        serve_ended(client, wait_ms);
    else if (!*client->verdict.kind)
        serve(client, wait_ms);
    if (*client->verdict.kind && client->state != ENDED) give_up(client);
    streams_sweep(client);
    client->is_in_callback = false;
    return client->state == READY;
}

void wd_client_give_up(wd_client *client, const char *kind, const char *message) {
    error_set(&client->verdict, kind && *kind ? kind : "Disconnected", "%s",
              message ? message : "the program gave up");
}

const wd_client_error *wd_client_ended(const wd_client *client) {
    return client->state == ENDED ? &client->failure : NULL;
}

const char *wd_client_end_reason(const wd_client *client) {
    return client->end_reason;
}

static char *copy_unless_empty(const char *string) {
    return string && *string ? allocated(strdup(string)) : NULL;
}

wd_client *wd_client_connect_with(const wd_client_desc *desc, wd_client_token_function *function,
                                  wd_client_error *error) {
    static const wd_client_desc defaults;
    if (!desc) desc = &defaults;
    const char *token = desc->token ? desc->token : getenv("WORLDD_TOKEN");
    wd_client *client = allocated(malloc(sizeof *client));
    *client = (wd_client){
        .address = allocated(strdup(desc->address ? desc->address : DEFAULT_ADDRESS)),
        .token = {function, function ? NULL : copy_unless_empty(token)},
        .world = copy_unless_empty(desc->world),
        .timeout_ms = desc->timeout_ms > 0 ? desc->timeout_ms : DEFAULT_TIMEOUT_MS,
        .connection = desc->connection,
        .user = desc->user,
        .fd = -1,
        .process = getpid(),
    };
    wd_client_set_retry_timeout_ms(client, 0);
    const char *problem =
        endpoints_find(client->address, &client->endpoints, &client->endpoint_count);
    if (problem) {
        error_set(&client->failure, "Disconnected", "cannot connect to %s: %s", client->address,
                  problem);
    }
    while (!*client->failure.kind)
        if (desc->background || wd_client_poll(client, client->timeout_ms)) return client;
    if (error) *error = client->failure;
    wd_client_close(client);
    return NULL;
}

wd_client *wd_client_connect(const wd_client_desc *desc, wd_client_error *error) {
    return wd_client_connect_with(desc, NULL, error);
}

void wd_client_close(wd_client *client) {
    if (!client) return;
    connection_notice_fork(client);
    connection_hang_up(client);
    client->state = CLOSED;
    client->is_in_callback = true;
    error_set(&client->failure, "Disconnected", "the client was closed");
    calls_fail(client, &client->failure);
    join_fail(client, join_take(client), client->failure, NULL);
    streams_sweep(client);
    text_free(&client->inbox);
    text_free(&client->key);
    free(client->endpoints);
    free(client->address);
    cJSON_Delete(client->detail);
    free(client->token.current);
    free(client->token.next);
    free(client->join_params);
    free(client->world);
    free(client);
}
