#include "protocol/stream/stream.h"

#include "protocol/access/player.h"

#define LOSSLESS_PATIENCE_NS (10 * SECOND_NS)

Stream *stream_create(Session *session, Channel *channel, const char *source, bool lossless) {
    Hosted *hosted = channel->hosted;
    Stream *stream = memory_allocate(sizeof *stream);
    *stream = (Stream){.id = ++session->last_stream_id,
                       .session = session,
                       .channel = channel,
                       .source = memory_duplicate_text(source),
                       .place = hosted->streams.count,
                       .lossless = lossless};
    vector_push(&hosted->streams, stream);
    hosted->lossless_count += lossless;
    map_add(&session->streams, stream->id, 0)->pointer = stream;
    vector_push(&session->unstarted, stream);
    return stream;
}

void stream_destroy(Stream *stream, bool linger) {
    Session *session = stream->session;
    Hosted *hosted = stream->channel->hosted;
    if (stream->frame) {
        frame_abandon(stream->frame, stream->next_part);
        vector_remove(&session->sending, stream);
    }
    if (!stream->started) vector_remove(&session->unstarted, stream);
    map_remove(&session->streams, stream->id);
    Stream *last = vector_pop(&hosted->streams);
    hosted->streams.items[last->place = stream->place] = last;
    hosted->lossless_count -= stream->lossless;
    channel_release(stream->moving_to, false);
    channel_release(stream->moved_to, false);
    channel_release(stream->channel, linger);
    vector_free(&stream->unacknowledged);
    free(stream->source);
    free(stream);
}

void stream_end(Stream *stream, const wd_error *error) {
    Session *session = stream->session;
    // The reply that names the stream may still be waiting for the rest of its batch.
    Buffer *out = !stream->started && session->batch ? &session->after_batch : &session->output;
    buffer_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"stream.end\",\"params\":{");
    write_natural_member(out, "stream", stream->id);
    write_key(out, "error");
    write_failure(out, &(Failure){.error = *error}, NULL);
    buffer_text(out, "}}\n");
    stream_destroy(stream, false);
    session_wrote(session);
}

void stream_acknowledge(Stream *stream, const char *cursor) {
    uint64_t fingerprint = cursor_fingerprint(cursor);
    size_t count = stream->unacknowledged.count;
    while (count && stream->unacknowledged.items[count - 1] != fingerprint) count--;
    if (count) vector_erase(&stream->unacknowledged, 0, count);
}

void stream_move(Stream *stream, Channel *channel) {
    channel_release(stream->moving_to, false);
    stream->moving_to = channel;
}

static bool has_room(const Stream *stream) {
    return !stream->frame && (!stream->window || stream->unacknowledged.count < stream->window) &&
           session_has_room(stream->session);
}

// Adds the stream's next part to its session's output, and returns the size.
static size_t send_part(Stream *stream) {
    Buffer *out = &stream->session->output;
    size_t size_before = out->size, index = stream->next_part++;
    const Buffer *part = frame_part(stream->frame, index);
    buffer_reserve(out, part->size + 128);
    buffer_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"stream.frame\",\"params\":{\"stream\":");
    write_natural(out, stream->id);
    if (!index && stream->skipped_before) {
        write_natural_member(out, "skipped", stream->skipped_before);
    }
    buffer_char(out, ',');
    buffer_append(out, part->bytes, part->size);
    if (frame_part_done(stream->frame, index)) stream->frame = NULL;
    size_t size = out->size - size_before;
    stream->channel->hosted->sent_bytes += size;
    session_wrote(stream->session);
    return size;
}

size_t streams_send_part(Session *session) {
    // In turn, so that a large frame does not hold back the session's other streams.
    Stream *stream = session->sending.items[session->sending_turn++ % session->sending.count];
    size_t size = send_part(stream);
    if (!stream->frame) vector_remove(&session->sending, stream);
    return size;
}

// The frames made in one round, for the streams after the first that stand at the same cursor.
typedef struct Made {
    const Channel *channel;
    Cursor since, now;
    Frame *frame; // NULL if there was nothing to tell.
} Made;

typedef struct Round {
    Map places; // From a hash of the channel and the cursor, into `made`.
    VECTOR(Made) made;
} Round;

static wd_status make(Stream *stream, Channel *target, bool even_if_empty, Made *made) {
    int64_t allowed = hosted_visit_limit(target->hosted, target->options.for_player);
    Budget budget = {allowed};
    *made = (Made){target, stream->cursor};
    wd_status status = frame_create(stream->channel, target, stream->cursor, even_if_empty, &budget,
                                    &made->frame, &made->now);
    if (!stream->started) stream->session->visits += allowed - budget.visits;
    return status;
}

static wd_status make_shared(Round *round, Stream *stream, Made *made) {
    uint64_t key = hash_mix(stream->channel->hash + stream->cursor.heard, stream->cursor.stamp) | 1;
    const MapEntry *entry = map_find(&round->places, key);
    if (entry) *made = round->made.items[entry->value];
    if (entry && made->channel == stream->channel &&
        memcmp(&made->since, &stream->cursor, sizeof(Cursor)) == 0)
        return WD_OK;
    TRY(make(stream, stream->channel, false, made));
    map_add(&round->places, key, round->made.count);
    vector_push(&round->made, *made);
    return WD_OK;
}

