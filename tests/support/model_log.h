// A cluster's log (protocol/cluster/log_transport.h) in memory, as JetStream keeps it.
#pragma once

#include "protocol/cluster/log_transport.h"

#define MODEL_LOG_MAX_LAG_NS (3 * SECOND_NS)

typedef struct ModelMessage {
    uint64_t sequence;
    char world[WORLD_NAME_SIZE];
    bool is_entry;
    uint64_t stored_ns, deleted_ns; // A server that is behind has it for longer.
    Buffer bytes;
} ModelMessage;

// Start with all zeros.
typedef struct ModelLog {
    VECTOR(ModelMessage) messages;
    uint64_t last_sequence;
    bool is_unfenced; // It takes an append whatever came before.
} ModelLog;

typedef struct ModelVisit {
    uint64_t ticket, now_ns;
    uint64_t lag_ns;     // Of the server, if it is a batch that is asked for.
    size_t most_records; // In that batch.
    // `bytes` may be NULL.
    void (*answer)(void *self, LogAnswer answer, const Buffer *bytes);
    void *self;
} ModelVisit;

void model_log_serve(ModelLog *log, const LogRequest *request, const ModelVisit *visit);
void model_log_free(ModelLog *log);
