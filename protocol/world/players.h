// What a world does about its players: it hears them come and go, ends their tokens, and stores
// those that are to outlive a restart. All of this is for the world's turn.
#pragma once

#include "protocol/access/tokens.h"
#include "protocol/world/hosted.h"

// For a world that is being opened.
void players_attach(HostedWorld *hosted);
// For one that was read back, once its systems are there: puts its stored tokens in the registry,
// and emits `_disconnected` for each connection that it had. In a cluster, that is only for those
// that do not show up in a few seconds.
void players_resume(HostedWorld *hosted);

// For one that this node has got: of the tokens that it knew for it, keeps those that are stored.
void players_keep_stored(HostedWorld *hosted);
// For one that this node has lost: its tokens are copies from here on.
void players_let_go(HostedWorld *hosted);

// Emits `_connected` or `_disconnected`.
void players_note_connection(HostedWorld *hosted, wd_entity player, bool has_come);

// A failure is the world's error.
wd_status players_store_token(HostedWorld *hosted, const Token *token);
// From any thread, in a cluster, where joined tokens are stored too: for one that has ended.
void players_note_ended(Worlds *worlds, const Token *token);
// These two end tokens at once, stored or not.
void players_revoke_token(HostedWorld *hosted, uint64_t key);
void players_revoke(HostedWorld *hosted, wd_entity player);

// For a transaction: unless that is undone, players_settle revokes all of the player's tokens.
wd_status players_kick(HostedWorld *hosted, wd_entity player);
bool players_are_kicking(const HostedWorld *hosted, wd_entity player);
// Once the transaction is over, and its reply is in the outbox.
void players_settle(HostedWorld *hosted);
