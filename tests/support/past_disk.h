// The files of the past, in memory, for the rig.
#pragma once

#include "protocol/hub/hub.h"

typedef struct PastFile {
    char *name;
    Buffer bytes;
} PastFile;

// All zeros is an empty one.
typedef struct PastDisk {
    VECTOR(PastFile) files; // In the order in which they were made.
    bool is_full;           // A write leaves half of its bytes, and fails.
    bool is_off;            // As after a crash: nothing changes, and nobody is told.
} PastDisk;

// For a hub whose worlds have been read back.
void past_disk_open(PastDisk *disk, Hub *hub);
void past_disk_free(PastDisk *disk);
// Changes the byte that `place` picks among all files, if there are any.
void past_disk_damage(PastDisk *disk, size_t place);
