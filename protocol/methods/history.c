// entity.history.
#include "protocol/methods/methods.h"
#include "protocol/session/past_call.h"

enum { DEFAULT_CHANGES = 10000 };

static wd_status read_params(Call *call, TrackRequest *request) {
    *request = (TrackRequest){.components = call->args[PARAM_COMPONENTS],
                              .limit = DEFAULT_CHANGES,
                              .most_bytes = call->quota.reply_bytes / 2};
    TRY(moment_read(call->failure, call->args[PARAM_SINCE], &request->since));
    TRY(moment_read(call->failure, call->args[PARAM_UNTIL], &request->until));
    return read_natural(call->failure, call->args[PARAM_LIMIT], 1, UINT64_MAX, &request->limit);
}

// In the live world's turn. A component that has been dropped has a history too.
static wd_status check_names(Call *call) {
    if (!call->world) return call_check_world(call);
    json_each (name, call->args[PARAM_COMPONENTS]) {
        if (!track_has_met(call->past->track, name->text))
            TRY(read_component(&call->decoder, name, WD_INVALID_PARAMS, &(wd_component){0}));
    }
    track_write_result(call->past->track, call->out);
    return call_check_limits(call);
}

static wd_status read_on(Call *call) {
    Track *track = call->past->track;
    const Json *names = call->args[PARAM_COMPONENTS];
    int64_t visits = 0;
    bool is_done = false;
    wd_status status = track_advance(track, call->failure, &visits, &is_done);
    call_charge_past(call, visits);
    if (status != WD_OK) return status;
    if (!is_done) return call_yield(call, read_on);
    if (names) {
        json_each (name, names) {
            if (!track_has_met(track, name->text))
                return call_enter_later(call, hosted_retain(call->hosted), check_names);
        }
    }
    track_write_result(track, call->out);
    return call_check_limits(call);
}

static wd_status start_reading(Call *call) {
    PastCall *past = call->past;
    TrackRequest request;
    TRY(read_params(call, &request));
    request.entity = past->entity;
    TRY(track_create(past_reader_past(past->reader), &request, call->policy, call->failure,
                     &past->track));
    return read_on(call);
}

// An id, and a player's own entity, need not be alive.
static wd_status find_entity(Call *call, wd_entity *entity) {
    const Json *given = call->args[PARAM_ENTITY];
    *entity = json_is(given, "$self") ? call->policy->entity : json_id(given);
    if (*entity) return WD_OK;
    wd_status status = read_entity(&call->decoder, given, WD_INVALID_PARAMS, entity);
    if (status != WD_MISSING_ENTITY || given->type != JSON_STRING) return status;
    wd_error cause = call->failure->error;
    return fail(call->failure, given, status, "%s (one that has gone is asked for by its id)",
                cause.message);
}

wd_status entity_history(Call *call) {
    const Json *names = call->args[PARAM_COMPONENTS];
    TRY(policy_check_past(call->policy, call->failure, NULL));
    if (names && names->size > MAX_COMPONENTS) {
        return fail(call->failure, names, WD_LIMIT_EXCEEDED, "a world has at most %d components",
                    MAX_COMPONENTS);
    }
    if (names) {
        json_each (name, names) TRY(expect_type(call->failure, name, WD_INVALID_PARAMS, IS_STRING));
    }
    TRY(find_entity(call, &call_past(call)->entity));
    return call_go_to_reader(call, start_reading);
}
