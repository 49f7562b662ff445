// An entry of LEDGER_TOKENS holds what token_write gives, and is due when the token expires. One of
// LEDGER_CONNECTED holds a u32: the player's connections whose end no tick has seen.
#include "protocol/world/players.h"

#include "protocol/access/token_format.h"
#include "protocol/world/worlds.h"

#define GRACE_NS (3 * SECOND_NS) // In which other nodes tell a new owner of their players.

typedef struct Players {
    WorldObserver observer;
    HostedWorld *hosted;
    Entities departed; // Since the last boundary.
    // After a move: how many connections each player had that this node has not heard of yet. They
    // count as there, so a script notices nothing of those that still are.
    Map presumed;
    uint64_t presumed_until_ns;
} Players;

static Players *players_of(const HostedWorld *hosted) {
    return CONTAINER_OF(hosted->observers[OBSERVER_PLAYERS], Players, observer);
}

static uint32_t connection_count(const LedgerEntry *entry) {
    Reader in = reader_of_entry(entry);
    return take_u32(&in);
}

static void count_connection(wd_world *world, wd_entity player, int change) {
    uint32_t count = connection_count(ledger_find(world_ledger(world, LEDGER_CONNECTED), player));
    if (change < 0 && count <= 1) {
        ledger_remove(world, LEDGER_CONNECTED, player);
        return;
    }
    count += (uint32_t)change;
    ledger_put(world, LEDGER_CONNECTED, &(LedgerEntry){player, .size = sizeof count}, &count);
}

// If the tick is full of events this one is lost, and there is nobody to tell.
void players_note_connection(HostedWorld *hosted, wd_entity player, bool has_come) {
    if (hosted->kind != WORLD_OWN) return;
    MapEntry *presumed = has_come ? map_find(&players_of(hosted)->presumed, player) : NULL;
    if (presumed && presumed->value) {
        presumed->value--;
        return;
    }
    wd_event event = {has_come ? "_connected" : "_disconnected", .from = player};
    wd_event_emit(hosted->world, &event);
    if (has_come) hosted->player_count++;
    if (!has_come && hosted->player_count && !--hosted->player_count)
        hosted->vacant_since_ns = hosted_now_ns(hosted);
    if (!hosted->observers[OBSERVER_STORE]) return;
    if (has_come) {
        count_connection(hosted->world, player, 1);
    } else {
        vector_push(&players_of(hosted)->departed, player);
    }
}

// Only now, or a crash before the tick would lose the event.
static void at_boundary(WorldObserver *observer) {
    Players *players = CONTAINER_OF(observer, Players, observer);
    vector_each (player, &players->departed) count_connection(players->hosted->world, *player, -1);
    vector_free(&players->departed);
}

wd_status players_store_token(HostedWorld *hosted, const Token *token) {
    if (!hosted->observers[OBSERVER_STORE]) return WD_OK;
    Buffer bytes = {0};
    uint64_t now_ns = hosted_now_ns(hosted);
    token_write(&bytes, token, now_ns);
    double expiry = platform_wall_time(hosted->services->platform) +
                    (double)(token->expires_ns - MIN(token->expires_ns, now_ns)) / SECOND_NS;
    wd_status status = ledger_try_put(
        hosted->world, LEDGER_TOKENS,
        &(LedgerEntry){token_key(token), 0, expiry, (uint32_t)bytes.size}, bytes.bytes);
    buffer_free(&bytes);
    return status;
}

static void restore_token(HostedWorld *hosted, const LedgerEntry *entry) {
    double left = entry->due - platform_wall_time(hosted->services->platform);
    if (left <= 0) return;
    Reader in = reader_of_entry(entry);
    Token *token = token_read(&in, 0, 0);
    // Should the clock have gone back, it still lasts no longer than it was issued for.
    token->expires_ns =
        hosted_now_ns(hosted) + (uint64_t)MIN(left * SECOND_NS, (double)token->expires_ns);
    token->is_stored = true;
    if (!in.damaged && token->policy.entity) {
        if (token->is_joined) tokens_share_account(hosted->services->tokens, token);
        tokens_add_player(hosted->services->tokens, token);
        visibility_want_tombstones(&token->policy.sees, hosted->world);
    }
    token_release(token);
}

