// The writer's side of the feed: one more reader of what differs since a cursor.
//
// It cuts an update at each boundary, so that a replica's ticks are the writer's, and soon after
// any write in between. While too many are unconfirmed it cuts none, and the next covers the gap.
#pragma once

#include "protocol/replication/replication.h"
#include "protocol/rpc/state.h"

Publisher *publisher_create(Hub *hub, Carrier carrier, uint64_t id, size_t history_bytes);
void publisher_destroy(Publisher *publisher);
uint64_t publisher_work(Publisher *publisher, uint64_t now_ns);
ReplicationStatus publisher_status(const Publisher *publisher);
bool publisher_has_room(const Publisher *publisher);

// Publishes all that has happened, and returns the number of the update that holds it.
uint64_t publisher_flush(Publisher *publisher);

// The number that publisher_flush would return.
uint64_t publisher_horizon(const Publisher *publisher);

// These are fine on a hub that publishes nothing.

void publisher_note_boundary(Hosted *hosted);
void publisher_note_drop(Hosted *hosted);
void publisher_note_player(const Player *player); // Issued or revoked.
