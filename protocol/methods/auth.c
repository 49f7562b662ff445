// Methods about tokens.
#include <inttypes.h>
#include <stdio.h>

#include "protocol/codec/region.h"
#include "protocol/methods/methods.h"
#include "protocol/replication/feed.h"

enum { DEFAULT_TTL_SECONDS = 24 * 60 * 60, MAX_TTL_SECONDS = 366 * DEFAULT_TTL_SECONDS };

wd_status auth_login(Call *call) {
    const Json *secret = call->args[PARAM_TOKEN];
    const char *refusal = session_login(call->session, secret->text);
    if (refusal) return fail(call->failure, secret, WD_UNAUTHORIZED, "%s", refusal);
    const Policy *policy = session_policy(call->session);
    buffer_char(call->out, '{');
    write_string_member(call->out, "role", role_name(policy->role));
    if (policy->entity) write_natural_member(call->out, "entity", policy->entity);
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

static wd_status read_player(Call *call, Token *token) {
    Decoder *decoder = &call->decoder;
    Policy *policy = &token->policy;
    const Json *ttl = call->args[PARAM_TTL];
    double seconds = ttl ? json_double(ttl) : DEFAULT_TTL_SECONDS;
    if (!(seconds > 0 && seconds <= MAX_TTL_SECONDS)) {
        return fail(call->failure, ttl, WD_INVALID_PARAMS,
                    "a ttl is above 0 and at most %d seconds", MAX_TTL_SECONDS);
    }
    token->expires_ns = hosted_now_ns(call->hosted) + (uint64_t)(seconds * (double)SECOND_NS);
    TRY(read_entity(decoder, call->args[PARAM_ENTITY], WD_INVALID_PARAMS, &policy->entity));
    TRY(read_components(decoder, call->args[PARAM_READ], policy->sees.components));
    TRY(read_components(decoder, call->args[PARAM_WRITE], policy->writes));
    TRY(read_event_names(decoder, call->args[PARAM_EMIT], policy->emits));
    TRY(read_event_names(decoder, call->args[PARAM_LISTEN], policy->hears));
    decoder->self = policy->entity;
    return read_scope(decoder, call->args[PARAM_SCOPE], &policy->sees.scope);
}

static wd_status add_player(Call *call, Token *token) {
    TRY(read_player(call, token));
    if (!tokens_add_player(call->services->tokens, token)) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "there are %d players' tokens; revoke some, or issue them with a shorter ttl",
                    MAX_PLAYER_TOKENS);
    }
    feed_note_issued(call->hosted, token);
    return WD_OK;
}

wd_status auth_issue(Call *call) {
    const Platform *platform = call->services->platform;
    char secret[sizeof PLAYER_TOKEN_PREFIX + 32];
    snprintf(secret, sizeof secret, PLAYER_TOKEN_PREFIX "%016" PRIx64 "%016" PRIx64,
             platform_random(platform), platform_random(platform));
    Token *token = token_create(policy_of_player(call->hosted->name, 0));
    token_digest(secret, token->digest);
    wd_status status = add_player(call, token);
    token_release(token);
    buffer_format(call->out, "{\"token\":\"%s\"}", secret);
    return status;
}

wd_status auth_revoke(Call *call) {
    const Json *secret = call->args[PARAM_TOKEN];
    if (!secret_is_players(secret->text)) {
        return fail(call->failure, secret, WD_INVALID_PARAMS,
                    "only a token from auth.issue can be revoked");
    }
    Token *token = tokens_find(call->services->tokens, secret->text);
    bool is_players = token && token->policy.entity;
    bool is_allowed = !is_players || policy_allows_world(call->policy, token_world(token));
    if (is_players && is_allowed) tokens_revoke(call->services->tokens, token_key(token));
    token_release(token);
    return is_allowed ? WD_OK
                      : fail(call->failure, secret, WD_FORBIDDEN,
                             "that player is in another token's world");
}
