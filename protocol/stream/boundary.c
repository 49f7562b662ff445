// When streams get their frames: at a boundary, as they start, and when they catch up.
#include "protocol/stream/stream.h"

#define LOSSLESS_PATIENCE_NS (10 * SECOND_NS)
#define RETRY_NS (SECOND_NS / 2) // For what depends on other worlds' use of memory.

// Waking a worker costs about as much as sending a few small frames, so a helper is called for each
// HELPER_BYTES of frames. A write to a socket counts as WRITE_BYTES.
enum { HELPER_BYTES = 64 << 10, WRITE_BYTES = 4 << 10 };

static Streams *streams_from(WorldObserver *observer) {
    return CONTAINER_OF(observer, Streams, observer);
}

static bool daemon_has_room(const Streams *streams) {
    const WorldSettings *settings = streams->hosted->settings;
    return settings->usage->frame_bytes <= settings->limits->unsent_bytes;
}

static bool wants_tick(const Stream *stream, uint64_t tick) {
    uint64_t every = stream->subscription->options.every;
    return every == 1 || tick % every == 0;
}

// Making frames.

typedef struct CachedFrame {
    const SharedSubscription *subscription;
    Cursor since, now;
    Frame *frame; // NULL if there was nothing to tell.
} CachedFrame;

typedef struct Outgoing {
    Stream *stream;
    Frame *frame;
    uint64_t skipped;
} Outgoing;

// Frames that are made together, so that streams at the same cursor share one, and then sent.
typedef struct Round {
    Streams *streams;
    Map places; // From a hash of the subscription and the cursor, into `made`.
    VECTOR(CachedFrame) made;
    VECTOR(Outgoing) outgoing;
    int64_t visits;
} Round;

static wd_status make(Round *round, Stream *stream, SharedSubscription *target, bool even_if_empty,
                      CachedFrame *made) {
    const HostedWorld *hosted = round->streams->hosted;
    Budget budget =
        policy_budget(stream->subscriber.policy, hosted->settings->limits, hosted->world);
    *made = (CachedFrame){target, stream->cursor};
    round->visits += budget.visits;
    wd_status status = frame_create(stream->subscription, target, stream->cursor, even_if_empty,
                                    &budget, &made->frame, &made->now);
    round->visits -= budget.visits;
    return status;
}

static wd_status make_shared(Round *round, Stream *stream, CachedFrame *made) {
    SharedSubscription *subscription = stream->subscription;
    uint64_t key = hash_mix(subscription->hash + stream->cursor.heard, stream->cursor.stamp) | 1;
    const MapEntry *entry = map_find(&round->places, key);
    if (entry) *made = round->made.items[entry->value];
    if (entry && made->subscription == subscription &&
        memcmp(&made->since, &stream->cursor, sizeof(Cursor)) == 0) {
        return WD_OK;
    }
    TRY(make(round, stream, subscription, false, made));
    map_add(&round->places, key, round->made.count);
    vector_push(&round->made, *made);
    return WD_OK;
}

// Makes the next frame of a stream with room, if there is one. False if it had to be ended.
static bool add_to_round(Round *round, Stream *stream) {
    SharedSubscription *target = stream->moved_to ? stream->moved_to : stream->subscription;
    bool is_first = stream->state != STREAM_STARTED || stream->moved_to;
    CachedFrame made;
    if ((is_first || target->stream_count == 1 ? make(round, stream, target, is_first, &made)
                                               : make_shared(round, stream, &made)) != WD_OK) {
        stream_end(stream, wd_world_error(target->world));
        return false;
    }
    if (stream->moved_to) {
        subscription_release(stream->subscription, false);
        stream->subscription = target;
        stream->moved_to = NULL;
    }
    if (made.frame) {
        made.frame->readers++;
        vector_push(&round->outgoing, (Outgoing){stream, made.frame, stream->skipped});
    }
    stream->cursor = made.now;
    stream->skipped = 0;
    return true;
}

static void pump(void *outboxes, size_t index) {
    outbox_pump(((Outbox **)outboxes)[index]);
}

// Every frame is in its outbox before any is sent, so that no reply overtakes one. The world waits
// for each outbox's share to be sent, or a quick run of ticks would find its streams without room.
static void finish_round(Round *round) {
    HostedWorld *hosted = round->streams->hosted;
    VECTOR(Outbox *) outboxes = {0};
    uint64_t frame_round = round->outgoing.count ? ++hosted->settings->usage->last_frame_round : 0;
    size_t bytes = 0;
    vector_each (outgoing, &round->outgoing) bytes += WRITE_BYTES + outgoing->frame->bytes;
    vector_each (outgoing, &round->outgoing) {
        Delivery *delivery = &outgoing->stream->delivery;
        if (delivery_begin(delivery, outgoing->frame, outgoing->skipped, frame_round))
            vector_push(&outboxes, delivery->outbox);
    }
    if (outboxes.count) {
        size_t helpers = MIN(outboxes.count - 1, bytes / HELPER_BYTES);
        scheduler_share(hosted->actor.scheduler, outboxes.count, helpers, pump, outboxes.items);
    }
    vector_free(&outboxes);
    vector_free(&round->outgoing);
    vector_free(&round->made);
    map_free(&round->places);
}

// Boundaries.

