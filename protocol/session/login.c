// Whose rights a session has, and telling a player's world when it comes and goes.
#include "protocol/session/internal.h"

enum { PLAYER_CONNECTIONS = 16 };

const Policy *session_policy(const Session *session) {
    const Token *token = session->token;
    if (token) return token->revoked ? &STRANGER_POLICY : &token->policy;
    return tokens_is_open(session->services->tokens) && !session->is_proxy ? &FULL_POLICY
                                                                           : &STRANGER_POLICY;
}

Caller session_caller(Session *session) {
    const Token *token = session->token;
    return (Caller){session->id, token && token->policy.entity ? token_key(token) : 0,
                    session->endpoint.lasting, session->outbox, &session->waiter};
}

// If the tick is full of events this one is lost, and there is nobody to tell.
static void emit(HostedWorld *hosted, const void *event) {
    wd_event_emit(hosted->world, event);
}

// The event is queued, so a login waits for no world, and yet every later request there sees it.
void session_on_login_change(Login *login, const Token *token, LoginChange change) {
    Session *session = CONTAINER_OF(login, Session, login);
    const Services *services = session->services;
    wd_event event = {.name = change == LOGGED_IN ? "_connected" : "_disconnected",
                      .from = token->policy.entity};
    // A replica's roster tells the writer instead.
    if (session->endpoint.lasting && !services->forwarder)
        worlds_post(services->worlds, token_world(token), emit, &event, sizeof event);
    if (change == LOGIN_REVOKED)
        outbox_cut(session->outbox, "its token was revoked, or has expired");
}

void sessions_cut_revoked(Sessions *sessions) {
    map_each (entry, &sessions->by_id) {
        Session *session = entry->pointer;
        const Token *token = session->token;
        if (token && token->revoked) outbox_cut(session->outbox, "its token was revoked");
    }
}

static const char *check_change(Session *session, const Token *token) {
    if (!token || platform_now_ns(session->services->platform) >= token->expires_ns)
        return "this token is not known";
    // Its queries and streams were made with the rights that it has, so those must not change.
    if (session->token || outbox_stream_count(session->outbox) || session->owned.queries.count) {
        return "this connection has other rights already; log in on a new one";
    }
    return NULL;
}

const char *session_login(Session *session, const char *secret) {
    const Services *services = session->services;
    // An open daemon takes any token, but a player's makes a player there too.
    if (session_policy(session) == &FULL_POLICY && !secret_is_players(secret)) return NULL;
    Token *token = tokens_find(services->tokens, secret);
    bool is_same = token && token == session->token;
    const char *refusal = is_same ? NULL : check_change(session, token);
    if (!is_same && !refusal)
        refusal = tokens_log_in(services->tokens, token, &session->login, PLAYER_CONNECTIONS);
    if (is_same || refusal) {
        token_release(token);
        return refusal;
    }
    session->token = token;
    session_apply_quota(session);
    Caller caller = session_caller(session);
    if (services->forwarder && caller.player_key && caller.lasting)
        forwarder_enlist(services->forwarder, caller);
    return NULL;
}

void session_log_out(Session *session) {
    if (session->token) tokens_log_out(session->services->tokens, session->token, &session->login);
}

void session_act_for(Session *session, Token *token, bool lasting) {
    session->is_proxy = true;
    if (token && token == session->token) {
        token_release(token);
        return;
    }
    session_log_out(session);
    token_release(session->token);
    session->endpoint.lasting = lasting;
    if (token && tokens_log_in(session->services->tokens, token, &session->login, SIZE_MAX)) {
        token_release(token);
        token = NULL;
    }
    session->token = token;
    session_apply_quota(session);
}
