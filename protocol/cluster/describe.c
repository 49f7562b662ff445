// What people are told of a cluster.
#include <stdio.h>

#include "core/base/text.h"
#include "protocol/cluster/internal.h"
#include "protocol/json/write.h"

static int compare_births(const void *a, const void *b) {
    return (*(Entry *const *)a)->stored.born < (*(Entry *const *)b)->stored.born ? -1 : 1;
}

// Oldest first.
static Entries list_worlds(const Cluster *cluster) {
    Entries worlds = {0};
    map_each (place, &cluster->entries) {
        Entry *entry = place->pointer;
        if (entry_is_live(entry) && entry->hint != HINT_CLOSING) vector_push(&worlds, entry);
    }
    vector_sort(&worlds, compare_births);
    return worlds;
}

void cluster_list_worlds(Cluster *cluster, Names *names) {
    mutex_lock(&cluster->mutex);
    Entries worlds = list_worlds(cluster);
    vector_each (entry, &worlds) vector_push(names, memory_duplicate_text((*entry)->name));
    mutex_unlock(&cluster->mutex);
    vector_free(&worlds);
}

// A node that has stopped is of no interest, nor one that is only known from its worlds.
static bool is_listed(const Node *node) {
    return *node->report.name && node->report.state != NODE_GONE;
}

void cluster_list_nodes(Cluster *cluster, NodeIds *ids) {
    mutex_lock(&cluster->mutex);
    vector_each (node, &cluster->nodes) {
        if (*node != cluster->self && node_is_alive(*node) && (*node)->world_count)
            vector_push(ids, (*node)->id);
    }
    mutex_unlock(&cluster->mutex);
}

wd_status cluster_find_node(Cluster *cluster, Failure *failure, const Json *name, uint64_t *id) {
    Suggestion nearest = {.typed = name->text};
    size_t count = 0;
    mutex_lock(&cluster->mutex);
    vector_each (each, &cluster->nodes) {
        const Node *node = *each;
        if (!is_listed(node) || !node_is_alive(node)) continue;
        suggestion_offer(&nearest, node->report.name);
        if (strcmp(node->report.name, name->text) != 0) continue;
        *id = node == cluster->self ? 0 : node->id;
        count++;
    }
    wd_status status = WD_OK;
    if (!count) {
        status = fail(failure, name, WD_INVALID_PARAMS, "no node \"%.80s\" is running%s",
                      name->text, suggestion_text(&nearest));
    } else if (count > 1) {
        status = fail(failure, name, WD_INVALID_PARAMS,
                      "%zu nodes have this name; give each its own --node", count);
    }
    mutex_unlock(&cluster->mutex);
    return status;
}

void cluster_write_owner(Cluster *cluster, const char *world, Buffer *out) {
    mutex_lock(&cluster->mutex);
    const Entry *entry = directory_find(cluster, world);
    const Node *node = entry ? nodes_find(cluster, entry->stored.owner) : NULL;
    bool is_known = node && is_listed(node);
    is_known ? write_string(out, node->report.name) : buffer_text(out, "null");
    mutex_unlock(&cluster->mutex);
}

static const char *why_unowned(const Cluster *cluster, const Entry *entry) {
    WorldCode code = entry->stored.code;
    vector_each (node, &cluster->nodes) {
        if (!node_can_run(*node, entry->name, code)) continue;
        bool has_failed = entry->retry_ns || code.modules == (*node)->report.failed_main_modules;
        return has_failed ? "it did not open; a node's log says why" : "it is being taken over";
    }
    return "no node has the modules, scripts and template that it ran with; start one that has, or "
           "use worldctl node adopt";
}

wd_status cluster_explain(Cluster *cluster, const char *world, Failure *failure) {
    char cause[FEED_ERROR_SIZE];
    mutex_lock(&cluster->mutex);
    const Entry *entry = directory_find(cluster, world);
    if (!cluster->is_connected || cluster->has_failed) {
        cluster_describe_trouble(cluster, cause, sizeof cause);
    } else {
        snprintf(cause, sizeof cause, "%s",
                 !entry || !entry_is_live(entry)    ? "it is still being made"
                 : entry_is_unowned(cluster, entry) ? why_unowned(cluster, entry)
                                                    : "it is still being loaded or moved");
    }
    mutex_unlock(&cluster->mutex);
    return fail(failure, NULL, WD_UNAVAILABLE, "the world \"%s\" cannot be reached: %s", world,
                cause);
}

