// Opening and closing a world, and what other threads may know of it.
#include "protocol/world/systems.h"
#include "protocol/world/worlds.h"

bool world_name_valid(const char *name) {
    size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    return length >= 1 && length < WORLD_NAME_SIZE && !name[length];
}

wd_world *create_world(const WorldServices *services, uint64_t identity) {
    wd_world_desc desc = services->limits->world;
    desc.identity = identity ? identity : platform_random(services->platform) | 1;
    wd_world *world = wd_world_create(&desc);
    world_seed_schema_version(world, platform_random(services->platform));
    return world;
}

bool hosted_claim(HostedWorld *hosted, uint64_t identity) {
    return atomic_compare_exchange_strong(&hosted->identity, &(uint64_t){0}, identity);
}

void hosted_set_setup(HostedWorld *hosted, const WorldSetup *setup) {
    free((char *)hosted->setup.args);
    hosted->setup = *setup;
    if (setup->args) hosted->setup.args = memory_duplicate_text(setup->args);
}

bool hosted_open_with(HostedWorld *hosted, wd_world *world, const WorldSetup *setup, size_t most) {
    assert(actor_is_mine(&hosted->actor) && !hosted->world && !hosted->lingering);
    const WorldServices *services = hosted->services;
    bool fits = hosted->source || worlds_add_open(hosted->registry, hosted, most);
    hosted->identity = fits ? world_limits(world)->identity : 0;
    if (!fits) return false;
    hosted->world = world;
    hosted_set_setup(hosted, setup);
    hosted->player_count = 0;
    hosted->ticked_ns = hosted->vacant_since_ns = hosted_now_ns(hosted);
    hosted->epoch = platform_random(services->platform) | 1;
    hosted->rate = hosted->dt = 0;
    hosted->last_tick_ns = hosted->stream_count = hosted->stream_lag = 0;
    hosted->sent_bytes = 0;
    hosted->is_fork = false;
    systems_create(hosted);
    if (hosted->source) return true;
    hosted->retain = services->retain;
    hosted_set_rate(hosted, services->rate);
    services->on_open(services->self, hosted);
    if (!actor_is_current(&hosted->actor)) actor_wake(&hosted->actor);
    return true;
}

bool hosted_open(HostedWorld *hosted, uint64_t identity, size_t most) {
    wd_world *world = create_world(hosted->services, identity);
    if (hosted_open_with(hosted, world, &(WorldSetup){0}, most)) return true;
    wd_world_destroy(world);
    return false;
}

bool hosted_has_identity(const HostedWorld *hosted, uint64_t identity) {
    return hosted->world && world_limits(hosted->world)->identity == identity;
}

// Takes away its systems, and every observer but one.
static void strip(HostedWorld *hosted, CloseReason reason, ObserverId kept) {
    for (size_t id = OBSERVER_COUNT; id--;) {
        if (id == kept || !hosted->observers[id]) continue;
        hosted->observers[id]->destroy(hosted->observers[id], reason);
        hosted->observers[id] = NULL;
    }
    systems_destroy(hosted);
    map_free(&hosted->ephemeral);
}

void hosted_change_kind(HostedWorld *hosted, WorldKind kind, uint64_t term) {
    assert(actor_is_mine(&hosted->actor) && hosted->world);
    strip(hosted, WORLD_MOVED, OBSERVER_STREAMS);
    world_free_systems(hosted->world);
    world_free_procedures(hosted->world);
    for (LedgerId id = 0; id < LEDGER_COUNT; id++) ledger_clear(hosted->world, id);
    hosted->kind = kind;
    hosted->term = term;
    hosted->player_count = 0;
    hosted->vacant_since_ns = hosted_now_ns(hosted);
    hosted->was_asleep = true; // So that it makes up no ticks.
    systems_create(hosted);
    hosted->services->on_open(hosted->services->self, hosted);
    hosted_wake_waiters(hosted);
}

bool hosted_open_as(HostedWorld *hosted, uint64_t identity, WorldKind kind, uint64_t term) {
    if (hosted->world && hosted->kind != WORLD_COPY) return false;
    if (hosted_has_identity(hosted, identity)) {
        if (kind != WORLD_COPY) hosted_change_kind(hosted, kind, term);
        return true;
    }
    if (hosted->world) hosted_close(hosted, WORLD_REPLACED);
    if (!hosted_claim(hosted, identity)) return false;
    hosted->kind = kind;
    hosted->term = term;
    return hosted_open(hosted, identity, SIZE_MAX);
}

