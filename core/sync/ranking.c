#include "core/sync/ranking.h"

#include "core/index/select.h"

enum { FIRST_RESERVE = 64, MATCHES_A_RESERVE = 16, REORDERINGS_KEPT = 256 };
// A search for the nearest is made at each refresh if it takes no more looks than these.
enum { LOOKS_A_ROW = 64, LOOKS_BESIDES = 1024 };

Ranking *ranking_create(wd_query *query) {
    Ranking *ranking = memory_allocate(sizeof *ranking);
    *ranking = (Ranking){query, .reserve = FIRST_RESERVE};
    inputs_init(&ranking->inputs, query);
    return ranking;
}

void ranking_destroy(Ranking *ranking) {
    if (!ranking) return;
    inputs_free(&ranking->inputs);
    vector_free(&ranking->leaders);
    vector_free(&ranking->log);
    buffer_free(&ranking->anchors);
    free(ranking);
}

size_t ranking_bytes(const Ranking *ranking) {
    return sizeof *ranking + inputs_bytes(&ranking->inputs) +
           ranking->leaders.capacity * sizeof(wd_entity) +
           ranking->log.capacity * sizeof(Reordering);
}

static size_t most_leaders(const Ranking *ranking) {
    return MIN(order_end(ranking->query->order), MAX_ENTITIES) + ranking->reserve;
}

// Takes the list over, and keeps no more room than it fills.
static void replace_leaders(Ranking *ranking, Entities *first) {
    vector_free(&ranking->leaders);
    ranking->leaders = *first;
    vector_detach(&ranking->leaders);
    vector_free(first);
}

static void refill(Ranking *ranking, Budget *budget) {
    wd_query *query = ranking->inputs.query;
    Entities first = {0};
    select_first(query, ranking->query->order, most_leaders(ranking), budget, &first);
    ranking->has_all = first.count < most_leaders(ranking);
    replace_leaders(ranking, &first);
}

static void take_out_changed(Ranking *ranking, const InputChanges *changes) {
    uint8_t *flags = world_entity_flags(ranking->query->world);
    const Entities *lists[] = {&changes->lost, &changes->fresh};
    Entities *leaders = &ranking->leaders;
    size_t kept = 0;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        vector_each (entity, lists[list]) flags[entity_index(*entity)] = true;
    }
    vector_each (entity, leaders) {
        if (!flags[entity_index(*entity)]) leaders->items[kept++] = *entity;
    }
    leaders->count = kept;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        vector_each (entity, lists[list]) flags[entity_index(*entity)] = false;
    }
}

// False if there are too few leaders left.
static bool apply(Ranking *ranking, InputChanges *changes, Budget *budget) {
    const Order *order = ranking->query->order;
    const wd_world *world = ranking->query->world;
    Entities *leaders = &ranking->leaders, *fresh = &changes->fresh;
    size_t most = most_leaders(ranking);
    if (!changes->lost.count && !fresh->count) return true;
    budget_note(budget, leaders->count / 4 + changes->lost.count + fresh->count);
    take_out_changed(ranking, changes);
    if (!ranking->has_all) {
        if (!leaders->count) return false;
        order_keep_before(order, world, fresh, vector_last(leaders), budget);
    }
    ranking->has_all &= leaders->count + fresh->count <= most;
    order_sort(order, world, fresh, most, budget);
    order_merge(order, world, leaders, fresh, budget);
    leaders->count = MIN(leaders->count, most);
    return ranking->has_all || leaders->count >= order_end(order);
}

static void follow(Ranking *ranking, bool is_shaken, Budget *budget) {
    InputChanges changes = {0};
    if (inputs_refresh(&ranking->inputs, budget, &changes) == WD_OK) {
        size_t count = changes.lost.count + changes.fresh.count;
        size_t matches = view_count(ranking->inputs.view);
        if (changes.is_reset || is_shaken) {
            refill(ranking, budget);
        } else if (!apply(ranking, &changes, budget)) {
            if (MAX(count, ranking->reserve) < matches / MATCHES_A_RESERVE) ranking->reserve *= 2;
            refill(ranking, budget);
        }
    }
    input_changes_free(&changes);
}

static bool anchors_moved(Ranking *ranking) {
    const Order *order = ranking->query->order;
    size_t old_size = ranking->anchors.size;
    for (size_t index = 0; index < order->count; index++)
        region_write_state(&order->keys[index].distance, &ranking->anchors);
    return buffer_replace_state(&ranking->anchors, old_size);
}

// With a grid, finding the nearest anew costs less than looking at what changed.
static bool search_nearest(Ranking *ranking, Budget *budget) {
    const Order *order = ranking->query->order;
    size_t wanted = MIN(order_end(order), MAX_ENTITIES);
    Entities first = {0};
    bool is_found = select_nearest(ranking->query, order, wanted,
                                   LOOKS_A_ROW * wanted + LOOKS_BESIDES, budget, &first);
    is_found ? replace_leaders(ranking, &first) : vector_free(&first);
    return is_found;
}

static void log_sequence(Ranking *ranking, Stamp now) {
    wd_targets page = ranking_page(ranking);
    uint64_t digest = page.count ? hash_bytes(ranking->query->world->limits.identity, page.entities,
                                              page.count * sizeof *page.entities)
                                 : 0;
    if (digest == ranking->digest) return;
    if (ranking->log.count == (size_t)2 * REORDERINGS_KEPT) {
        ranking->forgotten = ranking->log.items[REORDERINGS_KEPT - 1].cursor;
        vector_erase(&ranking->log, 0, REORDERINGS_KEPT);
    }
    vector_push(&ranking->log, (Reordering){now, ranking->digest});
    ranking->digest = digest;
}

void ranking_refresh(Ranking *ranking, Stamp now, Budget *budget) {
    order_prepare(ranking->query->order, ranking->query);
    bool is_shaken = anchors_moved(ranking);
    if (search_nearest(ranking, budget)) {
        ranking->inputs.cursor = 0;
    } else {
        follow(ranking, is_shaken, budget);
    }
    if (budget_is_overdrawn(budget)) {
        ranking->inputs.cursor = ranking->leaders.count = 0;
    } else {
        log_sequence(ranking, now);
    }
}

wd_targets ranking_page(const Ranking *ranking) {
    const Order *order = ranking->query->order;
    size_t end = MIN(order_end(order), ranking->leaders.count);
    if (order->offset >= end) return (wd_targets){0};
    return (wd_targets){ranking->leaders.items + order->offset, end - order->offset};
}

bool ranking_differs(const Ranking *ranking, const Ranking *before, Stamp cursor) {
    uint64_t digest = before->digest;
    for (size_t place = before->log.count; place && before->log.items[place - 1].cursor > cursor;)
        digest = before->log.items[--place].digest;
    return cursor < before->forgotten || digest != ranking->digest;
}
