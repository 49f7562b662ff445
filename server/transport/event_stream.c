// The response to GET /stream: a session's lines as server-sent events.
//
// An event is a whole frame, so that a client which is cut off in the middle of one drops it, and
// resumes before it. The parts of a large frame are joined as they pass, and nothing is kept.
#include <stdio.h>

#include "server/transport/request.h"
#include "server/transport/url_call.h"

#define HEARTBEAT_NS (15 * SECOND_NS)

enum { MAX_KEY_BYTES = 16 };

// Whoever sends for the session has it. The loop reads `state`, and the rest once that is closed.
struct EventStream {
    _Atomic enum { EVENTS_AWAITED, EVENTS_REFUSED, EVENTS_FLOWING, EVENTS_OVER } state;
    bool is_chunked;
    Buffer head; // Of the response, for when the first frame comes.
    // In the middle of a frame: the key and bracket of the list that is still open, and its closer.
    char open_list[MAX_KEY_BYTES], closer;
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

// The comma before the last of these members of an object, which ends in a bracket.
static const char *find_last_member(const char *at, const char *end) {
    const char *last = at;
    for (int depth = 0; at < end; at++) {
        at += strcspn(at, "\"[]{}");
        if (*at == '"' && !depth && at[-1] == ',') last = at - 1;
        if (*at == '"') {
            for (at++; *at != '"'; at++) at += *at == '\\';
        }
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
    return last;
}

// Before its first list, a part has only numbers and a time.
static const char *find_first_bracket(const char *at) {
    return at + strcspn(at, "[{");
}

// `at` and `end` are around the members of a part's params.
static void write_part(EventStream *stream, Buffer *out, const char *at, const char *end) {
    static const char more[] = ",\"more\":true";
    const char *list_end = end - (sizeof more - 1);
    bool has_more = after(list_end, end, more);
    if (stream->closer) {
        at = memrchr(at, ',', (size_t)(find_first_bracket(at) - at));
    } else {
        buffer_text(out, "data: {");
    }
    const char *last_list = has_more ? find_last_member(at, list_end) : NULL;
    const char *items = stream->closer ? after(at, end, stream->open_list) : NULL;
    if (stream->closer) buffer_char(out, items ? ',' : stream->closer);
    if (items) at = items;
    buffer_append(out, at, (size_t)((has_more ? list_end - 1 : end) - at));
    stream->closer = has_more ? list_end[-1] : '\0';
    if (has_more) {
        snprintf(stream->open_list, sizeof stream->open_list, "%.*s",
                 (int)(find_first_bracket(last_list) + 1 - last_list), last_list);
    } else { // The cursor comes last.
        const char *cursor = (const char *)memrchr(at, '"', (size_t)(end - 1 - at)) + 1;
        buffer_format(out, "}\nid: %.*s\n\n", (int)(end - 1 - cursor), cursor);
    }
}

static bool is_notice(const char *line, const char *end, const char *method) {
    const char *name = after(line, end, "{\"jsonrpc\":\"2.0\",\"method\":\"");
    return name && after(name, end, method);
}

static void write_line(EventStream *stream, Buffer *out, const char *line, const char *end) {
    if (is_notice(line, end, "stream.frame")) {
        const char *id = find_first_bracket(line + 1);
        write_part(stream, out, id + strcspn(id, ",") + 1, end - 2);
    } else if (is_notice(line, end, "server.heartbeat")) {
        if (!stream->closer) buffer_text(out, ":\n\n");
    } else { // stream.end or connection.end. Ending half a frame's event would deliver it.
        const char *error = memmem(line, (size_t)(end - line), "\"error\":", 8);
        if (!stream->closer)
            buffer_format(out, "event: end\ndata: {%.*s\n\n", (int)(end - 1 - error), error);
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
