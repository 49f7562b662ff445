#include "protocol/access/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "core/base/mutex.h"

#define KEEP_REVOKED_NS (600 * SECOND_NS)
#define SWEEP_NS (LINGER_NS / 2) // For joined tokens that are not used.

struct Tokens {
    void (*on_revoked)(void *self, const Token *token);
    void *self;
    atomic_bool is_guarded;  // It has had a token, and so is not open.
    Mutex mutex;             // Guards the rest.
    Map configured, players; // By key.
    Map by_player;           // The players' again, by key_of_player.
    Map by_world;            // Sets of their keys, by key_of_world.
    Map revoked[2];          // Stored ones, by key: since `swapped_ns`, and in the period before.
    uint64_t swapped_ns, swept_ns;
    uint64_t next_expiry_ns; // No later than any of theirs.
};

Token *token_create(Policy policy) {
    Token *token = memory_allocate(sizeof *token);
    *token = (Token){.references = 1, .policy = policy, .expires_ns = NEVER};
    return token;
}

void token_release(Token *token) {
    if (!token || --token->references) return;
    assert(!token->logins.count);
    policy_free(&token->policy);
    vector_free(&token->logins);
    account_free(&token->account);
    token_release(token->payer);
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

const char *secret_world(const char *secret) {
    const char *dot = secret_is_players(secret) ? strchr(secret, '.') : NULL;
    return dot ? dot + 1 : NULL;
}

Tokens *tokens_create(void (*on_revoked)(void *self, const Token *token), void *self) {
    return memory_duplicate(&(Tokens){on_revoked, self, .next_expiry_ns = NEVER}, sizeof(Tokens));
}

static void release_all(Map *tokens) {
    map_each (entry, tokens) token_release(entry->pointer);
    map_free(tokens);
}

void tokens_destroy(Tokens *tokens) {
    release_all(&tokens->configured);
    release_all(&tokens->players);
    release_all(&tokens->revoked[0]);
    release_all(&tokens->revoked[1]);
    map_free(&tokens->by_player);
    map_each (entry, &tokens->by_world) {
        map_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&tokens->by_world);
    free(tokens);
}

void tokens_add(Tokens *tokens, const char *secret, Policy policy) {
    Token *token = token_create(policy);
    token_digest(secret, token->digest);
    map_add(&tokens->configured, token_key(token), 0)->pointer = token;
    tokens->is_guarded = true;
}

bool tokens_is_open(const Tokens *tokens) {
    return !tokens->is_guarded;
}

static bool are_same_names(const Names *first, const Names *second) {
    if (!first || !second) return first == second;
    vector_each (name, first) {
        if (!names_contain(second, *name)) return false;
    }
    return first->count == second->count;
}

static bool are_same_tokens(const Token *first, const Token *second) {
    return CRYPTO_memcmp(first->digest, second->digest, DIGEST_BYTES) == 0 &&
           first->policy.role == second->policy.role &&
           first->policy.past_seconds == second->policy.past_seconds &&
           are_same_names(first->policy.worlds, second->policy.worlds) &&
           are_same_names(first->policy.sees.components, second->policy.sees.components);
}

void tokens_replace_file(Tokens *tokens, Map listed) {
    mutex_lock(&tokens->mutex);
    map_each (entry, &tokens->configured) {
        Token *old = entry->pointer, *twin = map_get_pointer(&listed, entry->key);
        // Sessions hold the old one, so that is the one to keep.
        if (!old->is_from_file || (twin && are_same_tokens(old, twin))) {
            map_ensure(&listed, entry->key)->pointer = old;
            token_release(twin);
        } else {
            old->revoked = true;
            token_release(old);
        }
    }
    map_free(&tokens->configured);
    tokens->configured = listed;
    tokens->is_guarded = true;
    mutex_unlock(&tokens->mutex);
}

static uint64_t key_of_player(const char *world, wd_entity entity) {
    return hash_text(entity, world);
}

static uint64_t key_of_world(const char *world) {
    return key_of_player(world, 0);
}

static void add_to_world(Tokens *tokens, const Token *token) {
    MapEntry *keys = map_ensure(&tokens->by_world, key_of_world(token_world(token)));
    if (!keys->pointer) keys->pointer = memory_zeroed(1, sizeof(Map));
    map_add(keys->pointer, token_key(token), 0);
}

static void remove_from_world(Tokens *tokens, const Token *token) {
    uint64_t world = key_of_world(token_world(token));
    Map *keys = map_get_pointer(&tokens->by_world, world);
    map_remove(keys, token_key(token));
    if (keys->count) return;
    map_free(keys);
    free(keys);
    map_remove(&tokens->by_world, world);
}

// The entry of the next joined token of that player, or NULL. Start with NULL.
static const MapEntry *next_joined(const Tokens *tokens, const Token *token,
                                   const MapEntry *entry) {
    const Map *map = &tokens->by_player;
    entry = entry ? map_next(map, entry)
                  : map_find(map, key_of_player(token_world(token), token->policy.entity));
    for (; entry; entry = map_next(map, entry)) {
        const Token *other = entry->pointer;
        if (other->is_joined && tokens_are_one_players(other, token)) break;
    }
    return entry;
}

void tokens_share_account(Tokens *tokens, Token *token) {
    mutex_lock(&tokens->mutex);
    const MapEntry *entry = next_joined(tokens, token, NULL);
    Token *other = entry ? entry->pointer : NULL;
    if (other) token->payer = token_retain(other->payer ? other->payer : other);
    mutex_unlock(&tokens->mutex);
}

size_t tokens_count_joined(Tokens *tokens, const Token *token) {
    size_t logins = 0;
    mutex_lock(&tokens->mutex);
    for (const MapEntry *entry = NULL; (entry = next_joined(tokens, token, entry));)
        logins += ((const Token *)entry->pointer)->logins.count;
    mutex_unlock(&tokens->mutex);
    return logins;
}

bool tokens_are_full(Tokens *tokens) {
    mutex_lock(&tokens->mutex);
    bool are_full = tokens->players.count >= MAX_PLAYER_TOKENS;
    mutex_unlock(&tokens->mutex);
    return are_full;
}

bool tokens_add_player(Tokens *tokens, Token *token) {
    mutex_lock(&tokens->mutex);
    bool fits =
        tokens->players.count < MAX_PLAYER_TOKENS && !map_find(&tokens->players, token_key(token));
    if (fits) {
        token->references++;
        map_add(&tokens->players, token_key(token), 0)->pointer = token;
        map_add(&tokens->by_player, key_of_player(token_world(token), token->policy.entity), 0)
            ->pointer = token;
        add_to_world(tokens, token);
        tokens->next_expiry_ns = MIN(tokens->next_expiry_ns, token->expires_ns);
    }
    mutex_unlock(&tokens->mutex);
    return fits;
}

static Token *find_in(Tokens *tokens, const Map *map, uint64_t key) {
    mutex_lock(&tokens->mutex);
    Token *token = map_get_pointer(map, key);
    if (token) token->references++;
    mutex_unlock(&tokens->mutex);
    return token;
}

Token *tokens_find_player(Tokens *tokens, uint64_t key) {
    return find_in(tokens, &tokens->players, key);
}

static Token *find_in_either(Tokens *tokens, const Map *first, const Map *second,
                             const char *secret) {
    unsigned char digest[DIGEST_BYTES];
    token_digest(secret, digest);
    Token *found = find_in(tokens, first, key_of(digest));
    if (!found) found = find_in(tokens, second, key_of(digest));
    if (!found || CRYPTO_memcmp(found->digest, digest, sizeof digest) == 0) return found;
    token_release(found);
    return NULL;
}

Token *tokens_find(Tokens *tokens, const char *secret) {
    return find_in_either(tokens, &tokens->configured, &tokens->players, secret);
}

Token *tokens_find_revoked(Tokens *tokens, const char *secret) {
    return find_in_either(tokens, &tokens->revoked[0], &tokens->revoked[1], secret);
}

void tokens_list_of(Tokens *tokens, const char *world, wd_entity entity, TokenKeys *keys) {
    mutex_lock(&tokens->mutex);
    for (MapEntry *entry = map_find(&tokens->by_player, key_of_player(world, entity)); entry;
         entry = map_next(&tokens->by_player, entry)) {
        const Token *token = entry->pointer;
        if (token->policy.entity == entity && strcmp(token_world(token), world) == 0)
            vector_push(keys, token_key(token));
    }
    mutex_unlock(&tokens->mutex);
}

void tokens_list_players(Tokens *tokens, const char *world, TokenKeys *keys) {
    mutex_lock(&tokens->mutex);
    static const Map none;
    const Map *listed =
        world ? map_get_pointer(&tokens->by_world, key_of_world(world)) : &tokens->players;
    map_each (entry, listed ? listed : &none) {
        const Token *token = map_get_pointer(&tokens->players, entry->key);
        if (!world || strcmp(token_world(token), world) == 0) vector_push(keys, entry->key);
    }
    mutex_unlock(&tokens->mutex);
}

const char PLAYER_IS_FULL[] = "this player has all the connections that it may have";

static const char *check_login(const Token *token, size_t most) {
    if (token->revoked) return "this token is not known";
    return token->logins.count >= most ? PLAYER_IS_FULL : NULL;
}

const char *tokens_renew(Tokens *tokens, Token *old, Token *token, Login *login, size_t most) {
    mutex_lock(&tokens->mutex);
    const char *refusal =
        old->revoked ? "this connection's token has ended" : check_login(token, most);
    if (!refusal) {
        vector_remove(&old->logins, login);
        old->unused_sweeps = 0;
        vector_push(&token->logins, login);
    }
    mutex_unlock(&tokens->mutex);
    return refusal;
}

const char *tokens_log_in(Tokens *tokens, Token *token, Login *login, size_t most) {
    if (token->policy.role != ROLE_PLAYER) return NULL;
    mutex_lock(&tokens->mutex);
    const char *refusal = check_login(token, most);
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
        token->unused_sweeps = 0;
        login->on_change(login, token, LOGGED_OUT);
    }
    mutex_unlock(&tokens->mutex);
}

