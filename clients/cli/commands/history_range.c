#include "clients/cli/commands/history_range.h"

#include "clients/cli/moment.h"

// Zero if nothing is kept, or the daemon does not tell.
static uint64_t ask_for_end(Session *session, const char *name) {
    wd_client_error refusal = session->error;
    const cJSON *info = pool_parse(&session->pool, try_request(session, "world.info", NULL));
    session->error = refusal;
    return json_get_whole(json_get(info, "past"), name);
}

static bool lies_beyond(const RangeEnd *end, uint64_t tick) {
    // A time means the last tick at or before it, so none is beyond the newest.
    if (!is_digits(end->moment)) return end->is_since;
    uint64_t asked = strtoull(end->moment, NULL, 10);
    return end->is_since ? asked < tick : asked > tick;
}

bool range_end_move(Session *session, RangeEnd *end) {
    if (!end->moment || end->refused || !equal(session->error.kind, "NotRetained")) return false;
    uint64_t tick = ask_for_end(session, end->is_since ? "oldest" : "newest");
    if (!tick || !lies_beyond(end, tick)) return false;
    end->refused = end->moment;
    end->refusal = session->error;
    end->moment = pool_format(&session->pool, "%ju", (uintmax_t)tick);
    return true;
}

bool range_end_confirm(Session *session, const RangeEnd *end, const cJSON *first_change) {
    if (!end->refused) return true;
    const char *time = cJSON_GetStringValue(pool_parse(&session->pool, end->refused));
    int64_t asked_us, first_us;
    if (time && moment_read_time(time, &asked_us) &&
        moment_read_time(json_get_string(first_change, "time"), &first_us) &&
        first_us <= asked_us) {
        session->error = end->refusal;
        return fail_request(session);
    }
    print(stderr, YELLOW,
          end->is_since ? "--since is before what is kept; beginning at the oldest kept tick"
                        : "--until is beyond what is kept; ending at the newest tick");
    fputc('\n', stderr);
    return true;
}
