// Tokens, and what they allow. Only a token's SHA-256 is kept, and every one is compared, in
// constant time, so neither memory nor timing gives one away.
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "protocol/access/player.h"
#include "protocol/codec/json_file.h"

const Grant FULL_GRANT = {.role = ROLE_ADMIN};

const char *role_name(Role role) {
    static const char *const names[] = {"none", "player", "read", "write", "admin"};
    return names[role];
}

bool grant_allows_world(const Grant *grant, const char *name) {
    return !grant->worlds || names_contain(grant->worlds, name);
}

bool grant_allows_component(const Grant *grant, const char *name) {
    return !grant->sees.components || names_contain(grant->sees.components, name);
}

bool hub_is_open(const Hub *hub) {
    return !hub->grants.count;
}

void token_digest(const char *token, unsigned char digest[DIGEST_BYTES]) {
    SHA256((const unsigned char *)token, strlen(token), digest);
}

bool token_is_players(const char *token) {
    return strncmp(token, PLAYER_TOKEN_PREFIX, strlen(PLAYER_TOKEN_PREFIX)) == 0;
}

static const Grant *find_grant(const Hub *hub, const char *token) {
    unsigned char digest[DIGEST_BYTES];
    token_digest(token, digest);
    const Player *player = player_find(hub, digest);
    const Grant *found = player && hub_now_ns(hub) < player->expires_ns ? &player->grant : NULL;
    vector_each (grant, &hub->grants) {
        if (CRYPTO_memcmp((*grant)->digest, digest, sizeof digest) == 0) found = *grant;
    }
    return found;
}

const char *session_login(Session *session, const char *token) {
    // An open daemon takes any token, but a player's makes a player there too.
    bool open = session->grant == &FULL_GRANT;
    if (open && !token_is_players(token)) return NULL;
    const Grant *grant = find_grant(session->hub, token);
    if (!grant) return "this token is not known";
    if (grant == session->grant) return NULL;
    // Its queries and streams were made with the rights that it has, so those must not change.
    if (open ? session->streams.count || session->queries.count : session->grant != NULL) {
        return "this connection has other rights already; log in on a new one";
    }
    if (grant->player && grant->player->sessions.count >= PLAYER_CONNECTIONS) {
        return "this player has all the connections that it may have";
    }
    session->grant = grant;
    if (grant->player) player_connect(grant->player, session);
    return NULL;
}

bool session_is_logged_in(const Session *session) {
    return session->grant != NULL;
}

static Grant *add_grant(Hub *hub, const char *token, Role role) {
    Grant *grant = memory_zeroed(1, sizeof *grant);
    token_digest(token, grant->digest);
    grant->role = role;
    vector_push(&hub->grants, grant);
    return grant;
}

void hub_add_admin_token(Hub *hub, const char *token) {
    add_grant(hub, token, ROLE_ADMIN);
}

static wd_status read_names(Call *call, const Json *list, Names **names) {
    if (!list) return WD_OK;
    *names = memory_zeroed(1, sizeof **names);
    json_each (name, list) {
        TRY(expect_type(call->failure, name, WD_INVALID_PARAMS, IS_STRING));
        names_add(*names, name->text);
    }
    return WD_OK;
}

static wd_status read_grant(Call *call, const Json *entry) {
    const Json *token = NULL, *role_given = NULL, *worlds = NULL, *components = NULL;
    TRY(read_members(call->failure, entry, WD_INVALID_PARAMS,
                     (Member[]){{"token", IS_STRING, &token, true},
                                {"role", IS_STRING, &role_given, true},
                                {"worlds", IS_LIST, &worlds},
                                {"components", IS_LIST, &components},
                                {0}}));
    Role role = ROLE_ADMIN;
    while (role >= ROLE_READ && !json_is(role_given, role_name(role))) role--;
    if (role < ROLE_READ)
        return fail(call->failure, role_given, WD_INVALID_PARAMS, "a role is read, write or admin");
    if (!token->size || find_grant(call->hub, token->text)) {
        return fail(call->failure, token, WD_INVALID_PARAMS, "this token is empty, or given twice");
    }
    Grant *grant = add_grant(call->hub, token->text, role);
    TRY(read_names(call, worlds, &grant->worlds));
    return read_names(call, components, &grant->sees.components);
}

static wd_status read_grants(void *self, const Json *file) {
    Call *call = self;
    const Json *tokens = json_member(file, "tokens");
    // A key in the wrong place may well be a token, so it is not quoted as read_members would.
    if (!tokens || tokens->type != JSON_ARRAY || !tokens->size || file->size != 1) {
        return fail(call->failure, file, WD_INVALID_PARAMS,
                    "expected {\"tokens\": [...]}, with at least one token");
    }
    json_each (entry, tokens) {
        if (!json_member(entry, "token")) {
            return fail_missing(call->failure, entry, WD_INVALID_PARAMS, "token");
        }
        TRY(read_grant(call, entry));
    }
    return WD_OK;
}

bool hub_add_tokens(Hub *hub, Buffer *file, Buffer *problem) {
    Failure failure;
    Call call = {.hub = hub, .failure = &failure};
    if (read_json_file(file, &failure, &hub->arena, read_grants, &call) == WD_OK) return true;
    describe_file_failure(problem, &failure);
    return false;
}

void grants_free(Hub *hub) {
    vector_each (grant, &hub->grants) {
        names_destroy((*grant)->worlds);
        names_destroy((*grant)->sees.components);
        free(*grant);
    }
    vector_free(&hub->grants);
}
