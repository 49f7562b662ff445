#include "core/sync/diff.h"

#include "core/storage/changes.h"
#include "core/sync/builder.h"

static void diff_by_tables(Builder *builder) {
    const wd_world *world = builder->world;
    const HistoryEntry *entry = NULL;
    bool any_moved = false;
    builder->diff->looks += world->history.now - builder->cursor;
    for (Stamp at = builder->cursor;
         (entry = changes_next_move(&world->history, builder->cursor, &at));) {
        const Location *location = world_find(world, entry->entity);
        bool was_member = query_accepted_before(builder->query, entry);
        if (location && query_accepts(builder->query, world_table(world, location))) {
            builder_add_entity(builder, entry->entity, was_member, 0);
            any_moved = true;
        } else if (was_member) {
            vector_push(&builder->diff->removed, entry->entity);
        }
    }
    builder_add_written_rows(builder, any_moved, NULL, NULL);
}

static void note_flip(Builder *builder, ViewEvent event) {
    uint64_t *flips = &map_ensure(&builder->flips, event.entity)->value;
    uint64_t guard = UINT64_C(1) << event.detail / 2;
    if (!(*flips & guard)) *flips |= guard | (event.detail % 2 ? guard << MAX_GUARDS : 0);
}

static void gather_crossings(Builder *builder, const View *view, Map *crossings) {
    Stamp cursor = builder->cursor;
    for (size_t index = view_events_after(view, cursor); index < view->events.count; index++) {
        ViewEvent event = view->events.items[index];
        uint64_t *flags = &map_ensure(crossings, event.entity)->value;
        if (event.kind == VIEW_JOIN_TOUCHED) {
            *flags |= join_bit(event.detail);
        } else if (event.kind == VIEW_FLIPPED) {
            note_flip(builder, event);
        } else if (!(*flags & CROSSED)) {
            // Its joins went unwatched while it was outside.
            *flags |= CROSSED | ALL_JOINS | (event.kind == VIEW_LEFT ? WAS_MEMBER : 0);
        }
    }
}

static bool was_member(const View *before, bool same_view, wd_entity entity, uint64_t flags) {
    return flags & CROSSED ? (flags & WAS_MEMBER) != 0
                           : same_view || members_contain(&before->members, entity);
}

// Each group gets its rows in the order of the members.
static void add_all_members(Builder *builder, const View *before, const View *view,
                            const Map *crossings) {
    const wd_world *world = builder->world;
    Stamp cursor = builder->cursor;
    bool is_plain =
        !builder->query->join_count && !builder->query->lifecycle.count && !builder->query->guards;
    Stayers stayers = {0};
    Entities spare = {0};
    const Entities members = *members_all(&view->members, &spare);
    if (!view->is_small) builder->diff->looks += 3 * members.count;
    // Testing a flag is cheaper than a lookup in the map.
    uint8_t *has_crossed = world_entity_flags(builder->query->world);
    map_each (crossing, crossings) has_crossed[entity_index(crossing->key)] = true;
    vector_each (entity, &members) {
        uint64_t flags = has_crossed[entity_index(*entity)] ? map_get(crossings, *entity) : 0;
        bool stayed = was_member(before, before == view, *entity, flags);
        const Location *location = world_location(world, *entity);
        if (!is_plain || !stayed || location->moved >= cursor) {
            if (stayed) builder_add_stayers(builder, &stayers);
            builder_add_entity(builder, *entity, stayed, flags);
            continue;
        }
        const Table *table = world_table(world, location);
        if (table != stayers.table || stayers.count == BLOCK_ROWS)
            builder_add_stayers(builder, &stayers);
        stayers.table = table;
        stayers.rows[stayers.count++] = location->row;
    }
    builder_add_stayers(builder, &stayers);
    map_each (crossing, crossings) has_crossed[entity_index(crossing->key)] = false;
    vector_free(&spare);
}

