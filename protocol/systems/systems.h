// A hosted world's systems: those that modules added to the core, and scripts, which the host's
// engine runs. They run in the order of their origins, and within one in the order loaded.
#pragma once

#include "core/system/system.h"
#include "protocol/rpc/state.h"

typedef enum Origin { ORIGIN_MODULE, ORIGIN_SCRIPT, ORIGIN_WIRE } Origin;

struct HostedSystem {
    char *name;
    Origin origin;
    System *native;
    Script *script; // NULL while it is stopped.
    char *source;   // Of one from the wire, which is stored.
    uint64_t next_event;
    char *error; // Why a script stopped, or what failed in a module's latest run.
    uint64_t last_ns, total_ns;
};

HostedSystem *systems_find(const Hosted *hosted, const char *name);

// Lists those that were added to the core since the last call.
void systems_adopt_native(Hosted *hosted);

// Adds a script, or replaces the one of that name. A failure changes nothing.
wd_status systems_load(Hosted *hosted, Origin origin, const char *name, const char *source,
                       wd_error *error);
void systems_remove(Hosted *hosted, HostedSystem *system);

// For system.list: a newer version of the script failed to load.
void systems_show_error(HostedSystem *system, const char *message);

// For a world that is being read back: adds a script from the wire without running it...
void systems_restore(Hosted *hosted, const char *name, const char *source);
void systems_remove_all(Hosted *hosted, Origin least);

// ...until this. One that fails stays listed, with its error.
void systems_start_restored(Hosted *hosted);

void systems_run(Hosted *hosted);
