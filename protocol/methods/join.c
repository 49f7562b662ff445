// auth.join. It finds out who the client is on a worker, has the world's script admit it in that
// world's turn, and then visits each world in which the connection has streams, to end those.
//
// A replica forwards the first two steps. The writer answers it with the key of a token, which the
// feed has brought by then, and the replica does the rest.
#include <inttypes.h>

#include "protocol/match/identities.h"
#include "protocol/methods/methods.h"
#include "protocol/replication/feed.h"
#include "protocol/world/players.h"

enum { LEAST_SECRET_LENGTH = 16 };

// The same for every cause, which only the log gives.
static wd_status turn_away(Call *call, const char *cause) {
    const Platform *platform = call->services->platform;
    if (join_limit_may_warn(call->services->joins, platform_now_ns(platform)))
        platform_warn(platform, "a join to world \"%.64s\" failed: %s", call->join.world, cause);
    return fail(call->failure, NULL, WD_UNAUTHORIZED,
                "there is no such world to join, or the login is not valid; the daemon's log says "
                "which");
}

// Moving in.

static wd_status end_old_streams(Call *call) {
    static const Failure moved = {{WD_UNAUTHORIZED, "this connection has joined anew"},
                                  .reason = "joined"};
    if (call->world) streams_end_all(streams_of(call->hosted), call_outbox(call), &moved);
    WorldList worlds = {0};
    outbox_list_worlds(call_outbox(call), &worlds);
    HostedWorld *next = worlds.count ? vector_pop(&worlds) : NULL;
    world_list_free(&worlds);
    if (next) return call_enter_later(call, next, end_old_streams);
    session_finish_joining(call->session);
    write_login(call->out, session_policy(call->session));
    return WD_OK;
}

static wd_status check_connections(Call *call) {
    Token *token = call->join.token;
    const Policy *before = session_policy(call->session);
    bool stays =
        before->entity == token->policy.entity && policy_allows_world(before, token_world(token));
    if (tokens_count_joined(call->services->tokens, token) < PLAYER_CONNECTIONS || stays)
        return WD_OK;
    return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a player has at most %d connections",
                PLAYER_CONNECTIONS);
}

static wd_status move_in(Call *call) {
    call_leave_owner(call);
    if (call->join.token) TRY(check_connections(call));
    if (call->join.token && session_join(call->session, call->join.token))
        return end_old_streams(call);
    return fail(call->failure, NULL, WD_UNAVAILABLE, "this join's rights ended at once; try again");
}

// It waits for the disk, so that a join which fails leaves the connection as it was.
static wd_status move_in_once_stored(Call *call) {
    if (!call->awaits) return move_in(call);
    if (!outbox_await(call_outbox(call), OUTBOX_HOLDS_NOTHING, call_waiter(call)))
        return call_wait(call, move_in_once_stored);
    const wd_error *error =
        confirmation_is_settled(call->awaits) ? confirmation_error(call->awaits) : &NEVER_STORED;
    // Without the cause, which is not for strangers.
    return error ? fail(call->failure, NULL, error->status, "this join could not be stored")
                 : move_in(call);
}

static wd_status take_writers_answer(Call *call) {
    if (call->out_is_error) return WD_OK;
    const char *text = buffer_string(call->out); // {"key":N}, which a proxy's join answers.
    uint64_t key = strtoull(text + strcspn(text, "0123456789"), NULL, 10);
    call->join.token = tokens_find_player(call->services->tokens, key);
    call->out->size = 0;
    return move_in(call);
}

// Admitting.

static wd_status fail_script(Call *call, const char *cause) {
    bool tells = session_policy(call->session)->role == ROLE_ADMIN;
    return fail(call->failure, NULL, WD_SCRIPT_FAILED, "%s",
                tells ? cause : "this world's admit failed; the daemon's log says why");
}

