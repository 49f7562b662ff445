// What each path answers.
#include <time.h>

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>

#include "server/transport/request.h"
#include "server/transport/web_files.h"

static const WebFile *find_web_file(Http *http) {
    const WebFile *found = NULL;
    for (const WebFile *file = WEB_FILES; file->url; file++) {
        if (http_path_is(http, file->url)) found = file;
    }
    return found;
}

void route_head(Transport *transport) {
    Http *http = transport->http;
    // The built-in files are no secret, and any page may import the client from here.
    if (!admit_sender(transport) || (!find_web_file(http) && !admit_origin(transport))) return;
    if (transport->socket.is_one_too_many) {
        http_refuse(transport, (Response){503, "application/json", TOO_MANY_CONNECTIONS,
                                          .headers = "Retry-After: 1\r\n"});
        return;
    }
    transport_open_session(transport, http_path_is(http, "/ws"));
    const char *token = http_bearer(http);
    bool asks = http_path_is(http, "/query") || http_path_is(http, "/stream"); // It logs in itself.
    if (token && session_login(transport->session, token) && !asks)
        session_login_later(transport->session, token, false);
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    if (http->parser.content_length > session_message_limit(transport->session)) {
        transport_refuse_oversized(transport);
    } else if (strcasecmp(http_header(http, HEADER_EXPECT), "100-continue") == 0 &&
               !http_is_old(http)) {
        transport_write(transport, go_on, sizeof go_on - 1);
    }
}

