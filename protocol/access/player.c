#include "protocol/access/player.h"

#include <openssl/crypto.h>

#include "protocol/codec/query_builder.h"
#include "protocol/replication/forward.h"
#include "protocol/replication/publisher.h"
#include "protocol/stream/stream.h"

enum { MAX_PLAYERS = 1000000 };
enum { USUAL_TTL_SECONDS = 24 * 60 * 60, MAX_TTL_SECONDS = 366 * USUAL_TTL_SECONDS };

// DiffSlot of a digest: how long a lookup takes says nothing of use about the token.
static uint64_t key_of(const unsigned char *digest) {
    uint64_t key = 0;
    memcpy(&key, digest, sizeof key);
    return key | 1;
}

uint64_t player_key(const Player *player) {
    return key_of(player->grant.digest);
}

Player *player_find(const Hub *hub, const unsigned char digest[DIGEST_BYTES]) {
    Player *player = map_get_pointer(&hub->players, key_of(digest));
    return player && CRYPTO_memcmp(player->grant.digest, digest, DIGEST_BYTES) == 0 ? player : NULL;
}

Player *player_create(Hosted *hosted, const unsigned char digest[DIGEST_BYTES]) {
    Player *player = memory_allocate(sizeof *player);
    *player = (Player){.grant = {.role = ROLE_PLAYER,
                                 .worlds = memory_zeroed(1, sizeof(Names)),
                                 .sees.components = memory_zeroed(1, sizeof(Names)),
                                 .player = player},
                       .hosted = hosted,
                       .allowance = PLAYER_REQUESTS};
    memcpy(player->grant.digest, digest, DIGEST_BYTES);
    names_add(player->grant.worlds, hosted->name);
    return player;
}

void player_admit(Player *player) {
    Hub *hub = player->hosted->hub;
    map_add(&hub->players, player_key(player), 0)->pointer = player;
    hub->next_expiry_ns = MIN(hub->next_expiry_ns, player->expires_ns);
    publisher_note_player(player);
}

void player_destroy(Player *player) {
    names_destroy(player->grant.worlds);
    visibility_free(&player->grant.sees);
    names_free(&player->write);
    names_free(&player->emit);
    names_free(&player->listen);
    vector_free(&player->sessions);
    free(player);
}

static wd_status read_components(Call *call, const Json *list, Names *names) {
    if (!list) return WD_OK;
    json_each (name, list) {
        wd_component component = 0;
        TRY(read_component(&call->decoder, name, WD_INVALID_PARAMS, &component));
        names_add(names, name->text);
    }
    return WD_OK;
}

static wd_status read_scope(Call *call, const Json *given, Player *player) {
    wd_within scope;
    Region checked;
    TRY(read_within(&call->decoder, given, &scope));
    TRY(call_check(call, given, region_init(call->world, &checked, &scope)));
    player->grant.sees.scope =
        scope_create(wd_component_name(call->world, scope.component), &scope);
    return WD_OK;
}

static wd_status read_terms(Call *call, Player *player) {
    const Json *ttl = call->args[PARAM_TTL];
    double seconds = ttl ? json_double(ttl) : USUAL_TTL_SECONDS;
    if (!(seconds > 0 && seconds <= MAX_TTL_SECONDS)) {
        return fail(call->failure, ttl, WD_INVALID_PARAMS,
                    "a ttl is above 0 and at most %d seconds", MAX_TTL_SECONDS);
    }
    player->expires_ns = hub_now_ns(call->hub) + (uint64_t)(seconds * (double)SECOND_NS);
    TRY(read_entity(&call->decoder, call->args[PARAM_ENTITY], WD_INVALID_PARAMS, &player->entity));
    TRY(read_components(call, call->args[PARAM_READ], player->grant.sees.components));
    TRY(read_components(call, call->args[PARAM_WRITE], &player->write));
    TRY(read_event_names(&call->decoder, call->args[PARAM_EMIT], &player->emit));
    TRY(read_event_names(&call->decoder, call->args[PARAM_LISTEN], &player->listen));
    return call->args[PARAM_SCOPE] ? read_scope(call, call->args[PARAM_SCOPE], player) : WD_OK;
}

wd_status player_issue(Call *call, const unsigned char digest[DIGEST_BYTES], Player **issued) {
    Hub *hub = call->hub;
    if (hub->players.count >= MAX_PLAYERS) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "there are %d players' tokens; revoke some, or issue them with a shorter ttl",
                    MAX_PLAYERS);
    }
    Player *player = player_create(call->hosted, digest);
    wd_status status = read_terms(call, player);
    status == WD_OK ? player_admit(*issued = player) : player_destroy(player);
    return status;
}

// If the tick is full of events this one is lost, and there is nobody to tell.
static void announce(const Player *player, const Session *session, const char *name) {
    if (!session->link.lasting || session->hub->follower) return; // A replica's roster tells.
    wd_event_emit(player->hosted->world, &(wd_event){.name = name, .from = player->entity});
}

void player_connect(Player *player, Session *session) {
    vector_push(&player->sessions, session);
    announce(player, session, "_connected");
    if (session->link.lasting) forwarder_enlist(session);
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
    map_remove_pair(&player->hosted->hub->players, player_key(player), (uintptr_t)player);
    publisher_note_player(player);
    player_destroy(player);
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
