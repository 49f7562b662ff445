#include "protocol/access/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "core/base/mutex.h"

struct Tokens {
    void (*on_revoked)(void *self, uint64_t key);
    void *self;
    VECTOR(Token *) configured; // Constant once there are connections.
    Mutex mutex;                // Guards the rest.
    Map players;                // By key.
    uint64_t next_expiry_ns;    // No later than any of theirs.
};

Token *token_create(Policy policy) {
    Token *token = memory_allocate(sizeof *token);
    *token = (Token){.references = 1, .policy = policy, .expires_ns = NEVER};
    if (policy.role == ROLE_PLAYER) token->allowance = allowance_create();
    return token;
}

void token_release(Token *token) {
    if (!token || --token->references) return;
    assert(!token->logins.count);
    policy_free(&token->policy);
    vector_free(&token->logins);
    free(token->allowance);
    free(token);
}

void token_digest(const char *secret, unsigned char digest[DIGEST_BYTES]) {
    SHA256((const unsigned char *)secret, strlen(secret), digest);
}

// How long a lookup by this takes says nothing of use about the secret.
static uint64_t key_of(const unsigned char *digest) {
    uint64_t key = 0;
    memcpy(&key, digest, sizeof key);
    return key | 1;
}

uint64_t token_key(const Token *token) {
    return key_of(token->digest);
}

bool secret_is_players(const char *secret) {
    return strncmp(secret, PLAYER_TOKEN_PREFIX, strlen(PLAYER_TOKEN_PREFIX)) == 0;
}

Tokens *tokens_create(void (*on_revoked)(void *self, uint64_t key), void *self) {
    return memory_duplicate(&(Tokens){on_revoked, self, .next_expiry_ns = NEVER}, sizeof(Tokens));
}

void tokens_destroy(Tokens *tokens) {
    vector_each (token, &tokens->configured) token_release(*token);
    map_each (entry, &tokens->players) token_release(entry->pointer);
    vector_free(&tokens->configured);
    map_free(&tokens->players);
    free(tokens);
}

void tokens_add(Tokens *tokens, const char *secret, Policy policy) {
    Token *token = token_create(policy);
    token_digest(secret, token->digest);
    vector_push(&tokens->configured, token);
}

bool tokens_is_open(const Tokens *tokens) {
    return !tokens->configured.count;
}

bool tokens_add_player(Tokens *tokens, Token *token) {
    mutex_lock(&tokens->mutex);
    bool fits =
        tokens->players.count < MAX_PLAYER_TOKENS && !map_find(&tokens->players, token_key(token));
    if (fits) {
        token->references++;
        map_add(&tokens->players, token_key(token), 0)->pointer = token;
        tokens->next_expiry_ns = MIN(tokens->next_expiry_ns, token->expires_ns);
    }
    mutex_unlock(&tokens->mutex);

    return fits;
}

Token *tokens_find_player(Tokens *tokens, uint64_t key) {
    mutex_lock(&tokens->mutex);
    Token *token = map_get_pointer(&tokens->players, key);
    if (token) token->references++;
    mutex_unlock(&tokens->mutex);
    return token;
}

Token *tokens_find(Tokens *tokens, const char *secret) {
    unsigned char digest[DIGEST_BYTES];
    Token *found = NULL;
    token_digest(secret, digest);
    vector_each (token, &tokens->configured) {
        if (CRYPTO_memcmp((*token)->digest, digest, sizeof digest) == 0) found = *token;
    }
    if (found) {
        found->references++;
        return found;
    }
    found = tokens_find_player(tokens, key_of(digest));
    if (!found || CRYPTO_memcmp(found->digest, digest, sizeof digest) == 0) return found;
    token_release(found);
    return NULL;
}

void tokens_list_players(Tokens *tokens, TokenKeys *keys) {
    mutex_lock(&tokens->mutex);
    map_each (entry, &tokens->players) vector_push(keys, entry->key);
    mutex_unlock(&tokens->mutex);
}

const char *tokens_log_in(Tokens *tokens, Token *token, Login *login, size_t most) {
    if (token->policy.role != ROLE_PLAYER) return NULL;
    mutex_lock(&tokens->mutex);
    const char *refusal = token->revoked ? "this token is not known"
                          : token->logins.count >= most
                              ? "this player has all the connections that it may have"
                              : NULL;
    if (!refusal) {
        vector_push(&token->logins, login);
        login->on_change(login, token, LOGGED_IN);
    }
    mutex_unlock(&tokens->mutex);
    return refusal;
}

void tokens_log_out(Tokens *tokens, Token *token, Login *login) {
    if (token->policy.role != ROLE_PLAYER) return;
    mutex_lock(&tokens->mutex);
    if (!token->revoked) {
        vector_remove(&token->logins, login);
        login->on_change(login, token, LOGGED_OUT);
    }
    mutex_unlock(&tokens->mutex);
}

void tokens_revoke(Tokens *tokens, uint64_t key) {
    mutex_lock(&tokens->mutex);
    Token *token = map_get_pointer(&tokens->players, key);
    if (token) {
        map_remove(&tokens->players, key);
        token->revoked = true;
        vector_each (login, &token->logins) (*login)->on_change(*login, token, LOGIN_REVOKED);
        token->logins.count = 0;
    }
    mutex_unlock(&tokens->mutex);
    if (token) tokens->on_revoked(tokens->self, key);
    token_release(token);
}

// Those of this world, which may be NULL, and those that expire by then.
static void revoke_some(Tokens *tokens, const char *world, uint64_t by_ns) {
    TokenKeys ending = {0};
    mutex_lock(&tokens->mutex);
    if (world || by_ns >= tokens->next_expiry_ns) {
        tokens->next_expiry_ns = NEVER;
        map_each (entry, &tokens->players) {
            const Token *token = entry->pointer;
            if (token->expires_ns <= by_ns || (world && strcmp(token_world(token), world) == 0)) {
                vector_push(&ending, entry->key);
            } else {
                tokens->next_expiry_ns = MIN(tokens->next_expiry_ns, token->expires_ns);
            }
        }
    }
    mutex_unlock(&tokens->mutex);
    vector_each (key, &ending) tokens_revoke(tokens, *key);
    vector_free(&ending);
}

void tokens_revoke_world(Tokens *tokens, const char *world) {
    revoke_some(tokens, world, 0);
}

void tokens_expire(Tokens *tokens, uint64_t now_ns) {
    revoke_some(tokens, NULL, now_ns);
}
