// The life of a connection: WAITING, ASKING if it needs a token, CONNECTING, GREETING, READY, and
// on any failure WAITING again, or ENDED if only a join can bring it back.
#include "clients/c/internal.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_CONNECT_MS = 10000,
    READ_BYTES = 256 << 10,
    MAX_READS_PER_POLL = 16, // So that a flood of frames cannot keep a poll from returning.
    MAX_MESSAGE_BYTES = 1 << 30,
};

void connection_hang_up(wd_client *client) {
    // Closing alone would leave the connection open while a forked child has the socket too.
    if (client->fd >= 0 && client->process == getpid()) shutdown(client->fd, SHUT_RDWR);
    if (client->fd >= 0) close(client->fd);
    client->fd = -1;
    text_free(&client->outbox);
    client->outbox_sent = 0;
}

void connection_notice_fork(wd_client *client) {
    if (client->process == getpid()) return;
    connection_hang_up(client);
    client->process = getpid();
    if (client->state != ENDED) client->state = FORKED;
    client->deadline_ms = 0;
    text_free(&client->key);
    calls_disown(client);
}

// Ends the connection or the attempt for the cause in `client->failure`. `reason` is the daemon's
// word for it, and `lost` is what the calls hear. `next` is WAITING or ENDED.
static void disconnect(wd_client *client, State next, const char *reason,
                       const wd_client_error *lost) {
    connection_hang_up(client);
    client->state = next;
    client->deadline_ms = next == ENDED ? NEVER : next_attempt_ms(&client->backoff_ms);
    client->token.fresh_until_ms = 0;
    snprintf(client->end_reason, sizeof client->end_reason, "%s", reason);
    join_suspend(client);
    streams_suspend(client);
    calls_fail(client, lost);
    if (next == ENDED) streams_end(client, NULL, &client->failure);
    if (client->connection) client->connection(&client->failure, client->user);
}

void connection_back_off(wd_client *client) {
    disconnect(client, WAITING, "", &client->failure);
}

static wd_client_error describe_loss(const wd_client *client, const char *cause) {
    wd_client_error error;
    const char *what = client->state == READY ? "lost the connection" : "cannot connect";
    error_set(&error, "Disconnected", "%s to %s: %s", what, client->address, cause);
    return error;
}

static void fail(wd_client *client, const char *cause) {
    client->failure = describe_loss(client, cause);
    connection_back_off(client);
}

void connection_end(wd_client *client, const wd_client_error *error, const char *reason) {
    wd_client_error lost = describe_loss(client, error->message);
    client->failure = *error;
    disconnect(client, ENDED, reason, &lost);
}

// The params of connection.end. Returns false if they are not JSON.
static bool hear_farewell(wd_client *client, Span params) {
    static const char preamble[] = "the connection ends: ";
    cJSON *error = params.start ? json_parse(json_member(params.start, "error")) : NULL;
    if (!error) return false;
    error_read(&client->failure, error);
    const char *reason = json_get_string(json_get(error, "data"), "reason");
    const char *cause = client->failure.message;
    if (starts_with(cause, preamble)) cause += strlen(preamble);
    wd_client_error lost = describe_loss(client, cause);
    bool is_expired = equal(reason, "expired");
    bool is_final = equal(reason, "revoked") || equal(reason, "dropped") ||
                    (is_expired && !client->token.function && !client->join_params);
    if (is_expired) token_forget(client);
    disconnect(client, is_final ? ENDED : WAITING, reason, &lost);
    cJSON_Delete(error);
    return true;
}

static void try_endpoints(wd_client *client, size_t first, int last_errno) {
    connection_hang_up(client);
    for (client->endpoint = first; client->endpoint < client->endpoint_count; client->endpoint++) {
        client->fd = socket_open(&client->endpoints[client->endpoint]);
        if (client->fd >= 0) {
            text_free(&client->inbox);
            client->inbox_scanned = 0;
            client->state = CONNECTING;
            client->deadline_ms = now_ms() + MIN(client->timeout_ms, MAX_CONNECT_MS);
            return;
        }
        last_errno = errno;
    }
    fail(client, strerror(last_errno));
}

// Bytes have come, so the silence that ends in a ping or in giving up starts over.
static void note_life(wd_client *client) {
    int quiet_ms = client->timeout_ms;
    if (client->has_heartbeats)
        quiet_ms = MAX(quiet_ms, 3 * greeting_heartbeat_ms(client));
    else if (client->state == READY)
        quiet_ms /= 3;
    client->is_pinged = false;
    client->deadline_ms = now_ms() + quiet_ms;
}

