// A frame: one difference, on its way to the streams that share it.
//
// The world moves on while a large frame is being sent, so a frame starts as a copy of the columns
// that it needs, with references to their strings. Parts are encoded from that copy when the
// fastest reader wants them, and freed when the slowest has had them.
#pragma once

#include "core/sync/diff.h"
#include "protocol/stream/cursor.h"

// One slot of a group of rows.
typedef struct FrameColumn {
    size_t key_offset, key_size; // Its name, quoted and with a colon, in the frame's `keys`.
    bool absent;
    Schema *schema; // NULL if it is absent or a join.
    char *values;
    Buffer text;  // A join's slots, which are encoded at once...
    size_t *ends; // ...and where each ends.
} FrameColumn;

// Rows that bring the same slots.
typedef struct RowGroup {
    bool added;
    size_t count;
    wd_entity *entities;
    VECTOR(FrameColumn) columns;
} RowGroup;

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
    size_t group, item;
} FramePlace;

typedef struct FramePart {
    Buffer text; // From "tick" to the end of the line. Empty once nobody needs it.
    size_t readers_left;
} FramePart;

// Its world's turn makes it and counts its readers. From then on any thread may use it, through
// frame_write_part, frame_unencoded_bytes and frame_abandon. Only `cursor` may be read without the
// mutex.
typedef struct Frame {
    Usage *usage;
    Mutex mutex;
    size_t readers;
    size_t bytes; // As counted in the daemon's usage, without its parts.
    uint64_t tick;
    bool reset, columns;
    int decimals;
    char cursor[CURSOR_LENGTH + 1];

    VECTOR(RowGroup) groups;
    Buffer keys;
    Entities removed, despawned;
    VECTOR(Buffer) resources;    // Each a member.
    VECTOR(const char *) events; // Shared with the backlog.
    uint64_t events_lost;

    VECTOR(FramePart) parts;
    FramePlace next; // Where the next part starts.
} Frame;

// The frame from what `before` held at `since` to what `subscription` holds now: a reset if its
// stamp is zero or out of reach. With nothing to tell it is NULL, unless `even_if_empty`. `*now` is
// its cursor. A failure is the world's error.
wd_status frame_create(SharedSubscription *before, SharedSubscription *subscription, Cursor since,
                       bool even_if_empty, Budget *budget, Frame **frame, Cursor *now);

// Every reader must be counted in `readers` before the first asks for a part, and asks for them in
// order. Appends the part's text. True if that was the last; the reader is then done with the
// frame.
bool frame_write_part(Frame *frame, size_t index, Buffer *out);
size_t frame_unencoded_bytes(Frame *frame);
// For a reader that leaves before `next_index`.
void frame_abandon(Frame *frame, size_t next_index);

// frame_encode.c: appends the next part, and moves `next` on.
void frame_encode_part(Frame *frame, Buffer *out);
