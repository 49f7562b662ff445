// GET /metrics and GET /healthz.
#include <time.h>

#include "server/transport/request.h"

static void write_cpu_time(Buffer *out) {
    struct timespec spent = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &spent);
    buffer_format(
        out,
        "# HELP process_cpu_seconds_total CPU time of all threads.\n"
        "# TYPE process_cpu_seconds_total counter\nprocess_cpu_seconds_total %lld.%09ld\n",
        (long long)spent.tv_sec, spent.tv_nsec);
}

void monitoring_show_metrics(Transport *transport) {
    Buffer text = {0};
    const Policy *policy = session_policy(transport->session);
    if (policy_sees_all(policy)) {
        write_metrics(hub_services(transport->site->hub), policy, &text);
        write_cpu_time(&text);
        http_respond(transport,
                     (Response){200, "text/plain; version=0.0.4", text.bytes, text.size});
    } else if (policy->role != ROLE_NONE) {
        http_respond(
            transport,
            (Response){403, .body = "Forbidden: metrics need a token for every component\n"});
    } else {
        http_respond(transport,
                     (Response){401, .body = "Unauthorized: send Authorization: Bearer TOKEN\n",
                                .headers = "WWW-Authenticate: Bearer\r\n"});
    }
    buffer_free(&text);
}

// A replica that has lost its writer still serves reads, as does a node that has lost JetStream,
// and a restart would mend no script. So those are told, but are no reason for a 503.
static const char *find_trouble(const Services *services, bool is_ready) {
    if (services->cluster) return is_ready ? NULL : "this node is starting or draining";
    if (storage_has_failed(services->storage, NULL)) return "storage has failed";
    return is_ready ? NULL : "the feed has not been read yet";
}

void monitoring_show_health(Transport *transport) {
    const Services *services = hub_services(transport->site->hub);
    ReplicationStatus replication = replication_status(services);
    const char *trouble = find_trouble(services, replication.ready);
    Buffer text = {0};
    buffer_format(&text, "%s\n", trouble ? trouble : "ok");
    size_t failed_systems = count_failed_systems(services);
    if (failed_systems) buffer_format(&text, "failed_systems %zu\n", failed_systems);
    if (replication.role) {
        buffer_format(&text, "role %s\nconnected %s\nlag_ms %.0f\n", replication.role,
                      replication.connected ? "true" : "false", replication.lag_ms);
        if (*replication.error) buffer_format(&text, "error %s\n", replication.error);
    }
    http_respond(transport, (Response){trouble ? 503 : 200, .body = buffer_string(&text)});
    buffer_free(&text);
}
