#include "protocol/world/confirmation.h"

#include "core/base/map.h"
#include "core/base/mutex.h"

typedef VECTOR(Actor *) Actors;

struct Confirmation {
    atomic_size_t references;
    atomic_bool is_settled;
    wd_error *error;         // Constant once it is settled.
    RelayedReply reply;      // Likewise.
    Mutex mutex;             // Guards the rest.
    Actors actors;           // To wake, in the order that they came, and each with a reference.
    Map is_listed;           // The same, by their addresses.
    Confirmations followers; // Likewise.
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
    buffer_free(&confirmation->reply.body);
    free(confirmation);
}

void confirmation_settle(Confirmation *confirmation, const wd_error *error) {
    mutex_lock(&confirmation->mutex);
    if (error && !confirmation->is_settled)
        confirmation->error = memory_duplicate(error, sizeof *error);
    confirmation->is_settled = true;
    Actors actors = confirmation->actors;
    Confirmations followers = confirmation->followers;
    confirmation->actors = (Actors){0};
    confirmation->followers = (Confirmations){0};
    map_free(&confirmation->is_listed);
    mutex_unlock(&confirmation->mutex);
    vector_each (actor, &actors) {
        actor_wake(*actor);
        actor_release(*actor);
    }
    vector_free(&actors);
    confirmations_settle(&followers, error);
}

void confirmation_set_reply(Confirmation *confirmation, RelayedReply reply) {
    confirmation->reply = reply;
}

const RelayedReply *confirmation_reply(const Confirmation *confirmation) {
    assert(confirmation->is_settled);
    return confirmation->reply.body.size ? &confirmation->reply : NULL;
}

void confirmations_settle(Confirmations *confirmations, const wd_error *error) {
    vector_each (confirmation, confirmations) {
        confirmation_settle(*confirmation, error);
        confirmation_release(*confirmation);
    }
    vector_free(confirmations);
}

void confirmation_follow(Confirmation *confirmation, Confirmation *leader) {
    bool is_settled = true;
    if (leader) {
        mutex_lock(&leader->mutex);
        is_settled = leader->is_settled;
        if (!is_settled) vector_push(&leader->followers, confirmation_retain(confirmation));
        mutex_unlock(&leader->mutex);
    }
    if (is_settled) confirmation_settle(confirmation, leader ? leader->error : NULL);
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
    if (!is_settled && !map_ensure(&confirmation->is_listed, (uintptr_t)actor)->value++)
        vector_push(&confirmation->actors, actor_retain(actor));
    mutex_unlock(&confirmation->mutex);
    return is_settled;
}
