// WebSocket, on wslay: it checks and unmasks what comes in, and answers pings and closes. Messages
// going out only need a header, which is put on here, to keep one write for each turn.
#include <wslay/wslay.h>

#include "protocol/world/scratch.h"
#include "server/transport/transport.h"

enum { KEEP_BYTES = 4096, KEEP_SCRATCH_BYTES = 1 << 20, MAX_UNREAD_CONTROL_BYTES = 64 << 10 };

struct WebSocket {
    wslay_event_context_ptr context;
    const char *unread; // For wslay, which pulls its input.
    size_t unread_size;
    bool in_control_frame, oversized;
    // wslay reads ahead, so a few whole messages may wait here, and then the start of another.
    Buffer messages;
    VECTOR(size_t) ends;
    Buffer control_frames; // From wslay, to be written.
    size_t unread_control_bytes;
};

static size_t unfinished_size(const WebSocket *socket) {
    return socket->messages.size - (socket->ends.count ? vector_last(&socket->ends) : 0);
}

static ssize_t on_pull(wslay_event_context_ptr context, uint8_t *to, size_t room, int flags,
                       void *self) {
    (void)flags;
    WebSocket *socket = ((Transport *)self)->websocket;
    size_t size = socket->ends.count || socket->oversized ? 0 : MIN(room, socket->unread_size);
    if (!size) {
        wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(to, socket->unread, size);
    socket->unread += size;
    socket->unread_size -= size;
    return (ssize_t)size;
}

static ssize_t on_push(wslay_event_context_ptr context, const uint8_t *bytes, size_t size,
                       int flags, void *self) {
    (void)context;
    (void)flags;
    buffer_append(&((Transport *)self)->websocket->control_frames, bytes, size);
    return (ssize_t)size;
}

static void on_frame(wslay_event_context_ptr context,
                     const struct wslay_event_on_frame_recv_start_arg *frame, void *self) {
    (void)context;
    ((Transport *)self)->websocket->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
}

static void on_chunk(wslay_event_context_ptr context,
                     const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *self) {
    (void)context;
    const Transport *transport = self;
    WebSocket *socket = transport->websocket;
    if (socket->in_control_frame || socket->oversized) return;
    socket->oversized =
        unfinished_size(socket) + chunk->data_length > session_message_limit(transport->session);
    if (!socket->oversized) buffer_append(&socket->messages, chunk->data, chunk->data_length);
}

static void on_message(wslay_event_context_ptr context,
                       const struct wslay_event_on_msg_recv_arg *message, void *self) {
    (void)context;
    WebSocket *socket = ((Transport *)self)->websocket;
    if (wslay_is_ctrl_frame(message->opcode) || socket->oversized) return;
    vector_push(&socket->ends, socket->messages.size);
}

void websocket_start(Transport *transport) {
    static const struct wslay_event_callbacks callbacks = {.recv_callback = on_pull,
                                                           .send_callback = on_push,
                                                           .on_frame_recv_start_callback = on_frame,
                                                           .on_frame_recv_chunk_callback = on_chunk,
                                                           .on_msg_recv_callback = on_message};
    transport->kind = TRANSPORT_WEBSOCKET;
    transport->websocket = memory_zeroed(1, sizeof(WebSocket));
    if (wslay_event_context_server_init(&transport->websocket->context, &callbacks, transport) !=
        0) {
        memory_exhausted(sizeof(WebSocket));
    }
    wslay_event_config_set_no_buffering(transport->websocket->context, 1);
}

void websocket_free(WebSocket *socket) {
    if (!socket) return;
    wslay_event_context_free(socket->context);
    buffer_free(&socket->messages);
    buffer_free(&socket->control_frames);
    vector_free(&socket->ends);
    free(socket);
}

static void send_control_frames(Transport *transport) {
    WebSocket *socket = transport->websocket;
    Buffer *frames = &socket->control_frames;
    frames->size = 0;
    wslay_event_send(socket->context);
    if (!frames->size) return;
    bool taken = transport_write(transport, frames->bytes, frames->size);
    socket->unread_control_bytes = taken ? 0 : socket->unread_control_bytes + frames->size;
    if (socket->unread_control_bytes > MAX_UNREAD_CONTROL_BYTES) {
        transport->socket.cut(transport->socket.self,
                              "it sends pings, and does not read the pongs");
    }
}

// False if some are left, since the session is not ready.
static bool deliver(Transport *transport) {
    WebSocket *socket = transport->websocket;
    size_t count = 0, start = 0;
    for (; count < socket->ends.count && session_is_ready(transport->session); count++) {
        size_t end = socket->ends.items[count];
        session_receive(transport->session, buffer_string(&socket->messages) + start, end - start);
        start = end;
    }
    if (count) {
        vector_erase(&socket->ends, 0, count);
        vector_each (end, &socket->ends) *end -= start;
        buffer_splice(&socket->messages, 0, start, NULL, 0);
        if (!socket->messages.size) buffer_reset(&socket->messages, KEEP_BYTES);
    }
    return !socket->ends.count;
}

size_t websocket_consume(Transport *transport, const char *bytes, size_t size) {
    WebSocket *socket = transport->websocket;
    socket->unread = bytes;
    socket->unread_size = size;
    while (!transport->closing) {
        if (!deliver(transport)) {
            transport_wait(transport, AWAIT_READY);
        } else if (socket->oversized) {
            transport_refuse_oversized(transport);
        } else if (!wslay_event_want_read(socket->context)) {
            // wslay has queued its close frame, which goes after the last reply.
            transport_close_when_done(transport);
        } else if (socket->unread_size) {
            if (wslay_event_recv(socket->context) != 0) wslay_event_shutdown_read(socket->context);
            if (wslay_event_want_read(socket->context)) send_control_frames(transport);
            continue;
        }
        break;
    }
    return size - socket->unread_size;
}

static void put_header(Buffer *out, size_t size) {
    size_t extra = size < 126 ? 0 : size <= UINT16_MAX ? 2 : 8;
    buffer_char(out, (char)(0x80 | WSLAY_TEXT_FRAME));
    buffer_char(out, (char)(extra == 0 ? size : extra == 2 ? 126 : 127));
    while (extra--) buffer_char(out, (char)(size >> 8 * extra));
}

bool websocket_send(Transport *transport, const char *bytes, size_t size) {
    Buffer *frames = &scratch.framed;
    frames->size = 0;
    for (const char *end = bytes + size; bytes < end;) {
        size_t length = (size_t)((const char *)memchr(bytes, '\n', (size_t)(end - bytes)) - bytes);
        put_header(frames, length);
        buffer_append(frames, bytes, length);
        bytes += length + 1;
    }
    bool taken = transport->socket.write(transport->socket.self, frames->bytes, frames->size);
    buffer_reset(frames, KEEP_SCRATCH_BYTES);
    return taken;
}

void websocket_ping(Transport *transport) {
    wslay_event_queue_msg(transport->websocket->context, &(struct wslay_event_msg){WSLAY_PING});
    send_control_frames(transport);
}

void websocket_close(Transport *transport, uint16_t code) {
    WebSocket *socket = transport->websocket;
    wslay_event_queue_close(socket->context, socket->oversized ? CLOSE_TOO_BIG : code, NULL, 0);
    send_control_frames(transport);
}
