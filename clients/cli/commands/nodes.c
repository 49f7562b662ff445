// nodes, and node drain, resume and adopt: which node of a cluster owns which worlds.
#include "clients/cli/base/table.h"
#include "clients/cli/command.h"

// A list of worlds is cut after this many names, or before the one that passes this many bytes.
enum { MOST_NAMES = 3, MOST_NAME_BYTES = 40 };

typedef struct Names {
    const char **items;
    size_t count;
} Names;

static Names names_with_room(Pool *pool, const cJSON *list) {
    return (Names){pool_zeroed(pool, (size_t)cJSON_GetArraySize(list), sizeof(char *))};
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// The `worlds` of a node or of a result, sorted.
static Names worlds_of(Pool *pool, const cJSON *owner) {
    const cJSON *worlds = json_get(owner, "worlds"), *world;
    Names names = names_with_room(pool, worlds);
    cJSON_ArrayForEach(world, worlds) {
        if (cJSON_IsString(world)) names.items[names.count++] = world->valuestring;
    }
    qsort(names.items, names.count, sizeof *names.items, by_name);
    return names;
}

// Those of `names` that are not among `others`, which is sorted.
static Names without(Pool *pool, Names names, Names others) {
    Names rest = {pool_zeroed(pool, names.count, sizeof(char *))};
    for (size_t i = 0; i < names.count; i++) {
        if (!bsearch(&names.items[i], others.items, others.count, sizeof(char *), by_name))
            rest.items[rest.count++] = names.items[i];
    }
    return rest;
}

// "a, b, c and 7 more"
static const char *first_few(Pool *pool, Names names) {
    Text *text = pool_text(pool);
    size_t shown = 0;
    for (; shown < names.count && shown < MOST_NAMES; shown++) {
        if (shown && text->size + strlen(names.items[shown]) > MOST_NAME_BYTES) break;
        text_format(text, "%s%s", shown ? ", " : "", names.items[shown]);
    }
    if (shown < names.count) text_format(text, " and %zu more", names.count - shown);
    return text_string(text);
}

// "2 worlds moved: a, b"
static void print_worlds(Pool *pool, Style style, Names names, const char *fate) {
    print_format(stdout, style, "%s %s%s%s", count_text(pool, names.count, names.count, "world"),
                 fate, names.count ? ": " : "", first_few(pool, names));
    putchar('\n');
}

// A paragraph for each reason, of which there are only a few.
static void print_unowned(Pool *pool, const cJSON *list) {
    const cJSON *unowned = json_get(list, "unowned"), *world;
    Names told = names_with_room(pool, unowned);
    for (const cJSON *first = unowned ? unowned->child : NULL; first; first = first->next) {
        const char *reason = json_get_string(first, "reason");
        size_t at = 0;
        while (at < told.count && !equal(told.items[at], reason)) at++;
        if (at < told.count) continue;
        told.items[told.count++] = reason;
        Names names = names_with_room(pool, unowned);
        cJSON_ArrayForEach(world, unowned) {
            if (equal(json_get_string(world, "reason"), reason))
                names.items[names.count++] = json_get_string(world, "world");
        }
        qsort(names.items, names.count, sizeof *names.items, by_name);
        putchar('\n');
        print_worlds(pool, YELLOW, names, "without an owner");
        print_format(stdout, PLAIN, "  %s", reason);
        putchar('\n');
    }
}

static Table *create_node_table(Pool *pool) {
    return table_create(pool, (const char *[]){"node", "state", "load", "lag", "connections",
                                               "copies", "takeovers", "worlds", NULL});
}

static void add_node(Pool *pool, Table *table, const cJSON *node) {
    static const char *const counts[] = {"connections", "copies", "takeovers"};
    size_t line = table_lines(table), column = 0;
    const char *state = json_get_string(node, "state");
    Style style = equal(state, "ready") ? PLAIN : equal(state, "silent") ? RED : YELLOW;
    table_set_value(table, line, column++, json_get(node, "name"));
    table_set(table, line, column++, style, state);
    table_set_number(table, line, column++, PLAIN,
                     pool_format(pool, "%.0f%%", 100 * json_get_number(node, "load")));
    table_set_number(table, line, column++, PLAIN,
                     pool_format(pool, "%.0f ms", json_get_number(node, "lag_ms")));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        table_set_value(table, line, column++, json_get(node, counts[i]));
    table_set_number(table, line, column, CYAN,
                     pool_format(pool, "%d", cJSON_GetArraySize(json_get(node, "worlds"))));
}

static void show_nodes(Session *session, const cJSON *list) {
    Pool *pool = &session->pool;
    Table *table = create_node_table(pool);
    size_t names_column = table_add_column(table, "");
    const cJSON *nodes = json_get(list, "nodes"), *node;
    cJSON_ArrayForEach(node, nodes) {
        add_node(pool, table, node);
        table_set(table, table_lines(table) - 1, names_column, PLAIN,
                  first_few(pool, worlds_of(pool, node)));
    }
    table_print(table);
    print_unowned(pool, list);
}

static void show_node(Session *session, const cJSON *node) {
    Table *table = create_node_table(&session->pool);
    add_node(&session->pool, table, node);
    table_print(table);
    Names names = worlds_of(&session->pool, node);
    if (names.count) putchar('\n');
    for (size_t i = 0; i < names.count; i++) {
        print(stdout, PLAIN, names.items[i]);
        putchar('\n');
    }
}

static const cJSON *find_node(const cJSON *node, const char *name) {
    while (node && !equal(json_get_string(node, "name"), name)) node = node->next;
    return node;
}

static const cJSON *first_node(const cJSON *list) {
    return cJSON_GetArrayItem(json_get(list, "nodes"), 0);
}

bool run_nodes(Session *session) {
    if (!session->argument_count) return request_and_show(session, "node.list", NULL, show_nodes);
    const char *name = session->arguments[0];
    const cJSON *list = request(session, "node.list", NULL);
    if (!list) return false;
    const cJSON *node = find_node(first_node(list), name);
    if (!node) return fail(session, FAILURE, "no node \"%s\"; \"nodes\" lists them", name);
    if (find_node(node->next, name))
        return fail(session, FAILURE, "several nodes have this name; give each its own --node");
    Text *json = pool_text(&session->pool);
    json_write(json, node);
    return show_result(session, json->bytes, show_node);
}

// What a node owned before a command, and what it owns afterwards.
typedef void ShowMoves(Session *session, Names before, Names after);

// The daemon answers once the worlds have moved, and sends heartbeats until then.
static bool command_node(Session *session, const char *method, ShowMoves *show) {
    Pool *pool = &session->pool;
    const char *name = session->arguments[0];
    const char *params = pool_format(pool, "{\"node\":%s}", pool_quote(pool, name));
    if (session->json) return request_and_show(session, method, params, NULL);
    const cJSON *list = request(session, "node.list", NULL);
    const cJSON *result = list ? request(session, method, params) : NULL;
    if (!result) return false;
    show(session, worlds_of(pool, find_node(first_node(list), name)), worlds_of(pool, result));
    return session->status == SUCCESS;
}

static void print_state(Session *session, const char *state) {
    print_format(stdout, PLAIN, "node %s %s", session->arguments[0], state);
    putchar('\n');
}

static void show_drain(Session *session, Names before, Names after) {
    print_state(session, "takes no worlds until it is resumed");
    print_worlds(&session->pool, PLAIN, without(&session->pool, before, after), "moved");
    if (!after.count) return;
    print_worlds(&session->pool, YELLOW, after, "stayed");
    puts("  a world stays if it is kept in memory only, or if no other node can take it:\n"
         "  none is ready, or none has its modules, scripts and template");
}

static void show_resume(Session *session, Names before, Names after) {
    (void)before;
    print_state(session, "takes worlds again");
    print_worlds(&session->pool, PLAIN, after, "owned");
}

static void show_adopt(Session *session, Names before, Names after) {
    print_worlds(&session->pool, PLAIN, without(&session->pool, after, before), "adopted");
    const cJSON *list = request(session, "node.list", NULL);
    if (list) print_unowned(&session->pool, list);
}

bool run_node_drain(Session *session) {
    return command_node(session, "node.drain", show_drain);
}

bool run_node_resume(Session *session) {
    return command_node(session, "node.resume", show_resume);
}

bool run_node_adopt(Session *session) {
    return command_node(session, "node.adopt", show_adopt);
}
