// WebSocket, on wslay: it checks and unmasks what comes in, and answers pings and closes. Messages
// going out only need a header, which is put on here, to keep one write for each turn.
#include <wslay/wslay.h>

#include "protocol/world/scratch.h"
#include "server/transport/transport.h"

// How long the answer to the peer's close frame waits for the last replies.
#define LAST_REPLIES_NS (SECOND_NS / 4)

enum {
    KEEP_BYTES = 4096,
    KEEP_SCRATCH_BYTES = 1 << 20,
    MAX_UNREAD_CONTROL_BYTES = 64 << 10,
    READ_AHEAD_BYTES = 1 << 20, // Of messages that wait for the session.
    // A proxy may hold megabytes for a slow peer. With a ping after each so many, pongs show that
    // it is getting through them.
    PING_BYTES = 256 << 10,
    HEAD_BYTES = 6, // Of a short frame from the peer.
    FINAL_BIT = 0x80,
};

struct WebSocket {
    wslay_event_context_ptr context;
    const char *unread; // For wslay, which pulls its input.
    size_t unread_size;
    bool in_control_frame;
    // Whole messages that wait for the session, and then the start of another.
    Buffer messages;
    VECTOR(size_t) ends;
    Buffer control_frames; // From wslay, to be written.
    size_t unread_control_bytes;
    size_t unpinged_bytes; // Sent since the last ping among messages. It is the sender's.
};

// Whether to read another few kilobytes.
static bool has_room(const Transport *transport) {
    const WebSocket *socket = transport->websocket;
    size_t limit = session_message_limit(transport->session);
    if (!transport->waiting) return !socket->ends.count && socket->messages.size <= limit;
    return socket->messages.size + socket->ends.count * sizeof(size_t) <
           MIN(limit, READ_AHEAD_BYTES);
}

static ssize_t on_pull(wslay_event_context_ptr context, uint8_t *to, size_t room, int flags,
                       void *self) {
    (void)flags;
    WebSocket *socket = ((Transport *)self)->websocket;
    size_t size = has_room(self) ? MIN(room, socket->unread_size) : 0;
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
    Transport *transport = self;
    bool is_control = transport->websocket->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    if (is_control || !frame->fin)
        transport->filler_bytes += HEAD_BYTES + (is_control ? frame->payload_length : 0);
}

static void on_chunk(wslay_event_context_ptr context,
                     const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *self) {
    (void)context;
    WebSocket *socket = ((Transport *)self)->websocket;
    if (!socket->in_control_frame)
        buffer_append(&socket->messages, chunk->data, chunk->data_length);
}

static void on_message(wslay_event_context_ptr context,
                       const struct wslay_event_on_msg_recv_arg *message, void *self) {
    (void)context;
    WebSocket *socket = ((Transport *)self)->websocket;
    if (!wslay_is_ctrl_frame(message->opcode)) vector_push(&socket->ends, socket->messages.size);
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
    liveness_start(transport, (Keepalive){0});
}

void websocket_free(WebSocket *socket) {
    if (!socket) return;
    wslay_event_context_free(socket->context);
    buffer_free(&socket->messages);
    buffer_free(&socket->control_frames);
    vector_free(&socket->ends);
    free(socket);
}

static const Buffer *take_control_frames(WebSocket *socket) {
    socket->control_frames.size = 0;
    wslay_event_send(socket->context);
    return &socket->control_frames;
}

static void send_control_frames(Transport *transport) {
    WebSocket *socket = transport->websocket;
    const Buffer *frames = take_control_frames(socket);
    if (!frames->size) return;
    bool taken = transport_write(transport, frames->bytes, frames->size);
    socket->unread_control_bytes = taken ? 0 : socket->unread_control_bytes + frames->size;
    if (socket->unread_control_bytes > MAX_UNREAD_CONTROL_BYTES) {
        transport->socket.cut(transport->socket.self,
                              "it sends pings, and does not read the pongs");
    }
}

