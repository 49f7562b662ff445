// Making a world: an empty one, one from a template, or a fork of another.
//
// A fork is rebuilt with its source's reader, where it holds up no tick, and is only then hosted.
#include <stdio.h>

#include "protocol/methods/methods.h"
#include "protocol/past/world_past.h"
#include "protocol/session/past_call.h"
#include "protocol/world/scratch.h"
#include "protocol/world/systems.h"
#include "protocol/world/templates.h"

#define MAX_SEED ((UINT64_C(1) << 53) - 1)

enum { MAX_ARGS_BYTES = 64 << 10 };

static wd_status read_args(Call *call, Arena *arena, const char **args) {
    const Json *given = call->args[PARAM_ARGS];
    if (!given) return WD_OK;
    Buffer text = {0};
    write_json(&text, given);
    size_t size = text.size;
    *args = arena_text(arena, text.bytes, MIN(size, MAX_ARGS_BYTES));
    buffer_free(&text);
    if (size <= MAX_ARGS_BYTES) return WD_OK;
    return fail(call->failure, given, WD_LIMIT_EXCEEDED, "a world's args are at most %d bytes",
                MAX_ARGS_BYTES);
}

wd_status read_new_world(Call *call, Arena *arena, WorldOptions *options) {
    const Json *name = call->args[PARAM_WORLD], *template = call->args[PARAM_TEMPLATE];
    const Json *stored = call->args[PARAM_STORED];
    WorldSetup *setup = &options->setup;
    if (name && !world_name_valid(name->text)) {
        return fail(call->failure, name, WD_INVALID_PARAMS,
                    "a world's name is 1 to 64 letters, digits, _ and -");
    }
    if (name) TRY(policy_check_world(call->policy, call->failure, name, name->text));
    if (template) {
        TRY(templates_check(call->services->for_worlds->templates, call->failure, template));
        snprintf(setup->template, sizeof setup->template, "%s", template->text);
        setup->seed = platform_random(call->services->platform) & MAX_SEED;
    }
    setup->in_memory = stored && !json_is_true(stored);
    TRY(read_natural(call->failure, call->args[PARAM_SEED], 0, MAX_SEED, &setup->seed));
    TRY(read_args(call, arena, &setup->args));
    return read_world_options(call, options);
}

// A world that was dropped a moment ago may not have let go of its name yet. In a cluster, one that
// is being made may yet let go of it.
typedef enum NameUse { NAME_FREE, NAME_TAKEN, NAME_UNDECIDED } NameUse;

static NameUse find_name_use(const Call *call) {
    const HostedWorld *hosted = call->hosted;
    Cluster *cluster = call->services->cluster;
    if (!cluster)
        return hosted->world ? NAME_TAKEN : hosted->lingering ? NAME_UNDECIDED : NAME_FREE;
    WorldPlace place = cluster_find(cluster, hosted->name);
    if (place.state == PLACE_CLOSING)
        return cluster_is_connected(cluster) ? NAME_UNDECIDED : NAME_FREE;
    // For one that is stuck, reserving the name says so.
    if (place.is_unborn) return place.state == PLACE_SOON ? NAME_UNDECIDED : NAME_FREE;
    return place.state == PLACE_NONE ? NAME_FREE : NAME_TAKEN;
}

static wd_status check_name_is_free(Call *call) {
    if (find_name_use(call) != NAME_TAKEN) return WD_OK;
    return fail(call->failure, call->args[PARAM_WORLD], WD_WORLD_EXISTS,
                "there is a world \"%s\" already", call->hosted->name);
}

static wd_status wait_for_name(Call *call, MethodFunction again) {
    if (!call->services->cluster) {
        hosted_add_waiter(call->hosted, call_waiter(call));
        return call_wait(call, again);
    }
    call_forget_awaited(call);
    call_expect(call, cluster_await_change(call->services->cluster));
    return call_wait_for_all(call, again);
}

static wd_status store(Call *call) {
    call->awaits = creation_store(call->hosted);
    return WD_OK;
}

static wd_status open_fork(Call *call) {
    Replay *fork = call->past->fork;
    call_leave_owner(call);
    if (find_name_use(call) == NAME_UNDECIDED) return wait_for_name(call, open_fork);
    Reader in = fork->setup.size ? reader_of(fork->setup.bytes, fork->setup.size) : (Reader){0};
    WorldSetup source = recording_read_setup(&in, &scratch.arena);
    WorldOptions options = {0, fork->dt, call->services->for_worlds->retain, .is_fork = true,
                            .setup = {.args = source.args, .seed = source.seed}};
    TRY(check_name_is_free(call));
    TRY(read_new_world(call, &scratch.arena, &options));
    wd_world *world = fork->world;
    fork->world = NULL;
    TRY(creation_open(call->hosted, world, &options, call->failure));
    recording_restore_scripts(reader_of(fork->scripts.bytes, fork->scripts.size), call->hosted);
    if (call->hosted->kind == WORLD_OWN) systems_start_restored(call->hosted);
    return store(call);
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

static wd_status go_to_source(Call *call) {
    const Json *source = json_member(call->args[PARAM_FORK], "world");
    HostedWorld *hosted = worlds_find(call->services->worlds, source->text);
    if (!hosted) return call_fail_unknown_world(call, source, source->text);
    return call_enter_later(call, hosted, visit_source);
}

static wd_status start_fork(Call *call) {
    const Json *source = NULL, *at = NULL;
    if (call->args[PARAM_TEMPLATE]) {
        return fail(call->failure, call->args[PARAM_TEMPLATE], WD_INVALID_PARAMS,
                    "a fork has the scripts of its source, so it takes no template");
    }
    TRY(read_members(call->failure, call->args[PARAM_FORK], WD_INVALID_PARAMS,
                     (Member[]){{"world", IS_STRING, &source, true}, {"at", IS_MOMENT, &at}, {0}}));
    TRY(policy_check_world(call->policy, call->failure, source, source->text));
    TRY(policy_check_all_components(call->policy, call->failure, source, "a fork"));
    TRY(moment_read(call->failure, at, &call_past(call)->moment));
    return call_at_owner(call, source->text, COPY_IF_KEPT, go_to_source, NULL);
}

wd_status world_create(Call *call) {
    const WorldServices *services = call->services->for_worlds;
    WorldOptions options = {services->rate, 0, services->retain};
    TRY(read_new_world(call, &scratch.arena, &options));
    TRY(check_name_is_free(call));
    if (call->args[PARAM_FORK]) return start_fork(call);
    if (find_name_use(call) == NAME_UNDECIDED) return wait_for_name(call, world_create);
    TRY(creation_open(call->hosted, create_world(services, 0), &options, call->failure));
    return store(call);
}

wd_status template_list(Call *call) {
    Names names = {0};
    templates_list(call->services->for_worlds->templates, &names);
    buffer_text(call->out, "{\"templates\":[");
    vector_each (name, &names) {
        write_separator(call->out);
        buffer_char(call->out, '{');
        write_string_member(call->out, "name", *name);
        buffer_char(call->out, '}');
    }
    buffer_text(call->out, "]}");
    names_free(&names);
    return WD_OK;
}
