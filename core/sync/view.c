#include "core/sync/view.h"

#include "core/query/scan.h"
#include "core/storage/changes.h"
#include "core/storage/value.h"
#include "core/sync/diff.h"

enum { EVENTS_KEPT = 4096 };

// The index in which a reverse join's links are watched, if its relation still exists.
static Links *watched_links(const wd_query *query, const QuerySlot *slot) {
    vector_each (known, &query->schemas) {
        if (!slot->reverse || known->component != slot->component) continue;
        Component *relation = &query->world->components.items[slot->component];
        return relation->schema == known->schema ? &relation->links : NULL;
    }
    return NULL;
}

View *view_create(wd_query *query) {
    View *view = memory_zeroed(1, sizeof *view);
    view->query = query;
    query->streamed = true;
    vector_each (slot, &query->slots) {
        if (!slot->joined) continue;
        vector_push(&view->joins, (ViewJoin){slot, view_create(slot->joined)});
        Links *links = watched_links(query, slot);
        if (links) links->watchers++;
    }
    if (query_region_count(query)) view->grid = grid_acquire(query);
    return view;
}

void view_destroy(View *view) {
    vector_each (join, &view->joins) {
        Links *links = watched_links(view->query, join->slot);
        if (links) links->watchers--;
        view_destroy(join->view);
    }
    grid_release(view->query->world, view->grid);
    vector_free(&view->joins);
    vector_free(&view->events);
    members_free(&view->members);
    buffer_free(&view->anchors);
    free(view);
}

bool view_reaches(const View *view, Stamp cursor) {
    const wd_query *query = view->query;
    const wd_world *world = query->world;
    if (!history_reaches(&world->history, cursor) || cursor < view->oldest) return false;
    // A dropped component is gone from the history's tables too, and these two would miss it.
    if ((query->star || query->exclusive) && cursor < world->migrated) return false;
    vector_each (known, &query->schemas) {
        if (cursor < world->components.items[known->component].defined) return false;
    }
    return true;
}

bool view_is_small(const View *view) {
    return view->grid && !view->members.set.count;
}

size_t view_events_after(const View *view, Stamp cursor) {
    size_t first = view->events.count;
    while (first && view->events.items[first - 1].cursor > cursor) first--;
    return first;
}

size_t view_bytes(const View *view) {
    size_t bytes =
        sizeof *view + members_bytes(&view->members) + view->events.capacity * sizeof(ViewEvent);
    vector_each (join, &view->joins) bytes += view_bytes(join->view);
    return bytes;
}

// One refresh, from view->refreshed to `now`.
typedef struct Refresh {
    View *view;
    Stamp now;
    Budget *budget;
    bool from_scratch;  // No events are logged.
    bool search_needed; // Any entity may have come or gone.
    Map touched;        // Keys of an entity above the place of its touched join.
} Refresh;

enum { JOIN_BITS = 12 };

static void log_event(Refresh *refresh, wd_entity entity, ViewEventKind kind, size_t join) {
    if (refresh->from_scratch) return;
    vector_push(&refresh->view->events, (ViewEvent){entity, kind, join, refresh->now});
}

static void touch_all(Refresh *refresh, const ViewJoin *join, const wd_entity *entities,
                      size_t count) {
    uint64_t place = (uint64_t)(join - refresh->view->joins.items);
    budget_spend(refresh->budget, count);
    for (size_t index = 0; index < count; index++) {
        map_ensure(&refresh->touched, entities[index] << JOIN_BITS | place);
    }
}

// Touches those in whose slot this entity of the joined query stands, or stood.
static void touch_neighbours(Refresh *refresh, const ViewJoin *join, wd_entity entity) {
    const wd_world *world = refresh->view->query->world;
    const Component *relation = &world->components.items[join->slot->component];
    const Location *location = world_find(world, entity);
    if (!location) return; // Its links were broken first, and that is seen.
    if (join->slot->reverse) {
        const void *value = world_value(world, location, join->slot->component);
        wd_targets targets = value ? value_targets(relation->schema, value) : (wd_targets){0};
        touch_all(refresh, join, targets.entities, targets.count);
    } else {
        const Entities *sources = links_sources(&relation->links, entity);
        if (sources) touch_all(refresh, join, sources->items, sources->count);
    }
}

