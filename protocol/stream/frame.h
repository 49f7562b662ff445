// A frame: one difference, on its way to the streams that share it.
//
// The world moves on while a large frame is being sent, so a frame starts as a copy of the columns
// that it needs, with references to their strings. Parts are encoded from that copy when the
// fastest reader wants them, and freed when the slowest has had them.
#pragma once

#include "core/sync/diff.h"
#include "protocol/stream/cursor.h"

// One slot of a batch of rows.
typedef struct Lane {
    size_t key_offset, key_size; // Its name, quoted and with a colon, in the frame's `keys`.
    bool absent;
    Schema *schema; // NULL if it is absent or a join.
    char *values;
    Buffer text;  // A join's slots, which are encoded at once...
    size_t *ends; // ...and where each ends.
} Lane;

// Rows that bring the same slots.
typedef struct Capture {
    bool added;
    size_t count;
    wd_entity *entities;
    VECTOR(Lane) lanes;
} Capture;

typedef enum Section {
    SECTION_ADDED,
    SECTION_CHANGED,
    SECTION_REMOVED,
    SECTION_DESPAWNED,
    SECTION_RESOURCES,
    SECTION_EVENTS,
    SECTION_END,
} Section;

typedef struct FramePlace {
    Section section;
    size_t capture, item;
} FramePlace;

typedef struct FramePart {
    Buffer text; // From "tick" to the end of the line.
    size_t readers_left;
} FramePart;

typedef struct Frame {
    Hub *hub;
    size_t readers;
    size_t bytes; // As counted in the hub's frame_bytes.
    size_t join_limit_bytes;
    Budget *budget; // While it is made.
    uint64_t tick;
    bool reset, columns;
    int decimals;
    char cursor[CURSOR_LENGTH + 1];

    VECTOR(Capture) captures;
    Buffer keys;
    Entities removed, despawned;
    VECTOR(Buffer) resources;    // Each a member.
    VECTOR(const char *) events; // Shared with the inbox.
    uint64_t events_lost;

    VECTOR(FramePart) parts;
    FramePlace next; // Where the next part starts.
} Frame;

// The frame from what `before` held at `since` to what `channel` holds now: a reset if its stamp is
// zero or out of reach. With nothing to tell it is NULL, unless `even_if_empty`. `*now` is its
// cursor. A failure is the world's error.
wd_status frame_create(Channel *before, Channel *channel, Cursor since, bool even_if_empty,
                       Budget *budget, Frame **frame, Cursor *now);

// Every reader must be counted in `readers` before the first asks for a part.

// The part's text, good until frame_part_done.
const Buffer *frame_part(Frame *frame, size_t index);

// True if that was the last part; the reader is then done with the frame.
bool frame_part_done(Frame *frame, size_t index);

// For a reader that leaves before `next_index`.
void frame_abandon(Frame *frame, size_t next_index);

// frame_encode.c: appends the next part, and moves `next` on.
void frame_encode_part(Frame *frame, Buffer *out);
