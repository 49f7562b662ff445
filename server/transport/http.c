// HTTP/1.1 on llhttp: reading requests, one at a time, and writing responses.
#include "server/transport/request.h"

enum { MAX_HEAD_BYTES = 32 << 10, HEAD_SECONDS = 10, BODY_SECONDS = 60 };

static Http *http_of(const llhttp_t *parser) {
    return ((Wire *)parser->data)->http;
}

static int on_begin(llhttp_t *parser) {
    http_of(parser)->started = true;
    ((Wire *)parser->data)->waited_seconds = 0;
    return 0;
}

static int gather(llhttp_t *parser, Buffer *into, const char *bytes, size_t size) {
    Http *http = http_of(parser);
    http->head_bytes += size + 1;
    if (http->head_bytes > MAX_HEAD_BYTES) return -1;
    // What comes after the body are trailers, which must not pass for headers.
    if (into && !http->head_done) buffer_append(into, bytes, size);
    return 0;
}

static int on_url(llhttp_t *parser, const char *bytes, size_t size) {
    return gather(parser, &http_of(parser)->url, bytes, size);
}

static int on_field(llhttp_t *parser, const char *bytes, size_t size) {
    return gather(parser, &http_of(parser)->field, bytes, size);
}

static int on_field_complete(llhttp_t *parser) {
    static const char *const names[HEADER_COUNT] = {
        "host",  "origin", "authorization", "upgrade", "sec-websocket-key", "sec-websocket-version",
        "expect"};
    Http *http = http_of(parser);
    const char *field = buffer_string(&http->field);
    http->current = HEADER_HOST;
    while (http->current < HEADER_COUNT && strcasecmp(names[http->current], field) != 0) {
        http->current++;
    }
    http->field.size = 0;
    return http->current < HEADER_COUNT && http->headers[http->current].size ? -1 : 0;
}

static int on_value(llhttp_t *parser, const char *bytes, size_t size) {
    Http *http = http_of(parser);
    return gather(parser, http->current < HEADER_COUNT ? &http->headers[http->current] : NULL,
                  bytes, size);
}

static int on_head(llhttp_t *parser) {
    Wire *wire = parser->data;
    Http *http = wire->http;
    http->head_done = true;
    http->keep_alive = llhttp_should_keep_alive(parser);
    for (Buffer *value = http->headers; value < http->headers + HEADER_COUNT; value++) {
        while (value->size && (unsigned char)value->bytes[value->size - 1] <= ' ') value->size--;
    }
    route_head(wire);
    if (wire->closing) return -1;
    // An offer to upgrade to anything else, such as HTTP/2, is passed over, and the body still
    // read.
    if (strcasecmp(http_header(http, HEADER_UPGRADE), "websocket") != 0) parser->upgrade = 0;
    return 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t size) {
    Wire *wire = parser->data;
    if (wire->http->body.size + size > session_message_limit(wire->session)) {
        wire_refuse_oversized(wire);
        return -1;
    }
    buffer_append(&wire->http->body, bytes, size);
    return 0;
}

static int on_complete(llhttp_t *parser) {
    http_of(parser)->complete = true;
    return HPE_PAUSED;
}

static void expect_request(Wire *wire) {
    static const llhttp_settings_t settings = {.on_message_begin = on_begin,
                                               .on_url = on_url,
                                               .on_header_field = on_field,
                                               .on_header_field_complete = on_field_complete,
                                               .on_header_value = on_value,
                                               .on_headers_complete = on_head,
                                               .on_body = on_body,
                                               .on_message_complete = on_complete};
    http_free(wire->http);
    wire->http = memory_zeroed(1, sizeof(Http));
    llhttp_init(&wire->http->parser, HTTP_REQUEST, &settings);
    wire->http->parser.data = wire;
}

void http_free(Http *http) {
    if (!http) return;
    for (size_t header = 0; header < HEADER_COUNT; header++) buffer_free(&http->headers[header]);
    buffer_free(&http->url);
    buffer_free(&http->field);
    buffer_free(&http->body);
    free(http);
}

size_t http_consume(Wire *wire, char *bytes, size_t size) {
    if (!wire->http) expect_request(wire);
    Http *http = wire->http;
    llhttp_errno_t result = llhttp_execute(&http->parser, bytes, size);
    if (result == HPE_OK || wire->closing) return size;
    if (!http->complete) {
        http->keep_alive = false;
        http_respond(wire, http->head_bytes > MAX_HEAD_BYTES
                               ? (Response){431, .body = "the request's head is too large\n"}
                               : (Response){400, .body = "this is not valid HTTP\n"});
        wire_close_when_done(wire);
        return size;
    }
    size_t used = (size_t)(llhttp_get_error_pos(&http->parser) - bytes);
    route_request(wire);
    if (wire->kind == WIRE_HTTP) wire_wait(wire, AWAIT_DONE);
    return used;
}

static const char *status_text(int status) {
    switch (status) {
    case 200: return "OK";
    case 204: return "No Content";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 413: return "Content Too Large";
    case 426: return "Upgrade Required";
    case 431: return "Request Header Fields Too Large";
    case 503: return "Service Unavailable";
    default: return "Bad Request";
    }
}

bool http_respond(Wire *wire, Response response) {
    Http *http = wire->http;
    Buffer out = {0};
    size_t size = response.size || !response.body ? response.size : strlen(response.body);
    buffer_format(&out,
                  "HTTP/1.1 %d %s\r\nConnection: %s\r\nCache-Control: no-cache\r\n"
                  "X-Content-Type-Options: nosniff\r\n%s",
                  response.status, status_text(response.status),
                  http->keep_alive && !wire->closing ? "keep-alive" : "close",
                  response.headers ? response.headers : "");
    if (response.status != 204) {
        buffer_format(&out, "Content-Type: %s\r\nContent-Length: %zu\r\n",
                      response.type ? response.type : "text/plain; charset=utf-8", size);
    }
    if (http->origin_allowed) {
        buffer_format(&out, "Access-Control-Allow-Origin: %s\r\nVary: Origin\r\n",
                      http_header(http, HEADER_ORIGIN));
    }
    buffer_text(&out, "\r\n");
    if (http->parser.method != HTTP_HEAD) buffer_append(&out, response.body, size);
    http->answered = true;
    bool taken = wire_write(wire, out.bytes, out.size);
    buffer_free(&out);
    return taken;
}

// A request's session says one thing: its reply, or that the body is too large.
bool http_send(Wire *wire, const char *bytes, size_t size) {
    return http_respond(
        wire, (Response){wire->http->complete ? 200 : 413, "application/json", bytes, size});
}

void http_resume(Wire *wire) {
    if (!wire->http->answered) http_respond(wire, (Response){204});
    if (wire->session) session_destroy(wire->session);
    wire->session = NULL;
    if (!wire->http->keep_alive) {
        wire_close_when_done(wire);
    } else if (wire->congested) {
        wire_wait(wire, AWAIT_NOTHING);
    } else {
        expect_request(wire);
        wire->waited_seconds = 0;
    }
}

unsigned http_patience_seconds(const Wire *wire) {
    const Http *http = wire->http;
    if (http->complete && !http->answered) return 0;
    return http->started && !http->head_done ? HEAD_SECONDS : BODY_SECONDS;
}
