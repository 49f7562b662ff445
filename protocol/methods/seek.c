// Taking a stream to a tick of the past, and back.
//
// A seek readies the world that the stream is to go to, and tries its request there. Only then does
// it fetch the stream, so one that fails leaves that as it was.
#include "protocol/methods/methods.h"
#include "protocol/past/playback.h"
#include "protocol/past/world_past.h"
#include "protocol/session/past_call.h"
#include "protocol/world/scratch.h"

enum { MAX_SPEED = 1000000 };

wd_status read_speed(Call *call, double *speed) {
    const Json *given = call->args[PARAM_SPEED];
    if (given) *speed = json_double(given) + 0.0;
    if (*speed >= 0 && *speed <= MAX_SPEED) return WD_OK;
    return fail(call->failure, given, WD_INVALID_PARAMS,
                "a speed is from 0 to %d; to go back, seek to an earlier tick", MAX_SPEED);
}

// NULL on a replica.
static Past *past_of(const HostedWorld *hosted) {
    return hosted->source ? playback_past(hosted) : world_past(hosted);
}

static wd_status check_may_play(Call *call, const Json *at) {
    TRY(policy_check_past(call->policy, call->failure, at));
    if (past_of(call->hosted)) return WD_OK;
    return fail(call->failure, at, WD_UNAVAILABLE, "%s",
                call->services->cluster
                    ? "a copy keeps no past, so a stream can play it only at the world's owner"
                    : "a replica keeps no past, so a stream can play it only at the writer");
}

wd_status go_to_playback(Call *call, Moment moment, MethodFunction resume) {
    TRY(check_may_play(call, moment.given));
    PastCall *past = call_past(call);
    if (!call->quota.is_trusted && !call->hosted->source) {
        past->account = call_subscriber(call).account;
        if (++past->account->past_stream_count > PLAYER_PAST_STREAMS) {
            return fail(call->failure, moment.given, WD_LIMIT_EXCEEDED,
                        "a player has at most %d streams in the past", PLAYER_PAST_STREAMS);
        }
    }
    past->moment = moment;
    past->playback = playback_create(past_of(call->hosted), call->hosted);
    return call_enter_later(call, hosted_retain(past->playback), resume);
}

wd_status enter_playback(Call *call) {
    int64_t visits = 0;
    wd_status status =
        playback_open(call->hosted, call->past->moment, call->policy, call->failure, &visits);
    call_charge_past(call, visits);
    if (status == WD_OK) call_enter(call, call->hosted, &scratch.arena);
    return status;
}

wd_status read_resumed_moment(Call *call, Moment *moment) {
    const Json *cursor = call->args[PARAM_CURSOR];
    uint64_t tick = cursor ? cursor_past_tick(cursor->text) : 0;
    if (!tick) return WD_OK;
    TRY(check_may_play(call, cursor));
    tick = past_first_kept(past_of(call->hosted), tick, policy_past_seconds(call->policy)).tick;
    if (tick) *moment = (Moment){MOMENT_TICK, cursor, tick};
    return WD_OK;
}

static wd_status fetch_stream(Call *call) {
    Stream *stream = NULL;
    wd_status status = find_stream(call, fetch_stream, &stream);
    if (!stream) return status;
    HostedWorld *to = call->past->playback ? call->past->playback : hosted_live(call->hosted);
    TRY(read_speed(call, &stream->speed));
    if (stream_hand_over(stream, to, NULL)) call_serve_streams(call, hosted_retain(to));
    return WD_OK;
}

static wd_status change_speed(Call *call) {
    Stream *stream = NULL;
    wd_status status = find_stream(call, change_speed, &stream);
    if (!stream) return status;
    double speed = stream->speed;
    TRY(read_speed(call, &speed));
    stream_set_speed(stream, speed);
    call_serve_streams(call, hosted_retain(call->hosted));
    return WD_OK;
}

static wd_status try_request(Call *call) {
    SharedSubscription *subscription = NULL;
    wd_error error;
    if (call->past->playback) TRY(enter_playback(call));
    if (!call->world) return WD_OK; // The stream has ended with that.
    budget_note(&call->decoder.budget,
                strlen(call->past->request.params.text) * VISITS_A_KEPT_BYTE);
    if (stream_request_read_again(&call->past->request, call->hosted, call->policy, &subscription,
                                  &error) != WD_OK)
        return fail_with(call->failure, call->args[PARAM_AT], &error);
    subscription_release(subscription, false);
    return WD_OK;
}

// One that was only asked to go on does that in the present, if it cannot in the past.
static wd_status visit_destination(Call *call) {
    wd_status status = try_request(call);
    if (status == WD_OK) return fetch_stream(call);
    return call->args[PARAM_AT] ? status : change_speed(call);
}

// A live stream that was paused plays on from where it stands, if that is kept.
static bool has_fallen_behind(const Call *call, const Stream *stream, double speed) {
    Past *past = past_of(call->hosted);
    double seconds = policy_past_seconds(call->policy);
    return stream_is_paused(stream) && stream->state == STREAM_STARTED && speed > 0 && past &&
           seconds > 0 && stream->request.params.text &&
           stream->tick < wd_world_tick_count(call->world) &&
           past_keeps(past, stream->tick, seconds);
}

wd_status stream_seek(Call *call) {
    const Json *at = call->args[PARAM_AT];
    Stream *stream = NULL;
    wd_status status = find_stream(call, stream_seek, &stream);
    if (!stream) return status;
    double speed = stream->speed;
    Moment moment;
    TRY(read_speed(call, &speed));
    TRY(moment_read(call->failure, at, &moment));
    if (!at && has_fallen_behind(call, stream, speed)) {
        moment = (Moment){MOMENT_TICK, call->args[PARAM_SPEED], stream->tick};
    } else if (!at) {
        return change_speed(call);
    }
    if (!stream->request.params.text) {
        return fail(call->failure, at, WD_LIMIT_EXCEEDED,
                    "this stream's params were too long to keep, so it cannot seek");
    }
    call_past(call)->request = stream_request_copy(&stream->request);
    if (moment.kind) return go_to_playback(call, moment, visit_destination);
    return call_enter_later(call, hosted_retain(hosted_live(call->hosted)), visit_destination);
}
