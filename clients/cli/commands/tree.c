// tree: the hierarchy of a relation, from one query, and without recursion, since a chain of
// parents may be as long as the world is large.
#include "clients/cli/command.h"

enum { MAX_INDENT = 24 }; // Deeper entities show their depth as a number.

typedef struct Node {
    uint64_t parent; // Zero for a root.
    uint64_t entity;
    const char *name;
    bool is_open; // In the first link to a parent: the parent's children have been shown.
} Node;

typedef struct Forest {
    Node *nodes; // One for each link and each root, sorted by parent and then by entity.
    size_t count;
} Forest;

static int compare_ids(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_entity(const void *a, const void *b) {
    return compare_ids(((const Node *)a)->entity, ((const Node *)b)->entity);
}

static int by_parent(const void *a, const void *b) {
    int order = compare_ids(((const Node *)a)->parent, ((const Node *)b)->parent);
    return order ? order : by_entity(a, b);
}

static Node node_of(const cJSON *row, uint64_t parent) {
    return (Node){parent, json_get_whole(row, "entity"),
                  json_get_string(json_get(row, "data"), "name")};
}

// `root` is what entity.get gave for the one root to show. Without it, every parent that has none
// is a root.
static Forest build_forest(Pool *pool, const cJSON *rows, const cJSON *root) {
    Forest forest = {0}, parents = {0};
    const cJSON *row, *parent;
    cJSON_ArrayForEach(row, rows) {
        const cJSON *targets = json_get(json_get(row, "data"), "parents");
        cJSON_ArrayForEach(parent, targets) {
            ARRAY_PUSH(forest.nodes, forest.count, node_of(row, json_get_whole(parent, "entity")));
            if (!root) ARRAY_PUSH(parents.nodes, parents.count, node_of(parent, 0));
        }
    }
    size_t link_count = forest.count;
    if (root) {
        const char *name = json_get_string(json_get(root, "components"), "Name");
        ARRAY_PUSH(forest.nodes, forest.count, (Node){0, json_get_whole(root, "entity"), name});
    }
    if (parents.count) {
        qsort(forest.nodes, link_count, sizeof(Node), by_entity);
        qsort(parents.nodes, parents.count, sizeof(Node), by_entity);
    }
    for (size_t i = 0; i < parents.count; i++) {
        const Node *node = &parents.nodes[i];
        if (i && node[-1].entity == node->entity) continue;
        if (!bsearch(node, forest.nodes, link_count, sizeof(Node), by_entity))
            ARRAY_PUSH(forest.nodes, forest.count, *node);
    }
    free(parents.nodes);
    if (forest.count) qsort(forest.nodes, forest.count, sizeof(Node), by_parent);
    pool_keep(pool, forest.nodes, free);
    return forest;
}

// The first node whose parent is at least `parent`.
static Node *first_under(const Forest *forest, uint64_t parent) {
    size_t low = 0, high = forest->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (forest->nodes[middle].parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return forest->nodes + low;
}

// The siblings still to show at one depth.
typedef struct Level {
    Node *next, *end;
} Level;

static Level children_of(const Forest *forest, uint64_t parent) {
    return (Level){first_under(forest, parent), first_under(forest, parent + 1)};
}

static void print_node(const Node *node, const Level *levels, size_t depth, size_t hidden) {
    for (size_t i = 1; i < depth && i < MAX_INDENT; i++)
        print(stdout, DIM, levels[i].next < levels[i].end ? "│  " : "   ");
    if (depth) print(stdout, DIM, levels[depth].next < levels[depth].end ? "├─ " : "└─ ");
    if (depth > MAX_INDENT) print_format(stdout, DIM, "[depth %zu] ", depth);
    print(stdout, PLAIN, node->name);
    print_format(stdout, DIM, "%s(%ju)", *node->name ? " " : "", (uintmax_t)node->entity);
    if (hidden) print_format(stdout, DIM, " +%zu", hidden);
    putchar('\n');
}

static void write_node(Text *out, const Node *node, size_t depth) {
    json_write_comma(out);
    text_format(out, "{\"entity\":%ju,\"depth\":%zu", (uintmax_t)node->entity, depth);
    if (node->parent) text_format(out, ",\"parent\":%ju", (uintmax_t)node->parent);
    if (*node->name) {
        json_write_key(out, "name");
        json_write_string(out, node->name);
    }
    text_add(out, "}");
}

// Shows the subtrees of `roots`. With `json` the nodes are written there instead.
static void walk(const Forest *forest, Level roots, Level *levels, uint64_t most_depth,
                 Text *json) {
    levels[0] = roots;
    for (size_t count = 1; count;) {
        size_t depth = count - 1;
        if (levels[depth].next == levels[depth].end) {
            count--;
            continue;
        }
        const Node *node = levels[depth].next++;
        Level children = children_of(forest, node->entity);
        size_t hidden = (size_t)(children.end - children.next);
        // Under a relation with loops or many targets, an entity's children are shown once.
        if (hidden && depth < most_depth && !children.next->is_open) {
            children.next->is_open = true;
            levels[count++] = children;
            hidden = 0;
        }
        if (json)
            write_node(json, node, depth);
        else
            print_node(node, levels, depth, hidden);
    }
}

bool run_tree(Session *session) {
    Pool *pool = &session->pool;
    uint64_t most_depth = UINT64_MAX;
    if (!read_whole(session, "--depth", option(session, "depth"), &most_depth)) return false;
    const char *relation = option(session, "relation");
    const char *name = "\"name\":{\"optional\":\"Name\"}";
    const cJSON *root = NULL;
    if (session->argument_count) {
        root = request(session, "entity.get",
                       pool_format(pool, "{\"entity\":%s,\"components\":[\"Name\"]}",
                                   entity_json(session, session->arguments[0])));
        if (!root) return false;
    }
    const char *parents = pool_format(pool, "\"parents\":{\"join\":%s,\"query\":{\"select\":{%s}}}",
                                      pool_quote(pool, relation ? relation : "ChildOf"), name);
    const cJSON *result = request(
        session, "query.run", pool_format(pool, "{\"query\":{\"select\":{%s,%s}}}", name, parents));
    if (!result) return false;

    Forest forest = build_forest(pool, json_get(result, "rows"), root);
    Text *json = session->json ? pool_text(pool) : NULL;
    if (json) text_add(json, "{\"nodes\":[");
    if (forest.count) {
        Level *levels = pool_zeroed(pool, forest.count + 1, sizeof *levels);
        walk(&forest, children_of(&forest, 0), levels, most_depth, json);
        // A loop has no root: enter it at any of its links.
        for (size_t i = 0; !root && most_depth == UINT64_MAX && i < forest.count; i++) {
            Node *node = &forest.nodes[i];
            Level children = children_of(&forest, node->entity);
            if (children.next < children.end && !children.next->is_open)
                walk(&forest, (Level){node, node + 1}, levels, most_depth, json);
        }
    } else if (!json && is_terminal(stdout)) {
        print_format(stdout, DIM, "no entity has %s", relation ? relation : "ChildOf");
        putchar('\n');
    }
    if (json) text_add(json, "]}");
    return !json || show_result(session, json->bytes, NULL);
}
