#include "protocol/world/confirmation.h"

#include "core/base/map.h"
#include "core/base/mutex.h"

struct Confirmation {
    atomic_size_t references;
    atomic_bool is_settled;
    wd_error *error; // Constant once it is settled.
    Mutex mutex;
    Map actors; // To wake, each with a reference. Guarded by the mutex.
};

Confirmation *confirmation_create(void) {
    return memory_duplicate(&(Confirmation){.references = 1}, sizeof(Confirmation));
}

Confirmation *confirmation_retain(Confirmation *confirmation) {
    confirmation->references++;
    return confirmation;
}

void confirmation_release(Confirmation *confirmation) {
    if (!confirmation || --confirmation->references) return;
    assert(!confirmation->actors.count); // Whoever makes one settles it.
    free(confirmation->error);
    free(confirmation);
}

void confirmation_settle(Confirmation *confirmation, const wd_error *error) {
    mutex_lock(&confirmation->mutex);
    if (error && !confirmation->is_settled)
        confirmation->error = memory_duplicate(error, sizeof *error);
    confirmation->is_settled = true;
    Map actors = confirmation->actors;
    confirmation->actors = (Map){0};
    mutex_unlock(&confirmation->mutex);
    map_each (entry, &actors) {
        actor_wake(entry->pointer);
        actor_release(entry->pointer);
    }
    map_free(&actors);
}

bool confirmation_is_settled(const Confirmation *confirmation) {
    return confirmation->is_settled;
}

const wd_error *confirmation_error(const Confirmation *confirmation) {
    assert(confirmation->is_settled);
    return confirmation->error;
}

bool confirmation_await(Confirmation *confirmation, Actor *actor) {
    if (confirmation->is_settled) return true;
    mutex_lock(&confirmation->mutex);
    bool is_settled = confirmation->is_settled;
    if (!is_settled) {
        MapEntry *entry = map_ensure(&confirmation->actors, (uintptr_t)actor);
        if (!entry->pointer) entry->pointer = actor_retain(actor);
    }
    mutex_unlock(&confirmation->mutex);
    return is_settled;
}
