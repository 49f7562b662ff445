// The response to GET /stream: a session's lines as server-sent events.
//
// An event is a whole frame, so that a client which is cut off in the middle of one drops it, and
// resumes before it.
#include "server/transport/frame_joiner.h"
#include "server/transport/request.h"
#include "server/transport/url_call.h"

#define HEARTBEAT_NS (15 * SECOND_NS)

// Whoever sends for the session has it. The loop reads `state`, and the rest once that is closed.
struct EventStream {
    _Atomic enum { EVENTS_AWAITED, EVENTS_REFUSED, EVENTS_FLOWING, EVENTS_OVER } state;
    bool is_chunked;
    Buffer head; // Of the response, for when the first frame comes.
    FrameJoiner joiner;
};

void event_stream_start(Transport *transport) {
    Http *http = transport->http;
    EventStream *stream = transport->event_stream = memory_zeroed(1, sizeof *stream);
    stream->is_chunked = !http_is_old(http);
    http->keep_alive = false;
    // The last keeps nginx from holding events back.
    http_write_head(transport, &stream->head,
                    (Response){200, .headers = "Content-Type: text/event-stream\r\n"
                                               "X-Accel-Buffering: no\r\n"});
    buffer_text(&stream->head, stream->is_chunked ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
    transport->kind = TRANSPORT_EVENT_STREAM;
    liveness_start(transport, (Keepalive){HEARTBEAT_NS});
}

void event_stream_free(EventStream *stream) {
    if (stream) buffer_free(&stream->head);
    free(stream);
}

bool event_stream_has_begun(const EventStream *stream) {
    return stream->state >= EVENTS_FLOWING;
}

bool event_stream_is_over(const EventStream *stream) {
    return stream->state == EVENTS_REFUSED || stream->state == EVENTS_OVER;
}

// What follows `prefix`; NULL if the text does not start with it.
static const char *after(const char *text, const char *end, const char *prefix) {
    size_t size = strlen(prefix);
    return (size_t)(end - text) >= size && !memcmp(text, prefix, size) ? text + size : NULL;
}

static bool is_notice(const char *line, const char *end, const char *method) {
    const char *name = after(line, end, "{\"jsonrpc\":\"2.0\",\"method\":\"");
    return name && after(name, end, method);
}

// `key` has its quotes and its colon, and no user's text comes before it.
static const char *find_value(const char *line, const char *end, const char *key) {
    return (const char *)memmem(line, (size_t)(end - line), key, strlen(key)) + strlen(key);
}

static void write_part(FrameJoiner *joiner, Buffer *out, const char *params) {
    Buffer cursor = {0};
    if (!joiner->is_in_frame) buffer_text(out, "data: ");
    frame_joiner_add(joiner, params, out, &cursor);
    if (!joiner->is_in_frame) buffer_format(out, "\nid: %s\n\n", buffer_string(&cursor));
    buffer_free(&cursor);
}

// In the middle of a frame nothing else is written, since an empty line would deliver half of it.
static void write_line(EventStream *stream, Buffer *out, const char *line, const char *end) {
    bool is_between_frames = !stream->joiner.is_in_frame;
    if (is_notice(line, end, "stream.frame")) {
        write_part(&stream->joiner, out, find_value(line, end, "\"params\":"));
    } else if (is_notice(line, end, "server.heartbeat")) {
        if (is_between_frames) buffer_text(out, ":\n\n");
    } else { // stream.end or connection.end, whose params end with the error.
        const char *error = find_value(line, end, "\"error\":");
        if (is_between_frames)
            buffer_format(out, "event: end\ndata: {\"error\":%.*s\n\n", (int)(end - 1 - error),
                          error);
        stream->state = EVENTS_OVER;
    }
}

// The status waits for the first frame, which may still pass a limit: after a 200, a browser would
// ask again for ever. It is the loop that answers a failure.
static void await_first_frame(Transport *transport, const char *line, const char *end) {
    if (is_notice(line, end, "stream.frame")) {
        transport->event_stream->state = EVENTS_FLOWING;
    } else if (!after(line, end, URL_CALL_RESULT) && !is_notice(line, end, "server.heartbeat")) {
        buffer_append(&transport->http->reply, line, (size_t)(end - line));
        transport->event_stream->state = EVENTS_REFUSED;
    }
}

bool event_stream_send(Transport *transport, const char *bytes, size_t size) {
    EventStream *stream = transport->event_stream;
    Buffer out = {0}, events = {0};
    buffer_reserve(&events, size);
    for (const char *line = bytes, *end = NULL; line < bytes + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(bytes + size - line));
        if (stream->state == EVENTS_AWAITED) await_first_frame(transport, line, end);
        if (stream->state != EVENTS_FLOWING) continue;
        if (stream->head.size) {
            out = stream->head;
            stream->head = (Buffer){0};
            buffer_text(&events, "retry: 1000\n\n");
        }
        write_line(stream, &events, line, end);
    }
    bool is_chunk = stream->is_chunked && events.size;
    if (is_chunk) buffer_format(&out, "%zx\r\n", events.size);
    buffer_append(&out, events.bytes, events.size);
    if (is_chunk) buffer_text(&out, "\r\n");
    if (stream->is_chunked && stream->state == EVENTS_OVER) {
        buffer_text(&out, "0\r\n\r\n");
        stream->is_chunked = false;
    }
    bool taken = !out.size || transport->socket.write(transport->socket.self, out.bytes, out.size);
    buffer_free(&events);
    buffer_free(&out);
    return taken;
}
