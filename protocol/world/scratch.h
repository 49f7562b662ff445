// Each thread's memory for one call or one part of a frame. It holds nothing in between.
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "core/base/vector.h"
#include "protocol/json/json.h"

typedef struct Scratch {
    Arena arena;          // For what a call decodes.
    Buffer result;        // Of that call.
    VECTOR(Buffer) lists; // For a frame in columns.
    Buffer lines; // Empty. An outbox borrows it until its lines are sent, so that it stays cached.
    JsonDocument document; // Empty. A session borrows it for a large message.
    Buffer framed;         // For a transport, to put its headers on messages.
} Scratch;

extern _Thread_local Scratch scratch;

// Call before the thread ends.
void scratch_free(void);
