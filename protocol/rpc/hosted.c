// The hub's worlds, and when they tick.
#include <stdio.h>

#include "protocol/access/player.h"
#include "protocol/replication/publisher.h"
#include "protocol/store/persistence.h"
#include "protocol/store/recorder.h"
#include "protocol/stream/inbox.h"
#include "protocol/stream/stream.h"
#include "protocol/systems/systems.h"

// A world that falls further behind than this gives those ticks up instead of racing through them.
#define MAX_CATCH_UP_NS SECOND_NS
// How often a world that a lossless stream holds back tries again.
#define HELD_RETRY_NS (SECOND_NS / 1000)

bool world_name_valid(const char *name) {
    size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    return length >= 1 && length <= 64 && !name[length];
}

Hosted *hub_find_world(const Hub *hub, const char *name) {
    vector_each (hosted, &hub->worlds) {
        if (strcmp((*hosted)->name, name) == 0) return *hosted;
    }
    return NULL;
}

Hosted *hub_find_epoch(const Hub *hub, uint64_t epoch) {
    vector_each (hosted, &hub->worlds) {
        if ((*hosted)->epoch == epoch) return *hosted;
    }
    return NULL;
}

Hosted *hosted_create(Hub *hub, const char *name, uint64_t identity) {
    wd_world_desc desc = hub->limits.world;
    desc.identity = identity ? identity : hub->host.random(hub->host.self) | 1;
    Hosted *hosted = memory_allocate(sizeof *hosted);
    *hosted = (Hosted){
        .hub = hub, .epoch = hub->host.random(hub->host.self) | 1, .world = wd_world_create(&desc)};
    snprintf(hosted->name, sizeof hosted->name, "%s", name);
    hosted_set_rate(hosted, hub->rate);
    vector_push(&hub->worlds, hosted);
    keeper_create(hosted);
    return hosted;
}

void hosted_destroy(Hosted *hosted) {
    world_fail(hosted->world, WD_UNKNOWN_WORLD, "the world \"%s\" was dropped", hosted->name);
    while (hosted->streams.count)
        stream_end(vector_last(&hosted->streams), wd_world_error(hosted->world));
    players_revoke_world(hosted);
    channels_forget_lingering(hosted, false);
    systems_remove_all(hosted, ORIGIN_MODULE);
    keeper_destroy(hosted);
    publisher_note_drop(hosted);
    restorer_destroy(hosted->restorer);
    vector_remove(&hosted->hub->worlds, hosted);
    wd_world_destroy(hosted->world);
    vector_free(&hosted->streams);
    vector_free(&hosted->systems);
    map_free(&hosted->channels);
    map_free(&hosted->listeners);
    map_free(&hosted->full_inboxes);
    map_free(&hosted->ephemeral);
    free(hosted);
}

static void restart_schedule(Hosted *hosted, uint64_t start_ns) {
    hosted->schedule_start_ns = start_ns;
    hosted->scheduled_ticks = 0;
}

void hosted_set_rate(Hosted *hosted, double rate) {
    if (rate == hosted->rate) return;
    hosted->rate = rate;
    restart_schedule(hosted, hub_now_ns(hosted->hub));
    hosted->hub->next_tick_ns = 0;
}

double hosted_dt(const Hosted *hosted) {
    return hosted->dt > 0 ? hosted->dt : 1 / (hosted->rate > 0 ? hosted->rate : 30);
}

int64_t hosted_visit_limit(const Hosted *hosted, bool for_player) {
    size_t limit = hosted->hub->limits.visits;
    return (int64_t)(for_player ? MIN(limit, 1000000 + 4 * wd_world_entity_count(hosted->world))
                                : limit);
}

static void at_boundary(void *self) {
    Hosted *hosted = self;
    publisher_note_boundary(hosted);
    inboxes_deliver(hosted);
    streams_pass_boundary(hosted);
    inboxes_trim(hosted);
}

void hosted_follow_tick(Hosted *hosted) {
    world_run_tick(hosted->world,
                   (Tick){wd_world_tick_count(hosted->world), NULL, at_boundary, hosted});
}

static void run_systems(void *hosted) {
    systems_run(hosted);
}

bool hosted_tick(Hosted *hosted, bool with_systems) {
    uint64_t start_ns = hub_now_ns(hosted->hub);
    if (streams_hold_tick(hosted, start_ns)) return false;
    world_run_tick(hosted->world, (Tick){wd_world_tick_count(hosted->world) + 1,
                                         with_systems ? run_systems : NULL, at_boundary, hosted});
    hosted->last_tick_ns = hub_now_ns(hosted->hub) - start_ns;
    histogram_add(&hosted->tick_times, hosted->last_tick_ns);
    return true;
}

static uint64_t due_ns(const Hosted *hosted) {
    double wait_ns = (double)(hosted->scheduled_ticks + 1) * (double)SECOND_NS / hosted->rate;
    return hosted->schedule_start_ns + (uint64_t)MIN(wait_ns, 0x1p62);
}

void hub_run_due_ticks(Hub *hub, uint64_t now_ns) {
    hub->next_tick_ns = UINT64_MAX;
    vector_each (each, &hub->worlds) {
        Hosted *hosted = *each;
        if (hosted->rate == 0 || hub->follower) continue;
        uint64_t next_ns = due_ns(hosted);
        if (next_ns <= now_ns && !hosted_tick(hosted, true)) {
            hosted->schedule_start_ns += now_ns - next_ns;
            next_ns = now_ns + HELD_RETRY_NS;
        } else if (next_ns <= now_ns) {
            hosted->scheduled_ticks++;
            if (now_ns - next_ns > MAX_CATCH_UP_NS) restart_schedule(hosted, now_ns);
            next_ns = due_ns(hosted);
        }
        hub->next_tick_ns = MIN(hub->next_tick_ns, next_ns);
    }
}