// Touches the targets that a source of the joined query was linked to or unlinked from.
static void touch_relinked(Refresh *refresh, const ViewJoin *join, const Diff *diff) {
    const History *history = &refresh->view->query->world->history;
    Map gone = {0};
    vector_each (entity, &diff->removed) map_ensure(&gone, *entity);
    for (Stamp at = refresh->view->refreshed; at < refresh->now; at++) {
        const HistoryEntry *entry = history_at(history, at);
        if (entry->kind != ENTRY_LINK_SOURCE || entry->component != join->slot->component) continue;
        if (!map_find(&gone, entry->entity) &&
            !query_matches(join->view->query, entry->entity, refresh->budget)) {
            continue;
        }
        touch_all(refresh, join, &(wd_entity){history_at(history, at + 1)->entity}, 1);
    }
    map_free(&gone);
}

static void follow_join(Refresh *refresh, ViewJoin *join) {
    Diff diff = {0};
    diff_since(&diff, join->view, join->view, refresh->view->refreshed);
    if (join->slot->component) {
        vector_each (entity, &diff.removed) touch_neighbours(refresh, join, *entity);
        vector_each (group, &diff.groups) {
            vector_each (run, &group->runs) {
                for (uint32_t row = run->row; row < run->row + run->count; row++) {
                    touch_neighbours(refresh, join, run->table->entities[row]);
                }
            }
        }
        if (join->slot->reverse) touch_relinked(refresh, join, &diff);
    } else if (!diff_is_empty(&diff)) {
        join->touched = refresh->now;
        refresh->search_needed |= !join->slot->optional;
    }
    diff_free(&diff);
}

// Whether an entity that the query names has moved or gone since the last call.
static bool named_entities_moved(View *view) {
    const wd_query *query = view->query;
    Buffer *anchors = &view->anchors;
    size_t old_size = anchors->size;
    for (size_t place = 0; place < query_region_count(query); place++) {
        const Region *region = query_region(query, place);
        if (region->around) buffer_append(anchors, region->center, sizeof region->center);
    }
    vector_each (condition, &query->conditions) {
        if (condition->type != WD_ENTITY) continue;
        vector_each (operand, &condition->operands) {
            buffer_char(anchors, (char)query_knows(query, operand->natural));
        }
    }
    if (!old_size) return false;
    bool moved = memcmp(anchors->bytes, anchors->bytes + old_size, old_size) != 0;
    buffer_splice(anchors, 0, old_size, NULL, 0);
    return moved;
}

// Appends the matches among what the grid holds in the first region.
static void search_grid(Refresh *refresh, Entities *found) {
    const View *view = refresh->view;
    wd_query *query = view->query;
    const Region *region = query_region(query, 0);
    grid_refresh(query->world, view->grid, refresh->now);
    budget_spend(refresh->budget, grid_search(view->grid, region, found));
    // Then the grid's own copy of the point decides, and no row need be fetched.
    bool region_alone = query_region_count(query) == 1 && region->dimensions == 2 &&
                        !query->conditions.count && !query->related.count && !query->join_count;
    if (region_alone && grid_holds_only(view->grid, query)) return;
    size_t kept = 0;
    vector_each (entity, found) {
        const Table *table = world_table(query->world, world_location(query->world, *entity));
        if (region_alone ? query_accepts(query, table)
                         : query_matches(query, *entity, refresh->budget))
            found->items[kept++] = *entity;
    }
    found->count = kept;
}

// Finds the members anew.
static void search(Refresh *refresh) {
    View *view = refresh->view;
    Entities found = {0}, lost = {0};
    if (view->grid) {
        search_grid(refresh, &found);
    } else {
        scan_list(view->query, refresh->budget, &found);
    }
    members_replace(&view->members, view->query->world, view->grid != NULL, &found, &lost);
    vector_each (entity, &found) log_event(refresh, *entity, VIEW_ENTERED, 0);
    vector_each (entity, &lost) log_event(refresh, *entity, VIEW_LEFT, 0);
    vector_free(&found);
    vector_free(&lost);
}

static void reconsider(Refresh *refresh, wd_entity entity) {
    Map *members = &refresh->view->members.set;
    if (!query_matches(refresh->view->query, entity, refresh->budget)) {
        if (map_remove(members, entity)) log_event(refresh, entity, VIEW_LEFT, 0);
    } else if (!map_find(members, entity)) {
        map_add(members, entity, 0);
        log_event(refresh, entity, VIEW_ENTERED, 0);
    }
}

