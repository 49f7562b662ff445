// Joins the parts of a frame into one JSON object as they pass, and keeps none of them.
#pragma once

#include <stdbool.h>

#include "core/base/buffer.h"

// Start with zeros.
typedef struct FrameJoiner {
    bool is_in_frame;
    // The last list stays open, since the next part may go on with it.
    char open_key[16], closer;
} FrameJoiner;

// `params` is the object of a stream.frame, as the daemon writes it. This appends what that adds to
// the frame, which has neither `stream` nor `more`. With the last part it also appends to `cursor`.
void frame_joiner_add(FrameJoiner *joiner, const char *params, Buffer *out, Buffer *cursor);
