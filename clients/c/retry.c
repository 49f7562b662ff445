// Calls with `once`, which wait for a connection and are sent again until their time is up.
#include "clients/c/internal.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/random.h>

enum {
    DEFAULT_RETRY_MS = 60000,
    MAX_RETRY_MS = 30 * 60000, // The daemon forgets a key after an hour.
    KEY_BYTES = 16,
};

void wd_client_set_retry_timeout_ms(wd_client *client, int timeout_ms) {
    client->retries.limit_ms = timeout_ms > 0 ? MIN(timeout_ms, MAX_RETRY_MS) : DEFAULT_RETRY_MS;
}

bool retry_write_key(Text *out, wd_client_error *error) {
    unsigned char key[KEY_BYTES];
    while (getrandom(key, sizeof key, 0) != sizeof key) {
        if (errno == EINTR) continue;
        return error_set(error, "Unavailable", "cannot make a random key: %s", strerror(errno));
    }
    text_add(out, "\"");
    for (size_t i = 0; i < sizeof key; i++) text_format(out, "%02x", key[i]);
    text_add(out, "\"");
    return true;
}

void retry_later(wd_client *client, Call *call, const wd_client_error *cause) {
    Retries *retries = &client->retries;
    if (!retries->calls.first) retries->due_ms = next_attempt_ms(&retries->backoff_ms);
    retries->cause = *cause;
    queue_insert(&retries->calls, call);
}

static int64_t expiry_ms(const Retries *retries) {
    const Call *oldest = retries->calls.first;
    return oldest ? oldest->started_ms + retries->limit_ms : NEVER;
}

int64_t retries_deadline_ms(const wd_client *client) {
    const Retries *retries = &client->retries;
    bool can_send = client->state == READY && !client->joining && retries->calls.first;
    return MIN(expiry_ms(retries), can_send ? retries->due_ms : NEVER);
}

wd_client_error retry_describe_expiry(const wd_client *client) {
    const Retries *retries = &client->retries;
    wd_client_error error;
    error_set(&error, "Disconnected", "gave up after %g s: %s", retries->limit_ms / 1000.0,
              *retries->cause.kind ? retries->cause.message : "there is no connection");
    return error;
}

void retries_expire(wd_client *client) {
    Retries *retries = &client->retries;
    for (int64_t now = now_ms(); expiry_ms(retries) <= now;) {
        wd_client_error error = retry_describe_expiry(client);
        call_finish(client, queue_pop(&retries->calls), (Span){0}, &error, NULL);
    }
}

static bool is_any_flying(const wd_client *client) {
    const Call *call = client->flying.first;
    while (call && !call->has_once) call = call->next;
    return call;
}

void retries_serve(wd_client *client) {
    Retries *retries = &client->retries;
    retries_expire(client);
    if (now_ms() < retries_deadline_ms(client) || client->state != READY) return;
    // One that is still unanswered may have to be sent again too, and in its place.
    if (is_any_flying(client))
        retries->due_ms = now_ms() + MIN_BACKOFF_MS;
    else
        calls_release(client);
}
