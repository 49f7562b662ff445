// Writing a hosted world as changesets (core/snapshot/changeset.h), and reading them back.
//
// The daemon puts the world's pace in each head, with a `dt` of zero while that follows the rate.
// After each changeset it adds a u32 of flags, and for each that is set, in this order:
//
//   1  a list of (text of the name, text of the source) of all scripts from the wire, in order
//   2  the clock (core/snapshot/ledgers.h)
//   4  the ledgers, likewise
//   8  f64 seconds of the past that the world retains, and a u32 whether it is a fork
//  16  the setup: texts of the template and the args, each empty for none; u64 seed; f64 seconds
//      that it may stand idle; a u32 whether it sleeps, and one whether it is in memory only
//  32  for each script of the first, its reach: a u32 whether that is limited, and a list of names
//
// Format 1 of the store has only the first, and its worlds' time is taken to be their ticks times
// `dt`. Format 2 has the first three, and format 3 four. A snapshot that lacks 8 or 16 has zeros
// there.
#pragma once

#include "core/snapshot/changeset.h"
#include "core/snapshot/ledgers.h"
#include "protocol/world/hosted.h"

#define EMPTY_RECORDING_BYTES (EMPTY_CHANGESET_BYTES + sizeof(uint32_t) + CLOCK_BYTES)

typedef enum RecorderUse {
    FOR_THE_STORE, // With scripts and ledgers, and without the values of ephemeral entities.
    FOR_REPLICAS,  // The other way round.
    FOR_THE_PAST,  // With all that a fork needs: those values, timers, ttls, and every script.
} RecorderUse;

// One reader's place in a hosted world. It belongs to that world's turn.
typedef struct Recorder {
    const HostedWorld *hosted;
    RecorderUse use;
    ChangesetWriter writer;
    uint64_t systems_version; // The rest is as of the last changeset.
    double rate, dt, retain, idle;
    bool sleeps;
} Recorder;

void recorder_init(Recorder *recorder, const HostedWorld *hosted, RecorderUse use);
void recorder_free(Recorder *recorder);
bool recorder_is_behind(const Recorder *recorder);
// The same, but ticks alone do not count.
bool recorder_lacks_changes(const Recorder *recorder);
// Marks everything up to now as written.
void recorder_skip(Recorder *recorder);
// As changeset_write. It fills in the options that come from the world.
bool recorder_write(Recorder *recorder, Buffer *out, ChangesetOptions options);
// A snapshot that moves no reader on.
void recording_write_snapshot(const HostedWorld *hosted, RecorderUse use, Buffer *out);

// What a recording says besides the world's contents.
typedef struct RecordedSettings {
    ChangesetHead head;
    Reader scripts; // Their list. All zeros if they are as they were.
    Reader reaches; // Likewise.
    bool has_retain, is_fork;
    double retain;
    bool has_setup;
    Reader setup; // For recording_read_setup.
} RecordedSettings;

// Applies what a recorder wrote to the restorer's world. If that does not fit, the reader is
// damaged and the world is only good for destroying.
RecordedSettings recording_read(Reader *in, Restorer *restorer, wd_world *world, bool with_ledgers);
// Adds those that the world has no system of that name for, without running them.
void recording_restore_scripts(Reader scripts, HostedWorld *hosted);
// Its `args` lie in the arena. A reader that is all zeros gives a plain one.
WorldSetup recording_read_setup(Reader *in, Arena *arena);
// All of those, and the settings. False if it does not fit.
bool recording_apply(HostedWorld *hosted, Restorer *restorer, const void *bytes, size_t size);
