// Bringing a view up to date.
#include "core/query/scan.h"
#include "core/storage/changes.h"
#include "core/sync/diff.h"
#include "core/sync/ranking.h"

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

static void log_event(Refresh *refresh, wd_entity entity, ViewEventKind kind, size_t detail) {
    if (refresh->from_scratch) return;
    vector_push(&refresh->view->events, (ViewEvent){entity, kind, detail, refresh->now});
}

// For a view with guards: notes which of their components an entity shows now.
static void update_shown(Refresh *refresh, wd_entity entity, bool is_member) {
    View *view = refresh->view;
    const wd_query *query = view->query;
    const Location *location = is_member ? world_location(query->world, entity) : NULL;
    GuardSet before = (GuardSet)map_get(&view->shown, entity);
    GuardSet shown =
        location ? sight_shown(query->sight, query->guards, world_table(query->world, location),
                               location->row, &(GuardSet){0})
                 : 0;
    if (shown == before) return;
    if (shown) {
        map_ensure(&view->shown, entity)->value = shown;
    } else {
        map_remove(&view->shown, entity);
    }
    for (uint64_t flipped = shown ^ before; flipped;) {
        uint32_t guard = take_row(&flipped);
        log_event(refresh, entity, VIEW_FLIPPED, 2 * guard + (before >> guard & 1));
    }
}

static void touch_all(Refresh *refresh, const ViewJoin *join, const wd_entity *entities,
                      size_t count) {
    uint64_t place = (uint64_t)(join - refresh->view->joins.items);
    if (!budget_spend(refresh->budget, count)) return;
    budget_note(refresh->budget, 4 * count);
    for (size_t index = 0; index < count; index++) {
        map_ensure(&refresh->touched, entities[index] << JOIN_BITS | place);
    }
}

// Touches those in whose slot this entity of the joined query stands, or stood.
static void touch_neighbours(Refresh *refresh, const ViewJoin *join, wd_entity entity) {
    const wd_world *world = refresh->view->query->world;
    if (!world_find(world, entity)) return; // Its links were broken first, and that is seen.
    wd_component relation = join->slot->component;
    wd_targets others = join->slot->reverse
                            ? world_targets(world, entity, relation)
                            : scan_sources(refresh->view->query, relation, entity, refresh->budget);
    touch_all(refresh, join, others.entities, others.count);
}

// The links by one relation that were made or broken since the last refresh, to targets that the
// reader knows. Each is its source's index above its distance from that cursor in the history.
typedef struct Relinks {
    Entities *all;   // Ascending.
    Entities *known; // Those whose source the reader knows too.
} Relinks;

// The history is gone over once, however many joins the query has.
static Relinks list_relinks(const Refresh *refresh, wd_component relation) {
    const wd_query *query = refresh->view->query;
    const History *history = &query->world->history;
    Stamp since = refresh->view->refreshed;
    Relinks relinks;
    scan_find_list(query->world, SCAN_KEY_OF_RELINKS + 2 * (uint64_t)relation, &relinks.known);
    if (scan_find_list(query->world, SCAN_KEY_OF_RELINKS + 2 * (uint64_t)relation + 1,
                       &relinks.all))
        return relinks;
    for (Stamp at = since; at < refresh->now; at++) {
        const HistoryEntry *entry = history_at(history, at);
        if (entry->kind != ENTRY_LINK_SOURCE || entry->component != relation ||
            !query_knows(query, history_at(history, at + 1)->entity))
            continue;
        vector_push(relinks.all, (uint64_t)entity_index(entry->entity) << 32 | (at - since));
        if (query_knows(query, entry->entity)) vector_push(relinks.known, vector_last(relinks.all));
    }
    entities_sort(relinks.all, UNLIMITED);
    return relinks;
}

// 0 for the source, and 1 for the target.
static wd_entity end_of(const Refresh *refresh, uint64_t relink, size_t end) {
    const View *view = refresh->view;
    return history_at(&view->query->world->history, view->refreshed + (uint32_t)relink + end)
        ->entity;
}

// Touches the targets that a source of the joined query was linked to or unlinked from.
static void touch_relinked(Refresh *refresh, const ViewJoin *join, const Diff *diff) {
    Relinks relinks = list_relinks(refresh, join->slot->component);
    vector_each (relink, relinks.known) {
        if (budget_is_overdrawn(refresh->budget)) return;
        if (query_matches(join->view->query, end_of(refresh, *relink, 0), refresh->budget))
            touch_all(refresh, join, &(wd_entity){end_of(refresh, *relink, 1)}, 1);
    }
    const Entities *all = relinks.all;
    vector_each (gone, &diff->removed) {
        size_t place = entities_count_below(all, (uint64_t)entity_index(*gone) << 32);
        for (; place < all->count && all->items[place] >> 32 == entity_index(*gone); place++) {
            if (end_of(refresh, all->items[place], 0) == *gone)
                touch_all(refresh, join, &(wd_entity){end_of(refresh, all->items[place], 1)}, 1);
        }
    }
}

