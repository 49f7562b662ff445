// One reader's place in a world: it writes what changed since its last record.
#pragma once

#include "protocol/store/record.h"

typedef struct Recorder {
    const Hosted *hosted;
    View *view;      // Of everything.
    Stamp cursor;    // Zero before the first record.
    uint64_t number; // Of the last record.
    uint64_t tick, systems_version;
    double rate, dt;
} Recorder;

void recorder_init(Recorder *recorder, const Hosted *hosted);
void recorder_free(Recorder *recorder);
bool recorder_has_news(const Recorder *recorder);

// Takes the world as it stands for recorded.
void recorder_catch_up(Recorder *recorder);

// Appends a difference; or a snapshot, if one is asked for or the history is out. Returns the
// RecordFlags that it used.
unsigned recorder_write(Recorder *recorder, Buffer *out, unsigned flags);
