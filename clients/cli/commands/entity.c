// spawn, get, set, remove, despawn and resolve.
#include "clients/cli/base/table.h"
#include "clients/cli/command.h"
#include "clients/cli/schema.h"

// The start of params that name the entity in the first argument.
static Text *begin_params(Session *session) {
    Text *params = pool_text(&session->pool);
    text_format(params, "{\"entity\":%s", entity_json(session, session->arguments[0]));
    return params;
}

static bool finish(Session *session, const char *method, Text *params, Show *show) {
    text_add(params, "}");
    return request_and_show(session, method, params->bytes, show);
}

// From the arguments from `first` on: assignments, or one JSON object.
static bool write_components(Session *session, Text *params, size_t first) {
    char **words = session->arguments + first;
    size_t count = session->argument_count - first;
    if (!count) return true;
    json_write_key(params, "components");
    if (count == 1 && *json_skip_space(words[0]) == '{') {
        text_add(params, words[0]);
        return check_json_object(session, "the components", words[0]);
    }
    Schema schema;
    return schema_fetch(session, &schema) &&
           assignments_write_words(session, &schema, params, words, count);
}

static void write_component_names(Session *session, Text *params) {
    json_write_key(params, "components");
    text_add(params, arguments_json(session, 1));
}

static void show_spawned(Session *session, const cJSON *result) {
    (void)session;
    printf("%ju\n", (uintmax_t)json_get_whole(result, "entity"));
}

bool run_spawn(Session *session) {
    Text *params = pool_text(&session->pool);
    text_add(params, "{");
    return write_expiry_option(session, params, "ttl") && write_components(session, params, 0) &&
           finish(session, "entity.spawn", params, show_spawned);
}

static void add_line(Pool *pool, Table *table, const char *name, const cJSON *value) {
    Text *text = pool_text(pool);
    if (cJSON_IsString(value))
        text_add(text, value->valuestring);
    else
        json_write(text, value);
    size_t line = table_lines(table);
    table_set(table, line, 0, PLAIN, name);
    table_set(table, line, 1, cJSON_IsString(value) ? PLAIN : CYAN, text->bytes);
}

static void show_entity(Session *session, const cJSON *result) {
    Pool *pool = &session->pool;
    const char *id = pool_format(pool, "%ju", (uintmax_t)json_get_whole(result, "entity"));
    Table *table = table_create(pool, (const char *[]){"entity", id, NULL});
    const cJSON *handle = json_get(result, "handle"), *component, *field;
    if (handle) add_line(pool, table, "handle", handle);
    const cJSON *components = json_get(result, json_get(result, "data") ? "data" : "components");
    cJSON_ArrayForEach(component, components) {
        if (!cJSON_IsObject(component) || !component->child) {
            add_line(pool, table, component->string, component);
            continue;
        }
        cJSON_ArrayForEach(field, component) {
            const char *path = pool_format(pool, "%s.%s", component->string, field->string);
            add_line(pool, table, path, field);
        }
    }
    table_print(table);
}

bool run_get(Session *session) {
    Text *params = begin_params(session);
    if (session->argument_count > 1) write_component_names(session, params);
    return finish(session, "entity.get", params, show_entity);
}

bool run_set(Session *session) {
    Text *params = begin_params(session);
    if (option(session, "create")) text_add(params, ",\"create\":true");
    if (session->argument_count == 1) {
        if (!option(session, "ttl"))
            return fail(session, BAD_USAGE, "usage: %sset ENTITY FIELD=VALUE...",
                        session->is_interactive ? "" : "worldctl ");
        text_add(params, ",\"components\":{}");
    }
    return write_expiry_option(session, params, "ttl") && write_components(session, params, 1) &&
           finish(session, "entity.set", params, NULL);
}

bool run_remove(Session *session) {
    Text *params = begin_params(session);
    write_component_names(session, params);
    return finish(session, "entity.remove", params, NULL);
}

static void show_despawned(Session *session, const cJSON *result) {
    fputs(option(session, "dry-run") ? "would despawn " : "despawned ", stdout);
    print_count(json_get_whole(result, "despawned"), "entity\n", "entities\n");
}

bool run_despawn(Session *session) {
    const char *query = option(session, "query");
    if (!query == !session->argument_count)
        return fail(session, BAD_USAGE, "despawn takes either entities or --query QUERY");
    Text *params = pool_text(&session->pool);
    if (query) {
        // An unset shell variable must not empty the world.
        if (!*json_skip_space(query))
            return fail(session, BAD_USAGE, "the query is empty; {} matches every entity");
        query = query_json(session, query);
        if (!query) return false;
        text_format(params, "{\"query\":%s", query);
    } else {
        text_add(params, "{\"entities\":[");
        for (size_t i = 0; i < session->argument_count; i++) {
            json_write_comma(params);
            text_add(params, entity_json(session, session->arguments[i]));
        }
        text_add(params, "]");
    }
    if (option(session, "dry-run")) text_add(params, ",\"dry_run\":true");
    return finish(session, "batch.despawn", params, show_despawned);
}

// entity.resolve knows only the present, so the row is picked from all that matched then.
static bool resolve_in_the_past(Session *session, Text *params, const char *query) {
    Pool *pool = &session->pool;
    text_add(params, ",\"components\":[]}");
    const cJSON *found = request(session, "entity.get", params->bytes), *row;
    if (!found) return false;
    uintmax_t entity = json_get_whole(found, "entity");
    if (!query)
        return show_result(session, pool_format(pool, "{\"entity\":%ju}", entity), show_entity);
    const cJSON *result = request(session, "query.run", pool_format(pool, "{\"query\":%s}", query));
    if (!result) return false;
    const cJSON *rows = json_get(result, "rows");
    cJSON_ArrayForEach(row, rows) {
        if (json_get_whole(row, "entity") != entity) continue;
        Text *json = pool_text(pool);
        json_write(json, row);
        return show_result(session, json->bytes, show_entity);
    }
    return fail(session, FAILURE, "entity %ju did not match the query at tick %s", entity,
                session->at);
}

bool run_resolve(Session *session) {
    Text *params = begin_params(session);
    const char *query = query_from_arguments(session, 1, NULL);
    if (query) {
        query = query_json(session, query);
        if (!query) return false;
    }
    if (session->at) return resolve_in_the_past(session, params, query);
    if (query) text_format(params, ",\"query\":%s", query);
    return finish(session, "entity.resolve", params, show_entity);
}
