// Tokens: those of the daemon's flags, and those that admins issue to players while it runs.
//
// Only a token's SHA-256 is kept, and digests are compared in constant time, so neither memory nor
// timing gives one away. Any thread may call these functions.
#pragma once

#include "core/base/map.h"
#include "protocol/access/account.h"
#include "protocol/access/policy.h"

#define PLAYER_TOKEN_PREFIX "player-"

enum { DIGEST_BYTES = 32, MAX_PLAYER_TOKENS = 1000000 };

typedef struct Tokens Tokens;
typedef struct Token Token;

typedef enum LoginChange {
    LOGGED_IN,
    LOGGED_OUT,
    // The ways in which its token may end.
    LOGIN_REVOKED,
    LOGIN_EXPIRED,
    LOGIN_WORLD_DROPPED,
    LOGIN_FORGOTTEN, // The writer no longer knows it, and its player may ask for another.
} LoginChange;

// One connection's use of a player's token.
typedef struct Login {
    // Called with the registry locked, so that a token's changes are seen in order.
    void (*on_change)(struct Login *login, const Token *token, LoginChange change);
} Login;

struct Token {
    atomic_size_t references;
    atomic_bool revoked;
    bool is_forgotten;      // It ended by LOGIN_FORGOTTEN.
    VECTOR(Login *) logins; // Guarded by the registry.
    Account account;        // A player's.
    unsigned unused_sweeps; // Of a joined one, since it last had a login. Guarded likewise.
    atomic_bool is_copy;    // Another daemon runs its world. It changes with the registry locked.
    atomic_bool is_stored;  // With its world, at the writer.
    // The rest is constant once it is in the registry.
    unsigned char digest[DIGEST_BYTES];
    Policy policy;
    uint64_t expires_ns;
    bool is_from_file;
    // It is for one join, and nobody knows its secret. It ends a minute or so after its connection.
    bool is_joined;
    Token *payer; // An earlier joined token of this player, whose account it uses; or NULL.
};

// Takes over the policy.
Token *token_create(Policy policy);
void token_release(Token *token);

static inline Token *token_retain(Token *token) {
    token->references++;
    return token;
}

static inline Account *token_account(Token *token) {
    return token->payer ? &token->payer->account : &token->account;
}

// A reference to the token whose policy this is. NULL for the two that are constants.
static inline Token *token_of_policy(const Policy *policy) {
    if (policy == &FULL_POLICY || policy == &STRANGER_POLICY) return NULL;
    return token_retain(CONTAINER_OF(policy, Token, policy));
}

void token_digest(const char *secret, unsigned char digest[DIGEST_BYTES]);
// Part of its digest, and never zero. A player's token goes by this, on every replica too.
uint64_t token_key(const Token *token);
bool secret_is_players(const char *secret);
// In a cluster a player's secret ends in a dot and its world's name. NULL if this one does not.
const char *secret_world(const char *secret);

// The one world of a player's token.
static inline const char *token_world(const Token *token) {
    return token->policy.worlds->items[0];
}

static inline bool tokens_are_one_players(const Token *first, const Token *second) {
    return first->policy.entity && first->policy.entity == second->policy.entity &&
           strcmp(token_world(first), token_world(second)) == 0;
}

// `on_revoked` is told of each player's token that ends, with no lock held.
Tokens *tokens_create(void (*on_revoked)(void *self, const Token *token), void *self);
void tokens_destroy(Tokens *tokens);

// Before there are connections.
void tokens_add(Tokens *tokens, const char *secret, Policy policy);
// Until the first token is added, of either kind.
bool tokens_is_open(const Tokens *tokens);
// Uses the tokens in the text of a tokens file in place of those of the last one, and revokes those
// that are gone or have other rights now. On failure it changes nothing, and appends the reason,
// which never quotes a token. One thread at a time may call it.
bool tokens_use_file(Tokens *tokens, Buffer *file, Buffer *problem);
// Its second half. Takes over the map, by token_key, and the references in it.
void tokens_replace_file(Tokens *tokens, Map listed);

// For a joined token that is about to be added: gives it the account of the player's other ones.
void tokens_share_account(Tokens *tokens, Token *token);
// The logins of all joined tokens of that player.
size_t tokens_count_joined(Tokens *tokens, const Token *token);
bool tokens_are_full(Tokens *tokens);
// Keeps a reference of its own. False if there are too many, or it has this one already.
bool tokens_add_player(Tokens *tokens, Token *token);

// Each gives a reference, or NULL.
Token *tokens_find(Tokens *tokens, const char *secret);
Token *tokens_find_player(Tokens *tokens, uint64_t key);
// A stored token that was revoked in the last ten minutes or so, which the disk may not know yet.
Token *tokens_find_revoked(Tokens *tokens, const char *secret);

typedef VECTOR(uint64_t) TokenKeys;
// Appends those of the players' tokens of one world; or with NULL, of all.
void tokens_list_players(Tokens *tokens, const char *world, TokenKeys *keys);
// The same for one player.
void tokens_list_of(Tokens *tokens, const char *world, wd_entity entity, TokenKeys *keys);

// NULL, or why the login is refused. `most` is how many the token may have.
const char *tokens_log_in(Tokens *tokens, Token *token, Login *login, size_t most);
void tokens_log_out(Tokens *tokens, Token *token, Login *login);
// As tokens_log_in, for one that has `old` for the same player. That is no change to the login.
const char *tokens_renew(Tokens *tokens, Token *old, Token *token, Login *login, size_t most);

// For a player's token whose world has come to this daemon, or left it. One that is no copy any
// more has each of its logins told LOGGED_IN again.
void tokens_set_copy(Tokens *tokens, uint64_t key, bool is_copy);

// These end players' tokens, and so their logins.
void tokens_revoke(Tokens *tokens, uint64_t key, LoginChange why);
void tokens_revoke_world(Tokens *tokens, const char *world, LoginChange why);
void tokens_expire(Tokens *tokens, uint64_t now_ns);

// The one refusal of a login that is no fault of its token.
extern const char PLAYER_IS_FULL[];
