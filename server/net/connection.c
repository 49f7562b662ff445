#include "server/net/connection.h"

#include <inttypes.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "core/base/buffer.h"
#include "server/base/log.h"
#include "server/net/listen.h"

enum {
    FAREWELL_SECONDS = 5, // For the peer to close, once it has been sent everything.
    DEAD_SECONDS = 60,    // For it to take anything, before that.
    LAST_CALL_MS = 100,   // For all peers to close, when the daemon stops.
    MAX_SURPLUS = 1024,   // Connections that wait to be told of the limit. Further ones just close.
};

struct Connection {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    };
    uv_timer_t alarm;
    unsigned closed_handles; // Of those two.
    Address peer;
    Connections *owner;
    size_t place;
    uint64_t number;
    void *handled;        // What the handler opened.
    size_t queued_writes; // With libuv.
    bool reading, is_surplus;
    // As of the last second: the bytes that have left for the peer, and those that wait for it.
    uint64_t sent_bytes, waiting_bytes;
    unsigned stalled_seconds; // For how long bytes have waited, and none have left.
    // Closing with unread input would reset the connection and could lose the last reply. So the
    // sending side is shut, and input is dropped until the peer closes too, or for a few seconds.
    bool output_ended, shut, peer_ended;
    const char *finish_reason; // NULL until it is finishing.
    unsigned farewell_seconds;
    uv_shutdown_t shutdown;

    // All of the above is the loop's. Lock this before its owner's.
    Mutex mutex;
    uv_os_fd_t descriptor; // Negative once nothing more may be written.
    bool is_congested;     // Until all is written, bytes go to `overflow`, to keep their order.
    Buffer overflow;       // Not yet with libuv.
    uint64_t written_bytes;
};

typedef struct Write {
    uv_write_t request;
    Buffer bytes;
} Write;

static void on_closed(uv_handle_t *handle) {
    Connection *connection = handle->data;
    if (++connection->closed_handles < 2) return;
    Connections *owner = connection->owner;
    Connection *last = vector_pop(&owner->all);
    owner->all.items[last->place = connection->place] = last;
    owner->surplus_count -= connection->is_surplus;
    owner->handler->close(connection->handled);
    mutex_lock(&owner->mutex);
    vector_remove(&owner->congested, connection);
    mutex_unlock(&owner->mutex);
    buffer_free(&connection->overflow);
    free(connection);
}

static void cut(void *self, const char *reason) {
    Connection *connection = self;
    if (uv_is_closing(&connection->handle)) return;
    log_line(LOG_DEBUG, "connection %" PRIu64 " closed: %s", connection->number, reason);
    // The system may give the descriptor to another connection as soon as it is closed.
    mutex_lock(&connection->mutex);
    connection->descriptor = -1;
    mutex_unlock(&connection->mutex);
    uv_close(&connection->handle, on_closed);
    uv_close((uv_handle_t *)&connection->alarm, on_closed);
}

// A failure is left for the loop to meet again, and to act on.
static bool write_bytes(void *self, const char *bytes, size_t size) {
    Connection *connection = self;
    Connections *owner = connection->owner;
    mutex_lock(&connection->mutex);
    bool is_open = connection->descriptor >= 0;
    ssize_t sent = is_open && !connection->is_congested
                       ? send(connection->descriptor, bytes, size, MSG_NOSIGNAL)
                       : 0;
    size_t written = sent > 0 ? (size_t)sent : 0;
    if (is_open) connection->written_bytes += size;
    if (is_open && written < size) {
        bool is_listed = connection->overflow.size > 0;
        connection->is_congested = true;
        buffer_append(&connection->overflow, bytes + written, size - written);
        mutex_lock(&owner->mutex);
        if (!is_listed) vector_push(&owner->congested, connection);
        mutex_unlock(&owner->mutex);
        uv_async_send(&owner->wakeup);
    }
    mutex_unlock(&connection->mutex);
    return written == size || !is_open;
}

static void on_written(uv_write_t *request, int status) {
    Connection *connection = request->handle->data;
    buffer_free(&((Write *)request)->bytes);
    free(request);
    if (status < 0) cut(connection, uv_strerror(status));
    if (--connection->queued_writes || uv_is_closing(&connection->handle)) return;
    mutex_lock(&connection->mutex);
    bool is_drained = !connection->overflow.size;
    connection->is_congested = !is_drained;
    mutex_unlock(&connection->mutex);
    if (is_drained) connection->owner->handler->drained(connection->handled);
}

