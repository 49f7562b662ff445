// A record: a world, or what changed in it, as bytes. This is part of the stored format, whose
// version is in server/store.c; any change here needs a new version and a migration.
//
// Its forms are those of bytes.h, and floats are IEEE 754. In order:
//
//   head         the RecordHead below
//   definitions  a list of (u32 number, text of the JSON definition): those new since the record
//                before. 1 is Name and 2 is ChildOf; the numbers are the world's own ids
//   removed      a list of u64 ids
//   slots        a list of (u32 slot, u32 generation) for slots that hold no entity now: the
//                generation is the next to give out, or 2^32 - 1 if the slot is retired
//   ephemeral    a list of the u64 ids of new ephemeral entities. Their values are never stored;
//                the ids are, so that links to them can be let go when the world is opened
//   groups       a list of: a list of (u16 component number, u16 is it absent), a list of u64 ids,
//                and then the values of each component that is not absent. An id that is not alive
//                yet spawns; a component that is absent is removed
//   resources    a list of (u32 component number, u32 is it set, and if so the values of one)
//   systems      a u32: do they follow? Then a list of (text of the name, text of the source) of
//                all that were loaded over the wire, in order
//
// The values of N entities are laid out field by field, in the order of the definition: N numbers
// (or arrays of them) of the field's size, where an enum is a u32 and an entity a u64; or N texts.
// A relation to one is N u64 ids, a relation to many is N lists of them, and a marker is nothing.
#pragma once

#include "core/sync/view.h"
#include "protocol/rpc/state.h"
#include "protocol/store/bytes.h"

enum RecordFlags {
    RECORD_IS_SNAPSHOT = 1,
    RECORD_REOPENS = 2, // The world was opened just before this record: see core/storage/slots.h.
    RECORD_FOR_REPLICAS = 4, // With ephemeral entities, and without systems. Not in the head.
};

#define RETIRED_GENERATION UINT32_MAX

typedef struct RecordHead {
    uint32_t flags;
    uint32_t first_generation;
    uint64_t identity;
    uint64_t number; // 0 for a snapshot, and then counting up, so that a missing record shows.
    uint64_t tick;
    double rate;
    double dt; // Zero while it follows the rate.
} RecordHead;

typedef struct RecordOptions {
    Stamp since; // Zero for a snapshot.
    uint64_t number;
    bool reopened, with_systems;
    bool with_ephemeral; // As any other entity, which is for replicas.
} RecordOptions;

// `view` is a refreshed view of everything.
void record_write(Buffer *out, const Hosted *hosted, View *view, RecordOptions options);

bool record_read_head(const void *record, size_t size, RecordHead *head);

// A restoration builds a world up from its records. A snapshot replaces all that the world held.
// Each failure appends its reason to `problem`.
Restoration *restoration_create(Hosted *hosted);
bool restoration_apply(Restoration *restoration, const void *record, size_t size, Buffer *problem);

// Checks the world, and forgets how it came about: no cursor from before can be answered.
bool restoration_check(Restoration *restoration, Buffer *problem);

// The same, and readies it for being written.
bool restoration_finish(Restoration *restoration, Buffer *problem);
void restoration_despawn_ephemeral(Restoration *restoration);
void restoration_destroy(Restoration *restoration);
