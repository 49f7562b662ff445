#include "protocol/access/player.h"

#include <openssl/crypto.h>

#include "protocol/codec/query_builder.h"
#include "protocol/stream/stream.h"

enum { REQUESTS_PER_SECOND = 240, MAX_PLAYERS = 1000000 };
enum { USUAL_TTL_SECONDS = 24 * 60 * 60, MAX_TTL_SECONDS = 366 * USUAL_TTL_SECONDS };

// Part of a digest: how long a lookup takes says nothing of use about the token.
static uint64_t key_of(const unsigned char *digest) {
    uint64_t key = 0;
    memcpy(&key, digest, sizeof key);
    return key | 1;
}

Player *player_find(const Hub *hub, const unsigned char digest[DIGEST_BYTES]) {
    Player *player = map_get_pointer(&hub->players, key_of(digest));
    return player && CRYPTO_memcmp(player->grant.digest, digest, DIGEST_BYTES) == 0 ? player : NULL;
}

static void destroy(Player *player) {
    names_destroy(player->grant.worlds);
    names_destroy(player->grant.components);
    names_free(&player->write);
    names_free(&player->emit);
    names_free(&player->listen);
    for (size_t axis = 0; axis < COUNT_OF(player->scope.axes); axis++) {
        free((char *)player->scope.axes[axis]);
    }
    free(player->scope_component);
    vector_free(&player->sessions);
    free(player);
}

static wd_status read_components(Call *call, const Json *list, Names *names) {
    if (!list) return WD_OK;
    json_each (name, list) {
        wd_component component = 0;
        TRY(read_component(call, name, WD_INVALID_PARAMS, &component));
        names_add(names, name->text);
    }
    return WD_OK;
}

static wd_status read_scope(Call *call, const Json *given, Player *player) {
    wd_within scope;
    Region checked;
    TRY(read_within(call, given, &scope));
    TRY(call_core(call, given, region_init(call->world, &checked, &scope)));
    for (size_t axis = 0; axis < COUNT_OF(scope.axes) && scope.axes[axis]; axis++) {
        scope.axes[axis] = memory_duplicate_text(scope.axes[axis]);
    }
    player->scope = scope;
    player->scope_component =
        memory_duplicate_text(wd_component_name(call->world, scope.component));
    return WD_OK;
}

static wd_status read_terms(Call *call, Player *player) {
    const Json *ttl = call->args[PARAM_TTL];
    double seconds = ttl ? json_double(ttl) : USUAL_TTL_SECONDS;
    if (!(seconds > 0 && seconds <= MAX_TTL_SECONDS)) {
        return call_fail(call, ttl, WD_INVALID_PARAMS, "a ttl is above 0 and at most %d seconds",
                         MAX_TTL_SECONDS);
    }
    player->expires_ns = hub_now_ns(call->hub) + (uint64_t)(seconds * (double)SECOND_NS);
    TRY(read_entity(call, call->args[PARAM_ENTITY], WD_INVALID_PARAMS, &player->entity));
    TRY(read_components(call, call->args[PARAM_READ], player->grant.components));
    TRY(read_components(call, call->args[PARAM_WRITE], &player->write));
    TRY(read_event_names(call, call->args[PARAM_EMIT], &player->emit));
    TRY(read_event_names(call, call->args[PARAM_LISTEN], &player->listen));
    return call->args[PARAM_SCOPE] ? read_scope(call, call->args[PARAM_SCOPE], player) : WD_OK;
}

wd_status player_issue(Call *call, const unsigned char digest[DIGEST_BYTES], Player **issued) {
    Hub *hub = call->hub;
    if (hub->players.count >= MAX_PLAYERS) {
        return call_fail(
            call, NULL, WD_LIMIT_EXCEEDED,
            "there are %d players' tokens; revoke some, or issue them with a shorter ttl",
            MAX_PLAYERS);
    }
    Player *player = memory_allocate(sizeof *player);
    *player = (Player){.grant = {.role = ROLE_PLAYER,
                                 .worlds = memory_zeroed(1, sizeof(Names)),
                                 .components = memory_zeroed(1, sizeof(Names)),
                                 .player = player},
                       .hosted = call->hosted,
                       .allowance = REQUESTS_PER_SECOND};
    memcpy(player->grant.digest, digest, DIGEST_BYTES);
    names_add(player->grant.worlds, call->hosted->name);
    wd_status status = read_terms(call, player);
    if (status != WD_OK) {
        destroy(player);
        return status;
    }
    map_add(&hub->players, key_of(digest), 0)->pointer = *issued = player;
    hub->next_expiry_ns = MIN(hub->next_expiry_ns, player->expires_ns);
    return WD_OK;
}

