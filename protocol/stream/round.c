#include "protocol/stream/round.h"

#include "protocol/world/player_inputs.h"

// Waking a worker costs about as much as sending a few small frames, so a helper is called for each
// HELPER_BYTES of frames. A write to a socket counts as WRITE_BYTES.
enum { HELPER_BYTES = 64 << 10, WRITE_BYTES = 4 << 10 };

static wd_status refresh_and_create(Stream *stream, FrameOrder *order, Budget *budget,
                                    Frame **frame) {
    size_t most_bytes = stream_most_view_bytes(stream);
    if (order->before != order->subscription)
        TRY(subscription_refresh(order->before, budget, most_bytes, &order->now));
    TRY(subscription_refresh(order->subscription, budget, most_bytes, &order->now));
    TRY(stream_count_view(stream, order->subscription));
    TRY(frame_create(order, budget, frame, &stream->wanted_bytes));
    if (stream->wanted_bytes <= stream_most_bytes(stream)) return WD_OK;
    return world_fail(order->subscription->world, WD_LIMIT_EXCEEDED,
                      "this stream's frame would pass %zu bytes; ask for fewer rows or slots",
                      stream_most_bytes(stream));
}

// The stream pays for it at once, whatever comes of it.
static wd_status make(Round *round, Stream *stream, FrameOrder order, MadeFrame *made) {
    const HostedWorld *hosted = round->hosted;
    Budget budget =
        policy_budget(stream->subscriber.policy, hosted->services->limits, hosted->world);
    *made = (MadeFrame){order.subscription, order.even_if_empty, order.since};
    wd_status status = refresh_and_create(stream, &order, &budget, &made->frame);
    if (order.subscription->query) sight_charge(order.subscription->query->sight, &budget);
    made->now = order.now;
    made->visits = budget_work(&budget);
    if (order.subscription->query) query_trim(order.subscription->query);
    round->visits += made->visits;
    stream_charge(stream, made->visits, round->now_ns);
    return status;
}

static uint64_t key_of(const FrameOrder *order) {
    uint64_t kind = order->subscription->hash + order->even_if_empty;
    return hash_mix(kind + 2 * order->since.heard, order->since.stamp) | 1;
}

// The place of the frame that another stream at its cursor got, or SIZE_MAX.
static size_t find_made(const Round *round, const FrameOrder *order) {
    const MapEntry *entry = map_find(&round->places, key_of(order));
    const MadeFrame *made = entry ? &round->made.items[entry->value] : NULL;
    bool is_same = made && made->subscription == order->subscription &&
                   made->even_if_empty == order->even_if_empty &&
                   memcmp(&made->since, &order->since, sizeof(Cursor)) == 0;
    return is_same ? entry->value : SIZE_MAX;
}

// The seq that its next frame tells.
static uint64_t applied_input(const Round *round, const Stream *stream) {
    const Subscriber *subscriber = &stream->subscriber;
    if (!stream->delivery.tells_input) return 0;
    uint64_t seq = player_inputs_applied(round->hosted, subscriber->policy->entity,
                                         subscriber->connection_key);
    return MAX(seq, stream->delivery.input);
}

static void serve(Round *round, Stream *stream, size_t place, bool is_maker) {
    MadeFrame *made = &round->made.items[place];
    made->stream_count++;
    if (made->frame) {
        made->frame->readers = ++made->frame->stream_count;
        stream->subscriber.account->frame_bytes += made->frame->wire_bytes;
    }
    vector_push(&round->served, (ServedStream){stream, place, is_maker, stream->skipped});
    if (stream->moved_to) {
        subscription_release(stream->subscription, false);
        stream->subscription = stream->moved_to;
        stream->moved_to = NULL;
    }
    stream->cursor = made->now;
    stream->tick = wd_world_tick_count(round->hosted->world);
    stream->skipped = stream->wanted_bytes = 0;
}

RoundResult round_add(Round *round, Stream *stream) {
    if (!round->is_last && !stream_may_work(stream, round->now_ns)) return ROUND_SLOWED;
    // A lossless one had room when the tick began, and must not miss the tick for others' frames.
    bool is_lossless = stream->lossless && stream->state == STREAM_STARTED;
    bool is_usual = stream->state == STREAM_STARTED && !stream->moved_to;
    uint64_t input = applied_input(round, stream);
    FrameOrder order = {
        stream->subscription,
        stream->moved_to ? stream->moved_to : stream->subscription,
        stream->cursor,
        .is_first = stream->state != STREAM_STARTED,
        .even_if_empty = !is_usual || stream->tells_progress || input != stream->delivery.input,
        .room_bytes = (is_lossless ? stream_most_bytes : stream_room_bytes)(stream)};
    if (MIN(stream->wanted_bytes, stream_most_bytes(stream)) > order.room_bytes)
        return ROUND_NO_ROOM;

    bool may_share = is_usual && stream->subscription->stream_count > 1;
    size_t place = may_share ? find_made(round, &order) : SIZE_MAX;
    MadeFrame made;
    wd_status status = WD_OK;
    if (place == SIZE_MAX) {
        status = make(round, stream, order, &made);
    } else {
        const Frame *frame = round->made.items[place].frame;
        stream->wanted_bytes = frame ? frame->wire_bytes : 0;
        status = stream_count_view(stream, stream->subscription);
    }
    if (status != WD_OK) {
        stream_end(stream, wd_world_error(round->hosted->world));
        return ROUND_ENDED;
    }
    if (stream->wanted_bytes > order.room_bytes) return ROUND_NO_ROOM;
    if (place == SIZE_MAX) {
        if (may_share) map_add(&round->places, key_of(&order), round->made.count);
        vector_push(&round->made, made);
    }
    stream->delivery.input = input;
    serve(round, stream, MIN(place, round->made.count - 1), place == SIZE_MAX);
    return ROUND_SERVED;
}

// Those that share a frame share the cost of making it.
static void share_cost(const Round *round, const ServedStream *served) {
    const MadeFrame *made = &round->made.items[served->made];
    int64_t part = made->visits / (int64_t)made->stream_count;
    stream_charge(served->stream, served->is_maker ? part - made->visits : part, round->now_ns);
}

static void pump(void *outboxes, size_t index) {
    outbox_pump(((Outbox **)outboxes)[index]);
}

// Every frame is in its outbox before any is sent, so that no reply overtakes one. The world waits
// for each outbox's share to be sent, or a quick run of ticks would find its streams without room.
void round_finish(Round *round) {
    HostedWorld *hosted = round->hosted;
    VECTOR(Outbox *) outboxes = {0};
    uint64_t frame_round = round->served.count ? ++hosted->services->usage->last_frame_round : 0;
    size_t bytes = 0;
    vector_each (served, &round->served) {
        const Frame *frame = round->made.items[served->made].frame;
        if (frame) bytes += WRITE_BYTES + frame->bytes;
        share_cost(round, served);
    }
    vector_each (served, &round->served) {
        Delivery *delivery = &served->stream->delivery;
        Frame *frame = round->made.items[served->made].frame;
        if (frame && delivery_begin(delivery, frame, served->skipped, frame_round))
            vector_push(&outboxes, delivery->outbox);
    }
    if (outboxes.count) {
        size_t helpers = MIN(outboxes.count - 1, bytes / HELPER_BYTES);
        scheduler_run_parallel(hosted->actor.scheduler, outboxes.count, helpers, pump,
                               outboxes.items);
    }
    vector_free(&outboxes);
    vector_free(&round->served);
    vector_free(&round->made);
    map_free(&round->places);
}
