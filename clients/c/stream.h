// What stream.c and seek.c share.
#pragma once

#include "clients/c/frame.h"
#include "clients/c/groups.h"
#include "clients/c/internal.h"

typedef struct Seek Seek;

struct wd_stream {
    wd_stream *next;
    wd_client *client;
    wd_stream_desc desc; // Only its callbacks are used.
    wd_stream_order_callback *reordered;
    wd_stream_group_callback *group;
    Text query;   // With the region last moved to. No bytes if there is no query.
    Text options; // Without `at` and `speed`.
    bool selects_all, has_window;

    const Join *join; // That it waits for, or NULL.
    uint64_t id;      // On this connection; zero until the daemon has answered.
    int calls;        // How many calls in flight point here.
    bool is_ended, is_closed;
    bool is_put_off; // Its world was unavailable, so it is asked for again at `resume_ms`.
    Text cursor;     // Of the last whole frame.
    Text region_due; // A move that waits for the id.
    cJSON *parts;    // Of the frame that is arriving.
    Text part_texts; // The same, each with its terminator, if `desc.part` wants them.

    // A region that a text query cannot say. Each subscription then starts elsewhere and moves, and
    // its frames wait in `parts` for the first one that was made after the move.
    Text unsaid_region;
    bool is_misplaced, is_frame_held;

    // What the next subscription says, as JSON, or empty. `at` goes once a frame of it has come.
    Text at, speed;
    Seek *seeks; // Those that are not done, oldest first.

    uint64_t tick; // Of the last whole frame.
    Text past;     // Its time, if it was of the past.
    uint64_t input;
    Mirror mirror;
    Order order;
    Groups groups;
    cJSON *resources;
};

static inline bool is_live(const wd_stream *stream) {
    return !stream->is_ended && !stream->is_closed;
}

// seek.c

// Sends the seeks that have waited for the stream's id.
void seeks_send(wd_stream *stream);
// The first part of a reset has come, which is the frame that the accepted seeks wait for.
void seeks_note_reset(wd_stream *stream);
// After a frame has been applied and told.
void seeks_note_frame(wd_stream *stream);
// The connection was lost.
void seeks_suspend(wd_stream *stream);
// Frees them all. Unless `error` is NULL, they hear it.
void seeks_end(wd_stream *stream, const wd_client_error *error);
