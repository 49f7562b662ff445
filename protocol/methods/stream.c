// Methods about streams.
#include "protocol/stream/stream.h"

#include "protocol/methods/methods.h"

enum { SOURCE_BYTES_SHOWN = 500 };

static wd_status read_window(Call *call, uint64_t *window) {
    const Json *given = call->args[PARAM_WINDOW];
    if (!given || given->type == JSON_NUMBER)
        return read_natural(call->failure, given, 1, MAX_WINDOW, window);
    *window = AUTO_WINDOW;
    if (json_is(given, "auto")) return WD_OK;
    return fail(call->failure, given, WD_INVALID_PARAMS,
                "a window is a number of frames, or \"auto\"");
}

// The query as it was given, cut short, for world.info.
static const char *describe_query(Call *call, const Json *given, const SavedQuery *registered) {
    if (!given) return "";
    Buffer text = {0};
    if (registered) {
        buffer_text(&text, registered->source.text);
    } else if (given->type == JSON_STRING) {
        buffer_text(&text, given->text);
    } else {
        write_json(&text, given);
    }
    const char *source =
        arena_text(call->decoder.arena, buffer_string(&text), MIN(text.size, SOURCE_BYTES_SHOWN));
    buffer_free(&text);
    return source;
}

static wd_status check_may_subscribe(Call *call, Subscriber subscriber) {
    const Json *lossless = call->args[PARAM_LOSSLESS];
    if (outbox_stream_count(subscriber.outbox) >= call->services->limits->streams) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a connection has at most %zu streams",
                    call->services->limits->streams);
    }
    if (!call->quota.is_trusted && subscriber.account->stream_count >= PLAYER_STREAMS) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a player has at most %d streams",
                    PLAYER_STREAMS);
    }
    call_owned(call)->has_had_lossless |= json_is_true(lossless);
    if (json_is_true(lossless) && call->policy->role != ROLE_ADMIN) {
        return fail(call->failure, lossless, WD_FORBIDDEN,
                    "only an admin's stream may hold a world back");
    }
    if (json_is_true(call->args[PARAM_INPUTS]) && !call->policy->entity) {
        return fail(call->failure, call->args[PARAM_INPUTS], WD_INVALID_PARAMS,
                    "only a player has inputs to be told of");
    }
    return WD_OK;
}

// Sets `*bindings` if it succeeds.
static wd_status read_subscription(Call *call, const SavedQuery *registered, Map *bindings,
                                   SharedSubscription **subscription) {
    call->decoder.bindings = bindings;
    wd_status status = subscription_read(call->hosted, &call->decoder, call->policy, call->params,
                                         registered ? call->registered : NULL, subscription);
    call->decoder.bindings = NULL;
    if (status != WD_OK) map_free(bindings);
    return status;
}

// In the live world, or in a playback.
static wd_status subscribe_here(Call *call) {
    const Json *given = call->args[PARAM_QUERY], *cursor = call->args[PARAM_CURSOR];
    Subscriber subscriber = call_subscriber(call);
    const SavedQuery *registered = NULL;
    SharedSubscription *subscription = NULL;
    Map bindings = {0};
    uint64_t window = 0;
    double speed = 1;
    TRY(read_speed(call, &speed));
    TRY(check_may_subscribe(call, subscriber));
    TRY(read_window(call, &window));
    if (given) TRY(check_kept_query(call->failure, given));
    if (given && given->type == JSON_NUMBER) TRY(find_registered(call, given, &registered));
    bool adapts = json_is_true(call->args[PARAM_ADAPT]);
    wd_status keeping = check_kept_query(call->failure, call->params);
    if (adapts || call->hosted->source) TRY(keeping);
    TRY(read_subscription(call, registered, &bindings, &subscription));
    Stream *stream =
        stream_create(subscriber, subscription, describe_query(call, given, registered), window,
                      json_is_true(call->args[PARAM_LOSSLESS]));
    stream->adapts = adapts;
    stream->speed = speed;
    stream->delivery.tells_input = json_is_true(call->args[PARAM_INPUTS]);
    stream->tells_progress = json_is_true(call->args[PARAM_PROGRESS]);
    if (keeping == WD_OK || call->policy->entity) {
        stream_request_keep(&stream->request, call->params, registered, bindings);
        stream_count_request(stream);
    } else {
        map_free(&bindings);
    }
    call_serve_streams(call, hosted_retain(call->hosted));
    // One that plays on from its cursor's very tick has missed no event.
    bool plays_on = cursor && call->hosted->source &&
                    cursor_past_tick(cursor->text) == wd_world_tick_count(call->world);
    stream->cursor = cursor_read(cursor && !plays_on ? cursor->text : NULL, subscription);
    budget_note(&call->decoder.budget, subscription->query_bytes / 8);
    buffer_char(call->out, '{');
    write_natural_member(call->out, "stream", stream->delivery.id);
    buffer_char(call->out, '}');
    return WD_OK;
}

