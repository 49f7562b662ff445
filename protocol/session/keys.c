// The secret keys by which a client that has connected anew ends the connection that it lost.
#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdio.h>

#include "protocol/session/internal.h"

// How long a lookup by this takes says nothing of use about the key.
static uint64_t hash_of(const char *key) {
    unsigned char digest[DIGEST_BYTES];
    uint64_t hash = 0;
    token_digest(key, digest);
    memcpy(&hash, digest, sizeof hash);
    return hash | 1;
}

const char *session_key(Session *session) {
    if (*session->key) return session->key;
    const Platform *platform = session->services->platform;
    Sessions *sessions = session->sessions;
    snprintf(session->key, sizeof session->key, "%016" PRIx64 "%016" PRIx64,
             platform_random(platform), platform_random(platform));
    mutex_lock(&sessions->mutex);
    map_ensure(&sessions->by_key, hash_of(session->key))->pointer = session;
    mutex_unlock(&sessions->mutex);
    return session->key;
}

void session_replace(Session *session, const char *key) {
    Sessions *sessions = session->sessions;
    session_key(session); // Only for one with a key does session_forget_key undo this.
    if (strlen(key) != KEY_LENGTH) return;
    mutex_lock(&sessions->mutex);
    Session *old = map_get_pointer(&sessions->by_key, hash_of(key));
    if (old && old != session && CRYPTO_memcmp(old->key, key, KEY_LENGTH) == 0) {
        session->predecessor = old;
        vector_push(&old->successors, session);
        outbox_cut(old->outbox, END_REPLACED);
    }
    mutex_unlock(&sessions->mutex);
}

bool session_has_predecessor(Session *session) {
    mutex_lock(&session->sessions->mutex);
    bool has_predecessor = session->predecessor != NULL;
    mutex_unlock(&session->sessions->mutex);
    return has_predecessor;
}

void session_forget_key(Session *session) {
    if (!*session->key) return;
    Sessions *sessions = session->sessions;
    mutex_lock(&sessions->mutex);
    map_remove(&sessions->by_key, hash_of(session->key));
    if (session->predecessor) vector_remove(&session->predecessor->successors, session);
    vector_each (successor, &session->successors) {
        (*successor)->predecessor = NULL;
        (*successor)->waiter.wake(&(*successor)->waiter);
    }
    mutex_unlock(&sessions->mutex);
    vector_free(&session->successors);
}
