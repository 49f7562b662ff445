// Methods about whole worlds.
#include <worldd/timer.h>

#include "protocol/match/lifetime.h"
#include "protocol/methods/explain.h"
#include "protocol/methods/methods.h"
#include "protocol/past/world_past.h"
#include "protocol/world/systems.h"

enum { MAX_STEP_TICKS = 1000000 };

wd_status read_world_seconds(Call *call, ParamId param, double *seconds) {
    const Json *given = call->args[param];
    if (given) *seconds = json_double(given) + 0.0; // Which makes -0 into 0.
    if (*seconds >= 0 && isfinite(*seconds)) return WD_OK;
    return fail(call->failure, given, WD_INVALID_PARAMS, "\"%s\" is a number of seconds, from 0 up",
                PARAM_NAMES[param]);
}

wd_status read_world_options(Call *call, WorldOptions *options) {
    double *rate = &options->rate, *dt = &options->dt;
    const Json *given_rate = call->args[PARAM_RATE], *given_dt = call->args[PARAM_DT];
    if (given_rate) *rate = json_double(given_rate) + 0.0;
    if (given_dt) *dt = given_dt->type == JSON_NULL ? 0 : json_double(given_dt);
    if (*rate < 0)
        return fail(call->failure, given_rate, WD_INVALID_PARAMS, "a rate cannot be negative");
    if (*rate && !isfinite(1 / *rate)) {
        return fail(call->failure, given_rate, WD_INVALID_PARAMS,
                    "this rate is too small to have a dt; use 0");
    }
    if (*rate > MAX_RATE) {
        return fail(call->failure, given_rate, WD_LIMIT_EXCEEDED,
                    "a world ticks at most %d times a second", MAX_RATE);
    }
    if (given_dt && given_dt->type != JSON_NULL && !(*dt > 0 && isfinite(*dt))) {
        return fail(call->failure, given_dt, WD_INVALID_PARAMS,
                    "dt is a number of seconds above 0");
    }
    const Json *idle = call->args[PARAM_IDLE], *sleep = call->args[PARAM_SLEEP];
    if (sleep) options->setup.sleeps = json_is_true(sleep);
    if (idle) options->setup.idle = idle->type == JSON_NULL ? 0 : json_double(idle);
    if (idle && idle->type != JSON_NULL &&
        !(options->setup.idle > 0 && isfinite(options->setup.idle)))
        return fail(call->failure, idle, WD_INVALID_PARAMS, "idle is a number of seconds above 0");
    return read_world_seconds(call, PARAM_RETAIN, &options->retain);
}

// Whoever erases a past counts on its files being gone.
static void await_deletion(Call *call, Past *past) {
    Confirmation *deleted = past_await_deletion(past);
    outbox_hold(call_outbox(call), deleted);
    confirmation_release(deleted);
}

wd_status world_drop(Call *call) {
    TRY(policy_check_all_components(call->policy, call->failure, NULL, "dropping a world"));
    call->awaits = world_store_await(call->hosted);
    Past *past = call->hosted->retain ? past_retain(world_past(call->hosted)) : NULL;
    lifetime_drop(call->hosted);
    if (past) await_deletion(call, past);
    past_release(past);
    call->world = NULL;
    return WD_OK;
}

static void write_stream(Buffer *out, Stream *stream, bool tells_who) {
    write_separator(out);
    buffer_char(out, '{');
    write_natural_member(out, "connection", stream->subscriber.connection);
    const Policy *policy = stream->subscriber.policy;
    if (tells_who) write_string_member(out, "peer", stream->subscriber.peer);
    write_string_member(out, "role", role_name(policy->role));
    if (policy->entity) write_natural_member(out, "entity", policy->entity);
    write_natural_member(out, "stream", stream->delivery.id);
    write_string_member(out, "query", stream->source);
    write_natural_member(out, "lag", stream->skipped);
    write_natural_member(out, "unsent_bytes", delivery_unsent_bytes(&stream->delivery));
    buffer_char(out, '}');
}

static void write_past(Buffer *out, const HostedWorld *hosted, bool sees_all) {
    Past *past = world_past(hosted);
    PastRange range = past ? past_range(past, INFINITY) : (PastRange){0};
    write_double_member(out, "retain", hosted->retain);
    buffer_text(out, range.oldest ? ",\"past\":{" : ",\"past\":{\"oldest\":null,\"newest\":null");
    if (range.oldest) write_natural_member(out, "oldest", range.oldest);
    if (range.oldest) write_natural_member(out, "newest", range.newest);
    write_natural_member(out, "bytes", sees_all ? range.bytes : 0);
    buffer_char(out, '}');
}

static void write_setup(Buffer *out, const HostedWorld *hosted, bool tells_secrets) {
    const WorldSetup *setup = &hosted->setup;
    write_key(out, "template");
    *setup->template ? write_string(out, setup->template) : buffer_text(out, "null");
    write_key(out, "idle");
    setup->idle ? write_double(out, setup->idle) : buffer_text(out, "null");
    buffer_format(out, ",\"sleep\":%s", setup->sleeps ? "true" : "false");
    buffer_format(out, ",\"stored\":%s", setup->in_memory ? "false" : "true");
    write_natural_member(out, "players", hosted->player_count);
    if (!tells_secrets) return;
    buffer_format(out, ",\"args\":%s", setup->args ? setup->args : "null");
    write_natural_member(out, "seed", setup->seed);
}

