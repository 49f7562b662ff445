#include "server/daemon/platform.h"

#include <openssl/rand.h>
#include <uv.h>

#include "server/base/log.h"

static uint64_t read_clock(void *self) {
    (void)self;
    return uv_hrtime();
}

static double read_wall_time(void *self) {
    (void)self;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static uint64_t draw_random(void *self) {
    (void)self;
    uint64_t number = 0;
    if (RAND_bytes((unsigned char *)&number, sizeof number) == 1) return number;
    log_line(LOG_ERROR, "the system gives no random numbers");
    abort();
}

static void warn(void *self, const char *message) {
    (void)self;
    log_line(LOG_WARN, "%s", message);
}

Platform system_platform(void *self, void (*wake_loop)(void *self)) {
    return (Platform){self, read_clock, read_wall_time, draw_random, warn, wake_loop};
}
