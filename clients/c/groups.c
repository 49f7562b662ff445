#include "clients/c/groups.h"

#include "clients/c/frame.h"

#include <search.h>

typedef struct Place {
    const cJSON *key;
    size_t index;
} Place;

static int by_key(const void *a, const void *b) {
    return json_compare(((const Place *)a)->key, ((const Place *)b)->key);
}

static Place *find(const Groups *groups, const cJSON *key) {
    Place **found = tfind(&(Place){key}, &groups->places, by_key);
    return found ? *found : NULL;
}

const cJSON *groups_get(const Groups *groups, const cJSON *key) {
    const Place *place = find(groups, key);
    return place ? groups->items[place->index].values : NULL;
}

static void add(Groups *groups, wd_stream_group group) {
    Place *place = allocated(malloc(sizeof *place));
    *place = (Place){group.key, groups->count};
    allocated(tsearch(place, &groups->places, by_key));
    ARRAY_PUSH(groups->items, groups->count, group);
}

// Gives the group to the caller, or zeros if there is none.
static wd_stream_group take(Groups *groups, const cJSON *key) {
    Place *place = find(groups, key);
    if (!place) return (wd_stream_group){0};
    wd_stream_group group = groups->items[place->index], last = groups->items[--groups->count];
    find(groups, last.key)->index = place->index;
    groups->items[place->index] = last;
    tdelete(place, &groups->places, by_key);
    free(place);
    return group;
}

static void group_free(wd_stream_group group) {
    cJSON_Delete((cJSON *)group.key);
    cJSON_Delete((cJSON *)group.values);
}

// Frees `old`.
static void list_unless_same(GroupList *list, wd_stream_group old, wd_stream_group group) {
    if (!json_equal(old.values, group.values)) ARRAY_PUSH(list->items, list->count, group);
    group_free(old);
}

static void list_gone(GroupList *list, wd_stream_group group) {
    if (!group.key) return;
    ARRAY_PUSH(list->items, list->count, (wd_stream_group){group.key});
    cJSON_Delete((cJSON *)group.values);
}

static void apply_group(GroupList *changes, Groups *groups, cJSON *sent) {
    if (!cJSON_IsArray(json_get(sent, "key"))) return;
    wd_stream_group old = take(groups, json_get(sent, "key"));
    if (!cJSON_IsObject(json_get(sent, "values"))) {
        list_gone(changes, old);
        return;
    }
    wd_stream_group group = {cJSON_DetachItemFromObjectCaseSensitive(sent, "key"),
                             cJSON_DetachItemFromObjectCaseSensitive(sent, "values")};
    add(groups, group);
    list_unless_same(changes, old, group);
}

// Frees `before`.
static GroupList compare(Groups *before, const Groups *after) {
    GroupList changes = {0};
    for (size_t i = 0; i < after->count; i++)
        list_unless_same(&changes, take(before, after->items[i].key), after->items[i]);
    while (before->count) list_gone(&changes, take(before, before->items[0].key));
    groups_free(before);
    return changes;
}

GroupList groups_apply(Groups *groups, cJSON *parts) {
    GroupList changes = {0};
    Groups fresh = {0};
    bool is_reset = part_is_reset(parts->child);
    cJSON *part, *sent;
    cJSON_ArrayForEach(part, parts) {
        if (part_is_reset(part)) groups_free(&fresh);
        const cJSON *list = json_get(part, "groups");
        cJSON_ArrayForEach(sent, list) {
            apply_group(&changes, is_reset ? &fresh : groups, sent);
        }
    }
    if (!is_reset) return changes;
    group_list_free(&changes);
    changes = compare(groups, &fresh);
    *groups = fresh;
    return changes;
}

void group_list_free(GroupList *list) {
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i].values) group_free(list->items[i]);
    free(list->items);
}

void groups_free(Groups *groups) {
    for (size_t i = 0; i < groups->count; i++) group_free(groups->items[i]);
    tdestroy(groups->places, free);
    free(groups->items);
    *groups = (Groups){0};
}