// Reconsiders only the entities to which something happened that the query looks at.
static void update(Refresh *refresh) {
    wd_query *query = refresh->view->query;
    Stamp since = refresh->view->refreshed;
    const HistoryEntry *entry = NULL;
    assert(!refresh->view->members.list.count);
    for (Stamp at = since; (entry = changes_next_move(&query->world->history, since, &at));) {
        reconsider(refresh, entry->entity);
    }
    map_each (touch, &refresh->touched) reconsider(refresh, touch->key >> JOIN_BITS);
    vector_each (each, &query->cache.tables) {
        const Table *table = *each;
        WrittenBlocks blocks;
        written_blocks_start(&blocks, table, since);
        vector_each (condition, &query->conditions) {
            written_blocks_watch(&blocks, table_column(table, condition->component));
        }
        for (size_t place = 0; place < query_region_count(query); place++) {
            written_blocks_watch(&blocks,
                                 table_column(table, query_region(query, place)->component));
        }
        vector_each (related, &query->related) {
            written_blocks_watch(&blocks, table_column(table, related->relation));
        }
        vector_each (join, &refresh->view->joins) {
            if (join->slot->reverse || join->slot->optional) continue;
            written_blocks_watch(&blocks, table_column(table, join->slot->component));
        }
        while (written_blocks_next(&blocks)) {
            while (blocks.rows) {
                reconsider(refresh, table->entities[blocks.first_row + take_row(&blocks.rows)]);
            }
        }
    }
}

static bool region_is_quiet(const Refresh *refresh) {
    const View *view = refresh->view;
    grid_refresh(view->query->world, view->grid, refresh->now);
    return grid_is_quiet(view->grid, query_region(view->query, 0), view->refreshed);
}

// Keeps what the last tick's readers need, and beyond that about as much as the members take.
static void trim_events(View *view) {
    const wd_world *world = view->query->world;
    size_t wanted = MAX(EVENTS_KEPT, 2 * members_count(&view->members));
    if (view->events.count < wanted + wanted / 2) return;
    size_t excess = view->events.count - wanted;
    if (excess < world->limits.history) {
        excess = MIN(excess, view_events_after(view, world->ticked_before));
    }
    excess = MIN(excess, view_events_after(view, view->refreshed));
    if (!excess) return;
    view->oldest = view->events.items[excess - 1].cursor;
    vector_erase(&view->events, 0, excess);
}

static void refresh_members(View *view, Stamp now, Budget *budget) {
    Refresh refresh = {view, now, budget, .from_scratch = !view_reaches(view, view->refreshed)};
    vector_each (join, &view->joins) {
        query_find_tables(join->view->query, budget);
        if (query_tests_rows(join->view->query)) refresh_members(join->view, now, budget);
        join->view->refreshed = now;
        refresh.from_scratch |= !view_reaches(join->view, view->refreshed);
    }
    refresh.search_needed = named_entities_moved(view) || refresh.from_scratch;
    if (refresh.from_scratch) {
        view->events.count = 0;
        view->oldest = now;
    } else {
        vector_each (join, &view->joins) follow_join(&refresh, join);
    }

    if (!refresh.search_needed && !view_is_small(view)) {
        update(&refresh);
        if (view->grid) members_list_if_few(&view->members);
        view->last_changed = now;
    } else if (refresh.search_needed || view->joins.count || !region_is_quiet(&refresh)) {
        search(&refresh);
        view->last_changed = now;
    }
    map_each (touch, &refresh.touched) {
        wd_entity entity = touch->key >> JOIN_BITS;
        if (!members_contain(&view->members, entity)) continue;
        log_event(&refresh, entity, VIEW_JOIN_TOUCHED, touch->key % (1 << JOIN_BITS));
    }
    map_free(&refresh.touched);
    trim_events(view);
    view->refreshed = now;
}

static void invalidate(View *view) {
    view->refreshed = 0;
    vector_each (join, &view->joins) invalidate(join->view);
}

wd_status view_refresh(View *view, Budget *budget) {
    wd_world *world = view->query->world;
    Stamp now = history_cursor(&world->history);
    TRY(query_prepare(view->query));
    query_find_tables(view->query, budget);
    if (view->refreshed != now && query_tests_rows(view->query)) refresh_members(view, now, budget);
    view->refreshed = now;
    if (budget_is_overdrawn(budget)) invalidate(view);
    return budget_check(budget, world);
}
