#include "protocol/stream/feed.h"

#include "protocol/stream/inbox.h"

#define LINGER_NS (60 * SECOND_NS)
enum { MAX_LINGERING = 16384 };

static void write_feed_key(Buffer *key, const wd_query *query, const FeedOptions *options) {
    int64_t numbers[] = {(int64_t)options->every,
                         options->decimals,
                         options->columns,
                         options->for_player,
                         options->inbox ? (int64_t)options->inbox->serial : 0,
                         (int64_t)options->resources.count};
    buffer_append(key, numbers, sizeof numbers);
    vector_each (resource, &options->resources) {
        buffer_append(key, &resource->component, sizeof resource->component);
    }
    if (query) query_write_key(query, key);
}

static Feed *find(const Hosted *hosted, uint64_t hash, const Buffer *key) {
    for (MapEntry *entry = map_find(&hosted->feeds, hash); entry;
         entry = map_next(&hosted->feeds, entry)) {
        Feed *feed = entry->pointer;
        if (feed->key.size == key->size && memcmp(feed->key.bytes, key->bytes, key->size) == 0) {
            return feed;
        }
    }
    return NULL;
}

Feed *feed_acquire(Hosted *hosted, const wd_query *query, const FeedOptions *options) {
    Buffer key = {0};
    write_feed_key(&key, query, options);
    uint64_t hash = hash_bytes(hosted->epoch, key.bytes, key.size);
    Feed *feed = find(hosted, hash, &key);
    if (feed) {
        buffer_free(&key);
        if (!feed->stream_count++) vector_remove(&hosted->hub->lingering, feed);
        return feed;
    }
    feed = memory_allocate(sizeof *feed);
    *feed = (Feed){hosted, key, hash, .options = *options, .stream_count = 1};
    vector_detach(&feed->options.resources);
    vector_each (resource, &feed->options.resources) schema_retain(resource->schema);
    if (options->inbox) options->inbox->references++;
    if (query) {
        feed->query = query_copy(query);
        feed->view = view_create(feed->query);
    }
    map_add(&hosted->feeds, hash, 0)->pointer = feed;
    return feed;
}

static void destroy(Feed *feed) {
    map_remove_pair(&feed->hosted->feeds, feed->hash, (uintptr_t)feed);
    feed->hosted->hub->view_bytes -= feed->view_bytes;
    if (feed->view) view_destroy(feed->view);
    wd_query_destroy(feed->query);
    vector_each (resource, &feed->options.resources) schema_release(resource->schema);
    vector_free(&feed->options.resources);
    inbox_release(feed->options.inbox);
    buffer_free(&feed->key);
    free(feed);
}

static void expire_oldest(Hub *hub) {
    destroy(hub->lingering.items[0]);
    vector_erase(&hub->lingering, 0, 1);
}

void feed_release(Feed *feed, bool linger) {
    if (!feed || --feed->stream_count) return;
    if (!linger || !(feed->options.inbox || (feed->query && query_tests_rows(feed->query)))) {
        destroy(feed);
        return;
    }
    Hub *hub = feed->hosted->hub;
    feed->expires_ns = hub_now_ns(hub) + LINGER_NS;
    vector_push(&hub->lingering, feed);
    if (hub->lingering.count > MAX_LINGERING) expire_oldest(hub);
}

void feeds_expire(Hub *hub, uint64_t now_ns) {
    while (hub->lingering.count && hub->lingering.items[0]->expires_ns <= now_ns) {
        expire_oldest(hub);
    }
}

void feeds_forget_lingering(Hosted *hosted, bool only_stale) {
    Hub *hub = hosted->hub;
    size_t kept = 0;
    vector_each (feed, &hub->lingering) {
        if ((*feed)->hosted == hosted && (!only_stale || feed_stale_component(*feed))) {
            destroy(*feed);
        } else {
            hub->lingering.items[kept++] = *feed;
        }
    }
    hub->lingering.count = kept;
}

const char *feed_stale_component(const Feed *feed) {
    vector_each (resource, &feed->options.resources) {
        if (world_schema(feed->hosted->world, resource->component) != resource->schema) {
            return resource->schema->name;
        }
    }
    return feed->query ? query_stale_component(feed->query) : NULL;
}

wd_status feed_refresh(Feed *feed, Cursor *now) {
    Hub *hub = feed->hosted->hub;
    wd_world *world = feed->hosted->world;
    if (feed->options.inbox) inboxes_deliver(feed->hosted);
    *now = (Cursor){history_cursor(&world->history),
                    feed->options.inbox ? feed->options.inbox->heard : 0};
    if (!feed->view) return WD_OK;
    wd_status status = view_refresh(feed->view);
    hub->view_bytes -= feed->view_bytes;
    size_t before = feed->view_bytes;
    feed->view_bytes = view_bytes(feed->view);
    hub->view_bytes += feed->view_bytes;
    while (hub->view_bytes > hub->limits.unsent_bytes && hub->lingering.count) expire_oldest(hub);
    if (hub->view_bytes <= hub->limits.unsent_bytes || feed->view_bytes <= before) return status;
    return world_fail(world, WD_LIMIT_EXCEEDED,
                      "the members of streamed queries would take over %zu bytes",
                      hub->limits.unsent_bytes);
}

bool feed_reaches(const Feed *feed, Stamp cursor) {
    const wd_world *world = feed->hosted->world;
    vector_each (resource, &feed->options.resources) {
        if (cursor < world->components.items[resource->component].defined) return false;
    }
    return feed->view ? view_reaches(feed->view, cursor) : cursor && cursor <= world->history.now;
}
