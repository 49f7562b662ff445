// entity.history, page after page.
#include "clients/c/internal.h"

static bool check_arguments(const char *entity, const char *components, const char *options,
                            wd_client_error *error) {
    if (!entity || !json_is_value(entity) || !strchr("\"0123456789", *json_skip_space(entity)))
        return error_set(error, "ParseError", "the entity is not a JSON number or string");
    if (components && (!json_is_value(components) || *json_skip_space(components) != '['))
        return error_set(error, "ParseError", "the components are not a JSON list");
    if (options && !json_is_object(options))
        return error_set(error, "ParseError", "the history's options are not a JSON object");
    return true;
}

// Writes a name as its id, since it may pass to another entity between two pages. A name that
// cannot be resolved is left for entity.history to refuse.
static void write_entity(Text *out, wd_client *client, const char *entity, const char *options) {
    char *result = NULL;
    if (*json_skip_space(entity) == '"') {
        Text params = {0};
        Span world = json_member(options, "world");
        text_format(&params, "{\"entity\":%s", entity);
        if (world.start) text_format(&params, ",\"world\":%.*s", (int)world.size, world.start);
        text_add(&params, "}");
        result = wd_client_call_text(client, "entity.resolve", params.bytes, NULL);
        text_free(&params);
    }
    Span id = result ? json_member(result, "entity") : (Span){0};
    text_append(out, id.start ? id.start : entity, id.start ? id.size : strlen(entity));
    free(result);
}

// A page begins with the entity's whole state, so what that lacks was lost. `losses` has a null for
// each component that the entity had before the page, and is brought up to its end.
static void mark_losses(cJSON *page, cJSON *losses) {
    cJSON *changes = json_get(page, "changes"), *first = cJSON_GetArrayItem(changes, 0);
    cJSON *state = json_get(first, "despawned") ? NULL : json_get(first, "components");
    const cJSON *change, *component;
    cJSON_ArrayForEach(component, losses) {
        if (state && !json_get(state, component->string))
            cJSON_AddNullToObject(state, component->string);
    }
    cJSON_ArrayForEach(change, changes) {
        const cJSON *components = json_get(change, "components");
        cJSON_ArrayForEach(component, components) {
            if (cJSON_IsNull(component))
                cJSON_DeleteItemFromObjectCaseSensitive(losses, component->string);
            else if (!json_get(losses, component->string))
                cJSON_AddNullToObject(losses, component->string);
        }
    }
}

bool wd_client_history_pages(wd_client *client, const char *entity, const char *components,
                             const char *options, wd_client_page_callback *callback, void *user,
                             wd_client_error *error) {
    if (!check_arguments(entity, components, options, error)) return false;
    Text rest = {0}, params = {0};
    text_add(&rest, options ? options : "{}");
    Text since = json_take_member(&rest, "since");
    text_add(&params, "{\"entity\":");
    write_entity(&params, client, entity, rest.bytes);
    if (components) text_format(&params, ",\"components\":%s", components);
    json_write_members(&params, rest.bytes);
    size_t common_size = params.size;
    cJSON *losses = allocated(cJSON_CreateObject());
    bool has_failed = false;
    for (bool goes_on = true; goes_on;) {
        text_resize(&params, common_size);
        json_write_member(&params, "since", &since);
        text_add(&params, "}");
        cJSON *page = wd_client_call(client, "entity.history", params.bytes, error);
        has_failed = !page;
        if (has_failed) break;
        mark_losses(page, losses);
        uint64_t next = json_get_whole(page, "next");
        text_resize(&since, 0);
        text_format(&since, "%ju", (uintmax_t)next);
        goes_on = callback(page, user) && next;
        cJSON_Delete(page);
    }
    cJSON_Delete(losses);
    text_free(&rest);
    text_free(&params);
    text_free(&since);
    return !has_failed;
}

// Moves the items of each list in `history` there from the page, which is about to be freed.
static bool gather(const cJSON *page, void *history) {
    for (cJSON *all = ((cJSON *)history)->child; all; all = all->next) {
        cJSON *items = json_get(page, all->string);
        while (items && items->child)
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(items, items->child));
    }
    return true;
}

cJSON *wd_client_history(wd_client *client, const char *entity, const char *components,
                         const char *options, wd_client_error *error) {
    cJSON *history = allocated(cJSON_Parse("{\"changes\":[],\"gaps\":[]}"));
    if (wd_client_history_pages(client, entity, components, options, gather, history, error))
        return history;
    cJSON_Delete(history);
    return NULL;
}
