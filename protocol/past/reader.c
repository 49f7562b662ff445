#include "protocol/past/reader.h"

#define KEEP_NS (30 * SECOND_NS)

struct PastReader {
    Actor actor;
    Past *past;
    Replay *replay; // NULL while it keeps none.
    uint64_t until_ns;
};

static void forget_replay(PastReader *self) {
    enum { WORTH_BYTES = 16 << 20 };
    bool is_large = self->replay && self->replay->counted_bytes > WORTH_BYTES;
    replay_destroy(self->replay);
    self->replay = NULL;
    if (is_large) memory_give_back();
}

static uint64_t work(Actor *actor) {
    PastReader *self = CONTAINER_OF(actor, PastReader, actor);
    if (self->replay && (hosted_now_ns(past_world(self->past)) >= self->until_ns ||
                         !past_keeps(self->past, self->replay->now.tick, INFINITY)))
        forget_replay(self);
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

void past_reader_wake(PastReader *reader) {
    actor_wake(&reader->actor);
}

wd_status past_reader_visit(PastReader *self, Moment moment, const Policy *policy, Failure *failure,
                            int64_t *visits, wd_world **world) {
    assert(actor_is_mine(&self->actor));
    double seconds = policy_past_seconds(policy);
    uint64_t tick = 0;
    TRY(moment_resolve(moment, self->past, seconds, failure, &tick));
    if (!self->replay)
        TRY(replay_create(self->past, (ReplayOptions){0}, policy, failure, &self->replay));
    wd_status status = replay_seek(self->replay, tick, seconds, failure, moment.given);
    self->until_ns = hosted_now_ns(past_world(self->past)) + KEEP_NS;
    *visits += self->replay->visits;
    self->replay->visits = 0;
    *world = self->replay->world;
    if (self->replay->is_broken) forget_replay(self);
    return status;
}
