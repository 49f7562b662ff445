// A feed is what equal streams have in common: a query, its view, and how its frames are written.
// Streams of one feed that stand at the same cursor get the very same frame.
#pragma once

#include "core/sync/view.h"
#include "protocol/rpc/state.h"

typedef struct FeedOptions {
    uint64_t every;
    int decimals; // Or EXACT.
    bool columns;
    VECTOR(Mention) resources;
} FeedOptions;

struct Feed {
    Hosted *hosted;
    Buffer key; // Of the query and the options.
    uint64_t hash;
    wd_query *query; // NULL for resources alone, like the view.
    View *view;
    FeedOptions options;
    size_t stream_count;
    size_t view_bytes;
    uint64_t expires_ns; // While it lingers without a stream, for one to resume.
};

// The feed for these, made from copies of them if there is none yet. `query` may be NULL.
Feed *feed_acquire(Hosted *hosted, const wd_query *query, const FeedOptions *options);

// With `linger`, a view that knows things which the world's history does not is kept for a while.
void feed_release(Feed *feed, bool linger);

void feeds_expire(Hub *hub, uint64_t now_ns);
void feeds_forget_lingering(Hosted *hosted, bool only_stale);

// The name of a component of its query or resources that was altered or dropped; or NULL.
const char *feed_stale_component(const Feed *feed);

// Brings the view up to date and gives the current cursor. A failure is the world's error.
wd_status feed_refresh(Feed *feed, Stamp *now);

bool feed_reaches(const Feed *feed, Stamp cursor);

// On the wire a cursor is a check, which ties it to this feed and this run of the world, and then
// the stamp, both in hex.
enum { CURSOR_ROOM = 32 };
uint64_t cursor_check(const Feed *feed, Stamp cursor);
void cursor_write(char text[CURSOR_ROOM], const Feed *feed, Stamp cursor);
bool cursor_read(const char *text, uint64_t *check, Stamp *cursor);
