#include "protocol/cluster/requests.h"

#include <stdio.h>

#define RESEND_NS (SECOND_NS / 10)
#define PATIENCE_NS SECOND_NS // After which a request is taken for lost.
// While others are answered it may only be behind them, and gets this long.
#define LONGEST_PATIENCE_NS (2 * SECOND_NS)

enum { MAX_ACTIVE = 64, MAX_ACTIVE_BYTES = 8 << 20 };

static size_t weight(const LogCall *call) {
    return call->request.operation == LOG_READ ? LOG_BATCH_BYTES / 4 : call->request.bytes.size;
}

static void send(LogCall *call, uint64_t now_ns) {
    Requests *self = call->requests;
    call->ticket = ++self->last_ticket;
    call->sent_ns = now_ns;
    call->due_ns = now_ns + PATIENCE_NS;
    call->previous = call->batch_count = 0;
    self->transport.request(self->transport.self, call->ticket, &call->request);
}

static void activate(LogCall *call, uint64_t now_ns) {
    Requests *self = call->requests;
    call->is_queued = false;
    call->is_active = true;
    call->first_ns = now_ns;
    vector_push(&self->active, call);
    self->active_bytes += weight(call);
    if (call->due_ns <= now_ns) send(call, now_ns);
}

void log_call_start(LogCall *call, LogRequest request, uint64_t delay_ns) {
    assert(!call->is_queued && !call->is_active);
    uint64_t now_ns = platform_now_ns(call->requests->platform);
    call->request = request;
    call->ticket = 0;
    call->due_ns = now_ns + delay_ns;
    call->is_queued = true;
    call->is_urgent ? activate(call, now_ns) : vector_push(&call->requests->queued, call);
}

void log_call_cancel(LogCall *call) {
    Requests *self = call->requests;
    if (call->is_queued) vector_remove(&self->queued, call);
    if (call->is_active) {
        vector_remove(&self->active, call);
        self->active_bytes -= weight(call);
    }
    call->is_queued = call->is_active = false;
    buffer_free(&call->request.bytes);
}

static LogCall *find_call(const Requests *self, uint64_t ticket) {
    vector_each (call, &self->active) {
        if (ticket && (*call)->ticket == ticket) return *call;
    }
    return NULL;
}

void requests_take_answer(Requests *self, const LogAnswer *answer, Reader bytes) {
    uint64_t now_ns = platform_now_ns(self->platform);
    LogCall *call = find_call(self, answer->ticket);
    if (answer->outcome == LOG_FAILED && bytes.at < bytes.end)
        snprintf(self->problem, sizeof self->problem, "%.*s", (int)(bytes.end - bytes.at),
                 bytes.at);
    if (!call) return;
    bool is_batch = call->request.operation == LOG_READ;
    if (answer->outcome == LOG_FAILED || (is_batch && answer->previous != call->previous)) {
        call->ticket = 0;
        call->due_ns = now_ns + RESEND_NS;
        return;
    }
    if (!call->is_urgent) self->answered_ns = now_ns;
    if (is_batch && answer->outcome == LOG_MESSAGE) {
        call->previous = answer->sequence;
        call->request.sequence = answer->sequence + 1;
        call->batch_count++;
        call->due_ns = now_ns + PATIENCE_NS;
    } else {
        log_call_cancel(call);
    }
    call->on_answer(call, answer, bytes);
}

static uint64_t due_ns(const Requests *self, const LogCall *call) {
    if (!call->ticket || call->is_urgent) return call->due_ns;
    return MAX(call->due_ns,
               MIN(self->answered_ns + PATIENCE_NS, call->sent_ns + LONGEST_PATIENCE_NS));
}

uint64_t requests_work(Requests *self, uint64_t now_ns) {
    size_t count = 0;
    while (count < self->queued.count && self->active.count < MAX_ACTIVE &&
           self->active_bytes < MAX_ACTIVE_BYTES)
        activate(self->queued.items[count++], now_ns);
    if (count) vector_erase(&self->queued, 0, count);
    uint64_t next_ns = NEVER;
    vector_each (call, &self->active) {
        if (due_ns(self, *call) <= now_ns) send(*call, now_ns);
        next_ns = MIN(next_ns, due_ns(self, *call));
    }
    return next_ns;
}

uint64_t requests_oldest_ns(const Requests *self) {
    vector_each (call, &self->active) {
        if ((*call)->request.operation == LOG_APPEND) return (*call)->first_ns;
    }
    return NEVER;
}

void requests_free(Requests *self) {
    assert(!self->queued.count && !self->active.count);
    vector_free(&self->queued);
    vector_free(&self->active);
}
