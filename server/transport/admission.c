// Where a request may come from.
#include <arpa/inet.h>
#include <stdio.h>

#include "server/base/log.h"
#include "server/transport/request.h"

enum { MAX_REASON_BYTES = 768 };

// Whoever is refused may be a page, which is shown no reason. So the log has it too: each once a
// minute, and only so many.
static void turn_away(Transport *transport, const char *reason) {
    Site *site = transport->site;
    uint64_t now_ns = transport_now_ns(transport), hash = hash_text(0, reason);
    if (now_ns - site->logged_since_ns >= 60 * SECOND_NS) site->logged_count = 0;
    if (!site->logged_count) site->logged_since_ns = now_ns;
    size_t place = 0;
    while (place < site->logged_count && site->logged[place] != hash) place++;
    if (place == site->logged_count && place < MAX_LOGGED_REFUSALS) {
        site->logged[site->logged_count++] = hash;
        log_line(LOG_WARN, "refused %s: %s", transport->socket.peer, reason);
    }
    char body[MAX_REASON_BYTES + 1];
    snprintf(body, sizeof body, "%s\n", reason);
    // It may quote headers, which need not be UTF-8.
    for (char *at = body; *at; at++) {
        if ((unsigned char)*at > '~') *at = '?';
    }
    http_refuse(transport, (Response){403, .body = body});
}

static bool names_loopback(const char *host) {
    char name[256];
    struct in_addr address;
    if (strncmp(host, "[::1]", 5) == 0) return true;
    size_t length = strcspn(host, ":");
    if (length >= sizeof name) return false;
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    if (inet_pton(AF_INET, name, &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
    const char *last_label = strrchr(name, '.');
    return strcasecmp(last_label ? last_label + 1 : name, "localhost") == 0;
}

bool is_proxy_header(const char *name) {
    return strcasecmp(name, "forwarded") == 0 || strcasecmp(name, "via") == 0 ||
           strcasecmp(name, "x-real-ip") == 0 || strncasecmp(name, "x-forwarded-", 12) == 0;
}

// Only the last is the proxy's own word. A client can send any before it.
void read_forwarded_peer(Transport *transport, char peer[PEER_SIZE]) {
    if (!transport->site->is_behind_proxy || !transport->http) return;
    const char *list = http_header(transport->http, HEADER_FORWARDED_FOR);
    const char *last = strrchr(list, ',') ? strrchr(list, ',') + 1 : list;
    last += strspn(last, " \t");
    int length = (int)strspn(last, "0123456789abcdefABCDEF.:[]");
    if (length) snprintf(peer, PEER_SIZE, "%.*s", length, last);
}

// nginx adds no header unless it is told to, but it has habits that local tools lack. Its plain
// proxy_pass says "Connection: close" in HTTP/1.0, where that goes without saying. Its recipe for
// WebSocket says "Connection: upgrade" on every request, with or without an upgrade.
static bool shows_proxy(Http *http) {
    const char *connection = http_header(http, HEADER_CONNECTION);
    if (strcasecmp(connection, "upgrade") == 0 && !http->has_header[HEADER_UPGRADE]) return true;
    return http->has_proxy_header || (http_is_old(http) && http->has_header[HEADER_HOST] &&
                                      strcasecmp(connection, "close") == 0);
}

bool admit_sender(Transport *transport) {
    Http *http = transport->http;
    const char *host = http_header(http, HEADER_HOST);
    if (!transport->site->is_local_only) return true;
    if (shows_proxy(http) && http->route != ROUTE_HEALTH) {
        turn_away(transport,
                  "this request seems to come through a proxy, and without a token everyone there "
                  "would be an admin; give worldd --token, or --no-auth if that is meant");
    } else if (*host && !names_loopback(host)) {
        turn_away(transport,
                  "without a token this daemon answers only to localhost; give it --token");
    }
    return !transport->closing;
}

static bool allows_origin(const Site *site, const char *origin, const char *host) {
    const char *origin_host = skip_scheme(origin);
    if (origin_host && *host && strcasecmp(origin_host, host) == 0) return true;
    vector_each (allowed, site->origins) {
        if (strcmp(*allowed, "*") == 0 || strcasecmp(*allowed, origin) == 0) return true;
    }
    return false;
}

bool admit_origin(Transport *transport) {
    Http *http = transport->http;
    const char *host = http_header(http, HEADER_HOST), *origin = http_header(http, HEADER_ORIGIN);
    if (!*origin) return true;
    http->origin_allowed = allows_origin(transport->site, origin, host);
    if (http->origin_allowed) return true;
    char reason[MAX_REASON_BYTES];
    snprintf(reason, sizeof reason,
             "pages of the origin \"%.256s\" may not call the host \"%.256s\"; see --allow-origin, "
             "or have the proxy pass on the Host header",
             origin, host);
    turn_away(transport, reason);
    return false;
}

// Such a page cannot read the answer, but it could learn from its status and its time.
bool admit_embedding(Transport *transport) {
    Http *http = transport->http;
    const char *site = http_header(http, HEADER_FETCH_SITE);
    bool is_foreign = strcmp(site, "cross-site") == 0 || strcmp(site, "same-site") == 0;
    if (!is_foreign || http->origin_allowed || names_contain(transport->site->origins, "*") ||
        strcmp(http_header(http, HEADER_FETCH_DESTINATION), "document") == 0)
        return true;
    turn_away(transport, "a page of another origin may link here, but must otherwise ask with "
                         "fetch or EventSource; see --allow-origin");
    return false;
}
