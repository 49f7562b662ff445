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

// A lifecycle stream may list an entity as changed that it never showed, so what the mirror holds
// decides between added and changed.
static void apply_row(Changes *changes, Mirror *mirror, const cJSON *row, bool has_every_slot,
                      bool null_deletes) {
    uint64_t entity = json_get_whole(row, "entity");
    cJSON *slots = json_get(row, "data"), *data = mirror_get(mirror, entity);
    if (!cJSON_IsObject(slots)) return;
    RowList *list = data ? &changes->changed : &changes->added;
    if (!data) {
        data = allocated(cJSON_CreateObject());
        mirror_add(mirror, entity, data);
    }
    while (has_every_slot && data->child) cJSON_DeleteItemFromArray(data, 0);
    members_merge(data, slots, null_deletes && !has_every_slot);
    list_row(list, entity, data);
}

static void remove_row(Changes *changes, Mirror *mirror, uint64_t entity) {
    cJSON *data = mirror_take(mirror, entity);
    if (data) list_row(&changes->removed, entity, data);
}

// The part's rows are freed as soon as they are used up, to keep a large snapshot's peak low.
static void apply_part(Changes *changes, Mirror *mirror, cJSON *part, bool null_deletes) {
    const cJSON *removed = json_get(part, "removed"), *item;
    cJSON *added = cJSON_DetachItemFromObjectCaseSensitive(part, "added");
    cJSON *changed = cJSON_DetachItemFromObjectCaseSensitive(part, "changed");
    cJSON_ArrayForEach(item, removed) {
        remove_row(changes, mirror, json_whole(item));
    }
    cJSON_ArrayForEach(item, added) {
        apply_row(changes, mirror, item, true, null_deletes);
    }
    cJSON_ArrayForEach(item, changed) {
        apply_row(changes, mirror, item, false, null_deletes);
    }
    cJSON_Delete(added);
    cJSON_Delete(changed);
}

// Frees `before`.
static Changes compare(Mirror *before, const Mirror *after) {
    Changes changes = {0};
    for (size_t i = 0; i < after->count; i++) {
        wd_stream_row row = after->rows[i];
        cJSON *old = mirror_take(before, row.entity);
        if (!old || !same_slots(old, row.data))
            list_row(old ? &changes.changed : &changes.added, row.entity, row.data);
        cJSON_Delete(old);
    }
    while (before->count) remove_row(&changes, before, before->rows[0].entity);
    mirror_free(before);
    return changes;
}

Changes frame_apply(Mirror *mirror, cJSON *parts, bool null_deletes) {
    Changes changes = {0};
    Mirror fresh = {0};
    bool is_reset = part_is_reset(parts->child);
    for (cJSON *part = parts->child; part; part = part->next) {
        if (part_is_reset(part)) mirror_free(&fresh);
        apply_part(&changes, is_reset ? &fresh : mirror, part, null_deletes);
    }
    if (!is_reset) return changes;
    changes_free(&changes);
    changes = compare(mirror, &fresh);
    *mirror = fresh;
    return changes;
}

// The last sequence that the parts bring.
static Order read_order(const cJSON *parts) {
    Order order = {0};
    bool is_whole = false;
    const cJSON *part, *entity;
    cJSON_ArrayForEach(part, parts) {
        const cJSON *entities = json_get(part, "order");
        cJSON_ArrayForEach(entity, entities) {
            if (is_whole) order.count = 0;
            is_whole = false;
            ARRAY_PUSH(order.entities, order.count, json_whole(entity));
        }
        if (part_is_last(part)) is_whole = true;
    }
    return order;
}

bool frame_apply_order(Order *order, Mirror *mirror, const cJSON *parts) {
    Order sent = mirror->count ? read_order(parts) : (Order){0};
    if (mirror->count && !sent.entities) return false;
    bool differs = sent.count != order->count;
    for (size_t i = 0; !differs && i < sent.count; i++)
        differs = sent.entities[i] != order->entities[i];
    free(order->entities);
    *order = sent;
    mirror_arrange(mirror, order->entities, order->count);
    return differs;
}

void changes_free(Changes *changes) {
    for (size_t i = 0; i < changes->removed.count; i++)
        cJSON_Delete((cJSON *)changes->removed.rows[i].data);
    free(changes->added.rows);
    free(changes->changed.rows);
    free(changes->removed.rows);
}
