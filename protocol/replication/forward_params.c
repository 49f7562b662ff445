// A call's params as the writer can use them. It has none of the session's registered queries, so
// their sources go instead.
#include "protocol/codec/query_builder.h"
#include "protocol/replication/forward.h"

// A source names entities as they were named then. If it means others now, it must not be sent.
static wd_status check_meaning(Call *call, const Json *id, const Registered *registered) {
    wd_query *kept = NULL, *fresh = NULL;
    TRY(find_query(call, id, &kept));
    Buffer keys[2] = {0};
    query_write_key(kept, &keys[0]);
    if (saved_query_recompile(&call->decoder, id, &registered->saved, &fresh) == WD_OK)
        query_write_key(fresh, &keys[1]);
    bool same = fresh && keys[0].size == keys[1].size &&
                !memcmp(keys[0].bytes, keys[1].bytes, keys[0].size);
    wd_query_destroy(fresh);
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
    if (same) return WD_OK;
    return fail(call->failure, id, WD_UNKNOWN_QUERY,
                "an entity that this query names has gone or was renamed; register it again");
}

static wd_status write_query(Buffer *out, Call *call, const Json *query) {
    const Json *world = call->args[PARAM_WORLD];
    Hosted *hosted = hub_find_world(call->hub, world ? world->text : "main");
    const MapEntry *entry = find_by_id(&call->session->queries, query);
    if (!entry || !hosted) {
        write_json(out, query);
        return WD_OK;
    }
    call_enter(call, hosted);
    wd_status status = check_meaning(call, query, entry->pointer);

    buffer_text(out, ((const Registered *)entry->pointer)->saved.source);
    return status;
}

// An op has params too.
wd_status forward_write_params(Buffer *out, Call *call, const Json *params, bool *has_ephemeral) {
    if (params->type != JSON_OBJECT) {
        write_json(out, params);
        return WD_OK;
    }
    buffer_char(out, '{');
    json_each_key (key, params) {
        *has_ephemeral |= json_is(key, "ephemeral") && json_is_true(key + 1);
        write_separator(out);
        write_json(out, key);
        buffer_char(out, ':');
        if (json_is(key, "query")) {
            TRY(write_query(out, call, key + 1));
        } else if (json_is(key, "params")) {
            TRY(forward_write_params(out, call, key + 1, has_ephemeral));
        } else if (key + 1 == call->args[PARAM_OPS]) {
            buffer_char(out, '[');
            json_each (op, key + 1) {
                write_separator(out);
                TRY(forward_write_params(out, call, op, has_ephemeral));
            }
            buffer_char(out, ']');
        } else {
            write_json(out, key + 1);
        }
    }
    buffer_char(out, '}');
    return WD_OK;
}