// Gives a stream with room its next frame, if there is one, but sends nothing yet. False if the
// stream had to be ended. `round` may be NULL.
static bool prepare_frame(Round *round, Stream *stream) {
    Channel *target = stream->moved_to ? stream->moved_to : stream->channel;
    bool own = !stream->started || stream->moved_to;
    Made made;
    if ((own || !round || target->stream_count == 1 ? make(stream, target, own, &made)
                                                    : make_shared(round, stream, &made)) != WD_OK) {
        stream_end(stream, wd_world_error(target->hosted->world));
        return false;
    }
    if (stream->moved_to) {
        channel_release(stream->channel, false);
        stream->channel = target;
        stream->moved_to = NULL;
    }
    stream->cursor = made.now;
    stream->skipped_before = stream->skipped;
    stream->skipped = 0;
    stream->frame = made.frame;
    stream->next_part = 0;
    if (!made.frame) return true;
    made.frame->readers++;
    if (stream->window)
        vector_push(&stream->unacknowledged, cursor_fingerprint(made.frame->cursor));
    return true;
}

// The first part goes out at once, so that no reply overtakes it.
static void begin_sending(Stream *stream) {
    if (!stream->frame) return;
    send_part(stream);
    if (stream->frame) vector_push(&stream->session->sending, stream);
}

bool streams_hold_tick(Hosted *hosted, uint64_t now_ns) {
    static const wd_error impatient = {WD_LIMIT_EXCEEDED,
                                       "this lossless stream held its world back for 10 seconds"};
    bool held = false;
    for (size_t index = hosted->lossless_count ? hosted->streams.count : 0; index--;) {
        Stream *stream = hosted->streams.items[index];
        if (!stream->lossless || !stream->started) continue;
        if (has_room(stream) ||
            (wd_world_tick_count(hosted->world) + 1) % stream->channel->options.every) {
            stream->holding_since_ns = 0;
            continue;
        }
        if (!stream->holding_since_ns) stream->holding_since_ns = now_ns;
        if (now_ns - stream->holding_since_ns < LOSSLESS_PATIENCE_NS) {
            held = true;
        } else {
            stream_end(stream, &impatient);
        }
    }
    return held;
}

static bool on_its_tick(const Stream *stream) {
    uint64_t every = stream->channel->options.every;
    return every == 1 || wd_world_tick_count(stream->channel->hosted->world) % every == 0;
}

void streams_pass_boundary(Hosted *hosted) {
    Round round = {0};
    // Room is judged before anything is sent, or a session's first streams would starve the rest.
    // Backwards, since a stream that ends gives its place to the last.
    for (size_t index = hosted->streams.count; index--;) {
        Stream *stream = hosted->streams.items[index];
        if (stream->moving_to) {
            channel_release(stream->moved_to, false);
            stream->moved_to = stream->moving_to;
            stream->moving_to = NULL;
        }
        // Others' frames may have spent the budget since a lossless stream was asked for room.
        bool room = has_room(stream) || (stream->lossless && on_its_tick(stream));
        stream->skipped += stream->started && !room;
        stream->session->behind |= !room;
        stream->due = stream->started && room && on_its_tick(stream);
        if (stream->due) prepare_frame(&round, stream);
    }
    for (size_t index = hosted->streams.count; index--;) {
        if (hosted->streams.items[index]->due) begin_sending(hosted->streams.items[index]);
    }
    map_free(&round.places);
    vector_free(&round.made);
}

void streams_end_stale(Hosted *hosted) {
    for (size_t index = hosted->streams.count; index--;) {
        Stream *stream = hosted->streams.items[index];
        const char *stale = channel_stale_component(stream->channel);
        if (!stale && stream->moved_to) stale = channel_stale_component(stream->moved_to);
        if (!stale && stream->moving_to) stale = channel_stale_component(stream->moving_to);
        if (!stale) continue;
        bool altered = wd_component_find(hosted->world, stale);
        world_fail(hosted->world, altered ? WD_SCHEMA_CONFLICT : WD_UNKNOWN_COMPONENT,
                   "the component \"%s\" was %s", stale, altered ? "altered" : "dropped");
        stream_end(stream, wd_world_error(hosted->world));
    }
    channels_forget_lingering(hosted, true);
}

void streams_start(Session *session) {
    const Hub *hub = session->hub;
    while (session->unstarted.count && hub->frame_bytes <= hub->limits.unsent_bytes) {
        Stream *stream = session->unstarted.items[0];
        if (!prepare_frame(NULL, stream)) continue;
        vector_erase(&session->unstarted, 0, 1);
        stream->started = true;
        begin_sending(stream);
    }
}

void streams_use_room(Session *session) {
    if (!session->batch) streams_start(session);
    if (!session->behind) return;
    session->behind = false;
    VECTOR(Stream *) ready = {0};
    map_each (entry, &session->streams) {
        Stream *stream = entry->pointer;
        const Hosted *hosted = stream->channel->hosted;
        if (!stream->skipped || hosted->rate > 0 || world_written_since_boundary(hosted->world))
            continue;
        if (!has_room(stream)) {
            session->behind = true;
        } else if (on_its_tick(stream)) {
            vector_push(&ready, stream);
        }
    }
    vector_each (stream, &ready) {
        if (prepare_frame(NULL, *stream)) begin_sending(*stream);
    }
    vector_free(&ready);
}

void streams_disconnect(Session *session) {
    VECTOR(Stream *) streams = {0};
    map_each (entry, &session->streams) vector_push(&streams, entry->pointer);
    Player *player = session->grant ? session->grant->player : NULL;
    vector_each (stream, &streams) stream_destroy(*stream, !player || player_may_linger(player));
    vector_free(&streams);
    map_free(&session->streams);
    vector_free(&session->sending);
    vector_free(&session->unstarted);
}
