// Methods about the daemon and the connection.
#include "protocol/methods/describe.h"

enum { MAX_INTERVAL_SECONDS = 3600, MAX_TIMEOUT_SECONDS = 86400, MIN_PIECE_BYTES = 1024 };

wd_status server_ping(Call *call) {
    (void)call;
    return WD_OK;
}

static wd_status read_seconds(Call *call, ParamId param, int most, uint64_t *duration_ns) {
    const Json *given = call->args[param];
    if (!given) return WD_OK;
    double seconds = json_double(given);
    if (!(seconds >= 0.1 && seconds <= most)) {
        return fail(call->failure, given, WD_INVALID_PARAMS, "%s is from 0.1 to %d seconds",
                    PARAM_NAMES[param], most);
    }
    *duration_ns = (uint64_t)(seconds * (double)SECOND_NS);
    return WD_OK;
}

static wd_status await_predecessor(Call *call) {
    if (session_has_predecessor(call->session)) return call_wait(call, await_predecessor);
    buffer_format(call->out, "{\"key\":\"%s\"}", session_key(call->session));
    return WD_OK;
}

wd_status server_keepalive(Call *call) {
    const Json *piece = call->args[PARAM_PIECE_BYTES], *replaces = call->args[PARAM_REPLACES];
    Keepalive asked = {0};
    uint64_t piece_bytes = 0;
    TRY(read_seconds(call, PARAM_INTERVAL, MAX_INTERVAL_SECONDS, &asked.interval_ns));
    TRY(read_seconds(call, PARAM_TIMEOUT, MAX_TIMEOUT_SECONDS, &asked.timeout_ns));
    if (piece) TRY(read_natural(call->failure, piece, MIN_PIECE_BYTES, UINT32_MAX, &piece_bytes));
    asked.piece_bytes = piece_bytes;
    session_keep_alive(call->session, asked);
    if (replaces) session_replace(call->session, replaces->text);
    return await_predecessor(call);
}

wd_status server_info(Call *call) {
    const Services *services = call->services;
    buffer_text(call->out, "{\"version\":\"" WD_VERSION "\",\"protocol\":1");
    if (services->cluster) write_string_member(call->out, "node", cluster_name(services->cluster));
    write_natural_member(call->out, "connections", services->usage->connections);
    write_natural_member(call->out, "unsent_frame_bytes", services->usage->frame_bytes);
    write_string_member(call->out, "storage",
                        !services->storage                            ? "off"
                        : storage_has_failed(services->storage, NULL) ? "failed"
                                                                      : "ok");
    ReplicationStatus replication = replication_status(services);
    if (replication.role) {
        buffer_format(call->out, ",\"replication\":{\"role\":\"%s\",\"connected\":%s",
                      replication.role, replication.connected ? "true" : "false");
        write_double_member(call->out, "lag_ms", replication.lag_ms);
        if (*replication.error) write_string_member(call->out, "error", replication.error);
        buffer_char(call->out, '}');
    }
    buffer_char(call->out, '}');
    return WD_OK;
}

static void write_world_load(Buffer *out, HostedWorld *hosted) {
    static const char *const states[] = {
        [ACTOR_IDLE] = "idle", [ACTOR_WAITING] = "waiting", [ACTOR_RUNNING] = "running"};
    ActorLoad load = actor_load(&hosted->actor);
    write_separator(out);
    buffer_char(out, '{');
    write_string_member(out, "name", hosted->name);
    write_string_member(out, "state", states[load.state]);
    write_double_member(out, "state_ms", (double)load.state_ns / 1e6);
    write_natural_member(out, "queued", load.queued);
    write_double_member(out, "busy_ms", (double)load.busy_ns / 1e6);
    write_double_member(out, "waited_ms", (double)load.waited_ns / 1e6);
    buffer_char(out, '}');
}

wd_status server_workers(Call *call) {
    SchedulerLoad load = scheduler_load(call->services->scheduler);
    buffer_char(call->out, '{');
    write_natural_member(call->out, "workers", load.workers);
    write_natural_member(call->out, "busy", load.busy_workers);
    write_double_member(call->out, "busy_ms", (double)load.busy_ns / 1e6);
    buffer_text(call->out, ",\"worlds\":[");
    WorldList worlds = worlds_list(call->services->worlds);
    vector_each (hosted, &worlds) {
        if (policy_allows_world(call->policy, (*hosted)->name))
            write_world_load(call->out, *hosted);
    }
    world_list_free(&worlds);
    buffer_text(call->out, "]}");
    return WD_OK;
}

wd_status rpc_discover(Call *call) {
    write_openrpc(call->out);
    return WD_OK;
}
