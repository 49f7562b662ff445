// Work is done first and paid for afterwards. So any one request or frame gets through, but not a
// flood of them.
#include "protocol/access/account.h"

#define CREDIT_NS (SECOND_NS / 4)
#define STEP_NS (SECOND_NS / 30)

// What counts as much as one request. A stream needs hundreds of acknowledgements a second.
enum { REQUESTS_A_SECOND = 240, ACKS = 8, VALUES = 64, TEXT_BYTES = 1024 };
enum { MAX_LINGERING = 2 * PLAYER_STREAMS };

static uint64_t minus(uint64_t from, uint64_t amount) {
    return from - MIN(from, amount);
}

void account_free(Account *account) {
    assert(!account->frame_bytes && !account->kept_bytes && !account->stream_count);
    free(account->lingering);
}

static void charge(Account *account, _Atomic uint64_t *paid_ns, size_t rate, int64_t visits,
                   uint64_t now_ns) {
    int64_t price_ns = (int64_t)((double)visits * SECOND_NS / (double)rate);
    mutex_lock(&account->mutex);
    *paid_ns = visits < 0 ? minus(*paid_ns, (uint64_t)-price_ns)
                          : MAX(*paid_ns, now_ns) + (uint64_t)price_ns;
    mutex_unlock(&account->mutex);
}

void account_charge_frame(Account *account, size_t rate, int64_t visits, uint64_t now_ns) {
    charge(account, &account->paid_ns, rate, visits, now_ns);
}

void account_charge_request(Account *account, size_t rate, int64_t visits, uint64_t now_ns) {
    charge(account, &account->paid_ns, rate, visits, now_ns);
    charge(account, &account->requests_paid_ns, rate, visits, now_ns);
}

void account_forgive(Account *account) {
    mutex_lock(&account->mutex);
    account->paid_ns = account->requests_paid_ns = 0;
    mutex_unlock(&account->mutex);
}

void account_step(Account *account, uint64_t tick) {
    mutex_lock(&account->mutex);
    if (account->stepped_tick != tick) {
        account->paid_ns = minus(account->paid_ns, STEP_NS);
        account->requests_paid_ns = minus(account->requests_paid_ns, STEP_NS);
    }
    account->stepped_tick = tick;
    mutex_unlock(&account->mutex);
}

uint64_t account_frames_from_ns(const Account *account) {
    return minus(account->paid_ns, CREDIT_NS);
}

uint64_t account_requests_from_ns(const Account *account) {
    return minus(account->requests_paid_ns, CREDIT_NS);
}

wd_status account_count_request(Account *account, const Json *message, uint64_t now_ns,
                                Failure *failure) {
    uint64_t one_ns = SECOND_NS / REQUESTS_A_SECOND;
    uint64_t least_ns =
        json_is(json_member(message, "method"), "stream.ack") ? one_ns / ACKS : one_ns;
    size_t size = message->span / VALUES + json_text_bytes(message) / TEXT_BYTES;
    mutex_lock(&account->mutex);
    uint64_t paid_ns = MAX(account->counted_ns, now_ns) + least_ns;
    bool is_allowed = paid_ns <= now_ns + SECOND_NS;
    if (is_allowed) account->counted_ns = paid_ns + size * one_ns;
    mutex_unlock(&account->mutex);
    if (is_allowed) return WD_OK;
    fail(failure, NULL, WD_LIMIT_EXCEEDED,
         "a player makes at most %d requests a second, and fewer large ones", REQUESTS_A_SECOND);
    failure->retry_ms = (paid_ns - now_ns - SECOND_NS) / 1000000 + 1;
    return WD_LIMIT_EXCEEDED;
}

bool account_may_linger(Account *account, const Quota *quota, size_t bytes, uint64_t now_ns) {
    if (quota->is_trusted) return true;
    mutex_lock(&account->mutex);
    if (!account->lingering)
        account->lingering = memory_zeroed(MAX_LINGERING, sizeof *account->lingering);
    size_t vacant = MAX_LINGERING, total = bytes;
    for (size_t place = 0; place < MAX_LINGERING; place++) {
        if (account->lingering[place].until_ns <= now_ns) {
            vacant = place;
        } else {
            total += account->lingering[place].bytes;
        }
    }
    bool may = vacant < MAX_LINGERING && total <= quota->memory_bytes;
    if (may) {
        account->lingering[vacant].until_ns = now_ns + LINGER_NS;
        account->lingering[vacant].bytes = bytes;
    }
    mutex_unlock(&account->mutex);
    return may;
}
