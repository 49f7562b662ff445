// Which path takes which methods, and what answers it.
#include "server/transport/request.h"
#include "server/transport/web_files.h"

static bool path_is(Http *http, const char *path) {
    const char *url = buffer_string(&http->url);
    size_t length = strcspn(url, "?");
    return length == strlen(path) && memcmp(url, path, length) == 0;
}

static const WebFile *find_web_file(Http *http) {
    const WebFile *found = NULL;
    for (const WebFile *file = WEB_FILES; file->url; file++) {
        if (path_is(http, file->url)) found = file;
    }
    return found;
}

static void show_web_file(Transport *transport) {
    const WebFile *file = find_web_file(transport->http);
    http_respond(transport,
                 (Response){200, file->type, file->start, (size_t)(file->end - file->start),
                            "Access-Control-Allow-Origin: *\r\n"
                            "Content-Security-Policy: default-src 'self'; style-src 'self' "
                            "'unsafe-inline'; img-src 'self' data:; connect-src 'self' ws: "
                            "wss:; frame-ancestors 'none'\r\n"});
}

static void call_method(Transport *transport) {
    Buffer *body = &transport->http->body;
    session_receive(transport->session, buffer_string(body), body->size);
}

static void answer_other(Transport *transport) {
    static const char paths[] = "there are /, /rpc, /ws, /query, /stream, /healthz and /metrics\n";
    bool asks_options =
        path_is(transport->http, "*") && transport->http->parser.method == HTTP_OPTIONS;
    http_respond(transport, asks_options ? (Response){204} : (Response){404, .body = paths});
}

static const struct RouteRow {
    const char *path;
    void (*answer)(Transport *transport);
    const char *methods; // As the header Allow lists them; NULL if `answer` takes any.
    const char *advice;  // For a request with another.
    // With OPTIONS among them: what a page of an allowed origin may send.
    const char *page_method, *page_headers;
} ROUTES[] = {
    [ROUTE_RPC] = {"/rpc", call_method, "POST, OPTIONS", "POST a JSON-RPC message here\n", "POST",
                   "Authorization, Content-Type"},
    [ROUTE_WEBSOCKET] = {"/ws", handshake_answer},
    [ROUTE_QUERY] = {"/query", asking_start, "GET, HEAD, OPTIONS", "GET this, or POST to /rpc\n",
                     "GET", "Authorization, Last-Event-ID"},
    [ROUTE_STREAM] = {"/stream", asking_start, "GET, OPTIONS", "GET this, or POST to /rpc\n", "GET",
                      "Authorization, Last-Event-ID"},
    [ROUTE_METRICS] = {"/metrics", monitoring_show_metrics, "GET, HEAD", "GET this\n"},
    [ROUTE_HEALTH] = {"/healthz", monitoring_show_health, "GET, HEAD", "GET this\n"},
    [ROUTE_WEB_FILE] = {NULL, show_web_file, "GET, HEAD", "GET this\n"},
    [ROUTE_OTHER] = {NULL, answer_other},
};

Route route_find(Http *http) {
    for (Route route = 0; ROUTES[route].path; route++) {
        if (path_is(http, ROUTES[route].path)) return route;
    }
    return find_web_file(http) ? ROUTE_WEB_FILE : ROUTE_OTHER;
}

// Before the body comes, since a stranger's must be small.
static void log_in(Transport *transport) {
    const char *token = http_bearer(transport->http);
    if (token && session_login(transport->session, token))
        session_login_later(transport->session, token, false);
}

void route_head(Transport *transport) {
    Http *http = transport->http;
    Route route = http->route;
    // The built-in files are no secret, and any page may import the client from here.
    if (!admit_sender(transport) || (route != ROUTE_WEB_FILE && !admit_origin(transport))) return;
    if (transport->socket.is_one_too_many) {
        http_refuse(transport, (Response){503, "application/json", TOO_MANY_CONNECTIONS,
                                          .headers = "Retry-After: 1\r\n"});
        return;
    }
    bool is_get = http->parser.method == HTTP_GET;
    transport_open_session(transport,
                           is_get && (route == ROUTE_WEBSOCKET || route == ROUTE_STREAM));
    // These two log in themselves, since their token may be in the URL.
    bool asks =
        (is_get || http->parser.method == HTTP_HEAD) && ROUTES[route].answer == asking_start;
    if (!asks) log_in(transport);
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    if (http->parser.content_length > session_message_limit(transport->session)) {
        transport_refuse_oversized(transport);
    } else if (strcasecmp(http_header(http, HEADER_EXPECT), "100-continue") == 0 &&
               !http_is_old(http)) {
        transport_write(transport, go_on, sizeof go_on - 1);
    }
}

static bool lists_method(const char *methods, llhttp_method_t method) {
    const char *name = llhttp_method_name(method), *found = strstr(methods, name);
    return found && strcspn(found, ",") == strlen(name);
}

void route_request(Transport *transport) {
    llhttp_method_t method = transport->http->parser.method;
    const struct RouteRow *route = &ROUTES[transport->http->route];
    Buffer headers = {0};
    if (route->methods && !lists_method(route->methods, method)) {
        buffer_format(&headers, "Allow: %s\r\n", route->methods);
        http_respond(transport,
                     (Response){405, .body = route->advice, .headers = buffer_string(&headers)});
    } else if (route->methods && method == HTTP_OPTIONS) {
        buffer_format(&headers,
                      "Access-Control-Allow-Methods: %s\r\nAccess-Control-Allow-Headers: %s\r\n"
                      "Access-Control-Max-Age: 600\r\n",
                      route->page_method, route->page_headers);
        http_respond(transport, (Response){204, .headers = buffer_string(&headers)});
    } else {
        route->answer(transport);
    }
    buffer_free(&headers);
}