static void write_worlds_of(Buffer *out, const Cluster *cluster, const Node *node,
                            const Entries *worlds, const Policy *policy) {
    buffer_char(out, '[');
    vector_each (each, worlds) {
        const Entry *entry = *each;
        if (entry->stored.owner != node->id || entry_is_unowned(cluster, entry) ||
            !policy_allows_world(policy, entry->name))
            continue;
        write_separator(out);
        write_string(out, entry->name);
    }
    buffer_char(out, ']');
}

void cluster_write_owned(Cluster *cluster, Buffer *out) {
    mutex_lock(&cluster->mutex);
    Entries worlds = list_worlds(cluster);
    write_worlds_of(out, cluster, cluster->self, &worlds, &FULL_POLICY);
    mutex_unlock(&cluster->mutex);
    vector_free(&worlds);
}

static void write_node(Buffer *out, const Node *node) {
    static const char *const states[] = {
        [NODE_STARTING] = "starting", [NODE_READY] = "ready", [NODE_DRAINING] = "draining"};
    const NodeReport *report = &node->report;
    write_string_member(out, "name", report->name);
    write_string_member(out, "state", node_is_alive(node) ? states[report->state] : "silent");
    write_double_member(out, "load", (double)(int64_t)(MAX(MIN(report->load, 1), 0) * 1000) / 1000);
    write_double_member(out, "lag_ms", report->lag_ms);
    write_natural_member(out, "connections", report->connections);
    write_natural_member(out, "copies", report->copies);
    write_natural_member(out, "takeovers", report->takeovers);
}

static int compare_names(const void *a, const void *b) {
    const Node *left = *(Node *const *)a, *right = *(Node *const *)b;
    int order = strcmp(left->report.name, right->report.name);
    return order ? order : left->heard_ns > right->heard_ns ? -1 : 1;
}

void cluster_write_nodes(Cluster *cluster, const Policy *policy, Buffer *out) {
    mutex_lock(&cluster->mutex);
    Entries worlds = list_worlds(cluster);
    vector_sort(&cluster->nodes, compare_names);
    buffer_text(out, "{\"nodes\":[");
    const char *last_name = "";
    vector_each (node, &cluster->nodes) {
        bool has_restarted = !node_is_alive(*node) && strcmp((*node)->report.name, last_name) == 0;
        last_name = (*node)->report.name;
        if (!is_listed(*node) || has_restarted) continue;
        write_separator(out);
        buffer_char(out, '{');
        write_node(out, *node);
        write_key(out, "worlds");
        write_worlds_of(out, cluster, *node, &worlds, policy);
        buffer_char(out, '}');
    }
    buffer_text(out, "],\"unowned\":[");
    vector_each (entry, &worlds) {
        if (!entry_is_unowned(cluster, *entry) || !policy_allows_world(policy, (*entry)->name))
            continue;
        write_separator(out);
        buffer_char(out, '{');
        write_string_member(out, "world", (*entry)->name);
        write_string_member(out, "reason", why_unowned(cluster, *entry));
        buffer_char(out, '}');
    }
    buffer_text(out, "]}");
    mutex_unlock(&cluster->mutex);
    vector_free(&worlds);
}

ClusterFigures cluster_figures(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    ClusterFigures figures = {0, cluster->tenures.count, 0, cluster->copies.count,
                              cluster->self->report.takeovers};
    vector_each (node, &cluster->nodes) figures.nodes += is_listed(*node) && node_is_alive(*node);
    map_each (place, &cluster->entries)
        figures.unowned_worlds += entry_is_unowned(cluster, place->pointer);
    mutex_unlock(&cluster->mutex);
    return figures;
}