static void open_websocket(Transport *transport) {
    enum { KEY_LENGTH = 24 };
    Http *http = transport->http;
    const char *key = http_header(http, HEADER_WEBSOCKET_KEY);
    if (!http->parser.upgrade || http->parser.method != HTTP_GET || strlen(key) != KEY_LENGTH ||
        strcmp(http_header(http, HEADER_WEBSOCKET_VERSION), "13") != 0) {
        http_respond(transport,
                     (Response){426, .body = "/ws is for WebSocket, version 13\n",
                                .headers = "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                                           "Sec-WebSocket-Version: 13\r\n"});
        return;
    }
    char text[160];
    unsigned char digest[SHA_DIGEST_LENGTH], proof[32];
    int length = snprintf(text, sizeof text, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    EVP_EncodeBlock(proof, SHA1((unsigned char *)text, (size_t)length, digest), sizeof digest);
    length = snprintf(text, sizeof text,
                      "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                      "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
                      proof);
    transport_write(transport, text, (size_t)length);
    http_free(http);
    transport->http = NULL;
    websocket_start(transport);
}

static void call_method(Transport *transport) {
    Http *http = transport->http;
    if (http->parser.method == HTTP_POST) {
        session_receive(transport->session, buffer_string(&http->body), http->body.size);
    } else if (http->parser.method == HTTP_OPTIONS) {
        http_respond(transport, (Response){204, .headers = "Access-Control-Allow-Methods: POST\r\n"
                                                           "Access-Control-Allow-Headers: "
                                                           "Authorization, Content-Type\r\n"
                                                           "Access-Control-Max-Age: 600\r\n"});
    } else {
        http_respond(transport, (Response){405, .body = "POST a JSON-RPC message here\n",
                                           .headers = "Allow: POST, OPTIONS\r\n"});
    }
}

static void ask(Transport *transport) {
    Http *http = transport->http;
    bool streams = http_path_is(http, "/stream");
    if (http->parser.method == HTTP_GET || (http->parser.method == HTTP_HEAD && !streams)) {
        if (admit_embedding(transport)) asking_start(transport);
    } else if (http->parser.method == HTTP_OPTIONS) {
        http_respond(transport, (Response){204, .headers = "Access-Control-Allow-Methods: GET\r\n"
                                                           "Access-Control-Allow-Headers: "
                                                           "Authorization, Last-Event-ID\r\n"
                                                           "Access-Control-Max-Age: 600\r\n"});
    } else {
        http_respond(transport, (Response){405, .body = "GET this, or POST to /rpc\n",
                                           .headers = streams ? "Allow: GET, OPTIONS\r\n"
                                                              : "Allow: GET, HEAD, OPTIONS\r\n"});
    }
}

static void write_cpu_time(Buffer *out) {
    struct timespec spent = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &spent);
    buffer_format(
        out,
        "# HELP process_cpu_seconds_total CPU time of all threads.\n"
        "# TYPE process_cpu_seconds_total counter\nprocess_cpu_seconds_total %lld.%09ld\n",
        (long long)spent.tv_sec, spent.tv_nsec);
}

static void show_metrics(Transport *transport) {
    Buffer text = {0};
    const Policy *policy = session_policy(transport->session);
    if (policy_sees_all(policy)) {
        write_metrics(hub_services(transport->site->hub), policy, &text);
        write_cpu_time(&text);
        http_respond(transport,
                     (Response){200, "text/plain; version=0.0.4", text.bytes, text.size});
    } else if (policy->role != ROLE_NONE) {
        http_respond(
            transport,
            (Response){403, .body = "Forbidden: metrics need a token for every component\n"});
    } else {
        http_respond(transport,
                     (Response){401, .body = "Unauthorized: send Authorization: Bearer TOKEN\n",
                                .headers = "WWW-Authenticate: Bearer\r\n"});
    }
    buffer_free(&text);
}

// A replica that has lost its writer still serves reads, as does a node that has lost JetStream,
// and a restart would mend no script. So those are told, but are no reason for a 503.
static const char *find_trouble(const Services *services, bool is_ready) {
    if (services->cluster) return is_ready ? NULL : "this node is starting or draining";
    if (storage_has_failed(services->storage, NULL)) return "storage has failed";
    return is_ready ? NULL : "the feed has not been read yet";
}

static void show_health(Transport *transport) {
    const Services *services = hub_services(transport->site->hub);
    ReplicationStatus replication = replication_status(services);
    const char *trouble = find_trouble(services, replication.ready);
    Buffer text = {0};
    buffer_format(&text, "%s\n", trouble ? trouble : "ok");
    size_t failed_systems = count_failed_systems(services);
    if (failed_systems) buffer_format(&text, "failed_systems %zu\n", failed_systems);
    if (replication.role) {
        buffer_format(&text, "role %s\nconnected %s\nlag_ms %.0f\n", replication.role,
                      replication.connected ? "true" : "false", replication.lag_ms);
        if (*replication.error) buffer_format(&text, "error %s\n", replication.error);
    }
    http_respond(transport, (Response){trouble ? 503 : 200, .body = buffer_string(&text)});
    buffer_free(&text);
}

static void show_web_file(Transport *transport, const WebFile *file) {
    http_respond(transport,
                 (Response){200, file->type, file->start, (size_t)(file->end - file->start),
                            "Access-Control-Allow-Origin: *\r\n"
                            "Content-Security-Policy: default-src 'self'; style-src 'self' "
                            "'unsafe-inline'; img-src 'self' data:; connect-src 'self' ws: "
                            "wss:; frame-ancestors 'none'\r\n"});
}

void route_request(Transport *transport) {
    Http *http = transport->http;
    const WebFile *file = find_web_file(http);
    bool reads = http->parser.method == HTTP_GET || http->parser.method == HTTP_HEAD;
    bool health = http_path_is(http, "/healthz"), metrics = http_path_is(http, "/metrics");
    if (http_path_is(http, "/ws")) {
        open_websocket(transport);
    } else if (http_path_is(http, "/rpc")) {
        call_method(transport);
    } else if (http_path_is(http, "/query") || http_path_is(http, "/stream")) {
        ask(transport);
    } else if (http_path_is(http, "*") && http->parser.method == HTTP_OPTIONS) {
        http_respond(transport, (Response){204});
    } else if (!file && !health && !metrics) {
        http_respond(
            transport,
            (Response){404,
                       .body = "there are /, /rpc, /ws, /query, /stream, /healthz and /metrics\n"});
    } else if (!reads) {
        http_respond(transport,
                     (Response){405, .body = "GET this\n", .headers = "Allow: GET, HEAD\r\n"});
    } else if (file) {
        show_web_file(transport, file);
    } else if (metrics) {
        show_metrics(transport);
    } else {
        show_health(transport);
    }
}
