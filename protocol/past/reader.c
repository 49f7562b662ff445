#include "protocol/past/reader.h"

#define KEEP_NS (30 * SECOND_NS)

struct PastReader {
    Actor actor;
    Past *past;
    Replay *replay; // NULL while it keeps none.
    uint64_t until_ns;
    size_t idle_bytes; // As counted in the daemon's usage.
};

static const WorldServices *settings_of(const PastReader *self) {
    return past_world(self->past)->services;
}

static void count_idle(PastReader *self, size_t bytes) {
    settings_of(self)->usage->idle_replay_bytes += bytes - self->idle_bytes;
    self->idle_bytes = bytes;
}

static void forget_replay(PastReader *self) {
    enum { WORTH_BYTES = 16 << 20 };
    bool is_large = self->replay->counted_bytes > WORTH_BYTES;
    count_idle(self, 0);
    replay_destroy(self->replay);
    self->replay = NULL;
    past_remove_watcher(self->past, &self->actor);
    if (is_large) memory_give_back();
}

static bool is_worth_keeping(const PastReader *self) {
    const WorldServices *services = settings_of(self);
    size_t all = services->usage->replay_bytes;
    return platform_now_ns(services->platform) < self->until_ns &&
           past_keeps(self->past, self->replay->now.tick, INFINITY) &&
           (all <= services->limits->replay_bytes || all == self->replay->counted_bytes);
}

static uint64_t work(Actor *actor) {
    PastReader *self = CONTAINER_OF(actor, PastReader, actor);
    if (self->replay && !is_worth_keeping(self)) forget_replay(self);
    return self->replay ? self->until_ns : NEVER;
}

static void destroy(Actor *actor) {
    PastReader *self = CONTAINER_OF(actor, PastReader, actor);
    assert(!self->replay);
    past_release(self->past);
    free(self);
}

PastReader *past_reader_create(Past *past) {
    PastReader reader = {{past_reading(past), work, destroy, 1}, past_retain(past)};
    return memory_duplicate(&reader, sizeof reader);
}

PastReader *past_reader_retain(PastReader *reader) {
    actor_retain(&reader->actor);
    return reader;
}

void past_reader_release(PastReader *reader) {
    if (reader) actor_release(&reader->actor);
}

Actor *past_reader_actor(PastReader *reader) {
    return &reader->actor;
}

Past *past_reader_past(const PastReader *reader) {
    return reader->past;
}

wd_status past_reader_visit(PastReader *self, Moment moment, const Policy *policy, Failure *failure,
                            int64_t *visits, wd_world **world) {
    assert(actor_is_mine(&self->actor));
    double seconds = policy_past_seconds(policy);
    uint64_t tick = 0;
    TRY(moment_resolve(moment, self->past, seconds, failure, &tick));
    if (!self->replay) {
        TRY(replay_create(self->past, (ReplayOptions){0}, policy, failure, &self->replay));
        past_add_watcher(self->past, &self->actor);
    }
    count_idle(self, 0);
    wd_status status = replay_seek(self->replay, tick, policy, failure, moment.given);
    count_idle(self, self->replay->counted_bytes);
    self->until_ns = hosted_now_ns(past_world(self->past)) + KEEP_NS;
    *visits += replay_take_visits(self->replay);
    *world = self->replay->world;
    if (self->replay->is_broken) forget_replay(self);
    return status;
}
