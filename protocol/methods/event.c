// event.emit.
#include "protocol/codec/decode.h"
#include "protocol/methods/methods.h"

wd_status event_emit(Call *call) {
    const Json *name = call->args[PARAM_NAME], *data = call->args[PARAM_DATA];
    const Json *to = call->args[PARAM_TO];

    wd_event event = {.name = name->text, .from = call->policy->entity};
    TRY(call_check(call, name, event_check_name(call->world, name->text)));
    TRY(policy_check_emit(call->policy, call->failure, name));
    if (name->text[0] == '_') {
        return fail(call->failure, name, WD_INVALID_PARAMS,
                    "events whose names start with _ are the daemon's own");
    }
    if (data) TRY(decode_field(&call->decoder, &(Field){.type = WD_JSON}, data, &event.data));
    if (to) {
        wd_entity *audience = arena_allocate(call->decoder.arena, to->size * sizeof *audience);
        event.to = audience;
        event.to_count = to->size;
        json_each (item, to) TRY(read_entity(&call->decoder, item, WD_INVALID_PARAMS, audience++));
    }
    return call_check(call, NULL, wd_event_emit(call->world, &event));
}
