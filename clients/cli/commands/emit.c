// emit: an event, for whoever listens.
#include "clients/cli/command.h"

static void write_recipients(Session *session, Text *params) {
    json_write_key(params, "to");
    text_add(params, "[");
    for (size_t i = 0; i < session->option_count; i++) {
        if (!equal(session->options[i].name, "to")) continue;
        json_write_comma(params);
        text_add(params, entity_json(session, session->options[i].value));
    }
    text_add(params, "]");
}

bool run_emit(Session *session) {
    Text *params = pool_text(&session->pool);
    text_format(params, "{\"name\":%s", pool_quote(&session->pool, session->arguments[0]));
    if (session->argument_count > 1) {
        const char *data = value_json(session, "the data", session->arguments[1]);
        if (!data) return false;
        text_format(params, ",\"data\":%s", data);
    }
    if (option(session, "to")) write_recipients(session, params);
    text_add(params, "}");
    return request_and_show(session, "event.emit", params->bytes, NULL);
}