wd_status world_info(Call *call) {
    HostedWorld *hosted = call->hosted;
    Buffer *out = call->out;
    // These would tell of hidden components, and of what others ask about them.
    bool sees_all = policy_sees_all(call->policy);
    hosted_update_status(hosted);
    open_world_summary(out, hosted->name, hosted_status(hosted));
    if (call->services->cluster) {
        write_key(out, "node");
        cluster_write_owner(call->services->cluster, hosted->name, out);
    }
    write_double_member(out, "time", wd_world_time(call->world));
    write_double_member(out, "dt", hosted_dt(hosted));
    buffer_format(out, ",\"fixed_dt\":%s", hosted->dt > 0 ? "true" : "false");
    buffer_format(out, ",\"fork\":%s", hosted->is_fork ? "true" : "false");
    write_setup(out, hosted, sees_all && call->policy->role == ROLE_ADMIN);
    write_past(out, hosted, sees_all);
    write_natural_member(out, "components", sees_all ? world_component_count(call->world) : 0);
    write_natural_member(out, "tables", sees_all ? world_table_count(call->world) : 0);
    write_natural_member(out, "bytes", sees_all ? world_counted_bytes(call->world) : 0);
    write_natural_member(out, "index_bytes", sees_all ? world_index_bytes(call->world) : 0);
    IndexInfos indexes = {0};
    if (sees_all) catalog_describe(call->world, &indexes);
    write_indexes(out, "indexes", call->world, &indexes);
    vector_free(&indexes);
    write_natural_member(out, "queries", hosted_count_queries(hosted, hosted->epoch, 0));
    write_double_member(out, "tick_ms", (double)hosted->last_tick_ns / 1e6);
    write_natural_member(out, "sent_bytes", sees_all ? hosted->sent_bytes : 0);
    write_natural_member(out, "unsent_frame_bytes", sees_all ? hosted->frame_bytes : 0);
    buffer_text(out, ",\"streams\":[");
    vector_each (stream, &streams_of(hosted)->list) {
        if (sees_all || (*stream)->subscriber.policy == call->policy)
            write_stream(out, *stream, call->policy->role == ROLE_ADMIN);
        TRY(call_check_limits(call));
    }
    buffer_text(out, "]}");
    return WD_OK;
}

wd_status world_configure(Call *call) {
    HostedWorld *hosted = call->hosted;
    WorldOptions options = {hosted->rate, hosted->dt, hosted->retain, hosted->is_fork,
                            hosted->setup};
    TRY(read_world_options(call, &options));
    bool erases = options.retain < hosted->retain;
    const Json *retain = call->args[PARAM_RETAIN], *idle = call->args[PARAM_IDLE];
    if (erases)
        TRY(policy_check_all_components(call->policy, call->failure, retain, "erasing the past"));
    if (idle)
        TRY(policy_check_all_components(call->policy, call->failure, idle, "dropping a world"));
    creation_use_options(hosted, &options);
    if (erases) await_deletion(call, world_past(hosted));
    // At rate 0 no boundary is coming to bring a stream that is behind up to date.
    call_serve_streams(call, hosted_retain(call->hosted));
    return WD_OK;
}

static bool own_frames_are_sent(Call *call) {
    return outbox_await(call_outbox(call), OUTBOX_FRAMES_SENT, call_waiter(call));
}

static void gather_tick_errors(Call *call) {
    Buffer *out = &call->tick_errors;
    const TickError *error = NULL;
    // A system's message may tell of any component.
    bool tells = policy_sees_all(call->policy);
    for (size_t place = 0; call->tick_error_count < MAX_TICK_ERRORS &&
                           (error = systems_tick_error(call->hosted, place));
         place++) {
        buffer_text(out, call->tick_error_count++ ? ",{" : "{");
        write_string_member(out, "system", error->system);
        write_string_member(out, "message", tells ? error->message : "it failed");
        buffer_char(out, '}');
    }
}

// One tick a turn, so that others are served in between. The session's own frames go first, so that
// it misses none and the reply comes after them.
static wd_status go_on_stepping(Call *call) {
    HostedWorld *hosted = call->hosted;
    const Json *systems = call->args[PARAM_SYSTEMS];
    if (hosted->epoch != call->epoch)
        return fail(call->failure, NULL, WD_UNKNOWN_WORLD, "the world was dropped during the step");
    if (call->ticks_left) {
        if (!own_frames_are_sent(call)) return call_wait(call, go_on_stepping);
        if (hosted_is_held(hosted)) {
            hosted_add_waiter(hosted, call_waiter(call));
            return call_wait(call, go_on_stepping);
        }
        bool with_systems = !systems || json_is_true(systems);
        hosted_tick(hosted, wd_world_tick_count(call->world) + 1, with_systems);
        if (with_systems) gather_tick_errors(call);
        call_spend_time(call, hosted->last_tick_ns);
        if (--call->ticks_left) return call_yield(call, go_on_stepping);
    }
    if (!own_frames_are_sent(call)) return call_wait(call, go_on_stepping);
    buffer_char(call->out, '{');
    write_natural_member(call->out, "tick", wd_world_tick_count(call->world));
    if (call->tick_error_count)
        buffer_format(call->out, ",\"errors\":[%s]", buffer_string(&call->tick_errors));
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status world_step(Call *call) {
    const Json *given = call->args[PARAM_COUNT];
    call->ticks_left = 1;
    if (given && json_double(given) > MAX_STEP_TICKS) {
        return fail(call->failure, given, WD_LIMIT_EXCEEDED, "a step is at most %d ticks",
                    MAX_STEP_TICKS);
    }
    TRY(read_natural(call->failure, given, 0, MAX_STEP_TICKS, &call->ticks_left));
    return go_on_stepping(call);
}
