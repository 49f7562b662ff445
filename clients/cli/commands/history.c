// history: an entity's changes, printed page by page.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/command.h"
#include "clients/cli/commands/history_range.h"
#include "clients/cli/commands/history_table.h"
#include "clients/cli/moment.h"

#include <sys/param.h>

enum { PAGE_CHANGES = 10000 };

typedef struct History {
    Session *session;
    uint64_t changes_left;
    RangeEnd since, until;
    bool has_begun, may_have_changes;
    Text *gaps; // Their JSON, between commas.
    HistoryTable *table;
} History;

// In the present if `at` is NULL.
static const cJSON *look_up(Session *session, const char *entity, const char *at) {
    const char *params = pool_format(&session->pool, "{\"entity\":%s,\"components\":[]%s%s}",
                                     entity, at ? ",\"at\":" : "", at ? at : "");
    return pool_parse(&session->pool, try_request(session, "entity.get", params));
}

// The JSON of the id of whoever has the name now, or else had it at `since`, or else at `until`.
static const char *find_entity(Session *session, RangeEnd *since, RangeEnd *until) {
    const char *entity = entity_json(session, session->arguments[0]);
    if (is_digits(entity)) return entity;
    RangeEnd *const ends[] = {&(RangeEnd){0}, since, until};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        RangeEnd *end = ends[i];
        if (i && !end->moment) continue;
        const cJSON *found = look_up(session, entity, end->moment);
        if (!found && range_end_move(session, end)) found = look_up(session, entity, end->moment);
        if (found)
            return pool_format(&session->pool, "%ju", (uintmax_t)json_get_whole(found, "entity"));
        bool has_expired = end->refused && equal(session->error.kind, "NotRetained");
        if (has_expired || equal(session->error.kind, "MissingEntity")) continue;
        fail_request(session);
        return NULL;
    }
    fail(session, FAILURE,
         "no entity is %s now%s; give --since or --until a moment at which it was alive, or find "
         "its id with \"resolve NAME --at WHEN\"",
         entity, since->moment || until->moment ? ", or was at either end of that range" : "");
    return NULL;
}

static void tell_gaps(History *history, const cJSON *gaps) {
    const cJSON *gap;
    cJSON_ArrayForEach(gap, gaps) {
        if (history->gaps->size) text_add(history->gaps, ",");
        json_write(history->gaps, gap);
        print_format(stderr, YELLOW,
                     "ticks %ju to %ju are not kept; what changed in them is told after them",
                     (uintmax_t)json_get_whole(gap, "since"),
                     (uintmax_t)json_get_whole(gap, "until"));
        fputc('\n', stderr);
    }
}

static void print_changes_as_json(const History *history, const cJSON *changes, size_t count) {
    Text *json = pool_text(&history->session->pool);
    if (!history->has_begun) text_add(json, "{\"changes\":[");
    for (cJSON *change = changes->child; count--; change = change->next) {
        if (option(history->session, "no-time"))
            cJSON_DeleteItemFromObjectCaseSensitive(change, "time");
        if (history->has_begun || change != changes->child) text_add(json, ",");
        json_write(json, change);
    }
    print_json(stdout, json->bytes);
}

static bool print_page(const cJSON *page, void *user) {
    History *history = user;
    Session *session = history->session;
    const cJSON *changes = json_get(page, "changes");
    if (!cJSON_IsArray(changes)) return fail(session, FAILURE, "the daemon's reply cannot be read");
    if (!history->has_begun && !(range_end_confirm(session, &history->since, changes->child) &&
                                 range_end_confirm(session, &history->until, changes->child)))
        return false;
    size_t pool_count = session->pool.count;
    size_t count = MIN((size_t)cJSON_GetArraySize(changes), history->changes_left);
    history->changes_left -= count;
    bool has_more = history->changes_left && json_get(page, "next");
    if (session->json)
        print_changes_as_json(history, changes, count);
    else if (!history_table_print(history->table, changes, count, has_more))
        return false;
    history->has_begun = true;
    history->may_have_changes |= changes->child || (!has_more && json_get(page, "next"));
    pool_rewind(&session->pool, pool_count);
    if (fflush(stdout) != 0) return false;
    tell_gaps(history, json_get(page, "gaps"));
    return has_more && (!interrupted() || fail(session, FAILURE, "interrupted"));
}

// On failure it only sets `session->error`.
static bool print_pages(History *history, const char *entity) {
    Session *session = history->session;
    const RangeEnd *since = &history->since, *until = &history->until;
    history->table = history_table_create(session, until->moment);
    Text *options = pool_text(&session->pool);
    text_format(options, "{\"limit\":%ju",
                (uintmax_t)MAX(MIN(history->changes_left, PAGE_CHANGES), 1));
    // The oldest tick may expire at any time, so the daemon is left to choose it.
    if (since->moment && !since->refused) text_format(options, ",\"since\":%s", since->moment);
    if (until->moment) text_format(options, ",\"until\":%s", until->moment);
    text_add(options, "}");
    const char *components = session->argument_count > 1 ? arguments_json(session, 1) : NULL;
    return session_connect(session) &&
           wd_client_history_pages(session->client, entity, components, options->bytes, print_page,
                                   history, &session->error);
}

static bool move_refused_end(History *history) {
    Session *session = history->session;
    if (history->has_begun) return false;
    if (equal(session->error.path, "since")) return range_end_move(session, &history->since);
    return equal(session->error.path, "until") && range_end_move(session, &history->until);
}

bool run_history(Session *session) {
    History history = {session, UINT64_MAX, {.is_since = true}, .gaps = pool_text(&session->pool)};
    if (session->json && option(session, "csv"))
        return fail(session, BAD_USAGE, "choose one of --json and --csv");
    if (!moment_read_option(session, "since", &history.since.moment) ||
        !moment_read_option(session, "until", &history.until.moment) ||
        !read_whole(session, "--limit", option(session, "limit"), &history.changes_left))
        return false;
    const char *entity = find_entity(session, &history.since, &history.until);
    if (!entity) return false;
    while (!print_pages(&history, entity))
        if (!move_refused_end(&history)) return fail_request(session);
    if (session->status != SUCCESS) return false;
    if (session->json) printf("],\"gaps\":[%s]}\n", history.gaps->bytes);
    if (!history.may_have_changes && fflush(stdout) == 0 && history.has_begun) {
        print_format(stderr, YELLOW, "entity %s was not alive at any kept tick%s", entity,
                     history.since.moment || history.until.moment ? " of that range" : "");
        fputc('\n', stderr);
    }
    return true;
}
