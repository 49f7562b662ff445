#include "protocol/replication/follower.h"

#include "core/snapshot/transient.h"
#include "protocol/access/player.h"
#include "protocol/codec/definition.h"
#include "protocol/replication/update.h"
#include "protocol/store/recorder.h"
#include "protocol/stream/inbox.h"
#include "protocol/stream/stream.h"

// One update being applied.
typedef struct Update {
    Hub *hub;
    Reader in;
    bool is_snapshot;
    uint64_t age_ns;
    Arena arena;
    Map worlds, players; // The epochs and keys of those that it names.
} Update;

// For a world that ended with its writer's run. Its subscribers are cut off, as they would have
// been at the writer, so that they come back and subscribe again.
static void abandon(Hosted *hosted) {
    vector_each (stream, &hosted->streams) {
        const Link *link = &(*stream)->session->link;
        link->close(link->self, "its world was replaced");
    }
    hosted_destroy(hosted);
}

static void read_events(Update *update, Hosted *hosted) {
    Reader *in = &update->in;
    if (take_u32(in) || update->is_snapshot) inboxes_lose(hosted);
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        if (!event_read(in, hosted->world)) inboxes_lose(hosted);
    }
}

// NULL if the record fits no world.
static Hosted *world_for(Update *update, const char *name, const ChangesetHead *head) {
    Hosted *hosted = hub_find_world(update->hub, name);
    if (hosted && world_limits(hosted->world)->identity == head->identity) return hosted;
    if (!(head->flags & CHANGESET_IS_SNAPSHOT) || !world_name_valid(name)) return NULL;
    if (hosted) abandon(hosted);
    hosted = hosted_create(update->hub, name, head->identity);

    hosted->restorer = restorer_create(hosted->world, &JSON_DEFINITIONS);
    return hosted;
}

static void read_world(Update *update) {
    Reader *in = &update->in;
    const char *name = take_text(in, &update->arena);
    size_t size = take_u64(in);
    const char *record = take(in, size);
    ChangesetHead head;
    Hosted *hosted = record && changeset_peek_head(reader_of(record, size), &head)
                         ? world_for(update, name, &head)
                         : NULL;
    if (!require(in, hosted) || !hosted) return;
    wd_world *world = hosted->world;
    bool whole = head.flags & CHANGESET_IS_SNAPSHOT,
         ticked = head.tick != wd_world_tick_count(world);
    bool applied = recording_apply(hosted, hosted->restorer, record, size) &&
                   (!whole || restorer_check(hosted->restorer));
    if (!require(in, applied)) {
        abandon(hosted); // It is half applied.
        return;
    }
    map_ensure(&update->worlds, hosted->epoch);
    if (whole) streams_end_stale(hosted);
    tombstones_read(in, world);
    read_events(update, hosted);
    if (!whole && !ticked) return;
    hosted_follow_tick(hosted);
}

static void read_player(Update *update) {
    Hub *hub = update->hub;
    uint64_t key = take_u64(&update->in);
    if (!require(&update->in, key)) return;
    if (take_u32(&update->in)) {
        player_read(hub, &update->in, &update->arena, update->age_ns);
        map_ensure(&update->players, key);
    } else if (map_find(&hub->players, key)) {
        player_revoke(map_get_pointer(&hub->players, key));
    }
}

static void forget_the_rest(const Update *update) {
    Hub *hub = update->hub;
    for (size_t index = hub->worlds.count; index--;) {
        Hosted *hosted = hub->worlds.items[index];
        if (!map_find(&update->worlds, hosted->epoch)) abandon(hosted);
    }
    VECTOR(Player *) gone = {0};
    map_each (entry, &hub->players) {
        if (!map_find(&update->players, entry->key)) vector_push(&gone, entry->pointer);
    }
    vector_each (player, &gone) player_revoke(*player);
    vector_free(&gone);
}

static bool apply(Hub *hub, Reader reader, bool is_snapshot, uint64_t age_ns) {
    Update update = {hub, reader, is_snapshot, age_ns};
    Reader *in = &update.in;
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        Hosted *dropped = hub_find_world(hub, take_text(in, &update.arena));
        if (dropped) hosted_destroy(dropped);
    }
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) read_world(&update);
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) read_player(&update);
    if (require(in, in->at == in->end) && is_snapshot) forget_the_rest(&update);
    arena_free(&update.arena);
    map_free(&update.worlds);
    map_free(&update.players);
    return !in->damaged;
}

static bool is_held(const Hub *hub) {
    bool held = false;
    vector_each (hosted, &hub->worlds) {
        if ((*hosted)->lossless_count) held |= streams_hold_tick(*hosted, hub_now_ns(hub));
    }
    return held;
}

static void lose_track(Hub *hub, const char *reason) {
    if (!hub->follower->lost) hub_warn(hub, "%s; waiting for a snapshot", reason);
    hub->follower->lost = true;
}

bool follower_apply(Hub *hub, const void *bytes, size_t size, uint64_t age_ns) {
    Follower *self = hub->follower;
    Reader in = reader_of(bytes, size);
    UpdateHead head;
    take_into(&in, &head, sizeof head);
    if (head.version != FEED_VERSION) {
        if (head.version != self->refused_version) {
            hub_warn(hub,
                     "the feed has version %u, and this worldd reads %d; run the writer's release",
                     head.version, FEED_VERSION);
        }
        self->refused_version = head.version;
        return true;
    }
    if (follower_has(self, head.writer, head.number) && !self->lost) return true;
    if (!head.is_snapshot && (self->lost || !follower_has(self, head.writer, head.number - 1))) {
        lose_track(hub, "the feed has a gap");
        return true;
    }
    if (is_held(hub)) return false;
    if (apply(hub, in, head.is_snapshot, age_ns)) {
        *self = (Follower){head.writer, head.number, .at_end = self->at_end};
    } else {
        lose_track(hub, "an update in the feed is damaged");
    }
    return true;
}

void follower_note_end(Hub *hub) {
    hub->follower->at_end = true;
}
