#include "core/snapshot/ledgers.h"

#include <math.h>

void clock_write(Buffer *out, const wd_world *world) {
    put_f64(out, world->clock.time);
    put_u64(out, world->clock.last_serial);
}

void clock_read(Reader *in, wd_world *world) {
    double time = take_f64(in);
    uint64_t last_serial = take_u64(in);
    if (require(in, isfinite(time) && last_serial < INT64_MAX))
        world->clock = (WorldClock){time, .last_serial = last_serial};
}

void clock_assume(wd_world *world, double time) {
    world->clock.time = isfinite(time) ? time : 0;
}

static size_t ledger_count(LedgerReader reader) {
    return reader == READER_STORE ? STORED_LEDGER_COUNT : LEDGER_TTLS + 1;
}

static bool has_changes(const LedgerChanges *changes) {
    return changes->keys.count || !changes->is_listing;
}

bool ledgers_have_changes(const wd_world *world, LedgerReader reader) {
    for (size_t id = 0; id < ledger_count(reader); id++) {
        if (has_changes(&world->ledgers[id].changes[reader])) return true;
    }
    return false;
}

static void put_entry(Buffer *out, uint64_t key, const LedgerEntry *entry) {
    put_u64(out, key);
    put_u32(out, entry != NULL);
    if (!entry) return;
    put_u64(out, entry->owner);
    put_f64(out, entry->due);
    put_list(out, entry->bytes, entry->size, 1);
}

static void put_changes(Buffer *out, const Ledger *ledger, const LedgerChanges *changes) {
    Map written = {0};
    size_t list = open_list(out);
    vector_each (key, &changes->keys) {
        if (!map_ensure(&written, *key)->value++) put_entry(out, *key, ledger_find(ledger, *key));
    }
    close_list(out, list, written.count);
    map_free(&written);
}

void ledgers_write(Buffer *out, const wd_world *world, LedgerReader reader, bool whole) {
    size_t list = open_list(out), count = 0;
    for (size_t id = 0; id < ledger_count(reader); id++) {
        const Ledger *ledger = &world->ledgers[id];
        const LedgerChanges *changes = &ledger->changes[reader];
        if (whole ? !ledger->heap.count : !has_changes(changes)) continue;
        bool replaces = whole || !changes->is_listing;
        put_u32(out, id);
        put_u32(out, replaces);
        if (replaces) {
            put_u32(out, ledger->heap.count);
            vector_each (entry, &ledger->heap) put_entry(out, (*entry)->key, *entry);
        } else {
            put_changes(out, ledger, changes);
        }
        count++;
    }
    close_list(out, list, count);
}

void ledgers_forget_changes(wd_world *world, LedgerReader reader) {
    assert(!world->journal.depth);
    for (size_t id = 0; id < ledger_count(reader); id++)
        ledger_forget_changes(&world->ledgers[id], reader);
}

static void read_entry(Reader *in, wd_world *world, LedgerId id) {
    LedgerEntry head = {take_u64(in)};
    if (!take_u32(in)) {
        if (world) ledger_remove(world, id, head.key);
        return;
    }
    size_t size = 0;
    head.owner = take_u64(in);
    head.due = take_f64(in);
    const char *bytes = take_list(in, 1, &size);
    head.size = (uint32_t)size;
    if (!require(in, head.key && !isnan(head.due)) || !world) return;
    ledger_put(world, id, &head, bytes);
    require(in, id != LEDGER_TIMERS || timer_is_sound(ledger_find(&world->ledgers[id], head.key)));
}

void ledgers_read(Reader *in, wd_world *world) {
    for (uint32_t ledgers = take_u32(in); ledgers--;) {
        uint32_t id = take_u32(in), replaces = take_u32(in);
        if (!require(in, id < STORED_LEDGER_COUNT)) return;
        if (replaces && world) ledger_clear(world, id);
        for (uint32_t left = take_u32(in); left-- && !in->damaged;) read_entry(in, world, id);
    }
}
