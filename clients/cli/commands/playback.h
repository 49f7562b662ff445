// Follows a stream that plays the past with `progress`. Every tick that is due then brings a frame
// or counts as skipped, so any other was not kept.
#pragma once

#include "clients/cli/session.h"

typedef struct Playback {
    uint64_t every;
    uint64_t past_tick; // Of the last frame; zero if that was live.
    // Of the arriving frame:
    bool has_news, is_reset;
    uint64_t skipped;
    char last_jump[128]; // In words, or empty.
} Playback;

// Returns whether the frame tells more than its tick, as far as it has come.
bool playback_add_part(Playback *self, const char *params);

// Tells on standard error of a jump to this frame. Returns whether it told more than its tick.
bool playback_finish_frame(Playback *self, const wd_stream *stream);
