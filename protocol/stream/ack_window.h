// A stream's frames that are not acknowledged yet, and whether it may be sent another.
//
// An automatic window holds twice the frames that the client takes in the link's shortest round
// trip, much as TCP's BBR does. So a long link gets every frame, and a slow link or client still
// gets only a few at a time.
#pragma once

#include <stdbool.h>

#include "core/base/vector.h"

enum { MAX_WINDOW = 1024, AUTO_WINDOW = MAX_WINDOW + 1 };

typedef struct SentFrame {
    uint64_t fingerprint;          // Of its cursor.
    uint64_t sent_ns, taken_count; // The window's count then.
    bool was_alone;                // So its round trip had no time in a queue.
} SentFrame;

// Start with only `size` set: up to MAX_WINDOW frames, AUTO_WINDOW, or zero for no window at all.
typedef struct AckWindow {
    size_t size;
    VECTOR(SentFrame) frames;
    // The rest is for an automatic one.
    size_t fitting_size;
    uint64_t taken_count;                 // Of frames acknowledged.
    uint64_t round_trip_ns, confirmed_ns; // And when a frame last took about that long.
    bool is_draining;                     // To send a frame alone, and measure again.
} AckWindow;

bool ack_window_is_open(const AckWindow *window);
void ack_window_add(AckWindow *window, uint64_t fingerprint, uint64_t now_ns);
// Takes out that frame and all before it. False if it has none such.
bool ack_window_acknowledge(AckWindow *window, uint64_t fingerprint, uint64_t now_ns);
void ack_window_free(AckWindow *window);
