// Requests, and the queues in which they wait.
#pragma once

#include "clients/c/json.h"

#include <worldd/client.h>

typedef struct Call Call;

// Gets the result's text, or an error.
typedef void CallDone(const Call *call, Span result, const wd_client_error *error);

struct Call {
    Call *next;
    uint64_t id; // Rises in the order of the calls, and stays the same in a retry.
    Text line;   // The request. Only one with `once` keeps it after it is sent.
    bool has_once;
    int64_t started_ms;
    CallDone *done;
    wd_client_reply *reply; // Of wd_client_send.
    void *user;
};

// All zeros is an empty queue.
typedef struct CallQueue {
    Call *first, *last;
    size_t bytes; // Of the calls' lines.
} CallQueue;

void queue_push(CallQueue *queue, Call *call);
// For a queue that is sorted by id.
void queue_insert(CallQueue *queue, Call *call);
// NULL if it is empty.
Call *queue_pop(CallQueue *queue);
// The call with the lowest id in two sorted queues, or NULL.
Call *queue_pop_older(CallQueue *a, CallQueue *b);
