#include "server/daemon/modules.h"

#include <dlfcn.h>
#include <stdio.h>

#include "protocol/cluster/cluster.h"
#include "protocol/world/procedures.h"
#include "server/base/log.h"
#include "server/base/text_file.h"

#define FIRST_RELEASE "0.1.0"

// One for all modules, since two may share a library that has globals.
static ModuleLock unsafe_code;

// A release only adds to what a module may use.
static bool version_fits(const char *version) {
    return strverscmp(version, FIRST_RELEASE) >= 0 && strverscmp(version, WD_VERSION) <= 0;
}

// Whether it was built for another release, which this logs.
static bool is_of_other_release(void *library, const char *path) {
    const wd_module *entry = dlsym(library, "wd_this_module");
    if (!entry || version_fits(entry->version)) return false;
    log_line(LOG_ERROR, "the module %s was built for worldd %.32s, and this is %s; rebuild it",
             path, entry->version, WD_VERSION);
    return true;
}

// NULL if it cannot be used, which this logs.
static void *load_library(const char *path) {
    Buffer local = {0}, problem = {0};
    // Without a slash, dlopen would search the system's libraries.
    buffer_format(&local, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(buffer_string(&local), RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        buffer_text(&problem, dlerror());
        // A later version is refused as that, and not for a function that it calls.
        library = dlopen(local.bytes, RTLD_LAZY | RTLD_LOCAL);
    }
    bool is_other = library && is_of_other_release(library, path);
    if (problem.size && !is_other)
        log_line(LOG_ERROR, "cannot use the module %s: %s", path, buffer_string(&problem));
    if (problem.size || is_other) library = NULL;
    buffer_free(&local);
    buffer_free(&problem);
    return library;
}

static bool open_module(Modules *modules, const char *path) {
    void *library = load_library(path);
    if (!library) return false;
    const wd_module *entry = dlsym(library, "wd_this_module");
    bool is_thread_safe = dlsym(library, "wd_this_module_is_thread_safe") != NULL;
    if (entry) vector_push(modules, (Module){path, entry, is_thread_safe ? NULL : &unsafe_code});
    if (!entry) log_line(LOG_ERROR, "cannot use the module %s: it has no WD_MODULE(...)", path);
    return entry != NULL;
}

bool modules_open(Modules *modules, const Names *paths) {
    vector_each (path, paths) {
        if (!open_module(modules, *path)) return false;
    }
    return true;
}

bool modules_digest(const Modules *modules, uint64_t *digest) {
    Buffer bytes = {0}, problem = {0};
    vector_each (module, modules) {
        if (problem.size) break;
        if (file_read(module->path, &bytes, &problem)) {
            *digest = code_digest(*digest, bytes.bytes, bytes.size);
        } else {
            log_line(LOG_ERROR, "cannot use the module %s: %s", module->path,
                     buffer_string(&problem));
        }
        buffer_free(&bytes);
    }
    bool are_read = !problem.size;
    buffer_free(&problem);
    return are_read;
}

static bool set_up(const Module *module, HostedWorld *hosted, wd_error *error) {
    wd_world *world = hosted->world;
    uint64_t failures = world_failure_count(world);
    module_lock_take(module->lock);
    world_define_natively(world, true);
    error->status = module->entry->set_up(world);
    world_define_natively(world, false);
    module_lock_release(module->lock, &hosted->actor);

    System *system = NULL;
    for (size_t place = 0; (system = world_system(world, place)); place++) {
        if (!system->owner) system->owner = module;
    }
    Procedure *procedure = NULL;
    for (size_t place = 0; (procedure = world_procedure(world, place)); place++) {
        if (!procedure->is_hosted) procedures_add_native(hosted, procedure, module->lock);
        procedure->is_hosted = true;
    }
    if (error->status == WD_OK) return true;
    snprintf(error->message, sizeof error->message,
             "the module %.100s failed in world \"%s\": %.300s", module->path, hosted->name,
             world_failure_count(world) > failures ? wd_world_error(world)->message
                                                   : wd_status_name(error->status));
    return false;
}

bool modules_install(const Modules *modules, HostedWorld *hosted, wd_error *error) {
    vector_each (module, modules) {
        if (!set_up(module, hosted, error)) return false;
    }
    // Only now, since one module may remove what another has added.
    System *system = NULL;
    for (size_t place = 0; (system = world_system(hosted->world, place)); place++) {
        systems_add_native(hosted, system, ((const Module *)system->owner)->lock);
    }
    return true;
}
