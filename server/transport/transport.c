#include "server/transport/transport.h"

#include <stdio.h>

#include "server/transport/request.h"

enum { LOGIN_SECONDS = 10, KEEP_INPUT_BYTES = 4096, MAX_VERB_BYTES = 20 };
enum { FILLER_BYTES_A_SECOND = 16 << 10 };

const char TOO_MANY_CONNECTIONS[] =
    "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32000,\"message\":\"this daemon has "
    "all the connections that it takes\",\"data\":{\"kind\":\"LimitExceeded\"}}}\n";

uint64_t transport_now_ns(const Transport *transport) {
    return platform_now_ns(hub_services(transport->site->hub)->platform);
}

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
    event_stream_free(transport->event_stream);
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

// Closes the session, and answers the request that waits for it, if there is one.
static void end_session(Transport *transport) {
    transport_close_session(transport);
    const EventStream *events = transport->event_stream;
    if (events ? !event_stream_has_begun(events) : transport->kind == TRANSPORT_HTTP)
        http_finish_request(transport);
}

static void finish(Transport *transport) {
    if (transport->oversized && transport->session && transport->kind != TRANSPORT_HTTP)
        session_say_farewell(transport->session, END_OVERSIZED);
    end_session(transport);
    if (transport->websocket && transport->oversized) {
        websocket_close(transport, CLOSE_TOO_BIG, end_reason_text(END_OVERSIZED));
    } else if (transport->websocket) {
        websocket_close(transport, CLOSE_NORMAL, "");
    }
    transport->socket.finish(transport->socket.self, "it is done");
}

// Once the peer has been sent all that was written, which may say why.
static void close_gently(Transport *transport, const char *reason) {
    transport->closing = true;
    end_session(transport);
    if (transport->websocket) websocket_close(transport, CLOSE_POLICY, reason);
    transport->socket.finish(transport->socket.self, reason);
}

static void close_at_once(Transport *transport, const char *reason) {
    transport->closing = true;
    transport->socket.cut(transport->socket.self, reason);
}

void transport_give_up(Transport *transport, EndReason reason) {
    if (transport->session) session_say_farewell(transport->session, reason);
    (transport->websocket ? close_gently : close_at_once)(transport, end_reason_text(reason));
}

static void turn_away_lines(Transport *transport) {
    transport->closing = true;
    transport_write(transport, TOO_MANY_CONNECTIONS, strlen(TOO_MANY_CONNECTIONS));
    transport->socket.finish(transport->socket.self, "there are too many");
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
    transport->oversized = true;
    session_receive_oversized(transport->session);
    transport_close_when_done(transport);
}

// HTTP starts with a method and a space. Any word in capitals will do for that if a path follows.
// TRANSPORT_UNKNOWN while the bytes so far could be either.
static TransportKind sniff(const char *bytes, size_t size, bool ended) {
    static const char *const verbs[] = {"GET ",    "POST ",  "HEAD ",  "OPTIONS ", "PUT ",
                                        "DELETE ", "PATCH ", "TRACE ", "CONNECT ", "PRI "};
    size_t length = 0;
    while (length < MIN(size, MAX_VERB_BYTES) && bytes[length] >= 'A' && bytes[length] <= 'Z')
        length++;
    if (length < size && (!length || bytes[length] != ' ')) return TRANSPORT_LINES;
    if (size < length + 2) return ended && size ? TRANSPORT_LINES : TRANSPORT_UNKNOWN;
    for (size_t index = 0; index < COUNT_OF(verbs); index++) {
        if (strncmp(bytes, verbs[index], length + 1) == 0) return TRANSPORT_HTTP;
    }
    return bytes[length + 1] == '/' ? TRANSPORT_HTTP : TRANSPORT_LINES;
}

// Returns how many bytes it passed over: empty lines, with which either kind may begin.
static size_t choose_kind(Transport *transport, const char *bytes, size_t size) {
    size_t used = 0;
    while (used < size && (bytes[used] == '\r' || bytes[used] == '\n')) used++;
    transport->filler_bytes += used;
    transport->kind = sniff(bytes + used, size - used, transport->ended);
    if (transport->kind == TRANSPORT_LINES && transport->socket.is_one_too_many) {
        turn_away_lines(transport);
    } else if (transport->kind == TRANSPORT_LINES) {
        transport_open_session(transport, true);
    }
    return used;
}

static size_t consume(Transport *transport, char *bytes, size_t size) {
    size_t used = transport->kind == TRANSPORT_UNKNOWN ? choose_kind(transport, bytes, size) : 0;
    if (transport->kind == TRANSPORT_LINES && !transport->closing)
        used += lines_consume(transport, bytes + used, size - used);
    if (transport->kind == TRANSPORT_HTTP)
        used += http_consume(transport, bytes + used, size - used);
    if (transport->kind == TRANSPORT_WEBSOCKET)
        used += websocket_consume(transport, bytes + used, size - used);
    if (transport->event_stream) transport->filler_bytes += size - used;
    if (transport->session) session_submit(transport->session);
    return transport->closing || transport->event_stream ? size : used;
}

