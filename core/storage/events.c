#include "core/storage/world.h"

bool event_name_valid(const char *name) {
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.:-";
    size_t length = name ? strspn(name, allowed) : 0;
    return length >= 1 && length <= 64 && !name[length];
}

wd_status event_check_name(wd_world *world, const char *name) {
    if (event_name_valid(name)) return WD_OK;
    return world_fail(world, WD_INVALID_PARAMS,
                      "an event's name is 1 to 64 letters, digits, _ . : and -");
}

static size_t size_of(const wd_event *event) {
    return sizeof *event + event->to_count * sizeof *event->to + strlen(event->name) + 1 +
           strlen(event->data) + 1;
}

wd_status wd_event_emit(wd_world *world, const wd_event *event) {
    TRY(event_check_name(world, event->name));
    Events *events = &world->events;
    wd_event given = *event;
    given.data = event->data ? event->data : "null";
    given.to_count = event->to ? event->to_count : 0;
    given.tick = world->tick + 1;
    size_t size = size_of(&given);
    if (events_end(events) - events->ticked >= MAX_TICK_EVENTS ||
        events->bytes + size > MAX_TICK_EVENT_BYTES) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "a tick takes at most %d events, of %d bytes",
                          MAX_TICK_EVENTS, MAX_TICK_EVENT_BYTES);
    }
    wd_event *copy = memcpy(memory_allocate(size), &given, sizeof given);
    wd_entity *audience = (wd_entity *)(copy + 1);
    char *name = (char *)(audience + given.to_count), *data = stpcpy(name, given.name) + 1;
    if (given.to) copy->to = memcpy(audience, given.to, given.to_count * sizeof *audience);
    copy->name = name;
    copy->data = memcpy(data, given.data, strlen(given.data) + 1);
    vector_push(&events->list, copy);
    events->bytes += size;
    return WD_OK;
}

void events_roll_back(Events *events, uint64_t end) {
    while (events_end(events) > end) {
        wd_event *event = vector_pop(&events->list);
        events->bytes -= size_of(event);
        free(event);
    }
}

void events_end_tick(Events *events) {
    size_t old = events->ticked - events->first;
    for (size_t index = 0; index < old; index++) free(events->list.items[index]);
    if (old) vector_erase(&events->list, 0, old);
    events->first = events->ticked;
    events->ticked = events_end(events);
    events->bytes = 0;
}

void events_free(Events *events) {
    vector_each (event, &events->list) free(*event);
    vector_free(&events->list);
}
