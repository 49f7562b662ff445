// Whose rights a session has, and telling a player's world when it comes and goes.
#include "protocol/access/token_format.h"
#include "protocol/replication/replica.h"
#include "protocol/session/internal.h"
#include "protocol/world/players.h"

const Policy *session_policy(const Session *session) {
    const Token *token = session->token;
    if (token) return token->revoked ? &STRANGER_POLICY : &token->policy;
    return tokens_is_open(session->services->tokens) && !session->endpoint.publisher &&
                   !session->needs_token
               ? &FULL_POLICY
               : &STRANGER_POLICY;
}

uint64_t session_expires_ns(const Session *session) {
    const Token *token = session->token;
    return token ? token->expires_ns : NEVER;
}

Caller session_caller(Session *session) {
    const Token *token = session->token;
    uint64_t key = token ? token_key(token) : 0;
    return (Caller){session->id, token && token->policy.entity ? key : 0, session->endpoint.lasting,
                    session->outbox, key};
}

static void note_arrival(HostedWorld *hosted, const void *player) {
    players_note_connection(hosted, *(const wd_entity *)player, true);
}

static void note_departure(HostedWorld *hosted, const void *player) {
    players_note_connection(hosted, *(const wd_entity *)player, false);
}

static bool delays_cut(Session *session, CutDelay during, CutDelay owed) {
    return atomic_compare_exchange_strong(&session->cut_delay, &during, owed);
}

static void cut(Session *session, LoginChange change) {
    static const EndReason reasons[] = {[LOGIN_REVOKED] = END_REVOKED,
                                        [LOGIN_EXPIRED] = END_EXPIRED,
                                        [LOGIN_FORGOTTEN] = END_TOKEN_LOST,
                                        [LOGIN_WORLD_DROPPED] = END_WORLD_DROPPED};
    bool waits = change == LOGIN_WORLD_DROPPED
                     ? delays_cut(session, FORWARDING, OWES_DROPPED) ||
                           delays_cut(session, JOINING, OWES_DROPPED)
                     : change == LOGIN_REVOKED && delays_cut(session, JOINING, OWES_REVOKED);
    if (!waits) outbox_cut(session->outbox, reasons[change]);
}

void session_end_cut_delay(Session *session, const Token *token) {
    CutDelay delay = atomic_exchange(&session->cut_delay, CUT_AT_ONCE);
    if (delay >= OWES_DROPPED && token->revoked)
        outbox_cut(session->outbox, delay == OWES_DROPPED ? END_WORLD_DROPPED : END_REVOKED);
}

typedef struct LateCut {
    Session *session;
    Token *token;
} LateCut;

static void run_late_cut(void *owner, bool is_sound) {
    (void)is_sound;
    LateCut *late = owner;
    if (!delays_cut(late->session, JOINING, OWES_DROPPED) && late->session->token == late->token)
        cut(late->session, LOGIN_WORLD_DROPPED);
    token_release(late->token);
    session_release(late->session);
    free(late);
}

// A replica's world may have its last tick still queued, or held back by a lossless stream. False
// if it has closed.
static bool cut_after_world(Session *session, const Token *token) {
    HostedWorld *hosted = worlds_find(session->services->worlds, token_world(token));
    if (!hosted) return false;
    session_retain(session);
    LateCut late = {session, token_retain((Token *)token)};
    replica_post((FeedChange){.kind = FEED_NOTHING,
                              .hosted = hosted,
                              .on_done = run_late_cut,
                              .owner = memory_duplicate(&late, sizeof late)});
    hosted_release(hosted);
    return true;
}

