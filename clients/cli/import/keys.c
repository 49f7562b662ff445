// The names and ids that rows have and link to. Each is looked up in the file and in the world.
#include "clients/cli/import/import.h"

enum { MAX_LOOKUP_NAMES = 100000, MAX_LOOKUP_BYTES = 1 << 19, ID_PAGE = 500000 };

size_t key_add(Import *import, const char *json) {
    size_t count = import->key_texts.count, key = names_add(&import->key_texts, json);
    if (key == count) ARRAY_PUSH(import->keys, count, (Key){.name = NO_NAME});
    return key;
}

const char *key_link(Import *import, const Binding *binding, const char *json) {
    size_t key = key_add(import, json);
    if (import->keys[key].name != NO_NAME) key = import->keys[key].name;
    ARRAY_PUSH(import->links, import->link_count,
               (Link){import->row_count - 1, key, binding, import->keys[key].last_link});
    import->keys[key].last_link = import->link_count;
    return names_get(&import->key_texts, key);
}

// Marks the keys of the rows that a query gives. Returns how many rows there were, or -1.
static int find_in_world(Import *import, const char *params) {
    Pool *pool = &import->session->pool;
    size_t pool_count = pool->count;
    const cJSON *result = request(import->session, "query.run", params), *row;
    if (!result) return -1;
    const cJSON *rows = json_get(result, "rows");
    Text *json = pool_text(pool);
    cJSON_ArrayForEach(row, rows) {
        const cJSON *name = json_get(json_get(row, "data"), "Name");
        text_resize(json, 0);
        if (name)
            json_write(json, name);
        else
            text_format(json, "%ju", (uintmax_t)json_get_whole(row, "entity"));
        size_t key = names_find(&import->key_texts, json->bytes);
        if (key != NO_NAME) import->keys[key].is_in_world = true;
    }
    int count = cJSON_GetArraySize(rows);
    pool_rewind(pool, pool_count);
    return count;
}

static bool look_up_ids(Import *import) {
    int count = ID_PAGE;
    for (size_t offset = 0; count == ID_PAGE; offset += ID_PAGE)
        count = find_in_world(import, pool_format(&import->session->pool,
                                                  "{\"query\":{},\"offset\":%zu,\"limit\":%d}",
                                                  offset, ID_PAGE));
    return count >= 0;
}

static bool look_up_handle(Import *import, size_t key) {
    Session *session = import->session;
    const char *params =
        pool_format(&session->pool, "{\"entity\":%s}", names_get(&import->key_texts, key));
    import->keys[key].is_in_world = try_request(session, "entity.resolve", params);
    return import->keys[key].is_in_world || !equal(session->error.kind, "Disconnected") ||
           fail_request(session);
}

// Without --update an id is a label, which means something only in the file. With it, a row's own
// name may be new or not.
static bool look_up_keys(Import *import) {
    Pool *pool = &import->session->pool;
    Text *names = pool_text(pool), *params = pool_text(pool);
    size_t count = 0, total = import->key_texts.count;
    bool has_ids = false;
    for (size_t key = 0; key < total; key++) {
        const char *json = names_get(&import->key_texts, key);
        if (*json != '"') {
            has_ids |= import->is_update && import->keys[key].name == NO_NAME;
        } else if (json[1] == '#') {
            if (!look_up_handle(import, key)) return false;
        } else if (!import->is_update || import->keys[key].last_link) {
            json_write_comma(names);
            text_add(names, json);
            count++;
        }
        bool is_full = count == MAX_LOOKUP_NAMES || names->size > MAX_LOOKUP_BYTES;
        if (!count || (!is_full && key + 1 < total)) continue;
        text_resize(params, 0);
        text_format(params,
                    "{\"query\":{\"select\":[\"Name\"],\"where\":[[\"Name\",\"in\",[%s]]]}}",
                    names->bytes);
        if (find_in_world(import, params->bytes) < 0) return false;
        text_resize(names, count = 0);
    }
    return !has_ids || look_up_ids(import);
}

static bool check_own_key(Import *import, size_t row, size_t number) {
    if (number == NO_NAME) return true;
    const Key *key = &import->keys[number];
    const char *json = names_get(&import->key_texts, number);
    if (import->is_update)
        return *json == '"' || key->is_in_world ||
               row_refuse(import, row, NULL, NULL, "no entity has the id %s", json);
    if (key->is_in_world)
        return row_refuse(import, row, NULL, NULL,
                          "the name %s is taken; --update writes to entities that exist", json);
    return !key->rows ||
           row_refuse(import, row, NULL, NULL,
                      "the key %s is also on line %zu; with --update the last one wins", json,
                      key->line);
}

static void count_own_key(Import *import, const Row *row, size_t number) {
    if (number != NO_NAME && !import->keys[number].rows++) import->keys[number].line = row->line;
}

// Takes a row that has turned out bad off its keys, and adds those that no row is left to have.
static void release_keys(Import *import, Row *row, size_t **lost, size_t *lost_count) {
    const size_t keys[] = {row->name, row->id};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i] != NO_NAME && !--import->keys[keys[i]].rows)
            ARRAY_PUSH(*lost, *lost_count, keys[i]);
    row->name = row->id = NO_NAME;
}

void keys_follow_refusals(Import *import) {
    size_t *lost = NULL, count = 0;
    for (size_t i = 0; i < import->row_count; i++)
        if (import->rows[i].is_bad) release_keys(import, &import->rows[i], &lost, &count);
    for (size_t i = 0; i < count; i++) {
        const Key *key = &import->keys[lost[i]];
        for (size_t at = key->is_in_world ? 0 : key->last_link; at;) {
            const Link *link = &import->links[at - 1];
            at = link->previous;
            row_refuse(import, link->row, link->binding, NULL, "%s is the key of a bad row",
                       names_get(&import->key_texts, link->key));
            release_keys(import, &import->rows[link->row], &lost, &count);
        }
    }
    free(lost);
}

static void check_link(Import *import, const Link *link) {
    const Key *key = &import->keys[link->key];
    const char *json = names_get(&import->key_texts, link->key);
    if (key->rows || key->is_in_world) return;
    if (*json == '"')
        row_refuse(import, link->row, link->binding, NULL, "%s names no entity and no good row",
                   json);
    else if (import->is_update)
        row_refuse(import, link->row, link->binding, NULL, "no entity has the id %s", json);
    else
        row_refuse(import, link->row, link->binding, NULL,
                   "no good row has the id %s; only --update takes the world's ids", json);
}

bool keys_check(Import *import) {
    if (!look_up_keys(import)) return false;
    for (size_t i = 0; i < import->row_count; i++) {
        Row *row = &import->rows[i];
        if (row->is_bad || !check_own_key(import, i, row->name) ||
            !check_own_key(import, i, row->id))
            row->name = row->id = NO_NAME;
        count_own_key(import, row, row->name);
        count_own_key(import, row, row->id);
    }
    for (size_t i = 0; i < import->link_count; i++) check_link(import, &import->links[i]);
    keys_follow_refusals(import);
    return true;
}
