#include "protocol/session/past_call.h"

#include "protocol/past/playback.h"
#include "protocol/past/world_past.h"
#include "protocol/session/internal.h"
#include "protocol/world/scratch.h"

PastCall *call_past(Call *call) {
    if (!call->past) call->past = memory_zeroed(1, sizeof *call->past);
    return call->past;
}

void past_call_destroy(PastCall *past) {
    track_destroy(past->track);
    replay_destroy(past->fork);
    record_release(past->snapshot);
    past_reader_release(past->reader);
    if (past->account) past->account->past_stream_count--;
    playback_release(past->playback);
    stream_request_free(&past->request);
    free(past);
}

wd_status call_go_to_reader(Call *call, MethodFunction resume) {
    call_past(call)->reader = world_past_reader(call->hosted);
    call->actor = past_reader_actor(call->past->reader);
    return call_yield(call, resume);
}

void call_charge_past(Call *call, int64_t visits) {
    call->session->unpaid_visits += visits;
    call->session->work_done += visits * NS_A_VISIT;
}

static wd_status run_with_reader(Call *call) {
    wd_world *world = NULL;
    int64_t visits = 0;
    wd_status status = past_reader_visit(call->past->reader, call->past->moment, call->policy,
                                         call->failure, &visits, &world);
    call_charge_past(call, visits);
    if (status != WD_OK) return status;
    call_enter_past(call, world, &scratch.arena);
    TRY(call->session->method->run(call));
    return call_check_limits(call);
}

wd_status call_run_in_past(Call *call) {
    TRY(policy_check_past(call->policy, call->failure, call->args[PARAM_AT]));
    TRY(moment_read(call->failure, call->args[PARAM_AT], &call_past(call)->moment));
    return call_go_to_reader(call, run_with_reader);
}
