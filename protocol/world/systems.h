// A hosted world's systems: those that modules added to the core, and scripts, which the host's
// engine runs. They run in the order of their origins, and within one in the order loaded.
//
// All of this is for the world's turn, except systems_each_status.
#pragma once

#include "core/system/system.h"
#include "protocol/world/hosted.h"

typedef struct Script Script;

// Runs scripts. Loading and running are each a transaction, so a failure leaves no trace in the
// world. Scripts of different worlds run at once, and each on any thread.
struct ScriptEngine {
    // Compiles a script and runs its top level. NULL if either fails. One that `has_run` in this
    // world before takes the components as it finds them, since they may have been altered since.
    Script *(*load)(const void *context, HostedWorld *hosted, const char *name, const char *source,
                    bool has_run, wd_error *error);
    // One tick, with the world's events from `*next_event` on. After a failure, destroy it.
    bool (*run)(Script *script, double dt, uint64_t *next_event, wd_error *error);
    void (*destroy)(Script *script);
    const void *context; // The hub sets this to its Services.
};

typedef enum Origin { ORIGIN_MODULE, ORIGIN_SCRIPT, ORIGIN_WIRE } Origin;

typedef struct HostedSystem {
    char *name;
    Origin origin;
    System *native;
    bool needs_lock; // Its module is not thread-safe.
    Script *script;  // NULL while it is stopped.
    char *source;    // Of one from the wire, which is stored.
    uint64_t next_event;
    char *error; // Why a script stopped, or what failed in a module's latest run.
    uint64_t last_ns;
    // These two, with the name, are its status.
    _Atomic uint64_t total_ns;
    atomic_bool has_error;
} HostedSystem;

// For hosted_open and hosted_close.
void systems_create(HostedWorld *hosted);
void systems_destroy(HostedWorld *hosted);

// In the order that they run; NULL past the last.
HostedSystem *systems_at(const HostedWorld *hosted, size_t place);
HostedSystem *systems_find(const HostedWorld *hosted, const char *name);
// Moves whenever those from the wire change.
uint64_t systems_version(const HostedWorld *hosted);
// From any thread. `visit` may read only their status.
void systems_each_status(HostedWorld *hosted, void (*visit)(const HostedSystem *system, void *user),
                         void *user);

// For one that a module has added to the core. `lock` is the daemon's one, or NULL.
void systems_add_native(HostedWorld *hosted, System *native, ModuleLock *lock);
// Adds a script, or replaces the one of that name. A failure changes nothing.
wd_status systems_load(HostedWorld *hosted, Origin origin, const char *name, const char *source,
                       wd_error *error);
void systems_remove(HostedWorld *hosted, HostedSystem *system);
// Those of this origin and later ones.
void systems_remove_all(HostedWorld *hosted, Origin least);
// For system.list. `message` is NULL for none.
void systems_show_error(HostedSystem *system, const char *message);

// For a world that is being read back: adds a script from the wire without running it.
void systems_restore(HostedWorld *hosted, const char *name, const char *source);
// Loads those scripts. One that fails stays listed, with its error.
void systems_start_restored(HostedWorld *hosted);

// During a tick.
void systems_run(HostedWorld *hosted);
