#include "core/sync/diff.h"

#include "core/storage/changes.h"

// What a view's events since the cursor say of one entity. Joins past the last bit share it.
enum { CROSSED = 1, WAS_MEMBER = 2, FIRST_JOIN_BIT = 2 };
#define ALL_JOINS (UINT64_MAX << FIRST_JOIN_BIT)

static uint64_t join_bit(size_t join) {
    return (uint64_t)1 << MIN(join + FIRST_JOIN_BIT, 63);
}

typedef struct Builder {
    Diff *diff;
    wd_query *query;
    const wd_world *world;
    Stamp cursor;      // Zero for the whole.
    uint64_t joins;    // Touched for everyone.
    DiffGroup *recent; // That the last row went to.
    size_t slot_count; // These two are of the row that is being added.
    DiffSlot slots[MAX_COMPONENTS];
} Builder;

static void start(Builder *builder, Diff *diff, const View *view, Stamp cursor) {
    diff->rows_are_sorted = view_is_small(view);
    memset(builder, 0, offsetof(Builder, slots));
    builder->diff = diff;
    builder->query = view->query;
    builder->world = view->query->world;
    builder->cursor = cursor;
}

static void bring(Builder *builder, size_t id, bool absent) {
    builder->slots[builder->slot_count++] = (DiffSlot){(uint16_t)id, absent};
}

static bool group_fits(const Builder *builder, const DiffGroup *group, bool added) {
    if (group->added != added || group->slots.count != builder->slot_count) return false;
    for (size_t index = 0; index < builder->slot_count; index++) {
        if (memcmp(&group->slots.items[index], &builder->slots[index], sizeof(DiffSlot)) != 0) {
            return false;
        }
    }
    return true;
}

static DiffGroup *find_group(Builder *builder, bool added) {
    Diff *diff = builder->diff;
    Map *index = &diff->groups_by_slots;
    uint64_t key = hash_bytes(added, builder->slots, builder->slot_count * sizeof(DiffSlot));
    for (MapEntry *entry = map_find(index, key); entry; entry = map_next(index, entry)) {
        DiffGroup *group = &diff->groups.items[entry->value];
        if (group_fits(builder, group, added)) return group;
    }
    map_add(index, key, diff->groups.count);
    DiffGroup group = {.added = added, .slots = {builder->slots, builder->slot_count}};
    vector_detach(&group.slots);
    vector_push(&diff->groups, group);
    return &vector_last(&diff->groups);
}

static void append_run(DiffGroup *group, Run run) {
    group->row_count += run.count;
    Run *last = group->runs.count ? &vector_last(&group->runs) : NULL;
    if (!last) vector_reserve(&group->runs, 32);
    if (last && last->table == run.table && last->row + last->count == run.row) {
        last->count += run.count;
    } else {
        vector_push(&group->runs, run);
    }
}

// The group of rows that bring the builder's slots.
static DiffGroup *group_for(Builder *builder, bool added) {
    if (!builder->recent || !group_fits(builder, builder->recent, added))
        builder->recent = find_group(builder, added);
    return builder->recent;
}

static void add_run(Builder *builder, bool added, Run run) {
    append_run(group_for(builder, added), run);
}

static void bring_lost_components(Builder *builder, const Table *table, const Table *old) {
    if (!old || old == table) return;
    vector_each (component, &old->components) {
        if (table_has(table, *component) || !query_shows(builder->query, *component)) continue;
        bring(builder, *component, true);
    }
}

// `old` is the table that the entity was in, if the reader holds it.
static void bring_everything(Builder *builder, const Table *table, const Table *old) {
    const wd_query *query = builder->query;
    builder->slot_count = 0;
    if (query->star) {
        vector_each (component, &table->components) {
            if (query_shows(query, *component)) bring(builder, *component, false);
        }
        bring_lost_components(builder, table, old);
        return;
    }
    for (size_t index = 0; index < query->slots.count; index++) {
        const QuerySlot *slot = &query->slots.items[index];
        bring(builder, index, !slot->joined && !table_has(table, slot->component));
    }
}

