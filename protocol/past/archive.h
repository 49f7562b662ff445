// The archive holds the pasts of all worlds, and keeps them within one limit. Any thread may call
// these functions, except where that is said.
//
// It has two schedulers, for which the host lends threads apart from the worlds' workers. One packs
// and writes chunks, and the other reads them and rebuilds worlds. So neither a slow disk nor a
// large question takes a worker from a live world.
#pragma once

#include "protocol/world/worlds.h"

typedef struct Archive Archive;

// The files of segments, which the host keeps. Each function may block, and returns NULL or why it
// has failed. No two calls write one file at a time.
typedef struct PastFiles {
    void *self;
    // With `syncs`, returns once the bytes are on the disk.
    const char *(*write)(void *self, const char *name, uint64_t offset, const Buffer *bytes,
                         bool syncs);
    const char *(*read)(void *self, const char *name, uint64_t offset, void *to, size_t size);
    // Keeps only so many bytes. With none, the file is deleted.
    const char *(*cut)(void *self, const char *name, uint64_t size);
} PastFiles;

Archive *archive_create(const WorldServices *services);
// Once every world is closed, and no turn is left.
void archive_destroy(Archive *archive);

Scheduler *archive_writing(const Archive *archive);
Scheduler *archive_reading(const Archive *archive);

// restore.c, before any worker runs, and once the worlds are read back.

// Without this, the past is kept in memory.
void archive_use_files(Archive *archive, PastFiles files);
// For each file, in the order of their names. It cuts off what is damaged or later than its world,
// since those ticks will run again, and deletes what belongs to no world.
void archive_restore_file(Archive *archive, Worlds *worlds, const char *name, uint64_t size);

// For the metrics.
typedef struct PastFigures {
    uint64_t bytes, ticks;
    uint64_t faults, lost_ticks; // Since the daemon started.
} PastFigures;

PastFigures archive_figures(Archive *archive, const HostedWorld *hosted);
