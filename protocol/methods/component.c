// Methods about definitions and resources.
#include "protocol/codec/decode.h"
#include "protocol/codec/definition.h"
#include "protocol/codec/encode.h"
#include "protocol/codec/patch.h"
#include "protocol/methods/methods.h"
#include "protocol/stream/stream.h"

static wd_status named_component(Call *call, wd_component *component) {
    return read_component(&call->decoder, call->args[PARAM_NAME], WD_INVALID_PARAMS, component);
}

wd_status component_define(Call *call) {
    return define_component(&call->decoder, call->params, true);
}

wd_status component_list(Call *call) {
    buffer_text(call->out, "{\"components\":[");
    for (wd_component id = WD_NAME; id < world_component_end(call->world); id++) {
        const Schema *schema = world_schema(call->world, id);
        if (!schema || !visibility_has_component(&call->policy->sees, schema->name)) continue;
        write_separator(call->out);
        write_definition(call->out, schema);
        TRY(call_check_limits(call));
    }
    buffer_text(call->out, "]}");
    return WD_OK;
}

// Sets what each old field will be called; NULL if it goes.
static wd_status read_new_names(Call *call, const Schema *schema, const char **names) {
    const Json *remove = call->args[PARAM_REMOVE], *rename = call->args[PARAM_RENAME];
    const Field *field = NULL;
    vector_each (old, &schema->fields) names[old - schema->fields.items] = old->name;
    if (remove) {
        json_each (name, remove) {
            TRY(expect_type(call->failure, name, WD_INVALID_PARAMS, IS_STRING));
            TRY(find_field(&call->decoder, schema, name, WD_INVALID_PARAMS, &field));
            names[field - schema->fields.items] = NULL;
        }
    }
    if (!rename) return WD_OK;
    json_each_key (key, rename) {
        TRY(expect_type(call->failure, key + 1, WD_INVALID_PARAMS, IS_STRING));
        TRY(find_field(&call->decoder, schema, key, WD_INVALID_PARAMS, &field));
        const char **name = &names[field - schema->fields.items];
        if (!*name)
            return fail(call->failure, key, WD_INVALID_PARAMS, "this field is being removed");
        *name = key[1].text;
    }
    return WD_OK;
}

static wd_status read_alteration(Call *call, const Schema *schema, wd_alter_desc *desc) {
    const char *names[WD_MAX_FIELDS] = {0};
    size_t count = 0;
    TRY(read_new_names(call, schema, names));
    vector_each (old, &schema->fields) {
        if (!names[old - schema->fields.items]) continue;
        desc->was[count] = old->name;
        desc->fields[count] = schema_describe_field(schema, old);
        desc->fields[count++].name = names[old - schema->fields.items];
    }
    const Json *add = call->args[PARAM_ADD];
    if (!add) return WD_OK;
    if (count + add->size > WD_MAX_FIELDS) {
        return fail(call->failure, add, WD_LIMIT_EXCEEDED, "a component has at most %d fields",
                    WD_MAX_FIELDS);
    }
    json_each_key (key, add) {
        desc->was[count] = "";
        desc->fields[count].name = key->text;
        TRY(read_field(&call->decoder, key + 1, &desc->fields[count++]));
    }
    return WD_OK;
}

wd_status component_alter(Call *call) {
    wd_component component = 0;
    TRY(named_component(call, &component));
    const Schema *schema = world_schema(call->world, component);
    wd_alter_desc desc = {0};
    if (schema->kind == SCHEMA_RECORD) TRY(read_alteration(call, schema, &desc));
    TRY(call_check(call, NULL, wd_component_alter(call->world, component, &desc)));
    streams_end_stale(streams_of(call->hosted));
    return WD_OK;
}

wd_status component_drop(Call *call) {
    wd_component component = 0;
    TRY(named_component(call, &component));
    TRY(call_check(call, call->args[PARAM_NAME], wd_component_drop(call->world, component)));
    streams_end_stale(streams_of(call->hosted));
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
    TRY(named_component(call, &component));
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
    encode_resources(&(Encoder){call->out, EXACT}, call->world, call->policy->sees.components);
    buffer_char(call->out, '}');
    return WD_OK;
}
