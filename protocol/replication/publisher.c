#include "protocol/replication/publisher.h"

#include "core/snapshot/transient.h"
#include "protocol/access/player.h"
#include "protocol/replication/update.h"
#include "protocol/store/recorder.h"

#define GATHER_NS (SECOND_NS / 25) // Most worlds tick sooner, and their boundary brings the writes.
#define REQUESTED_SNAPSHOT_NS (5 * SECOND_NS)
enum {
    MAX_UNCONFIRMED = 4096,
    MAX_UNCONFIRMED_BYTES = 64 << 20,
    MAX_EVENT_BYTES = 16 << 20,      // That wait for room, of one world.
    MAX_NOTES = 1 << 16,             // Of drops and players. Beyond that, a snapshot says it all.
    UPDATE_OVERHEAD_BYTES = 1 << 10, // What an update costs a new replica, besides its size.
};

// One world's standing with the feed.
typedef struct Source {
    Recorder recorder;
    size_t tombstones_sent; // Of their values, since the boundary.
    uint64_t next_event;
    Buffer events;
    size_t event_count;
    bool lost_events;
} Source;

typedef struct Unconfirmed {
    size_t bytes;
    uint64_t published_ns;
} Unconfirmed;

struct Publisher {
    Hub *hub;
    Carrier carrier;
    uint64_t id, number;
    Map sources; // By the epochs of their worlds.
    Names dropped;
    Map players; // The keys of those that were issued or revoked.
    bool starting_over, snapshot_requested, connected;
    size_t history_bytes, snapshot_bytes, log_bytes;
    VECTOR(Unconfirmed) unconfirmed;
    size_t unconfirmed_bytes;
    uint64_t flushed_ns, snapshot_ns;
};

Publisher *publisher_create(Hub *hub, Carrier carrier, uint64_t id, size_t history_bytes) {
    Publisher *self = memory_allocate(sizeof *self);
    *self = (Publisher){hub, carrier, id, .starting_over = true, .history_bytes = history_bytes};
    return self;
}

static void destroy_source(Source *source) {
    recorder_free(&source->recorder);
    buffer_free(&source->events);
    free(source);
}

void publisher_destroy(Publisher *self) {
    map_each (entry, &self->sources) destroy_source(entry->pointer);
    map_free(&self->sources);
    map_free(&self->players);
    names_free(&self->dropped);
    vector_free(&self->unconfirmed);
    free(self);
}

// The world forgets its events after a tick, so they are taken at each boundary, room or not.
static Source *gather(Publisher *self, const Hosted *hosted) {
    MapEntry *entry = map_ensure(&self->sources, hosted->epoch);
    Source *source = entry->pointer;
    if (!source) {
        source = entry->pointer = memory_zeroed(1, sizeof *source);
        recorder_init(&source->recorder, hosted, FOR_REPLICAS);
    }
    const wd_event *event = NULL;
    while ((event = events_next(world_events(hosted->world), &source->next_event))) {
        if (source->events.size > MAX_EVENT_BYTES && !publisher_has_room(self)) {
            source->lost_events = true;
            source->events.size = source->event_count = 0;
        }
        event_write(&source->events, event);
        source->event_count++;
    }
    return source;
}

static bool world_has_news(const Publisher *self, const Hosted *hosted) {
    const Source *source = map_get_pointer(&self->sources, hosted->epoch);
    return !source || recorder_is_behind(&source->recorder) || source->event_count ||
           source->next_event < events_end(world_events(hosted->world));
}

static bool has_news(const Publisher *self) {
    vector_each (hosted, &self->hub->worlds) {
        if (world_has_news(self, *hosted)) return true;
    }
    return self->starting_over || self->dropped.count || self->players.count;
}

static void put_world(Buffer *out, const Hosted *hosted, Source *source, bool snapshot) {
    put_text(out, hosted->name);
    put_u64(out, 0);
    size_t start = out->size;
    recorder_write(&source->recorder, out, (ChangesetOptions){.snapshot = snapshot});
    memcpy(out->bytes + start - sizeof(uint64_t), &(uint64_t){out->size - start}, sizeof(uint64_t));
    tombstones_write(out, hosted->world, &source->tombstones_sent);
    put_u32(out, source->lost_events);
    put_u32(out, source->event_count);
    buffer_append(out, source->events.bytes, source->events.size);
    buffer_reset(&source->events, 1 << 20);
    source->event_count = 0;
    source->lost_events = false;
}

static void put_players(Buffer *out, const Hub *hub, const Map *keys) {
    put_u32(out, keys->count);
    map_each (entry, keys) {
        const Player *player = map_get_pointer(&hub->players, entry->key);
        put_u64(out, entry->key);
        put_u32(out, player != NULL);
        if (player) player_write(out, player);
    }
}

