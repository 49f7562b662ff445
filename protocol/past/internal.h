// What the files of the archive share.
#pragma once

#include "protocol/past/past.h"

// A chunk's records before they are packed. They are constant once it is sealed.
typedef struct Unpacked {
    Records records;
    Schemas schemas;
    uint64_t schema_version;
} Unpacked;

typedef struct Chunk {
    ChunkHead head;
    // It is in one of these three places.
    Unpacked *unpacked;
    Record *packed;
    uint64_t offset; // Of its head, in its segment's file.
} Chunk;

struct Segment {
    atomic_size_t references;
    char file[WORLD_NAME_SIZE + 24];
    uint64_t file_bytes; // This one belongs to the turn of its past's writer.
    VECTOR(Chunk) chunks;
    size_t kept_count; // Of those. The rest are lost. Zero once it has left its past.
    size_t bytes;      // As counted against the limit.
};

// The archive's mutex guards what is not constant here, and in its segments.
struct Past {
    Actor writer; // It holds the reference count. Its tasks write and delete the files.
    Archive *archive;
    HostedWorld *hosted;
    uint64_t identity;
    bool in_memory; // Though the archive has files.

    // Oldest first, and none is empty. One may begin with the tick that the one before ends with.
    VECTOR(Segment *) segments;
    Segment *growing;    // The last, unless the next record must be a snapshot.
    bool has_open_chunk; // The last of that one, which is not sealed yet.
    uint64_t floor;      // No earlier tick counts as kept.
    TickTime present;
    size_t bytes;
    atomic_size_t sealed_count; // Of chunks that wait for the writer.
    uint64_t resume_ns;         // It wants nothing until then.
    size_t snapshot_bytes;      // Of the last.
    uint64_t faults, lost_ticks, warned_ns;
    bool is_closed, has_moved;
    VECTOR(Actor *) watchers;
};

struct Archive {
    const WorldServices *services;
    Scheduler *writing, *reading;
    PastFiles files; // All zeros without any.

    Mutex mutex; // Lock it before a scheduler.
    Map pasts;   // Those that are open, by the address of their hosted world.
    size_t bytes;
    size_t sealed_count, sealed_bytes;
    uint64_t last_serial;
};

// A chunk that is kept. All zeros is none.
typedef struct ChunkPlace {
    Segment *segment;
    size_t place;
} ChunkPlace;

static inline Chunk *chunk_at(ChunkPlace place) {
    return &place.segment->chunks.items[place.place];
}

static inline const TickTime *segment_first(const Segment *segment) {
    return &segment->chunks.items[0].head.first;
}

static inline const TickTime *segment_last(const Segment *segment) {
    return &segment->chunks.items[segment->kept_count - 1].head.last;
}

// segment.c

// One that is empty. `file` is its name.
Segment *segment_create(const char *file);
void segment_release(Segment *segment);
void unpacked_destroy(Unpacked *unpacked);

// All the rest is called with the mutex held.

// What a chunk counts as against the limit. Before it is packed, that is a guess.
size_t chunk_bytes(const Past *past, const Chunk *chunk);
// The change wraps around for less.
void segment_count_bytes(Past *past, Segment *segment, size_t change);
void segment_drop(Past *past, Segment *segment);
// Drops the chunks from this one to the end of its segment, and tells of it.
void segment_lose(Past *past, ChunkPlace from, const char *verb, const char *cause);
// Counts a fault, and logs it unless there was one a moment ago.
PRINTF_LIKE(2) void past_warn(Past *past, const char *format, ...);
// It wants nothing for a while, and then a snapshot.
void past_rest(Past *past);

// archive.c

// Drops the oldest segments of all worlds until the rest fit. `segment`, which may be NULL, is the
// one that has just grown.
void archive_make_room(Archive *archive, Past *grown, Segment *segment);

// append.c

void past_seal_locked(Past *past);

// past.c

typedef enum TimeKey { BY_TICK, BY_TIME, BY_WALL } TimeKey;
// The first chunk whose last tick is that late.
ChunkPlace past_find(const Past *past, TimeKey key, double value);
// The last segment that starts by this tick, or NULL.
Segment *past_find_segment(const Past *past, uint64_t tick);
// The first tick with at least this time of the world's; one past the present if there is none.
uint64_t past_tick_from(const Past *past, double time);
