#include "protocol/past/playback.h"

#include "protocol/past/landing.h"

#define RETRY_NS (SECOND_NS / 50)
// One that falls further behind the clock than this slows down, instead of racing later.
#define MAX_CATCH_UP_SECONDS 1

enum { TURN_VISITS = 400000 };

typedef struct Playback {
    HostedWorld hosted;
    Past *past;
    size_t replaced_bytes; // See ReplayOptions.
    Task release;
    // These belong to its turn.
    WorldObserver observer;
    Replay *replay;
    bool awaits_stream;
    // The world's seconds that it may play now, as of a time since which it has had this speed.
    double credit, speed;
    uint64_t credited_ns;
    Landing *landing;
} Playback;

static Playback *playback_of(const HostedWorld *hosted) {
    return CONTAINER_OF(hosted, Playback, hosted);
}

static Stream *stream_of(const Playback *self) {
    const Streams *streams = streams_of(&self->hosted);
    return streams->list.count ? streams->list.items[0] : NULL;
}

static void cancel_landing(Playback *self) {
    landing_destroy(self->landing);
    self->landing = NULL;
}

static void end_unretained(Playback *self, Stream *stream, uint64_t tick) {
    Failure failure;
    past_fail_tick(self->past, policy_past_seconds(stream->subscriber.policy), &failure, NULL,
                   tick);
    stream_end(stream, &failure.error);
}

// Returns the work that it took.
static int64_t play_tick(Playback *self, Stream *stream, uint64_t now_ns) {
    HostedWorld *hosted = &self->hosted;
    Replay *replay = self->replay;
    uint64_t next = replay->now.tick + 1;
    Step step = replay_step(replay, policy_past_seconds(stream->subscriber.policy));
    int64_t visits = replay_take_visits(replay);
    stream_charge(stream, visits, now_ns);
    Failure failure;
    if (replay->is_broken) end_unretained(self, stream, next);
    if (step && replay_check_room(replay, stream->subscriber.policy, &failure) != WD_OK) {
        stream_end(stream, &failure.error);
        return visits;
    }
    if (step == STEP_JUMPED) backlogs_lose(&streams_of(hosted)->backlogs);
    if (!step) return visits;
    hosted->played_us = replay->now.wall_us;
    hosted_tick(hosted, replay->now.tick, false);
    return visits + (int64_t)hosted->last_tick_ns / NS_A_VISIT;
}

// An empty cursor brings a reset.
static uint64_t go_live(Playback *self, Stream *stream, const char *cursor, uint64_t now_ns) {
    return stream_hand_over(stream, self->hosted.source, cursor) ? NEVER : now_ns + RETRY_NS;
}

static uint64_t land(Playback *self, Stream *stream, const LandingAnswer *answer, uint64_t now_ns) {
    if (stream->skipped) return now_ns + RETRY_NS; // The client does not have this tick yet.
    if (!landing_accept(self->landing)) {
        cancel_landing(self);
        return now_ns;
    }
    stream_charge(stream, answer->visits, now_ns);
    return go_live(self, stream, answer->cursor, now_ns);
}

// With no later tick to play.
static uint64_t meet_present(Playback *self, Stream *stream, uint64_t now_ns) {
    uint64_t tick = self->replay->now.tick;
    PastRange range = past_range(self->past, INFINITY);
    if (range.newest > tick && range.newest == range.present) return now_ns;
    if (range.newest != tick || range.present != tick) return go_live(self, stream, "", now_ns);
    if (!self->landing) self->landing = landing_request(stream);
    return NEVER;
}

// Returns when to go on.
static uint64_t play(Playback *self, uint64_t now_ns) {
    const TickTime *now = &self->replay->now;
    Stream *stream = NULL;
    for (int64_t visits = 0; visits < TURN_VISITS && (stream = stream_of(self));) {
        const LandingAnswer *answer = landing_answer(self->landing);
        if (answer && answer->tick == now->tick) return land(self, stream, answer, now_ns);
        if (answer && answer->tick < now->tick) cancel_landing(self);
        TickTime next = past_first_kept(self->past, now->tick + 1,
                                        policy_past_seconds(stream->subscriber.policy));
        if (!next.tick) return meet_present(self, stream, now_ns);
        bool is_paced = next.tick == now->tick + 1 && !landing_answer(self->landing);
        double seconds = is_paced ? next.time - now->time : 0;
        double wait_ns = (seconds - self->credit) / self->speed * (double)SECOND_NS;
        if (wait_ns >= 1) return now_ns + (uint64_t)MIN(wait_ns + 1, 0x1p62);
        if (!stream_may_work(stream, now_ns))
            return account_frames_from_ns(stream->subscriber.account);
        if (hosted_is_held(&self->hosted) || !stream_of(self)) return NEVER;
        self->credit = MIN(self->credit - seconds, MAX_CATCH_UP_SECONDS * self->speed);
        visits += play_tick(self, stream, now_ns);
    }
    return now_ns;
}

