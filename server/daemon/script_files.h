// The files of --script, for "main", and of --template. Each is loaded again when it changes.
#pragma once

#include <uv.h>

#include "core/base/names.h"
#include "protocol/world/worlds.h"

typedef struct ScriptFile ScriptFile;

// Constant once they are watched.
typedef VECTOR(ScriptFile *) ScriptFiles;

// The paths must last. With `templates`, they are read into that now. Logs a failure.
bool script_files_watch(ScriptFiles *files, uv_loop_t *loop, Worlds *worlds, Templates *templates,
                        const Names *paths);
// Scripts, in the world's turn and after its modules. They may need components from a world file,
// too.
bool script_files_install(const ScriptFiles *files, HostedWorld *hosted, wd_error *error);
// For a cluster's scripts: from here on "main" is opened with the last version of each that
// compiled. `on_new` is called when there is another such version, before that is loaded.
void script_files_keep_sound(const ScriptFiles *files, void (*on_new)(void *user), void *user);
// On the loop, of those versions of the scripts.
uint64_t script_files_digest(const ScriptFiles *files);
uint64_t script_files_digest_names(const ScriptFiles *files);
// Call once the loop's handles are closed.
void script_files_free(ScriptFiles *files);
