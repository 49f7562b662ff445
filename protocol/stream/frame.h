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

typedef struct RowPlace {
    wd_entity entity;
    uint32_t group, row;
} RowPlace;

typedef enum Section {
    SECTION_ADDED,
    SECTION_CHANGED,
    SECTION_REMOVED,
    SECTION_DESPAWNED,
    SECTION_ORDER,
    SECTION_GROUPS,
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
// frame_write_part, frame_unencoded_bytes and frame_abandon. Only `cursor`, `stream_count` and
// `wire_bytes` may be read without the mutex.
typedef struct Frame {
    HostedWorld *hosted; // The live one, which outlasts its streams.
    Mutex mutex;
    size_t stream_count, readers; // All that it is for, and those that are not done with it.
    size_t bytes;                 // As counted in the daemon's usage, without its parts.
    size_t wire_bytes;            // About what it will be once it is encoded.
    uint64_t tick;
    int64_t played_us; // When that ran, if it is of the past.
    bool reset, columns;
    int decimals;
    char cursor[MAX_CURSOR_LENGTH + 1];

    VECTOR(RowGroup) groups;
    VECTOR(RowPlace) by_id; // All rows, if they go by id and not by group.
    Buffer keys;
    Entities removed, despawned;
    Entities ranking;              // A ranked stream's `order`.
    Buffer aggregates;             // Its `groups`, as text...
    VECTOR(size_t) aggregate_ends; // ...and where each ends.
    VECTOR(Buffer) resources;      // Each a member.
    VECTOR(const char *) events;   // Shared with the backlog.
    uint64_t events_lost;

    VECTOR(FramePart) parts;
    FramePlace next; // Where the next part starts.
} Frame;

// What to make a frame of: the difference from what `before` held at `since` to what `subscription`
// holds `now`. Both are refreshed. It is a reset if the first stamp is zero or out of reach.
typedef struct FrameOrder {
    SharedSubscription *before, *subscription;
    Cursor since, now;
    bool is_first, even_if_empty;
    size_t room_bytes; // On the wire.
} FrameOrder;

// Sets `*wire_bytes`, but only so far that it shows if the frame would not fit. `*frame` is NULL
// then, and if there is nothing to tell. A failure is the world's error.
wd_status frame_create(const FrameOrder *order, Budget *budget, Frame **frame, size_t *wire_bytes);

// Every reader must be counted in `readers` before the first asks for a part, and asks for them in
// order. Appends the part's text. True if that was the last; the reader is then done with the
// frame.
bool frame_write_part(Frame *frame, size_t index, Buffer *out);
size_t frame_unencoded_bytes(Frame *frame);
// For a reader that leaves before `next_index`.
void frame_abandon(Frame *frame, size_t next_index);

// For frame_capture.c. The change to the usage wraps around for what is freed.
void frame_count_bytes(const Frame *frame, size_t change);
void frame_drop_copy(Frame *frame);

// frame_encode.c: appends the next part, and moves `next` on.
void frame_encode_part(Frame *frame, Buffer *out);
