#include "protocol/match/draft.h"

#include "protocol/store/recorder.h"

typedef struct Draft {
    WorldObserver observer;
    HostedWorld *hosted;
    Buffer snapshot;
} Draft;

static void destroy(WorldObserver *observer, CloseReason reason) {
    Draft *self = CONTAINER_OF(observer, Draft, observer);
    const ClusterHooks *cluster = self->hosted->services->cluster;
    if (reason != WORLD_MOVED)
        cluster->unreserve(cluster->self, self->hosted->name, self->hosted->identity);
    buffer_free(&self->snapshot);
    free(self);
}

void draft_attach(HostedWorld *hosted) {
    Draft *self = memory_duplicate(&(Draft){{.destroy = destroy}, hosted}, sizeof *self);
    hosted->observers[OBSERVER_DRAFT] = &self->observer;
}

void draft_capture(HostedWorld *hosted) {
    Draft *self = OBSERVER_OF(hosted, OBSERVER_DRAFT, Draft);
    self->snapshot.size = 0;
    recording_write_snapshot(hosted, FOR_THE_STORE, &self->snapshot);
}

Commit *draft_finish(HostedWorld *hosted, const HostedWorld *maker) {
    Draft *self = OBSERVER_OF(hosted, OBSERVER_DRAFT, Draft);
    const ClusterHooks *cluster = hosted->services->cluster;
    Commit *commit = commit_create(COMMIT_CREATE, hosted->name);
    commit->changeset = self->snapshot;
    self->snapshot = (Buffer){0};
    hosted_close(hosted, WORLD_MOVED);
    cluster->announce(cluster->self, hosted->name, maker);
    return commit;
}
