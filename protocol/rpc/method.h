// The table of methods. It drives dispatch, the checking of params, rpc.discover and the reference.
#pragma once

#include "protocol/rpc/call.h"

enum {
    ON_WORLD = 1,    // Takes `world`, which must exist.
    NAMES_WORLD = 2, // Takes `world`, but does not look it up.
    WRITES = 4,      // Its reply waits for the disk.
    ATOMIC = 8,      // Runs in a transaction, which a failure rolls back.
    IN_APPLY = 16,   // May be an op of batch.apply.
    LASTING = 32,    // Needs a connection that lasts.
    FOR_PLAYERS = 64,
    AT_WRITER = 128, // A replica forwards it, as it does those that write.
};

enum { MAX_PARAMS = 10 };

typedef struct Param {
    ParamId id;
    unsigned types;
    bool required;
    const char *meaning;
} Param;

typedef struct Method {
    const char *name;
    wd_status (*run)(Call *call);
    Role role;
    unsigned flags;
    const char *summary;
    const char *result;
    Param params[MAX_PARAMS]; // Ending in a zero item; `world` is implied by the flags.
} Method;

extern const Method METHODS[];
extern const size_t METHOD_COUNT;
extern const char *const PARAM_NAMES[PARAM_ID_COUNT];
extern const Param WORLD_PARAM;

void methods_index(Map *index);

// NULL if there is none.
const Method *method_named(const Hub *hub, const char *name);

// Finds a method that the caller may use.
wd_status method_find(Call *call, const Json *name, const Method **method);

// Checks `params`, which may be NULL, against the method's, and sets the call's `args` from them.
wd_status method_bind(Call *call, const Method *method, const Json *params);

void write_openrpc(Buffer *out);