void tokens_set_copy(Tokens *tokens, uint64_t key, bool is_copy) {
    mutex_lock(&tokens->mutex);
    Token *token = map_get_pointer(&tokens->players, key);
    if (token && atomic_exchange(&token->is_copy, is_copy) && !is_copy) {
        vector_each (login, &token->logins) (*login)->on_change(*login, token, LOGGED_IN);
    }
    mutex_unlock(&tokens->mutex);
}

void tokens_revoke(Tokens *tokens, uint64_t key, LoginChange why) {
    mutex_lock(&tokens->mutex);
    Token *token = map_get_pointer(&tokens->players, key);
    if (token) {
        map_remove(&tokens->players, key);
        map_remove_pair(&tokens->by_player, key_of_player(token_world(token), token->policy.entity),
                        (uintptr_t)token);
        remove_from_world(tokens, token);
        token->is_forgotten = why == LOGIN_FORGOTTEN;
        token->revoked = true;
        vector_each (login, &token->logins) (*login)->on_change(*login, token, why);
        token->logins.count = 0;
    }
    if (token && token->is_stored && why == LOGIN_REVOKED) {
        token->references++;
        map_add(&tokens->revoked[0], key, 0)->pointer = token;
    }
    mutex_unlock(&tokens->mutex);
    if (token) tokens->on_revoked(tokens->self, token);
    token_release(token);
}