// For a component that the entity has.
static bool written(const Builder *builder, const Table *table, const Location *location,
                    wd_component component) {
    const Column *column = table_column(table, component);
    if (column) return column_written_since(column, location->row, builder->cursor);
    return entity_events(builder->world, location, component, builder->cursor, UINT64_MAX) &
           (COMPONENT_GAINED | COMPONENT_SET_AGAIN);
}

static void bring_changes(Builder *builder, const Table *table, const Table *old,
                          const Location *location, uint64_t joins) {
    const wd_query *query = builder->query;
    builder->slot_count = 0;
    if (query->star) {
        vector_each (component, &table->components) {
            if (written(builder, table, location, *component) && query_shows(query, *component)) {
                bring(builder, *component, false);
            }
        }
        bring_lost_components(builder, table, old);
        return;
    }
    for (size_t index = 0, join = 0; index < query->slots.count; index++) {
        const QuerySlot *slot = &query->slots.items[index];
        bool has = table_has(table, slot->component);
        bool changed = slot->joined && joins & join_bit(join++);
        if (!changed && !slot->reverse) {
            changed = has ? written(builder, table, location, slot->component)
                          : old && table_has(old, slot->component);
        }
        if (changed) bring(builder, index, !has && !slot->joined);
    }
}

static bool passes_lifecycle(const Builder *builder, const Table *table, const Location *location) {
    vector_each (term, &builder->query->lifecycle) {
        bool passes = term->change == CHANGE_WRITTEN
                          ? written(builder, table, location, term->component)
                          : entity_events(builder->world, location, term->component,
                                          builder->cursor, UINT64_MAX) &
                                COMPONENT_GAINED;
        if (!passes) return false;
    }
    return true;
}

// Tells what there is to tell of an entity that matches now.
static void add_entity(Builder *builder, wd_entity entity, bool was_member, uint64_t joins) {
    const Location *location = world_location(builder->world, entity);
    const Table *table = world_table(builder->world, location), *old = NULL;
    if (was_member) {
        old = location->moved < builder->cursor
                  ? table
                  : entity_table_at(builder->world, location, builder->cursor);
        bring_changes(builder, table, old, location, joins | builder->joins);
        if (!builder->slot_count) return;
    }
    bool thinned = builder->cursor && builder->query->lifecycle.count;
    if (thinned && !passes_lifecycle(builder, table, location)) return;
    if (thinned || !was_member) bring_everything(builder, table, old);
    add_run(builder, !was_member, (Run){table, location->row, 1});
}

// Adds the rows of a block, a whole set with the same slots at a time. `ids` has the slot of each
// watched column.
static void add_block(Builder *builder, const WrittenBlocks *blocks, const uint16_t *ids) {
    for (uint64_t left = blocks->rows; left;) {
        uint64_t lowest = left & -left, alike = left;
        builder->slot_count = 0;
        for (size_t index = 0; index < blocks->column_count; index++) {
            uint64_t rows = blocks->columns[index].rows;
            if (rows & lowest) bring(builder, ids[index], false);
            alike &= rows & lowest ? rows : ~rows;
        }
        left &= ~alike;
        while (alike) {
            uint32_t first = (uint32_t)__builtin_ctzll(alike);
            uint64_t rest = alike & (alike + (alike & -alike)); // Without its lowest run of ones.
            uint32_t count = (uint32_t)__builtin_popcountll(alike ^ rest);
            add_run(builder, false, (Run){blocks->table, blocks->first_row + first, count});
            alike = rest;
        }
    }
}

static void watch_shown_columns(const wd_query *query, WrittenBlocks *blocks, uint16_t *ids) {
    const Table *table = blocks->table;
    size_t count = query->star ? table->columns.count : query->slots.count;
    for (size_t index = 0; index < count; index++) {
        wd_component component = query->star ? table->columns.items[index].component
                                             : query->slots.items[index].component;
        if (query->star ? !query_shows(query, component) : query->slots.items[index].reverse) {
            continue;
        }
        ids[blocks->column_count] = (uint16_t)(query->star ? component : index);
        written_blocks_watch(blocks, table_column(table, component));
    }
}

