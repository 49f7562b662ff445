// What a cluster needs of its host: one ordered, replicated log, which JetStream is.
//
// Each message in it has a sequence number, and belongs to one world. It is either that world's
// *entry* (format.h) or a part of one of its *records*. A request or its answer may be lost or
// late, and a write may take effect after it was given up.
#pragma once

#include "protocol/world/hosted.h"

enum { LOG_BATCH_MESSAGES = 1000, LOG_BATCH_BYTES = 2 << 20, TOMBSTONE_SECONDS = 60 };

typedef enum LogOperation {
    // Only if the world's last message, of either kind, has `sequence`; zero stands for none.
    LOG_APPEND,
    // The last message of the world, of either kind unless `is_entry` or `is_record`; with no
    // world, the last of all entries.
    LOG_READ_LAST,
    // A batch of the world's records, or of all entries, from `sequence` on. A server that is
    // behind may answer.
    LOG_READ,
    LOG_PURGE, // The world's records before `sequence`. It has no answer.
} LogOperation;

typedef struct LogRequest {
    LogOperation operation;
    char world[WORLD_NAME_SIZE];
    uint64_t sequence;
    bool is_entry, is_record;
    // The rest is for LOG_APPEND.
    bool replaces; // The world's earlier messages of this kind are deleted with that.
    bool expires;  // It is deleted after TOMBSTONE_SECONDS.
    Buffer bytes;
} LogRequest;

typedef enum LogOutcome {
    LOG_DONE,     // An append has `sequence`; or a batch is over.
    LOG_MESSAGE,  // One that was read.
    LOG_NOTHING,  // There is none to read.
    LOG_CONFLICT, // The world's last message is another, or another is being appended.
    LOG_FAILED,   // The bytes are text that says why. An append may have happened all the same.
} LogOutcome;

typedef struct LogAnswer {
    uint64_t ticket; // Of the request.
    LogOutcome outcome;
    uint64_t sequence;
    uint64_t previous; // In a batch, the sequence of the message before; zero for the first.
} LogAnswer;

// None of these blocks. They are called on the loop.
typedef struct LogTransport {
    void *self;
    void (*request)(void *self, uint64_t ticket, const LogRequest *request);
    // A peer message for every other node, by the same way. It takes the buffer over.
    void (*broadcast)(void *self, Buffer message);
    size_t (*most_bytes)(void *self); // Of one message; zero if that is not known.
} LogTransport;
