// One world's side of a feed, at the writer: one more reader of what differs since a cursor. In a
// cluster a world has one for each node that keeps a copy of it.
//
// It cuts a section at each boundary, so that a replica's ticks are the writer's, and soon after
// any write in between. While the publisher has no room it cuts none, and the next covers the gap.
#pragma once

#include "protocol/replication/peer_message.h"
#include "protocol/replication/publisher.h"
#include "protocol/world/confirmation.h"

// From any thread.

// Has feed_follow called before that world's next request.
void feed_post_follow(Worlds *worlds, Publisher *publisher, const WorldAddress *address);
// Tells that world's direct feeds.
void feed_note_revoked(Worlds *worlds, const Token *token);

// In the world's turn. But for the first two, each does nothing if it is in no feed.

void feed_attach(HostedWorld *hosted, Publisher *publisher);
// For a direct feed: has the world in it for a few seconds more, if this node owns it.
void feed_follow(HostedWorld *hosted, Publisher *publisher, uint64_t ticket);
// Publishes a player's token that was just issued, after the world as it is now.
void feed_note_issued(HostedWorld *hosted, const Token *token);
// A reference to the confirmation that this publisher has all that was written so far; or NULL.
Confirmation *feed_await(HostedWorld *hosted, const Publisher *publisher);
// Cuts a section now, if there is anything to tell and room for it.
void feed_flush(HostedWorld *hosted);
// For a world that is about to be dropped or to move: the same, but with or without room.
void feed_flush_last(HostedWorld *hosted);