void hosted_close(HostedWorld *hosted, CloseReason reason) {
    assert(actor_is_mine(&hosted->actor) && hosted->world);
    mutex_lock(&hosted->mutex);
    hosted->status = (WorldStatus){0};
    hosted->tick_times = (Histogram){0};
    hosted->query_count = 0;
    mutex_unlock(&hosted->mutex);

    strip(hosted, reason, OBSERVER_COUNT);
    wd_world_destroy(hosted->world);
    hosted->world = NULL;
    hosted->epoch = hosted->term = 0;
    hosted->kind = WORLD_OWN;
    hosted_wake_waiters(hosted);
    if (!actor_is_current(&hosted->actor)) actor_wake(&hosted->actor); // To clear its alarm.
    hosted_set_setup(hosted, &(WorldSetup){0});
    if (!hosted->source) worlds_remove_open(hosted->registry, hosted);
    if (!hosted->lingering) hosted->identity = 0;
}

bool hosted_is_to_be_dropped(const HostedWorld *hosted) {
    return world_ledger(hosted->world, LEDGER_DROP)->heap.count;
}

void hosted_linger(HostedWorld *hosted, WorldObserver *observer) {
    hosted->lingering = observer;
    worlds_count_lingering(hosted_retain(hosted)->registry, 1);
}

void hosted_end_lingering(HostedWorld *hosted) {
    hosted->lingering = NULL;
    hosted->identity = 0;
    hosted_wake_waiters(hosted);
    worlds_count_lingering(hosted->registry, -1);
    hosted_release(hosted);
}

void hosted_update_status(HostedWorld *hosted) {
    const wd_world *world = hosted->world;
    if (!world || hosted->kind == WORLD_DRAFT) return;
    WorldStatus status = {hosted->epoch,
                          wd_world_tick_count(world),
                          hosted->rate,
                          wd_world_entity_count(world),
                          world_counted_bytes(world),
                          hosted->stream_count,
                          hosted->stream_lag,
                          hosted->player_count,
                          hosted->kind == WORLD_COPY};
    memcpy(status.template, hosted->setup.template, strlen(hosted->setup.template));
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding, and no NaN.
    if (memcmp(&status, &hosted->status, sizeof status) == 0) return;
    mutex_lock(&hosted->mutex);
    hosted->status = status;
    mutex_unlock(&hosted->mutex);
}

WorldStatus hosted_status(HostedWorld *hosted) {
    mutex_lock(&hosted->mutex);
    WorldStatus status = hosted->status;
    mutex_unlock(&hosted->mutex);
    return status;
}

Histogram hosted_tick_times(HostedWorld *hosted) {
    mutex_lock(&hosted->mutex);
    Histogram times = hosted->tick_times;
    mutex_unlock(&hosted->mutex);
    return times;
}

size_t hosted_count_queries(HostedWorld *hosted, uint64_t epoch, int change) {
    mutex_lock(&hosted->mutex);
    if (hosted->status.epoch == epoch) hosted->query_count += (size_t)change;
    size_t count = hosted->query_count;
    mutex_unlock(&hosted->mutex);
    return count;
}

bool hosted_may_warn(HostedWorld *hosted) {
    uint64_t now_ns = hosted_now_ns(hosted);
    if (hosted->warned_ns && now_ns - hosted->warned_ns < SECOND_NS) return false;
    hosted->warned_ns = now_ns;
    return true;
}

void hosted_add_waiter(HostedWorld *hosted, Waiter *waiter) {
    assert(actor_is_mine(&hosted->actor));
    vector_push(&hosted->waiters, waiter);
}

void hosted_remove_waiter(HostedWorld *hosted, Waiter *waiter) {
    assert(actor_is_mine(&hosted->actor));
    vector_remove(&hosted->waiters, waiter);
}

void hosted_wake_waiters(HostedWorld *hosted) {
    vector_each (waiter, &hosted->waiters) (*waiter)->wake(*waiter);
    hosted->waiters.count = 0;
}
