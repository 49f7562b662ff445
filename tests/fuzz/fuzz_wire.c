// A connection's bytes: lines, HTTP or WebSocket. The first byte sets how the rest is cut into
// reads and whether the socket is ever full; with its top bit set, a WebSocket is opened first.
#include "server/transport/wire.h"
#include "tests/fuzz/stage.h"

typedef struct Socket {
    bool reading, closed, tight, full;
} Socket;

static bool take(void *self, const char *bytes, size_t size) {
    Socket *socket = self;
    if (size && !bytes) abort();
    socket->full = socket->tight;
    return !socket->full;
}

static void set_reading(void *self, bool reading) {
    ((Socket *)self)->reading = reading;
}

static void finish(void *self) {
    ((Socket *)self)->closed = true;
}

static void cut(void *self, const char *reason) {
    (void)reason;
    finish(self);
}

static void turn(Rig *rig, Wire *wire, Socket *socket) {
    for (size_t round = 0; round < 4; round++) {
        rig_commit(rig, NULL);
        hub_work(rig->hub);
        if (!socket->full) continue;
        socket->full = false;
        wire_drained(wire);
    }
}

static void feed(Rig *rig, Wire *wire, Socket *socket, const void *bytes, size_t size) {
    char *copy = memory_text(bytes, size);
    if (socket->reading && !socket->closed) wire_receive(wire, copy, size);
    free(copy);
    turn(rig, wire, socket);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char handshake[] = "GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n"
                                    "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                                    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    if (!size) return 0;
    Peer peer;
    Rig *rig = stage_open(&peer);
    Site site = {rig->hub, &(Names){0}, true};
    Socket socket = {.reading = true, .tight = data[0] & 0x40};
    Wire wire;
    wire_init(&wire, &site, (WireHost){&socket, take, set_reading, finish, cut});
    if (data[0] & 0x80) feed(rig, &wire, &socket, handshake, sizeof handshake - 1);
    size_t stride = (size_t)1 << data[0] % 13;
    for (size_t at = 1; at < size; at += stride) {
        feed(rig, &wire, &socket, data + at, MIN(stride, size - at));
    }
    if (!socket.closed) wire_pass_second(&wire);
    if (!socket.closed) wire_end(&wire);
    turn(rig, &wire, &socket);
    wire_free(&wire);
    buffer_free(&site.scratch);
    stage_close(rig, &peer);
    return 0;
}
