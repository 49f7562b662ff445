// Deleting what is left of dropped worlds. Whoever writes a tombstone purges the records before it,
// but that may be lost, or the node may die first. So every node looks, one world at a time.
#include "protocol/cluster/internal.h"

#define DELAY_NS SECOND_NS // In which a purge takes effect.

enum { MAX_LEFTOVERS = 4096 }; // That wait. Any more are left to the writers' purges.

static void on_record(LogCall *call, const LogAnswer *answer, Reader bytes) {
    (void)bytes;
    Cluster *cluster = CONTAINER_OF(call, Cluster, sweep.call);
    Leftover first = cluster->sweep.leftovers.items[0];
    log_call_cancel(call);
    vector_erase(&cluster->sweep.leftovers, 0, 1);
    if (answer->outcome != LOG_MESSAGE || answer->sequence > first.purge.sequence) return;
    cluster->setup.log.request(cluster->setup.log.self, 0, &first.purge);
    sweep_add(cluster, first.purge.world, first.purge.sequence);
}

void sweep_add(Cluster *cluster, const char world[WORLD_NAME_SIZE], uint64_t sequence) {
    Leftover leftover = {{LOG_PURGE, .sequence = sequence}, cluster_now_ns(cluster) + DELAY_NS};
    memcpy(leftover.purge.world, world, WORLD_NAME_SIZE);
    if (cluster->sweep.leftovers.count < MAX_LEFTOVERS)
        vector_push(&cluster->sweep.leftovers, leftover);
}

uint64_t sweep_work(Cluster *cluster, uint64_t now_ns) {
    Sweep *sweep = &cluster->sweep;
    if (!sweep->leftovers.count || sweep->call.is_queued || sweep->call.is_active) return NEVER;
    const Leftover *first = &sweep->leftovers.items[0];
    if (now_ns < first->due_ns) return first->due_ns;
    LogRequest request = {LOG_READ, .sequence = 1};
    memcpy(request.world, first->purge.world, WORLD_NAME_SIZE);
    sweep->call = (LogCall){&cluster->requests, on_record};
    log_call_start(&sweep->call, request, 0);
    return NEVER;
}

void sweep_stop(Cluster *cluster) {
    log_call_cancel(&cluster->sweep.call);
    vector_free(&cluster->sweep.leftovers);
}
