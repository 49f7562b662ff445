// history: an entity's changes, printed page by page.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/command.h"
#include "clients/cli/commands/history_table.h"
#include "clients/cli/moment.h"

#include <sys/param.h>

enum { PAGE_CHANGES = 10000 };

typedef struct History {
    Session *session;
    uint64_t changes_left;
    bool has_begun;
    Text *gaps; // Their JSON, between commas.
    HistoryTable *table;
} History;

// The JSON of the id of whoever has the name now, or else had it at `since`, or else at `until`.
static const char *find_entity(Session *session, const char *since, const char *until) {
    Pool *pool = &session->pool;
    const char *entity = entity_json(session, session->arguments[0]);
    if (is_digits(entity)) return entity;
    const char *const moments[] = {"null", since, until};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        if (!moments[i]) continue;
        const char *params = pool_format(pool, "{\"entity\":%s,\"components\":[]%s%s}", entity,
                                         i ? ",\"at\":" : "", i ? moments[i] : "");
        const cJSON *found = pool_parse(pool, try_request(session, "entity.get", params));
        if (found) return pool_format(pool, "%ju", (uintmax_t)json_get_whole(found, "entity"));
        if (equal(session->error.kind, "MissingEntity")) continue;
        fail_request(session);
        return NULL;
    }
    fail(session, FAILURE,
         "no entity is %s now%s; give --since or --until a moment at which it was alive, or find "
         "its id with \"resolve NAME --at WHEN\"",
         entity, since || until ? ", or was at either end of that range" : "");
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
    size_t pool_count = session->pool.count;
    size_t count = MIN((size_t)cJSON_GetArraySize(changes), history->changes_left);
    history->changes_left -= count;
    bool has_more = history->changes_left && json_get(page, "next");
    if (session->json)
        print_changes_as_json(history, changes, count);
    else if (!history_table_print(history->table, changes, count, has_more))
        return false;
    history->has_begun = true;
    pool_rewind(&session->pool, pool_count);
    if (fflush(stdout) != 0) return false;
    tell_gaps(history, json_get(page, "gaps"));
    return has_more && (!interrupted() || fail(session, FAILURE, "interrupted"));
}

bool run_history(Session *session) {
    Pool *pool = &session->pool;
    History history = {session, UINT64_MAX, .gaps = pool_text(pool)};
    const char *since, *until;
    if (session->json && option(session, "csv"))
        return fail(session, BAD_USAGE, "choose one of --json and --csv");
    if (!moment_read_option(session, "since", &since) ||
        !moment_read_option(session, "until", &until) ||
        !read_whole(session, "--limit", option(session, "limit"), &history.changes_left))
        return false;
    const char *entity = find_entity(session, since, until);
    if (!entity) return false;
    if (!session_connect(session)) return fail_request(session);
    history.table = history_table_create(session, until);

    Text *options = pool_text(pool);
    text_format(options, "{\"limit\":%ju",
                (uintmax_t)MAX(MIN(history.changes_left, PAGE_CHANGES), 1));
    if (since) text_format(options, ",\"since\":%s", since);
    if (until) text_format(options, ",\"until\":%s", until);
    text_add(options, "}");
    const char *components = session->argument_count > 1 ? arguments_json(session, 1) : NULL;
    if (!wd_client_history_pages(session->client, entity, components, options->bytes, print_page,
                                 &history, &session->error))
        return fail_request(session);
    if (session->status != SUCCESS) return false;
    if (session->json) printf("],\"gaps\":[%s]}\n", history.gaps->bytes);
    return true;
}
