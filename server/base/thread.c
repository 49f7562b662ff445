#include "server/base/thread.h"

#include <pthread.h>
#include <unistd.h>

#include "server/base/log.h"

enum { STACK_BYTES = 8 << 20 }; // What modules and scripts would have on the main thread.

void thread_start(Thread *thread, const char *name, void (*run)(void *argument), void *argument) {
    uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, STACK_BYTES};
    int status = uv_thread_create_ex(&thread->id, &options, run, argument);
    if (status < 0) {
        log_line(LOG_ERROR, "cannot start a thread: %s; lower --threads", uv_strerror(status));
        _exit(EXIT_FAILURE); // Others are running, and the store takes this as any crash.
    }
    pthread_setname_np(thread->id, name);
    thread->is_running = true;
}

void thread_join(Thread *thread) {
    if (thread->is_running) uv_thread_join(&thread->id);
    thread->is_running = false;
}

void bell_init(Bell *bell) {
    sem_init(&bell->rings, 0, 0);
}

void bell_ring(Bell *bell) {
    sem_post(&bell->rings);
}

void bell_wait(Bell *bell, uint64_t until_ns) {
    struct timespec until = {(time_t)(until_ns / 1000000000), (long)(until_ns % 1000000000)};
    until_ns == UINT64_MAX ? sem_wait(&bell->rings)
                           : sem_clockwait(&bell->rings, CLOCK_MONOTONIC, &until);
    while (sem_trywait(&bell->rings) == 0) {
    }
}
