#include "server/connection.h"

#include <inttypes.h>
#include <netinet/tcp.h>

#include "server/log.h"

enum { FAREWELL_SECONDS = 5, DEAD_MS = 60000 };

struct Connection {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    };
    Connections *owner;
    size_t place;
    uint64_t number;
    Wire wire;
    size_t queued_writes;
    bool reading;
    // Closing with unread input would reset the connection and could lose the last reply. So the
    // sending side is shut, and input is dropped until the peer closes too, or for a few seconds.
    bool finishing, shut, peer_ended;
    unsigned farewell_seconds;
    uv_shutdown_t shutdown;
};

typedef struct Write {
    uv_write_t request;
    char bytes[];
} Write;

static void on_closed(uv_handle_t *handle) {
    Connection *connection = handle->data;
    Connections *owner = connection->owner;
    Connection *last = vector_pop(&owner->all);
    owner->all.items[last->place = connection->place] = last;
    wire_free(&connection->wire);
    free(connection);
}

static void cut(void *self, const char *reason) {
    Connection *connection = self;
    if (uv_is_closing(&connection->handle)) return;
    log_line(LOG_DEBUG, "connection %" PRIu64 " closed: %s", connection->number, reason);
    uv_close(&connection->handle, on_closed);
}

static void on_written(uv_write_t *request, int status) {
    Connection *connection = request->handle->data;
    free(request);
    if (status < 0) {
        cut(connection, uv_strerror(status));
    } else if (--connection->queued_writes == 0 && !uv_is_closing(&connection->handle)) {
        wire_drained(&connection->wire);
    }
}

static bool write_bytes(void *self, const char *bytes, size_t size) {
    Connection *connection = self;
    if (uv_is_closing(&connection->handle) || connection->finishing) return false;
    uv_buf_t buffer = {(char *)bytes, size};
    int status = connection->queued_writes ? 0 : uv_try_write(&connection->stream, &buffer, 1);
    if (status >= 0 && (size_t)status == size) return true;
    if (status >= 0 || status == UV_EAGAIN) {
        size_t written = status > 0 ? (size_t)status : 0;
        Write *write = memory_allocate(sizeof *write + size - written);
        buffer = (uv_buf_t){memcpy(write->bytes, bytes + written, size - written), size - written};
        status = uv_write(&write->request, &connection->stream, &buffer, 1, on_written);
        if (status < 0) free(write);
        connection->queued_writes += status == 0;
    }
    if (status < 0) cut(connection, uv_strerror(status));
    return false;
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    *buffer = (uv_buf_t){((Connection *)handle->data)->owner->read_buffer, READ_BYTES};
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    Connection *connection = stream->data;
    if (size > 0) {
        wire_receive(&connection->wire, buffer->base, (size_t)size);
    } else if (size == UV_EOF && !connection->shut) {
        connection->peer_ended = true;
        connection->reading = false;
        wire_end(&connection->wire);
    } else if (size < 0) {
        cut(connection, uv_strerror((int)size));
    }
}

static void set_reading(void *self, bool reading) {
    Connection *connection = self;
    if (connection->reading == reading || uv_is_closing(&connection->handle)) return;
    connection->reading = reading;
    int status = reading ? uv_read_start(&connection->stream, on_allocate, on_read)
                         : uv_read_stop(&connection->stream);
    if (status < 0) cut(connection, uv_strerror(status));
}

static void on_shut(uv_shutdown_t *request, int status) {
    Connection *connection = request->handle->data;
    connection->shut = true;
    if (status < 0 || connection->peer_ended) cut(connection, "it is done");
}

static void finish(void *self) {
    Connection *connection = self;
    if (connection->finishing || uv_is_closing(&connection->handle)) return;
    connection->finishing = true;
    set_reading(connection, !connection->peer_ended);
    if (uv_shutdown(&connection->shutdown, &connection->stream, on_shut) < 0) {
        cut(connection, "it is done");
    }
}

// A silent peer is probed after 20 s and given up after 50.
static void tune_tcp(Connection *connection) {
    uv_os_fd_t socket = -1;
    uv_tcp_nodelay(&connection->tcp, 1);
    uv_tcp_keepalive(&connection->tcp, 1, 20);
    uv_fileno(&connection->handle, &socket);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){3}, sizeof(int));
}

static void turn_away(Connection *connection) {
    static const char refusal[] =
        "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32000,\"message\":\"this daemon has "
        "all the connections that it takes\",\"data\":{\"kind\":\"LimitExceeded\"}}}\n";
    write_bytes(connection, refusal, sizeof refusal - 1);
    cut(connection, "there are too many");
}

void connections_accept(Connections *connections, uv_stream_t *listener) {
    Connection *connection = memory_zeroed(1, sizeof *connection);
    bool tcp = listener->type == UV_TCP;
    if (tcp) uv_tcp_init(listener->loop, &connection->tcp);
    if (!tcp) uv_pipe_init(listener->loop, &connection->pipe, 0);
    connection->handle.data = connection;
    connection->owner = connections;
    connection->place = connections->all.count;
    connection->number = ++connections->last_number;
    vector_push(&connections->all, connection);
    wire_init(&connection->wire, &connections->site,
              (WireHost){connection, write_bytes, set_reading, finish, cut});

    int status = uv_accept(listener, &connection->stream);
    if (status < 0) {
        cut(connection, uv_strerror(status));
    } else if (connections->all.count > connections->limit) {
        turn_away(connection);
    } else {
        log_line(LOG_DEBUG, "connection %" PRIu64 " opened", connection->number);
        if (tcp) tune_tcp(connection);
        set_reading(connection, true);
    }
}

// Keep-alive sleeps while data is in flight, and retransmission would go on for a quarter of an
// hour. A peer that is merely not reading has acknowledged all that was sent, and is left alone.
static bool has_vanished(const Connection *connection) {
    struct tcp_info info;
    uv_os_fd_t socket = -1;
    return connection->handle.type == UV_TCP && uv_fileno(&connection->handle, &socket) == 0 &&
           getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
           info.tcpi_unacked && info.tcpi_retransmits > 2 && info.tcpi_last_ack_recv > DEAD_MS;
}

void connections_pass_second(Connections *connections) {
    uint64_t second = ++connections->second;
    vector_each (each, &connections->all) {
        Connection *connection = *each;
        if (uv_is_closing(&connection->handle)) continue;
        if (connection->finishing) {
            if (++connection->farewell_seconds > FAREWELL_SECONDS) cut(connection, "it is done");
        } else if ((second + connection->number) % 16 == 0 && has_vanished(connection)) {
            cut(connection, "the peer has vanished");
        } else {
            wire_pass_second(&connection->wire);
        }
    }
}

void connections_close_all(Connections *connections) {
    vector_each (connection, &connections->all) {
        wire_say_goodbye(&(*connection)->wire);
        cut(*connection, "the daemon is stopping");
    }
}
