// One world's side of the feed, at a replica. It applies each section whole, in its own turn, and
// passes the writer's boundaries.
#pragma once

#include "core/base/bytes.h"
#include "protocol/world/hosted.h"

typedef enum FeedChangeKind {
    FEED_SECTION,
    FEED_DROP,
    FEED_ABANDON, // A snapshot does not have this world.
    FEED_NOTHING, // For one that only wants to know when the changes before it are applied.
} FeedChangeKind;

// What an update does to one world.
typedef struct FeedChange {
    Task task;
    FeedChangeKind kind;
    HostedWorld *hosted;
    Reader section;       // From after its name. The bytes last until `on_done`.
    size_t more_sections; // That follow it. A snapshot may have several for a world.
    bool is_in_snapshot;
    void (*on_done)(void *owner, bool is_sound);
    void *owner;
} FeedChange;

// From any thread.

// Passes over a section, from after its name.
void replica_skip_section(Reader *in);
// Queues a copy of the change with its world.
void replica_post(FeedChange change);

// In the world's turn.

// For a copy that is being opened.
void replica_attach(HostedWorld *hosted);
// Whether a lossless stream holds back the world's drop.
bool replica_awaits_drop(const HostedWorld *hosted);