static void write_overflow(Connection *connection) {
    mutex_lock(&connection->mutex);
    Buffer bytes = connection->overflow;
    connection->overflow = (Buffer){0};
    mutex_unlock(&connection->mutex);
    if (!bytes.size) return;
    Write *write = memory_duplicate(&(Write){.bytes = bytes}, sizeof *write);
    int status = uv_write(&write->request, &connection->stream,
                          &(uv_buf_t){bytes.bytes, bytes.size}, 1, on_written);
    connection->queued_writes += status == 0;
    if (status == 0) return;
    buffer_free(&write->bytes);
    free(write);
    cut(connection, uv_strerror(status));
}

static void on_wakeup(uv_async_t *wakeup) {
    Connections *owner = wakeup->data;
    mutex_lock(&owner->mutex);
    __typeof__(owner->congested) congested = owner->congested;
    memset(&owner->congested, 0, sizeof congested);
    mutex_unlock(&owner->mutex);
    vector_each (connection, &congested) write_overflow(*connection);
    vector_free(&congested);
}

void connections_start(Connections *connections, uv_loop_t *loop) {
    uv_async_init(loop, &connections->wakeup, on_wakeup);
    connections->wakeup.data = connections;
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    *buffer = (uv_buf_t){((Connection *)handle->data)->owner->read_buffer, READ_BYTES};
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    Connection *connection = stream->data;
    if (size > 0) {
        connection->owner->handler->receive(connection->handled, buffer->base, (size_t)size);
    } else if (size == UV_EOF && !(connection->shut && connection->finish_reason)) {
        connection->peer_ended = true;
        connection->reading = false;
        connection->owner->handler->end(connection->handled);
    } else if (size < 0) {
        cut(connection, size == UV_EOF ? connection->finish_reason : uv_strerror((int)size));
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

static void close_if_finished(Connection *connection) {
    if (connection->finish_reason && connection->shut && connection->peer_ended)
        cut(connection, connection->finish_reason);
}

static void on_shut(uv_shutdown_t *request, int status) {
    Connection *connection = request->handle->data;
    connection->shut = true;
    if (status < 0) cut(connection, uv_strerror(status));
    close_if_finished(connection);
}

static void end_output(void *self, const char *bytes, size_t size) {
    Connection *connection = self;
    if (connection->output_ended || uv_is_closing(&connection->handle)) return;
    connection->output_ended = true;
    mutex_lock(&connection->mutex);
    connection->descriptor = -1;
    connection->written_bytes += size;
    buffer_append(&connection->overflow, bytes, size);
    mutex_unlock(&connection->mutex);
    write_overflow(connection);
    int status = uv_shutdown(&connection->shutdown, &connection->stream, on_shut);
    if (status < 0) cut(connection, uv_strerror(status));
}

static void finish(void *self, const char *reason) {
    Connection *connection = self;
    if (connection->finish_reason) return;
    connection->finish_reason = reason;
    end_output(connection, "", 0);
    set_reading(connection, !connection->peer_ended);
    close_if_finished(connection);
}

static void on_alarm(uv_timer_t *alarm) {
    Connection *connection = alarm->data;
    connection->owner->handler->alarm(connection->handled);
}

// libuv counts whole milliseconds from the start of the loop's round, so it may ring a little
// early.
static void set_alarm(void *self, uint64_t delay_ns) {
    uv_timer_start(&((Connection *)self)->alarm, on_alarm, delay_ns / 1000000 + 1, 0);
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

void connections_accept(Connections *connections, uv_stream_t *listener) {
    Connection *connection = memory_zeroed(1, sizeof *connection);
    bool tcp = listener->type == UV_TCP;
    if (tcp) uv_tcp_init(listener->loop, &connection->tcp);
    if (!tcp) uv_pipe_init(listener->loop, &connection->pipe, 0);
    uv_timer_init(listener->loop, &connection->alarm);
    connection->handle.data = connection->alarm.data = connection;
    connection->owner = connections;
    connection->place = connections->all.count;
    connection->number = ++connections->last_number;
    vector_push(&connections->all, connection);
    connection->descriptor = -1;
    connection->is_surplus =
        connections->all.count - connections->surplus_count + *connections->lingering >
        connections->limit;
    connections->surplus_count += connection->is_surplus;
    int status = uv_accept(listener, &connection->stream);
    connection->peer = tcp ? peer_address(&connection->tcp) : (Address){"unix"};
    connection->handled = connections->handler->open(
        connections->context,
        (Socket){connection, write_bytes, set_reading, end_output, finish, cut, set_alarm,
                 connection->peer.text, connection->is_surplus});
    if (status == 0) status = uv_fileno(&connection->handle, &connection->descriptor);
    if (status < 0) {
        cut(connection, uv_strerror(status));
    } else if (connection->is_surplus && connections->surplus_count > MAX_SURPLUS) {
        cut(connection, "there are too many");
    } else {
        log_line(LOG_DEBUG, "connection %" PRIu64 " opened from %s", connection->number,
                 connection->peer.text);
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
           info.tcpi_unacked && info.tcpi_retransmits > 2 &&
           info.tcpi_last_ack_recv > DEAD_SECONDS * 1000;
}

// Whether bytes that were waiting at the last call have left since. The kernel is asked too, since
// it holds megabytes, and takes more from libuv only when much of that has gone.
static bool measure_draining(Connection *connection) {
    mutex_lock(&connection->mutex);
    uint64_t written = connection->written_bytes, waiting = connection->overflow.size;
    mutex_unlock(&connection->mutex);
    int in_kernel = 0;
    uv_os_fd_t socket = -1;
    if (written != connection->sent_bytes && uv_fileno(&connection->handle, &socket) == 0)
        ioctl(socket, connection->handle.type == UV_TCP ? SIOCOUTQNSD : SIOCOUTQ, &in_kernel);
    waiting += uv_stream_get_write_queue_size(&connection->stream) + (uint64_t)in_kernel;

    uint64_t sent = written - MIN(written, waiting);
    bool is_draining = connection->waiting_bytes && sent > connection->sent_bytes;
    connection->stalled_seconds = waiting && !is_draining ? connection->stalled_seconds + 1 : 0;
    connection->sent_bytes = sent;
    connection->waiting_bytes = waiting;
    return is_draining;
}

static void pass_second(Connection *connection, uint64_t second) {
    bool is_draining = measure_draining(connection);
    if (connection->output_ended && connection->stalled_seconds > DEAD_SECONDS) {
        cut(connection, "it does not read its last bytes");
    } else if (connection->finish_reason) {
        connection->farewell_seconds += !connection->waiting_bytes;
        if (connection->farewell_seconds > FAREWELL_SECONDS)
            cut(connection, connection->finish_reason);
    } else if ((second + connection->number) % 16 == 0 && has_vanished(connection)) {
        cut(connection, "the peer has vanished");
    } else {
        connection->owner->handler->pass_second(connection->handled, is_draining);
    }
}

void connections_pass_second(Connections *connections) {
    connections->second++;
    vector_each (connection, &connections->all) {
        if (!uv_is_closing(&(*connection)->handle)) pass_second(*connection, connections->second);
    }
}

// Drops their input until all have closed, or the time is up.
static void await_peers(struct pollfd *peers, size_t count, char buffer[READ_BYTES]) {
    uint64_t now_ms = uv_hrtime() / 1000000, deadline_ms = now_ms + LAST_CALL_MS;
    for (; count && now_ms < deadline_ms; now_ms = uv_hrtime() / 1000000) {
        if (poll(peers, count, (int)(deadline_ms - now_ms)) <= 0) continue;
        for (size_t index = count; index--;) {
            if (peers[index].revents && recv(peers[index].fd, buffer, READ_BYTES, 0) <= 0)
                peers[index] = peers[--count];
        }
    }
}

// Input to a closed socket resets it, and a peer whose write fails may never read its goodbye.
void connections_close_all(Connections *connections) {
    VECTOR(struct pollfd) peers = {0};
    vector_each (connection, &connections->all) {
        connections->handler->say_goodbye((*connection)->handled);
        struct pollfd peer = {.events = POLLIN};
        if (uv_fileno(&(*connection)->handle, &peer.fd) == 0 && shutdown(peer.fd, SHUT_WR) == 0)
            vector_push(&peers, peer);
    }
    await_peers(peers.items, peers.count, connections->read_buffer);
    vector_free(&peers);
    vector_each (connection, &connections->all) cut(*connection, "the daemon is stopping");
}

void connections_free(Connections *connections) {
    vector_free(&connections->all);
    vector_free(&connections->congested);
}