bool streams_hold_tick(WorldObserver *observer, uint64_t now_ns) {
    static const wd_error impatient = {WD_LIMIT_EXCEEDED,
                                       "this lossless stream held its world back for 10 seconds"};
    Streams *streams = streams_from(observer);
    uint64_t next_tick = wd_world_tick_count(streams->hosted->world) + 1;
    bool is_held = false;
    for (size_t place = streams->lossless_count ? streams->list.count : 0; place--;) {
        Stream *stream = streams->list.items[place];
        if (!stream->lossless || stream->state != STREAM_STARTED) continue;
        if (!wants_tick(stream, next_tick) ||
            (delivery_has_room(&stream->delivery, true) && daemon_has_room(streams))) {
            stream->holding_since_ns = 0;
            continue;
        }
        if (!stream->holding_since_ns) stream->holding_since_ns = now_ns;
        if (now_ns - stream->holding_since_ns < LOSSLESS_PATIENCE_NS) {
            is_held = true;
        } else {
            stream_end(stream, &impatient);
        }
    }
    return is_held;
}

static bool has_room_at_boundary(const Streams *streams, Stream *stream, bool is_due) {
    // A lossless one had room when the tick began. Since then others' frames may have filled its
    // socket or the daemon's memory, and it must not miss the tick for that.
    if (stream->lossless && is_due) return !delivery_is_sending(&stream->delivery);
    return delivery_has_room(&stream->delivery, streams->hosted->rate == 0) &&
           daemon_has_room(streams);
}

void streams_pass_boundary(WorldObserver *observer) {
    Streams *streams = streams_from(observer);
    HostedWorld *hosted = streams->hosted;
    uint64_t tick = wd_world_tick_count(hosted->world);
    Round round = {streams};
    backlogs_deliver(&streams->backlogs);
    hosted->stream_lag = 0;
    // Backwards, since a stream that ends gives its place to the last.
    for (size_t place = streams->list.count; place--;) {
        Stream *stream = streams->list.items[place];
        if (stream->moving_to) {
            subscription_release(stream->moved_to, false);
            stream->moved_to = stream->moving_to;
            stream->moving_to = NULL;
        }
        if (stream->state != STREAM_STARTED) continue;
        bool is_due = wants_tick(stream, tick),
             has_room = has_room_at_boundary(streams, stream, is_due);
        stream->skipped += !has_room;
        if (has_room && is_due && !add_to_round(&round, stream)) continue;
        hosted->stream_lag = MAX(hosted->stream_lag, stream->skipped);
    }
    finish_round(&round);
    backlogs_trim(&streams->backlogs);
}

// Between boundaries.

// One at a time, since each may use up the daemon's room.
static int64_t start_announced(Streams *streams) {
    int64_t visits = 0;
    for (size_t place = 0; place < streams->unstarted.count && daemon_has_room(streams);) {
        Stream *stream = streams->unstarted.items[place];
        Round round = {streams};
        if (stream->state == STREAM_NEW) {
            place++;
        } else if (add_to_round(&round, stream)) {
            vector_erase(&streams->unstarted, place, 1);
            stream->state = STREAM_STARTED;
        }
        visits += round.visits;
        finish_round(&round);
    }
    return visits;
}

int64_t streams_announce(Streams *streams, const Outbox *outbox) {
    vector_each (stream, &streams->unstarted) {
        if ((*stream)->subscriber.outbox == outbox) (*stream)->state = STREAM_ANNOUNCED;
    }
    return start_announced(streams);
}

void streams_catch_up(Streams *streams) {
    HostedWorld *hosted = streams->hosted;
    if (!hosted->stream_lag) return;
    bool may_send = hosted->rate == 0 && !world_written_since_boundary(hosted->world);
    if (!may_send && !streams->has_lost_streams) return;
    Round round = {streams};
    hosted->stream_lag = 0;
    for (size_t place = streams->list.count; place--;) {
        Stream *stream = streams->list.items[place];
        bool is_ready = may_send && stream->skipped &&
                        wants_tick(stream, wd_world_tick_count(hosted->world)) &&
                        delivery_has_room(&stream->delivery, true) && daemon_has_room(streams);
        if (is_ready && !add_to_round(&round, stream)) continue;
        hosted->stream_lag = MAX(hosted->stream_lag, stream->skipped);
    }
    streams->has_lost_streams = false;
    finish_round(&round);
}

uint64_t streams_work(WorldObserver *observer, uint64_t now_ns) {
    Streams *streams = streams_from(observer);
    start_announced(streams);
    streams_catch_up(streams);
    subscriptions_expire(&streams->subscriptions, now_ns);

    bool may_be_waiting = streams->unstarted.count || streams->subscriptions.lingering.count ||
                          streams->hosted->stream_lag;
    uint64_t next_ns = may_be_waiting ? now_ns + RETRY_NS : NEVER;
    for (size_t place = streams->lossless_count ? streams->list.count : 0; place--;) {
        uint64_t since_ns = streams->list.items[place]->holding_since_ns;
        if (!since_ns || since_ns + LOSSLESS_PATIENCE_NS <= now_ns) continue;
        next_ns = MIN(next_ns, MIN(since_ns + LOSSLESS_PATIENCE_NS, now_ns + RETRY_NS));
    }
    return next_ns;
}
