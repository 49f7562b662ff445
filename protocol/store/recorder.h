// Writing a hosted world as changesets (core/snapshot/changeset.h), and reading them back.
//
// The daemon puts the world's pace in each head, with a `dt` of zero while that follows the rate.
// After each changeset it adds a u32 of flags, and for each that is set, in this order:
//
//   1  a list of (text of the name, text of the source) of all scripts from the wire, in order
//   2  the clock (core/snapshot/ledgers.h)
//   4  the ledgers, likewise
//
// Format 1 of the store has only the first. Its worlds' time is taken to be their ticks times `dt`.
#pragma once

#include "core/snapshot/changeset.h"
#include "core/snapshot/ledgers.h"
#include "protocol/world/hosted.h"

#define EMPTY_RECORDING_BYTES (EMPTY_CHANGESET_BYTES + sizeof(uint32_t) + CLOCK_BYTES)

typedef enum RecorderUse {
    FOR_THE_STORE, // With scripts and ledgers, and without the values of ephemeral entities.
    FOR_REPLICAS,  // The other way round.
} RecorderUse;

// One reader's place in a hosted world. It belongs to that world's turn.
typedef struct Recorder {
    const HostedWorld *hosted;
    RecorderUse use;
    ChangesetWriter writer;
    uint64_t systems_version; // These three as of the last changeset.
    double rate, dt;
} Recorder;

void recorder_init(Recorder *recorder, const HostedWorld *hosted, RecorderUse use);
void recorder_free(Recorder *recorder);
bool recorder_is_behind(const Recorder *recorder);
// Marks everything up to now as written.
void recorder_skip(Recorder *recorder);
// As changeset_write. It fills in the options that come from the world.
bool recorder_write(Recorder *recorder, Buffer *out, ChangesetOptions options);

// Applies what a recorder wrote. If that does not fit, the world is only good for closing.
bool recording_apply(HostedWorld *hosted, Restorer *restorer, const void *bytes, size_t size);
