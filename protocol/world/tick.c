// When a world ticks, and what a tick is made of.
#include <math.h>

#include "protocol/world/systems.h"

// A world that falls further behind than this gives those ticks up instead of racing through them.
#define MAX_CATCH_UP_NS SECOND_NS
#define SWEEP_NS (60 * SECOND_NS)

// Worlds of one rate tick in this many groups, since waking a worker costs more than a small tick.
enum { PHASES = 8 };

static void restart_schedule(HostedWorld *hosted, uint64_t start_ns) {
    double phase_ns = hosted->rate >= 1 ? SECOND_NS / hosted->rate / PHASES : 1;
    hosted->schedule_start_ns = start_ns - (uint64_t)fmod((double)start_ns, phase_ns);
    hosted->scheduled_ticks = 0;
    hosted->tick_was_held = false;
}

void hosted_set_rate(HostedWorld *hosted, double rate) {
    if (rate == hosted->rate) return;
    hosted->rate = rate;
    restart_schedule(hosted, hosted_now_ns(hosted));
}

double tick_seconds(double rate, double dt) {
    return dt > 0 ? dt : 1 / (rate > 0 ? rate : 30);
}

double hosted_dt(const HostedWorld *hosted) {
    return tick_seconds(hosted->rate, hosted->dt);
}

static bool observers_hold_tick(HostedWorld *hosted) {
    uint64_t now_ns = hosted_now_ns(hosted);
    bool is_held = false;
    for (size_t id = 0; id < OBSERVER_COUNT; id++) {
        WorldObserver *observer = hosted->observers[id];
        if (observer && observer->holds_tick) is_held |= observer->holds_tick(observer, now_ns);
    }
    return is_held;
}

static bool is_locked_out(HostedWorld *hosted) {
    return hosted->module_lock && module_lock_is_taken(hosted->module_lock, &hosted->actor);
}

bool hosted_is_held(HostedWorld *hosted) {
    return hosted->lingering || observers_hold_tick(hosted) || is_locked_out(hosted);
}

static void run_systems(void *self) {
    HostedWorld *hosted = self;
    for (size_t id = 0; id < OBSERVER_COUNT; id++) {
        WorldObserver *observer = hosted->observers[id];
        if (observer && observer->before_systems) observer->before_systems(observer);
    }
    systems_run(hosted);
}

static void at_boundary(void *self) {
    HostedWorld *hosted = self;
    hosted_update_status(hosted);
    for (size_t id = 0; id < OBSERVER_COUNT; id++) {
        WorldObserver *observer = hosted->observers[id];
        if (observer && observer->at_boundary) observer->at_boundary(observer);
    }
}

static void run_tick(HostedWorld *hosted, uint64_t number, bool with_systems, double dt) {
    assert(actor_is_mine(&hosted->actor));
    uint64_t start_ns = hosted->ticked_ns = hosted_now_ns(hosted);
    world_run_tick(hosted->world,
                   (Tick){number, with_systems ? run_systems : NULL, at_boundary, hosted, dt});
    hosted->last_tick_ns = hosted_now_ns(hosted) - start_ns;
    mutex_lock(&hosted->mutex);
    histogram_add(&hosted->tick_times, hosted->last_tick_ns);
    mutex_unlock(&hosted->mutex);
}

void hosted_tick(HostedWorld *hosted, uint64_t number, bool with_systems) {
    // A copy gets its time from the feed.
    run_tick(hosted, number, with_systems, hosted->kind == WORLD_COPY ? 0 : hosted_dt(hosted));
}

bool hosted_has_news(const HostedWorld *hosted) {
    const Events *events = world_events(hosted->world);
    return events_end(events) != events->ticked || world_written_since_tick(hosted->world);
}

void hosted_tell_news(HostedWorld *hosted) {
    if (hosted_has_news(hosted)) run_tick(hosted, wd_world_tick_count(hosted->world) + 1, false, 0);
}

static bool is_asleep(const HostedWorld *hosted) {
    if (!hosted->setup.sleeps || hosted->player_count || hosted->stream_lag) return false;
    return !hosted_has_news(hosted) && !systems_have_events(hosted) &&
           !world_ledger(hosted->world, LEDGER_INCOMING)->heap.count;
}

static uint64_t next_tick_ns(HostedWorld *hosted) {
    if (!hosted->world || hosted->kind != WORLD_OWN || hosted->rate == 0 ||
        !hosted->services->ticks_by_itself)
        return NEVER;
    if (hosted->was_asleep) restart_schedule(hosted, hosted_now_ns(hosted));
    if ((hosted->was_asleep = is_asleep(hosted))) return NEVER;
    double wait_ns = (double)(hosted->scheduled_ticks + 1) * (double)SECOND_NS / hosted->rate;
    return hosted->schedule_start_ns + (uint64_t)MIN(wait_ns, 0x1p62);
}

