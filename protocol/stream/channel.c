#include "protocol/stream/channel.h"

#include "protocol/stream/inbox.h"

enum { MAX_LINGERING = 16384 };

static void write_channel_key(Buffer *key, const wd_query *query, const ChannelOptions *options) {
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

static Channel *find(const Hosted *hosted, uint64_t hash, const Buffer *key) {
    for (MapEntry *entry = map_find(&hosted->channels, hash); entry;
         entry = map_next(&hosted->channels, entry)) {
        Channel *channel = entry->pointer;
        if (channel->key.size == key->size &&
            memcmp(channel->key.bytes, key->bytes, key->size) == 0) {
            return channel;
        }
    }
    return NULL;
}

Channel *channel_acquire(Hosted *hosted, const wd_query *query, const ChannelOptions *options) {
    Buffer key = {0};
    write_channel_key(&key, query, options);
    uint64_t hash = hash_bytes(hosted->epoch, key.bytes, key.size);
    Channel *channel = find(hosted, hash, &key);
    if (channel) {
        buffer_free(&key);
        if (!channel->stream_count++) vector_remove(&hosted->hub->lingering, channel);
        return channel;
    }
    channel = memory_allocate(sizeof *channel);
    *channel = (Channel){hosted, key, hash, .options = *options, .stream_count = 1};
    vector_detach(&channel->options.resources);
    vector_each (resource, &channel->options.resources) schema_retain(resource->schema);
    if (options->inbox) options->inbox->references++;
    if (query) {
        channel->query = query_copy(query);
        channel->view = view_create(channel->query);
    }
    map_add(&hosted->channels, hash, 0)->pointer = channel;
    return channel;
}

static void destroy(Channel *channel) {
    map_remove_pair(&channel->hosted->channels, channel->hash, (uintptr_t)channel);
    channel->hosted->hub->view_bytes -= channel->view_bytes;
    if (channel->view) view_destroy(channel->view);
    wd_query_destroy(channel->query);
    vector_each (resource, &channel->options.resources) schema_release(resource->schema);
    vector_free(&channel->options.resources);
    inbox_release(channel->options.inbox);
    buffer_free(&channel->key);
    free(channel);
}

static void expire_oldest(Hub *hub) {
    destroy(hub->lingering.items[0]);
    vector_erase(&hub->lingering, 0, 1);
}

void channel_release(Channel *channel, bool linger) {
    if (!channel || --channel->stream_count) return;
    if (!linger ||
        !(channel->options.inbox || (channel->query && query_tests_rows(channel->query)))) {
        destroy(channel);
        return;
    }
    Hub *hub = channel->hosted->hub;
    channel->expires_ns = hub_now_ns(hub) + LINGER_NS;
    vector_push(&hub->lingering, channel);
    if (hub->lingering.count > MAX_LINGERING) expire_oldest(hub);
}

void channels_expire(Hub *hub, uint64_t now_ns) {
    while (hub->lingering.count && hub->lingering.items[0]->expires_ns <= now_ns) {
        expire_oldest(hub);
    }
}

void channels_forget_lingering(Hosted *hosted, bool only_stale) {
    Hub *hub = hosted->hub;
    size_t kept = 0;
    vector_each (channel, &hub->lingering) {
        if ((*channel)->hosted == hosted && (!only_stale || channel_stale_component(*channel))) {
            destroy(*channel);
        } else {
            hub->lingering.items[kept++] = *channel;
        }
    }
    hub->lingering.count = kept;
}

const char *channel_stale_component(const Channel *channel) {
    vector_each (resource, &channel->options.resources) {
        if (world_schema(channel->hosted->world, resource->component) != resource->schema) {
            return resource->schema->name;
        }
    }
    return channel->query ? query_stale_component(channel->query) : NULL;
}

wd_status channel_refresh(Channel *channel, Budget *budget, Cursor *now) {
    Hub *hub = channel->hosted->hub;
    wd_world *world = channel->hosted->world;
    if (channel->options.inbox) inboxes_deliver(channel->hosted);
    *now =
        (Cursor){world_cursor(world), channel->options.inbox ? channel->options.inbox->heard : 0};
    if (!channel->view) return WD_OK;
    wd_status status = view_refresh(channel->view, budget);
    hub->view_bytes -= channel->view_bytes;
    size_t before = channel->view_bytes;
    channel->view_bytes = view_bytes(channel->view) + 2 * channel->key.size; // And the query.
    hub->view_bytes += channel->view_bytes;
    while (hub->view_bytes > hub->limits.unsent_bytes && hub->lingering.count) expire_oldest(hub);
    if (hub->view_bytes <= hub->limits.unsent_bytes || channel->view_bytes <= before) return status;
    return world_fail(world, WD_LIMIT_EXCEEDED,
                      "the members of streamed queries would take over %zu bytes",
                      hub->limits.unsent_bytes);
}

bool channel_reaches(const Channel *channel, Stamp cursor) {
    const wd_world *world = channel->hosted->world;
    vector_each (resource, &channel->options.resources) {
        if (!world_defined_at(world, resource->component, cursor)) return false;
    }
    return channel->view ? view_reaches(channel->view, cursor)
                         : cursor && cursor <= world_latest_stamp(world);
}
