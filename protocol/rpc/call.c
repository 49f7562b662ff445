#include "protocol/rpc/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/text.h"
#include "protocol/access/player.h"

void call_enter(Call *call, Hosted *hosted) {
    call->hosted = hosted;
    call->world = hosted->world;
    call->decoder = decoder_of(call->world, hosted->name, &call->hub->arena, call->failure);
    call->decoder.visibility = &call->grant->sees;
    call->decoder.suggests_entities = !call->grant->player;
    call->decoder.budget.visits = call->visit_limit =
        hosted_visit_limit(hosted, call->grant->player);
}

void call_free(Call *call) {
    if (call->queries.items) {
        vector_each (query, &call->queries) wd_query_destroy(*query);
        vector_free(&call->queries);
    }
    if (call->ephemeral.items) vector_free(&call->ephemeral);
}

size_t call_reply_limit(const Call *call) {
    size_t limit = call->hub->limits.reply_bytes;
    return call->grant && call->grant->player ? MIN(limit, PLAYER_REPLY_BYTES) : limit;
}

wd_status call_check_limits(Call *call) {
    if (call->out->size > call_reply_limit(call)) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "the reply would pass %zu bytes; ask for less at a time, or use a stream",
                    call_reply_limit(call));
    }
    return call->world ? decoder_check_budget(&call->decoder) : WD_OK;
}

static wd_status find_registered(Call *call, const Json *id, wd_query **query) {
    const MapEntry *entry = find_by_id(&call->session->queries, id);
    Registered *registered = entry ? entry->pointer : NULL;
    if (!registered || registered->epoch != call->hosted->epoch) {
        return fail(call->failure, id, WD_UNKNOWN_QUERY,
                    "this connection has no query %.*s in world \"%s\"", (int)MIN(id->size, 40),
                    id->text, call->hosted->name);
    }
    TRY(saved_query_refresh(&call->decoder, id, &registered->saved));
    *query = registered->saved.query;
    return WD_OK;
}

wd_status find_query(Call *call, const Json *json, wd_query **query) {
    if (json->type == JSON_NUMBER) return find_registered(call, json, query);
    TRY(compile_query(&call->decoder, json, query));
    vector_push(&call->queries, *query);
    return WD_OK;
}

wd_status read_query(Call *call, const Json *json, wd_query **query) {
    TRY(find_query(call, json, query));
    return call_check(call, json, query_prepare(*query));
}
