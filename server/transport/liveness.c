// The one rule of liveness: a link is dead when no bytes have arrived for its timeout. Heartbeats
// and pings see to it that bytes do arrive, at both ends of a link that is alive.
#include "server/transport/transport.h"

#define WEBSOCKET_TIMEOUT_NS (60 * SECOND_NS)

enum { CHECKS_PER_TIMEOUT = 3 };

static uint64_t timeout_ns(const Transport *transport) {
    uint64_t asked_ns = transport->liveness.timeout_ns;
    return asked_ns || !transport->websocket ? asked_ns : WEBSOCKET_TIMEOUT_NS;
}

static void set_alarm(Transport *transport, uint64_t now_ns, uint64_t delay_ns) {
    transport->liveness.alarm_ns = now_ns + delay_ns;
    transport->socket.set_alarm(transport->socket.self, delay_ns);
}

void liveness_note_life(Transport *transport) {
    transport->liveness.heard_ns = transport_now_ns(transport);
}

void liveness_start(void *self, Keepalive asked) {
    Transport *transport = self;
    transport->liveness.interval_ns = asked.interval_ns;
    transport->liveness.timeout_ns = asked.timeout_ns;
    transport->piece_bytes = asked.piece_bytes;
    liveness_note_life(transport);
    set_alarm(transport, transport->liveness.heard_ns, 0);
}

void liveness_check(Transport *transport) {
    Liveness *liveness = &transport->liveness;
    if (!transport->session) return;
    uint64_t now_ns = transport_now_ns(transport), timeout = timeout_ns(transport),
             delay_ns = NEVER;
    // Time in which the daemon did not read, or did not run, is not the peer's silence.
    liveness->heard_ns += now_ns - MIN(now_ns, liveness->alarm_ns);
    if (!transport->reading || liveness->heard_ns > now_ns) liveness->heard_ns = now_ns;

    uint64_t silent_ns = now_ns - liveness->heard_ns, step_ns = timeout / CHECKS_PER_TIMEOUT;
    if (timeout && silent_ns >= timeout) {
        transport_give_up(transport, END_SILENT);
        return;
    }
    if (timeout) delay_ns = MIN(step_ns - silent_ns % step_ns, timeout - silent_ns);
    if (transport->websocket && silent_ns >= step_ns && now_ns - liveness->pinged_ns >= step_ns) {
        liveness->pinged_ns = now_ns;
        websocket_ping(transport);
    }
    if (liveness->interval_ns) {
        uint64_t heartbeat_ns = session_send_heartbeat(transport->session, liveness->interval_ns);
        delay_ns = MIN(delay_ns, heartbeat_ns);
    }
    if (delay_ns != NEVER) set_alarm(transport, now_ns, delay_ns);
}
