// A connection's bytes: lines, HTTP or WebSocket. The first byte sets how the rest is cut into
// reads and whether the socket is ever full; with its top bit set, a WebSocket is opened first.
#include "server/transport/transport.h"
#include "tests/fuzz/stage.h"

typedef struct FakeSocket {
    bool reading, closed, tight, full;
} FakeSocket;

static bool take_output(void *self, const char *bytes, size_t size) {
    FakeSocket *socket = self;
    if (size && !bytes) abort();
    socket->full = socket->tight;
    return !socket->full;
}

static void set_reading(void *self, bool reading) {
    ((FakeSocket *)self)->reading = reading;
}

static void finish(void *self) {
    ((FakeSocket *)self)->closed = true;
}

static void cut(void *self, const char *reason) {
    (void)reason;
    finish(self);
}

static void turn(Rig *rig, void *transport, FakeSocket *socket) {
    for (size_t round = 0; round < 4; round++) {
        stage_work(rig);
        if (!socket->full) continue;
        socket->full = false;
        TRANSPORT_HANDLER.drained(transport);
    }
}

static void feed(Rig *rig, void *transport, FakeSocket *socket, const void *bytes, size_t size) {
    char *copy = memory_text(bytes, size);
    if (socket->reading && !socket->closed) TRANSPORT_HANDLER.receive(transport, copy, size);
    free(copy);
    turn(rig, transport, socket);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char handshake[] = "GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n"
                                    "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                                    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    if (!size) return 0;
    Peer peer;
    Rig *rig = stage_open(&peer);
    Site site = {rig->hub, &(Names){0}, true};
    FakeSocket socket = {.reading = true, .tight = data[0] & 0x40};
    void *transport =
        TRANSPORT_HANDLER.open(&site, (Socket){&socket, take_output, set_reading, finish, cut});
    if (data[0] & 0x80) feed(rig, transport, &socket, handshake, sizeof handshake - 1);
    size_t stride = (size_t)1 << data[0] % 13;
    for (size_t at = 1; at < size; at += stride) {
        feed(rig, transport, &socket, data + at, MIN(stride, size - at));
    }
    if (!socket.closed) TRANSPORT_HANDLER.pass_second(transport);
    if (!socket.closed) TRANSPORT_HANDLER.end(transport);
    turn(rig, transport, &socket);
    TRANSPORT_HANDLER.close(transport);
    stage_close(rig, &peer);
    return 0;
}
