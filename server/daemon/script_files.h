// The scripts of --script, for "main", which are loaded again when their files change.
#pragma once

#include <uv.h>

#include "core/base/names.h"
#include "protocol/world/worlds.h"

typedef struct ScriptFile ScriptFile;

// Constant once they are watched.
typedef VECTOR(ScriptFile *) ScriptFiles;

// The paths must last. Logs a failure.
bool script_files_watch(ScriptFiles *files, uv_loop_t *loop, Worlds *worlds, const Names *paths);
// In the world's turn, after its modules. They may need components from a world file, too.
bool script_files_install(const ScriptFiles *files, HostedWorld *hosted, wd_error *error);
// Call once the loop's handles are closed.
void script_files_free(ScriptFiles *files);
