// Methods about tokens.
#include <inttypes.h>
#include <stdio.h>

#include "protocol/codec/region.h"
#include "protocol/codec/rules.h"
#include "protocol/methods/methods.h"
#include "protocol/replication/feed.h"
#include "protocol/world/players.h"

enum { DEFAULT_TTL_SECONDS = 24 * 60 * 60, MAX_TTL_SECONDS = 366 * DEFAULT_TTL_SECONDS };

static void open_identity(Buffer *out, const Policy *policy) {
    buffer_char(out, '{');
    write_string_member(out, "role", role_name(policy->role));
    if (policy->entity) write_natural_member(out, "entity", policy->entity);
}

void write_login(Buffer *out, const Policy *policy) {
    open_identity(out, policy);
    buffer_char(out, '}');
}

// For another node, which logs its client in by itself once it has the world's tokens.
static wd_status vouch(Call *call) {
    Token *token = tokens_find(call->services->tokens, call->args[PARAM_TOKEN]->text);
    if (token && call->world && token->policy.entity &&
        strcmp(token_world(token), call->hosted->name) == 0)
        call_note_admitted(call);
    token_release(token);
    return WD_OK;
}

wd_status auth_login(Call *call) {
    const Json *secret = call->args[PARAM_TOKEN];
    if (call_is_proxied(call)) {
        call->policy = &STRANGER_POLICY;
        return call_at_owner(call, secret_world(secret->text), COPY_IF_KEPT, vouch, NULL);
    }
    const char *refusal = session_login(call->session, secret->text);
    if (refusal) return fail(call->failure, secret, WD_UNAUTHORIZED, "%s", refusal);
    write_login(call->out, session_policy(call->session));
    return WD_OK;
}

wd_status auth_info(Call *call) {
    uint64_t expires_ns = session_expires_ns(call->session);
    uint64_t now_ns = platform_now_ns(call->services->platform);
    open_identity(call->out, call->policy);
    if (call->policy->entity) {
        write_string_member(call->out, "world", call->policy->worlds->items[0]);
        uint64_t left_ms = (expires_ns - MIN(expires_ns, now_ns)) / 1000000;
        write_double_member(call->out, "ttl", (double)left_ms / 1000);
    }
    buffer_char(call->out, '}');
    return WD_OK;
}

static wd_status read_components(Decoder *decoder, const Json *list, Names *names) {
    if (!list) return WD_OK;
    json_each (name, list) {
        wd_component component = 0;
        TRY(read_component(decoder, name, WD_INVALID_PARAMS, &component));
        names_add(names, name->text);
    }
    return WD_OK;
}

// They need not exist yet, so a token can be issued ahead of a deploy.
static wd_status read_procedures(Failure *failure, const Json *list, Names *names) {
    if (!list) return WD_OK;
    if (list->size > MAX_PROCEDURES) {
        return fail(failure, list, WD_LIMIT_EXCEEDED, "a world has at most %d procedures",
                    MAX_PROCEDURES);
    }
    json_each (name, list) {
        TRY(expect_type(failure, name, WD_INVALID_PARAMS, IS_STRING));
        if (!event_name_valid(name->text)) {
            return fail(failure, name, WD_INVALID_PARAMS,
                        "a procedure's name is 1 to 64 letters, digits, _ . : and -");
        }
        names_add(names, name->text);
    }
    return WD_OK;
}

static wd_status read_scope(Decoder *decoder, const Json *given, Scope **scope) {
    if (!given) return WD_OK;
    wd_region region;
    Region checked;
    TRY(read_within(decoder, given, &region));
    TRY(decoder_check(decoder, given, region_init(decoder->world, &checked, &region)));
    region_free(&checked);
    *scope = scope_create(wd_component_name(decoder->world, region.within.component), &region);
    return WD_OK;
}

static wd_status read_rights(Call *call, Policy *policy) {
    Decoder *decoder = &call->decoder;
    TRY(read_world_seconds(call, PARAM_PAST, &policy->past_seconds));
    TRY(read_entity(decoder, call->args[PARAM_ENTITY], WD_INVALID_PARAMS, &policy->entity));
    TRY(read_components(decoder, call->args[PARAM_READ], policy->sees.components));
    TRY(read_components(decoder, call->args[PARAM_WRITE], policy->writes));
    TRY(read_event_names(decoder, call->args[PARAM_EMIT], policy->emits));
    TRY(read_event_names(decoder, call->args[PARAM_LISTEN], policy->hears));
    TRY(read_procedures(call->failure, call->args[PARAM_CALL], policy->calls));
    decoder->self = policy->entity;
    TRY(read_scope(decoder, call->args[PARAM_SCOPE], &policy->sees.scope));
    TRY(read_sight(decoder, call->args[PARAM_SEES], call->args[PARAM_READ_WHERE], &policy->sees));
    // So that the same rights compare as equal, in whatever order they were listed.
    Names *lists[] = {policy->sees.components, policy->writes, policy->emits, policy->hears,
                      policy->calls};
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        vector_sort(lists[index], names_compare);
    return WD_OK;
}

