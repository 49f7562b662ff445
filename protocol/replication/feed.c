#include "protocol/replication/feed.h"

#include "core/snapshot/transient.h"
#include "protocol/store/recorder.h"
#include "protocol/world/player_inputs.h"

#define GATHER_NS (SECOND_NS / 25) // Most worlds tick sooner, and their boundary brings the writes.

#define FOLLOWED_NS (5 * SECOND_NS)

enum { MAX_EVENT_BYTES = 16 << 20 }; // That wait for room.

typedef struct WorldFeed {
    Publisher *publisher;
    HostedWorld *hosted;
    FeedMember member;
    Recorder recorder;
    size_t tombstone_position;
    uint64_t next_event;
    Buffer events; // For the next section.
    size_t event_count;
    bool lost_events;
    TokenKeys issued;        // Likewise.
    Confirmation *published; // Of the next section; NULL unless a reply waits for that.
    uint64_t cut_ns, tick;   // Of the last.
    uint64_t ticket, end_ns; // In a direct feed; otherwise zero and NEVER.
} WorldFeed;

typedef struct WorldFeeds {
    WorldObserver observer;
    VECTOR(WorldFeed *) list;
} WorldFeeds;

// For a world that is in none, an empty list.
static WorldFeeds *feeds_of(const HostedWorld *hosted) {
    static WorldFeeds none;
    return hosted->observers[OBSERVER_FEED] ? OBSERVER_OF(hosted, OBSERVER_FEED, WorldFeeds)
                                            : &none;
}

static WorldFeed *find_feed(const HostedWorld *hosted, const Publisher *publisher) {
    vector_each (feed, &feeds_of(hosted)->list) {
        if ((*feed)->publisher == publisher) return *feed;
    }
    return NULL;
}

// The world forgets its events after a tick, so they are taken at each boundary, room or not.
static void gather_events(WorldFeed *feed) {
    const wd_event *event = NULL;
    while ((event = events_next(world_events(feed->hosted->world), &feed->next_event))) {
        if (feed->events.size > MAX_EVENT_BYTES && !publisher_has_room(feed->publisher)) {
            feed->lost_events = true;
            feed->events.size = feed->event_count = 0;
        }
        event_write(&feed->events, event);
        feed->event_count++;
    }
}

static bool is_behind(const WorldFeed *feed) {
    return !feed->cut_ns || recorder_is_behind(&feed->recorder) || feed->event_count ||
           feed->issued.count || feed->next_event < events_end(world_events(feed->hosted->world));
}

static Buffer write_section(WorldFeed *feed, bool snapshot) {
    Buffer out = {0};
    put_text(&out, feed->hosted->name);
    put_u64(&out, 0);
    size_t start = out.size;
    recorder_write(&feed->recorder, &out, (ChangesetOptions){.snapshot = snapshot});
    memcpy(out.bytes + start - sizeof(uint64_t), &(uint64_t){out.size - start}, sizeof(uint64_t));
    tombstones_write(&out, feed->hosted->world, &feed->tombstone_position);

    gather_events(feed);
    put_u32(&out, feed->lost_events);
    put_u32(&out, feed->event_count);
    buffer_append(&out, feed->events.bytes, feed->events.size);
    buffer_reset(&feed->events, 64 << 10);
    feed->event_count = 0;
    feed->lost_events = false;
    put_u32(&out, feed->hosted->player_count);
    player_inputs_write_applied(feed->hosted, snapshot ? 0 : feed->tick, &out);
    feed->tick = wd_world_tick_count(feed->hosted->world);
    out.bytes = memory_resize(out.bytes, out.capacity = out.size); // It may wait for long.
    return out;
}

static void confirm(WorldFeed *feed) {
    if (feed->published) confirmation_settle(feed->published, NULL);
    confirmation_release(feed->published);
    feed->published = NULL;
}

static void publish(WorldFeed *feed) {
    if (is_behind(feed)) {
        Buffer section = write_section(feed, false);
        feed->ticket && !feed->cut_ns
            ? publisher_add_first(feed->publisher, &feed->member, section)
            : publisher_add_update(feed->publisher, &feed->member, section, &feed->issued);
        vector_free(&feed->issued);
        feed->cut_ns = hosted_now_ns(feed->hosted);
    }
    confirm(feed);
}

static void at_boundary(WorldObserver *observer) {
    vector_each (each, &CONTAINER_OF(observer, WorldFeeds, observer)->list) {
        WorldFeed *feed = *each;
        publisher_has_room(feed->publisher) ? publish(feed) : gather_events(feed);
        feed->tombstone_position = 0;
    }
}

static uint64_t work_on(WorldFeed *feed, uint64_t now_ns) {
    if (publisher_wants_snapshot_of(feed->publisher, &feed->member)) {
        // Replicas that are up to date pass over the snapshot, so it must hold nothing new.
        publish(feed);
        publisher_add_snapshot(feed->publisher, &feed->member, write_section(feed, true));
    }
    if (!publisher_has_room(feed->publisher)) return feed->end_ns;
    uint64_t due_ns = feed->published || feed->issued.count ? 0 : feed->cut_ns + GATHER_NS;
    if (now_ns < due_ns) return is_behind(feed) ? due_ns : feed->end_ns;
    publish(feed);
    return feed->end_ns;
}

