#include "server/committer.h"

#include "server/log.h"

static void write_commit(uv_work_t *work) {
    Committer *committer = work->data;
    committer->written = store_write(committer->store, committer->commit, &committer->problem);
}

static void finish_commit(uv_work_t *work, int status) {
    (void)status;
    Committer *committer = work->data;
    const char *problem = committer->written ? NULL : buffer_string(&committer->problem);
    bool troubled = persistence_trouble(committer->hub) != NULL;
    if (problem && !troubled) log_line(LOG_ERROR, "storage failed; refusing writes: %s", problem);
    if (!problem && troubled) log_line(LOG_INFO, "storage works again");
    persistence_finish(committer->hub, problem);
    buffer_free(&committer->problem);
}

static bool take(Committer *committer, bool everything) {
    const Commit *commit = committer->store ? persistence_take(committer->hub, everything) : NULL;
    if (!commit) return false;
    committer->commit = commit;
    committer->work.data = committer;
    return true;
}

void committer_poll(Committer *committer, uv_loop_t *loop) {
    if (take(committer, false)) uv_queue_work(loop, &committer->work, write_commit, finish_commit);
}

bool committer_flush(Committer *committer) {
    while (take(committer, true)) {
        write_commit(&committer->work);
        finish_commit(&committer->work, 0);
        if (!committer->written) return false;
    }
    return true;
}
