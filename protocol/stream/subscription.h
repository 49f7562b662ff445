// A shared subscription is what equal streams have in common: a query, its view, and how its frames
// are written. Its streams that stand at the same cursor get the very same frame.
//
// All of this belongs to the world's turn.
#pragma once

#include "core/sync/group_view.h"
#include "protocol/stream/backlog.h"

// What a client holds: the world as of a stamp, or nothing if that is zero, and the events up to a
// count.
typedef struct Cursor {
    Stamp stamp;
    uint64_t heard;
    uint64_t lost; // Events from before those, that it has yet to be told it has missed.
} Cursor;

typedef struct StreamOptions {
    uint64_t every;
    int decimals; // Or EXACT.
    bool columns;
    bool rows_by_id; // These three are from the reader's quota.
    size_t join_bytes, row_bytes;
    VECTOR(SchemaRef) resources;
    EventBacklog *backlog; // NULL without events.
} StreamOptions;

typedef struct CursorKeys CursorKeys;
typedef struct SharedSubscription SharedSubscription;

// A world's subscriptions. Start with only `hosted` set.
typedef struct Subscriptions {
    HostedWorld *hosted;
    Map by_hash;
    VECTOR(SharedSubscription *) lingering; // Those without a stream, oldest first.
    CursorKeys *cursor_keys;
} Subscriptions;

struct SharedSubscription {
    Subscriptions *all;
    wd_world *world;
    Buffer key; // Of the query and the options.
    uint64_t hash;
    wd_query *query; // NULL for resources or events alone. It has one of the next two.
    View *view;
    GroupView *groups;
    StreamOptions options;
    size_t stream_count;
    size_t query_bytes;
    size_t view_bytes;   // With those, as counted in the daemon's usage.
    uint64_t expires_ns; // While it lingers.
};

// The one for these, made from copies of them if there is none yet. `query` may be NULL.
SharedSubscription *subscription_acquire(Subscriptions *all, const wd_query *query,
                                         const StreamOptions *options);
// With `linger`, one that knows things which the world's history does not is kept for a while, so
// that a stream can resume.
void subscription_release(SharedSubscription *subscription, bool linger);

// The name of a component of its query or resources that was altered or dropped; or NULL.
const char *subscription_stale_component(const SharedSubscription *subscription);
// Brings the view up to date and gives the current cursor. Groups give up beyond `most_bytes`. A
// failure is the world's error.
wd_status subscription_refresh(SharedSubscription *subscription, Budget *budget, size_t most_bytes,
                               Cursor *now);
bool subscription_reaches(const SharedSubscription *subscription, Stamp cursor);

// Ends those that have lingered long enough, or that the daemon has no room for.
void subscriptions_expire(Subscriptions *all, uint64_t now_ns);
// Ends those that linger and have a stale component.
void subscriptions_forget_stale(Subscriptions *all);
// Once there are no streams.
void subscriptions_free(Subscriptions *all);