// If the tick is full of events this one is lost, and there is nobody to tell.
static void announce(const Player *player, const Session *session, const char *name) {
    if (!session->link.lasting) return;
    wd_event_emit(player->hosted->world, &(wd_event){.name = name, .from = player->entity});
}

void player_connect(Player *player, Session *session) {
    vector_push(&player->sessions, session);
    announce(player, session, "_connected");
}

void player_disconnect(Player *player, Session *session) {
    vector_remove(&player->sessions, session);
    announce(player, session, "_disconnected");
}

void player_revoke(Player *player) {
    while (player->sessions.count) {
        Session *session = vector_last(&player->sessions);
        player_disconnect(player, session);
        streams_disconnect(session);
        session->grant = NULL; // For what it has sent already.
        session->link.close(session->link.self, "its token was revoked, or has expired");
    }
    map_remove_pair(&player->hosted->hub->players, key_of(player->grant.digest), (uintptr_t)player);
    destroy(player);
}

// Those of this world, which may be NULL, and those that expire by then.
static void revoke_some(Hub *hub, const Hosted *hosted, uint64_t by_ns) {
    VECTOR(Player *) ending = {0};
    hub->next_expiry_ns = UINT64_MAX;
    map_each (entry, &hub->players) {
        Player *player = entry->pointer;
        if (player->hosted == hosted || player->expires_ns <= by_ns) {
            vector_push(&ending, player);
        } else {
            hub->next_expiry_ns = MIN(hub->next_expiry_ns, player->expires_ns);
        }
    }
    vector_each (player, &ending) player_revoke(*player);
    vector_free(&ending);
}

void players_expire(Hub *hub, uint64_t now_ns) {
    if (now_ns >= hub->next_expiry_ns) revoke_some(hub, NULL, now_ns);
}

void players_revoke_world(Hosted *hosted) {
    revoke_some(hosted->hub, hosted, 0);
}

wd_status player_charge(Call *call, double requests) {
    Player *player = call->grant->player;
    uint64_t now_ns = hub_now_ns(call->hub);
    double earned = (double)(now_ns - player->allowance_at_ns) * REQUESTS_PER_SECOND / 1e9;
    player->allowance = MIN(player->allowance + earned, REQUESTS_PER_SECOND);
    player->allowance_at_ns = now_ns;
    if (player->allowance < requests) {
        return call_fail(call, NULL, WD_LIMIT_EXCEEDED,
                         "a player makes at most %d requests a second", REQUESTS_PER_SECOND);
    }
    player->allowance -= requests;
    return WD_OK;
}

size_t player_stream_count(const Player *player) {
    size_t count = 0;
    vector_each (session, &player->sessions) count += (*session)->streams.count;
    return count;
}

static bool is_scoped(const Call *call) {
    return call->grant->player && call->grant->player->scope_component;
}

static wd_status set_scope(const Player *player, wd_query *query) {
    wd_within scope = player->scope;
    scope.component = wd_component_find(query->world, player->scope_component);
    return query_set_scope(query, &scope);
}

wd_status call_scope_query(Call *call, wd_query *query) {
    if (!is_scoped(call) || set_scope(call->grant->player, query) == WD_OK) return WD_OK;
    return call_fail(call, NULL, WD_FORBIDDEN,
                     "the component of this token's scope was altered or dropped");
}

bool call_knows(const Call *call, wd_entity entity) {
    if (!is_scoped(call)) return world_find(call->world, entity) != NULL;
    wd_query *scope = query_new(call->world, NULL);
    bool known = set_scope(call->grant->player, scope) == WD_OK && query_prepare(scope) == WD_OK &&
                 query_knows(scope, entity);
    wd_query_destroy(scope);
    return known;
}
