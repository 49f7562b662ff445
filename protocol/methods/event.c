// event.emit.
#include "protocol/codec/decode.h"
#include "protocol/methods/methods.h"

// A script cannot know who is still there by the time that a timer or an event reaches it.
static wd_status read_audience(Call *call, const Json *to, wd_event *event) {
    wd_entity *audience = arena_allocate(call->decoder.arena, to->size * sizeof *audience);
    event->to = audience;
    json_each (item, to) {
        wd_status status =
            read_entity(&call->decoder, item, WD_INVALID_PARAMS, &audience[event->to_count]);
        if (status != WD_MISSING_ENTITY || call->session) TRY(status);
        event->to_count += status == WD_OK;
    }
    return WD_OK;
}

wd_status event_emit(Call *call) {
    const Json *name = call->args[PARAM_NAME], *data = call->args[PARAM_DATA];
    wd_event event = {.name = name->text};
    TRY(policy_check_from(call->policy, call->failure, call->args[PARAM_FROM]));
    TRY(read_sender(call, &event.from));
    TRY(call_check(call, name, event_check_name(call->world, name->text)));
    TRY(policy_check_emit(call->policy, call->failure, name));
    if (name->text[0] == '_') {
        return fail(call->failure, name, WD_INVALID_PARAMS,
                    "events whose names start with _ are the daemon's own");
    }
    if (data) TRY(decode_field(&call->decoder, &(Field){.type = WD_JSON}, data, &event.data));
    if (call->args[PARAM_TO]) TRY(read_audience(call, call->args[PARAM_TO], &event));
    return call_check(call, NULL, wd_event_emit(call->world, &event));
}
