// A hosted world's systems: those that modules added to the core, and scripts, which the host's
// engine runs. They run in the order of their origins, and within one in the order loaded.
//
// All of this is for the world's turn, except systems_each_status.
#pragma once

#include "core/base/names.h"
#include "core/system/system.h"
#include "protocol/world/hosted.h"
#include "protocol/world/script_engine.h"

typedef enum Origin { ORIGIN_MODULE, ORIGIN_SCRIPT, ORIGIN_WIRE } Origin;

struct HostedSystem {
    char *name;
    Origin origin;
    System *native;
    bool needs_lock; // Its module is not thread-safe.
    Script *script;  // NULL while it is stopped.
    char *source;    // Of a script. One from the wire is stored.
    char *fallback;  // What its file held before, until this version has got through a tick.
    Names *reach;    // See ScriptLoad.
    Signatures procedures;
    Declarations declared;
    uint64_t next_event;
    size_t next_handler; // Of that event.
    // Events whose isolated handlers spent a budget in this tick: once, and twice.
    Names overrun, shed;
    // Why a script stopped or fell back, or its last isolated error; or what failed in a module's
    // latest run.
    char *error;
    char *call_error;                  // Of the last of its procedures to fail.
    uint64_t error_count, call_errors; // Since it was loaded.
    uint64_t last_ns;
    // These two, with the name, are its status.
    _Atomic uint64_t total_ns;
    atomic_bool has_error; // Other than an isolated one.
};

// Something that went wrong in the last tick.
typedef struct TickError {
    char *system, *message;
} TickError;

enum { MAX_TICK_ERRORS = 100 };

// For hosted_open and hosted_close.
void systems_create(HostedWorld *hosted);
void systems_destroy(HostedWorld *hosted);

// In the order that they run; NULL past the last.
HostedSystem *systems_at(const HostedWorld *hosted, size_t place);
HostedSystem *systems_find(const HostedWorld *hosted, const char *name);
// A world has one of each at most; else NULL.
HostedSystem *systems_admitting(const HostedWorld *hosted);
HostedSystem *systems_taking_inputs(const HostedWorld *hosted);
// Whether any script has stopped.
bool systems_have_stopped(const HostedWorld *hosted);
// Whether a script that runs has yet to see some event.
bool systems_have_events(const HostedWorld *hosted);
// Moves whenever a script comes, goes or changes.
uint64_t systems_version(const HostedWorld *hosted);
// From any thread. `visit` may read only their status.
void systems_each_status(HostedWorld *hosted, void (*visit)(const HostedSystem *system, void *user),
                         void *user);

// For one that a module has added to the core. `lock` is the daemon's one, or NULL.
void systems_add_native(HostedWorld *hosted, System *native, ModuleLock *lock);
// Adds a script, or replaces the one of that name. A failure changes nothing. `reach` is copied.
wd_status systems_load(HostedWorld *hosted, Origin origin, const char *name, const char *source,
                       const Names *reach, wd_error *error);
void systems_remove(HostedWorld *hosted, HostedSystem *system);
// Those of this origin and later ones.
void systems_remove_all(HostedWorld *hosted, Origin least);
// For system.list, after a file has failed to load. If there is no such script, it is listed as one
// that has stopped.
void systems_show_failed_load(HostedWorld *hosted, const char *name, const char *message);

// For a world that is being read back: adds a script from the wire without running it. It reaches
// only its own world until it is given another `reach`.
void systems_restore(HostedWorld *hosted, const char *name, const char *source);
// Loads those scripts. One that fails stays listed, with its error.
void systems_start_restored(HostedWorld *hosted);

// For an error that has undone one call, and no more. A script that `is_spent` waits for
// systems_recover.
void systems_note_isolated_error(HostedWorld *hosted, HostedSystem *system, const char *message);
void systems_note_failed_call(HostedWorld *hosted, HostedSystem *system, const char *message,
                              bool is_spent);
void systems_note_overrun(HostedSystem *system, const char *event);
// Whether an isolated handler must pass over an event of this name, which is then counted as an
// error. Otherwise each bad event could hold the tick up for a whole budget.
bool systems_shed_event(HostedWorld *hosted, HostedSystem *system, const char *event);
// Outside a transaction: loads that script afresh, if there is one.
void systems_recover(HostedWorld *hosted);

// The first MAX_TICK_ERRORS of the last tick that ran the systems; NULL past the last.
const TickError *systems_tick_error(const HostedWorld *hosted, size_t place);

// During a tick.
void systems_run(HostedWorld *hosted);