static void revoke_and_free(Tokens *tokens, TokenKeys *keys, LoginChange why) {
    vector_each (key, keys) tokens_revoke(tokens, *key, why);
    vector_free(keys);
}

void tokens_revoke_world(Tokens *tokens, const char *world, LoginChange why) {
    TokenKeys ending = {0};
    tokens_list_players(tokens, world, &ending);
    revoke_and_free(tokens, &ending, why);
}

static void revoke_expired(Tokens *tokens, uint64_t now_ns) {
    TokenKeys ending = {0};
    mutex_lock(&tokens->mutex);
    if (now_ns >= tokens->next_expiry_ns) {
        tokens->next_expiry_ns = NEVER;
        map_each (entry, &tokens->players) {
            const Token *token = entry->pointer;
            if (token->expires_ns <= now_ns) {
                vector_push(&ending, entry->key);
            } else {
                tokens->next_expiry_ns = MIN(tokens->next_expiry_ns, token->expires_ns);
            }
        }
    }
    mutex_unlock(&tokens->mutex);
    revoke_and_free(tokens, &ending, LOGIN_EXPIRED);
}

// Until then they keep their player's account, and a replica can still log in with them.
static void revoke_unused(Tokens *tokens, uint64_t now_ns) {
    TokenKeys ending = {0};
    mutex_lock(&tokens->mutex);
    if (now_ns - tokens->swept_ns >= SWEEP_NS) {
        tokens->swept_ns = now_ns;
        map_each (entry, &tokens->players) {
            Token *token = entry->pointer;
            if (token->is_joined && !token->logins.count && ++token->unused_sweeps > 2)
                vector_push(&ending, entry->key);
        }
    }
    mutex_unlock(&tokens->mutex);
    revoke_and_free(tokens, &ending, LOGIN_FORGOTTEN);
}

void tokens_expire(Tokens *tokens, uint64_t now_ns) {
    revoke_expired(tokens, now_ns);
    revoke_unused(tokens, now_ns);
    mutex_lock(&tokens->mutex);
    if (now_ns - tokens->swapped_ns >= KEEP_REVOKED_NS) {
        release_all(&tokens->revoked[1]);
        tokens->revoked[1] = tokens->revoked[0];
        tokens->revoked[0] = (Map){0};
        tokens->swapped_ns = now_ns;
    }
    mutex_unlock(&tokens->mutex);
}
