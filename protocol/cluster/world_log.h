// One world's messages in the log, for one who reads them or appends to them. It does one thing at
// a time, however long that takes, and then calls `done`, which may free it.
#pragma once

#include "protocol/cluster/format.h"
#include "protocol/cluster/requests.h"

// All zeros for none.
typedef struct LogMessage {
    uint64_t sequence;
    LogHead head; // With its term filled in.
    PartHead part;
    OwnerEntry entry; // If it is one, with `born` filled in.
} LogMessage;

// False if it is damaged, or of another format.
bool log_message_read(LogMessage *message, uint64_t sequence, Reader bytes);

typedef VECTOR(Buffer) Changesets;
void changesets_free(Changesets *changesets);

typedef struct WorldLog WorldLog;
// `is_ours` is false if another's message came first. One of ours may have come before that.
typedef void (*LogDone)(WorldLog *log, bool is_ours);

struct WorldLog {
    LogCall call;
    const char *world;
    uint64_t sender;
    uint64_t end;     // The sequence of the world's last message, as this one knows it...
    uint64_t log_end; // ...and of the last part of a record.
    uint64_t term;
    LogMessage last; // That it has looked at, read whole, or written.
    Changesets changesets;

    LogDone done;
    LogHead head;
    Buffer own_bytes; // Of an entry or a drop.
    Splitter parts;
    uint64_t first_sequence;
    Assembly assembly;
};

void world_log_init(WorldLog *log, Requests *requests, const char *world, uint64_t sender);
void world_log_free(WorldLog *log);
// Goes on from its `last`.
void world_log_follow_last(WorldLog *log);

// Each sets `last`.
void world_log_look(WorldLog *log, LogDone done);
void world_log_look_at_entry(WorldLog *log, LogDone done);
// Sets `changesets` to the last snapshot up to `log_end` and the differences after it; or to none,
// if any of those is missing or cannot be read.
void world_log_read(WorldLog *log, LogDone done);
// The bytes must last until it is done. What a snapshot or a drop replaces is deleted.
void world_log_append(WorldLog *log, LogKind kind, Buffer *bytes, LogDone done);
void world_log_append_drop(WorldLog *log, LogDone done);
// Fills in `log_end`. With `begins_term`, that is the term from then on.
void world_log_set_entry(WorldLog *log, OwnerEntry entry, bool begins_term, LogDone done);
