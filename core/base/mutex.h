// A mutex that needs no set-up: on Linux, all zeros is an unlocked one.
#pragma once

#include <pthread.h>

typedef pthread_mutex_t Mutex;

static inline void mutex_lock(Mutex *mutex) {
    pthread_mutex_lock(mutex);
}

static inline void mutex_unlock(Mutex *mutex) {
    pthread_mutex_unlock(mutex);
}
