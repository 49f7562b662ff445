#include "server/net/listen.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "server/base/log.h"

enum { BACKLOG = 4096 };

// An IPv4 address if the host has one, since that is what clients try by default.
static const struct sockaddr *choose(const struct addrinfo *found) {
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        if (each->ai_family == AF_INET) return each->ai_addr;
    }
    return found ? found->ai_addr : NULL;
}

bool listen_tcp(uv_tcp_t *listener, const char *address, uv_connection_cb on_connection) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : "";
    size_t digits = strspn(port, "0123456789");
    if (!digits || digits > 5 || port[digits] || strtol(port, NULL, 10) > 65535 ||
        colon == address) {
        log_line(LOG_ERROR, "--listen takes HOST:PORT, such as 127.0.0.1:7373, not \"%s\"",
                 address);
        return false;
    }
    char host[256];
    int bracketed = address[0] == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracketed,
             address + bracketed);
    uv_getaddrinfo_t lookup = {0};
    int status = uv_getaddrinfo(listener->loop, &lookup, NULL, host, port,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (!status) status = uv_tcp_bind(listener, choose(lookup.addrinfo), 0);
    if (!status) status = uv_listen((uv_stream_t *)listener, BACKLOG, on_connection);
    uv_freeaddrinfo(lookup.addrinfo);
    if (status) log_line(LOG_ERROR, "cannot listen on %s: %s", address, uv_strerror(status));
    return !status;
}

// A daemon that was killed leaves its socket behind, with nobody to answer it.
static void remove_if_abandoned(const struct sockaddr_un *address) {
    struct stat status;
    if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode)) return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0) return;
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) &&
        errno == ECONNREFUSED) {
        unlink(address->sun_path);
    }
    close(probe);
}

bool listen_unix(uv_pipe_t *listener, const char *path, uv_connection_cb on_connection) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    // libuv would cut a long path short without a word.
    int status = strlen(path) < sizeof address.sun_path ? 0 : UV_ENAMETOOLONG;
    if (!status) {
        memcpy(address.sun_path, path, strlen(path) + 1);
        remove_if_abandoned(&address);
        status = uv_pipe_bind(listener, path);
    }
    if (!status) status = uv_listen((uv_stream_t *)listener, BACKLOG, on_connection);
    // libuv reports a missing folder as a lack of permission.
    if (status) {
        log_line(LOG_ERROR, "cannot listen on %s: %s%s", path, uv_strerror(status),
                 status == UV_EACCES ? ", or no such folder" : "");
    }
    return !status;
}

static Address find_address(const uv_tcp_t *socket,
                            int (*ask)(const uv_tcp_t *, struct sockaddr *, int *)) {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {0};
    char host[INET6_ADDRSTRLEN] = "";
    ask(socket, &address.any, &(int){sizeof address});
    uv_ip_name(&address.any, host, sizeof host);
    bool six = address.any.sa_family == AF_INET6;
    Address found = {.loopback = six ? IN6_IS_ADDR_LOOPBACK(&address.six.sin6_addr)
                                     : ntohl(address.four.sin_addr.s_addr) >> 24 == 127};
    snprintf(found.text, sizeof found.text, six ? "[%s]:%u" : "%s:%u", host,
             ntohs(six ? address.six.sin6_port : address.four.sin_port));
    return found;
}

Address listen_address(const uv_tcp_t *listener) {
    return find_address(listener, uv_tcp_getsockname);
}

Address peer_address(const uv_tcp_t *connection) {
    return find_address(connection, uv_tcp_getpeername);
}
