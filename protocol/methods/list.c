// world.list. In a cluster the directory has the names, and each node is asked for its own figures.
#include "protocol/methods/methods.h"

void open_world_summary(Buffer *out, const char *name, WorldStatus status) {
    buffer_char(out, '{');
    write_string_member(out, "name", name);
    write_natural_member(out, "tick", status.tick);
    write_double_member(out, "rate", status.rate);
    write_natural_member(out, "entities", status.entities);
}

static void write_world(Buffer *out, const char *name, WorldStatus status, bool is_stale) {
    open_world_summary(out, name, status);
    if (is_stale) buffer_text(out, ",\"stale\":true");
    if (*status.template) {
        write_string_member(out, "template", status.template);
        write_natural_member(out, "players", status.players);
    }
    buffer_char(out, '}');
}

static wd_status list_own(Call *call) {
    WorldList worlds = worlds_list(call->services->worlds);
    buffer_text(call->out, "{\"worlds\":[");
    vector_each (hosted, &worlds) {
        WorldStatus status = hosted_status(*hosted);
        if (!status.epoch || !policy_allows_world(call->policy, (*hosted)->name) ||
            (call->services->cluster && status.is_copy))
            continue;
        write_separator(call->out);
        write_world(call->out, (*hosted)->name, status, false);
    }
    buffer_text(call->out, "]}");
    world_list_free(&worlds);
    return WD_OK;
}

// Adds each world of an answer under its name's hash.
static void read_answer(JsonDocument *document, Arena *arena, const Confirmation *answered,
                        Map *summaries) {
    const RelayedReply *reply = confirmation_error(answered) ? NULL : confirmation_reply(answered);
    if (!reply || reply->is_error) return;
    size_t size = reply->body.size;
    const Json *worlds = json_member(
        json_parse(document, arena_text(arena, reply->body.bytes, size), size), "worlds");
    if (!worlds) return;
    json_each (world, worlds) {
        const Json *name = json_member(world, "name");
        if (name && name->type == JSON_STRING)
            map_ensure(summaries, hash_text(0, name->text))->pointer = (Json *)world;
    }
}

// For one that no other node has told of.
static void write_as_seen_here(Call *call, const char *name) {
    HostedWorld *hosted = worlds_find(call->services->worlds, name);
    WorldStatus status = hosted ? hosted_status(hosted) : (WorldStatus){0};
    hosted_release(hosted);
    write_world(call->out, name, status, !status.epoch || status.is_copy);
}

static wd_status merge_answers(Call *call) {
    if (!call_await(call)) return call_wait(call, merge_answers);
    JsonDocument *documents = memory_zeroed(call->awaited.count + 1, sizeof *documents);
    Arena arena = {0};
    Map summaries = {0};
    Names names = {0};
    for (size_t place = 0; place < call->awaited.count; place++)
        read_answer(&documents[place], &arena, call->awaited.items[place], &summaries);
    cluster_list_worlds(call->services->cluster, &names);
    buffer_text(call->out, "{\"worlds\":[");
    vector_each (name, &names) {
        if (!policy_allows_world(call->policy, *name)) continue;
        const Json *summary = map_get_pointer(&summaries, hash_text(0, *name));
        write_separator(call->out);
        bool is_answered = summary && json_is(json_member(summary, "name"), *name);
        is_answered ? write_json(call->out, summary) : write_as_seen_here(call, *name);
    }
    buffer_text(call->out, "]}");
    for (size_t place = 0; place < call->awaited.count; place++) json_free(&documents[place]);
    free(documents);
    arena_free(&arena);
    map_free(&summaries);
    names_free(&names);
    return WD_OK;
}

static wd_status ask_nodes(Call *call) {
    if (!call_await(call)) return call_wait(call, ask_nodes);
    call_forget_awaited(call);
    NodeIds nodes = {0};
    cluster_list_nodes(call->services->cluster, &nodes);
    vector_each (node, &nodes) call_ask(call, &(Destination){*node}, "world.list", "{}");
    vector_free(&nodes);
    return call_yield_to_worker(call, merge_answers); // Many worlds are too slow for the loop.
}

wd_status world_list(Call *call) {
    if (!call->services->cluster || call_is_proxied(call)) return list_own(call);
    call_expect(call, cluster_sync(call->services->cluster));
    return ask_nodes(call);
}