// The event is queued, so a login waits for no world, and yet every later request there sees it.
void session_on_login_change(Login *login, const Token *token, LoginChange change) {
    Session *session = CONTAINER_OF(login, Session, login);
    const Services *services = session->services;
    // A replica's roster tells the writer instead.
    if (session->endpoint.lasting && !token->is_copy && change != LOGIN_WORLD_DROPPED) {
        worlds_post(services->worlds, token_world(token),
                    change == LOGGED_IN ? note_arrival : note_departure, &token->policy.entity,
                    sizeof token->policy.entity);
    }
    // A replica hears of it from the feed, and its next roster ends the proxy.
    if (change <= LOGGED_OUT || session->endpoint.publisher) return;
    if (change != LOGIN_WORLD_DROPPED || !token->is_copy || !cut_after_world(session, token))
        cut(session, change);
}

void sessions_cut_revoked(Sessions *sessions) {
    map_each (entry, &sessions->by_id) {
        Session *session = entry->pointer;
        const Token *token = session->token;
        if (token && token->revoked) outbox_cut(session->outbox, END_REVOKED);
    }
}

// A renewal, on its way to a world of the player's and then to the loop. Both may be using the old
// token's policy until then.
typedef struct Renewal {
    Task task;
    HostedWorld *hosted;
    Session *session;
    Token *old, *token;
    bool rights_differ;
} Renewal;

static void finish_renewal(Task *task) {
    Renewal *renewal = CONTAINER_OF(task, Renewal, task);
    outbox_pin(renewal->session->outbox, -1);
    token_release(renewal->old);
    token_release(renewal->token);
    session_release(renewal->session);
    free(renewal);
}

static void renew_streams(Task *task) {
    Renewal *renewal = CONTAINER_OF(task, Renewal, task);
    Session *session = renewal->session;
    if (renewal->hosted && renewal->hosted->world) {
        streams_change_policy(streams_of(renewal->hosted), session->outbox, &renewal->token->policy,
                              renewal->rights_differ);
    }
    task->run = finish_renewal;
    scheduler_post_to_loop(session->services->scheduler, task);
}

// As urgent as a login's event: it comes before that world's next request or tick. With no world,
// it only keeps the old token for the loop.
static void post_renewal(Session *session, HostedWorld *hosted, Token *old, bool rights_differ) {
    Renewal *renewal = memory_allocate(sizeof *renewal);
    *renewal =
        (Renewal){{renew_streams}, hosted, session, token_retain(old), token_retain(session->token),
                  rights_differ};
    session_retain(session);
    outbox_pin(session->outbox, 1);
    hosted ? actor_post_urgent(&hosted->actor, &renewal->task) : renew_streams(&renewal->task);
}

// For another token of the same player. Takes over the reference, unless it is refused.
static const char *renew(Session *session, Token *token, size_t most) {
    Token *old = session->token;
    const char *refusal =
        tokens_renew(session->services->tokens, old, token, &session->login, most);
    if (refusal) return refusal;
    if (!session->paying_token) session->paying_token = token_retain(old);
    session->token = token;
    bool rights_differ = !tokens_have_same_rights(old, token);
    session->owned.rights_version += rights_differ;
    // Its streams are read again without its waiting for that, so it pays ahead.
    if (rights_differ) {
        session->unpaid_visits +=
            (int64_t)session_account(session)->request_bytes * VISITS_A_KEPT_BYTE;
    }
    WorldList worlds = {0};
    outbox_pin(session->outbox, 1);
    outbox_list_worlds(session->outbox, &worlds);
    vector_each (hosted, &worlds) post_renewal(session, *hosted, old, rights_differ);
    post_renewal(session, NULL, old, rights_differ);
    outbox_pin(session->outbox, -1);
    world_list_free(&worlds);
    token_release(old);
    return NULL;
}

// Takes over the reference, unless it is refused.
static const char *change_token(Session *session, Token *token) {
    if (!token || platform_now_ns(session->services->platform) >= token->expires_ns)
        return "this token is not known";
    if (session->token && tokens_are_one_players(session->token, token))
        return renew(session, token, PLAYER_CONNECTIONS);
    // Its queries and streams were made with the rights that it has, so those must not change.
    if (session->token || outbox_stream_count(session->outbox) || session->owned.queries.count)
        return "this connection has other rights already; log in on a new one";
    const char *refusal =
        tokens_log_in(session->services->tokens, token, &session->login, PLAYER_CONNECTIONS);
    if (refusal) return refusal;
    session->token = token;
    session_apply_quota(session);
    return NULL;
}

