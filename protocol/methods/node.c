// Methods about the nodes of a cluster.
#include "protocol/methods/methods.h"

static wd_status check_cluster(Call *call) {
    if (call->services->cluster) return WD_OK;
    return fail(call->failure, NULL, WD_UNAVAILABLE,
                "this daemon is in no cluster: start it with --cluster");
}

wd_status node_list(Call *call) {
    TRY(check_cluster(call));
    cluster_write_nodes(call->services->cluster, call->policy, call->out);
    return WD_OK;
}

static wd_status await_moves(Call *call) {
    Cluster *cluster = call->services->cluster;
    if (!call_await(call)) return call_wait(call, await_moves);
    call_forget_awaited(call);
    if (!cluster_is_connected(cluster)) {
        return fail(call->failure, NULL, WD_UNAVAILABLE, "%s; it goes on once it can",
                    cluster_status(cluster).error);
    }
    if (cluster_is_moving(cluster)) {
        call_expect(call, cluster_await_change(cluster));
        return call_wait_for_all(call, await_moves);
    }
    buffer_text(call->out, "{\"worlds\":");
    cluster_write_owned(cluster, call->out);
    buffer_char(call->out, '}');
    return WD_OK;
}

// Does that at the node which the call names, and answers once the worlds have moved.
static wd_status command_node(Call *call, void (*command)(Cluster *cluster)) {
    uint64_t node = 0;
    TRY(check_cluster(call));
    TRY(policy_check_everything(call->policy, call->failure, "moving worlds"));
    TRY(cluster_find_node(call->services->cluster, call->failure, call->args[PARAM_NODE], &node));
    if (node && !call_is_proxied(call)) return call_forward_to_node(call, node);
    command(call->services->cluster);
    return await_moves(call);
}

static void drain(Cluster *cluster) {
    cluster_set_draining(cluster, true);
}

static void resume(Cluster *cluster) {
    cluster_set_draining(cluster, false);
}

wd_status node_drain(Call *call) {
    return command_node(call, drain);
}

wd_status node_resume(Call *call) {
    return command_node(call, resume);
}

wd_status node_adopt(Call *call) {
    return command_node(call, cluster_adopt);
}
