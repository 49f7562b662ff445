#include "core/sync/builder.h"

#include "core/storage/changes.h"

enum { MANY_SLOTS = 8 };

void builder_start(Builder *builder, Diff *diff, const View *view, Stamp cursor) {
    diff->rows_are_sorted = view->is_small;
    memset(builder, 0, offsetof(Builder, slots));
    builder->diff = diff;
    builder->query = view->query;
    builder->world = view->query->world;
    builder->cursor = cursor;
    builder->shown = builder->shown_before = &view->shown;
}

static GuardSet guard_of(const Builder *builder, wd_component component) {
    return builder->query->guards ? sight_guard(builder->query->sight, component) : 0;
}

// These two are as the reader sees it: now, and in its table at the cursor.

static bool has(const Builder *builder, const Table *table, wd_component component) {
    GuardSet guard = guard_of(builder, component);
    return guard ? builder->shows & guard : table_has(table, component);
}

static bool had(const Builder *builder, const Table *old, wd_component component) {
    GuardSet guard = guard_of(builder, component);
    return old && (guard ? builder->showed & guard : table_has(old, component));
}

static void look_up_guards(Builder *builder, wd_entity entity) {
    uint64_t flips = map_get(&builder->flips, entity);
    builder->shows = (GuardSet)map_get(builder->shown, entity);
    GuardSet latest = builder->shown_before == builder->shown
                          ? builder->shows
                          : (GuardSet)map_get(builder->shown_before, entity);
    builder->showed = (latest & ~(GuardSet)flips) | (GuardSet)(flips >> MAX_GUARDS);
    // In the view that a stream has moved from, leaving the region looks like a flip too.
    builder->flipped = builder->shown_before == builder->shown ? (GuardSet)flips
                                                               : builder->shows ^ builder->showed;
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

// The group of rows that bring the builder's slots.
static DiffGroup *group_for(Builder *builder, bool added) {
    if (!builder->recent || !group_fits(builder, builder->recent, added))
        builder->recent = find_group(builder, added);
    return builder->recent;
}

static void add_run(Builder *builder, bool added, Run run) {
    DiffGroup *group = group_for(builder, added);
    group->row_count += run.count;
    Run *last = group->runs.count ? &vector_last(&group->runs) : NULL;
    if (!last) vector_reserve(&group->runs, 32);
    if (last && last->table == run.table && last->row + last->count == run.row) {
        last->count += run.count;
    } else {
        vector_push(&group->runs, run);
    }
}

static void bring_lost_components(Builder *builder, const Table *table, const Table *old) {
    if (!old || (old == table && !builder->flipped)) return;
    vector_each (component, &old->components) {
        if (had(builder, old, *component) && !has(builder, table, *component) &&
            query_shows(builder->query, *component))
            bring(builder, *component, true);
    }
}

// `old` is the table that the entity was in, if the reader holds it.
static void bring_everything(Builder *builder, const Table *table, const Table *old) {
    const wd_query *query = builder->query;
    builder->slot_count = 0;
    if (query->star) {
        vector_each (component, &table->components) {
            if (has(builder, table, *component) && query_shows(query, *component))
                bring(builder, *component, false);
        }
        bring_lost_components(builder, table, old);
        return;
    }
    for (size_t index = 0; index < query->slots.count; index++) {
        const QuerySlot *slot = &query->slots.items[index];
        bring(builder, index, !slot->joined && !has(builder, table, slot->component));
    }
}

// For a component that the entity has.
static bool written(const Builder *builder, const Table *table, const Location *location,
                    wd_component component) {
    return builder->flipped & guard_of(builder, component) ||
           entity_written_since(builder->world, table, location, component, builder->cursor);
}

static void bring_changes(Builder *builder, const Table *table, const Table *old,
                          const Location *location, uint64_t joins) {
    const wd_query *query = builder->query;
    builder->slot_count = 0;
    if (query->star) {
        vector_each (component, &table->components) {
            if (has(builder, table, *component) && written(builder, table, location, *component) &&
                query_shows(query, *component)) {
                bring(builder, *component, false);
            }
        }
        bring_lost_components(builder, table, old);
        return;
    }
    for (size_t index = 0, join = 0; index < query->slots.count; index++) {
        const QuerySlot *slot = &query->slots.items[index];
        bool is_there = has(builder, table, slot->component);
        bool changed = slot->joined && joins & join_bit(join++);
        if (!changed && !slot->reverse) {
            changed = is_there ? written(builder, table, location, slot->component)
                               : had(builder, old, slot->component);
        }
        if (changed) bring(builder, index, !is_there && !slot->joined);
    }
}

static bool passes_lifecycle(const Builder *builder, const Table *table, const Location *location) {
    vector_each (term, &builder->query->lifecycle) {
        bool passes = term->change == CHANGE_WRITTEN
                          ? written(builder, table, location, term->component)
                          : entity_events(builder->world, location, term->component,
                                          builder->cursor, UINT64_MAX) &
                                COMPONENT_GAINED;
        if (!passes && !(builder->flipped & guard_of(builder, term->component))) return false;
    }
    return true;
}

void builder_add_entity(Builder *builder, wd_entity entity, bool was_member, uint64_t joins) {
    const Location *location = world_location(builder->world, entity);
    const Table *table = world_table(builder->world, location), *old = NULL;
    Diff *diff = builder->diff;
    if (diff->most_slots && diff->slot_count > diff->most_slots) return;
    if (builder->query->guards) look_up_guards(builder, entity);
    // A member may be here only for a component that the reader cannot see.
    if (was_member) diff->slot_looks += builder->query->slots.count / MANY_SLOTS * MANY_SLOTS;
    if (!was_member) diff->visits += builder->query->slots.count / 2;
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
    diff->slot_count += builder->slot_count;
    add_run(builder, !was_member, (Run){table, location->row, 1});
}

// Takes the first row out of `left`, with all that bring the same slots, and makes those the
// builder's. `ids` has the slot of each watched column.
static uint64_t take_alike(Builder *builder, const WrittenBlocks *blocks, const uint16_t *ids,
                           uint64_t *left) {
    uint64_t lowest = *left & -*left, alike = *left;
    builder->slot_count = 0;
    for (size_t index = 0; index < blocks->column_count; index++) {
        uint64_t rows = blocks->columns[index].rows;
        if (rows & lowest) bring(builder, ids[index], false);
        alike &= rows & lowest ? rows : ~rows;
    }
    *left &= ~alike;
    return alike;
}

static void add_block(Builder *builder, const WrittenBlocks *blocks, const uint16_t *ids) {
    for (uint64_t left = blocks->rows; left;) {
        uint64_t alike = take_alike(builder, blocks, ids, &left);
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

void builder_add_written_rows(Builder *builder, bool any_moved, const Map *members,
                              const Map *told) {
    bool one_by_one = builder->query->lifecycle.count || builder->query->guards;
    vector_each (each, &builder->query->cache.tables) {
        const Table *table = *each;
        WrittenBlocks blocks;
        uint16_t ids[MAX_COMPONENTS + 1];
        written_blocks_start(&blocks, table, builder->cursor);
        watch_shown_columns(builder->query, &blocks, ids);
        while (written_blocks_next(&blocks)) {
            bool by_row = any_moved || members || one_by_one;
            builder->diff->looks +=
                blocks.column_count + 3 * by_row * __builtin_popcountll(blocks.rows);
            for (uint64_t rows = by_row ? blocks.rows : 0; rows;) {
                uint32_t bit = take_row(&rows);
                wd_entity entity = table->entities[blocks.first_row + bit];
                bool skipped = (any_moved &&
                                world_location(builder->world, entity)->moved >= builder->cursor) ||
                               (members && (!map_find(members, entity) || map_find(told, entity)));
                if (!skipped && !one_by_one) continue;
                if (!skipped) builder_add_entity(builder, entity, true, 0);
                blocks.rows &= ~((uint64_t)1 << bit);
            }
            add_block(builder, &blocks, ids);
        }
    }
}

void builder_add_table(Builder *builder, const Table *table) {
    if (!table->count) return;
    bring_everything(builder, table, NULL);
    add_run(builder, true, (Run){table, 0, table->count});
}

void builder_add_stayers(Builder *builder, Stayers *stayers) {
    if (!stayers->count) return;
    const Table *table = stayers->table;
    WrittenBlocks blocks;
    uint16_t ids[MAX_COMPONENTS + 1];
    written_blocks_start(&blocks, table, builder->cursor);
    watch_shown_columns(builder->query, &blocks, ids);
    written_blocks_pick(&blocks, stayers->rows, stayers->count);
    for (uint64_t left = blocks.rows; left;) {
        uint64_t alike = take_alike(builder, &blocks, ids, &left);
        DiffGroup *group = group_for(builder, false);
        vector_reserve(&group->runs, group->runs.count + BLOCK_ROWS);
        Run *first = group->runs.items + group->runs.count, *next = first;
        while (alike) {
            uint32_t row = stayers->rows[take_row(&alike)];
            __builtin_prefetch(&table->entities[row]); // The caller is about to read these.
            __builtin_prefetch(column_at(blocks.columns[0].column, row));
            *next++ = (Run){table, row, 1};
        }
        group->runs.count += (size_t)(next - first);
        group->row_count += (size_t)(next - first);
    }
    stayers->count = 0;
}
