// Threads, and a way for one to sleep until it is needed.
#pragma once

#include <semaphore.h>
#include <stdbool.h>
#include <uv.h>

// All zeros is one that does not run.
typedef struct Thread {
    uv_thread_t id;
    bool is_running;
} Thread;

// `name` shows in ps, top and debuggers. If the system refuses, the process says so and exits.
void thread_start(Thread *thread, const char *name, void (*run)(void *argument), void *argument);
// Fine for one that does not run.
void thread_join(Thread *thread);

// One thread waits for it, and any may ring it. A ring that nobody was waiting for is kept.
typedef struct Bell {
    sem_t rings;
} Bell;

void bell_init(Bell *bell);
void bell_ring(Bell *bell);
// Until a ring, or that time of uv_hrtime, which may be UINT64_MAX. It may also return early.
void bell_wait(Bell *bell, uint64_t until_ns);