wd_status read_player_rights(Call *call, Token *token) {
    const Json *ttl = call->args[PARAM_TTL];
    double seconds = ttl ? json_double(ttl) : DEFAULT_TTL_SECONDS;
    if (!(seconds > 0 && seconds <= MAX_TTL_SECONDS)) {
        return fail(call->failure, ttl, WD_INVALID_PARAMS,
                    "a ttl is above 0 and at most %d seconds", MAX_TTL_SECONDS);
    }
    token->expires_ns = hosted_now_ns(call->hosted) + (uint64_t)(seconds * (double)SECOND_NS);
    return read_rights(call, &token->policy);
}

wd_status fail_too_many_tokens(Call *call) {
    return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                "there are %d players' tokens; revoke some, or issue them with a shorter ttl",
                MAX_PLAYER_TOKENS);
}

static wd_status add_player(Call *call, Token *token) {
    token->is_stored = json_is_true(call->args[PARAM_STORED]);
    TRY(read_player_rights(call, token));
    if (token->is_stored) TRY(storage_check(call->services->storage, call->failure));
    if (token->is_stored) TRY(call_check(call, NULL, players_store_token(call->hosted, token)));
    visibility_want_tombstones(&token->policy.sees, call->world);
    if (!tokens_add_player(call->services->tokens, token)) {
        ledger_remove(call->world, LEDGER_TOKENS, token_key(token));
        return fail_too_many_tokens(call);
    }
    if (token->is_stored) call->awaits = world_store_await(call->hosted);
    feed_note_issued(call->hosted, token);
    return WD_OK;
}

wd_status auth_issue(Call *call) {
    const Platform *platform = call->services->platform;
    bool names_world = call->services->cluster; // So that any node knows whom to ask.
    char secret[sizeof PLAYER_TOKEN_PREFIX + 33 + WORLD_NAME_SIZE];
    snprintf(secret, sizeof secret, PLAYER_TOKEN_PREFIX "%016" PRIx64 "%016" PRIx64 "%s%s",
             platform_random(platform), platform_random(platform), names_world ? "." : "",
             names_world ? call->hosted->name : "");
    Token *token = token_create(policy_of_player(call->hosted->name, 0));
    token_digest(secret, token->digest);
    wd_status status = add_player(call, token);
    token_release(token);
    buffer_format(call->out, "{\"token\":\"%s\"}", secret);
    return status;
}

// These two run in the world's turn, which is where its tokens are stored.

static wd_status revoke_stored(Call *call) {
    Token *token = tokens_find(call->services->tokens, call->args[PARAM_TOKEN]->text);
    if (token && call->world) players_revoke_token(call->hosted, token_key(token));
    token_release(token);
    call->awaits = world_store_await(call->hosted);
    return WD_OK;
}

static wd_status revoke_player(Call *call) {
    const Json *given = call->args[PARAM_ENTITY];
    wd_entity entity = json_id(given); // Its tokens outlive it.
    TRY(call_check_world(call));
    if (!entity) TRY(read_entity(&call->decoder, given, WD_INVALID_PARAMS, &entity));
    players_revoke(call->hosted, entity);
    call->awaits = world_store_await(call->hosted);
    return WD_OK;
}

static wd_status revoke_token(Call *call, const Token *token) {
    if (!policy_allows_world(call->policy, token_world(token))) {
        return fail(call->failure, call->args[PARAM_TOKEN], WD_FORBIDDEN,
                    "that player is in another token's world");
    }
    HostedWorld *hosted =
        token->is_stored ? worlds_find(call->services->worlds, token_world(token)) : NULL;
    if (hosted) return call_enter_later(call, hosted, revoke_stored);
    tokens_revoke(call->services->tokens, token_key(token), LOGIN_REVOKED);
    return WD_OK;
}

static wd_status revoke_here(Call *call) {
    const Json *secret = call->args[PARAM_TOKEN];
    if (!secret) {
        const char *name = call_world_name(call);
        HostedWorld *hosted = policy_allows_world(call->policy, name)
                                  ? worlds_find(call->services->worlds, name)
                                  : NULL;
        return hosted ? call_enter_later(call, hosted, revoke_player) : call_check_world(call);
    }
    if (!secret_is_players(secret->text)) {
        return fail(call->failure, secret, WD_INVALID_PARAMS,
                    "only a token from auth.issue can be revoked");
    }
    Token *token = tokens_find(call->services->tokens, secret->text);
    if (!token) token = tokens_find_revoked(call->services->tokens, secret->text);
    wd_status status = token && token->policy.entity ? revoke_token(call, token) : WD_OK;
    token_release(token);
    return status;
}

wd_status auth_revoke(Call *call) {
    const Json *secret = call->args[PARAM_TOKEN];
    if (!secret == !call->args[PARAM_ENTITY]) {
        return fail(call->failure, NULL, WD_INVALID_PARAMS,
                    "give \"token\" or \"entity\", but not both");
    }
    const char *world = secret ? secret_world(secret->text) : call_world_name(call);
    return call_at_owner(call, world, COPY_IF_KEPT, revoke_here, NULL);
}