// False if it has to wait. Time lost to an observer is given up, and time lost to the lock made up.
static bool run_due_tick(HostedWorld *hosted, uint64_t now_ns, uint64_t late_ns) {
    bool is_held = observers_hold_tick(hosted);
    hosted->tick_was_held |= is_held;
    actor_run_urgent(&hosted->actor);
    if (is_held || is_locked_out(hosted)) return false;
    hosted_tick(hosted, wd_world_tick_count(hosted->world) + 1, true);
    hosted->scheduled_ticks++;
    if (hosted->tick_was_held || late_ns > MAX_CATCH_UP_NS) restart_schedule(hosted, now_ns);
    return true;
}

// An observer may close the world.
static uint64_t let_observers_work(HostedWorld *hosted, uint64_t now_ns) {
    uint64_t next_ns = NEVER;
    for (size_t id = 0; id < OBSERVER_COUNT; id++) {
        WorldObserver *observer = hosted->observers[id];
        if (!observer || !observer->work) continue;
        uint64_t wanted_ns = observer->work(observer, now_ns);
        next_ns = MIN(next_ns, wanted_ns);
    }
    if (hosted->lingering) return hosted->lingering->work(hosted->lingering, now_ns);
    return hosted->world ? next_ns : NEVER;
}

// What a world frees in small blocks stays with the allocator, unless that is asked for it.
static void give_memory_back(HostedWorld *hosted) {
    enum { WORTH_BYTES = 16 << 20 };
    size_t bytes =
        hosted->world ? world_counted_bytes(hosted->world) + world_history_bytes(hosted->world) : 0;
    if (hosted->peak_bytes > 2 * bytes + WORTH_BYTES) {
        memory_give_back();
        hosted->peak_bytes = 0;
    }
    hosted->peak_bytes = MAX(hosted->peak_bytes, bytes);
}

// A world that ticks slowly, or not at all, drops its unused indexes by the clock. Returns when to
// look again.
static uint64_t sweep_indexes(HostedWorld *hosted, uint64_t now_ns) {
    if (!hosted->world || !world_has_catalog(hosted->world)) return NEVER;
    if (now_ns >= hosted->sweep_ns) {
        indexes_expire(hosted->world, EXPIRE_UNSWEPT);
        hosted->sweep_ns = now_ns + SWEEP_NS;
    }
    return hosted->sweep_ns;
}

// Drops the entries of a ledger whose time by the clock has come. Returns when to look again.
static uint64_t sweep_ledger(HostedWorld *hosted, LedgerId id, uint64_t now_ns) {
    enum { MOST_AT_ONCE = 8192 };
    const Ledger *ledger = hosted->world ? world_ledger(hosted->world, id) : NULL;
    if (!ledger || !ledger->heap.count) return NEVER;
    double now = platform_wall_time(hosted->services->platform);
    for (size_t left = MOST_AT_ONCE; left && ledger_due(ledger, now); left--)
        ledger_remove(hosted->world, id, ledger_due(ledger, now)->key);
    return ledger_due(ledger, now) ? now_ns : now_ns + SWEEP_NS;
}

uint64_t hosted_work(Actor *actor) {
    HostedWorld *hosted = CONTAINER_OF(actor, HostedWorld, actor);
    uint64_t now_ns = hosted_now_ns(hosted);
    bool wakes_waiters = hosted->waiters.count && !hosted_is_held(hosted);
    if (wakes_waiters) hosted_wake_waiters(hosted);
    // Before the tick too, so that a write is on its way to the disk while that runs.
    uint64_t next_ns = let_observers_work(hosted, now_ns), due_ns = next_tick_ns(hosted);
    // Ticks that are late get as long as the requests have just had, so those cannot slow a world.
    uint64_t until_ns = now_ns + (now_ns - actor->turn_start_ns);
    for (bool may_tick = true; may_tick && due_ns <= now_ns; may_tick = now_ns < until_ns) {
        bool has_ticked = run_due_tick(hosted, now_ns, now_ns - due_ns);
        now_ns = hosted_now_ns(hosted);
        next_ns = let_observers_work(hosted, now_ns);
        due_ns = has_ticked ? next_tick_ns(hosted) : NEVER;
    }
    uint64_t sweep_ns = sweep_indexes(hosted, now_ns);
    uint64_t once_ns = sweep_ledger(hosted, LEDGER_ONCE, now_ns);
    uint64_t tokens_ns = sweep_ledger(hosted, LEDGER_TOKENS, now_ns);
    sweep_ns = MIN(sweep_ns, MIN(once_ns, tokens_ns));
    give_memory_back(hosted);
    hosted_update_status(hosted);
    // A step that was woken runs in the next turn, and the lock is kept for it until then.
    if (wakes_waiters) return now_ns;
    module_lock_pass_on(hosted->module_lock, actor);
    return MIN(MIN(next_ns, sweep_ns), due_ns);
}
