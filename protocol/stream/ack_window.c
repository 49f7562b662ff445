#include "protocol/stream/ack_window.h"

#include "protocol/access/limits.h"

enum { LEAST_AUTO_WINDOW = 4 };
#define LONGEST_ROUND_TRIP_NS SECOND_NS
// After this long with only slower round trips, the link itself may have become longer.
#define MEASURE_AGAIN_NS (10 * SECOND_NS)

bool ack_window_is_open(const AckWindow *window) {
    size_t size = window->size;
    if (size == AUTO_WINDOW)
        size = window->is_draining ? 1 : MAX(window->fitting_size, LEAST_AUTO_WINDOW);
    return !size || window->frames.count < size;
}

void ack_window_add(AckWindow *window, uint64_t fingerprint, uint64_t now_ns) {
    vector_push(&window->frames,
                (SentFrame){fingerprint, now_ns, window->taken_count, !window->frames.count});
    window->is_draining = false;
}

static void measure(AckWindow *window, SentFrame frame, uint64_t now_ns) {
    uint64_t took_ns = MAX(now_ns - frame.sent_ns, 1);
    if (frame.was_alone || took_ns < window->round_trip_ns || !window->round_trip_ns)
        window->round_trip_ns = MIN(took_ns, LONGEST_ROUND_TRIP_NS);
    if (frame.was_alone || took_ns <= window->round_trip_ns * 3 / 2) window->confirmed_ns = now_ns;
    window->is_draining = now_ns - window->confirmed_ns > MEASURE_AGAIN_NS;
    uint64_t taken = window->taken_count - frame.taken_count;
    window->fitting_size = MIN(2 * taken * window->round_trip_ns / took_ns, MAX_WINDOW);
}

bool ack_window_acknowledge(AckWindow *window, uint64_t fingerprint, uint64_t now_ns) {
    size_t count = window->frames.count;
    while (count && window->frames.items[count - 1].fingerprint != fingerprint) count--;
    if (!count) return false;
    window->taken_count += count;
    if (window->size == AUTO_WINDOW) measure(window, window->frames.items[count - 1], now_ns);
    vector_erase(&window->frames, 0, count);
    return true;
}

void ack_window_free(AckWindow *window) {
    vector_free(&window->frames);
}