static void diff_by_members(Builder *builder, const View *before, const View *view) {
    Map crossings = {0};
    builder->shown_before = &before->shown;
    gather_crossings(builder, before, &crossings);
    for (size_t join = 0; join < before->joins.count; join++) {
        if (before->joins.items[join].touched > builder->cursor) builder->joins |= join_bit(join);
    }
    bool same_view = before == view;
    bool everyone = !same_view || builder->joins || view->is_searched || view->is_small;
    // What a rule leaves of a large world may be less than the rows that were written in it.
    everyone |= query_has_rules(view->query) &&
                16 * members_count(&view->members) < query_count_rows(view->query);
    map_each (item, &crossings) {
        bool has_left_once = item->value & CROSSED && item->value & WAS_MEMBER;
        if (everyone && !has_left_once) continue;
        if (!members_contain(&view->members, item->key)) {
            if (has_left_once) vector_push(&builder->diff->removed, item->key);
        } else if (!everyone) {
            builder_add_entity(builder, item->key, was_member(before, true, item->key, item->value),
                               item->value);
        }
    }
    if (everyone) {
        add_all_members(builder, before, view, &crossings);
    } else {
        const HistoryEntry *entry = NULL;
        builder->diff->looks += builder->world->history.now - builder->cursor;
        for (Stamp at = builder->cursor;
             (entry = changes_next_move(&builder->world->history, builder->cursor, &at));) {
            if (!members_contain(&view->members, entry->entity) ||
                map_find(&crossings, entry->entity))
                continue;
            builder_add_entity(builder, entry->entity, true, 0);
        }

        builder_add_written_rows(builder, true, &view->members.set, &crossings);
    }
    if (!same_view) {
        Entities spare = {0};
        const Entities *members = members_all(&before->members, &spare);
        vector_each (entity, members) {
            if (map_get(&crossings, *entity) & CROSSED || members_contain(&view->members, *entity))
                continue;
            vector_push(&builder->diff->removed, *entity);
        }
        vector_free(&spare);
    }
    map_free(&crossings);
    map_free(&builder->flips);
}

void diff_since(Diff *diff, View *before, View *view, Stamp cursor) {
    if (before == view && cursor == view->refreshed) return;
    Builder builder;
    builder_start(&builder, diff, view, cursor);
    if (!view_keeps_members(view)) {
        diff_by_tables(&builder);
    } else if (before != view || view->last_changed > cursor) {
        diff_by_members(&builder, before, view);
    }
    // The same whether the region was quiet or not.
    if (!view->is_small) return;
    diff->visits += members_count(&view->members) * (1 + view->query->slots.count / 4);
    diff->slot_looks = 0;
}

void diff_whole(Diff *diff, View *view) {
    Builder builder;
    builder_start(&builder, diff, view, 0);
    if (view_keeps_members(view)) {
        Entities spare = {0};
        const Entities *members = members_all(&view->members, &spare);
        vector_each (entity, members) builder_add_entity(&builder, *entity, false, 0);
        vector_free(&spare);
        return;
    }

    vector_each (table, &view->query->cache.tables) builder_add_table(&builder, *table);
}

static int compare_runs(const void *a, const void *b) {
    const Run *left = a, *right = b;
    return entity_compare(&left->table->entities[left->row], &right->table->entities[right->row]);
}

static int compare_groups(const void *a, const void *b) {
    return compare_runs(((const DiffGroup *)a)->runs.items, ((const DiffGroup *)b)->runs.items);
}

static bool is_sorted(const DiffGroup *group) {
    wd_entity last = 0;
    vector_each (run, &group->runs) {
        for (uint32_t row = run->row; row < run->row + run->count; row++) {
            if (run->table->entities[row] < last) return false;
            last = run->table->entities[row];
        }
    }
    return true;
}

static void sort_rows(DiffGroup *group) {
    for (size_t index = group->runs.count; index--;) {
        while (group->runs.items[index].count > 1) {
            Run *run = &group->runs.items[index];
            Run last = {run->table, run->row + --run->count, 1};
            vector_push(&group->runs, last);
        }
    }
    vector_sort(&group->runs, compare_runs);
}

void diff_sort(Diff *diff) {
    vector_each (group, &diff->groups) {
        if (diff->rows_are_sorted) break;
        diff->visits += 4 * group->row_count;
        if (!is_sorted(group)) sort_rows(group);
    }
    vector_sort(&diff->groups, compare_groups);
    vector_sort(&diff->removed, entity_compare);
}

void diff_free(Diff *diff) {
    vector_each (group, &diff->groups) {
        vector_free(&group->slots);
        vector_free(&group->runs);
    }
    vector_free(&diff->groups);
    vector_free(&diff->removed);
    map_free(&diff->groups_by_slots);
}
