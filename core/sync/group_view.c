#include "core/sync/group_view.h"

#include "core/query/scan.h"

enum { VISITS_A_CHANGE = 10, VISITS_A_VALUE = 6 };

GroupView *group_view_create(wd_query *query, int decimals) {
    GroupView *view = memory_allocate(sizeof *view);
    *view = (GroupView){query, decimals < 0 ? 0 : pow(10, decimals), .members = {&view->groups}};
    inputs_init(&view->inputs, query);
    groups_init(&view->groups, query, query->aggregate);
    return view;
}

void group_view_destroy(GroupView *view) {
    group_members_free(&view->members);
    groups_free(&view->groups);
    inputs_free(&view->inputs);
    vector_free(&view->touched);
    vector_free(&view->events);
    free(view);
}

static size_t own_bytes(const GroupView *view) {
    return group_members_bytes(&view->members) + view->groups.bytes +
           view->groups.by_hash.capacity * sizeof(MapEntry) +
           view->events.capacity * sizeof(GroupEvent) + view->touched.capacity * sizeof(Group *);
}

size_t group_view_bytes(const GroupView *view) {
    return sizeof *view + own_bytes(view) + inputs_bytes(&view->inputs);
}

Nullable group_view_value(const GroupView *view, const Group *group, size_t index) {
    const AggregateValue *value = &view->query->aggregate->values[index];
    Nullable result = tally_result(value, &group->tallies[index]);
    if (!view->scale || !result.is_set || !type_is_real(aggregate_type(value))) return result;
    double scaled = result.value.real * view->scale;
    if (fabs(scaled) < 0x1p52) result.value.real = nearbyint(scaled) / view->scale + 0.0;
    return result;
}

static uint64_t digest_of(const GroupView *view, const Group *group, Budget *budget) {
    const Aggregate *aggregate = view->query->aggregate;
    if (!group->size && aggregate->key_count) return 0;
    uint64_t digest = 1;
    for (size_t index = 0; index < aggregate->value_count; index++) {
        wd_type type = aggregate_type(&aggregate->values[index]);
        Nullable value = group_view_value(view, group, index);
        budget_note(budget, VISITS_A_VALUE + nullable_text_bytes(type, value) / TEXT_BYTES_A_VISIT);
        digest = nullable_hash(view->query->world, digest, type, value);
    }
    return digest;
}

static void touch(GroupView *view, Group *group) {
    if (!group || group->past.is_touched) return;
    group->past.is_touched = true;
    vector_push(&view->touched, group);
}

static void remove_if_unknown(GroupView *view, Group *group) {
    if (group->past.digest || group->past.event_count) return;
    group_members_forget(&view->members, group);
    groups_remove(&view->groups, group);
}

static void log_touched(GroupView *view, Stamp now, Budget *budget) {
    budget_note(budget, view->touched.count * VISITS_A_VALUE);
    vector_each (each, &view->touched) {
        GroupPast *past = &(*each)->past;
        uint64_t digest = digest_of(view, *each, budget);
        past->is_touched = false;
        if (digest != past->digest) {
            view->count += (size_t)(!!digest - !!past->digest);
            if (view->refreshed) vector_push(&view->events, (GroupEvent){now, *each, past->digest});
            past->event_count += view->refreshed != 0;
            past->digest = digest;
            past->changed = now;
            if (!past->born) past->born = now;
        }
        remove_if_unknown(view, *each);
    }
    view->touched.count = 0;
}

static size_t events_after(const GroupView *view, Stamp cursor) {
    size_t first = view->events.count;
    while (first && view->events.items[first - 1].cursor > cursor) first--;
    return first;
}

// Keeps what the last refresh's readers need, and beyond that about two events a group.
static void trim_events(GroupView *view) {
    size_t wanted = MAX(EVENTS_KEPT, 2 * view->count);
    if (view->events.count < wanted + wanted / 2) return;
    size_t excess = MIN(view->events.count - wanted, events_after(view, view->refreshed));
    for (const GroupEvent *event = view->events.items; event < view->events.items + excess;
         event++) {
        view->forgotten = event->cursor;
        if (!--event->group->past.event_count && !event->group->past.digest)
            view->oldest = event->cursor;
        remove_if_unknown(view, event->group);
    }
    vector_erase(&view->events, 0, excess);
}

