// The hub's figures, in Prometheus's text format.
#include <inttypes.h>
#include <stdio.h>

#include "protocol/hub/hub.h"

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
        if (bucket < HISTOGRAM_BOUNDS) buffer_format(out, "%g", HISTOGRAM_SECONDS[bucket]);
        buffer_format(out, "%s\"} %" PRIu64 "\n", bucket < HISTOGRAM_BOUNDS ? "" : "+Inf", count);
    }
    int length = *label ? (int)strlen(label) - 1 : 0;
    buffer_format(out, "worldd_%s_sum{%.*s} %.9f\n", name, length, label,
                  (double)histogram->total_ns / 1e9);
    buffer_format(out, "worldd_%s_count{%.*s} %" PRIu64 "\n", name, length, label, count);
}

// What is known of one world at this moment.
typedef struct WorldSample {
    HostedWorld *hosted;
    WorldStatus status;
    ActorLoad load;
    PastFigures past;
} WorldSample;

typedef VECTOR(WorldSample) WorldSamples;

static void write_worlds(Buffer *out, const WorldSamples *samples) {
    static const char *const metrics[][3] = {
        {"entities", "gauge", "Live entities."},
        {"world_bytes", "gauge", "Memory counted against the world's limit."},
        {"players", "gauge", "Connections of players."},
        {"streams", "gauge", "Open streams."},
        {"stream_lag_ticks", "gauge", "Boundaries that the slowest stream is behind."},
        {"frame_bytes_total", "counter", "Bytes of frames sent."},
        {"world_queued", "gauge", "Connections and updates in line for the world's next turn."},
        {"world_busy_seconds_total", "counter", "Time that a worker has run the world."},
        {"world_waited_seconds_total", "counter", "Time that the world has waited for a worker."},
        {"past_bytes", "gauge", "Size of the world's past."},
        {"past_ticks", "gauge", "Ticks that are retained."},
        {"past_errors_total", "counter", "Times that the past could not be kept, written or read."},
        {"past_lost_ticks_total", "counter", "Ticks that are not retained because of those."},
    };
    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        declare(out, metrics[metric][0], metrics[metric][1], metrics[metric][2]);
        vector_each (sample, samples) {
            const WorldStatus *status = &sample->status;
            double values[] = {status->entities,
                               status->bytes,
                               status->players,
                               status->streams,
                               status->stream_lag,
                               sample->hosted->sent_bytes,
                               sample->load.queued,
                               sample->load.busy_ns / 1e9,
                               sample->load.waited_ns / 1e9,
                               sample->past.bytes,
                               sample->past.ticks,
                               sample->past.faults,
                               sample->past.lost_ticks};
            buffer_format(out, "worldd_%s{world=\"%s\"} %.16g\n", metrics[metric][0],
                          sample->hosted->name, values[metric]);
        }
    }
}

static void write_ticks(Buffer *out, const WorldSamples *samples) {
    declare(out, "tick_seconds", "histogram",
            "Time of a tick, with making and sending its frames.");
    vector_each (sample, samples) {
        char label[WORLD_NAME_SIZE + 16];
        Histogram times = hosted_tick_times(sample->hosted);
        snprintf(label, sizeof label, "world=\"%s\",", sample->hosted->name);
        write_histogram(out, "tick_seconds", label, &times);
    }
}

// A module may call its systems anything, and no two names may come out the same.
static void write_label_value(Buffer *out, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        size_t length = (unsigned char)*text < ' ' || *text == '\\' ? 0 : utf8_length(text, end);
        if (*text == '"') buffer_char(out, '\\');
        if (length) {
            buffer_append(out, text, length);
        } else {
            buffer_format(out, "\\\\x%02x", (unsigned char)*text);
        }
        text += MAX(length, 1);
    }
}

typedef struct SystemMetric {
    Buffer *out;
    const char *name, *world;
    bool is_time;
} SystemMetric;

static void write_system(const HostedSystem *system, void *user) {
    const SystemMetric *metric = user;
    buffer_format(metric->out, "worldd_%s{world=\"%s\",system=\"", metric->name, metric->world);
    write_label_value(metric->out, system->name);
    buffer_format(metric->out, "\"} %.9g\n",
                  metric->is_time ? (double)system->total_ns / 1e9 : system->has_error);
}

static void write_systems(Buffer *out, const WorldSamples *samples, bool is_time) {
    const char *name = is_time ? "system_seconds_total" : "system_failed";
    declare(out, name, is_time ? "counter" : "gauge",
            is_time ? "Time in a system." : "1 while a system has an error.");
    vector_each (sample, samples) {
        systems_each_status(sample->hosted, write_system,
                            &(SystemMetric){out, name, sample->hosted->name, is_time});
    }
}

