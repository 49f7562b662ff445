#include "protocol/stream/inbox.h"

#include "protocol/json/write.h"

enum { BACKLOG_EVENTS = 8192, BACKLOG_BYTES = 4 << 20 };

// In the world's `listeners` an inbox stands twice for each name: under its player, or zero if it
// is trusted, and under this.
#define EVERYONE UINT64_MAX

static uint64_t key_of(const Hosted *hosted, const char *name, wd_entity audience) {
    return hash_bytes(hosted->epoch ^ audience, name, strlen(name));
}

static bool hears_just(const Inbox *inbox, const Names *names) {
    bool same = inbox->names.count == names->count;
    vector_each (name, names) same = same && names_contain(&inbox->names, *name);
    return same;
}

Inbox *inbox_acquire(Hosted *hosted, const Names *names, wd_entity player) {
    Map *listeners = &hosted->listeners;
    inboxes_deliver(hosted);
    for (MapEntry *entry = map_find(listeners, key_of(hosted, names->items[0], player)); entry;
         entry = map_next(listeners, entry)) {
        Inbox *inbox = entry->pointer;
        if (inbox->player != player || !hears_just(inbox, names)) continue;
        inbox->references++;
        return inbox;
    }
    Inbox *inbox = memory_allocate(sizeof *inbox);
    *inbox = (Inbox){hosted, 1, ++hosted->hub->last_inbox_serial, .player = player};
    vector_each (name, names) {
        names_add(&inbox->names, *name);
        map_add(listeners, key_of(hosted, *name, player), 0)->pointer = inbox;
        map_add(listeners, key_of(hosted, *name, EVERYONE), 0)->pointer = inbox;
    }
    return inbox;
}

void inbox_release(Inbox *inbox) {
    if (!inbox || --inbox->references) return;
    Hosted *hosted = inbox->hosted;
    vector_each (name, &inbox->names) {
        map_remove_pair(&hosted->listeners, key_of(hosted, *name, inbox->player), (uintptr_t)inbox);
        map_remove_pair(&hosted->listeners, key_of(hosted, *name, EVERYONE), (uintptr_t)inbox);
    }
    map_remove(&hosted->full_inboxes, (uintptr_t)inbox);
    vector_each (event, &inbox->events) shared_release(*event);
    vector_free(&inbox->events);
    names_free(&inbox->names);
    free(inbox);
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
static void deliver(Hosted *hosted, const wd_event *event, wd_entity audience, const char **text) {
    const Map *listeners = &hosted->listeners;
    for (MapEntry *entry = map_find(listeners, key_of(hosted, event->name, audience)); entry;
         entry = map_next(listeners, entry)) {
        Inbox *inbox = entry->pointer;
        if (inbox->next_event == hosted->next_event) continue; // Its player is listed twice.
        inbox->next_event = hosted->next_event;
        if (!*text) {
            Buffer json = {0};
            write_event(&json, event);
            *text = shared_text(json.bytes, json.size);
            buffer_free(&json);
        }
        shared_retain(*text);
        vector_push(&inbox->events, *text);
        inbox->bytes += shared_size(*text);
        inbox->heard++;
        // At twice the bound, so that trimming costs little for each event.
        if (is_over(inbox->events.count, inbox->bytes, 2)) {
            map_ensure(&hosted->full_inboxes, (uintptr_t)inbox)->pointer = inbox;
        }
    }
}

void inboxes_deliver(Hosted *hosted) {
    const wd_event *event = NULL;
    while ((event = events_next(world_events(hosted->world), &hosted->next_event))) {
        const char *text = NULL;
        deliver(hosted, event, event->to ? 0 : EVERYONE, &text);
        for (size_t index = 0; event->to && index < event->to_count; index++) {
            deliver(hosted, event, event->to[index], &text);
        }
        if (text) shared_release(text);
    }
}

static void forget_oldest(Inbox *inbox, size_t count) {
    for (size_t index = 0; index < count; index++) {
        inbox->bytes -= shared_size(inbox->events.items[index]);
        shared_release(inbox->events.items[index]);
    }
    if (count) vector_erase(&inbox->events, 0, count);
}

void inboxes_lose(Hosted *hosted) {
    inboxes_deliver(hosted);
    map_each (entry, &hosted->listeners) {
        Inbox *inbox = entry->pointer;
        if (entry->key != key_of(hosted, inbox->names.items[0], EVERYONE)) continue;
        forget_oldest(inbox, inbox->events.count);
        inbox->heard++;
    }
}

void inboxes_trim(Hosted *hosted) {
    map_each (entry, &hosted->full_inboxes) {
        Inbox *inbox = entry->pointer;
        size_t lost = 0, bytes = inbox->bytes;
        while (is_over(inbox->events.count - lost, bytes, 1)) {
            bytes -= shared_size(inbox->events.items[lost++]);
        }
        forget_oldest(inbox, lost);
    }
    map_free(&hosted->full_inboxes);
}
