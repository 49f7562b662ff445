// What the daemon knows of a method. The table of them drives dispatch, the checking of params and
// rights, forwarding, rpc.discover and the reference.
#pragma once

#include "protocol/session/call.h"

enum {
    // Where it runs. Without one of these three it waits for no world, and must touch none.
    ON_WORLD = 1 << 0,    // In the turn of `world`, which must be open.
    OPENS_WORLD = 1 << 1, // In the turn of `world`, open or not, if the caller may have that name.
    ON_STREAM = 1 << 2,   // In the turn of the world of `stream`, if there is such a stream.

    NAMES_WORLD = 1 << 3, // Takes `world`, but does not look it up.
    WRITES = 1 << 4,      // Its reply waits for the disk.
    ATOMIC = 1 << 5,      // Runs in a transaction, which a failure rolls back.
    IN_APPLY = 1 << 6,    // May be an op of batch.apply.
    LASTING = 1 << 7,     // Needs a connection that lasts.
    FOR_PLAYERS = 1 << 8,
    AT_WRITER = 1 << 9, // A replica forwards it, as it does those that write.
    ON_LOOP = 1 << 10,  // Runs on the loop, so it may call the host.
    IN_PAST = 1 << 11,  // With `at`, it runs on the world of that tick, and at the writer.
    // It may store nothing. But in a cluster its reply waits as a write's does, which proves that
    // this node still owned the world.
    HAS_EFFECT = 1 << 12,
    // As a notification it need not wait for forwarded calls, since no later call could tell.
    MAY_PASS = 1 << 13,
};

enum { MAX_PARAMS = 20 };

typedef struct Param {
    ParamId id;
    const char *type; // As protocol/methods/notation.h explains.
    bool required;
    const char *meaning;
    unsigned json_types; // What `type` allows. A MethodTable fills it in.
} Param;

typedef struct Answer {
    const char *type;    // Of the result.
    const char *meaning; // Of that; may be NULL.
    // The kinds, between spaces, besides those that its flags and its params' types bring; or NULL.
    const char *errors;
} Answer;

typedef struct Method {
    const char *name;
    MethodFunction run;
    Role role;
    unsigned flags;
    const char *summary;
    Answer answer;
    Param params[MAX_PARAMS]; // Ending in a zero item; `world` is implied by the flags.
    // Checks the rights that depend on its params, which a replay of `once` needs too. May be NULL.
    MethodFunction check_rights;
} Method;

extern const Param WORLD_PARAM;

// The methods by name.
MethodTable *method_table_create(const Method *methods, size_t count,
                                 unsigned (*json_types)(const char *type));
void method_table_destroy(MethodTable *table);
// NULL if there is none.
const Method *method_named(const MethodTable *table, const char *name);
// Finds a method that the caller may use.
wd_status method_find(Call *call, const Json *name, const Method **method);

// Checks `params`, which may be NULL, against the method's, and sets the call's `args` from them.
wd_status method_bind(Call *call, const Method *method, const Json *params);
// Runs one that is bound, with its `check_rights` and its `once`.
wd_status method_run(Call *call, const Method *method);
