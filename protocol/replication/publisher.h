// The writer's side of the feed.
//
// Each world cuts its own sections, in its own turn (feed.h). The publisher numbers them and hands
// them to the transport. For a snapshot it asks every world for one, and keeps each with whatever
// that world publishes afterwards until the last has come. So no world waits for another,
// though a forwarded call's reply may, while the feed starts over.
//
// Any thread may call these functions.
#pragma once

#include "protocol/replication/transport.h"
#include "protocol/replication/update.h"
#include "protocol/world/worlds.h"

typedef struct Publisher Publisher;

// `id` is random, and is this run's address. A snapshot is published whenever the updates since the
// last one pass `history_bytes`, or sooner if the feed is short of room.
Publisher *publisher_create(const Platform *platform, Worlds *worlds, Tokens *tokens,
                            ReplicationTransport transport, uint64_t id, size_t history_bytes);
// One for a direct feed (update.h), to the node `to`. Its updates follow that `number`.
Publisher *publisher_create_direct(const Platform *platform, Worlds *worlds, Tokens *tokens,
                                   ReplicationTransport transport, uint64_t id, uint64_t to,
                                   uint64_t number);
Publisher *publisher_retain(Publisher *publisher);
// NULL is fine.
void publisher_release(Publisher *publisher);

// Starts a snapshot if one is due, and publishes drops and revocations.
void publisher_work(Publisher *publisher);
// Publishes those now. If that leaves no drop or token unpublished, returns the number of the
// latest update, and otherwise zero.
uint64_t publisher_flush(Publisher *publisher);
uint64_t publisher_latest(Publisher *publisher);
ReplicationStatus publisher_status(Publisher *publisher);
void publisher_note_revoked(Publisher *publisher, TokenEnd end);

// From the transport.

// The oldest update that it still had is in the feed, or will never be.
void publisher_confirm(Publisher *publisher);
// The same for each of a direct feed's, up to this one.
void publisher_confirm_through(Publisher *publisher, uint64_t number);
void publisher_set_connected(Publisher *publisher, bool connected);
// Why the feed has stopped; or nothing, once it goes on.
void publisher_set_feed_error(Publisher *publisher, const char *error);
// How much the feed can hold.
void publisher_set_capacity(Publisher *publisher, size_t bytes);
// The feed no longer holds what was published, so the next update is a snapshot.
void publisher_start_over(Publisher *publisher);
// A replica cannot go on without a snapshot.
void publisher_request_snapshot(Publisher *publisher);

// The rest is for feed.c.

// A world as the publisher knows it. Only the publisher writes it.
typedef struct FeedMember {
    const char *name;
    bool is_published;       // Replicas have heard of it.
    bool owes_tokens;        // It has issued some that it has not published.
    uint64_t round;          // Of the last snapshot that it joined.
    VECTOR(Buffer) sections; // For the snapshot that is being gathered.
} FeedMember;

void publisher_add_member(Publisher *publisher, FeedMember *member);
void publisher_remove_member(Publisher *publisher, FeedMember *member, bool was_dropped);
void publisher_note_issued(Publisher *publisher, FeedMember *member);
// False while too much is unconfirmed. Every world is woken when that ends.
bool publisher_has_room(const Publisher *publisher);
// Whether a snapshot is being gathered that lacks this world.
bool publisher_wants_snapshot_of(const Publisher *publisher, const FeedMember *member);
// Both take over the section.
void publisher_add_update(Publisher *publisher, FeedMember *member, Buffer section,
                          const TokenKeys *issued);
void publisher_add_snapshot(Publisher *publisher, FeedMember *member, Buffer section);
// Likewise, for a world's first section in a direct feed.
void publisher_add_first(Publisher *publisher, FeedMember *member, Buffer section);
