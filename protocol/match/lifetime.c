// LEDGER_DROP has one empty entry once the world is to be dropped.
#include "protocol/match/lifetime.h"

#include "protocol/access/tokens.h"
#include "protocol/match/creation.h"
#include "protocol/match/incoming.h"
#include "protocol/match/outgoing.h"
#include "protocol/replication/feed.h"
#include "protocol/store/storage.h"

#define FAILURE_CHECK_NS (SECOND_NS / 2)

// What is left of a world that was dropped, until its messages are received and the store may
// forget it.
typedef struct DroppedWorld {
    WorldObserver observer;
    HostedWorld *hosted;
    LastCommits commits;
    PostedMessages messages;
} DroppedWorld;

static void destroy_dropped(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    DroppedWorld *self = CONTAINER_OF(observer, DroppedWorld, observer);
    last_commits_free(&self->commits);
    outgoing_free(&self->messages);
    hosted_end_lingering(self->hosted);
    free(self);
}

static uint64_t finish_dropping(WorldObserver *observer, uint64_t now_ns) {
    DroppedWorld *self = CONTAINER_OF(observer, DroppedWorld, observer);
    if (!last_commits_store(&self->commits, &self->hosted->actor)) return now_ns + FAILURE_CHECK_NS;
    outgoing_forget_received(self->hosted, &self->messages);
    if (self->messages.count) return NEVER;
    if (self->commits.drop) last_commits_drop(&self->commits);
    destroy_dropped(observer, WORLD_DROPPED);
    return NEVER;
}

void lifetime_drop_later(HostedWorld *hosted) {
    ledger_put(hosted->world, LEDGER_DROP, &(LedgerEntry){1}, NULL);
}

void lifetime_drop(HostedWorld *hosted) {
    creation_settle(hosted);
    PostedMessages messages = outgoing_take(hosted);
    bool is_stored = hosted->observers[OBSERVER_STORE];
    if (is_stored) {
        confirmation_release(hosted->dropped);
        hosted->dropped = world_store_await_disk(hosted);
        confirmation_await(hosted->dropped, &hosted->actor); // Which keeps the actor for that long.
    }
    if (messages.count || (is_stored && world_store_is_new(hosted))) {
        lifetime_drop_later(hosted);
        DroppedWorld *self = memory_allocate(sizeof *self);
        *self = (DroppedWorld){{.work = finish_dropping, .destroy = destroy_dropped},
                               hosted,
                               is_stored ? world_store_end(hosted) : (LastCommits){0},
                               messages};
        hosted_linger(hosted, &self->observer);
    } else {
        outgoing_free(&messages);
    }
    hosted_close(hosted, WORLD_DROPPED); // First, so that replicas too hear of that first.
    tokens_revoke_world(hosted->services->tokens, hosted->name, LOGIN_WORLD_DROPPED);
}

void lifetime_settle(HostedWorld *hosted) {
    creation_settle(hosted);
    if (!hosted_is_to_be_dropped(hosted)) return;
    // Frames are made only at a boundary, and a procedure may have told how the match ended.
    hosted_tell_news(hosted);
    feed_flush_last(hosted);
    lifetime_drop(hosted);
}

void lifetime_resume(HostedWorld *hosted) {
    incoming_resume(hosted);
    outgoing_resume(hosted);
    if (hosted_is_to_be_dropped(hosted)) lifetime_drop(hosted);
}

typedef struct Lifetime {
    WorldObserver observer;
    HostedWorld *hosted;
} Lifetime;

static uint64_t idle_end_ns(const HostedWorld *hosted) {
    if (!hosted->setup.idle || hosted->player_count || !hosted->services->ticks_by_itself)
        return NEVER;
    return hosted->vacant_since_ns + (uint64_t)MIN(hosted->setup.idle * SECOND_NS, 0x1p62);
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    HostedWorld *hosted = CONTAINER_OF(observer, Lifetime, observer)->hosted;
    if (now_ns >= idle_end_ns(hosted)) actor_run_urgent(&hosted->actor); // A login may be queued.
    uint64_t end_ns = idle_end_ns(hosted);
    now_ns >= end_ns ? lifetime_drop(hosted) : lifetime_settle(hosted);
    return hosted->world ? end_ns : NEVER;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    free(CONTAINER_OF(observer, Lifetime, observer));
}

void lifetime_attach(HostedWorld *hosted) {
    Lifetime *self = memory_allocate(sizeof *self);
    *self = (Lifetime){{.work = work, .destroy = destroy}, hosted};
    hosted->observers[OBSERVER_LIFETIME] = &self->observer;
}
