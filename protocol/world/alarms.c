#include "protocol/world/alarms.h"

static void put(Alarms *alarms, size_t index, Actor *actor) {
    alarms->items[index] = actor;
    actor->alarm_place = index + 1;
}

// Puts the actor where it belongs, starting from a hole at `index`.
static void sift(Alarms *alarms, size_t index, Actor *actor) {
    Actor **items = alarms->items;
    for (; index && items[(index - 1) / 2]->alarm_ns > actor->alarm_ns; index = (index - 1) / 2) {
        put(alarms, index, items[(index - 1) / 2]);
    }
    for (size_t child = 0; (child = 2 * index + 1) < alarms->count; index = child) {
        child += child + 1 < alarms->count && items[child + 1]->alarm_ns < items[child]->alarm_ns;
        if (items[child]->alarm_ns >= actor->alarm_ns) break;
        put(alarms, index, items[child]);
    }
    put(alarms, index, actor);
}

void alarms_set(Alarms *alarms, Actor *actor, uint64_t alarm_ns) {
    size_t place = actor->alarm_place;
    assert(!place || alarms->items[place - 1] == actor);
    actor->alarm_ns = alarm_ns;
    if (alarm_ns != NEVER) {
        if (!place) vector_push(alarms, actor);
        sift(alarms, (place ? place : alarms->count) - 1, actor);
    } else if (place) {
        Actor *last = vector_pop(alarms);
        if (last != actor) sift(alarms, place - 1, last);
        actor->alarm_place = 0;
    }
}
