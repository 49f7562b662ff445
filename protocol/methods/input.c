// Methods about players' inputs, and the clock that they go by.
#include "protocol/codec/definition.h"
#include "protocol/methods/methods.h"
#include "protocol/world/player_inputs.h"

static wd_status add_input(Call *call) {
    wd_entity player = 0;
    TRY(call_check_world(call));
    TRY(read_sender(call, &player));
    call->decoder.self = player;
    return player_inputs_add(call->hosted, &call->decoder, player,
                             call_subscriber(call).connection_key, call->params);
}

static wd_status go_to_world(Call *call) {
    HostedWorld *hosted = worlds_find(call->services->worlds, call_world_name(call));
    return hosted ? call_enter_later(call, hosted, add_input) : call_check_world(call);
}

// It waits for no world, and wakes none. So a match has one turn a tick, however many play in it.
static wd_status post_input(Call *call) {
    write_json(call->out, call->params);
    Token *token = token_of_policy(call->policy);
    if (token->is_copy) {
        call_forward_input(call, token_world(token), call->out);
    } else {
        player_inputs_post(call->services->worlds, token, call_subscriber(call).connection_key,
                           call->out->bytes, call->out->size);
    }
    token_release(token);
    return WD_OK;
}

wd_status input_send(Call *call) {
    const char *name = call_world_name(call);
    TRY(policy_check_world(call->policy, call->failure, call->args[PARAM_WORLD], name));
    TRY(policy_check_from(call->policy, call->failure, call->args[PARAM_FROM]));
    if (!call->policy->entity && !call->args[PARAM_FROM]) {
        return fail(call->failure, NULL, WD_INVALID_PARAMS,
                    "inputs come from players; an admin may give \"from\"");
    }
    if (call->policy->entity && call_is_notification(call)) return post_input(call);
    return call_at_owner(call, name, COPY_IF_KEPT, go_to_world, NULL);
}

wd_status input_describe(Call *call) {
    const Schema *schema = player_inputs_schema(call->hosted);
    buffer_text(call->out, "{\"fields\":");
    schema ? write_fields(call->out, schema, NULL) : buffer_text(call->out, "null");
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status world_clock(Call *call) {
    const HostedWorld *hosted = call->hosted;
    uint64_t elapsed_us = (hosted_now_ns(hosted) - hosted->ticked_ns) / 1000;
    buffer_char(call->out, '{');
    write_natural_member(call->out, "tick", wd_world_tick_count(call->world));
    write_double_member(call->out, "rate", hosted->rate);
    write_double_member(call->out, "dt", hosted_dt(hosted));
    write_double_member(call->out, "elapsed_ms", (double)elapsed_us / 1000);
    buffer_char(call->out, '}');
    return WD_OK;
}