// A new region or new rights show at once, since the next tick may never come.
static void follow_request(Playback *self, Stream *stream) {
    if (stream->state != STREAM_STARTED || (!stream->moving_to && stream->cursor.stamp)) return;
    uint64_t tick = self->replay->now.tick;
    if (past_keeps(self->past, tick, policy_past_seconds(stream->subscriber.policy))) {
        stream_restart(stream);
    } else if (!stream->speed) {
        end_unretained(self, stream, tick);
    }
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    Playback *self = CONTAINER_OF(observer, Playback, observer);
    if (stream_of(self) && past_has_moved(self->past))
        end_unretained(self, stream_of(self), self->replay->now.tick);
    if (stream_of(self) ? past_is_closed(self->past) : !self->awaits_stream) {
        hosted_close(&self->hosted, WORLD_DROPPED);
        return NEVER;
    }
    if (stream_of(self)) follow_request(self, stream_of(self));
    const Stream *stream = stream_of(self);
    if (!stream) return NEVER;
    self->credit += (double)(now_ns - self->credited_ns) / (double)SECOND_NS * self->speed;
    self->credited_ns = now_ns;
    self->speed = stream->speed;
    if (!stream->speed) {
        self->credit = 0;
        cancel_landing(self);
        return NEVER;
    }
    return stream->state == STREAM_STARTED ? play(self, now_ns) : now_ns + RETRY_NS;
}

static void close_playback(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    Playback *self = CONTAINER_OF(observer, Playback, observer);
    cancel_landing(self);
    self->replay->world = NULL; // Its host destroys that.
    replay_destroy(self->replay);
    past_remove_watcher(self->past, &self->hosted.actor);
}

wd_status playback_open(HostedWorld *hosted, Moment moment, const Policy *policy, Failure *failure,
                        int64_t *visits) {
    Playback *self = playback_of(hosted);
    double seconds = policy_past_seconds(policy);
    uint64_t tick = 0;
    TRY(moment_resolve(moment, self->past, seconds, failure, &tick));
    TRY(replay_create(self->past, (ReplayOptions){.replaced_bytes = self->replaced_bytes}, policy,
                      failure, &self->replay));
    Replay *replay = self->replay;
    wd_status status = replay_seek(replay, tick, policy, failure, moment.given);
    *visits += replay_take_visits(replay);
    if (status != WD_OK) {
        replay_destroy(replay);
        return status;
    }
    replay->options.replaced_bytes = 0;
    hosted_open_with(hosted, replay->world, &(WorldSetup){0}, 1);
    hosted->played_us = replay->now.wall_us;
    hosted->observers[OBSERVER_PLAYBACK] = &self->observer;
    streams_attach(hosted);
    past_add_watcher(self->past, &hosted->actor);
    self->awaits_stream = true;
    return WD_OK;
}

static void stop_waiting(Task *task) {
    Playback *self = CONTAINER_OF(task, Playback, release);
    self->awaits_stream = false;
    hosted_release(&self->hosted);
}

// A stream that is on its way comes before this.
void playback_release(HostedWorld *hosted) {
    if (hosted) actor_post(&hosted->actor, &playback_of(hosted)->release);
}

static void destroy(Actor *actor) {
    Playback *self = CONTAINER_OF(actor, Playback, hosted.actor);
    assert(!self->hosted.world);
    past_release(self->past);
    free(self);
}

HostedWorld *playback_create(Past *past, const HostedWorld *from) {
    HostedWorld *live = past_world(past);
    Playback *self = memory_allocate(sizeof *self);
    *self = (Playback){
        {{past_reading(past), hosted_work, destroy, 1}, .services = live->services, .source = live},
        past_retain(past),
        from->source ? playback_of(from)->replay->counted_bytes : 0,
        {stop_waiting},
        {.work = work, .destroy = close_playback}};
    memcpy(self->hosted.name, live->name, sizeof live->name);
    return &self->hosted;
}

Past *playback_past(const HostedWorld *playback) {
    return playback_of(playback)->past;
}
