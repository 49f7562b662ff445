#include "protocol/stream/backlog.h"

#include "protocol/json/write.h"

enum { BACKLOG_EVENTS = 8192, BACKLOG_BYTES = 4 << 20 };

// A backlog is listed twice for each event name: under its player (zero if it is trusted), and
// under this.
#define EVERYONE UINT64_MAX

static uint64_t key_of(const Backlogs *all, const char *name, wd_entity audience) {
    return hash_text(all->hosted->epoch ^ audience, name);
}

static bool hears_just(const EventBacklog *backlog, const Names *names) {
    bool same = backlog->names.count == names->count;
    vector_each (name, names) same = same && names_contain(&backlog->names, *name);
    return same;
}

EventBacklog *backlog_acquire(Backlogs *all, const Names *names, wd_entity player) {
    Map *listeners = &all->listeners;
    backlogs_deliver(all);
    for (MapEntry *entry = map_find(listeners, key_of(all, names->items[0], player)); entry;
         entry = map_next(listeners, entry)) {
        EventBacklog *backlog = entry->pointer;
        if (backlog->player != player || !hears_just(backlog, names)) continue;
        backlog->references++;
        return backlog;
    }
    EventBacklog *backlog = memory_allocate(sizeof *backlog);
    *backlog = (EventBacklog){all, 1, ++all->last_serial, .player = player};
    vector_each (name, names) {
        names_add(&backlog->names, *name);
        map_add(listeners, key_of(all, *name, player), 0)->pointer = backlog;
        map_add(listeners, key_of(all, *name, EVERYONE), 0)->pointer = backlog;
    }
    return backlog;
}

void backlog_release(EventBacklog *backlog) {
    if (!backlog || --backlog->references) return;
    Backlogs *all = backlog->all;
    vector_each (name, &backlog->names) {
        map_remove_pair(&all->listeners, key_of(all, *name, backlog->player), (uintptr_t)backlog);
        map_remove_pair(&all->listeners, key_of(all, *name, EVERYONE), (uintptr_t)backlog);
    }
    map_remove(&all->overfull, (uintptr_t)backlog);
    vector_each (event, &backlog->events) shared_release(*event);
    vector_free(&backlog->events);
    names_free(&backlog->names);
    free(backlog);
}

static void write_event(Buffer *out, const wd_event *event) {
    buffer_char(out, '{');
    write_string_member(out, "name", event->name);
    write_key(out, "data");
    buffer_text(out, event->data);
    write_natural_member(out, "tick", event->tick);
    if (event->from) write_natural_member(out, "from", event->from);
    buffer_text(out, event->from ? "}" : ",\"from\":null}");
}

static bool is_over(size_t count, size_t bytes, size_t times) {
    return count > times * BACKLOG_EVENTS || bytes > times * BACKLOG_BYTES;
}

// `*text` is written for the first that hears it.
static void deliver(Backlogs *all, const wd_event *event, wd_entity audience, const char **text) {
    const Map *listeners = &all->listeners;
    for (MapEntry *entry = map_find(listeners, key_of(all, event->name, audience)); entry;
         entry = map_next(listeners, entry)) {
        EventBacklog *backlog = entry->pointer;
        if (backlog->next_event == all->next_event) continue; // Its player is listed twice.
        backlog->next_event = all->next_event;
        if (!*text) {
            Buffer json = {0};
            write_event(&json, event);
            *text = shared_text(json.bytes, json.size);
            buffer_free(&json);
        }
        shared_retain(*text);
        vector_push(&backlog->events, *text);
        backlog->bytes += shared_size(*text);
        backlog->heard++;
        // At twice the bound, so that trimming costs little for each event.
        if (is_over(backlog->events.count, backlog->bytes, 2)) {
            map_ensure(&all->overfull, (uintptr_t)backlog)->pointer = backlog;
        }
    }
}

void backlogs_deliver(Backlogs *all) {
    const wd_event *event = NULL;
    while ((event = events_next(world_events(all->hosted->world), &all->next_event))) {
        const char *text = NULL;
        deliver(all, event, event->to ? 0 : EVERYONE, &text);
        for (size_t index = 0; event->to && index < event->to_count; index++) {
            deliver(all, event, event->to[index], &text);
        }
        if (text) shared_release(text);
    }
}

static void forget_oldest(EventBacklog *backlog, size_t count) {
    for (size_t index = 0; index < count; index++) {
        backlog->bytes -= shared_size(backlog->events.items[index]);
        shared_release(backlog->events.items[index]);
    }
    if (count) vector_erase(&backlog->events, 0, count);
}

void backlogs_lose(Backlogs *all) {
    backlogs_deliver(all);
    map_each (entry, &all->listeners) {
        EventBacklog *backlog = entry->pointer;
        if (entry->key != key_of(all, backlog->names.items[0], EVERYONE)) continue;
        forget_oldest(backlog, backlog->events.count);
        backlog->heard++;
    }
}

void backlogs_trim(Backlogs *all) {
    map_each (entry, &all->overfull) {
        EventBacklog *backlog = entry->pointer;
        size_t lost = 0, bytes = backlog->bytes;
        while (is_over(backlog->events.count - lost, bytes, 1)) {
            bytes -= shared_size(backlog->events.items[lost++]);
        }
        forget_oldest(backlog, lost);
    }
    map_free(&all->overfull);
}

void backlogs_free(Backlogs *all) {
    assert(!all->listeners.count);
    map_free(&all->listeners);
    map_free(&all->overfull);
}
