// Requests to the log. Each is sent again until it has an answer, and only so many are under way.
#pragma once

#include "protocol/cluster/log_transport.h"
#include "protocol/replication/transport.h"

typedef struct Requests Requests;

// Part of a larger struct. Start with the first three set.
typedef struct LogCall {
    Requests *requests;
    // With any outcome but LOG_FAILED. The call is then over, unless this is a message of a batch.
    void (*on_answer)(struct LogCall *call, const LogAnswer *answer, Reader bytes);
    bool is_urgent; // It waits for no others.
    LogRequest request;
    bool is_queued, is_active;
    uint64_t ticket; // Zero while it pauses.
    uint64_t first_ns, sent_ns, due_ns;
    uint64_t previous; // The sequence of the batch's last message so far.
    size_t batch_count;
} LogCall;

// Start with the first two set.
struct Requests {
    const Platform *platform;
    LogTransport transport;
    VECTOR(LogCall *) queued, active;
    size_t active_bytes;
    uint64_t last_ticket, answered_ns;
    char problem[FEED_ERROR_SIZE]; // The last that the host has told of.
};

// For one that is not under way. It takes over the request's bytes.
void log_call_start(LogCall *call, LogRequest request, uint64_t delay_ns);
// Harmless for one that is not under way.
void log_call_cancel(LogCall *call);

void requests_take_answer(Requests *requests, const LogAnswer *answer, Reader bytes);
// Returns when it must be called next.
uint64_t requests_work(Requests *requests, uint64_t now_ns);
// When the oldest append that has no answer was first sent; or NEVER.
uint64_t requests_oldest_ns(const Requests *requests);
void requests_free(Requests *requests);