static wd_status subscribe_in_playback(Call *call) {
    TRY(enter_playback(call));
    return subscribe_here(call);
}

wd_status stream_subscribe(Call *call) {
    Moment moment;
    TRY(moment_read(call->failure, call->args[PARAM_AT], &moment));
    if (!call->args[PARAM_AT]) TRY(read_resumed_moment(call, &moment));
    if (!moment.kind) return subscribe_here(call);
    TRY(check_may_subscribe(call, call_subscriber(call)));
    return go_to_playback(call, moment, subscribe_in_playback);
}

static wd_status fail_unknown_stream(Call *call) {
    const Json *given = call->args[PARAM_STREAM];
    fail(call->failure, given, WD_UNKNOWN_STREAM, "this connection has no stream %.*s",
         (int)MIN(given->size, 40), given->text);
    return WD_UNKNOWN_STREAM;
}

wd_status find_stream(Call *call, MethodFunction again, Stream **stream) {
    uint64_t id = json_id(call->args[PARAM_STREAM]);
    if (call->world) streams_follow_schema(streams_of(call->hosted));
    *stream = stream_find(call->hosted, call_outbox(call), id);
    if (*stream) return WD_OK;
    HostedWorld *other = outbox_find_world(call_outbox(call), id);
    return other ? call_enter_later(call, other, again) : fail_unknown_stream(call);
}

wd_status stream_unsubscribe(Call *call) {
    Stream *stream = NULL;
    wd_status status = find_stream(call, stream_unsubscribe, &stream);
    if (!stream) return status;
    stream_destroy(stream, false);
    return WD_OK;
}

// It waits for no world. But a paused world has no next tick to bring a frame that was held back,
// so there the connection fetches it before its next request.
wd_status stream_ack(Call *call) {
    HostedWorld *waiting = NULL;
    if (!outbox_acknowledge(call_outbox(call), json_id(call->args[PARAM_STREAM]),
                            call->args[PARAM_CURSOR]->text, &waiting))
        return fail_unknown_stream(call);
    if (waiting && hosted_status(waiting).rate == 0) {
        call_serve_streams(call, waiting);
    } else {
        hosted_release(waiting);
    }
    return WD_OK;
}

wd_status stream_move_region(Call *call) {
    const Json *given = call->args[PARAM_WITHIN];
    Stream *stream = NULL;
    wd_status status = find_stream(call, stream_move_region, &stream);
    if (!stream) return status;
    SharedSubscription *moved = NULL;
    Map bindings = {0};
    call->decoder.bindings = &bindings;
    status = subscription_read_move(stream->subscription, &call->decoder, given, &moved);
    call->decoder.bindings = NULL;
    if (status == WD_OK) stream_move(stream, moved);
    if (status == WD_OK && stream->request.params.text) {
        kept_json_free(&stream->request.within);
        stream->request.within = kept_json_of(given, bindings);
        stream_count_request(stream);
    } else {
        map_free(&bindings);
    }
    return status;
}
