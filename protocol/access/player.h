// Players: untrusted clients, whose tokens an admin issues while the daemon runs.
//
// What a player may read is its grant's list of components, as for any token. Beyond that:
// - its scope is the first region of every query that it makes, joined ones too;
// - an entity outside the scope gets the same answer as one that does not exist;
// - its rows come in the order of ids, and its cursors are opaque (stream/cursor.h).
#pragma once

#include "protocol/rpc/call.h"
#include "protocol/store/bytes.h"

#define PLAYER_TOKEN_PREFIX "player-"

enum {
    PLAYER_STREAMS = 16,
    PLAYER_QUERIES = 64, // Of one connection.
    PLAYER_CONNECTIONS = 16,
    PLAYER_REPLY_BYTES = 4 << 20, // Also of the joins in one frame.
};

struct Player {
    Grant grant;
    Hosted *hosted;
    wd_entity entity;
    Names write, emit, listen;
    char *scope_component; // By name, since it may be altered. NULL for no scope.
    wd_within scope;
    uint64_t expires_ns;
    VECTOR(Session *) sessions;
    double allowance;         // Requests that it may still make...
    uint64_t allowance_at_ns; // ...as of then.
};

// Makes the player that the call's params describe, as auth.issue takes them.
wd_status player_issue(Call *call, const unsigned char digest[DIGEST_BYTES], Player **player);
Player *player_find(const Hub *hub, const unsigned char digest[DIGEST_BYTES]);

// What the hub files it under, which is the same on every replica.
uint64_t player_key(const Player *player);

// For the feed. Reading one that the hub has already changes nothing.
void player_write(Buffer *out, const Player *player);
void player_read(Hub *hub, Reader *in, Arena *arena);

// Closes its connections too.
void player_revoke(Player *player);
void players_expire(Hub *hub, uint64_t now_ns);
void players_revoke_world(Hosted *hosted);

void player_connect(Player *player, Session *session);
void player_disconnect(Player *player, Session *session);

// Takes so many requests from its allowance, or fails if there is none left.
wd_status player_charge(Call *call, double requests);
size_t player_stream_count(const Player *player);

// Both are for any caller, and restrict only a player with a scope.
wd_status call_scope_query(Call *call, wd_query *query);
bool call_knows(const Call *call, wd_entity entity);
