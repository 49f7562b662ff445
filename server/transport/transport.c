#include "server/transport/transport.h"

#include "core/base/encoding.h"

enum { LOGIN_SECONDS = 10, PING_SECONDS = 20, KEEP_INPUT_BYTES = 4096 };

static void *open_transport(void *site, Socket socket) {
    return memory_duplicate(&(Transport){site, socket}, sizeof(Transport));
}

void transport_close_session(Transport *transport) {
    if (transport->session) session_close(transport->session);
    transport->session = NULL;
}

static void close_transport(void *self) {
    Transport *transport = self;
    transport_close_session(transport);
    http_free(transport->http);
    websocket_free(transport->websocket);
    buffer_free(&transport->input);
    free(transport);
}

bool transport_write(Transport *transport, const char *bytes, size_t size) {
    transport->congested = !transport->socket.write(transport->socket.self, bytes, size);
    return !transport->congested;
}

void transport_wait(Transport *transport, Awaited awaited) {
    transport->waiting = true;
    if (transport->session) session_await(transport->session, awaited);
}

static void finish(Transport *transport) {
    if (transport->kind == TRANSPORT_HTTP) http_finish_request(transport);
    transport_close_session(transport);
    if (transport->websocket) websocket_close(transport, CLOSE_NORMAL);
    transport->socket.finish(transport->socket.self);
}

void transport_close_when_done(Transport *transport) {
    if (transport->closing) return;
    transport->closing = true;
    if (transport->session) {
        session_await(transport->session, AWAIT_DONE);
    } else {
        finish(transport);
    }
}

void transport_refuse_oversized(Transport *transport) {
    session_receive_oversized(transport->session);
    transport_close_when_done(transport);
}

static bool is_blank(const char *line, size_t size) {
    size_t at = utf8_mark_size(line, size);
    while (at < size && (line[at] == ' ' || line[at] == '\t' || line[at] == '\r')) at++;
    return at == size;
}

static size_t lines_consume(Transport *transport, char *bytes, size_t size) {
    size_t used = 0;
    while (used < size) {
        if (!session_is_ready(transport->session)) {
            transport_wait(transport, AWAIT_READY);
            break;
        }
        char *line = bytes + used;
        char *end = memchr(line + transport->scanned, '\n', size - used - transport->scanned);
        size_t length = end ? (size_t)(end - line) : size - used;
        if (length > session_message_limit(transport->session)) {
            transport_refuse_oversized(transport);
            break;
        }
        transport->scanned = end || transport->ended ? 0 : length;
        if (transport->scanned) break;
        if (!is_blank(line, length)) session_receive(transport->session, line, length);
        used += length + (end != NULL);
    }
    return used;
}

// TRANSPORT_UNKNOWN while the bytes so far could be either.
static TransportKind sniff(const char *bytes, size_t size, bool ended) {
    static const char *const verbs[] = {"GET ",    "POST ",  "HEAD ",  "OPTIONS ", "PUT ",
                                        "DELETE ", "PATCH ", "TRACE ", "CONNECT ", "PRI "};
    for (size_t index = 0; index < COUNT_OF(verbs); index++) {
        size_t length = strlen(verbs[index]);
        if (memcmp(bytes, verbs[index], MIN(size, length)) != 0) continue;
        if (size >= length) return TRANSPORT_HTTP;
        if (!ended) return TRANSPORT_UNKNOWN;
    }
    return TRANSPORT_LINES;
}

static size_t consume(Transport *transport, char *bytes, size_t size) {
    if (transport->kind == TRANSPORT_UNKNOWN && size) {
        transport->kind = sniff(bytes, size, transport->ended);
        if (transport->kind == TRANSPORT_LINES) transport_open_session(transport, true);
    }
    size_t used = 0;
    if (transport->kind == TRANSPORT_LINES) used = lines_consume(transport, bytes, size);
    if (transport->kind == TRANSPORT_HTTP) used = http_consume(transport, bytes, size);
    if (transport->kind == TRANSPORT_WEBSOCKET)
        used += websocket_consume(transport, bytes + used, size - used);
    if (transport->session) session_submit(transport->session);
    return transport->closing ? size : used;
}

