// configure and fork, which take a world's settings.
#include "clients/cli/base/duration.h"
#include "clients/cli/command.h"

static bool write_settings(Session *session, Text *params) {
    if (!write_number_option(session, params, "rate")) return false;
    const char *retain = option(session, "retain");
    double seconds;
    if (!retain) return true;
    if (!decimal_read(retain, &seconds) && !duration_read(retain, &seconds))
        return fail(session, BAD_USAGE,
                    "--retain takes seconds, or a time such as 10m or 1h, not \"%s\"", retain);
    json_write_key(params, "retain");
    json_write_number(params, seconds);
    return true;
}

bool run_configure(Session *session) {
    if (!option(session, "rate") && !option(session, "retain"))
        return fail(session, BAD_USAGE, "configure takes --rate or --retain");
    Text *params = pool_text(&session->pool);
    text_add(params, "{");
    if (!write_settings(session, params)) return false;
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
