// The hub's figures, in Prometheus's text format.
#include <inttypes.h>

#include "protocol/replication/replication.h"
#include "protocol/rpc/state.h"
#include "protocol/store/persistence.h"
#include "protocol/stream/stream.h"
#include "protocol/systems/systems.h"

static const double BOUNDS_SECONDS[HISTOGRAM_BOUNDS] = {0.0001, 0.0005, 0.001, 0.0025, 0.005,
                                                        0.01,   0.025,  0.05,  0.25,   1};

void histogram_add(Histogram *histogram, uint64_t duration_ns) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && (double)duration_ns > BOUNDS_SECONDS[bucket] * 1e9)
        bucket++;
    histogram->counts[bucket]++;
    histogram->total_ns += duration_ns;
}

static void declare(Buffer *out, const char *name, const char *type, const char *help) {
    buffer_format(out, "# HELP worldd_%s %s\n# TYPE worldd_%s %s\n", name, help, name, type);
}

static void write_one(Buffer *out, const char *name, const char *type, const char *help,
                      uint64_t value) {
    declare(out, name, type, help);
    buffer_format(out, "worldd_%s %" PRIu64 "\n", name, value);
}

// `label` is empty, or a label and a comma.
static void write_histogram(Buffer *out, const char *name, const char *label,
                            const Histogram *histogram) {
    uint64_t count = 0;
    for (size_t bucket = 0; bucket <= HISTOGRAM_BOUNDS; bucket++) {
        count += histogram->counts[bucket];
        buffer_format(out, "worldd_%s_bucket{%sle=\"", name, label);
        if (bucket < HISTOGRAM_BOUNDS) buffer_format(out, "%g", BOUNDS_SECONDS[bucket]);
        buffer_format(out, "%s\"} %" PRIu64 "\n", bucket < HISTOGRAM_BOUNDS ? "" : "+Inf", count);
    }
    int length = *label ? (int)strlen(label) - 1 : 0;
    buffer_format(out, "worldd_%s_sum{%.*s} %.9f\n", name, length, label,
                  (double)histogram->total_ns / 1e9);
    buffer_format(out, "worldd_%s_count{%.*s} %" PRIu64 "\n", name, length, label, count);
}

static uint64_t greatest_lag(const Hosted *hosted) {
    uint64_t lag = 0;
    vector_each (stream, &hosted->streams) lag = MAX(lag, (*stream)->skipped);
    return lag;
}

static void write_worlds(const Session *session, Buffer *out) {
    static const char *const metrics[][3] = {
        {"entities", "gauge", "Live entities."},
        {"world_bytes", "gauge", "Memory counted against the world's limit."},
        {"streams", "gauge", "Open streams."},
        {"stream_lag_ticks", "gauge", "Boundaries that the slowest stream is behind."},
        {"frame_bytes_total", "counter", "Bytes of frames sent."},
        {"tick_seconds", "histogram", "Time of a tick, with making its frames."},
    };
    Buffer label = {0};
    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        const char *name = metrics[metric][0];
        declare(out, name, metrics[metric][1], metrics[metric][2]);
        vector_each (each, &session->hub->worlds) {
            const Hosted *hosted = *each;
            if (!grant_allows_world(session->grant, hosted->name)) continue;
            uint64_t values[] = {wd_world_entity_count(hosted->world), world_bytes(hosted->world),
                                 hosted->streams.count, greatest_lag(hosted), hosted->sent_bytes};
            if (metric < COUNT_OF(values)) {
                buffer_format(out, "worldd_%s{world=\"%s\"} %" PRIu64 "\n", name, hosted->name,
                              values[metric]);
                continue;
            }
            label.size = 0;
            buffer_format(&label, "world=\"%s\",", hosted->name);
            write_histogram(out, name, buffer_string(&label), &hosted->tick_times);
        }
    }
    buffer_free(&label);
}

static void write_system(Buffer *out, const Hosted *hosted, const HostedSystem *system, bool time) {
    buffer_format(out, "worldd_system_%s{world=\"%s\",system=\"", time ? "seconds_total" : "failed",
                  hosted->name);
    for (const char *at = system->name; *at; at++) { // A module may call its systems anything.
        buffer_char(out, *at < ' ' || *at == '"' || *at == '\\' ? '_' : *at);
    }
    buffer_format(out, "\"} %.9g\n", time ? (double)system->total_ns / 1e9 : system->error != NULL);
}

static void write_systems(const Session *session, Buffer *out, bool time) {
    if (time) declare(out, "system_seconds_total", "counter", "Time in a system.");
    if (!time) declare(out, "system_failed", "gauge", "1 while a system has an error.");
    vector_each (hosted, &session->hub->worlds) {
        if (!grant_allows_world(session->grant, (*hosted)->name)) continue;
        vector_each (system, &(*hosted)->systems) write_system(out, *hosted, *system, time);
    }
}

static void write_replication(Buffer *out, ReplicationStatus status) {
    if (!status.role) return;
    declare(out, "replication_connected", "gauge",
            "1 while a writer has NATS, or a replica its writer.");
    buffer_format(out, "worldd_replication_connected{role=\"%s\"} %d\n", status.role,
                  status.connected);
    declare(out, "replication_lag_seconds", "gauge", "How far the feed, or a replica, is behind.");
    buffer_format(out, "worldd_replication_lag_seconds{role=\"%s\"} %.6f\n", status.role,
                  status.lag_ms / 1e3);
}

bool session_write_metrics(const Session *session, Buffer *out) {
    const Hub *hub = session->hub;
    if (!session->grant || session->grant->sees.components) return false;
    write_worlds(session, out);
    write_systems(session, out, true);
    write_systems(session, out, false);
    write_one(out, "connections", "gauge", "Open connections.", hub->sessions.count);
    write_one(out, "requests_total", "counter", "Calls received.", hub->request_count);
    write_one(out, "received_bytes_total", "counter", "Bytes of messages received.",
              hub->received_bytes);
    write_one(out, "sent_bytes_total", "counter", "Bytes of messages sent.", hub->sent_bytes);
    write_one(out, "unsent_frame_bytes", "gauge", "Memory in frames that wait to be sent.",
              hub->frame_bytes);
    write_one(out, "view_bytes", "gauge", "Memory in the members of streamed queries.",
              hub->view_bytes);
    declare(out, "errors_total", "counter", "Error replies.");
    for (wd_status status = WD_PARSE_ERROR; status < WD_WORLD_LOCKED; status++) {
        buffer_format(out, "worldd_errors_total{kind=\"%s\"} %" PRIu64 "\n", wd_status_name(status),
                      hub->error_counts[status]);
    }
    write_replication(out, replication_status(hub));
    if (!hub->persistence) return true;
    write_one(out, "storage_failed", "gauge", "1 while the disk takes no writes.",
              persistence_trouble(hub) != NULL);
    declare(out, "commit_seconds", "histogram", "Time of a commit to disk.");
    write_histogram(out, "commit_seconds", "", persistence_commit_times(hub));
    return true;
}
