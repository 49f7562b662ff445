// Writing an HTTP response.
#include <time.h>

#include "server/transport/request.h"

static const char *status_text(int status) {
    switch (status) {
    case 200: return "OK";
    case 204: return "No Content";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 422: return "Unprocessable Content";
    case 426: return "Upgrade Required";
    case 429: return "Too Many Requests";
    case 431: return "Request Header Fields Too Large";
    case 501: return "Not Implemented";
    case 503: return "Service Unavailable";
    case 505: return "HTTP Version Not Supported";
    default: return "Bad Request";
    }
}

// strftime would follow the locale, which a module may set.
static void put_date(Buffer *out) {
    static const char days[] = "SunMonTueWedThuFriSat",
                      months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    struct tm now;
    gmtime_r(&(time_t){time(NULL)}, &now);
    buffer_format(out, "Date: %.3s, %02d %.3s %d %02d:%02d:%02d GMT\r\n",
                  &days[3 * (size_t)now.tm_wday], now.tm_mday, &months[3 * (size_t)now.tm_mon],
                  1900 + now.tm_year, now.tm_hour, now.tm_min, now.tm_sec);
}

void http_write_head(Transport *transport, Buffer *out, Response response) {
    Http *http = transport->http;
    buffer_format(out,
                  "HTTP/1.1 %d %s\r\nConnection: %s\r\nCache-Control: no-cache\r\n"
                  "X-Content-Type-Options: nosniff\r\nVary: Origin\r\n%s",
                  response.status, status_text(response.status),
                  http->keep_alive && !transport->closing ? "keep-alive" : "close",
                  response.headers ? response.headers : "");
    put_date(out);
    if (http->origin_allowed) {
        buffer_format(out, "Access-Control-Allow-Origin: %s\r\n", http_header(http, HEADER_ORIGIN));
    }
}

bool http_respond(Transport *transport, Response response) {
    Http *http = transport->http;
    Buffer out = {0};
    size_t size = response.size || !response.body ? response.size : strlen(response.body);
    http_write_head(transport, &out, response);
    if (response.status != 204) {
        buffer_format(&out, "Content-Type: %s\r\nContent-Length: %zu\r\n",
                      response.type ? response.type : "text/plain; charset=utf-8", size);
    }
    buffer_text(&out, "\r\n");
    if (http->parser.method != HTTP_HEAD) buffer_append(&out, response.body, size);
    http->answered = true;
    bool taken = transport_write(transport, out.bytes, out.size);
    buffer_free(&out);
    return taken;
}

void http_refuse(Transport *transport, Response response) {
    transport->http->keep_alive = false;
    http_respond(transport, response);
    transport_close_when_done(transport);
}
