// Methods about definitions and resources.
#include "protocol/codec/alteration.h"
#include "protocol/codec/definition.h"
#include "protocol/codec/encode.h"
#include "protocol/codec/patch.h"
#include "protocol/methods/methods.h"
#include "protocol/stream/stream.h"

static wd_status named_component(Call *call, wd_component *component) {
    return read_component(&call->decoder, call->args[PARAM_NAME], WD_INVALID_PARAMS, component);
}

wd_status component_define(Call *call) {
    TRY(define_component(&call->decoder, call->params, true));
    // It may have been extended. Inside a script's transaction, that may yet be undone.
    if (call->session) streams_follow_schema(streams_of(call->hosted));
    return WD_OK;
}

wd_status component_list(Call *call) {
    buffer_text(call->out, "{\"components\":[");
    for (wd_component id = WD_NAME; id < world_component_end(call->world); id++) {
        const Schema *schema = world_schema(call->world, id);
        if (!schema || !visibility_has_component(call->decoder.visibility, schema->name)) continue;
        write_separator(call->out);
        write_definition(call->out, schema);
        TRY(call_check_limits(call));
    }
    buffer_text(call->out, "]}");
    return WD_OK;
}

wd_status component_alter(Call *call) {
    TRY(alter_component(&call->decoder, call->params));
    streams_follow_schema(streams_of(call->hosted));
    return WD_OK;
}

wd_status component_drop(Call *call) {
    wd_component component = 0;
    TRY(named_component(call, &component));
    TRY(call_check(call, call->args[PARAM_NAME], wd_component_drop(call->world, component)));
    streams_follow_schema(streams_of(call->hosted));
    return WD_OK;
}

wd_status resource_set(Call *call) {
    wd_component component = 0;
    TRY(named_component(call, &component));
    return merge_resource(&call->decoder, call->args[PARAM_NAME], component,
                          call->args[PARAM_VALUE]);
}

wd_status resource_get(Call *call) {
    wd_component component = 0;
    TRY(read_resource(&call->decoder, call->args[PARAM_NAME], &component));
    const Schema *schema = world_schema(call->world, component);
    const void *value = wd_resource_get(call->world, component, schema->size);
    if (!value) return decoder_fail(&call->decoder, call->args[PARAM_NAME]);
    buffer_text(call->out, "{\"value\":");
    encode_value(&(Encoder){call->out, EXACT}, schema, value);
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status resource_remove(Call *call) {
    wd_component component = 0;
    TRY(named_component(call, &component));
    return call_check(call, NULL, wd_resource_remove(call->world, component));
}

wd_status resource_list(Call *call) {
    buffer_text(call->out, "{\"resources\":");
    encode_resources(&(Encoder){call->out, EXACT}, call->world, call->decoder.visibility);
    buffer_char(call->out, '}');
    return WD_OK;
}