static void count_if_failed(const HostedSystem *system, void *count) {
    *(size_t *)count += system->has_error;
}

size_t count_failed_systems(const Services *services) {
    size_t count = 0;
    WorldList worlds = worlds_list(services->worlds);
    vector_each (hosted, &worlds) systems_each_status(*hosted, count_if_failed, &count);
    world_list_free(&worlds);
    return count;
}

static void write_each_world(Buffer *out, const Services *services, const Policy *policy) {
    WorldList worlds = worlds_list(services->worlds);
    WorldSamples samples = {0};
    vector_each (hosted, &worlds) {
        WorldStatus status = hosted_status(*hosted);
        if (!status.epoch || !policy_allows_world(policy, (*hosted)->name)) continue;
        vector_push(&samples, (WorldSample){*hosted, status, actor_load(&(*hosted)->actor),
                                            archive_figures(services->archive, *hosted)});
    }
    write_worlds(out, &samples);
    write_ticks(out, &samples);
    write_systems(out, &samples, true);
    write_systems(out, &samples, false);
    vector_free(&samples);
    world_list_free(&worlds);
}

static void write_workers(Buffer *out, SchedulerLoad load) {
    write_one(out, "workers", "gauge", "Threads that run worlds.", load.workers);
    write_one(out, "workers_busy", "gauge", "Those that are running something now.",
              load.busy_workers);
    declare(out, "worker_busy_seconds_total", "counter", "Time that all workers have been busy.");
    buffer_format(out, "worldd_worker_busy_seconds_total %.9f\n", (double)load.busy_ns / 1e9);
}

static void write_replication(Buffer *out, ReplicationStatus status) {
    if (!status.role) return;
    declare(out, "replication_connected", "gauge",
            "1 while the feed works, and a replica has its writer.");
    buffer_format(out, "worldd_replication_connected{role=\"%s\"} %d\n", status.role,
                  status.connected);
    declare(out, "replication_lag_seconds", "gauge", "How far the feed, or a replica, is behind.");
    buffer_format(out, "worldd_replication_lag_seconds{role=\"%s\"} %.6f\n", status.role,
                  status.lag_ms / 1e3);
}

static void write_cluster(Buffer *out, ClusterFigures figures) {
    write_one(out, "nodes", "gauge", "Nodes that this one hears, with itself.", figures.nodes);
    write_one(out, "owned_worlds", "gauge", "Worlds that this node owns.", figures.owned_worlds);
    write_one(out, "copied_worlds", "gauge", "Other nodes' worlds that this one keeps a copy of.",
              figures.copies);
    write_one(out, "unowned_worlds", "gauge", "Worlds of the cluster that no node runs.",
              figures.unowned_worlds);
    write_one(out, "takeovers_total", "counter", "Worlds taken over from a node that had gone.",
              figures.takeovers);
}

void write_metrics(const Services *services, const Policy *policy, Buffer *out) {
    const Usage *usage = services->usage;
    write_each_world(out, services, policy);
    write_workers(out, scheduler_load(services->scheduler));
    write_one(out, "connections", "gauge", "Open connections.", usage->connections);
    write_one(out, "requests_total", "counter", "Calls received.", usage->requests);
    write_one(out, "received_bytes_total", "counter", "Bytes of messages received.",
              usage->received_bytes);
    write_one(out, "sent_bytes_total", "counter", "Bytes of messages sent.", usage->sent_bytes);
    write_one(out, "unsent_frame_bytes", "gauge", "Memory in frames that wait to be sent.",
              usage->frame_bytes);
    write_one(out, "view_bytes", "gauge", "Memory in the members of streamed queries.",
              usage->view_bytes);
    write_one(out, "replay_bytes", "gauge", "Memory in worlds that are rebuilt from the past.",
              usage->replay_bytes);
    declare(out, "errors_total", "counter", "Error replies.");
    for (wd_status status = WD_PARSE_ERROR; status < COUNT_OF(usage->errors); status++) {
        if (status == WD_WORLD_LOCKED) continue; // Only the library gives it.
        buffer_format(out, "worldd_errors_total{kind=\"%s\"} %" PRIu64 "\n", wd_status_name(status),
                      usage->errors[status]);
    }
    write_replication(out, replication_status(services));
    if (services->cluster) write_cluster(out, cluster_figures(services->cluster));
    if (!services->storage) return;
    write_one(out, "storage_failed", "gauge", "1 while the disk takes no writes.",
              storage_has_failed(services->storage, NULL));
    declare(out, "commit_seconds", "histogram", "Time of a commit to disk.");
    Histogram times = storage_commit_times(services->storage);
    write_histogram(out, "commit_seconds", "", &times);
}
