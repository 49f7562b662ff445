// Why the daemon closes a connection, and how it tells the client.
#pragma once

#include "core/base/buffer.h"
#include "protocol/codec/failure.h"

typedef enum EndReason {
    END_REVOKED,
    END_EXPIRED,
    END_WORLD_DROPPED,
    END_STOPPING,
    END_REPLACED,
    END_WORLD_REPLACED,
    END_EPHEMERAL_LOST,
    END_TOKEN_LOST,
    END_SLOW,
    END_OVERSIZED,
    END_SILENT,
    END_NO_LOGIN,
    END_REASON_COUNT,
} EndReason;

// A literal, for the log and for people.
const char *end_reason_text(EndReason reason);
Failure end_reason_failure(EndReason reason);

// Each appends a notification's line.
void write_connection_end(Buffer *out, EndReason reason);
void write_stream_end(Buffer *out, uint64_t stream, const Failure *failure);