static void follow_join(Refresh *refresh, ViewJoin *join) {
    Diff diff = {0};
    diff_since(&diff, join->view, join->view, refresh->view->refreshed);
    budget_note(refresh->budget, diff.visits);
    budget_note_roughly(refresh->budget, diff.looks + diff.slot_looks);
    if (join->slot->component) {
        vector_each (entity, &diff.removed) touch_neighbours(refresh, join, *entity);
        vector_each (group, &diff.groups) {
            if (!budget_spend(refresh->budget, group->row_count)) break;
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
    size_t old_size = view->anchors.size;
    if (query->scope) region_write_state(query->scope, &view->anchors);
    vector_each (test, &query->tests) test_write_state(query, test, &view->anchors);
    if (query_has_rules(query)) put_u64(&view->anchors, sight_state(query->sight, query->guards));
    return buffer_replace_state(&view->anchors, old_size);
}

// The next of the rules that bear on the query and are valid; NULL past the last.
static const wd_query *next_rule(const wd_query *query, uint64_t *rules) {
    const wd_query *rule = NULL;
    while (*rules && !rule) rule = query->sight->rules.items[take_row(rules)].query;
    return rule;
}

// Then a write to any entity may change what it sees of another.
static bool rules_have_joins(const wd_query *query) {
    uint64_t rules = sight_rules_in_use(query->sight, query->guards);
    for (const wd_query *rule = NULL; (rule = next_rule(query, &rules));) {
        if (rule->join_count) return true;
    }
    return false;
}

// Appends the matches among the lead's candidates.
static void search_lead(Refresh *refresh, Entities *found) {
    View *view = refresh->view;
    wd_query *query = view->query;
    budget_note_roughly(refresh->budget, lead_search(&view->lead, query, found));
    size_t candidates = found->count, kept = 0;
    if (!lead_knows_tables(&view->lead, query)) {
        bool is_known =
            (!query->scope || region_is_plain(query->scope)) && !sight_hides_entities(query->sight);
        vector_each (entity, found) {
            const Location *location = world_location(query->world, *entity);
            const Table *table = world_table(query->world, location);
            if (query_accepts(query, table) && (is_known || query_knows(query, *entity)) &&
                query_admits(query, table, location->row))
                found->items[kept++] = *entity;
        }
        found->count = kept;
    }
    // The others may be hidden. But a scope may hold many more than `sees` leaves of it.
    if (query->scope && !sight_hides_entities(query->sight)) candidates = found->count;
    budget_allow(refresh->budget, found->count);
    if (lead_decides(&view->lead, query)) { // Then no row need be fetched.
        budget_spend(refresh->budget, found->count);
    } else {
        if (query->scope) entities_sort(found, UNLIMITED); // As a scan of the scope goes.
        kept = 0;
        vector_each (entity, found) {
            if (query_matches(query, *entity, refresh->budget)) found->items[kept++] = *entity;
        }
        found->count = kept;
    }
    view->passed_over = candidates - found->count;
}

// Whether searching at each refresh would cost about as much as a list of members does.
static bool may_be_small(const View *view) {
    return view->ranking || view->sees_few ||
           (view->lead.is_usable && view->passed_over <= MAX_LISTED_MEMBERS);
}

// Finds the members anew.
static void search(Refresh *refresh) {
    View *view = refresh->view;
    Entities found = {0}, lost = {0};
    int64_t spent_before = refresh->budget->spent;
    if (view->ranking) {
        ranking_refresh(view->ranking, refresh->now, refresh->budget);
        wd_targets page = ranking_page(view->ranking);
        entities_append(&found, page.entities, page.count);
    } else if (view->lead.is_usable) {
        search_lead(refresh, &found);
    } else {
        const Sight *sight = view->query->sight;
        scan_list(view->query, refresh->budget, &found);
        view->sees_few = !view->query->scope && sight_hides_entities(sight) &&
                         sight->looked_at <= (size_t)2 * MAX_LISTED_MEMBERS;
    }
    members_replace(&view->members, view->query->world, may_be_small(view), &found, &lost);
    view->is_small = may_be_small(view) && !view->members.set.count;
    view->search_visits =
        (size_t)(refresh->budget->spent - spent_before) + members_count(&view->members);
    // Those that come or go are hashed or sorted, and logged.
    budget_note(refresh->budget, members_count(&view->members) + 6 * (found.count + lost.count));
    vector_each (entity, &found) log_event(refresh, *entity, VIEW_ENTERED, 0);
    vector_each (entity, &lost) log_event(refresh, *entity, VIEW_LEFT, 0);
    if (view->query->guards) {
        const Entities *members = members_all(&view->members, &found);
        vector_each (entity, &lost) update_shown(refresh, *entity, false);
        vector_each (entity, members) update_shown(refresh, *entity, true);
    }
    vector_free(&found);
    vector_free(&lost);
}

// An entity in a table that the query does not accept costs nothing, since it may not be known.
static void reconsider(Refresh *refresh, wd_entity entity) {
    wd_query *query = refresh->view->query;
    Map *members = &refresh->view->members.set;
    const Location *location = world_find(query->world, entity);
    const Table *table = location ? world_table(query->world, location) : NULL;
    bool is_member = table && query_accepts(query, table) &&
                     query_test_row(query, table, location->row, refresh->budget);
    if (query->guards) update_shown(refresh, entity, is_member);
    if (!is_member) {
        if (map_remove(members, entity)) log_event(refresh, entity, VIEW_LEFT, 0);
    } else if (!map_find(members, entity)) {
        map_add(members, entity, 0);
        log_event(refresh, entity, VIEW_ENTERED, 0);
    }
}

// There are two ways to find the entities that the query may now judge otherwise. Both reconsider
// the same ones, once each, so which is taken does not show in what the budget has spent.

static void watch(Components *watched, wd_component component) {
    if (component && !components_contain(watched, component)) vector_push(watched, component);
}

// The components whose values decide whether a row matches.
static Components list_watched(const wd_query *query) {
    Components watched = {0};
    if (query->scope) watch(&watched, query->scope->component);
    vector_each (test, &query->tests) watch(&watched, test->component);
    uint64_t rules = sight_rules_in_use(query->sight, query->guards);
    for (const wd_query *rule = NULL; (rule = next_rule(query, &rules));) {
        vector_each (test, &rule->tests) watch(&watched, test->component);
    }
    vector_each (slot, &query->slots) {
        if (slot->joined && slot->component && !slot->reverse && !slot->optional)
            watch(&watched, slot->component);
    }
    return watched;
}

// Whether a filter with tests may judge the rows of the two tables otherwise.
static bool filters_tell_apart(const wd_query *query, const Table *one, const Table *other) {
    if (!query->filter_test_count) return false;
    vector_each (node, &query->filter) {
        wd_component component = node->kind == NODE_TEST
                                     ? query->tests.items[node->argument].component
                                 : node->kind == NODE_HAS ? node->argument
                                                          : 0;
        if (component && table_has(one, component) != table_has(other, component)) return true;
    }
    return false;
}

// Whether it is now in no table that the query accepts, or was in none at the last refresh, or has
// gained or lost a component that counts.
static bool has_crossed_tables(const Refresh *refresh, wd_entity entity) {
    wd_query *query = refresh->view->query;
    const Location *location = world_find(query->world, entity);
    if (!location || !query_accepts(query, world_table(query->world, location))) return true;
    if (location->moved < refresh->view->refreshed) return false;
    const Table *old = entity_table_at(query->world, location, refresh->view->refreshed);
    return !old || !query_accepts(query, old) || query_has_rules(query) ||
           filters_tell_apart(query, old, world_table(query->world, location));
}

// Goes over what has changed in the world. Returns how many things it looked at.
static size_t follow_changes(Refresh *refresh, const Components *watched) {
    wd_query *query = refresh->view->query;
    Stamp since = refresh->view->refreshed;
    size_t looks = refresh->now - since;
    const HistoryEntry *entry = NULL;
    for (Stamp at = since; (entry = changes_next_move(&query->world->history, since, &at));) {
        if (has_crossed_tables(refresh, entry->entity)) reconsider(refresh, entry->entity);
    }
    vector_each (table, &query->cache.tables) {
        WrittenBlocks blocks;
        written_blocks_start(&blocks, *table, since);
        vector_each (component, watched)
            written_blocks_watch(&blocks, table_column(*table, *component));
        while (written_blocks_next(&blocks)) {
            for (; blocks.rows; looks += 3) {
                wd_entity entity = (*table)->entities[blocks.first_row + take_row(&blocks.rows)];
                if (!has_crossed_tables(refresh, entity)) reconsider(refresh, entity);
            }
        }
    }
    return looks;
}

static bool has_changed(const Refresh *refresh, const Components *watched, wd_entity entity) {
    const wd_world *world = refresh->view->query->world;
    if (has_crossed_tables(refresh, entity)) return true;
    const Location *location = world_location(world, entity);
    vector_each (component, watched) {
        const Column *column = table_column(world_table(world, location), *component);
        if (column && column_written_since(column, location->row, refresh->view->refreshed))
            return true;
    }
    return false;
}

// Goes over the lead's candidates, and over the members. Likewise.
static size_t follow_lead(Refresh *refresh, const Components *watched) {
    const View *view = refresh->view;
    Entities found = {0}, spare = {0};
    const Entities *members = members_all(&view->members, &spare);
    size_t looks = lead_search(&view->lead, view->query, &found);
    vector_each (entity, &found) {
        if (!members_contain(&view->members, *entity) && has_changed(refresh, watched, *entity))
            reconsider(refresh, *entity);
    }
    vector_each (entity, members) {
        if (has_changed(refresh, watched, *entity)) reconsider(refresh, *entity);
    }
    looks += 3 * (found.count + members->count);
    vector_free(&found);
    vector_free(&spare);
    return looks;
}

static void update(Refresh *refresh) {
    View *view = refresh->view;
    assert(!view->members.list.count);
    Components watched = list_watched(view->query);
    size_t looks = (view->is_searched ? follow_lead : follow_changes)(refresh, &watched);
    // A stream may take one look at each change for nothing, but not one for each of its joins.
    if (view->is_joined) budget_note_roughly(refresh->budget, looks);
    map_each (touch, &refresh->touched) reconsider(refresh, touch->key >> JOIN_BITS);
    vector_free(&watched);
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

// Whether so much has changed anywhere that it is cheaper to go over the lead's candidates.
static bool world_is_busy(View *view) {
    if (!view->lead.index) return false;
    uint64_t count_before = view->change_count;
    view->change_count = lead_count_changes(&view->lead, view->query);
    return view->change_count - count_before >
           2 * (members_count(&view->members) + view->passed_over);
}

static void find_members(Refresh *refresh) {
    View *view = refresh->view;
    if (!view->ranking) lead_update(&view->lead, view->query, refresh->budget);
    refresh->search_needed |= view->ranking || (view->is_small && !view->lead.is_usable);
    view->is_searched = world_is_busy(view) || view->is_small || view->ranking;
    if (!refresh->search_needed && !view->is_small) {
        update(refresh);
        if (may_be_small(view)) members_list_if_few(&view->members);
        view->is_small = may_be_small(view) && !view->members.set.count;
        view->last_changed = refresh->now;
    } else if (refresh->search_needed || view->joins.count ||
               !lead_is_quiet(&view->lead, view->query, view->refreshed)) {
        search(refresh);
        view->last_changed = refresh->now;
    } else if (view->query->is_restricted) {
        // Or it would show when hidden things stand still.
        budget_note(refresh->budget, view->search_visits);
    }
}

static void refresh_members(View *view, Stamp now, Budget *budget) {
    Refresh refresh = {view, now, budget, .from_scratch = !view_reaches(view, view->refreshed)};
    budget_allow(budget, members_count(&view->members));
    budget_note(budget, VISITS_A_REFRESH * (1 + view->joins.count));
    vector_each (join, &view->joins) {
        if (budget_is_overdrawn(budget)) break;
        query_find_tables(join->view->query, budget);
        if (query_tests_rows(join->view->query)) refresh_members(join->view, now, budget);
        join->view->refreshed = now;
        refresh.from_scratch |= !view_reaches(join->view, view->refreshed);
    }
    if (budget_is_overdrawn(budget)) return;
    refresh.search_needed =
        named_entities_moved(view) || refresh.from_scratch || rules_have_joins(view->query);
    if (refresh.from_scratch) {
        view->events.count = 0;
        view->oldest = now;
    } else {
        vector_each (join, &view->joins) follow_join(&refresh, join);
    }

    find_members(&refresh);
    map_each (touch, &refresh.touched) {
        wd_entity entity = touch->key >> JOIN_BITS;
        if (!members_contain(&view->members, entity)) continue;
        log_event(&refresh, entity, VIEW_JOIN_TOUCHED, touch->key % (1 << JOIN_BITS));
    }
    map_free(&refresh.touched);
    trim_events(view);
    view->refreshed = now;
}

// A quiet world must not lose the indexes that its next change will need.
static void keep_leads(View *view, Budget *budget) {
    if (view->lead.index) lead_update(&view->lead, view->query, budget);
    if (view->ranking) keep_leads(view->ranking->inputs.view, budget);
    vector_each (join, &view->joins) keep_leads(join->view, budget);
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
    if (view->refreshed == now) {
        keep_leads(view, budget);
    } else if (view_keeps_members(view)) {
        refresh_members(view, now, budget);
    }
    view->refreshed = now;
    if (budget_is_overdrawn(budget)) invalidate(view);
    return budget_check(budget, world);
}
