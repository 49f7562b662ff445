#include "server/transport/wire.h"

#include <stdio.h>

#include "core/base/encoding.h"

enum { LOGIN_SECONDS = 10, PING_SECONDS = 20, KEEP_INPUT_BYTES = 4096 };

void wire_init(Wire *wire, Site *site, WireHost host) {
    *wire = (Wire){.site = site, .host = host};
}

void wire_free(Wire *wire) {
    if (wire->session) session_destroy(wire->session);
    http_free(wire->http);
    websocket_free(wire->websocket);
    buffer_free(&wire->input);
}

bool wire_write(Wire *wire, const char *bytes, size_t size) {
    wire->congested = !wire->host.write(wire->host.self, bytes, size);
    return !wire->congested;
}

void wire_wait(Wire *wire, Awaited awaited) {
    wire->waiting = true;
    if (wire->session) session_await(wire->session, awaited);
}

static void finish(Wire *wire) {
    if (wire->websocket) websocket_close(wire, CLOSE_NORMAL);
    if (wire->session) session_destroy(wire->session);
    wire->session = NULL;
    wire->host.finish(wire->host.self);
}

void wire_close_when_done(Wire *wire) {
    if (wire->closing) return;
    wire->closing = true;
    if (wire->session) {
        session_await(wire->session, AWAIT_DONE);
    } else {
        finish(wire);
    }
}

void wire_refuse_oversized(Wire *wire) {
    char reason[96];
    snprintf(reason, sizeof reason, "a message is at most %zu bytes%s",
             session_message_limit(wire->session),
             session_is_logged_in(wire->session) ? "" : " before auth.login");
    session_refuse(wire->session, WD_LIMIT_EXCEEDED, reason);
    wire_close_when_done(wire);
}

static bool is_blank(const char *line, size_t size) {
    size_t at = utf8_mark_size(line, size);
    while (at < size && (line[at] == ' ' || line[at] == '\t' || line[at] == '\r')) at++;
    return at == size;
}

static size_t lines_consume(Wire *wire, char *bytes, size_t size) {
    size_t used = 0;
    while (used < size) {
        if (!session_is_ready(wire->session)) {
            wire_wait(wire, AWAIT_READY);
            break;
        }
        char *line = bytes + used;
        char *end = memchr(line + wire->scanned, '\n', size - used - wire->scanned);
        size_t length = end ? (size_t)(end - line) : size - used;
        if (length > session_message_limit(wire->session)) {
            wire_refuse_oversized(wire);
            break;
        }
        wire->scanned = end || wire->ended ? 0 : length;
        if (wire->scanned) break;
        if (!is_blank(line, length)) session_receive(wire->session, line, length);
        used += length + (end != NULL);
    }
    return used;
}

// WIRE_UNKNOWN while the bytes so far could be either.
static WireKind sniff(const char *bytes, size_t size, bool ended) {
    static const char *const verbs[] = {"GET ",    "POST ",  "HEAD ",  "OPTIONS ", "PUT ",
                                        "DELETE ", "PATCH ", "TRACE ", "CONNECT ", "PRI "};
    for (size_t index = 0; index < COUNT_OF(verbs); index++) {
        size_t length = strlen(verbs[index]);
        if (memcmp(bytes, verbs[index], MIN(size, length)) != 0) continue;
        if (size >= length) return WIRE_HTTP;
        if (!ended) return WIRE_UNKNOWN;
    }
    return WIRE_LINES;
}

static size_t consume(Wire *wire, char *bytes, size_t size) {
    if (wire->kind == WIRE_UNKNOWN && size) {
        wire->kind = sniff(bytes, size, wire->ended);
        if (wire->kind == WIRE_LINES) wire_open_session(wire, true);
    }
    size_t used = 0;
    if (wire->kind == WIRE_LINES) used = lines_consume(wire, bytes, size);
    if (wire->kind == WIRE_HTTP) used = http_consume(wire, bytes, size);
    if (wire->kind == WIRE_WEBSOCKET) used += websocket_consume(wire, bytes + used, size - used);
    return wire->closing ? size : used;
}

static void settle(Wire *wire) {
    if (wire->ended && !wire->waiting) wire_close_when_done(wire);
    // A client that waits for its step's reply keeps being read, so that its leaving is noticed.
    bool backed_up = wire->waiting && !wire->closing && (wire->input.size || wire->websocket);
    wire->host.set_reading(wire->host.self, !wire->ended && !backed_up);
}

static void consume_input(Wire *wire) {
    Buffer *input = &wire->input;
    if (!wire->waiting && !wire->closing) {
        size_t used = consume(wire, buffer_string(input), input->size);
        if (used) buffer_splice(input, 0, used, NULL, 0);
        if (!input->size) buffer_reset(input, KEEP_INPUT_BYTES);
    }
    settle(wire);
}

void wire_receive(Wire *wire, char *bytes, size_t size) {
    wire->silent_seconds = 0;
    if (wire->closing) return;
    bool direct = !wire->input.size && !wire->waiting;
    size_t used = direct ? consume(wire, bytes, size) : 0;
    buffer_append(&wire->input, bytes + used, size - used);
    (direct ? settle : consume_input)(wire);
}

void wire_end(Wire *wire) {
    wire->ended = true;
    consume_input(wire);
}

static void wake(void *self) {
    Wire *wire = self;
    wire->waiting = false;
    if (wire->closing) {
        finish(wire);
        return;
    }
    if (wire->kind == WIRE_HTTP) http_resume(wire);
    consume_input(wire);
}

void wire_drained(Wire *wire) {
    wire->congested = false;
    if (wire->session) {
        session_drained(wire->session);
    } else if (wire->waiting && !wire->closing) {
        wake(wire);
    }
}

static bool send_messages(void *self, const char *bytes, size_t size) {
    Wire *wire = self;
    if (wire->kind == WIRE_LINES) return wire_write(wire, bytes, size);
    return (wire->kind == WIRE_HTTP ? http_send : websocket_send)(wire, bytes, size);
}

static void cut(void *self, const char *reason) {
    const Wire *wire = self;
    wire->host.cut(wire->host.self, reason);
}

void wire_open_session(Wire *wire, bool lasting) {
    wire->session =
        session_create(wire->site->hub, (Link){wire, send_messages, wake, cut, lasting});
}

// How long it may stay as it is; zero for as long as it likes.
static unsigned patience_seconds(const Wire *wire) {
    if (wire->kind == WIRE_HTTP) return http_patience_seconds(wire);
    if (wire->session) return session_is_logged_in(wire->session) ? 0 : LOGIN_SECONDS;
    // On an open daemon, one that has said nothing yet is a client of lines in good standing.
    return hub_is_open(wire->site->hub) && !wire->input.size ? 0 : LOGIN_SECONDS;
}

void wire_pass_second(Wire *wire) {
    unsigned patience = patience_seconds(wire);
    wire->waited_seconds = patience ? wire->waited_seconds + 1 : 0;
    if (wire->waited_seconds > patience) {
        cut(wire, "it did not finish its request, or log in, in time");
    } else if (wire->websocket && !wire->congested && ++wire->silent_seconds % PING_SECONDS == 0) {
        websocket_ping(wire);
    }
}

void wire_say_goodbye(Wire *wire) {
    if (wire->websocket) websocket_close(wire, CLOSE_GOING_AWAY);
}