// Of every world that has news, or `only` of one. Players wait for the former, since their worlds
// must be there before them.
static void publish(Publisher *self, const Hosted *only, bool snapshot) {
    Hub *hub = self->hub;
    Buffer out = {0};
    buffer_append(&out, &(UpdateHead){FEED_VERSION, snapshot, self->id, self->number},
                  sizeof(UpdateHead));
    put_names(&out, &self->dropped);
    names_free(&self->dropped);
    size_t list = open_list(&out), count = 0;
    vector_each (hosted, &hub->worlds) {
        if (only ? *hosted != only : !snapshot && !world_has_news(self, *hosted)) continue;
        put_world(&out, *hosted, gather(self, *hosted), snapshot);
        count++;
    }
    close_list(&out, list, count);
    put_players(&out, hub, only ? &(Map){0} : snapshot ? &hub->players : &self->players);
    if (!only) map_free(&self->players);

    uint64_t now_ns = hub_now_ns(hub);
    self->log_bytes += out.size + UPDATE_OVERHEAD_BYTES;
    if (snapshot) {
        self->starting_over = self->snapshot_requested = false;
        self->snapshot_bytes = out.size;
        self->snapshot_ns = now_ns;
        self->log_bytes = 0;
    }
    vector_push(&self->unconfirmed, (Unconfirmed){out.size, now_ns});
    self->unconfirmed_bytes += out.size;
    self->carrier.publish(self->carrier.self, out, snapshot);
}

bool publisher_has_room(const Publisher *self) {
    return self->unconfirmed.count < MAX_UNCONFIRMED &&
           self->unconfirmed_bytes < MAX_UNCONFIRMED_BYTES;
}

uint64_t publisher_horizon(const Publisher *self) {
    return self->number + has_news(self);
}

uint64_t publisher_flush(Publisher *self) {
    self->flushed_ns = hub_now_ns(self->hub);
    if (!has_news(self)) return self->number;
    self->number++;
    publish(self, NULL, self->starting_over);
    return self->number;
}

static bool wants_snapshot(const Publisher *self, uint64_t now_ns) {
    return self->log_bytes > MAX(self->history_bytes, 4 * self->snapshot_bytes) ||
           (self->snapshot_requested && now_ns - self->snapshot_ns >= REQUESTED_SNAPSHOT_NS);
}

uint64_t publisher_work(Publisher *self, uint64_t now_ns) {
    if (!publisher_has_room(self)) return UINT64_MAX; // A confirmation brings the next turn.
    if (self->starting_over || wants_snapshot(self, now_ns)) publisher_flush(self);
    if (wants_snapshot(self, now_ns)) publish(self, NULL, true);
    if (!has_news(self)) return UINT64_MAX;
    if (now_ns < self->flushed_ns + GATHER_NS) return self->flushed_ns + GATHER_NS;
    publisher_flush(self);
    return UINT64_MAX;
}

void publisher_note_boundary(Hosted *hosted) {
    Publisher *self = hosted->hub->publisher;
    if (!self) return;
    Source *source = gather(self, hosted);
    if (!self->starting_over && publisher_has_room(self)) {
        self->number++;
        publish(self, hosted, false);
    }
    source->tombstones_sent = 0;
    if (!has_news(self)) self->flushed_ns = hub_now_ns(self->hub);
}

static void bound_notes(Publisher *self) {
    if (self->dropped.count + self->players.count <= MAX_NOTES) return;
    names_free(&self->dropped);
    map_free(&self->players);
    self->starting_over = true;
}

void publisher_note_drop(Hosted *hosted) {
    Publisher *self = hosted->hub->publisher;
    Source *source = self ? map_get_pointer(&self->sources, hosted->epoch) : NULL;
    if (!source) return;
    destroy_source(source);
    map_remove(&self->sources, hosted->epoch);
    vector_push(&self->dropped, memory_duplicate_text(hosted->name));
    bound_notes(self);
}

void publisher_note_player(const Player *player) {
    Publisher *self = player->hosted->hub->publisher;
    if (!self) return;
    map_ensure(&self->players, player_key(player));
    if (player->grant.sees.scope)
        scope_want_tombstones(player->grant.sees.scope, player->hosted->world);
    bound_notes(self);
}

void publisher_request_snapshot(Hub *hub) {
    hub->publisher->snapshot_requested = true;
}

void publisher_start_over(Hub *hub) {
    hub->publisher->starting_over = true;
}

void publisher_confirm(Hub *hub) {
    Publisher *self = hub->publisher;
    self->unconfirmed_bytes -= self->unconfirmed.items[0].bytes;
    vector_erase(&self->unconfirmed, 0, 1);
}

void publisher_set_connected(Hub *hub, bool connected) {
    hub->publisher->connected = connected;
}

ReplicationStatus publisher_status(const Publisher *self) {
    uint64_t now_ns = hub_now_ns(self->hub);
    uint64_t since_ns = self->unconfirmed.count ? self->unconfirmed.items[0].published_ns : now_ns;
    return (ReplicationStatus){"writer", true, self->connected, (double)(now_ns - since_ns) / 1e6};
}
