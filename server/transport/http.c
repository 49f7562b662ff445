// HTTP/1.1 on llhttp: reading requests, one at a time, and writing responses.
#include "server/transport/request.h"

enum { MAX_HEAD_BYTES = 32 << 10, HEAD_SECONDS = 10, BODY_SECONDS = 60 };

static Http *http_of(const llhttp_t *parser) {
    return ((Transport *)parser->data)->http;
}

static int on_begin(llhttp_t *parser) {
    http_of(parser)->started = true;
    ((Transport *)parser->data)->waited_seconds = 0;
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
    Transport *transport = parser->data;
    Http *http = transport->http;
    http->head_done = true;
    http->keep_alive = llhttp_should_keep_alive(parser);
    for (Buffer *value = http->headers; value < http->headers + HEADER_COUNT; value++) {
        while (value->size && (unsigned char)value->bytes[value->size - 1] <= ' ') value->size--;
    }
    route_head(transport);
    if (transport->closing) return -1;
    // An offer to upgrade to anything else, such as HTTP/2, is passed over, and the body still
    // read.
    if (strcasecmp(http_header(http, HEADER_UPGRADE), "websocket") != 0) parser->upgrade = 0;
    return 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t size) {
    Transport *transport = parser->data;
    if (transport->http->body.size + size > session_message_limit(transport->session)) {
        transport_refuse_oversized(transport);
        return -1;
    }
    buffer_append(&transport->http->body, bytes, size);
    return 0;
}

static int on_complete(llhttp_t *parser) {
    http_of(parser)->complete = true;
    return HPE_PAUSED;
}

static void expect_request(Transport *transport) {
    static const llhttp_settings_t settings = {.on_message_begin = on_begin,
                                               .on_url = on_url,
                                               .on_header_field = on_field,
                                               .on_header_field_complete = on_field_complete,
                                               .on_header_value = on_value,
                                               .on_headers_complete = on_head,
                                               .on_body = on_body,
                                               .on_message_complete = on_complete};
    http_free(transport->http);
    transport->http = memory_zeroed(1, sizeof(Http));
    llhttp_init(&transport->http->parser, HTTP_REQUEST, &settings);
    transport->http->parser.data = transport;
}

void http_free(Http *http) {
    if (!http) return;
    for (size_t header = 0; header < HEADER_COUNT; header++) buffer_free(&http->headers[header]);
    buffer_free(&http->url);
    buffer_free(&http->field);
    buffer_free(&http->body);
    buffer_free(&http->reply);
    free(http);
}

size_t http_consume(Transport *transport, char *bytes, size_t size) {
    if (!transport->http) expect_request(transport);
    Http *http = transport->http;
    llhttp_errno_t result = llhttp_execute(&http->parser, bytes, size);
    if (result == HPE_OK || transport->closing) return size;
    if (!http->complete) {
        http->keep_alive = false;
        http_respond(transport, http->head_bytes > MAX_HEAD_BYTES
                                    ? (Response){431, .body = "the request's head is too large\n"}
                                    : (Response){400, .body = "this is not valid HTTP\n"});
        transport_close_when_done(transport);
        return size;
    }
    size_t used = (size_t)(llhttp_get_error_pos(&http->parser) - bytes);
    route_request(transport);
    if (transport->kind == TRANSPORT_HTTP) transport_wait(transport, AWAIT_DONE);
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

bool http_respond(Transport *transport, Response response) {
    Http *http = transport->http;
    Buffer out = {0};
    size_t size = response.size || !response.body ? response.size : strlen(response.body);
    buffer_format(&out,
                  "HTTP/1.1 %d %s\r\nConnection: %s\r\nCache-Control: no-cache\r\n"
                  "X-Content-Type-Options: nosniff\r\n%s",
                  response.status, status_text(response.status),
                  http->keep_alive && !transport->closing ? "keep-alive" : "close",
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
    bool taken = transport_write(transport, out.bytes, out.size);
    buffer_free(&out);
    return taken;
}

bool http_send(Transport *transport, const char *bytes, size_t size) {
    buffer_append(&transport->http->reply, bytes, size);
    return true;
}

// A request's session says one thing at most: its reply, or that the body is too large.
void http_finish_request(Transport *transport) {
    Http *http = transport->http;
    transport_close_session(transport);
    if (http->answered) return;
    if (http->reply.size) {
        http_respond(transport, (Response){http->complete ? 200 : 413, "application/json",
                                           http->reply.bytes, http->reply.size});
    } else if (http->complete) {
        http_respond(transport, (Response){204});
    }
    buffer_free(&http->reply);
}

void http_resume(Transport *transport) {
    http_finish_request(transport);
    if (!transport->http->keep_alive) {
        transport_close_when_done(transport);
    } else if (transport->congested) {
        transport_wait(transport, AWAIT_NOTHING);
    } else {
        expect_request(transport);
        transport->waited_seconds = 0;
    }
}

unsigned http_patience_seconds(const Transport *transport) {
    const Http *http = transport->http;
    if (http->complete && !http->answered) return 0;
    return http->started && !http->head_done ? HEAD_SECONDS : BODY_SECONDS;
}
