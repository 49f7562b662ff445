// The systems that the daemon's flags bring: modules for every world, and scripts for "main", which
// are loaded again when their files change.
#pragma once

#include <uv.h>
#include <worldd/module.h>

#include "core/base/names.h"
#include "protocol/hub.h"

typedef struct Module {
    const char *path;
    const wd_module *entry;
} Module;

typedef struct ScriptFile ScriptFile;

typedef struct Rules {
    Hub *hub;
    VECTOR(Module) modules;
    VECTOR(ScriptFile *) scripts;
} Rules;

// Opens the modules and starts watching the scripts. The paths must last. Logs a failure.
bool rules_open(Rules *rules, uv_loop_t *loop, const Names *modules, const Names *scripts);

// A world takes the modules first. Its scripts may need components from a world file, too.
bool rules_add_modules(Rules *rules, Hosted *hosted, wd_error *error);
bool rules_add_scripts(Rules *rules, Hosted *hosted, wd_error *error);

// Call once the loop's handles are closed.
void rules_free(Rules *rules);
