// How much a player may ask. Requests are paid for from an allowance that fills with time. A costly
// one may leave it in debt, so that any single message gets through, but not a flood of them.
#include "protocol/access/player.h"
#include "protocol/stream/channel.h"

// What costs as much as one request. A stream needs hundreds of acknowledgements a second.
#define ACKS 8.0
#define VISITS 50000.0
enum { VALUES = 64, TEXT_BYTES = 1024 };

static double price_of(const Json *message) {
    size_t size = message->span / VALUES + json_text_bytes(message) / TEXT_BYTES;
    return (double)size + (json_is(json_member(message, "method"), "stream.ack") ? 1 / ACKS : 1);
}

wd_status player_charge(Call *call, const Json *message) {
    Player *player = call->grant->player;
    uint64_t now_ns = hub_now_ns(call->hub);
    double earned = (double)(now_ns - player->allowance_at_ns) * PLAYER_REQUESTS / 1e9;
    double price = price_of(message);
    player->allowance = MIN(player->allowance + earned, PLAYER_REQUESTS);
    player->allowance_at_ns = now_ns;
    if (player->allowance < MIN(price, 1)) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "a player makes at most %d requests a second, and fewer large ones",
                    PLAYER_REQUESTS);
    }
    player->allowance -= price;
    return WD_OK;
}

void player_charge_visits(Player *player, int64_t visits) {
    player->allowance -= (double)visits / VISITS;
}

bool player_may_linger(Player *player) {
    uint64_t now_ns = hub_now_ns(player->hosted->hub);
    for (size_t index = 0; index < COUNT_OF(player->lingering_until_ns); index++) {
        if (player->lingering_until_ns[index] > now_ns) continue;
        player->lingering_until_ns[index] = now_ns + LINGER_NS;
        return true;
    }
    return false;
}

size_t player_stream_count(const Player *player) {
    size_t count = 0;
    vector_each (session, &player->sessions) count += (*session)->streams.count;
    return count;
}
