#include "protocol/stream/subscription.h"

#include "protocol/access/account.h"
#include "protocol/stream/cursor.h"

enum { MAX_LINGERING = 16384 };

static void write_subscription_key(Buffer *key, const wd_query *query,
                                   const StreamOptions *options) {
    int64_t numbers[] = {(int64_t)options->every,
                         options->decimals,
                         options->columns,
                         options->rows_by_id,
                         (int64_t)options->join_bytes,
                         options->backlog ? (int64_t)options->backlog->serial : 0,
                         (int64_t)options->resources.count};
    buffer_append(key, numbers, sizeof numbers);
    vector_each (resource, &options->resources) {
        buffer_append(key, &resource->component, sizeof resource->component);
    }
    if (query) query_write_key(query, key);
}

static Usage *usage_of(const Subscriptions *all) {
    return all->hosted->services->usage;
}

static void stop_lingering(Subscriptions *all, SharedSubscription *subscription) {
    size_t place = 0;
    while (all->lingering.items[place] != subscription) place++;
    vector_erase(&all->lingering, place, 1);
    usage_of(all)->lingering_bytes -= subscription->view_bytes;
    usage_of(all)->lingering_views--;
}

static SharedSubscription *find(const Subscriptions *all, uint64_t hash, const Buffer *key) {
    for (MapEntry *entry = map_find(&all->by_hash, hash); entry;
         entry = map_next(&all->by_hash, entry)) {
        SharedSubscription *subscription = entry->pointer;
        if (subscription->key.size == key->size &&
            memcmp(subscription->key.bytes, key->bytes, key->size) == 0 &&
            !subscription_stale_component(subscription)) {
            return subscription;
        }
    }
    return NULL;
}

SharedSubscription *subscription_acquire(Subscriptions *all, const wd_query *query,
                                         const StreamOptions *options) {
    Buffer key = {0};
    write_subscription_key(&key, query, options);
    uint64_t hash = hash_bytes(all->hosted->epoch, key.bytes, key.size);
    SharedSubscription *subscription = find(all, hash, &key);
    if (subscription) {
        buffer_free(&key);
        if (!subscription->stream_count++) stop_lingering(all, subscription);
        return subscription;
    }
    subscription = memory_allocate(sizeof *subscription);
    *subscription = (SharedSubscription){all,  all->hosted->world,  key,
                                         hash, .options = *options, .stream_count = 1};
    vector_detach(&subscription->options.resources);
    vector_each (resource, &subscription->options.resources) schema_retain(resource->schema);
    if (options->backlog) options->backlog->references++;
    if (query) {
        subscription->query = query_copy(query);
        if (query->aggregate)
            subscription->groups = group_view_create(subscription->query, options->decimals);
        if (!query->aggregate) subscription->view = view_create(subscription->query);
        subscription->query_bytes = query_bytes(query) + key.size;
    }
    map_add(&all->by_hash, hash, 0)->pointer = subscription;
    return subscription;
}

static void destroy(SharedSubscription *subscription) {
    map_remove_pair(&subscription->all->by_hash, subscription->hash, (uintptr_t)subscription);
    usage_of(subscription->all)->view_bytes -= subscription->view_bytes;
    if (subscription->view) view_destroy(subscription->view);
    if (subscription->groups) group_view_destroy(subscription->groups);
    wd_query_destroy(subscription->query);
    vector_each (resource, &subscription->options.resources) schema_release(resource->schema);
    vector_free(&subscription->options.resources);
    backlog_release(subscription->options.backlog);
    buffer_free(&subscription->key);
    free(subscription);
}

static void expire(Subscriptions *all, SharedSubscription *subscription) {
    stop_lingering(all, subscription);
    destroy(subscription);
}

// Each world gives up its own, so the daemon may be over its limits until all have had a turn.
void subscriptions_expire(Subscriptions *all, uint64_t now_ns) {
    const Usage *usage = usage_of(all);
    while (all->lingering.count &&
           (all->lingering.items[0]->expires_ns <= now_ns ||
            usage->lingering_views > MAX_LINGERING ||
            usage->view_bytes > all->hosted->services->limits->unsent_bytes)) {
        expire(all, all->lingering.items[0]);
    }
}

void subscription_release(SharedSubscription *subscription, bool linger) {
    if (!subscription || --subscription->stream_count) return;
    bool knows_more = subscription->options.backlog || subscription->groups ||
                      (subscription->view && view_keeps_members(subscription->view));
    if (!linger || !knows_more) {
        destroy(subscription);
        return;
    }
    Subscriptions *all = subscription->all;
    subscription->expires_ns = hosted_now_ns(all->hosted) + LINGER_NS;
    vector_push(&all->lingering, subscription);
    usage_of(all)->lingering_bytes += subscription->view_bytes;
    usage_of(all)->lingering_views++;
    subscriptions_expire(all, 0);
}

void subscriptions_forget_stale(Subscriptions *all) {
    for (size_t place = all->lingering.count; place--;) {
        if (subscription_stale_component(all->lingering.items[place]))
            expire(all, all->lingering.items[place]);
    }
}

void subscriptions_free(Subscriptions *all) {
    subscriptions_expire(all, NEVER);
    assert(!all->by_hash.count);
    map_free(&all->by_hash);
    vector_free(&all->lingering);
    cursor_keys_destroy(all->cursor_keys);
}

const char *subscription_stale_component(const SharedSubscription *subscription) {
    vector_each (resource, &subscription->options.resources) {
        if (world_schema(subscription->world, resource->component) != resource->schema) {
            return resource->schema->name;
        }
    }
    return subscription->query ? query_stale_component(subscription->query) : NULL;
}

wd_status subscription_refresh(SharedSubscription *subscription, Budget *budget, size_t most_bytes,
                               Cursor *now) {
    EventBacklog *backlog = subscription->options.backlog;
    if (backlog) backlogs_deliver(backlog->all);
    *now = (Cursor){world_cursor(subscription->world), backlog ? backlog->heard : 0};
    if (!subscription->query) return WD_OK;
    View *view = subscription->view;
    wd_status status = view ? view_refresh(view, budget)
                            : group_view_refresh(subscription->groups, budget, most_bytes);
    size_t bytes = (view ? view_bytes(view) : group_view_bytes(subscription->groups)) +
                   subscription->query_bytes;
    if (bytes != subscription->view_bytes)
        usage_of(subscription->all)->view_bytes += bytes - subscription->view_bytes;
    subscription->view_bytes = bytes;
    return status;
}

bool subscription_reaches(const SharedSubscription *subscription, Stamp cursor) {
    const wd_world *world = subscription->world;
    vector_each (resource, &subscription->options.resources) {
        if (!world_defined_at(world, resource->component, cursor)) return false;
    }
    if (subscription->groups) return group_view_reaches(subscription->groups, cursor);
    return subscription->view ? view_reaches(subscription->view, cursor)
                              : cursor && cursor <= world_latest_stamp(world);
}
