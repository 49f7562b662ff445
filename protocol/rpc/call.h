// One call of a method, and what every method needs: failing well, and reading names and numbers.
#pragma once

#include "protocol/codec/query_builder.h"
#include "protocol/json/write.h"
#include "protocol/rpc/state.h"

typedef enum ParamId {
    PARAM_ADD = 1,
    PARAM_COLUMNS,
    PARAM_COMPONENTS,
    PARAM_COUNT,
    PARAM_CREATE,
    PARAM_CURSOR,
    PARAM_DATA,
    PARAM_DECIMALS,
    PARAM_DEFAULT,
    PARAM_DT,
    PARAM_EMIT,
    PARAM_ENTITIES,
    PARAM_ENTITY,
    PARAM_EPHEMERAL,
    PARAM_EVENTS,
    PARAM_EVERY,
    PARAM_FIELDS,
    PARAM_FORMAT,
    PARAM_INDEX,
    PARAM_LIMIT,
    PARAM_LISTEN,
    PARAM_LOSSLESS,
    PARAM_MORE,
    PARAM_NAME,
    PARAM_OFFSET,
    PARAM_OPS,
    PARAM_OPTIONAL,
    PARAM_ORDER,
    PARAM_PART,
    PARAM_QUERY,
    PARAM_RATE,
    PARAM_READ,
    PARAM_RELATION,
    PARAM_REMOVE,
    PARAM_RENAME,
    PARAM_RESOURCES,
    PARAM_ROWS,
    PARAM_SCOPE,
    PARAM_SKIP_EQUAL,
    PARAM_SOURCE,
    PARAM_STREAM,
    PARAM_SYSTEMS,
    PARAM_TARGET,
    PARAM_TEXT,
    PARAM_TO,
    PARAM_TOKEN,
    PARAM_TTL,
    PARAM_TYPE,
    PARAM_VALUE,
    PARAM_VALUES,
    PARAM_WINDOW,
    PARAM_WITHIN,
    PARAM_WORLD,
    PARAM_WRITE,
    PARAM_ID_COUNT,
} ParamId;

enum { MAX_CALLS = 100000 };

typedef struct Call {
    const Json *args[PARAM_ID_COUNT]; // NULL where left out.
    const Json *params;
    Hub *hub;
    Session *session;
    const Grant *grant;
    Hosted *hosted; // For a method that acts on a world.
    wd_world *world;
    int64_t visit_limit;
    Buffer *out; // For the result. A method that writes none answers {}.
    Failure *failure;
    Decoder decoder;            // Of its world.
    VECTOR(wd_query *) queries; // Compiled for this call alone.
    Entities ephemeral;         // Become the session's if the call succeeds.
    wd_entity spawned;          // By the last entity.spawn.
} Call;

// Makes this the world that the call acts on, with a full allowance of visits.
void call_enter(Call *call, Hosted *hosted);
void call_free(Call *call);

// Passes on the status of a call into the core, with the world's error if it is a failure.
static inline wd_status call_check(Call *call, const Json *at, wd_status status) {
    return decoder_check(&call->decoder, at, status);
}

// A spec, a text, or the id of a registered query. The result lasts for the call.
wd_status find_query(Call *call, const Json *json, wd_query **query);
// The same, prepared for matching.
wd_status read_query(Call *call, const Json *json, wd_query **query);

size_t call_reply_limit(const Call *call);

// Fails once the result is larger than a reply may be, or too many rows were visited.
wd_status call_check_limits(Call *call);
