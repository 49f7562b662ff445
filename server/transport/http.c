// HTTP/1.1 on llhttp: reading requests, one at a time.
#include "server/transport/request.h"

enum { MAX_HEAD_BYTES = 32 << 10, HEAD_SECONDS = 10, STALL_SECONDS = 60 };
// What a request may hold besides its target, headers and body before that counts as filler.
enum { USUAL_FRAMING_BYTES = 256 };

static const char *const HEADER_NAMES[HEADER_COUNT] = {"host",
                                                       "origin",
                                                       "authorization",
                                                       "upgrade",
                                                       "sec-websocket-key",
                                                       "sec-websocket-version",
                                                       "expect",
                                                       "last-event-id",
                                                       "sec-fetch-site",
                                                       "sec-fetch-dest",
                                                       "connection",
                                                       "x-forwarded-for"};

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
    Http *http = http_of(parser);
    const char *field = buffer_string(&http->field);
    http->current = HEADER_HOST;
    while (http->current < HEADER_COUNT && strcasecmp(HEADER_NAMES[http->current], field) != 0) {
        http->current++;
    }
    http->has_proxy_header |= is_proxy_header(field);
    http->field.size = 0;
    if (http->current == HEADER_COUNT) return 0;
    if (http->has_header[http->current]) {
        if (http->current < HEADER_CONNECTION) return -1;
        buffer_char(&http->headers[http->current], ',');
    }
    http->has_header[http->current] = true;
    return 0;
}

static int on_value(llhttp_t *parser, const char *bytes, size_t size) {
    Http *http = http_of(parser);
    return gather(parser, http->current < HEADER_COUNT ? &http->headers[http->current] : NULL,
                  bytes, size);
}

// A target such as http://host/path names the host in place of the header.
static void split_absolute_target(Http *http) {
    const char *url = buffer_string(&http->url), *host = skip_scheme(url);
    if (!host) return;
    size_t length = strcspn(host, "/?");
    http->headers[HEADER_HOST].size = 0;
    buffer_append(&http->headers[HEADER_HOST], host, length);
    buffer_splice(&http->url, 0, (size_t)(host - url) + length, "/", host[length] != '/');
}

static int on_head(llhttp_t *parser) {
    Transport *transport = parser->data;
    Http *http = transport->http;
    http->head_done = true;
    // A proxy that speaks HTTP/1.0 knows no chunks, and may have seen another end of the request.
    http->keep_alive =
        llhttp_should_keep_alive(parser) && !(http_is_old(http) && parser->flags & F_CHUNKED);
    for (Buffer *value = http->headers; value < http->headers + HEADER_COUNT; value++) {
        while (value->size && (unsigned char)value->bytes[value->size - 1] <= ' ') value->size--;
    }
    split_absolute_target(http);
    http->route = route_find(http);
    // An offer to upgrade to anything else, such as HTTP/2, is passed over, and the body still
    // read.
    if (strcasecmp(http_header(http, HEADER_UPGRADE), "websocket") != 0 || http_is_old(http) ||
        http->route != ROUTE_WEBSOCKET) {
        parser->upgrade = 0;
    }
    // If the upgrade is refused, what follows it must not pass for a request.
    if (parser->upgrade) http->keep_alive = false;
    if (parser->http_major > 1) {
        http_refuse(transport, (Response){505, .body = "this daemon speaks HTTP/1.1\n"});
    } else if (strpbrk(http_header(http, HEADER_HOST), " \t/\\?#@") ||
               (!http->has_header[HEADER_HOST] && !http_is_old(http))) {
        http_refuse(transport, (Response){400, .body = "HTTP/1.1 needs a valid Host header\n"});
    } else {
        route_head(transport);
    }
    return transport->closing ? -1 : 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t size) {
    Transport *transport = parser->data;
    if (transport->http->body.size + size > session_message_limit(transport->session)) {
        transport_refuse_oversized(transport);
        return -1;
    }
    buffer_append(&transport->http->body, bytes, size);
    // A stranger's body is small, and has its time for the whole of it.
    if (session_policy(transport->session)->role != ROLE_NONE) transport->waited_seconds = 0;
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

// Appends why the parser has stopped, and returns the status for that.
static int explain(const Http *http, llhttp_errno_t error, Buffer *out) {
    bool is_in_target = !http->parser.http_major && !http->parser.http_minor;
    if (error == HPE_INVALID_METHOD) {
        buffer_text(out, "this method is not known");
        return 501;
    }
    if (http->head_bytes > MAX_HEAD_BYTES) {
        buffer_text(out, is_in_target ? "the request's target is too long"
                                      : "the request's head is too large");
        return is_in_target ? 414 : 431;
    }
    buffer_text(out, "this is not valid HTTP: ");
    if (error == HPE_CB_HEADER_FIELD_COMPLETE) {
        buffer_format(out, "the header %s is given twice", HEADER_NAMES[http->current]);
    } else {
        buffer_text(out, llhttp_get_error_reason(&http->parser));
    }
    // llhttp 8 takes raw UTF-8 there, which curl sends, and llhttp 9 does not.
    if (is_in_target) buffer_text(out, "; percent-encode a URL's spaces, and what is not ASCII");
    return 400;
}

static void refuse_unreadable(Transport *transport, llhttp_errno_t error) {
    Buffer text = {0};
    int status = explain(transport->http, error, &text);
    buffer_char(&text, '\n');
    http_refuse(transport, (Response){status, .body = buffer_string(&text)});
    buffer_free(&text);
}

// How much of the request so far is not filler.
static size_t useful_bytes(const Http *http) {
    return http->head_bytes + http->body.size + (http->complete ? USUAL_FRAMING_BYTES : 0);
}

size_t http_consume(Transport *transport, char *bytes, size_t size) {
    if (!transport->http) expect_request(transport);
    Http *http = transport->http;
    size_t useful_before = useful_bytes(http);
    llhttp_errno_t result = llhttp_execute(&http->parser, bytes, size);
    size_t used = result == HPE_OK ? size : (size_t)(llhttp_get_error_pos(&http->parser) - bytes);
    transport->filler_bytes += used - MIN(used, useful_bytes(http) - useful_before);
    if (result == HPE_OK || transport->closing) return size;
    if (!http->complete) {
        refuse_unreadable(transport, result);
        return size;
    }
    route_request(transport);
    if (transport->kind == TRANSPORT_HTTP) transport_wait(transport, AWAIT_DONE);
    return used;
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
    if (http->reply.size && http->asks) {
        asking_respond(transport);
    } else if (http->reply.size) {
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
    return http->started && !http->head_done ? HEAD_SECONDS : STALL_SECONDS;
}

// Once the next request has begun, it is that which must get on.
void http_note_draining(Transport *transport) {
    if (transport->http->answered || !transport->http->started) transport->waited_seconds = 0;
}
