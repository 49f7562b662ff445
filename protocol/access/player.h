// Players: untrusted clients, whose tokens an admin issues while the daemon runs.
//
// What a player may read is its grant's list of components, as for any token. Beyond that:
// - its scope is the first region of every query that it makes, joined ones too;
// - an entity outside the scope gets the same answer as one that does not exist;
// - its rows come in the order of ids, and its cursors are opaque (stream/cursor.h).
#pragma once

#include "protocol/rpc/call.h"

#define PLAYER_TOKEN_PREFIX "player-"

enum {
    PLAYER_REQUESTS = 240, // A second.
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
    uint64_t expires_ns;
    VECTOR(Session *) sessions;
    double allowance;         // Requests that it may still make...
    uint64_t allowance_at_ns; // ...as of then.
    uint64_t lingering_until_ns[2 * PLAYER_STREAMS];
};

// Makes the player that the call's params describe, as auth.issue takes them.
wd_status player_issue(Call *call, const unsigned char digest[DIGEST_BYTES], Player **player);
Player *player_find(const Hub *hub, const unsigned char digest[DIGEST_BYTES]);

// What the hub files it under, which is the same on every replica.
uint64_t player_key(const Player *player);

// For one that comes from the feed. It is without rights, and unknown to the hub until admitted.
Player *player_create(Hosted *hosted, const unsigned char digest[DIGEST_BYTES]);
void player_admit(Player *player);
void player_destroy(Player *player);

// Closes its connections too.
void player_revoke(Player *player);
void players_expire(Hub *hub, uint64_t now_ns);
void players_revoke_world(Hosted *hosted);

void player_connect(Player *player, Session *session);
void player_disconnect(Player *player, Session *session);

// allowance.c

// Takes a request's price from its allowance, or fails if there is none left.
wd_status player_charge(Call *call, const Json *message);
void player_charge_visits(Player *player, int64_t visits);

// Whether one more of its streams may be kept for resuming. If so, that is counted.
bool player_may_linger(Player *player);
size_t player_stream_count(const Player *player);
