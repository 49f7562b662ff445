// Methods about whole worlds.
#include "protocol/methods/methods.h"
#include "protocol/stream/stream.h"

enum { MAX_STEP_TICKS = 1000000 };

// Both keep their value where no param is given.
static wd_status read_pace(Call *call, double *rate, double *dt) {
    const Json *given_rate = call->args[PARAM_RATE], *given_dt = call->args[PARAM_DT];
    if (given_rate) *rate = json_double(given_rate) + 0.0;
    if (given_dt) *dt = json_double(given_dt);
    if (*rate < 0)
        return fail(call->failure, given_rate, WD_INVALID_PARAMS, "a rate cannot be negative");
    if (*rate > MAX_RATE) {
        return fail(call->failure, given_rate, WD_LIMIT_EXCEEDED,
                    "a world ticks at most %d times a second", MAX_RATE);
    }
    if (given_dt && !(*dt > 0 && isfinite(*dt))) {
        return fail(call->failure, given_dt, WD_INVALID_PARAMS,
                    "dt is a number of seconds above 0");
    }
    return WD_OK;
}

wd_status world_create(Call *call) {
    const Json *name = call->args[PARAM_WORLD];
    if (!world_name_valid(name->text)) {
        return fail(call->failure, name, WD_INVALID_PARAMS,
                    "a world's name is 1 to 64 letters, digits, _ and -");
    }
    if (!grant_allows_world(call->grant, name->text)) {
        return fail(call->failure, name, WD_FORBIDDEN, "this token is not for the world \"%s\"",
                    name->text);
    }
    double rate = call->hub->rate, dt = 0;
    TRY(read_pace(call, &rate, &dt));
    if (hub_find_world(call->hub, name->text)) {
        return fail(call->failure, name, WD_WORLD_EXISTS, "there is a world \"%s\" already",
                    name->text);
    }
    if (call->hub->worlds.count >= call->hub->limits.worlds) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "this daemon hosts at most %zu worlds",
                    call->hub->limits.worlds);
    }
    Hosted *hosted = hosted_create(call->hub, name->text, 0);
    hosted_set_rate(hosted, rate);
    hosted->dt = dt;
    const HubHost *host = &call->hub->host;
    wd_error error;
    if (!host->furnish || host->furnish(host->self, hosted, &error)) return WD_OK;
    hosted_destroy(hosted);
    return fail(call->failure, NULL, error.status, "%s", error.message);
}

wd_status world_drop(Call *call) {
    if (call->grant->sees.components) {
        return fail(call->failure, NULL, WD_FORBIDDEN, "this token is for some components only");
    }
    hosted_destroy(call->hosted);
    call->hosted = NULL;
    call->world = NULL;
    return WD_OK;
}

static void open_summary(Buffer *out, const Hosted *hosted) {
    buffer_char(out, '{');
    write_string_member(out, "name", hosted->name);
    write_natural_member(out, "tick", wd_world_tick_count(hosted->world));
    write_double_member(out, "rate", hosted->rate);
    write_natural_member(out, "entities", wd_world_entity_count(hosted->world));
}

wd_status world_list(Call *call) {
    buffer_text(call->out, "{\"worlds\":[");
    vector_each (hosted, &call->hub->worlds) {
        if (!grant_allows_world(call->grant, (*hosted)->name)) continue;
        write_separator(call->out);
        open_summary(call->out, *hosted);
        buffer_char(call->out, '}');
    }
    buffer_text(call->out, "]}");
    return WD_OK;
}

static void write_stream(Buffer *out, const Stream *stream) {
    const Session *session = stream->session;
    write_separator(out);
    buffer_char(out, '{');
    write_natural_member(out, "connection", session->id);
    write_natural_member(out, "stream", stream->id);
    write_string_member(out, "query", stream->source);
    write_natural_member(out, "lag", stream->skipped);
    write_natural_member(out, "unsent_bytes",
                         session->queued_bytes + (stream->frame ? stream->frame->bytes : 0));
    buffer_char(out, '}');
}

wd_status world_info(Call *call) {
    const Hosted *hosted = call->hosted;
    Buffer *out = call->out;
    // These would tell of hidden components, and of what others ask about them.
    bool sees_all = !call->grant->sees.components;
    open_summary(out, hosted);
    write_double_member(out, "dt", hosted_dt(hosted));
    write_natural_member(out, "components", sees_all ? world_component_count(call->world) : 0);
    write_natural_member(out, "tables", sees_all ? world_table_count(call->world) : 0);
    write_natural_member(out, "bytes", sees_all ? world_bytes(call->world) : 0);
    write_natural_member(out, "queries", hosted->query_count);
    write_double_member(out, "tick_ms", (double)hosted->last_tick_ns / 1e6);
    write_natural_member(out, "sent_bytes", sees_all ? hosted->sent_bytes : 0);
    buffer_text(out, ",\"streams\":[");
    vector_each (stream, &hosted->streams) {
        if (sees_all || (*stream)->session->grant == call->grant) write_stream(out, *stream);
        TRY(call_check_limits(call));
    }
    buffer_text(out, "]}");
    return WD_OK;
}

wd_status world_configure(Call *call) {
    double rate = call->hosted->rate, dt = call->hosted->dt;
    TRY(read_pace(call, &rate, &dt));
    hosted_set_rate(call->hosted, rate);
    call->hosted->dt = dt;
    // At rate 0 no boundary is coming to bring a stream that is behind up to date.
    vector_each (stream, &call->hosted->streams) {
        (*stream)->session->behind |= (*stream)->skipped > 0;
    }
    return WD_OK;
}

// The ticks and the reply are up to dispatch, which serves others in between.
wd_status world_step(Call *call) {
    const Json *given = call->args[PARAM_COUNT], *systems = call->args[PARAM_SYSTEMS];
    uint64_t count = 1;
    if (given && json_double(given) > MAX_STEP_TICKS) {
        return fail(call->failure, given, WD_LIMIT_EXCEEDED, "a step is at most %d ticks",
                    MAX_STEP_TICKS);
    }
    TRY(read_natural(call->failure, given, 0, MAX_STEP_TICKS, &count));
    Session *session = call->session;
    session->step.active = true;
    session->step.with_systems = !systems || json_is_true(systems);
    session->step.epoch = call->hosted->epoch;
    session->step.ticks_left = count;
    return WD_OK;
}
