// The modules, scripts and templates that the flags give, and starting the first worlds with them.
#pragma once

#include "server/daemon/modules.h"
#include "server/daemon/options.h"
#include "server/daemon/script_files.h"

// Start with the first two set. It is constant once the workers run.
typedef struct WorldCode {
    const Options *options;
    Hub *hub;
    Modules modules;
    ScriptFiles scripts, templates;
    uint64_t modules_digest; // In a cluster.
} WorldCode;

// These three log a failure.
bool world_code_open(WorldCode *code, uv_loop_t *loop);
// Starts the worlds that were stored, and makes "main" from --load if it is not among them.
bool world_code_start(WorldCode *code);
// In place of that, for a node: tells the cluster of its code, and offers it a "main".
bool world_code_join_cluster(WorldCode *code);

// For a world that is opened later, in its turn.
bool world_code_install(const WorldCode *code, HostedWorld *hosted, wd_error *error);

// Once the loop's handles are closed.
void world_code_free(WorldCode *code);
