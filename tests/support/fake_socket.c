#include "tests/support/fake_socket.h"

static bool take_output(void *self, const char *bytes, size_t size) {
    FakeSocket *socket = self;
    if (socket->has_ended_output) return true;
    buffer_append(&socket->output, bytes, size);
    socket->is_full = socket->is_tight;
    return !socket->is_full;
}

static void set_reading(void *self, bool reading) {
    ((FakeSocket *)self)->is_reading = reading;
}

static void end_output(void *self, const char *bytes, size_t size) {
    take_output(self, bytes, size);
    ((FakeSocket *)self)->has_ended_output = true;
}

static void close_socket(void *self, const char *reason) {
    (void)reason;
    FakeSocket *socket = self;
    socket->has_ended_output = socket->is_closed = true;
}

static void set_alarm(void *self, uint64_t delay_ns) {
    FakeSocket *socket = self;
    socket->alarm_ns = socket->rig->now_ns + delay_ns;
}

void fake_socket_open(FakeSocket *socket, Rig *rig, Site *site) {
    *socket = (FakeSocket){rig, .is_reading = true, .alarm_ns = NEVER};
    socket->transport =
        TRANSPORT_HANDLER.open(site, (Socket){socket, take_output, set_reading, end_output,
                                              close_socket, close_socket, set_alarm, "fake"});
}

void fake_socket_free(FakeSocket *socket) {
    TRANSPORT_HANDLER.close(socket->transport);
    buffer_free(&socket->output);
}

void fake_socket_feed(FakeSocket *socket, const void *bytes, size_t size) {
    char *copy = memory_text(bytes, size);
    if (socket->is_reading && !socket->is_closed)
        TRANSPORT_HANDLER.receive(socket->transport, copy, size);
    free(copy);
}

void fake_socket_drain(FakeSocket *socket) {
    if (!socket->is_full) return;
    socket->is_full = false;
    TRANSPORT_HANDLER.drained(socket->transport);
}

void fake_socket_pass_second(FakeSocket *socket, bool is_draining) {
    uint64_t end_ns = socket->rig->now_ns + SECOND_NS;
    while (socket->alarm_ns <= end_ns && !socket->is_closed) {
        socket->rig->now_ns = MAX(socket->rig->now_ns, socket->alarm_ns);
        socket->alarm_ns = NEVER;
        TRANSPORT_HANDLER.alarm(socket->transport);
    }
    socket->rig->now_ns = end_ns;
    if (!socket->is_closed) TRANSPORT_HANDLER.pass_second(socket->transport, is_draining);
}
