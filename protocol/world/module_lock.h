// Keeps the code of modules that are not thread-safe to one thread at a time. All zeros is a free
// lock. Any thread may call these functions.
//
// A world puts its tick off while the lock is taken, so that it blocks no worker, and can be read.
// Worlds get it in the order in which they asked.
#pragma once

#include "core/base/mutex.h"
#include "core/base/vector.h"
#include "protocol/world/scheduler.h"

typedef struct ModuleLock {
    Mutex code;    // Held while that code runs.
    Mutex mutex;   // Guards the rest. Lock it after `code`, and before the scheduler.
    size_t takers; // The thread that holds `code`, and those that block on it.
    Actor *next;   // Woken for it, with a reference. Until that has had its chance, others wait.
    VECTOR(Actor *) waiting; // Oldest first, each once and with a reference.
} ModuleLock;

// Whether it is held, or promised to another. If so, the actor is woken when it is next in line. If
// not, taking it is unlikely to block.
bool module_lock_is_taken(ModuleLock *lock, Actor *actor);

// `lock` may be NULL in the rest.

void module_lock_take(ModuleLock *lock);
void module_lock_release(ModuleLock *lock, const Actor *actor);
// For an actor that does not want it now, though it may have been woken for it.
void module_lock_pass_on(ModuleLock *lock, const Actor *actor);
