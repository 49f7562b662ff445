// Methods about tokens.
#include <inttypes.h>
#include <stdio.h>

#include "protocol/access/player.h"
#include "protocol/methods/methods.h"

wd_status auth_login(Call *call) {
    const Json *token = call->args[PARAM_TOKEN];
    const char *refusal = session_login(call->session, token->text);
    if (refusal) return fail(call->failure, token, WD_UNAUTHORIZED, "%s", refusal);
    const Grant *grant = call->session->grant;
    buffer_char(call->out, '{');
    write_string_member(call->out, "role", role_name(grant->role));
    if (grant->player) write_natural_member(call->out, "entity", grant->player->entity);
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status auth_issue(Call *call) {
    const HubHost *host = &call->hub->host;
    char token[sizeof PLAYER_TOKEN_PREFIX + 32];
    unsigned char digest[DIGEST_BYTES];
    Player *player = NULL;
    snprintf(token, sizeof token, PLAYER_TOKEN_PREFIX "%016" PRIx64 "%016" PRIx64,
             host->random(host->self), host->random(host->self));
    token_digest(token, digest);
    TRY(player_issue(call, digest, &player));
    buffer_format(call->out, "{\"token\":\"%s\"}", token);
    return WD_OK;
}

wd_status auth_revoke(Call *call) {
    const Json *token = call->args[PARAM_TOKEN];
    if (!token_is_players(token->text)) {
        return fail(call->failure, token, WD_INVALID_PARAMS,
                    "only a token from auth.issue can be revoked");
    }
    unsigned char digest[DIGEST_BYTES];
    token_digest(token->text, digest);
    Player *player = player_find(call->hub, digest);
    if (player && !grant_allows_world(call->grant, player->hosted->name)) {
        return fail(call->failure, token, WD_FORBIDDEN, "that player is in another token's world");
    }
    if (player) player_revoke(player);
    return WD_OK;
}
