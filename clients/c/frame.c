#include "clients/c/frame.h"

static void list_row(RowList *list, uint64_t entity, const cJSON *data) {
    ARRAY_PUSH(list->rows, list->count, (wd_stream_row){entity, data});
}

void members_merge(cJSON *object, cJSON *update, bool null_deletes) {
    while (update && update->child) {
        cJSON *member = cJSON_DetachItemViaPointer(update, update->child);
        cJSON *old = json_get(object, member->string);
        if (null_deletes && cJSON_IsNull(member)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(object, old));
            cJSON_Delete(member);
        } else if (old) {
            cJSON_ReplaceItemViaPointer(object, old, member);
        } else {
            cJSON_AddItemToArray(object, member); // It has its key already.
        }
    }
}

// Under `*`, slots that were gained one by one are in another order than a reset brings them.
static bool same_slots(const cJSON *a, const cJSON *b) {
    for (const cJSON *slot = a->child; slot; slot = slot->next)
        if (!json_equal(slot, json_get(b, slot->string))) return false;
    return cJSON_GetArraySize(a) == cJSON_GetArraySize(b);
}

typedef struct Application {
    Mirror *mirror;
    Mirror before_reset;
    bool null_deletes;
    Changes changes;
} Application;

// A lifecycle stream may list an entity as changed that it never showed, so what the mirror holds
// decides between added and changed.
static void apply_row(Application *application, const cJSON *row, bool has_every_slot) {
    uint64_t entity = json_get_whole(row, "entity");
    cJSON *slots = json_get(row, "data"), *data = mirror_get(application->mirror, entity);
    if (!cJSON_IsObject(slots)) return;
    if (data) {
        while (has_every_slot && data->child) cJSON_DeleteItemFromArray(data, 0);
        members_merge(data, slots, application->null_deletes && !has_every_slot);
        list_row(&application->changes.changed, entity, data);
        return;
    }
    data = allocated(cJSON_CreateObject());
    members_merge(data, slots, application->null_deletes && !has_every_slot);
    mirror_add(application->mirror, entity, data);
    cJSON *old = mirror_take(&application->before_reset, entity);
    if (!old)
        list_row(&application->changes.added, entity, data);
    else if (!same_slots(old, data))
        list_row(&application->changes.changed, entity, data);
    cJSON_Delete(old);
}

static void remove_row(Changes *changes, Mirror *mirror, uint64_t entity) {
    cJSON *data = mirror_take(mirror, entity);
    if (data) list_row(&changes->removed, entity, data);
}

Changes frame_apply(Mirror *mirror, cJSON *parts, bool null_deletes) {
    Application application = {.mirror = mirror, .null_deletes = null_deletes};
    Mirror *before = &application.before_reset;
    if (cJSON_IsTrue(json_get(parts->child, "reset"))) {
        *before = *mirror;
        *mirror = (Mirror){0};
    }
    const cJSON *part, *item;
    cJSON_ArrayForEach(part, parts) {
        const cJSON *removed = json_get(part, "removed");
        cJSON_ArrayForEach(item, removed) {
            remove_row(&application.changes, mirror, json_whole(item));
        }
    }
    // Each part is freed as soon as it is used up, to keep a large snapshot's peak low.
    for (cJSON *each = parts->child; each; each = each->next) {
        cJSON *added = cJSON_DetachItemFromObjectCaseSensitive(each, "added");
        cJSON *changed = cJSON_DetachItemFromObjectCaseSensitive(each, "changed");
        cJSON_ArrayForEach(item, added) {
            apply_row(&application, item, true);
        }
        cJSON_ArrayForEach(item, changed) {
            apply_row(&application, item, false);
        }
        cJSON_Delete(added);
        cJSON_Delete(changed);
    }
    while (before->count) remove_row(&application.changes, before, before->rows[0].entity);
    mirror_free(before);
    return application.changes;
}

void changes_free(Changes *changes) {
    for (size_t i = 0; i < changes->removed.count; i++)
        cJSON_Delete((cJSON *)changes->removed.rows[i].data);
    free(changes->added.rows);
    free(changes->changed.rows);
    free(changes->removed.rows);
}