// Leaves the script's answer in the call's result.
static wd_status run_script(Call *call, HostedSystem *system) {
    const char *identity = buffer_string(&call->join.identity);
    wd_entity entity = identities_find(call->world, identity);
    Buffer join = {0};
    buffer_char(&join, '{');
    write_string_member(&join, "identity", identity);
    if (entity) write_natural_member(&join, "entity", entity);
    if (call->join.claims.size) buffer_format(&join, ",\"claims\":%s", call->join.claims.bytes);
    if (call->args[PARAM_DATA]) {
        write_key(&join, "data");
        write_json(&join, call->args[PARAM_DATA]);
    }
    buffer_char(&join, '}');
    ProcedureCall run = {.args = buffer_string(&join), .answer = call->out};
    wd_status status = procedure_run_timed(call, &(HostedProcedure){NULL, system, ADMISSION}, &run);
    buffer_free(&join);
    if (status != WD_REFUSED) return status ? fail_script(call, run.error.message) : WD_OK;
    fail_with(call->failure, NULL, &run.error);
    if (call->out->size)
        call->failure->detail = arena_text(call->decoder.arena, call->out->bytes, call->out->size);
    return WD_REFUSED;
}

// `issue` is a call of auth.issue that the script has, in effect, made.
static wd_status read_answer(Call *issue, Json *answer, Token *token) {
    if (!answer || answer->type != JSON_OBJECT)
        return fail(issue->failure, NULL, WD_INVALID_PARAMS, "there is no table of rights");
    // Lua's empty table is an object, and also stands for an empty list.
    for (Json *key = answer + 1; key < answer + answer->span; key += 1 + key[1].span) {
        if (key[1].type == JSON_OBJECT && !key[1].size && !json_is(key, "read_where") &&
            !json_is(key, "sees") && !json_is(key, "scope"))
            key[1].type = JSON_ARRAY;
    }
    TRY(method_bind(issue, method_named(issue->services->methods, "auth.issue"), answer));
    if (issue->args[PARAM_WORLD])
        return fail(issue->failure, NULL, WD_INVALID_PARAMS, "a script admits to its own world");
    return read_player_rights(issue, token);
}

static wd_status read_rights(Call *call, HostedSystem *system, Token *token) {
    Failure failure;
    JsonDocument document = {0};
    Call issue = {.services = call->services, .policy = &FULL_POLICY, .failure = &failure};
    call_enter(&issue, call->hosted, call->decoder.arena);
    const Json *answer = json_parse(&document, buffer_string(call->out), call->out->size);
    wd_status status = read_answer(&issue, (Json *)answer, token);
    Buffer path = {0}, cause = {0};
    if (status != WD_OK && failure.at) json_path(&path, answer, failure.at);
    json_free(&document);
    call->out->size = 0;
    if (status == WD_OK) return WD_OK;
    buffer_format(&cause, "%s: in what admit returned, %s%s%s", system->name, buffer_string(&path),
                  path.size ? ": " : "", failure.error.message);
    buffer_free(&path);
    systems_note_failed_call(call->hosted, system, buffer_string(&cause), false);
    status = fail_script(call, cause.bytes);
    buffer_free(&cause);
    return status;
}

static wd_status decide(Call *call, HostedSystem *system, Token *token) {
    TRY(run_script(call, system));
    TRY(read_rights(call, system, token));
    wd_entity entity = token->policy.entity;
    tokens_share_account(call->services->tokens, token);
    if (!players_are_kicking(call->hosted, entity)) TRY(check_connections(call));
    TRY(call_check(call, NULL, identities_set(call->world, call->join.identity.bytes, entity)));
    // So that its connection outlives a move of the world.
    if (call->hosted->term) TRY(call_check(call, NULL, players_store_token(call->hosted, token)));
    return tokens_are_full(call->services->tokens) ? fail_too_many_tokens(call) : WD_OK;
}