static void settle(Transport *transport) {
    if (transport->ended && !transport->waiting) transport_close_when_done(transport);
    // A client that waits for its step's reply keeps being read, so that its leaving is noticed.
    bool backed_up = transport->waiting && !transport->closing &&
                     (transport->input.size || transport->websocket);
    transport->socket.set_reading(transport->socket.self, !transport->ended && !backed_up);
}

static void consume_input(Transport *transport) {
    Buffer *input = &transport->input;
    if (!transport->waiting && !transport->closing) {
        size_t used = consume(transport, buffer_string(input), input->size);
        if (used) buffer_splice(input, 0, used, NULL, 0);
        if (!input->size) buffer_reset(input, KEEP_INPUT_BYTES);
    }
    settle(transport);
}

static void receive(void *self, char *bytes, size_t size) {
    Transport *transport = self;
    transport->silent_seconds = 0;
    if (transport->closing) return;
    bool direct = !transport->input.size && !transport->waiting;
    size_t used = direct ? consume(transport, bytes, size) : 0;
    buffer_append(&transport->input, bytes + used, size - used);
    (direct ? settle : consume_input)(transport);
}

static void end_input(void *self) {
    Transport *transport = self;
    transport->ended = true;
    consume_input(transport);
}

static void wake(void *self) {
    Transport *transport = self;
    transport->waiting = false;
    if (transport->closing) {
        finish(transport);
        return;
    }
    if (transport->kind == TRANSPORT_HTTP) http_resume(transport);
    consume_input(transport);
}

static void drained(void *self) {
    Transport *transport = self;
    transport->congested = false;
    if (transport->session) {
        session_drained(transport->session);
    } else if (transport->waiting && !transport->closing) {
        wake(transport);
    }
}

static bool send_messages(void *self, const char *bytes, size_t size) {
    Transport *transport = self;
    if (transport->kind == TRANSPORT_LINES)
        return transport->socket.write(transport->socket.self, bytes, size);
    return (transport->kind == TRANSPORT_HTTP ? http_send : websocket_send)(transport, bytes, size);
}

static void cut(void *self, const char *reason) {
    const Transport *transport = self;
    transport->socket.cut(transport->socket.self, reason);
}

void transport_open_session(Transport *transport, bool lasting) {
    transport->session = session_create(hub_sessions(transport->site->hub),
                                        (Endpoint){transport, send_messages, wake, cut, lasting});
}

// How long it may stay as it is; zero for as long as it likes.
static unsigned patience_seconds(const Transport *transport) {
    if (transport->kind == TRANSPORT_HTTP) return http_patience_seconds(transport);
    if (transport->session)
        return session_policy(transport->session)->role != ROLE_NONE ? 0 : LOGIN_SECONDS;
    // On an open daemon, one that has said nothing yet is a client of lines in good standing.
    return tokens_is_open(hub_services(transport->site->hub)->tokens) && !transport->input.size
               ? 0
               : LOGIN_SECONDS;
}

static void pass_second(void *self) {
    Transport *transport = self;
    unsigned patience = patience_seconds(transport);
    transport->waited_seconds = patience ? transport->waited_seconds + 1 : 0;
    if (transport->waited_seconds > patience) {
        cut(transport, "it did not finish its request, or log in, in time");
    } else if (transport->websocket && !transport->closing &&
               ++transport->silent_seconds % PING_SECONDS == 0) {
        websocket_ping(transport);
    }
}

static void say_goodbye(void *self) {
    Transport *transport = self;
    if (!transport->websocket) return;
    transport_close_session(transport); // Nothing may follow a close frame.
    websocket_close(transport, CLOSE_GOING_AWAY);
}

const SocketHandler TRANSPORT_HANDLER = {open_transport, receive,     end_input,      drained,
                                         pass_second,    say_goodbye, close_transport};