static bool is_trusted(const Transport *transport) {
    return transport->session ? policy_is_trusted(session_policy(transport->session))
                              : tokens_is_open(hub_services(transport->site->hub)->tokens);
}

static void settle(Transport *transport) {
    if (transport->ended && !transport->waiting) transport_close_when_done(transport);
    if (transport->filler_bytes && (transport->closing || is_trusted(transport)))
        transport->filler_bytes = 0;
    // A client that waits for its step's reply keeps being read, so that its leaving is noticed.
    bool backed_up = transport->waiting && !transport->closing && transport->input.size;
    bool reading =
        !transport->ended && !backed_up && transport->filler_bytes <= FILLER_BYTES_A_SECOND;
    if (reading && !transport->reading) liveness_note_life(transport);
    transport->reading = reading;
    transport->socket.set_reading(transport->socket.self, reading);
}

// A WebSocket goes on while it waits, since pings may come behind the messages.
static bool takes_input(const Transport *transport) {
    return !transport->closing && (!transport->waiting || transport->websocket);
}

static void consume_input(Transport *transport) {
    Buffer *input = &transport->input;
    if (takes_input(transport)) {
        size_t used = consume(transport, buffer_string(input), input->size);
        if (used) buffer_splice(input, 0, used, NULL, 0);
        if (!input->size) buffer_reset(input, KEEP_INPUT_BYTES);
    }
    settle(transport);
}

static void receive(void *self, char *bytes, size_t size) {
    Transport *transport = self;
    liveness_note_life(transport);
    if (transport->closing) return;
    bool direct = !transport->input.size && takes_input(transport);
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
    if (transport->event_stream && event_stream_is_over(transport->event_stream))
        transport->closing = true;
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
    if (transport->event_stream) return event_stream_send(transport, bytes, size);
    return (transport->kind == TRANSPORT_HTTP ? http_send : websocket_send)(transport, bytes, size);
}

static void cut(void *self, const char *reason) {
    (((Transport *)self)->kind == TRANSPORT_HTTP ? close_at_once : close_gently)(self, reason);
}

void transport_open_session(Transport *transport, bool lasting) {
    Endpoint endpoint = {transport, send_messages, wake, cut, lasting, liveness_start};
    snprintf(endpoint.peer, sizeof endpoint.peer, "%s", transport->socket.peer);
    read_forwarded_peer(transport, endpoint.peer);
    transport->session = session_create(hub_sessions(transport->site->hub), endpoint);
}

// How long it may stay as it is; zero for as long as it likes.
static unsigned patience_seconds(const Transport *transport) {
    if (transport->kind == TRANSPORT_HTTP) return http_patience_seconds(transport);
    if (transport->socket.is_one_too_many) return 1; // HTTP would have spoken by then.
    if (transport->session)
        return session_policy(transport->session)->role != ROLE_NONE ? 0 : LOGIN_SECONDS;
    // On an open daemon, one that has said nothing yet is a client of lines in good standing.
    return tokens_is_open(hub_services(transport->site->hub)->tokens) && !transport->input.size
               ? 0
               : LOGIN_SECONDS;
}

static void pass_second(void *self, bool is_draining) {
    Transport *transport = self;
    if (transport->event_stream && event_stream_is_over(transport->event_stream)) {
        close_gently(transport, "its stream has ended");
        return;
    }
    // A pong cannot come before the ping has left, and the ping waits behind the rest.
    if (is_draining && transport->websocket) liveness_note_life(transport);
    if (is_draining && transport->http) http_note_draining(transport);
    if (is_draining && transport->session) session_note_progress(transport->session);
    if (transport->filler_bytes) {
        transport->filler_bytes -= MIN(transport->filler_bytes, FILLER_BYTES_A_SECOND);
        settle(transport);
    }
    unsigned patience = patience_seconds(transport);
    transport->waited_seconds = patience ? transport->waited_seconds + 1 : 0;
    if (transport->waited_seconds <= patience) return;
    if (transport->kind == TRANSPORT_UNKNOWN && transport->socket.is_one_too_many) {
        turn_away_lines(transport);
    } else if (transport->http) {
        close_at_once(transport, "its request or its response has stalled");
    } else {
        transport_give_up(transport, END_NO_LOGIN);
    }
}

static void ring_alarm(void *self) {
    Transport *transport = self;
    if (transport->websocket && websocket_is_ending(transport)) {
        websocket_close(transport, CLOSE_NORMAL, "");
    } else {
        liveness_check(transport);
    }
}

static void say_goodbye(void *self) {
    Transport *transport = self;
    if (transport->session) session_say_farewell(transport->session, END_STOPPING);
    if (transport->websocket)
        websocket_close(transport, CLOSE_GOING_AWAY, "the daemon is stopping");
}

const SocketHandler TRANSPORT_HANDLER = {open_transport, receive,    end_input,   drained,
                                         pass_second,    ring_alarm, say_goodbye, close_transport};
