// The C modules of --module, which add systems to every world.
#pragma once

#include <worldd/module.h>

#include "core/base/names.h"
#include "protocol/world/hosted.h"

typedef struct Module {
    const char *path;
    const wd_module *entry;
    // Held while its code runs; NULL if it says that it is thread-safe. All others share one, since
    // two of them may well use the same library.
    ModuleLock *lock;
} Module;

// Constant once they are open.
typedef VECTOR(Module) Modules;

// The paths must last. Logs a failure.
bool modules_open(Modules *modules, const Names *paths);
// Of their files, for a cluster. False if one cannot be read, which it logs.
bool modules_digest(const Modules *modules, uint64_t *digest);
// In the world's turn.
bool modules_install(const Modules *modules, HostedWorld *hosted, wd_error *error);
