// Making a world: an empty one, or a fork of another.
//
// A fork is rebuilt with its source's reader, where it holds up no tick, and is only then hosted.
#include "protocol/methods/methods.h"
#include "protocol/past/world_past.h"
#include "protocol/session/past_call.h"
#include "protocol/world/systems.h"

static wd_status check_name_is_free(Call *call) {
    if (!call->hosted->world) return WD_OK;
    return fail(call->failure, call->args[PARAM_WORLD], WD_WORLD_EXISTS,
                "there is a world \"%s\" already", call->hosted->name);
}

// In the new world's turn. It takes `world` over.
static wd_status open_world(Call *call, wd_world *world, WorldOptions options) {
    const Services *services = call->services;
    HostedWorld *hosted = call->hosted;
    if (!hosted_open_with(hosted, world, services->limits->worlds)) {
        wd_world_destroy(world);
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "this daemon hosts at most %zu worlds",
                    services->limits->worlds);
    }
    world_use_options(hosted, options);
    wd_error error;
    if (!services->host.install_systems ||
        services->host.install_systems(services->host.self, hosted, &error))
        return WD_OK;
    hosted_close(hosted, WORLD_DROPPED);
    return fail_with(call->failure, NULL, &error);
}

static wd_status open_fork(Call *call) {
    Replay *fork = call->past->fork;
    WorldOptions options = {0, fork->dt, call->services->settings->retain, .is_fork = true};
    TRY(check_name_is_free(call));
    TRY(read_world_options(call, &options));
    wd_world *world = fork->world;
    fork->world = NULL;
    TRY(open_world(call, world, options));
    recording_restore_scripts(reader_of(fork->scripts.bytes, fork->scripts.size), call->hosted);
    systems_start_restored(call->hosted);
    return WD_OK;
}

static wd_status rebuild(Call *call) {
    PastCall *self = call->past;
    Past *past = past_reader_past(self->reader);
    uint64_t tick = 0;
    if (self->moment.kind) TRY(moment_resolve(self->moment, past, INFINITY, call->failure, &tick));
    TRY(replay_create(past, (ReplayOptions){.is_fork = true}, call->policy, call->failure,
                      &self->fork));
    Replay *fork = self->fork;
    if (tick) TRY(replay_seek(fork, tick, call->policy, call->failure, self->moment.given));
    if ((!tick && !replay_take_snapshot(fork, self->snapshot)) ||
        !restorer_finish(fork->restorer)) {
        return fail(call->failure, self->moment.given, WD_NOT_RETAINED,
                    "what is kept of that tick is damaged: %s",
                    wd_world_error(fork->world)->message);
    }
    restorer_despawn_ephemeral(fork->restorer);
    return call_enter_later(call, worlds_reserve(call->services->worlds, call_world_name(call)),
                            open_fork);
}

static wd_status visit_source(Call *call) {
    const Json *source = json_member(call->args[PARAM_FORK], "world");
    if (!call->world) return call_fail_unknown_world(call, source, source->text);
    if (!call->past->moment.kind) call->past->snapshot = world_past_snapshot(call->hosted);
    return call_go_to_reader(call, rebuild);
}

static wd_status start_fork(Call *call) {
    const Json *source = NULL, *at = NULL;
    TRY(read_members(call->failure, call->args[PARAM_FORK], WD_INVALID_PARAMS,
                     (Member[]){{"world", IS_STRING, &source, true}, {"at", IS_MOMENT, &at}, {0}}));
    TRY(policy_check_world(call->policy, call->failure, source, source->text));
    if (!policy_sees_all(call->policy))
        return fail(call->failure, source, WD_FORBIDDEN, "this token is for some components only");
    TRY(moment_read(call->failure, at, &call_past(call)->moment));
    HostedWorld *hosted = worlds_find(call->services->worlds, source->text);
    if (!hosted) return call_fail_unknown_world(call, source, source->text);
    return call_enter_later(call, hosted, visit_source);
}

wd_status world_create(Call *call) {
    const Json *name = call->args[PARAM_WORLD];
    const WorldSettings *settings = call->services->settings;
    WorldOptions options = {settings->rate, 0, settings->retain};
    if (!world_name_valid(name->text)) {
        return fail(call->failure, name, WD_INVALID_PARAMS,
                    "a world's name is 1 to 64 letters, digits, _ and -");
    }
    TRY(policy_check_world(call->policy, call->failure, name, name->text));
    TRY(read_world_options(call, &options));
    TRY(check_name_is_free(call));
    if (call->args[PARAM_FORK]) return start_fork(call);
    return open_world(call, create_world(settings, 0), options);
}
