// What the protocol needs of its host everywhere. Any thread may call these.
#pragma once

#include "core/base/memory.h"

typedef struct Platform {
    void *self;
    uint64_t (*clock_ns)(void *self); // Monotonic.
    double (*wall_time)(void *self);  // Seconds since 1970.
    uint64_t (*random)(void *self);
    // These two may be NULL.
    void (*warn)(void *self, const char *message);
    void (*wake_loop)(void *self); // Asks for a call of hub_work.
} Platform;

static inline uint64_t platform_now_ns(const Platform *platform) {
    return platform->clock_ns(platform->self);
}

static inline double platform_wall_time(const Platform *platform) {
    return platform->wall_time(platform->self);
}

static inline uint64_t platform_random(const Platform *platform) {
    return platform->random(platform->self);
}

static inline void platform_wake_loop(const Platform *platform) {
    if (platform->wake_loop) platform->wake_loop(platform->self);
}

PRINTF_LIKE(2) void platform_warn(const Platform *platform, const char *format, ...);
