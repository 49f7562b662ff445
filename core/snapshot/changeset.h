// A changeset: what changed in a world between two moments, as bytes. A snapshot is the changeset
// from an empty world. The store, the feed and the past all carry these, so any change here needs a
// new version of each, and a migration of the store. protocol/past/pack.c takes them apart too.
//
// Its forms are those of core/base/bytes.h, and floats are IEEE 754. In order:
//
//   head         the ChangesetHead below
//   definitions  a list of (u32 number, text of the JSON definition): those new since the
//                last. 1 is Name and 2 is ChildOf; the numbers are the world's own ids
//   removed      a list of u64 ids
//   free         a list of (u32 index, u32 generation) for indexes that hold no entity now: the
//                generation is the next to give out, or 2^32 - 1 if the index is retired. An
//                index that was never mentioned has the head's `first_generation`
//   ephemeral    a list of the u64 ids of new ephemeral entities. The store has none of their
//                values; it has the ids so that links to them can be let go when the world is
//                opened
//   groups       a list of: a list of (u16 component number, u16 is it absent), a list of u64 ids,
//                and then the values of each component that is not absent. An id that is not alive
//                yet spawns; a component that is absent is removed
//   resources    a list of (u32 component number, u32 is it set, and if so the values of one)
//
// The daemon adds its scripts to that: see protocol/store/recorder.h.
//
// The values of N entities are laid out field by field, in the order of the definition: N numbers
// (or arrays of them) of the field's size, where an enum is a u32 and an entity a u64; or N texts.
// A relation to one is N u64 ids, a relation to many is N lists of them, and a marker is nothing.
#pragma once

#include "core/base/bytes.h"
#include "core/sync/view.h"

// Bits of a head's `flags`.
enum {
    CHANGESET_IS_SNAPSHOT = 1,
    CHANGESET_REOPENS = 2, // The world was opened just before this one: see core/storage/ids.h.
    CHANGESET_HAS_NARROW_GATES = 4, // Its writer has them, as all do after release 0.1.
};

#define RETIRED_GENERATION UINT32_MAX

typedef struct ChangesetHead {
    uint32_t flags;
    uint32_t first_generation;
    uint64_t identity;
    uint64_t number; // 0 for a snapshot, and then counting up, so that a missing one shows.
    uint64_t tick;
    double rate, dt; // The host's own. The core only carries them.
} ChangesetHead;

// The size of one that holds only its head, as when a world has done nothing but tick.
#define EMPTY_CHANGESET_BYTES (sizeof(ChangesetHead) + 6 * sizeof(uint32_t))

// Definitions are text in a changeset, and the core knows no JSON.
typedef struct DefinitionCodec {
    void (*write)(Buffer *out, const Schema *schema);
    // Zero if the text is no definition, or the world refuses it.
    wd_component (*define)(wd_world *world, const char *text, size_t size);
} DefinitionCodec;

// write.c

// One reader's place in a world. It is for whichever thread has that world.
typedef struct ChangesetWriter {
    const DefinitionCodec *definitions;
    View *view;                // Of everything.
    Stamp cursor;              // Zero before the first changeset.
    uint64_t number;           // Of the last changeset...
    uint64_t tick;             // ...and the world's tick then.
    uint32_t first_generation; // As the last snapshot gave it.
} ChangesetWriter;

typedef struct ChangesetOptions {
    bool snapshot;        // Even if a difference could be told.
    bool reopened;        // The world was opened since the last changeset.
    bool replaces_last;   // Which was empty. This one takes its number.
    const Map *ephemeral; // The entities to list as such. May be NULL.
    bool omits_ephemeral; // Their values are left out.
    double rate, dt;
} ChangesetOptions;

void changeset_writer_init(ChangesetWriter *writer, wd_world *world,
                           const DefinitionCodec *definitions);
void changeset_writer_free(ChangesetWriter *writer);
bool changeset_writer_is_behind(const ChangesetWriter *writer);
// The same, but ticks alone do not count.
bool changeset_writer_lacks_writes(const ChangesetWriter *writer);
// Marks everything up to now as written.
void changeset_writer_skip(ChangesetWriter *writer);
// Appends what changed since the last one. True if that is a snapshot, which it also is when the
// history no longer reaches back that far.
bool changeset_write(ChangesetWriter *writer, Buffer *out, ChangesetOptions options);

// For a world whose changesets go to disk: see core/storage/ids.h. It parks some freed ids...
void world_start_parking_ids(wd_world *world);
size_t world_parked_id_count(const wd_world *world);
// ...until the changeset that was written when there were `count` of them is on disk.
void world_unpark_ids(wd_world *world, size_t count);

// restore.c

// Builds a world up from its changesets. The world's limits are lifted until restorer_finish.
typedef struct Restorer Restorer;

// False if there is no head at the reader, or it is damaged.
bool changeset_peek_head(Reader in, ChangesetHead *head);

Restorer *restorer_create(wd_world *world, const DefinitionCodec *definitions);
void restorer_destroy(Restorer *restorer);
// From here on it takes only the definitions and this entity, which gets the id STAND_IN.
enum { STAND_IN = 1 };
void restorer_narrow(Restorer *restorer, wd_entity entity);
// Before a snapshot, for a difference that will follow it: what that defines is not dropped
// meanwhile, so queries of it go on.
void restorer_foresee(Restorer *restorer, Reader changeset);
// Takes one changeset from the reader. A snapshot replaces all that the world held. If it does not
// fit those before it, the reader is damaged, and the world is only good for destroying.
void restorer_apply(Restorer *restorer, Reader *in);
// Clears the world's history, so that no earlier cursor can be answered.
void restorer_forget_history(Restorer *restorer);
// As restorer_forget_history, and checks the world. A failure is the world's error.
bool restorer_check(Restorer *restorer);
// As restorer_check, and makes the world one that can be written to.
bool restorer_finish(Restorer *restorer);
// For a world that another restorer will go on with: only gives it back its limits.
void restorer_leave(Restorer *restorer);
void restorer_despawn_ephemeral(Restorer *restorer);
