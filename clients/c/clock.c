#include "clients/c/clock.h"

#include <sys/param.h>
#include <time.h>

static int64_t now_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

int64_t now_ms(void) {
    return now_us() / 1000;
}

int64_t next_attempt_ms(int *backoff_ms) {
    *backoff_ms = MIN(MAX(*backoff_ms * 2, MIN_BACKOFF_MS), MAX_BACKOFF_MS);
    // The clock's last digits keep the clients of one daemon from all coming back at once.
    return now_ms() + *backoff_ms / 2 + now_us() % (*backoff_ms / 2);
}
