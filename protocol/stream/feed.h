// A feed is what equal streams have in common: a query, its view, and how its frames are written.
// Streams of one feed that stand at the same cursor get the very same frame.
#pragma once

#include "core/sync/view.h"
#include "protocol/rpc/state.h"

// What a client holds: the world as of a stamp, and the events up to a count. Zeros for nothing.
typedef struct Cursor {
    Stamp stamp;
    uint64_t heard;
} Cursor;

typedef struct FeedOptions {
    uint64_t every;
    int decimals; // Or EXACT.
    bool columns;
    bool for_player;
    VECTOR(Mention) resources;
    Inbox *inbox; // NULL without events.
} FeedOptions;

struct Feed {
    Hosted *hosted;
    Buffer key; // Of the query and the options.
    uint64_t hash;
    wd_query *query; // NULL for resources or events alone, like the view.
    View *view;
    FeedOptions options;
    size_t stream_count;
    size_t view_bytes;
    uint64_t expires_ns; // While it lingers without a stream, for one to resume.
};

// The feed for these, made from copies of them if there is none yet. `query` may be NULL.
Feed *feed_acquire(Hosted *hosted, const wd_query *query, const FeedOptions *options);

// With `linger`, a feed that knows things which the world's history does not is kept for a while.
void feed_release(Feed *feed, bool linger);

void feeds_expire(Hub *hub, uint64_t now_ns);
void feeds_forget_lingering(Hosted *hosted, bool only_stale);

// The name of a component of its query or resources that was altered or dropped; or NULL.
const char *feed_stale_component(const Feed *feed);

// Brings the view up to date and gives the current cursor. A failure is the world's error.
wd_status feed_refresh(Feed *feed, Cursor *now);

bool feed_reaches(const Feed *feed, Stamp cursor);
