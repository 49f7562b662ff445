#include "protocol/world/module_lock.h"

bool module_lock_is_taken(ModuleLock *lock, Actor *actor) {
    mutex_lock(&lock->mutex);
    bool is_taken = lock->takers || (lock->next && lock->next != actor), is_listed = !is_taken;
    for (size_t place = 0; !is_listed && place < lock->waiting.count; place++)
        is_listed = lock->waiting.items[place] == actor;
    if (!is_listed) vector_push(&lock->waiting, actor_retain(actor));
    mutex_unlock(&lock->mutex);
    return is_taken;
}

void module_lock_take(ModuleLock *lock) {
    if (!lock) return;
    mutex_lock(&lock->mutex);
    lock->takers++;
    mutex_unlock(&lock->mutex);
    mutex_lock(&lock->code);
}

// It is called in the turn of `actor`, so the reference that it drops is not the last.
static void pass_on_and_unlock(ModuleLock *lock, const Actor *actor) {
    if (lock->next == actor) {
        actor_release(lock->next);
        lock->next = NULL;
    }
    if (!lock->takers && !lock->next && lock->waiting.count) {
        lock->next = lock->waiting.items[0];
        vector_erase(&lock->waiting, 0, 1);
        if (!lock->waiting.count) vector_free(&lock->waiting);
        actor_wake(lock->next);
    }
    mutex_unlock(&lock->mutex);
}

void module_lock_release(ModuleLock *lock, const Actor *actor) {
    if (!lock) return;
    mutex_unlock(&lock->code);
    mutex_lock(&lock->mutex);
    lock->takers--;
    pass_on_and_unlock(lock, actor);
}

void module_lock_pass_on(ModuleLock *lock, const Actor *actor) {
    if (!lock) return;
    mutex_lock(&lock->mutex);
    pass_on_and_unlock(lock, actor);
}
