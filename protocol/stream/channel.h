// A channel is what equal streams have in common: a query, its view, and how its frames are
// written. Streams of one channel that stand at the same cursor get the very same frame.
#pragma once

#include "core/sync/view.h"
#include "protocol/rpc/state.h"

#define LINGER_NS (60 * SECOND_NS)

// What a client holds: the world as of a stamp, and the events up to a count. Zeros for nothing.
typedef struct Cursor {
    Stamp stamp;
    uint64_t heard;
} Cursor;

typedef struct ChannelOptions {
    uint64_t every;
    int decimals; // Or EXACT.
    bool columns;
    bool for_player;
    VECTOR(SchemaRef) resources;
    Inbox *inbox; // NULL without events.
} ChannelOptions;

struct Channel {
    Hosted *hosted;
    Buffer key; // Of the query and the options.
    uint64_t hash;
    wd_query *query; // NULL for resources or events alone, like the view.
    View *view;
    ChannelOptions options;
    size_t stream_count;
    size_t view_bytes;
    uint64_t expires_ns; // While it lingers without a stream, for one to resume.
};

// The channel for these, made from copies of them if there is none yet. `query` may be NULL.
Channel *channel_acquire(Hosted *hosted, const wd_query *query, const ChannelOptions *options);

// With `linger`, a channel that knows things which the world's history does not is kept for a
// while.
void channel_release(Channel *channel, bool linger);

void channels_expire(Hub *hub, uint64_t now_ns);
void channels_forget_lingering(Hosted *hosted, bool only_stale);

// The name of a component of its query or resources that was altered or dropped; or NULL.
const char *channel_stale_component(const Channel *channel);

// Brings the view up to date and gives the current cursor. A failure is the world's error.
wd_status channel_refresh(Channel *channel, Budget *budget, Cursor *now);

bool channel_reaches(const Channel *channel, Stamp cursor);