// Adds the members whose values were written, but for those that the caller has dealt with: all
// that have moved, if `any_moved`, and all in `told`. `members` is NULL if every row is one.
static void add_written_rows(Builder *builder, bool any_moved, const Map *members,
                             const Map *told) {
    vector_each (each, &builder->query->cache.tables) {
        const Table *table = *each;
        WrittenBlocks blocks;
        uint16_t ids[MAX_COMPONENTS + 1];
        written_blocks_start(&blocks, table, builder->cursor);
        watch_shown_columns(builder->query, &blocks, ids);
        while (written_blocks_next(&blocks)) {
            bool by_row = any_moved || members || builder->query->lifecycle.count;
            for (uint64_t rows = by_row ? blocks.rows : 0; rows;) {
                uint32_t bit = take_row(&rows);
                wd_entity entity = table->entities[blocks.first_row + bit];
                bool skipped = (any_moved &&
                                world_location(builder->world, entity)->moved >= builder->cursor) ||
                               (members && (!map_find(members, entity) || map_find(told, entity)));
                if (!skipped && !builder->query->lifecycle.count) continue;
                if (!skipped) add_entity(builder, entity, true, 0);
                blocks.rows &= ~((uint64_t)1 << bit);
            }
            add_block(builder, &blocks, ids);
        }
    }
}

static void diff_by_tables(Builder *builder) {
    const wd_world *world = builder->world;
    const HistoryEntry *entry = NULL;
    bool any_moved = false;
    for (Stamp at = builder->cursor;
         (entry = changes_next_move(&world->history, builder->cursor, &at));) {
        const Location *location = world_find(world, entry->entity);
        bool was_member = entry->table != NO_TABLE &&
                          query_accepts(builder->query, world->tables.items[entry->table]);
        if (location && query_accepts(builder->query, world_table(world, location))) {
            add_entity(builder, entry->entity, was_member, 0);
            any_moved = true;
        } else if (was_member) {
            vector_push(&builder->diff->removed, entry->entity);
        }
    }
    add_written_rows(builder, any_moved, NULL, NULL);
}

