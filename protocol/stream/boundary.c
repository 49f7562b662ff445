// When streams get their frames: at a boundary, as they start, and when they catch up.
#include "protocol/stream/round.h"

#define LOSSLESS_PATIENCE_NS (10 * SECOND_NS)
#define RETRY_NS (SECOND_NS / 2) // For what depends on other worlds, or on time passing.

static Streams *streams_from(WorldObserver *observer) {
    return CONTAINER_OF(observer, Streams, observer);
}

static bool daemon_has_room(const Streams *streams) {
    const WorldServices *services = streams->hosted->services;
    return services->usage->frame_bytes <= services->limits->unsent_bytes;
}

static bool wants_tick(const Stream *stream, uint64_t tick) {
    uint64_t every = stream->subscription->options.every;
    return every == 1 || tick % every == 0;
}

// One at a time, since each may use up the room.
static int64_t start_announced(Streams *streams) {
    int64_t visits = 0;
    for (size_t place = 0; place < streams->unstarted.count;) {
        Stream *stream = streams->unstarted.items[place];
        Round round = round_begin(streams->hosted);
        bool is_ready = stream->state != STREAM_NEW &&
                        (!stream->has_had_frames || delivery_has_room(&stream->delivery, true));
        RoundResult result = is_ready ? round_add(&round, stream) : ROUND_NO_ROOM;
        if (result == ROUND_SERVED) {
            vector_erase(&streams->unstarted, place, 1);
            stream->state = STREAM_STARTED;
        }
        place += result == ROUND_SLOWED || result == ROUND_NO_ROOM;
        visits += round.visits;
        round_finish(&round);
    }
    return visits;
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
        bool has_begun = stream->state == STREAM_STARTED || stream->has_had_frames;
        if (!stream->lossless || !has_begun || stream_is_paused(stream)) continue;
        // A replica's next boundary may be of any tick, the present one included.
        bool may_be_due = wants_tick(stream, next_tick) || streams->hosted->kind == WORLD_COPY;
        if (!may_be_due ||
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
    // socket, and it must not miss the tick for that.
    if (stream->lossless && is_due) return !delivery_is_sending(&stream->delivery);
    return delivery_has_room(&stream->delivery, streams->hosted->rate == 0);
}

static int compare_waits(const void *a, const void *b) {
    const Stream *left = *(Stream *const *)a, *right = *(Stream *const *)b;
    if (left->skipped != right->skipped) return left->skipped < right->skipped ? -1 : 1;
    return left->place < right->place ? -1 : 1;
}

// Streams are served from the last on. When an account has not enough for all of its streams, the
// one that has waited longest goes first.
static void line_up(Streams *streams) {
    if (!streams->has_slowed) return;
    streams->has_slowed = false;
    vector_sort(&streams->list, compare_waits);
    vector_each (stream, &streams->list) (*stream)->place = (size_t)(stream - streams->list.items);
}

static RoundResult add_to_round(Streams *streams, Round *round, Stream *stream) {
    RoundResult result = round_add(round, stream);
    streams->has_slowed |= result == ROUND_SLOWED || result == ROUND_NO_ROOM;
    return result;
}

void streams_pass_boundary(WorldObserver *observer) {
    Streams *streams = streams_from(observer);
    HostedWorld *hosted = streams->hosted;
    uint64_t tick = wd_world_tick_count(hosted->world);
    Round round = round_begin(hosted);
    streams_follow_schema(streams);
    backlogs_deliver(&streams->backlogs);
    hosted->stream_lag = 0;
    line_up(streams);
    // Backwards, since a stream that ends gives its place to the last.
    for (size_t place = streams->list.count; place--;) {
        Stream *stream = streams->list.items[place];
        if (hosted->rate == 0 && !hosted->source && !stream->subscriber.quota.is_trusted)
            account_step(stream->subscriber.account, tick);
        stream_begin_move(stream);
        if (stream->state != STREAM_STARTED || stream_is_paused(stream)) continue;
        bool is_due = wants_tick(stream, tick);
        RoundResult result = !has_room_at_boundary(streams, stream, is_due) ? ROUND_NO_ROOM
                             : is_due ? add_to_round(streams, &round, stream)
                                      : ROUND_SERVED;
        if (result == ROUND_ENDED) continue;
        stream->skipped += result != ROUND_SERVED;
        hosted->stream_lag = MAX(hosted->stream_lag, stream->skipped);
    }
    round_finish(&round);
    if (streams->lossless_count) start_announced(streams); // Or one might miss this tick.
    backlogs_trim(&streams->backlogs);
}

// Between boundaries.

int64_t streams_announce(Streams *streams, const Outbox *outbox) {
    streams_follow_schema(streams);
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
    Round round = round_begin(hosted);
    hosted->stream_lag = 0;
    line_up(streams);
    for (size_t place = streams->list.count; place--;) {
        Stream *stream = streams->list.items[place];
        if (stream->state != STREAM_STARTED || stream_is_paused(stream)) continue;
        bool is_ready = may_send && stream->skipped &&
                        wants_tick(stream, wd_world_tick_count(hosted->world)) &&
                        delivery_has_room(&stream->delivery, true);
        if (is_ready && add_to_round(streams, &round, stream) == ROUND_ENDED) continue;
        hosted->stream_lag = MAX(hosted->stream_lag, stream->skipped);
    }
    streams->has_lost_streams = false;
    round_finish(&round);
}

uint64_t streams_work(WorldObserver *observer, uint64_t now_ns) {
    Streams *streams = streams_from(observer);
    streams_follow_schema(streams);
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

void streams_send_last_frames(Streams *streams) {
    HostedWorld *hosted = streams->hosted;
    bool may_send = !world_written_since_boundary(hosted->world);
    streams_follow_schema(streams);
    for (size_t place = streams->list.count; place--;) {
        Stream *stream = streams->list.items[place];
        size_t most_bytes = stream->subscriber.quota.memory_bytes;
        if (!delivery_finish(&stream->delivery, most_bytes) || !may_send ||
            stream->state != STREAM_STARTED || stream_is_paused(stream) ||
            stream->tick == wd_world_tick_count(hosted->world))
            continue;
        Round round = round_begin(hosted);
        round.is_last = true;
        bool is_served = round_add(&round, stream) == ROUND_SERVED;
        round_finish(&round);
        if (is_served) delivery_finish(&stream->delivery, most_bytes);
    }
}