static wd_status give_rights(Call *call, Token *token) {
    HostedWorld *hosted = call->hosted;
    players_settle(hosted); // First, so that a script can kick a player's earlier connections.
    visibility_want_tombstones(&token->policy.sees, call->world);
    if (!tokens_add_player(call->services->tokens, token)) return fail_too_many_tokens(call);
    call->awaits = world_store_await(hosted);
    hosted->vacant_since_ns = hosted_now_ns(hosted);
    call_note_admitted(call);
    feed_note_issued(hosted, token);
    if (!call_is_proxied(call)) {
        if (call->awaits) outbox_hold(call_outbox(call), call->awaits);
        return move_in_once_stored(call);
    }
    buffer_format(call->out, "{\"key\":%" PRIu64 "}", token_key(token));
    return WD_OK;
}

static wd_status admit(Call *call) {
    HostedWorld *hosted = call->hosted;
    if (!call->world) return turn_away(call, "there is no such world");
    if (hosted->is_fork) return turn_away(call, "a fork admits nobody");
    HostedSystem *system = systems_admitting(hosted);
    if (!system) return turn_away(call, "no script there has called worldd.admit");
    TRY(creation_check_store(hosted, call->failure));

    Token *token = call->join.token = token_create(policy_of_player(hosted->name, 0));
    token->is_joined = true;
    for (size_t at = 0; at < DIGEST_BYTES; at += sizeof(uint64_t))
        memcpy(token->digest + at, &(uint64_t){platform_random(call->services->platform)},
               sizeof(uint64_t));
    Savepoint savepoint = journal_begin(call->world);
    wd_status status = journal_end(call->world, savepoint, decide(call, system, token));
    systems_recover(hosted);
    return status == WD_OK ? give_rights(call, token) : status;
}

// Identifying.

static wd_status go_to_world(Call *call) {
    HostedWorld *hosted = worlds_find(call->services->worlds, call->join.world);
    return hosted ? call_enter_later(call, hosted, admit)
                  : turn_away(call, "there is no such world");
}

static wd_status identify_user(Call *call) {
    const MethodHost *host = &call->services->host;
    Join *join = &call->join;
    buffer_text(&join->identity, "user:");
    const char *problem = host->check_jwt ? host->check_jwt(host->self, call->args[PARAM_JWT]->text,
                                                            &join->identity, &join->claims)
                                          : "the daemon has no --jwt-keys";
    if (problem) return turn_away(call, problem);
    buffer_string(&join->claims);
    return go_to_world(call);
}

static wd_status identify_guest(Call *call) {
    unsigned char digest[DIGEST_BYTES];
    token_digest(call->args[PARAM_GUEST]->text, digest);
    buffer_text(&call->join.identity, "guest:");
    for (size_t at = 0; at < DIGEST_BYTES; at++)
        buffer_format(&call->join.identity, "%02x", digest[at]);
    return go_to_world(call);
}

static wd_status identify(Call *call) {
    if (call->args[PARAM_GUEST]) return identify_guest(call);
    return call_yield_to_worker(call, identify_user); // A signature is too slow for the loop.
}

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++) count += (*text & 0xc0) != 0x80;
    return count;
}

wd_status auth_join(Call *call) {
    const Services *services = call->services;
    const Json *guest = call->args[PARAM_GUEST], *jwt = call->args[PARAM_JWT];
    if (!guest == !jwt)
        return fail(call->failure, NULL, WD_INVALID_PARAMS,
                    "give \"guest\" or \"jwt\", but not both");
    if (guest && count_characters(guest->text) < LEAST_SECRET_LENGTH) {
        return fail(call->failure, guest, WD_INVALID_PARAMS,
                    "a guest's secret has at least %d characters", LEAST_SECRET_LENGTH);
    }
    if (!call_is_proxied(call)) {
        TRY(join_limit_count(services->joins, session_peer(call->session),
                             (guest ? guest : jwt)->text, platform_now_ns(services->platform),
                             call->failure));
    }
    session_begin_joining(call->session);
    call->join.world = call_world_name(call);
    call->policy = &STRANGER_POLICY; // The sight of its old one belongs to another world's turn.
    return call_at_owner(call, call->join.world, COPY_IF_ADMITTED, identify, take_writers_answer);
}
