// A track is one entity's history while it is being read, for entity.history. It belongs to one
// thread at a time, as its replay does.
#pragma once

#include "protocol/past/replay.h"

typedef struct Track Track;

typedef struct TrackRequest {
    wd_entity entity;
    const Json *components; // Names, which outlast the track; or NULL for all.
    Moment since, until;
    uint64_t limit;
    size_t most_bytes; // Of the result.
} TrackRequest;

// The policy must outlast it.
wd_status track_create(Past *past, const TrackRequest *request, const Policy *policy,
                       Failure *failure, Track **track);
// NULL is fine.
void track_destroy(Track *track);

// Reads on for a few milliseconds, and adds that work to `*visits`.
wd_status track_advance(Track *track, Failure *failure, int64_t *visits, bool *is_done);
// Whether a component of this name was defined at any tick that the caller may ask for.
bool track_has_met(const Track *track, const char *name);
void track_write_result(const Track *track, Buffer *out);
