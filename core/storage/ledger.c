#include "core/storage/world.h"

enum { ENTRY_OVERHEAD_BYTES = 96, FEW_CHANGES = 4096 };

size_t ledger_entry_bytes(size_t size) {
    return ENTRY_OVERHEAD_BYTES + size;
}

static bool is_before(const LedgerEntry *first, const LedgerEntry *second) {
    return first->due != second->due ? first->due < second->due : first->key < second->key;
}

static void place_entry(Ledger *ledger, size_t place, LedgerEntry *entry) {
    ledger->heap.items[place] = entry;
    entry->place = (uint32_t)place;
}

// Puts the entry where it belongs, starting from a hole at `place`.
static void sift(Ledger *ledger, size_t place, LedgerEntry *entry) {
    LedgerEntry **heap = ledger->heap.items;
    for (; place && is_before(entry, heap[(place - 1) / 2]); place = (place - 1) / 2)
        place_entry(ledger, place, heap[(place - 1) / 2]);
    for (size_t child = 0; (child = 2 * place + 1) < ledger->heap.count; place = child) {
        child += child + 1 < ledger->heap.count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], entry)) break;
        place_entry(ledger, place, heap[child]);
    }
    place_entry(ledger, place, entry);
}

static void count_bytes(wd_world *world, Ledger *ledger, const LedgerEntry *entry, int sign) {
    size_t bytes = (size_t)sign * ledger_entry_bytes(entry->size);
    world->bytes += bytes;
    if (!entry->owner) return;
    MapEntry *total = map_ensure(&ledger->bytes_by_owner, entry->owner);
    if (!(total->value += bytes)) map_erase(&ledger->bytes_by_owner, total);
}

// Gives the key this entry, and returns the one that it had. Either may be NULL.
static LedgerEntry *exchange(wd_world *world, Ledger *ledger, uint64_t key, LedgerEntry *entry) {
    MapEntry *slot = map_ensure(&ledger->by_key, key);
    LedgerEntry *old = slot->pointer;
    entry ? (void)(slot->pointer = entry) : map_erase(&ledger->by_key, slot);
    if (old) {
        LedgerEntry *last = vector_pop(&ledger->heap);
        if (last != old) sift(ledger, old->place, last);
        count_bytes(world, ledger, old, -1);
    }
    if (entry) {
        vector_push(&ledger->heap, entry);
        sift(ledger, ledger->heap.count - 1, entry);
        count_bytes(world, ledger, entry, 1);
    }
    return old;
}

static void note_change(Ledger *ledger, uint64_t key) {
    for (LedgerChanges *each = ledger->changes; each < ledger->changes + LEDGER_READER_COUNT;
         each++) {
        if (!each->is_listing) continue;
        vector_push(&each->keys, key);
        each->is_listing = each->keys.count <= 2 * ledger->heap.count + FEW_CHANGES;
        if (!each->is_listing) vector_free(&each->keys);
    }
}

static void change(wd_world *world, LedgerId id, uint64_t key, LedgerEntry *entry) {
    assert(key);
    LedgerEntry *old = exchange(world, &world->ledgers[id], key, entry);
    note_change(&world->ledgers[id], key);
    if (!world->journal.depth) {
        free(old);
        return;
    }
    if (old) world->journal.pinned_bytes += sizeof *old + old->size;
    journal_note(world, (Undo){.kind = UNDO_LEDGER, .row = id, .key = key, .replaced = old});
}

void ledger_put(wd_world *world, LedgerId id, const LedgerEntry *head, const void *bytes) {
    LedgerEntry *entry = memory_allocate(sizeof *entry + head->size);
    *entry = *head;
    if (head->size) memcpy(entry->bytes, bytes, head->size);
    change(world, id, head->key, entry);
}

wd_status ledger_try_put(wd_world *world, LedgerId id, const LedgerEntry *head, const void *bytes) {
    const LedgerEntry *old = ledger_find(&world->ledgers[id], head->key);
    if (!old || old->size < head->size)
        TRY(world_check_room(world, ledger_entry_bytes(head->size)));
    ledger_put(world, id, head, bytes);
    return WD_OK;
}

bool ledger_remove(wd_world *world, LedgerId id, uint64_t key) {
    if (!key || !ledger_find(&world->ledgers[id], key)) return false;
    change(world, id, key, NULL);
    return true;
}

void ledger_clear(wd_world *world, LedgerId id) {
    const Ledger *ledger = &world->ledgers[id];
    while (ledger->heap.count) change(world, id, vector_last(&ledger->heap)->key, NULL);
}

void ledger_forget_changes(Ledger *ledger, LedgerReader reader) {
    LedgerChanges *changes = &ledger->changes[reader];
    changes->keys.count = 0;
    if (changes->keys.capacity > FEW_CHANGES) vector_free(&changes->keys);
    changes->is_listing = true;
    if (!ledger->heap.count) {
        vector_free(&ledger->heap);
        map_free(&ledger->by_key);
    }
}

void ledger_undo(wd_world *world, LedgerId id, uint64_t key, LedgerEntry *replaced) {
    Ledger *ledger = &world->ledgers[id];
    free(exchange(world, ledger, key, replaced));
    for (size_t reader = 0; reader < LEDGER_READER_COUNT; reader++)
        ledger->changes[reader].keys.count -= ledger->changes[reader].is_listing;
}

void ledger_free(Ledger *ledger) {
    vector_each (entry, &ledger->heap) free(*entry);
    vector_free(&ledger->heap);
    for (size_t reader = 0; reader < LEDGER_READER_COUNT; reader++)
        vector_free(&ledger->changes[reader].keys);
    map_free(&ledger->by_key);
    map_free(&ledger->bytes_by_owner);
}
