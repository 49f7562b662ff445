// The world's time, timers and ttls. A timer's entry holds its event's name and then its data, each
// with a zero byte after it. A ttl's holds nothing.
#include <math.h>
#include <worldd/timer.h>

#include "core/storage/world.h"

#define TOLERANCE_SECONDS 1e-6

// Timers leave half of a tick's events to others.
enum { MAX_FIRED = MAX_TICK_EVENTS / 2, MAX_FIRED_BYTES = MAX_TICK_EVENT_BYTES / 2 };

double wd_world_time(const wd_world *world) {
    return world->clock.time;
}

wd_status timer_check_delay(wd_world *world, double seconds) {
    if (seconds >= 0 && isfinite(seconds)) return WD_OK;
    return world_fail(world, WD_INVALID_PARAMS, "a delay is a number of seconds, from 0 up");
}

wd_timer wd_timer_start(wd_world *world, double seconds, const char *name, const char *data) {
    if (timer_check_delay(world, seconds) || event_check_name(world, name)) return 0;
    size_t most = MIN(world->limits.max_text_bytes, MAX_FIRED_BYTES / 2);
    if (data && strlen(data) > most) {
        world_fail(world, WD_LIMIT_EXCEEDED, "a timer's data is at most %zu bytes", most);
        return 0;
    }
    Buffer event = {0};
    buffer_format(&event, "%s%c%s%c", name, '\0', data ? data : "null", '\0');
    LedgerEntry head = {world->clock.last_serial + 1, 0, world->clock.time + seconds,
                        (uint32_t)event.size};
    wd_status status = ledger_try_put(world, LEDGER_TIMERS, &head, event.bytes);
    buffer_free(&event);
    // A rollback does not take the id back, since whoever has it may yet cancel it.
    return status == WD_OK ? ++world->clock.last_serial : 0;
}

bool wd_timer_cancel(wd_world *world, wd_timer timer) {
    return ledger_remove(world, LEDGER_TIMERS, timer);
}

wd_status wd_entity_set_ttl(wd_world *world, wd_entity entity, double seconds) {
    if (!world_find(world, entity)) return world_fail_missing(world, entity);
    TRY(timer_check_delay(world, seconds));
    LedgerEntry head = {entity, .due = world->clock.time + seconds};
    return ledger_try_put(world, LEDGER_TTLS, &head, NULL);
}

wd_status wd_entity_clear_ttl(wd_world *world, wd_entity entity) {
    if (!world_find(world, entity)) return world_fail_missing(world, entity);
    ledger_remove(world, LEDGER_TTLS, entity);
    return WD_OK;
}

bool timer_is_sound(const LedgerEntry *timer) {
    return timer->size && !timer->bytes[timer->size - 1] && strlen(timer->bytes) + 1 < timer->size;
}

// If the world has no table left for that, they are tried again in the next tick.
static void despawn_due(wd_world *world, double time) {
    const Ledger *ttls = &world->ledgers[LEDGER_TTLS];
    if (!ledger_due(ttls, time)) return;
    Entities due = {0};
    Savepoint savepoint = journal_begin(world);
    for (const LedgerEntry *ttl = NULL; (ttl = ledger_due(ttls, time));) {
        vector_push(&due, ttl->key);
        ledger_remove(world, LEDGER_TTLS, ttl->key);
    }
    journal_end(world, savepoint, entities_despawn(world, due.items, due.count));
    vector_free(&due);
}

static void fire_due(wd_world *world, double time) {
    const LedgerEntry *timer = NULL;
    for (size_t count = 0, bytes = 0; (timer = ledger_due(&world->ledgers[LEDGER_TIMERS], time));) {
        bytes += sizeof(wd_event) + timer->size;
        wd_event event = {timer->bytes, timer->bytes + strlen(timer->bytes) + 1};
        if (++count > MAX_FIRED || bytes > MAX_FIRED_BYTES ||
            wd_event_emit(world, &event) == WD_LIMIT_EXCEEDED)
            return;
        ledger_remove(world, LEDGER_TIMERS, timer->key);
    }
}

void timers_advance(wd_world *world, double delta_seconds) {
    WorldClock *clock = &world->clock;
    if (delta_seconds > 0 && isfinite(clock->time + delta_seconds)) {
        // Kahan's sum, or an old world's rounding errors would outgrow the tolerance.
        double step = delta_seconds - clock->excess, time = clock->time + step;
        clock->excess = (time - clock->time) - step;
        clock->time = time;
    }
    despawn_due(world, clock->time + TOLERANCE_SECONDS);
    fire_due(world, clock->time + TOLERANCE_SECONDS);
}
