#include "protocol/world/systems.h"

enum { MAX_SYSTEMS = 256 };

struct Systems {
    VECTOR(HostedSystem *) list; // Changes only with the world's mutex held.
    uint64_t version;
};

void systems_create(HostedWorld *hosted) {
    mutex_lock(&hosted->mutex);
    hosted->systems = memory_zeroed(1, sizeof(Systems));
    mutex_unlock(&hosted->mutex);
}

void systems_destroy(HostedWorld *hosted) {
    systems_remove_all(hosted, ORIGIN_MODULE);
    mutex_lock(&hosted->mutex);
    vector_free(&hosted->systems->list);
    free(hosted->systems);
    hosted->systems = NULL;
    mutex_unlock(&hosted->mutex);
}

HostedSystem *systems_at(const HostedWorld *hosted, size_t place) {
    return place < hosted->systems->list.count ? hosted->systems->list.items[place] : NULL;
}

uint64_t systems_version(const HostedWorld *hosted) {
    return hosted->systems->version;
}

void systems_each_status(HostedWorld *hosted, void (*visit)(const HostedSystem *system, void *user),
                         void *user) {
    mutex_lock(&hosted->mutex);
    if (hosted->systems) {
        vector_each (system, &hosted->systems->list) visit(*system, user);
    }
    mutex_unlock(&hosted->mutex);
}

HostedSystem *systems_find(const HostedWorld *hosted, const char *name) {
    vector_each (system, &hosted->systems->list) {
        if (strcmp((*system)->name, name) == 0) return *system;
    }
    return NULL;
}

static HostedSystem *add(HostedWorld *hosted, Origin origin, const char *name) {
    HostedSystem *system = memory_allocate(sizeof *system);
    *system = (HostedSystem){memory_duplicate_text(name), origin,
                             .next_event = events_end(world_events(hosted->world))};
    mutex_lock(&hosted->mutex);
    size_t place = hosted->systems->list.count;
    vector_push(&hosted->systems->list, system);
    for (; place && hosted->systems->list.items[place - 1]->origin > origin; place--) {
        hosted->systems->list.items[place] = hosted->systems->list.items[place - 1];
    }
    hosted->systems->list.items[place] = system;
    mutex_unlock(&hosted->mutex);
    return system;
}

void systems_add_native(HostedWorld *hosted, System *native, ModuleLock *lock) {
    HostedSystem *system = add(hosted, ORIGIN_MODULE, native->name);
    system->native = native;
    system->needs_lock = lock != NULL;
    if (lock) hosted->module_lock = lock;
}

static void set_script(const HostedWorld *hosted, HostedSystem *system, Script *script) {
    if (system->script) hosted->settings->engine->destroy(system->script);
    system->script = script;
}

void systems_show_error(HostedSystem *system, const char *message) {
    free(system->error);
    system->error = message ? memory_duplicate_text(message) : NULL;
    system->has_error = message != NULL;
}

// `message` is NULL for none. Only the first of a module's run of failures is logged.
static void set_error(const HostedWorld *hosted, HostedSystem *system, const char *message) {
    if (message && !(system->native && system->error)) {
        platform_warn(hosted->settings->platform, "the system \"%s\" in world \"%s\" %s: %s",
                      system->name, hosted->name, system->native ? "failed" : "stopped", message);
    }
    systems_show_error(system, message);
}

static wd_status check_place(const HostedWorld *hosted, const HostedSystem *old, Origin origin,
                             const char *name) {
    if (!world_name_valid(name)) {
        return world_fail(hosted->world, WD_INVALID_PARAMS,
                          "a system's name is 1 to 64 letters, digits, _ and -");
    }
    if (old && old->origin != origin) {
        static const char *const sources[] = {"a module", "a --script file", "system.load"};
        return world_fail(hosted->world, WD_NAME_TAKEN, "there is a system \"%s\" from %s", name,
                          sources[old->origin]);
    }
    if (!old && hosted->systems->list.count >= MAX_SYSTEMS) {
        return world_fail(hosted->world, WD_LIMIT_EXCEEDED, "a world has at most %d systems",
                          MAX_SYSTEMS);
    }
    if (hosted->settings->engine) return WD_OK;
    return world_fail(hosted->world, WD_UNAVAILABLE, "this daemon runs no scripts");
}

static Script *load_script(HostedWorld *hosted, const char *name, const char *source, bool has_run,
                           wd_error *error) {
    const ScriptEngine *engine = hosted->settings->engine;
    return engine->load(engine->context, hosted, name, source, has_run, error);
}

wd_status systems_load(HostedWorld *hosted, Origin origin, const char *name, const char *source,
                       wd_error *error) {
    HostedSystem *system = systems_find(hosted, name);
    if (check_place(hosted, system, origin, name) != WD_OK) {
        *error = *wd_world_error(hosted->world);
        return error->status;
    }
    Script *script = load_script(hosted, name, source, false, error);
    if (!script) return error->status;
    if (!system) system = add(hosted, origin, name);
    set_script(hosted, system, script);
    set_error(hosted, system, NULL);
    if (origin != ORIGIN_WIRE) return WD_OK;
    free(system->source);
    system->source = memory_duplicate_text(source);
    hosted->systems->version++;
    return WD_OK;
}

void systems_remove(HostedWorld *hosted, HostedSystem *system) {
    mutex_lock(&hosted->mutex);
    vector_remove(&hosted->systems->list, system);
    mutex_unlock(&hosted->mutex);
    hosted->systems->version += system->origin == ORIGIN_WIRE;
    set_script(hosted, system, NULL);
    free(system->name);
    free(system->source);
    free(system->error);
    free(system);
}

void systems_restore(HostedWorld *hosted, const char *name, const char *source) {
    add(hosted, ORIGIN_WIRE, name)->source = memory_duplicate_text(source);
}

void systems_remove_all(HostedWorld *hosted, Origin least) {
    while (hosted->systems->list.count && vector_last(&hosted->systems->list)->origin >= least) {
        systems_remove(hosted, vector_last(&hosted->systems->list));
    }
}

void systems_start_restored(HostedWorld *hosted) {
    vector_each (each, &hosted->systems->list) {
        HostedSystem *system = *each;
        wd_error error;
        if (!system->source || system->script) continue;
        system->script = load_script(hosted, system->name, system->source, true, &error);
        set_error(hosted, system, system->script ? NULL : error.message);
    }
}

static void run(HostedWorld *hosted, HostedSystem *system, double dt) {
    wd_error error;
    if (system->native) {
        bool failed = system_run(hosted->world, system->native, dt) != WD_OK;

        set_error(hosted, system, failed ? wd_world_error(hosted->world)->message : NULL);
    } else if (!hosted->settings->engine->run(system->script, dt, &system->next_event, &error)) {
        set_script(hosted, system, NULL);
        set_error(hosted, system, error.message);
    }
}

void systems_run(HostedWorld *hosted) {
    bool is_locked = false; // It is kept from one system to the next.
    vector_each (each, &hosted->systems->list) {
        HostedSystem *system = *each;
        if (system->needs_lock && !is_locked) module_lock_take(hosted->module_lock);
        if (!system->needs_lock && is_locked)
            module_lock_release(hosted->module_lock, &hosted->actor);
        is_locked = system->needs_lock;
        system->last_ns = 0;
        if (!system->native && !system->script) continue;
        uint64_t start_ns = hosted_now_ns(hosted);
        run(hosted, system, hosted_dt(hosted));
        system->last_ns = hosted_now_ns(hosted) - start_ns;
        system->total_ns += system->last_ns;
    }
    if (is_locked) module_lock_release(hosted->module_lock, &hosted->actor);
}