// `is_new` if its token has just changed.
static void tell_writer(Session *session, bool is_new) {
    const Services *services = session->services;
    const Token *token = session->token;
    Caller caller = session_caller(session);
    if (!caller.player_key || !caller.lasting || session->endpoint.publisher) return;
    if (services->forwarder) forwarder_enlist(services->forwarder, caller, false);
    if (services->cluster && (is_new || (token->is_copy && !token->revoked)))
        cluster_enlist(services->cluster, token_world(token), caller, is_new);
}

void sessions_tell_owners(Sessions *sessions) {
    map_each (entry, &sessions->by_id) tell_writer(entry->pointer, false);
}

void session_begin_joining(Session *session) {
    session->cut_delay = JOINING;
}

bool session_join(Session *session, Token *token) {
    Tokens *tokens = session->services->tokens;
    Token *old = session->token;
    bool stays = old && tokens_are_one_players(old, token) &&
                 !tokens_renew(tokens, old, token, &session->login, SIZE_MAX);
    if (!stays && tokens_log_in(tokens, token, &session->login, SIZE_MAX)) return false;
    if (!stays) session_log_out(session);
    session->former_token = old;
    session->former_payer = session->paying_token;
    session->paying_token = NULL;
    session->token = token_retain(token);
    session_end_cut_delay(session, token);
    if (old) post_renewal(session, NULL, old, true);
    owned_remove_queries(&session->owned);
    session_apply_quota(session);
    tell_writer(session, true);
    return true;
}

void session_finish_joining(Session *session) {
    token_release(session->former_token);
    token_release(session->former_payer);
    session->former_token = session->former_payer = NULL;
}

const char *session_login(Session *session, const char *secret) {
    const Services *services = session->services;
    // An open daemon takes any token, but a player's makes a player there too.
    if (session_policy(session) == &FULL_POLICY && !secret_is_players(secret)) return NULL;
    Token *token = tokens_find(services->tokens, secret);
    bool is_same = token && token == session->token;
    const char *refusal = is_same ? NULL : change_token(session, token);
    if (is_same || refusal) {
        token_release(token);
        return refusal;
    }
    tell_writer(session, true);
    return NULL;
}

bool session_login_later(Session *session, const char *secret, bool is_needed) {
    if (!session->services->peer_id || !secret_is_players(secret)) return false;
    Buffer message = {0};
    buffer_text(&message, "{\"jsonrpc\":\"2.0\",\"method\":\"auth.login\",\"params\":{");
    write_string_member(&message, "token", secret);
    buffer_text(&message, "}}");
    bool fits = message.size <= session_message_limit(session);
    if (fits && is_needed) {
        session->needs_token = true;
        session_apply_quota(session);
    }
    if (fits) session_receive(session, message.bytes, message.size);
    buffer_free(&message);
    return fits;
}

void session_offer_ticket(Session *session, uint64_t ticket) {
    session->ticket = ticket;
}

void session_log_out(Session *session) {
    if (session->token) tokens_log_out(session->services->tokens, session->token, &session->login);
}

void session_act_for(Session *session, Token *token, bool lasting) {
    if (token && token == session->token) {
        token_release(token);
        return;
    }
    if (token && session->token && tokens_are_one_players(session->token, token) &&
        !renew(session, token, SIZE_MAX))
        return;
    session_log_out(session);
    token_release(session->token);
    token_release(session->paying_token);
    session->paying_token = NULL;
    session->endpoint.lasting = lasting;
    if (token && tokens_log_in(session->services->tokens, token, &session->login, SIZE_MAX)) {
        token_release(token);
        token = NULL;
    }
    session->token = token;
    // It may only have stayed behind in a move. Its own node is about to tell the client which.
    session->has_unchecked_token = !token && session->services->cluster;
    session_apply_quota(session);
}
