// create, configure and fork, which take a world's settings.
#include "clients/cli/command.h"

static bool write_settings(Session *session, Text *params) {
    if (!write_number_option(session, params, "rate") ||
        !write_duration_option(session, params, "retain"))
        return false;
    if (option(session, "sleep") && option(session, "no-sleep"))
        return fail(session, BAD_USAGE, "give --sleep or --no-sleep, but not both");
    if (option(session, "sleep") || option(session, "no-sleep")) {
        json_write_key(params, "sleep");
        text_add(params, option(session, "sleep") ? "true" : "false");
    }
    return write_expiry_option(session, params, "idle");
}

bool run_create(Session *session) {
    Pool *pool = &session->pool;
    const char *template = option(session, "template"), *args = option(session, "args");
    if (args && !template) return fail(session, BAD_USAGE, "--args goes with --template");
    Text *params = pool_text(pool);
    text_format(params, "{\"world\":%s", pool_quote(pool, session->arguments[0]));
    if (template) text_format(params, ",\"template\":%s", pool_quote(pool, template));
    if (args) {
        args = value_json(session, "--args", args);
        if (!args) return false;
        text_format(params, ",\"args\":%s", args);
    }
    if (option(session, "no-store")) text_add(params, ",\"stored\":false");
    if (!write_whole_option(session, params, "seed") || !write_settings(session, params))
        return false;
    text_add(params, "}");
    return request_and_show(session, "world.create", params->bytes, NULL);
}

bool run_configure(Session *session) {
    Text *params = pool_text(&session->pool);
    text_add(params, "{");
    if (!write_settings(session, params)) return false;
    if (equal(params->bytes, "{"))
        return fail(session, BAD_USAGE, "configure takes --rate, --retain, --idle or --sleep");
    text_add(params, "}");
    return request_and_show(session, "world.configure", params->bytes, NULL);
}

static void show_fork(Session *session, const cJSON *result) {
    (void)result;
    print_format(stdout, PLAIN, "forked %s", world_name(session));
    if (session->at) printf(" at tick %s", session->at);
    print_format(stdout, PLAIN, " as %s", session->arguments[0]);
    putchar('\n');
}

bool run_fork(Session *session) {
    Pool *pool = &session->pool;
    Text *params = pool_text(pool);
    text_format(params, "{\"world\":%s", pool_quote(pool, session->arguments[0]));
    if (!write_settings(session, params)) return false;
    text_format(params, ",\"fork\":{\"world\":%s", pool_quote(pool, world_name(session)));
    if (session->at) text_format(params, ",\"at\":%s", session->at);
    text_add(params, "}}");
    return request_and_show(session, "world.create", params->bytes, show_fork);
}
