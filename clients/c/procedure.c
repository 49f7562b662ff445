// The short way to procedure.call.
#include "clients/c/internal.h"

static bool write_params(Text *params, const char *name, const char *args, const char *options,
                         wd_client_error *error) {
    if (args && !json_is_object(args))
        return error_set(error, "ParseError", "the arguments of %s are not a JSON object", name);
    if (options && !json_is_object(options))
        return error_set(error, "ParseError", "the options of %s are not a JSON object", name);
    text_add(params, "{\"name\":");
    json_write_string(params, name);
    if (args) text_format(params, ",\"args\":%s", args);
    if (options) json_write_members(params, options);
    text_add(params, "}");
    return true;
}

cJSON *wd_client_procedure(wd_client *client, const char *name, const char *args,
                           const char *options, wd_client_error *error) {
    Text params = {0};
    if (!client->is_in_callback) call_set_detail(client, NULL);
    if (!write_params(&params, name, args, options, error)) return NULL;
    char *result = wd_client_call_text(client, "procedure.call", params.bytes, error);
    cJSON *value = result ? call_parse_result(json_member(result, "value"), error) : NULL;
    free(result);
    text_free(&params);
    return value;
}

static void tell_value(const Call *call, Span result, const wd_client_error *error) {
    call_tell_sender(call, error ? result : json_member(result.start, "value"), error);
}

bool wd_client_send_procedure(wd_client *client, const char *name, const char *args,
                              const char *options, wd_client_reply *reply, void *user,
                              wd_client_error *error) {
    Text params = {0};
    Call how = {.done = reply ? tell_value : NULL, .reply = reply, .user = user};
    bool is_sent = write_params(&params, name, args, options, error) &&
                   call_start(client, "procedure.call", params.bytes, how, error);
    text_free(&params);
    return is_sent;
}