void players_keep_stored(HostedWorld *hosted) {
    Tokens *tokens = hosted->services->tokens;
    TokenKeys keys = {0};
    tokens_list_players(tokens, hosted->name, &keys);
    vector_each (key, &keys) {
        Token *token = tokens_find_player(tokens, *key);
        if (token && ledger_find(world_ledger(hosted->world, LEDGER_TOKENS), *key)) {
            token->is_stored = true;
            tokens_set_copy(tokens, *key, false);
        } else {
            tokens_revoke(tokens, *key, LOGIN_FORGOTTEN);
        }
        token_release(token);
    }
    vector_free(&keys);
}

void players_let_go(HostedWorld *hosted) {
    TokenKeys keys = {0};
    tokens_list_players(hosted->services->tokens, hosted->name, &keys);
    vector_each (key, &keys) tokens_set_copy(hosted->services->tokens, *key, true);
    vector_free(&keys);
}

static void end_presumed(Players *self) {
    map_each (entry, &self->presumed) {
        for (size_t left = entry->value; left--;)
            players_note_connection(self->hosted, entry->key, false);
    }
    map_free(&self->presumed);
}

void players_resume(HostedWorld *hosted) {
    Players *self = players_of(hosted);
    vector_each (entry, &world_ledger(hosted->world, LEDGER_TOKENS)->heap)
        restore_token(hosted, *entry);
    vector_each (entry, &world_ledger(hosted->world, LEDGER_CONNECTED)->heap) {
        size_t count = MIN(connection_count(*entry), UINT16_MAX);
        map_add(&self->presumed, (*entry)->key, count);
        hosted->player_count += count;
    }
    self->presumed_until_ns = hosted_now_ns(hosted) + GRACE_NS;
    if (!hosted->term) end_presumed(self);
}

static void forget_token(HostedWorld *hosted, const void *key) {
    ledger_remove(hosted->world, LEDGER_TOKENS, *(const uint64_t *)key);
}

void players_note_ended(Worlds *worlds, const Token *token) {
    uint64_t key = token_key(token);
    if (token->is_joined && !token->is_copy)
        worlds_post(worlds, token_world(token), forget_token, &key, sizeof key);
}

void players_revoke_token(HostedWorld *hosted, uint64_t key) {
    ledger_remove(hosted->world, LEDGER_TOKENS, key);
    tokens_revoke(hosted->services->tokens, key, LOGIN_REVOKED);
}

void players_revoke(HostedWorld *hosted, wd_entity player) {
    TokenKeys keys = {0};
    tokens_list_of(hosted->services->tokens, hosted->name, player, &keys);
    vector_each (key, &keys) players_revoke_token(hosted, *key);
    vector_free(&keys);
}

wd_status players_kick(HostedWorld *hosted, wd_entity player) {
    return ledger_try_put(hosted->world, LEDGER_KICKS, &(LedgerEntry){player}, NULL);
}

bool players_are_kicking(const HostedWorld *hosted, wd_entity player) {
    return ledger_find(world_ledger(hosted->world, LEDGER_KICKS), player) != NULL;
}

void players_settle(HostedWorld *hosted) {
    wd_world *world = hosted->world;
    assert(!world_in_transaction(world));
    for (const LedgerEntry *kick = NULL;
         (kick = ledger_due(world_ledger(world, LEDGER_KICKS), 0));) {
        players_revoke(hosted, kick->key);
        ledger_remove(world, LEDGER_KICKS, kick->key);
    }
}

// A player that is kicked in a tick still gets that tick's frames.
static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    Players *self = CONTAINER_OF(observer, Players, observer);
    players_settle(self->hosted);
    if (now_ns >= self->presumed_until_ns) end_presumed(self);
    return self->presumed.count ? self->presumed_until_ns : NEVER;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    Players *players = CONTAINER_OF(observer, Players, observer);
    vector_free(&players->departed);
    map_free(&players->presumed);
    free(players);
}

void players_attach(HostedWorld *hosted) {
    Players *players = memory_allocate(sizeof *players);
    *players = (Players){{NULL, at_boundary, work, destroy}, hosted};
    hosted->observers[OBSERVER_PLAYERS] = &players->observer;
}
