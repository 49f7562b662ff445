// How much of the daemon a stream may use.
#include "protocol/stream/stream.h"

// When others have used up one of the daemon's budgets, an account may still have this much.
enum { RESERVED_BYTES = 512 << 10 };

// No honest frame is more than this many times as large as its world.
enum { MOST_EXPANSION = 16 };

// A trusted client that steps a world, or records it, counts on a frame for each tick.
static bool is_exempt(const Stream *stream) {
    return stream->lossless ||
           (stream->subscriber.quota.is_trusted && stream->delivery.hosted->rate == 0);
}

bool stream_may_work(const Stream *stream, uint64_t now_ns) {
    return is_exempt(stream) || now_ns >= account_frames_from_ns(stream->subscriber.account);
}

void stream_charge(const Stream *stream, int64_t visits, uint64_t now_ns) {
    if (!visits || is_exempt(stream)) return;
    account_charge_frame(stream->subscriber.account, stream->subscriber.quota.visits_a_second,
                         visits, now_ns);
}

size_t stream_most_bytes(const Stream *stream) {
    const HostedWorld *hosted = stream->delivery.hosted;
    size_t share = stream->subscriber.quota.memory_bytes;
    if (!stream->subscriber.quota.is_trusted) return share;
    return MAX(MAX(share, hosted->services->limits->unsent_bytes),
               MOST_EXPANSION * world_bytes(hosted->world));
}

size_t stream_room_bytes(const Stream *stream) {
    const WorldServices *services = stream->delivery.hosted->services;
    size_t held = stream->subscriber.account->frame_bytes;
    bool is_spent = services->usage->frame_bytes > services->limits->unsent_bytes;
    if (!is_spent && !held) return stream_most_bytes(stream);
    size_t share = is_spent ? RESERVED_BYTES : stream->subscriber.quota.memory_bytes;
    return share - MIN(share, held);
}

size_t stream_most_view_bytes(const Stream *stream) {
    const Quota *quota = &stream->subscriber.quota;
    size_t all = stream->delivery.hosted->services->limits->unsent_bytes;
    return quota->is_trusted ? MAX(all, quota->memory_bytes) : quota->memory_bytes;
}

wd_status stream_count_view(Stream *stream, const SharedSubscription *subscription) {
    size_t before = stream->view_bytes, after = subscription->view_bytes;
    if (after == before) return WD_OK;
    const WorldServices *services = stream->delivery.hosted->services;
    const Quota *quota = &stream->subscriber.quota;
    size_t kept =
        atomic_fetch_add(&stream->subscriber.account->kept_bytes, after - before) + after - before;
    size_t most = services->limits->unsent_bytes;
    stream->view_bytes = after;
    if (after < before || kept <= RESERVED_BYTES) return WD_OK;
    if (!quota->is_trusted && kept > quota->memory_bytes) {
        return world_fail(subscription->world, WD_LIMIT_EXCEEDED,
                          "a player's streams and queries take at most %zu bytes",
                          quota->memory_bytes);
    }
    // One that is over its share must leave some room for the others.
    size_t spare = services->usage->lingering_bytes + (kept <= quota->memory_bytes ? most / 4 : 0);
    if (services->usage->view_bytes <= most + spare) return WD_OK;
    return world_fail(subscription->world, WD_LIMIT_EXCEEDED,
                      "the members of streamed queries would take over %zu bytes", most);
}

void stream_count_request(Stream *stream) {
    const char *params = stream->request.params.text, *within = stream->request.within.text;
    size_t bytes = (params ? strlen(params) : 0) + (within ? strlen(within) : 0);
    stream->subscriber.account->request_bytes += bytes - stream->request_bytes;
    stream->request_bytes = bytes;
}