void connection_start_over(wd_client *client) {
    connection_hang_up(client);
    client->state = WAITING;
    client->deadline_ms = 0;
}

void connection_resume(wd_client *client) {
    client->state = READY;
    client->backoff_ms = 0;
    *client->end_reason = '\0';
    note_life(client);
    token_plan_renewal(client);
    streams_resume(client);
    calls_release(client);
}

void connection_flush(wd_client *client) {
    Text *outbox = &client->outbox;
    while (client->outbox_sent < outbox->size) {
        ssize_t sent = send(client->fd, outbox->bytes + client->outbox_sent,
                            outbox->size - client->outbox_sent, MSG_NOSIGNAL);
        if (sent < 0) break; // A broken socket is left to the reader, which may yet learn why.
        client->outbox_sent += (size_t)sent;
    }
    if (client->outbox_sent < outbox->size / 2) return;
    text_drop_front(outbox, client->outbox_sent);
    client->outbox_sent = 0;
}

static bool dispatch(wd_client *client, const char *message) {
    if (!*json_skip_space(message)) return true;
    Span method = json_member(message, "method");
    if (!method.start) return calls_receive(client, message);
    Span params = json_member(message, "params");
    if (starts_with(method.start, "\"connection.end\"")) return hear_farewell(client, params);
    return streams_receive(client, method, params);
}

static void dispatch_lines(wd_client *client) {
    Text *inbox = &client->inbox;
    char *line = inbox->bytes, *end = inbox->bytes + inbox->size;
    for (char *from = line + client->inbox_scanned; client->fd >= 0; from = line) {
        char *newline = memchr(from, '\n', (size_t)(end - from));
        if (!newline) break;
        *newline = '\0';
        if (!dispatch(client, line)) fail(client, "it does not speak the worldd protocol");
        connection_notice_fork(client); // A callback may have forked.
        line = newline + 1;
    }
    text_drop_front(inbox, (size_t)(line - inbox->bytes));
    client->inbox_scanned = inbox->size;
    if (client->fd >= 0 && inbox->size > MAX_MESSAGE_BYTES) fail(client, "a message is too large");
}

static void receive(wd_client *client) {
    for (int reads = 0; reads < MAX_READS_PER_POLL && client->fd >= 0; reads++) {
        ssize_t size = recv(client->fd, text_reserve(&client->inbox, READ_BYTES), READ_BYTES, 0);
        if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
        if (size <= 0) {
            fail(client, size ? strerror(errno) : "closed by the other side");
            return;
        }
        note_life(client);
        text_resize(&client->inbox, client->inbox.size + (size_t)size);
        dispatch_lines(client);
    }
}

static void pass_deadline(wd_client *client) {
    if (client->state == WAITING && token_is_missing(client)) {
        client->state = ASKING;
        client->deadline_ms = now_ms() + client->timeout_ms;
        client->token.function(client, client->user);
    } else if (client->state == ASKING && token_is_missing(client)) {
        fail(client, "the token function gave no token");
    } else if (client->state == WAITING || client->state == ASKING) {
        try_endpoints(client, 0, 0);
    } else if (client->state == CONNECTING) {
        try_endpoints(client, client->endpoint + 1, ETIMEDOUT);
    } else if (client->state == GREETING || client->has_heartbeats || client->is_pinged) {
        fail(client, "no answer in time");
    } else {
        client->is_pinged = true;
        client->deadline_ms = now_ms() + client->timeout_ms - client->timeout_ms / 3;
        call_now(client, "server.ping", NULL, NULL, NULL);
    }
}

static void serve_socket(wd_client *client) {
    if (client->state == CONNECTING) {
        int result = socket_connect_result(client->fd);
        if (result)
            try_endpoints(client, client->endpoint + 1, result);
        else
            greeting_start(client);
    } else {
        connection_flush(client);
        receive(client);
    }
}

static bool is_socket_ready(const wd_client *client, int64_t wait_ms) {
    bool wants_to_write = client->state == CONNECTING || client->outbox_sent < client->outbox.size;
    struct pollfd socket = {client->fd, POLLIN | (wants_to_write ? POLLOUT : 0)};
    return poll(&socket, 1, (int)MAX(wait_ms, 0)) > 0;
}

void connection_serve(wd_client *client, int64_t wait_ms) {
    int64_t left_ms = client->deadline_ms - now_ms();
    bool is_ready = is_socket_ready(client, MIN(wait_ms, left_ms));
    bool is_due = now_ms() >= client->deadline_ms;
    // Only a look after the deadline proves silence, since the program itself may have paused.
    if (is_ready || (is_due && is_socket_ready(client, 0)))
        serve_socket(client);
    else if (is_due)
        pass_deadline(client);
}
