// Applies a frame to a mirror, and lists what that changed.
#pragma once

#include "clients/c/mirror.h"

typedef struct RowList {
    wd_stream_row *rows;
    size_t count;
} RowList;

typedef struct Changes {
    RowList added, changed; // Their data is the mirror's.
    RowList removed;        // Their data is owned here.
} Changes;

// `parts` lists the params of the frame's messages; their rows are moved into the mirror. A reset
// is compared with what the mirror held, so that only the differences are listed.
Changes frame_apply(Mirror *mirror, cJSON *parts, bool null_deletes);

// Moves each member of `update` into `object`, in place of any with the same key.
void members_merge(cJSON *object, cJSON *update, bool null_deletes);

void changes_free(Changes *changes);
