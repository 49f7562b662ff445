// The past as bytes. It is part of the store's format, in the forms of core/base/bytes.h.
//
// A *record* is one tick: a RecordHead, a recording (protocol/store/recorder.h), the tombstones,
// and a list of events (core/snapshot/transient.h). A *segment* is a snapshot and the differences
// of the ticks after it. It is one file, DIR/past/SERIAL.WORLD, and a row of *chunks*.
//
// A chunk is the records of up to about a second, taken apart so that what is alike lies together.
// It is a ChunkHead and then *pieces*, each a zstd frame with a checksum:
//
//   directory  the u64 sizes of the next two; and a list of (u32 bucket, u64 size of its piece)
//   fronts     for each record, a u64 size and its bytes up to the end of the definitions
//   rests      for each record, a u64 size and its free indexes and ephemeral ids; and a u64 size
//              and all that follows its groups
//   buckets    the removals and the groups, cut by entity index into buckets of 256. So one
//              entity's history needs the fronts and one bucket
//
// A bucket's piece is a list of *parts*, each some rows of one group or removal: u16 record, u16
// rows, u16 slots (REMOVAL for a removal), and the slots. Then, for each row, how far its index is
// past the one before, as a byte. Then the rows' generations, as a column of u32 (column.h). Then a
// list of: u32 component, and a list of its fields over all rows that bring it. A field is a u32
// width and a u32 count of numbers, and a column; or for text and targets a u32 zero, the u32 size
// of an item, a u64 size, and the rows' lists.
#pragma once

#include "core/base/bytes.h"
#include "core/storage/schema.h"

enum { CHUNK_MAGIC = 0x31747370 }; // "pst1"
enum { BUCKET_BITS = 8, BUCKET_ROWS = 1 << BUCKET_BITS, REMOVAL = UINT16_MAX };
enum { MAX_CHUNK_RECORDS = 256 };

typedef struct RecordHead {
    int64_t wall_us; // Since 1970. Each tick's is later than the last.
    // It is a snapshot that begins a segment, and the segment before ends with this same tick.
    uint64_t repeats;
} RecordHead;

// Constant once it is shared, so any thread may read it.
typedef struct Record {
    atomic_size_t references;
    Buffer bytes;
} Record;

typedef VECTOR(Record *) Records;

static inline Record *record_create(void) {
    return memory_duplicate(&(Record){1}, sizeof(Record));
}

static inline void record_release(Record *record) {
    if (!record || --record->references) return;
    buffer_free(&record->bytes);
    free(record);
}

static inline void records_free(Records *records) {
    vector_each (record, records) record_release(*record);
    vector_free(records);
}

typedef struct TickTime {
    uint64_t tick;
    double time; // The world's own.
    int64_t wall_us;
} TickTime;

// A chunk's ticks follow one another, and are equally far apart in the world's time.
typedef struct ChunkHead {
    uint64_t magic;
    uint64_t identity; // Of its world.
    TickTime first, last;
    uint64_t record_bytes;
    uint64_t directory_bytes, size; // The second is of all pieces.
    uint64_t digest;                // The start of the SHA-256 of the rest of this head.
} ChunkHead;

// By component id, with NULL for those that are not defined.
typedef VECTOR(Schema *) Schemas;

// pack.c

uint64_t chunk_head_digest(const ChunkHead *head);
// Completes the head, and gives the chunk with it.
Buffer chunk_pack(ChunkHead *head, const Records *records, const Schemas *schemas);

// unpack.c

// Gives bytes of a chunk's pieces. They last until the next call. NULL if they cannot be read.
typedef struct ChunkSource {
    const char *(*read)(struct ChunkSource *self, uint64_t offset, size_t size);
} ChunkSource;

// In place of a bucket.
enum { ALL_BUCKETS = -1, NO_BUCKET = -2 };

// Fills an empty list. With less than all buckets, each record ends after its groups. False if the
// chunk cannot be read, or is damaged.
bool chunk_unpack(const ChunkHead *head, ChunkSource *source, int32_t bucket, Records *records);
