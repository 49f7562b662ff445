#include "protocol/systems/systems.h"

#include <stdio.h>

enum { MAX_SYSTEMS = 256 };

HostedSystem *systems_find(const Hosted *hosted, const char *name) {
    vector_each (system, &hosted->systems) {
        if (strcmp((*system)->name, name) == 0) return *system;
    }
    return NULL;
}

static HostedSystem *add(Hosted *hosted, Origin origin, const char *name) {
    HostedSystem *system = memory_allocate(sizeof *system);
    *system = (HostedSystem){memory_duplicate_text(name), origin,
                             .next_event = events_end(&hosted->world->events)};
    size_t place = hosted->systems.count;
    vector_push(&hosted->systems, system);
    for (; place && hosted->systems.items[place - 1]->origin > origin; place--) {
        hosted->systems.items[place] = hosted->systems.items[place - 1];
    }
    return hosted->systems.items[place] = system;
}

void systems_adopt_native(Hosted *hosted) {
    size_t known = 0;
    vector_each (system, &hosted->systems) known += (*system)->origin == ORIGIN_MODULE;
    for (; known < hosted->world->systems.count; known++) {
        System *native = hosted->world->systems.items[known];
        add(hosted, ORIGIN_MODULE, native->name)->native = native;
    }
}

static void set_script(const Hosted *hosted, HostedSystem *system, Script *script) {
    if (system->script) hosted->hub->host.engine->destroy(system->script);
    system->script = script;
}

void systems_show_error(HostedSystem *system, const char *message) {
    free(system->error);
    system->error = message ? memory_duplicate_text(message) : NULL;
}

// `message` is NULL for none. Only the first of a module's run of failures is logged.
static void set_error(const Hosted *hosted, HostedSystem *system, const char *message) {
    if (message && !(system->native && system->error)) {
        hub_warn(hosted->hub, "the system \"%s\" in world \"%s\" %s: %s", system->name,
                 hosted->name, system->native ? "failed" : "stopped", message);
    }
    systems_show_error(system, message);
}

static wd_status check_place(const Hosted *hosted, const HostedSystem *old, Origin origin,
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
    if (!old && hosted->systems.count >= MAX_SYSTEMS) {
        return world_fail(hosted->world, WD_LIMIT_EXCEEDED, "a world has at most %d systems",
                          MAX_SYSTEMS);
    }
    if (hosted->hub->host.engine) return WD_OK;
    return world_fail(hosted->world, WD_UNAVAILABLE, "this daemon runs no scripts");
}

wd_status systems_load(Hosted *hosted, Origin origin, const char *name, const char *source,
                       wd_error *error) {
    HostedSystem *system = systems_find(hosted, name);
    if (check_place(hosted, system, origin, name) != WD_OK) {
        *error = hosted->world->error;
        return error->status;
    }
    Script *script = hosted->hub->host.engine->load(hosted, name, source, error);
    if (!script) return error->status;
    if (!system) system = add(hosted, origin, name);
    set_script(hosted, system, script);
    set_error(hosted, system, NULL);
    if (origin != ORIGIN_WIRE) return WD_OK;
    free(system->source);
    system->source = memory_duplicate_text(source);
    hosted->systems_version++;
    return WD_OK;
}

void systems_remove(Hosted *hosted, HostedSystem *system) {
    vector_remove(&hosted->systems, system);
    hosted->systems_version += system->origin == ORIGIN_WIRE;
    set_script(hosted, system, NULL);
    free(system->name);
    free(system->source);
    free(system->error);
    free(system);
}

void systems_restore(Hosted *hosted, const char *name, const char *source) {
    add(hosted, ORIGIN_WIRE, name)->source = memory_duplicate_text(source);
}

void systems_remove_all(Hosted *hosted, Origin least) {
    while (hosted->systems.count && vector_last(&hosted->systems)->origin >= least) {
        systems_remove(hosted, vector_last(&hosted->systems));
    }
}

void systems_start_restored(Hosted *hosted) {
    vector_each (each, &hosted->systems) {
        HostedSystem *system = *each;
        wd_error error;
        if (!system->source || system->script) continue;
        system->script =
            hosted->hub->host.engine->load(hosted, system->name, system->source, &error);
        set_error(hosted, system, system->script ? NULL : error.message);
    }
}

static void run(Hosted *hosted, HostedSystem *system, double dt) {
    wd_error error;
    if (system->native) {
        bool failed = system_run(hosted->world, system->native, dt) != WD_OK;
        set_error(hosted, system, failed ? hosted->world->error.message : NULL);
    } else if (!hosted->hub->host.engine->run(system->script, dt, &system->next_event, &error)) {
        set_script(hosted, system, NULL);
        set_error(hosted, system, error.message);
    }
}

void systems_run(Hosted *hosted) {

    vector_each (each, &hosted->systems) {
        HostedSystem *system = *each;
        system->last_ns = 0;
        if (!system->native && !system->script) continue;
        uint64_t start_ns = hub_now_ns(hosted->hub);
        run(hosted, system, hosted_dt(hosted));
        system->last_ns = hub_now_ns(hosted->hub) - start_ns;
        system->total_ns += system->last_ns;
    }
}
