// Totals over the whole daemon, for its metrics and for the limits that all worlds share. Any
// thread may change them, so a limit may be passed by what the other workers add at that moment.
#pragma once

#include <stdatomic.h>

#include <worldd/world.h>

enum { ERROR_KIND_COUNT = WD_UNKNOWN_TEMPLATE + 1 };

typedef struct Usage {
    atomic_size_t connections;
    atomic_size_t closed_sessions; // That still have messages to serve.
    _Atomic uint64_t requests, received_bytes, sent_bytes;
    _Atomic uint64_t errors[ERROR_KIND_COUNT];      // Replies, by status.
    atomic_size_t frame_bytes;                      // In frames that wait to be sent.
    atomic_size_t view_bytes;                       // In the views of streams...
    atomic_size_t lingering_bytes, lingering_views; // ...and of those, in views without one.
    atomic_size_t transfer_bytes;                   // In dumps and loads in parts.
    atomic_size_t replay_bytes;                     // In worlds that are rebuilt from the past...
    atomic_size_t idle_replay_bytes;                // ...and of those, in ones that give way.
    _Atomic uint64_t last_frame_round; // Numbers the rounds in which frames are made together.
} Usage;
