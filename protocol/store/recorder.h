// Writing a hosted world as changesets (core/snapshot/changeset.h), and reading them back.
//
// The daemon puts the world's pace in each head, with a `dt` of zero while that follows the rate.
// After each changeset it adds a u32, whether scripts follow; and if so a list of (text of the
// name, text of the source) of all that were loaded over the wire, in order.
#pragma once

#include "core/snapshot/changeset.h"
#include "protocol/world/hosted.h"

#define EMPTY_RECORDING_BYTES (EMPTY_CHANGESET_BYTES + sizeof(uint32_t))

typedef enum RecorderUse {
    FOR_THE_STORE, // With scripts, and without the values of ephemeral entities.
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
