// For paging through a large query: the entities of its tables are kept in the order of their ids,
// and caught up from the history.
#include "core/index/catalog.h"
#include "core/index/select.h"
#include "core/query/scan.h"
#include "core/storage/changes.h"

enum { MANY_ROWS = 4096 };

// Queries with the same tables are of one pattern.
static uint64_t pattern_of(const wd_query *query) {
    Buffer key = {0};
    query_write_table_key(query, &key);
    uint64_t pattern = hash_bytes(query->world->limits.identity, key.bytes, key.size);
    buffer_free(&key);
    return pattern;
}

// Both are ascending, and all that is lost is in the list.
static void subtract(Entities *list, const Entities *lost) {
    if (!lost->count) return;
    size_t kept = entities_count_below(list, lost->items[0]), next = 0;
    for (size_t place = kept; place < list->count; place++) {
        bool is_lost = next < lost->count && list->items[place] == lost->items[next];
        next += is_lost;
        list->items[kept] = list->items[place];
        kept += !is_lost;
    }
    list->count = kept;
}

static void catch_up(wd_query *query, Listing *listing, Budget *budget) {
    const wd_world *world = query->world;
    Entities gained = {0}, lost = {0};
    const HistoryEntry *entry = NULL;
    for (Stamp at = listing->refreshed;
         (entry = changes_next_move(&world->history, listing->refreshed, &at));) {
        const Location *location = world_find(world, entry->entity);
        bool was_in = query_accepted_before(query, entry);
        bool is_in = location && query_accepts(query, world_table(world, location));
        Entities *list = is_in ? &gained : &lost;
        if (is_in != was_in) vector_push(list, entry->entity);
    }
    entities_sort(&gained, budget);
    entities_sort(&lost, budget);
    subtract(&listing->entities, &lost);
    entities_merge(&listing->entities, &gained);
    vector_free(&gained);
    vector_free(&lost);
}

static void list_anew(const wd_query *query, Entities *all, Budget *budget) {
    all->count = 0;
    vector_each (table, &query->cache.tables)
        entities_append(all, (*table)->entities, (*table)->count);
    entities_sort(all, budget);
}

// NULL if the world does not keep them.
static const Entities *find_kept(wd_query *query, Budget *budget) {
    wd_world *world = query->world;
    size_t rows = query_count_rows(query);
    if (world->journal.depth || (rows < MANY_ROWS && world->indexes.policy != INDEXES_ALWAYS))
        return NULL;
    Listing *listing = catalog_for_listing(world, pattern_of(query), rows);
    if (!listing) return NULL;
    Entities *all = &listing->entities;
    world->indexes.bytes -= all->capacity * sizeof(wd_entity);
    if (history_reaches(&world->history, listing->refreshed) &&
        listing->refreshed >= world->migrated) {
        catch_up(query, listing, budget);
    } else {
        list_anew(query, all, budget);
    }
    world->indexes.bytes += all->capacity * sizeof(wd_entity);
    listing->refreshed = world->history.now;
    return all;
}

void select_by_id(wd_query *query, size_t offset, size_t limit, Budget *budget, Entities *page) {
    Entities spare = {0};
    const Entities *kept = find_kept(query, budget);
    if (!kept) list_anew(query, &spare, budget);
    const Entities all = kept ? *kept : spare; // Testing rows builds and drops no listing.
    bool tests_rows = query_tests_rows(query);
    size_t place = tests_rows ? 0 : offset, passed = place;
    for (; place < all.count && page->count < limit && !budget_is_overdrawn(budget); place++) {
        if ((!tests_rows || query_matches(query, all.items[place], budget)) && passed++ >= offset)
            vector_push(page, all.items[place]);
    }
    vector_free(&spare);
}
