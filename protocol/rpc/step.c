// world.step, a tick at a time, so that others are served in between.
#include "protocol/rpc/dispatch.h"
#include "protocol/rpc/reply.h"
#include "protocol/store/persistence.h"

static void finish_step(Session *session, const Hosted *hosted) {
    Buffer result = {0};
    const Json id = reply_waiting_id(session);
    const Failure dropped = {.error = {WD_UNKNOWN_WORLD, "the world was dropped during the step"}};
    if (hosted)
        buffer_format(&result, "{\"tick\":%llu}",
                      (unsigned long long)wd_world_tick_count(hosted->world));
    const wd_error *trouble = persistence_trouble(session->hub);
    uint64_t commit = persistence_note_write(session);
    if (id.size && hosted && !trouble) {
        reply_result(session, &id, &result, commit);
    } else if (id.size) {
        reply_failure(session, &id, hosted ? &(Failure){.error = *trouble} : &dropped, NULL);
    }
    buffer_free(&result);
    session->step.active = false;
    vector_remove(&session->hub->stepping, session);
    session_wrote(session);
}

bool dispatch_advance_step(Session *session) {
    Hosted *hosted = hub_find_epoch(session->hub, session->step.epoch);
    // The session's own frames go first, so that it misses none and the reply comes after them.
    bool ticked = hosted && session->step.ticks_left && !session->sending.count &&
                  hosted_tick(hosted, session->step.with_systems);
    session->step.ticks_left -= ticked;
    if (hosted && (session->step.ticks_left || session->sending.count)) return ticked;
    finish_step(session, hosted);
    return true;
}
