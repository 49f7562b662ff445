// What the parts of the Lua engine share.
//
// A script's rare operations become JSON and go through the protocol's own methods, so that values
// are checked, and errors worded, in one place. Only reading and writing numbers has its own way.
#pragma once

#include <lauxlib.h>

#include "core/sync/rewind.h"
#include "protocol/session/call.h"
#include "protocol/world/systems.h"
#include "server/lua/sandbox.h"

// It belongs to its world's turn.
struct Script {
    Sandbox sandbox; // First, so that a pointer to it is one to the script.
    char name[65];
    const Services *services;
    HostedWorld *hosted;
    wd_world *world;
    Names *reach;             // See ScriptLoad.
    ScriptLoad *load;         // NULL once its top level has run.
    ProcedureCall *procedure; // That is under way, or NULL.
    bool is_isolated;         // An isolated handler is under way...
    Savepoint isolation;      // ...since this...
    char isolated_event[65];  // ...for an event of this name.
    VECTOR(SavedQuery) queries;
    Names event_names;
    // What each id stood for when a reference was first made to it. An id may be given out again.
    Schema *referenced[MAX_COMPONENTS + 1];
    uint64_t schema_version; // As of which those were checked.
    size_t printed_lines;    // In this run.
    uint64_t last_saved;     // The reference whose old value the journal took last.

    // For the operation under way. A Lua error may leave at any time, so nothing is on the C stack.
    Call call;
    Failure failure;
    Buffer text, result, past_value;
    Arena arena;
    JsonDocument document;
    const Json *root;
    Entities matches;
    size_t key_bytes; // That the arena holds of the tables converted so far.
};

static inline Script *script_of(lua_State *lua) {
    return (Script *)sandbox_of(lua);
}

static inline void script_note_referenced(Script *script, wd_component component) {
    if (!script->referenced[component]) {
        script->referenced[component] = world_retain_schema(script->world, component);
    }
}

// engine.c: raises an error if a component that the script has references to was dropped.
void script_check_referenced(Script *script);

// operation.c

// An operation lies between these two. Inside, raise errors only with the functions below.
Script *operation_begin(lua_State *lua);
int operation_end(Script *script, int result_count);
// In place of operation_begin, for a function that a script may call only as it loads.
Script *operation_begin_declaring(lua_State *lua, const char *function);

// Unless `status` is WD_OK, raises the call's failure.
void operation_check(Script *script, wd_status status);
void operation_check_core(Script *script, wd_status status);    // Likewise, the world's.
void operation_check_emitted(Script *script, const char *name); // Of an event that it is to cause.
PRINTF_LIKE(2) _Noreturn void operation_raise(Script *script, const char *format, ...);

// Parses the script's `text`.
const Json *operation_parse(Script *script);

// Calls a method of the protocol with `text` as its params. The method's own failure is returned.
wd_status operation_try(Script *script, const char *method);

// convert.c: both are for inside an operation.

// Appends a Lua value to `text` as JSON. An empty table is `{}`, unless `is_list`.
void convert_to_json(Script *script, int index, bool is_list);
void convert_push_json(Script *script, const char *json);

// reference.c: one component of one entity, or a resource, as a Lua value.

// Entity 0 is the world. A reference looks its value up on each use, so it is safe to keep.
static inline void reference_push(lua_State *lua, wd_entity entity, wd_component component,
                                  bool writable) {
    script_note_referenced(script_of(lua), component);
    uintptr_t bits = entity << 12 | component << 1 | writable;
    lua_pushlightuserdata(lua, (void *)bits); // NOLINT(performance-no-int-to-ptr)
}

// NULL for the value of a relation to many. An unknown name, or NULL, raises an error.
const Field *reference_field(Script *script, const Schema *schema, const char *name);

// A value of a field, as a script would read it there.
void reference_push_scalar(Script *script, const Field *field, Scalar value);

// A table of a value's fields, or of its `value`. It must last until this returns.
void reference_push_copy(Script *script, const Schema *schema, const void *value);

// For a reference, or an array within one; inside an operation. False if it is neither.
bool reference_write_json(Script *script, int index);

// Inside an operation. NULL unless a reference is there.
const void *reference_value(Script *script, int index, wd_component *component);

void references_open(lua_State *lua);

// queries.c

// The ids that matched when a loop began.
typedef struct Loop {
    size_t query_number;
    uint64_t layout_version; // While that stands, the query need not be prepared again.
    size_t next, count;
    wd_entity entities[];
} Loop;

// As the world's layout is now.
wd_query *loop_query(Script *script, Loop *loop);

// chunks.c

// Makes the four values of a `for` of the Loop at the top of the stack, which has a user value.
int chunks_push_loop(lua_State *lua);
void chunks_open(lua_State *lua);

// globals.c: checking arguments.

const char *check_text(lua_State *lua, int index); // A string without a zero byte.
// An id need not be alive. Zero for a name that no entity has.
wd_entity check_entity(lua_State *lua, int index);
wd_entity check_live_entity(lua_State *lua, int index);
wd_component check_component(lua_State *lua, int index);

// rewind.c

// NaN if there is none.
double check_optional_tick(lua_State *lua, int index);

// A component's values as of one tick.
typedef struct PastValues {
    const wd_world *world;
    wd_component component;
    const Rewind *rewind; // NULL for those of the present.
    double tick;
    void *copy;
} PastValues;

// Inside an operation. It raises an error unless the component is rewound.
PastValues past_values_open(Script *script, wd_component component, double tick);
// NULL if the entity had none. It lasts until the next call of either.
const void *past_values_get(const PastValues *values, wd_entity entity);

// players.c: pushes what the script's admit returns for this JSON.
void players_call_admit(Script *script, const char *join);

// procedures.c

// Inside an operation, from a table of types at that index.
Signature *procedure_read_signature(Script *script, const char *name, int index);
// Runs the script's `procedure`. Its argument points to that one's number.
int procedure_body(lua_State *lua);
// After that has failed, and not halted: if it refused, says so in the call.
void procedure_take_refusal(Script *script, ProcedureCall *call);

// Each adds its functions to the table at the top of the stack. The first two add those that are
// globals too.
void queries_open(lua_State *lua);
void globals_open(lua_State *lua);
void players_open(lua_State *lua);
void procedures_open(lua_State *lua);
void time_open(lua_State *lua);
void matches_open(lua_State *lua);
void rewind_open(lua_State *lua);

// Keys in the registry: of the metatable that keeps an empty list from being taken for an object;
// of a table that lists for each event its handlers, each followed by whether it is isolated; and
// of the list of procedures.
#define LIST "worldd.list"
#define HANDLERS "worldd.handlers"
#define PROCEDURES "worldd.procedures"
