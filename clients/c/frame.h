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

static inline bool part_is_reset(const cJSON *part) {
    return cJSON_IsTrue(json_get(part, "reset"));
}

static inline bool part_is_last(const cJSON *part) {
    return !cJSON_IsTrue(json_get(part, "more"));
}

// `parts` lists the params of the frame's messages; their rows are moved into the mirror. A reset
// is compared with what the mirror held, so that only the differences are listed. It may be
// followed by the parts of later frames, and then all count as one.
Changes frame_apply(Mirror *mirror, cJSON *parts, bool null_deletes);

// The sequence of a ranked stream.
typedef struct Order {
    uint64_t *entities;
    size_t count;
} Order;

// After frame_apply: takes the frame's sequence, and puts the rows in it. Returns whether it
// differs from the last one.
bool frame_apply_order(Order *order, Mirror *mirror, const cJSON *parts);

// Moves each member of `update` into `object`, in place of any with the same key.
void members_merge(cJSON *object, cJSON *update, bool null_deletes);

void changes_free(Changes *changes);
