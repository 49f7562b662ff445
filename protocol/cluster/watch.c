// Keeping the directory up to date with the log. A round asks the stream's leader for the last
// entry, and reads on to there. Its answer is also how a node knows that it reaches JetStream.
#include "protocol/cluster/internal.h"

#define ROUND_NS (SECOND_NS * 2 / 5)
#define PAUSE_NS (SECOND_NS / 50)
// After this long a tombstone may have come and gone unseen, so it reads all entries again.
#define STALE_NS (TOMBSTONE_SECONDS * SECOND_NS / 2)

static Cluster *cluster_of(LogCall *call) {
    return CONTAINER_OF(call, Cluster, watch.call);
}

static void settle(Confirmation **round, const wd_error *error) {
    if (*round) confirmation_settle(*round, error);
    confirmation_release(*round);
    *round = NULL;
}

static void finish_round(Cluster *cluster) {
    Watch *watch = &cluster->watch;
    if (watch->is_rereading) {
        map_each (place, &cluster->entries) {
            Entry *entry = place->pointer;
            if (entry->stored.state && entry->seen_reading != watch->reading)
                directory_forget(cluster, entry);
        }
    }
    watch->is_rereading = false;
    watch->synced_cursor = watch->cursor;
    watch->synced_ns = watch->contact_ns; // This node may have been paused since.
    watch->due_ns = cluster_now_ns(cluster) + ROUND_NS;
    settle(&watch->round, NULL);
}

static void on_last(LogCall *call, const LogAnswer *answer, Reader bytes);

static void ask_for_last(Watch *watch, uint64_t delay_ns) {
    watch->call.on_answer = on_last;
    log_call_start(&watch->call, (LogRequest){LOG_READ_LAST}, delay_ns);
}

static void on_entry(LogCall *call, const LogAnswer *answer, Reader bytes) {
    Cluster *cluster = cluster_of(call);
    Watch *watch = &cluster->watch;
    LogMessage message;
    if (answer->outcome == LOG_MESSAGE) {
        if (log_message_read(&message, answer->sequence, bytes) && message.head.kind == LOG_ENTRY) {
            Entry *entry = directory_merge(cluster, &message);
            if (entry->sequence == message.sequence) entry->told_ns = 0;
        } else {
            platform_warn(cluster->platform,
                          "JetStream has a world's entry that this release cannot read");
        }
        watch->cursor = answer->sequence;
    } else if (watch->cursor >= watch->target && call->batch_count < LOG_BATCH_MESSAGES) {
        // An entry that was replaced meanwhile is missing here, but then this has the later one.
        finish_round(cluster);
    } else {
        ask_for_last(watch, answer->outcome == LOG_DONE ? 0 : PAUSE_NS);
    }
}

static void on_last(LogCall *call, const LogAnswer *answer, Reader bytes) {
    (void)bytes;
    Cluster *cluster = cluster_of(call);
    Watch *watch = &cluster->watch;
    if (watch->is_in_doubt ||
        cluster_now_ns(cluster) - MAX(watch->synced_ns, watch->reread_ns) > STALE_NS) {
        watch->is_in_doubt = false;
        watch->cursor = 0;
        watch->reading++;
        watch->is_rereading = true;
        watch->reread_ns = cluster_now_ns(cluster);
    }
    watch->contact_ns = call->sent_ns;
    watch->target = answer->outcome == LOG_MESSAGE ? answer->sequence : 0;
    if (watch->target <= watch->cursor) {
        finish_round(cluster);
        return;
    }
    call->on_answer = on_entry;
    log_call_start(call, (LogRequest){LOG_READ, .sequence = watch->cursor + 1}, 0);
}

void watch_init(Cluster *cluster) {
    uint64_t now_ns = cluster_now_ns(cluster);
    cluster->watch =
        (Watch){{&cluster->requests, .is_urgent = true}, .contact_ns = now_ns, .reread_ns = now_ns};
}

Confirmation *watch_sync(Cluster *cluster) {
    Watch *watch = &cluster->watch;
    if (!watch->next_round) {
        watch->next_round = confirmation_create();
        platform_wake_loop(cluster->platform);
    }
    return confirmation_retain(watch->next_round);
}

Confirmation *cluster_sync(Cluster *cluster) {
    mutex_lock(&cluster->mutex);
    Confirmation *synced = watch_sync(cluster);
    if (cluster->is_stopped) watch_stop(cluster);
    mutex_unlock(&cluster->mutex);
    return synced;
}

void watch_check(Cluster *cluster, const Entry *entry) {
    Watch *watch = &cluster->watch;
    watch->is_in_doubt |=
        entry->told_ns && entry->told_ns < watch->synced_ns && !watch->is_rereading;
}

static void fail_rounds(Watch *watch) {
    static const wd_error error = {WD_UNAVAILABLE, "this node cannot reach JetStream"};
    settle(&watch->round, &error);
    settle(&watch->next_round, &error);
}

uint64_t watch_work(Cluster *cluster, uint64_t now_ns) {
    Watch *watch = &cluster->watch;
    bool is_overdue = now_ns >= watch->contact_ns + NO_CONTACT_NS;
    bool is_connected = watch->synced_ns && !is_overdue;
    if (is_connected != cluster->is_connected) {
        cluster->connected_ns = now_ns;
        cluster->heartbeat_ns = cluster->scan_ns = 0;
    }
    cluster->is_connected = is_connected;
    if (is_overdue) fail_rounds(watch);
    if (!watch->call.is_active && (watch->next_round || now_ns >= watch->due_ns)) {
        watch->round = watch->next_round;
        watch->next_round = NULL;
        ask_for_last(watch, 0);
    }
    uint64_t next_ns = watch->call.is_active ? NEVER : watch->due_ns;
    return is_overdue ? next_ns : MIN(next_ns, watch->contact_ns + NO_CONTACT_NS);
}

void watch_stop(Cluster *cluster) {
    log_call_cancel(&cluster->watch.call);
    fail_rounds(&cluster->watch);
}