// Hands the session what it takes. A message's size is judged only when its turn has come, since a
// login before it changes the limit.
static void deliver(Transport *transport) {
    WebSocket *socket = transport->websocket;
    size_t count = 0, start = 0;
    while (count < socket->ends.count || start < socket->messages.size) {
        if (!session_is_ready(transport->session)) {
            transport_wait(transport, AWAIT_READY);
            break;
        }
        bool is_whole = count < socket->ends.count;
        size_t end = is_whole ? socket->ends.items[count] : socket->messages.size;
        transport->oversized = end - start > session_message_limit(transport->session);
        if (transport->oversized || !is_whole) break;
        session_receive(transport->session, buffer_string(&socket->messages) + start, end - start);
        start = end;
        count++;
    }
    if (count) {
        vector_erase(&socket->ends, 0, count);
        vector_each (end, &socket->ends) *end -= start;
        buffer_splice(&socket->messages, 0, start, NULL, 0);
        if (!socket->messages.size) buffer_reset(&socket->messages, KEEP_BYTES);
    }
}

bool websocket_is_ending(const Transport *transport) {
    return !wslay_event_want_read(transport->websocket->context);
}

static void read_frames(Transport *transport) {
    wslay_event_context_ptr context = transport->websocket->context;
    if (wslay_event_recv(context) != 0) wslay_event_shutdown_read(context);
    if (websocket_is_ending(transport)) {
        transport->socket.set_alarm(transport->socket.self, LAST_REPLIES_NS);
    } else {
        send_control_frames(transport);
    }
}

size_t websocket_consume(Transport *transport, const char *bytes, size_t size) {
    WebSocket *socket = transport->websocket;
    socket->unread = bytes;
    socket->unread_size = size;
    while (!transport->closing) {
        if (!transport->waiting) deliver(transport);
        if (transport->oversized) {
            transport_refuse_oversized(transport);
        } else if (websocket_is_ending(transport)) {
            // What came before the close frame is still served, even once that is answered.
            if (!transport->waiting) transport_close_when_done(transport);
        } else if (socket->unread_size && has_room(transport)) {
            read_frames(transport);
            continue;
        }
        break;
    }
    return size - socket->unread_size;
}

static void put_frame(Buffer *out, uint8_t opcode, const char *bytes, size_t size) {
    size_t extra = size < 126 ? 0 : size <= UINT16_MAX ? 2 : 8;
    buffer_char(out, (char)(FINAL_BIT | opcode));
    buffer_char(out, (char)(extra == 0 ? size : extra == 2 ? 126 : 127));
    while (extra--) buffer_char(out, (char)(size >> 8 * extra));
    buffer_append(out, bytes, size);
}

// Never in fragments, which a client may not expect.
static void put_message(WebSocket *socket, Buffer *out, uint8_t opcode, const char *bytes,
                        size_t size) {
    if (socket->unpinged_bytes > PING_BYTES) {
        put_frame(out, WSLAY_PING, "", 0);
        socket->unpinged_bytes = 0;
    }
    socket->unpinged_bytes += size;
    put_frame(out, opcode, bytes, size);
}

// Only pieces keep the line's newline, which tells which of them is the last.
static void put_line(Transport *transport, Buffer *out, const char *line, size_t size) {
    WebSocket *socket = transport->websocket;
    size_t piece_bytes = transport->piece_bytes;
    if (!piece_bytes || size - 1 <= piece_bytes) {
        put_message(socket, out, WSLAY_TEXT_FRAME, line, size - 1);
        return;
    }
    for (size_t at = 0; at < size; at += piece_bytes)
        put_message(socket, out, WSLAY_BINARY_FRAME, line + at, MIN(piece_bytes, size - at));
}

bool websocket_send(Transport *transport, const char *bytes, size_t size) {
    Buffer *frames = &scratch.framed;
    frames->size = 0;
    for (const char *end = bytes + size; bytes < end;) {
        size_t length = (size_t)((const char *)memchr(bytes, '\n', (size_t)(end - bytes)) - bytes);
        put_line(transport, frames, bytes, length + 1);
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

void websocket_close(Transport *transport, uint16_t code, const char *reason) {
    WebSocket *socket = transport->websocket;
    wslay_event_queue_close(socket->context, code, (const uint8_t *)reason, strlen(reason));
    const Buffer *frames = take_control_frames(socket);
    transport->socket.end_output(transport->socket.self, frames->bytes, frames->size);
}
