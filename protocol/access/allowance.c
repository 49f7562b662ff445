// Requests are paid for from a balance that fills with time. A costly one may leave it in debt, so
// that any single message gets through, but not a flood of them.
#include "protocol/access/allowance.h"

#include <stdatomic.h>

#include "core/base/mutex.h"
#include "protocol/access/limits.h"

enum { REQUESTS_A_SECOND = 240, MAX_STREAMS = 16 };

// What costs as much as one request. A stream needs hundreds of acknowledgements a second.
#define ACKS 8.0
#define VISITS 50000.0
enum { VALUES = 64, TEXT_BYTES = 1024 };

struct Allowance {
    atomic_int stream_count;
    Mutex mutex;         // Guards the rest.
    double balance;      // In requests...
    uint64_t balance_ns; // ...as of then.
    uint64_t lingering_until_ns[2 * MAX_STREAMS];
};

Allowance *allowance_create(void) {
    return memory_duplicate(&(Allowance){.balance = REQUESTS_A_SECOND}, sizeof(Allowance));
}

static double price_of(const Json *message) {
    size_t size = message->span / VALUES + json_text_bytes(message) / TEXT_BYTES;
    return (double)size + (json_is(json_member(message, "method"), "stream.ack") ? 1 / ACKS : 1);
}

wd_status allowance_pay_request(Allowance *allowance, const Json *message, uint64_t now_ns,
                                Failure *failure) {
    if (!allowance) return WD_OK;
    double price = price_of(message);
    mutex_lock(&allowance->mutex);
    now_ns = MAX(now_ns, allowance->balance_ns); // Another thread may have read the clock later.
    double earned = (double)(now_ns - allowance->balance_ns) * REQUESTS_A_SECOND / 1e9;
    allowance->balance = MIN(allowance->balance + earned, REQUESTS_A_SECOND);
    allowance->balance_ns = now_ns;
    bool paid = allowance->balance >= MIN(price, 1);
    if (paid) allowance->balance -= price;
    mutex_unlock(&allowance->mutex);
    if (paid) return WD_OK;
    return fail(failure, NULL, WD_LIMIT_EXCEEDED,
                "a player makes at most %d requests a second, and fewer large ones",
                REQUESTS_A_SECOND);
}

void allowance_pay_visits(Allowance *allowance, int64_t visits) {
    if (!allowance) return;
    mutex_lock(&allowance->mutex);
    allowance->balance -= (double)visits / VISITS;
    mutex_unlock(&allowance->mutex);
}

wd_status allowance_check_stream(const Allowance *allowance, Failure *failure) {
    if (!allowance || allowance->stream_count < MAX_STREAMS) return WD_OK;
    return fail(failure, NULL, WD_LIMIT_EXCEEDED, "a player has at most %d streams", MAX_STREAMS);
}

void allowance_count_streams(Allowance *allowance, int change) {
    if (allowance) allowance->stream_count += change;
}

bool allowance_may_linger(Allowance *allowance, uint64_t now_ns) {
    if (!allowance) return true;
    mutex_lock(&allowance->mutex);
    uint64_t *until_ns = allowance->lingering_until_ns,
             *end = until_ns + COUNT_OF(allowance->lingering_until_ns);
    while (until_ns != end && *until_ns > now_ns) until_ns++;
    if (until_ns < end) *until_ns = now_ns + LINGER_NS;
    mutex_unlock(&allowance->mutex);
    return until_ns < end;
}
