// For paging through a large query: the entities of its tables are kept in the order of their ids,
// and caught up from the history.
#include "core/index/catalog.h"
#include "core/index/select.h"
#include "core/query/scan.h"
#include "core/storage/changes.h"

enum { MANY_ROWS = 4096, FIRST_BATCH = 256, BATCH_GROWTH = 32 };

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
    budget_note_roughly(budget, world->history.now - listing->refreshed);
    if (gained.count || lost.count) budget_note(budget, listing->entities.count / 16);
    entities_sort(&gained, budget);
    entities_sort(&lost, budget);
    subtract(&listing->entities, &lost);
    entities_merge(&listing->entities, &gained);
    vector_free(&gained);
    vector_free(&lost);
}

// Lists the `wanted` lowest ids above `after` in the query's tables.
static void list_lowest(const wd_query *query, wd_entity after, size_t wanted, Budget *budget,
                        Entities *lowest) {
    wd_entity bound = UINT64_MAX;
    lowest->count = 0;
    vector_each (table, &query->cache.tables) {
        for (uint32_t row = 0; row < (*table)->count; row++) {
            wd_entity entity = (*table)->entities[row];
            if (entity <= after || entity > bound) continue;
            vector_push(lowest, entity);
            if (lowest->count < 2 * wanted) continue;
            entities_sort(lowest, UNLIMITED); // How often depends on tables, which may be hidden.
            lowest->count = wanted;
            bound = vector_last(lowest);
        }
    }
    entities_sort(lowest, UNLIMITED);
    lowest->count = MIN(lowest->count, wanted);
    budget_note(budget, query_count_rows(query) / 4 + 2 * lowest->count);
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
        list_lowest(query, 0, MAX_ENTITIES, budget, all);
    }
    world->indexes.bytes += all->capacity * sizeof(wd_entity);
    listing->refreshed = world->history.now;
    return all;
}

// Adds the matches among these to the page, once `*offset` have been passed over. Testing rows
// builds and drops no listing.
static void fill_page(wd_query *query, const Entities ids, size_t *offset, size_t limit,
                      Budget *budget, Entities *page) {
    bool tests_rows = query_tests_rows(query);
    size_t place = tests_rows ? 0 : MIN(*offset, ids.count);
    *offset -= place;
    for (; place < ids.count && page->count < limit && !budget_is_overdrawn(budget); place++) {
        if (tests_rows && !query_matches(query, ids.items[place], budget)) continue;
        *offset ? (void)--*offset : vector_push(page, ids.items[place]);
    }
}

void select_by_id(wd_query *query, size_t offset, size_t limit, Budget *budget, Entities *page) {
    const Entities *kept = find_kept(query, budget);
    if (kept) {
        fill_page(query, *kept, &offset, limit, budget, page);
        return;
    }
    Entities batch = {0};
    size_t wanted = MAX(MIN(offset, MAX_ENTITIES) + limit, FIRST_BATCH);
    for (bool has_more = true; has_more && page->count < limit && !budget_is_overdrawn(budget);
         wanted *= BATCH_GROWTH) {
        list_lowest(query, batch.count ? vector_last(&batch) : 0, wanted, budget, &batch);
        fill_page(query, batch, &offset, limit, budget, page);
        has_more = batch.count == wanted;
    }
    vector_free(&batch);
}