static void destroy_feed(WorldFeed *feed, bool was_dropped) {
    publisher_remove_member(feed->publisher, &feed->member, was_dropped);
    publisher_release(feed->publisher);
    confirm(feed);
    recorder_free(&feed->recorder);
    buffer_free(&feed->events);
    vector_free(&feed->issued);
    free(feed);
}

static void remove_feed(WorldFeed *feed) {
    vector_remove(&feeds_of(feed->hosted)->list, feed);
    destroy_feed(feed, false);
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    WorldFeeds *feeds = CONTAINER_OF(observer, WorldFeeds, observer);
    uint64_t next_ns = NEVER;
    for (size_t place = feeds->list.count; place--;) {
        WorldFeed *feed = feeds->list.items[place];
        // After a long turn, word that it is still wanted may be queued.
        if (feed->end_ns <= now_ns && !feed->hosted->actor.has_urgent_tasks) {
            remove_feed(feed);
        } else {
            uint64_t due_ns = work_on(feed, now_ns);
            next_ns = MIN(next_ns, due_ns);
        }
    }
    return next_ns;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    WorldFeeds *feeds = CONTAINER_OF(observer, WorldFeeds, observer);
    vector_each (feed, &feeds->list) destroy_feed(*feed, reason == WORLD_DROPPED);
    vector_free(&feeds->list);
    free(feeds);
}

void feed_attach(HostedWorld *hosted, Publisher *publisher) {
    if (!hosted->observers[OBSERVER_FEED]) {
        hosted->observers[OBSERVER_FEED] =
            memory_duplicate(&(WorldFeeds){{NULL, at_boundary, work, destroy}}, sizeof(WorldFeeds));
    }
    WorldFeed *feed = memory_allocate(sizeof *feed);
    *feed = (WorldFeed){publisher_retain(publisher), hosted, {hosted->name}, .end_ns = NEVER};
    recorder_init(&feed->recorder, hosted, FOR_REPLICAS);
    publisher_add_member(publisher, &feed->member);
    vector_push(&feeds_of(hosted)->list, feed);
}

void feed_follow(HostedWorld *hosted, Publisher *publisher, uint64_t ticket) {
    if (!hosted->term || !ticket) return;
    WorldFeed *feed = find_feed(hosted, publisher);
    if (feed && feed->ticket > ticket) return;
    if (!feed || feed->ticket != ticket) {
        if (feed) remove_feed(feed);
        feed_attach(hosted, publisher);
        feed = find_feed(hosted, publisher);
        feed->ticket = ticket;
        feed->next_event = world_events(hosted->world)->ticked;
    }
    feed->end_ns = hosted_now_ns(hosted) + FOLLOWED_NS;
}

typedef struct Following {
    Task task;
    HostedWorld *hosted;
    Publisher *publisher;
    uint64_t ticket;
} Following;

static void run_following(Task *task) {
    Following *following = CONTAINER_OF(task, Following, task);
    feed_follow(following->hosted, following->publisher, following->ticket);
    publisher_release(following->publisher);
    free(following);
}

void feed_post_follow(Worlds *worlds, Publisher *publisher, const WorldAddress *address) {
    HostedWorld *hosted = worlds_find(worlds, address->name);
    if (!hosted) return;
    Following following = {{run_following}, hosted, publisher_retain(publisher), address->ticket};
    actor_post_urgent(&hosted->actor, memory_duplicate(&following, sizeof following));
    hosted_release(hosted);
}

static void note_revoked(HostedWorld *hosted, const void *end) {
    vector_each (feed, &feeds_of(hosted)->list)
        publisher_note_revoked((*feed)->publisher, *(const TokenEnd *)end);
}

void feed_note_revoked(Worlds *worlds, const Token *token) {
    HostedWorld *hosted = token->is_copy ? NULL : worlds_find(worlds, token_world(token));
    TokenEnd end = token_end_of(token);
    if (!hosted) return;
    // In its turn, this comes before the reply of the call that did it.
    actor_is_current(&hosted->actor)
        ? note_revoked(hosted, &end)
        : worlds_post(worlds, hosted->name, note_revoked, &end, sizeof end);
    hosted_release(hosted);
}

void feed_note_issued(HostedWorld *hosted, const Token *token) {
    vector_each (each, &feeds_of(hosted)->list) {
        WorldFeed *feed = *each;
        vector_push(&feed->issued, token_key(token));
        publisher_has_room(feed->publisher) ? publish(feed)
                                            : publisher_note_issued(feed->publisher, &feed->member);
    }
}

Confirmation *feed_await(HostedWorld *hosted, const Publisher *publisher) {
    WorldFeed *feed = find_feed(hosted, publisher);
    if (!feed) return NULL;
    if (!feed->published) feed->published = confirmation_create();
    return confirmation_retain(feed->published);
}

void feed_flush_last(HostedWorld *hosted) {
    vector_each (feed, &feeds_of(hosted)->list) {
        // One that is made while there is no room adds nothing, so what waits stays bounded. But a
        // node counts on an answer's coming after the snapshot that its call asked for.
        if ((*feed)->cut_ns || ((*feed)->ticket && (*feed)->published)) publish(*feed);
    }
}

void feed_flush(HostedWorld *hosted) {
    vector_each (feed, &feeds_of(hosted)->list) {
        if (publisher_has_room((*feed)->publisher)) publish(*feed);
    }
}