static void gather_crossings(const View *view, Stamp cursor, Map *crossings) {
    for (size_t index = view_events_after(view, cursor); index < view->events.count; index++) {
        ViewEvent event = view->events.items[index];
        uint64_t *flags = &map_ensure(crossings, event.entity)->value;
        if (event.kind == VIEW_JOIN_TOUCHED) {
            *flags |= join_bit(event.join);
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

// Most members of a region have stayed in it, and in their table. For a query of a few plain slots
// their marks alone say what they bring, and that is usually what the member before brought.
enum { MAX_PLAIN_SLOTS = 8 };

typedef struct Stayers {
    const Table *table;
    const Column *columns[MAX_PLAIN_SLOTS]; // Of each slot, or NULL.
    unsigned slots;                         // As bits, that the last one brought...
    size_t group;                           // ...and the place of its group.
} Stayers;

static void add_stayer(Builder *builder, Stayers *stayers, const Location *location, size_t most) {
    const Table *table = world_table(builder->world, location);
    size_t count = builder->query->slots.count;
    for (size_t slot = 0; table != stayers->table && slot < count; slot++)
        stayers->columns[slot] = table_column(table, builder->query->slots.items[slot].component);
    stayers->table = table;
    unsigned slots = 0;
    for (size_t slot = 0; slot < count; slot++) {
        const Column *column = stayers->columns[slot];
        if (column && column_written_since(column, location->row, builder->cursor))
            slots |= 1u << slot;
    }
    if (!slots) return;
    if (slots != stayers->slots) {
        builder->slot_count = 0;
        for (uint64_t left = slots; left;) bring(builder, take_row(&left), false);
        DiffGroup *group = group_for(builder, false);
        if (!stayers->slots) vector_reserve(&group->runs, most);
        stayers->slots = slots;
        stayers->group = (size_t)(group - builder->diff->groups.items);
    }
    append_run(&builder->diff->groups.items[stayers->group], (Run){table, location->row, 1});
}

static void add_all_members(Builder *builder, const View *before, const View *view,
                            const Map *crossings) {
    const wd_query *query = builder->query;
    bool is_plain = !query->star && !query->join_count && !query->lifecycle.count &&
                    query->slots.count <= MAX_PLAIN_SLOTS;
    Stayers stayers = {0};
    Entities spare = {0};
    const Entities *members = members_all(&view->members, &spare);
    // Testing a flag is cheaper than a lookup in the map.
    uint8_t *has_crossed = world_index_flags(query->world);
    map_each (crossing, crossings) has_crossed[entity_index(crossing->key)] = true;
    vector_each (entity, members) {
        uint64_t flags = has_crossed[entity_index(*entity)] ? map_get(crossings, *entity) : 0;
        bool stayed = was_member(before, before == view, *entity, flags);
        const Location *location = world_location(builder->world, *entity);
        if (is_plain && stayed && location->moved < builder->cursor) {
            add_stayer(builder, &stayers, location, members->count);
        } else {
            add_entity(builder, *entity, stayed, flags);
        }
    }
    map_each (crossing, crossings) has_crossed[entity_index(crossing->key)] = false;
    vector_free(&spare);
}

static void diff_by_members(Builder *builder, const View *before, const View *view) {
    Map crossings = {0};
    gather_crossings(before, builder->cursor, &crossings);
    for (size_t join = 0; join < before->joins.count; join++) {
        if (before->joins.items[join].touched > builder->cursor) builder->joins |= join_bit(join);
    }
    bool same_view = before == view;
    bool everyone = !same_view || builder->joins || view_is_small(view);
    map_each (item, &crossings) {
        bool has_left_once = item->value & CROSSED && item->value & WAS_MEMBER;
        if (everyone && !has_left_once) continue;
        if (!members_contain(&view->members, item->key)) {
            if (has_left_once) vector_push(&builder->diff->removed, item->key);
        } else if (!everyone) {
            add_entity(builder, item->key, was_member(before, true, item->key, item->value),
                       item->value);
        }
    }
    if (everyone) {
        add_all_members(builder, before, view, &crossings);
    } else {
        const HistoryEntry *entry = NULL;
        for (Stamp at = builder->cursor;
             (entry = changes_next_move(&builder->world->history, builder->cursor, &at));) {
            if (!members_contain(&view->members, entry->entity) ||
                map_find(&crossings, entry->entity))
                continue;
            add_entity(builder, entry->entity, true, 0);
        }

        add_written_rows(builder, true, &view->members.set, &crossings);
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
}

void diff_since(Diff *diff, View *before, View *view, Stamp cursor) {
    if (before == view && cursor == view->refreshed) return;
    Builder builder;
    start(&builder, diff, view, cursor);
    if (!query_tests_rows(view->query)) {

        diff_by_tables(&builder);
    } else if (before != view || view->last_changed > cursor) {
        diff_by_members(&builder, before, view);
    }
}

void diff_whole(Diff *diff, View *view) {
    Builder builder;
    start(&builder, diff, view, 0);
    if (query_tests_rows(view->query)) {
        Entities spare = {0};
        const Entities *members = members_all(&view->members, &spare);
        vector_each (entity, members) add_entity(&builder, *entity, false, 0);
        vector_free(&spare);
        return;
    }

    vector_each (table, &view->query->cache.tables) {
        if (!(*table)->count) continue;
        bring_everything(&builder, *table, NULL);
        add_run(&builder, true, (Run){*table, 0, (*table)->count});
    }
}

static int compare_runs(const void *a, const void *b) {
    const Run *left = a, *right = b;
    return entity_compare(&left->table->entities[left->row], &right->table->entities[right->row]);
}

static int compare_groups(const void *a, const void *b) {
    return compare_runs(((const DiffGroup *)a)->runs.items, ((const DiffGroup *)b)->runs.items);
}

void diff_sort(Diff *diff) {
    vector_sort(&diff->removed, entity_compare);
    if (diff->rows_are_sorted) return;
    vector_each (group, &diff->groups) {
        for (size_t index = group->runs.count; index--;) {
            while (group->runs.items[index].count > 1) {
                Run *run = &group->runs.items[index];
                Run last = {run->table, run->row + --run->count, 1};
                vector_push(&group->runs, last);
            }
        }
        vector_sort(&group->runs, compare_runs);
    }
    vector_sort(&diff->groups, compare_groups);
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