static wd_status apply(GroupView *view, const InputChanges *changes, Budget *budget,
                       size_t most_bytes) {
    wd_world *world = view->query->world;
    size_t known = view->groups.by_hash.count;
    budget_note(budget,
                (changes->lost.count + changes->fresh.count) *
                    (VISITS_A_CHANGE + VISITS_A_VALUE * view->query->aggregate->value_count));
    vector_each (entity, &changes->lost) touch(view, group_members_remove(&view->members, *entity));
    vector_each (entity, &changes->fresh) {
        touch(view, group_members_remove(&view->members, *entity));
        touch(view, group_members_add(&view->members, *entity, budget));
        TRY(groups_check_count(world, view->groups.by_hash.count - known));
        TRY(budget_check(budget, world));
        if (own_bytes(view) > most_bytes) {
            return world_fail(world, WD_LIMIT_EXCEEDED,
                              "the members of these groups would take over %zu bytes", most_bytes);
        }
    }
    return WD_OK;
}

// As if every member were lost, and every match new.
static void start_again(GroupView *view, InputChanges *changes, Budget *budget) {
    map_each (entry, &view->members.numbers) vector_push(&changes->lost, entry->key);
    map_each (entry, &view->groups.by_hash) touch(view, entry->pointer);
    scan_list(view->inputs.query, budget, &changes->fresh);
}

wd_status group_view_refresh(GroupView *view, Budget *budget, size_t most_bytes) {
    InputChanges changes = {0};
    Stamp now = world_cursor(view->query->world);
    if (view->inputs.cursor != now) budget_note(budget, VISITS_A_REFRESH);
    wd_status status = inputs_refresh(&view->inputs, budget, &changes);
    if (status == WD_OK && changes.is_reset) start_again(view, &changes, budget);
    if (status == WD_OK) status = apply(view, &changes, budget, most_bytes);
    input_changes_free(&changes);
    log_touched(view, now, budget);
    trim_events(view);
    if (!view->refreshed) view->oldest = now;
    view->refreshed = now;
    if (status == WD_OK) status = budget_check(budget, view->query->world);
    if (status == WD_OK) status = groups_check_count(view->query->world, view->count);
    if (status != WD_OK) view->inputs.cursor = 0;
    return status;
}

// What a reader at a cursor holds.
typedef struct Holdings {
    const GroupView *view;
    Stamp cursor;
    Map digests; // From the address of each group that the log has changed since.
} Holdings;

enum { UNKNOWN_DIGEST = 2 }; // Real ones are odd.

static uint64_t held_digest(const Holdings *held, const Group *group) {
    if (!group || group->past.born > held->cursor) return 0;
    if (group->past.changed <= held->cursor) return group->past.digest;
    if (held->cursor < held->view->forgotten) return UNKNOWN_DIGEST;
    return map_get(&held->digests, (uintptr_t)group);
}

static void compare(Group *group, uint64_t held, GroupList *changed, GroupList *gone) {
    GroupList *list = group->past.digest ? changed : gone;
    if (group->past.digest != held) vector_push(list, group);
}

void group_view_diff(const GroupView *view, const GroupView *before, Stamp cursor, Budget *budget,
                     GroupList *changed, GroupList *gone) {
    Holdings held = {before, cursor};
    size_t first = cursor ? events_after(before, cursor) : before->events.count;
    budget_note(budget, 4 * (before->events.count - first));
    for (size_t place = before->events.count; place-- > first;) {
        const GroupEvent *event = &before->events.items[place];
        map_ensure(&held.digests, (uintptr_t)event->group)->value = event->digest;
    }
    if (view == before && cursor && cursor >= view->forgotten) {
        for (size_t place = first; place < view->events.count; place++) {
            Group *group = view->events.items[place].group;
            MapEntry *entry = map_find(&held.digests, (uintptr_t)group);
            compare(group, entry->value, changed, gone);
            entry->value = group->past.digest; // So that it is listed once.
        }
    } else {
        budget_note(budget, 4 * (view->groups.by_hash.count + before->groups.by_hash.count));
        map_each (entry, &view->groups.by_hash) {
            const Group *twin = groups_find_twin(&before->groups, entry->pointer);
            compare(entry->pointer, held_digest(&held, twin), changed, gone);
        }
        map_each (entry, &before->groups.by_hash) {
            if (held_digest(&held, entry->pointer) &&
                !groups_find_twin(&view->groups, entry->pointer))
                vector_push(gone, entry->pointer);
        }
    }
    map_free(&held.digests);
    groups_sort(view->query->aggregate, changed, budget);
    groups_sort(view->query->aggregate, gone, budget);
}
