// Lines of JSON, with one message in each.
#include "core/base/encoding.h"
#include "server/transport/transport.h"

static bool is_blank(const char *line, size_t size) {
    size_t at = utf8_mark_size(line, size);
    while (at < size && (line[at] == ' ' || line[at] == '\t' || line[at] == '\r')) at++;
    return at == size;
}

size_t lines_consume(Transport *transport, char *bytes, size_t size) {
    size_t used = 0;
    while (used < size) {
        if (!session_is_ready(transport->session)) {
            transport_wait(transport, AWAIT_READY);
            break;
        }
        char *line = bytes + used;
        char *end = memchr(line + transport->scanned, '\n', size - used - transport->scanned);
        size_t length = end ? (size_t)(end - line) : size - used;
        if (length > session_message_limit(transport->session)) {
            transport_refuse_oversized(transport);
            break;
        }
        transport->scanned = end || transport->ended ? 0 : length;
        if (transport->scanned) break;
        if (is_blank(line, length)) {
            transport->filler_bytes += length + 1;
        } else {
            session_receive(transport->session, line, length);
        }
        used += length + (end != NULL);
    }
    return used;
}
