// One call of a method, and what every method needs: failing well, and reading names and numbers.
#pragma once

#include "protocol/json/number.h"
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

// Sets of JSON types.
enum {
    IS_NULL = 1 << JSON_NULL,
    IS_BOOL = 1 << JSON_FALSE | 1 << JSON_TRUE,
    IS_NUMBER = 1 << JSON_NUMBER,
    IS_STRING = 1 << JSON_STRING,
    IS_LIST = 1 << JSON_ARRAY,
    IS_OBJECT = 1 << JSON_OBJECT,
    IS_ENTITY = IS_NUMBER | IS_STRING,
    IS_QUERY = IS_NUMBER | IS_STRING | IS_OBJECT,
    IS_ANY = IS_NULL | IS_BOOL | IS_QUERY | IS_LIST,
};

enum { MAX_NESTING = 64, MAX_CALLS = 100000 };

typedef struct Failure {
    wd_error error;
    const Json *at;  // The node at fault. Its path is only worked out for the reply.
    const char *key; // Further down from there: what is missing, or a whole path.
    TextPlace place; // In a text query or a file. Zeros if none.
    size_t count;    // Of MultipleEntities.
} Failure;

typedef struct Alias {
    const char *name;
    wd_entity entity;
} Alias;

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
    Arena *arena;
    Failure *failure;
    VECTOR(wd_query *) queries; // Compiled for this call alone.
    Entities ephemeral;         // Become the session's if the call succeeds.
    bool player_writes; // The names in hand were checked against its `write`, not its `read`.
    wd_entity spawned;  // By the last entity.spawn.
    Map aliases;        // In batch.apply: hashes of names, to an Alias.
    const Map *labels;  // In world.load: numbers are these labels, not ids.
} Call;

// Makes this the world that the call acts on, with a full allowance of visits.
void call_enter(Call *call, Hosted *hosted);
void call_free(Call *call);

// Each of these returns the status that it records. `at` may be NULL.
PRINTF_LIKE(4)
wd_status call_fail(Call *call, const Json *at, wd_status status, const char *format, ...);
wd_status call_fail_as_world(Call *call, const Json *at);
wd_status call_fail_missing(Call *call, const Json *object, wd_status status, const char *key);

// Passes on the status of a call into the core, with the world's error if it is a failure.
static inline wd_status call_core(Call *call, const Json *at, wd_status status) {
    return status == WD_OK ? WD_OK : call_fail_as_world(call, at);
}

// `{"code": …, "message": …, "data": …}`. `root` is what the path starts from.
void write_failure(Buffer *out, const Failure *failure, const Json *root);

// The reading functions fail with `status` where they take one.

wd_status call_fail_type(Call *call, const Json *value, wd_status status, unsigned types);

static inline wd_status expect_type(Call *call, const Json *value, wd_status status,
                                    unsigned types) {
    return types >> value->type & 1 ? WD_OK : call_fail_type(call, value, status, types);
}

// One member that an object may have.
typedef struct Member {
    const char *name;
    unsigned types;
    const Json **value; // Left alone if the object lacks it.
    bool required;
} Member;

// Refuses what is not an object, has another key, or has a member of the wrong type. `members`
// ends with a zero item.
wd_status read_members(Call *call, const Json *object, wd_status status, const Member *members);

// A whole number in range. If `value` is NULL, `*number` keeps its default.
wd_status read_natural(Call *call, const Json *value, uint64_t least, uint64_t most,
                       uint64_t *number);

// The entry whose key is this number; NULL if there is none, or it is no id.
MapEntry *find_by_id(const Map *map, const Json *id);

// A component that the caller may see. `at` is the node to blame.
wd_status find_component(Call *call, const Json *at, const char *name, wd_component *component);
wd_status read_component(Call *call, const Json *name, wd_status status, wd_component *component);

// A live entity, from an id, a name, a handle, an alias or a label.
wd_status read_entity(Call *call, const Json *value, wd_status status, wd_entity *entity);

// Adds to `names`. `list` may be NULL.
wd_status read_event_names(Call *call, const Json *list, Names *names);

// What a number is filed under in `labels`.
uint64_t label_key(const Json *number);
wd_entity alias_find(const Call *call, const char *name);

size_t call_reply_limit(const Call *call);

// Fails once the result is larger than a reply may be, or too many rows were visited.
wd_status call_check_limits(Call *call);
