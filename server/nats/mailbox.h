// A queue between threads.
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "core/base/buffer.h"

typedef enum ParcelKind {
    PARCEL_NONE,
    PARCEL_PEER_MESSAGE,
    PARCEL_PIECE, // Of an update or a snapshot, whose last piece is one of the next two.
    PARCEL_UPDATE,
    PARCEL_SNAPSHOT,
    PARCEL_FEED_END,      // The updates before this were all that the feed held.
    PARCEL_FEED_LOST,     // It no longer holds what was published.
    PARCEL_SNAPSHOT_LOST, // It has lost its start, for lack of room.
    PARCEL_FEED_ERROR,    // Why it has stopped, as text; or nothing, once it goes on.
    PARCEL_CONFIRMED,
    PARCEL_LOG_REQUEST,
    PARCEL_LOG_ANSWER, // A LogAnswer, and its bytes.
} ParcelKind;

typedef struct Parcel {
    ParcelKind kind;
    Buffer bytes;
    uint64_t to;       // Of a peer message.
    int64_t stored_ns; // When an update came into the feed, by uv_hrtime, so perhaps before zero.
} Parcel;

typedef struct Envelope Envelope;

typedef struct Mailbox {
    uv_mutex_t mutex;
    uv_cond_t changed;
    Envelope *first, *last;
    size_t bytes;
    bool closed;
} Mailbox;

void mailbox_init(Mailbox *mailbox);
void mailbox_free(Mailbox *mailbox);

// Nobody waits on it from here on. What it holds can still be taken.
void mailbox_close(Mailbox *mailbox);

// Takes over the parcel's bytes.
void mailbox_put(Mailbox *mailbox, Parcel parcel);

// PARCEL_NONE if nothing came in that time.
Parcel mailbox_take(Mailbox *mailbox, uint64_t wait_ms);

// Whether it holds less than this many bytes, or does within that time.
bool mailbox_has_room(Mailbox *mailbox, size_t bytes, uint64_t wait_ms);
