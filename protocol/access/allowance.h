// How much a player may ask, over all its connections. Any thread may use an allowance. Trusted
// callers have none, and each function here takes NULL for that and sets no limit.
#pragma once

#include "protocol/codec/failure.h"

// How long the view of a stream is kept after its connection closes, for it to resume.
#define LINGER_NS (60 * SECOND_NS)

typedef struct Allowance Allowance;

// Release it with free.
Allowance *allowance_create(void);

// Takes a request's price, or fails if there is nothing left.
wd_status allowance_pay_request(Allowance *allowance, const Json *message, uint64_t now_ns,
                                Failure *failure);
void allowance_pay_visits(Allowance *allowance, int64_t visits);

// Whether one more stream may be opened. Streams open and close on their world's turn.
wd_status allowance_check_stream(const Allowance *allowance, Failure *failure);
void allowance_count_streams(Allowance *allowance, int change);
// Whether one more stream may be kept for resuming. If so, it is counted.
bool allowance_may_linger(Allowance *allowance, uint64_t now_ns);
