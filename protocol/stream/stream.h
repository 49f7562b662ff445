// A stream is a session's place in a channel: a cursor, and whether there is room for more.
//
// Nobody keeps a queue of frames. A stream with no room is passed over, its cursor stays behind,
// and its next frame is the difference since then.
#pragma once

#include "protocol/stream/frame.h"

struct Stream {
    uint64_t id;
    Session *session;
    Channel *channel;
    char *source; // Its query, for people.
    size_t place; // In its world's list.

    Cursor cursor; // What the client holds once it has all that was sent.
    bool started;  // Its first frame was made.
    bool due;      // During a boundary: it gets a frame, if there is something to tell.
    uint64_t skipped;
    uint64_t skipped_before; // As told in the frame being sent.

    Channel *moving_to; // Asked for, and in force from the next boundary.
    Channel *moved_to;  // In force, but no frame has told of it yet.

    size_t window;
    VECTOR(uint64_t) unacknowledged; // The fingerprints of those frames' cursors.

    bool lossless;
    uint64_t holding_since_ns;

    Frame *frame; // Being sent.
    size_t next_part;
};

// Takes over a reference to the channel. Its first frame waits for streams_start.
Stream *stream_create(Session *session, Channel *channel, const char *source, bool lossless);
void stream_destroy(Stream *stream, bool linger);

// Destroys it with a stream.end.
void stream_end(Stream *stream, const wd_error *error);

void stream_acknowledge(Stream *stream, const char *cursor);

// Takes over a reference to the channel.
void stream_move(Stream *stream, Channel *channel);

// Of a world.

// Whether a lossless stream has no room for the next tick. Ends those that have held it too long.
bool streams_hold_tick(Hosted *hosted, uint64_t now_ns);
void streams_pass_boundary(Hosted *hosted);

// Ends those that name a component which was just altered or dropped.
void streams_end_stale(Hosted *hosted);

// Of a session.

// Makes the first frames of its new streams.
void streams_start(Session *session);

// Makes the frames that were waiting for room, where they need not wait for a boundary too.
void streams_use_room(Session *session);

// Adds the next part of one of its unfinished frames to its output, and returns the size.
size_t streams_send_part(Session *session);

void streams_disconnect(Session *session);
