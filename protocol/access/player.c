#include "protocol/access/player.h"

#include <openssl/crypto.h>

#include "protocol/codec/query_builder.h"
#include "protocol/replication/forward.h"
#include "protocol/replication/publisher.h"
#include "protocol/stream/stream.h"

enum { REQUESTS_PER_SECOND = 240, MAX_PLAYERS = 1000000 };
enum { USUAL_TTL_SECONDS = 24 * 60 * 60, MAX_TTL_SECONDS = 366 * USUAL_TTL_SECONDS };

// Part of a digest: how long a lookup takes says nothing of use about the token.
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

static Player *create(Hosted *hosted, const unsigned char digest[DIGEST_BYTES]) {
    Player *player = memory_allocate(sizeof *player);
    *player = (Player){.grant = {.role = ROLE_PLAYER,
                                 .worlds = memory_zeroed(1, sizeof(Names)),
                                 .components = memory_zeroed(1, sizeof(Names)),
                                 .player = player},
                       .hosted = hosted,
                       .allowance = REQUESTS_PER_SECOND};
    memcpy(player->grant.digest, digest, DIGEST_BYTES);
    names_add(player->grant.worlds, hosted->name);
    return player;
}

static void admit(Player *player) {
    Hub *hub = player->hosted->hub;
    map_add(&hub->players, player_key(player), 0)->pointer = player;
    hub->next_expiry_ns = MIN(hub->next_expiry_ns, player->expires_ns);
    publisher_note_player(player);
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
    Player *player = create(call->hosted, digest);
    wd_status status = read_terms(call, player);
    status == WD_OK ? admit(*issued = player) : destroy(player);
    return status;
}

void player_write(Buffer *out, const Player *player) {
    const wd_within *scope = &player->scope;
    put_text(out, player->hosted->name);
    buffer_append(out, player->grant.digest, DIGEST_BYTES);
    put_u64(out, player->entity);
    put_u64(out, player->expires_ns - MIN(player->expires_ns, hub_now_ns(player->hosted->hub)));
    put_names(out, player->grant.components);
    put_names(out, &player->write);
    put_names(out, &player->emit);
    put_names(out, &player->listen);
    put_text(out, player->scope_component ? player->scope_component : "");
    for (size_t axis = 0; axis < 3; axis++) {
        put_text(out, scope->axes[axis] ? scope->axes[axis] : "");
    }
    put_u32(out, scope->dimensions);
    put_u32(out, scope->box);
    put_u64(out, scope->around);
    buffer_append(out, &scope->radius, sizeof scope->radius);
    buffer_append(out, scope->center, sizeof scope->center);
    buffer_append(out, scope->min, sizeof scope->min);
    buffer_append(out, scope->max, sizeof scope->max);
}

// NULL for an empty one.
static char *take_name(Reader *in, Arena *arena) {
    const char *name = take_text(in, arena);
    return *name ? memory_duplicate_text(name) : NULL;
}

void player_read(Hub *hub, Reader *in, Arena *arena) {
    Hosted *hosted = hub_find_world(hub, take_text(in, arena));
    const unsigned char *digest = (const unsigned char *)take(in, DIGEST_BYTES);
    if (!require(in, hosted) || !hosted || !digest) return;
    Player *player = create(hosted, digest);
    wd_within *scope = &player->scope;
    player->entity = take_u64(in);
    player->expires_ns = hub_now_ns(hub) + take_u64(in);
    take_names(in, arena, player->grant.components);
    take_names(in, arena, &player->write);
    take_names(in, arena, &player->emit);
    take_names(in, arena, &player->listen);
    player->scope_component = take_name(in, arena);
    for (size_t axis = 0; axis < 3; axis++) scope->axes[axis] = take_name(in, arena);
    scope->dimensions = take_u32(in);
    scope->box = take_u32(in);
    scope->around = take_u64(in);
    take_into(in, &scope->radius, sizeof scope->radius);
    take_into(in, scope->center, sizeof scope->center);
    take_into(in, scope->min, sizeof scope->min);
    take_into(in, scope->max, sizeof scope->max);
    in->damaged || map_find(&hub->players, key_of(digest)) ? destroy(player) : admit(player);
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
