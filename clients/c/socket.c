#include "clients/c/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

#define DEFAULT_PORT "7373"

static const char *find_unix(const char *path, Endpoint **endpoints, size_t *count) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) return "the socket's path is too long";
    memcpy(address.sun_path, path, strlen(path) + 1);
    Endpoint endpoint = {.size = sizeof address};
    memcpy(&endpoint.address, &address, sizeof address);
    ARRAY_PUSH(*endpoints, *count, endpoint);
    return NULL;
}

static bool is_port(const char *text) {
    long port = strtol(text, NULL, 10);
    return !text[strspn(text, "0123456789")] && port >= 1 && port <= UINT16_MAX;
}

static const char *find_tcp(const char *address, Endpoint **endpoints, size_t *count) {
    bool is_bracketed = *address == '[';
    const char *host = address + is_bracketed;
    size_t host_size = strcspn(host, is_bracketed ? "]" : ":");
    if (!host_size || (is_bracketed && !host[host_size])) return "expected HOST:PORT";
    const char *rest = host + host_size + is_bracketed;
    if (*rest && (*rest != ':' || !is_port(rest + 1)))
        return "expected HOST:PORT, with a port from 1 to 65535";

    char *name = allocated(strndup(host, host_size));
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int status = getaddrinfo(name, *rest ? rest + 1 : DEFAULT_PORT, &hints, &found);
    free(name);
    if (status) return gai_strerror(status);
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        Endpoint endpoint = {.size = each->ai_addrlen};
        memcpy(&endpoint.address, each->ai_addr, each->ai_addrlen);
        ARRAY_PUSH(*endpoints, *count, endpoint);
    }
    freeaddrinfo(found);
    return NULL;
}

const char *endpoints_find(const char *address, Endpoint **endpoints, size_t *count) {
    if (strstr(address, "://")) return "expected HOST:PORT or a socket's path, not a URL";
    return (strchr(address, '/') ? find_unix : find_tcp)(address, endpoints, count);
}

int socket_open(const Endpoint *endpoint) {
    int family = endpoint->address.ss_family, on = 1;
    int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return -1;
    if (family != AF_UNIX) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const struct sockaddr *address = (const struct sockaddr *)&endpoint->address;
    if (connect(fd, address, endpoint->size) == 0 || errno == EINPROGRESS) return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int socket_connect_result(int fd) {
    int result = 0;
    socklen_t size = sizeof result;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &result, &size) < 0 ? errno : result;
}
