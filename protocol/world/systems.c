#include "protocol/world/systems.h"

#include <stdio.h>

#include "protocol/world/player_inputs.h"
#include "protocol/world/procedures.h"
#include "protocol/world/rewinds.h"

enum { MAX_SYSTEMS = 256 };

struct Systems {
    VECTOR(HostedSystem *) list; // Changes only with the world's mutex held.
    uint64_t version;
    HostedSystem *spent; // Its script waits for systems_recover.
    VECTOR(TickError) tick_errors;
};

static void forget_tick_errors(Systems *systems) {
    vector_each (error, &systems->tick_errors) {
        free(error->system);
        free(error->message);
    }
    vector_free(&systems->tick_errors);
}

static void replace_text(char **text, const char *other) {
    char *old = *text;
    *text = other ? memory_duplicate_text(other) : NULL;
    free(old);
}

void systems_create(HostedWorld *hosted) {
    mutex_lock(&hosted->mutex);
    hosted->systems = memory_zeroed(1, sizeof(Systems));
    mutex_unlock(&hosted->mutex);
}

void systems_destroy(HostedWorld *hosted) {
    systems_remove_all(hosted, ORIGIN_MODULE);
    procedures_destroy(hosted);
    forget_tick_errors(hosted->systems);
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

HostedSystem *systems_admitting(const HostedWorld *hosted) {
    vector_each (system, &hosted->systems->list) {
        if ((*system)->declared.admits) return *system;
    }
    return NULL;
}

HostedSystem *systems_taking_inputs(const HostedWorld *hosted) {
    vector_each (system, &hosted->systems->list) {
        if ((*system)->declared.input) return *system;
    }
    return NULL;
}

bool systems_have_stopped(const HostedWorld *hosted) {
    vector_each (system, &hosted->systems->list) {
        if (!(*system)->native && !(*system)->script) return true;
    }
    return false;
}

bool systems_have_events(const HostedWorld *hosted) {
    uint64_t end = events_end(world_events(hosted->world));
    vector_each (system, &hosted->systems->list) {
        if ((*system)->script && (*system)->next_event < end) return true;
    }
    return false;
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
    if (system->script) hosted->services->engine->destroy(system->script);
    system->script = script;
}

static void show_error(HostedSystem *system, const char *message) {
    replace_text(&system->error, message);
    system->has_error = message != NULL;
}

void systems_show_failed_load(HostedWorld *hosted, const char *name, const char *message) {
    HostedSystem *system = systems_find(hosted, name);
    show_error(system ? system : add(hosted, ORIGIN_SCRIPT, name), message);
}

// `message` is NULL for none. Only the first of a module's run of failures is logged.
static void set_error(const HostedWorld *hosted, HostedSystem *system, const char *message) {
    if (message && !(system->native && system->error)) {
        platform_warn(hosted->services->platform, "the system \"%s\" in world \"%s\" %s: %s",
                      system->name, hosted->name, system->native ? "failed" : "stopped", message);
    }
    show_error(system, message);
}

static wd_status check_place(const HostedWorld *hosted, const HostedSystem *old, Origin origin,
                             const char *name) {
    if (!world_name_valid(name)) {
        return world_fail(hosted->world, WD_INVALID_PARAMS,
                          "a system's name is 1 to 64 letters, digits, _ and -");
    }
    if (old && old->origin != origin) {
        static const char *const sources[] = {"a module", "a script's file; save that to reload it",
                                              "system.load"};
        return world_fail(hosted->world, WD_NAME_TAKEN, "there is a system \"%s\" from %s", name,
                          sources[old->origin]);
    }
    if (!old && hosted->systems->list.count >= MAX_SYSTEMS) {
        return world_fail(hosted->world, WD_LIMIT_EXCEEDED, "a world has at most %d systems",
                          MAX_SYSTEMS);
    }
    if (hosted->services->engine) return WD_OK;
    return world_fail(hosted->world, WD_UNAVAILABLE, "this daemon runs no scripts");
}

static Script *load_script(HostedWorld *hosted, ScriptLoad *load) {
    const ScriptEngine *engine = hosted->services->engine;
    hosted->wall_time = platform_wall_time(hosted->services->platform);
    Script *script = engine->load(engine->context, hosted, load);
    if (script) return script;
    signatures_free(&load->procedures);
    declarations_free(&load->declared);
    return NULL;
}

// Takes over what was declared in the load, in place of what the system had.
static void declare(HostedWorld *hosted, HostedSystem *system, const ScriptLoad *load) {
    procedures_replace(hosted, system, load->procedures);
    declarations_free(&system->declared);
    system->declared = load->declared;
    if (!hosted->observers[OBSERVER_PLAYERS]) return; // It is closing.
    player_inputs_follow(hosted);
    rewinds_follow(hosted);
}

wd_status systems_load(HostedWorld *hosted, Origin origin, const char *name, const char *source,
                       const Names *reach, wd_error *error) {
    HostedSystem *system = systems_find(hosted, name);
    if (check_place(hosted, system, origin, name) != WD_OK) {
        *error = *wd_world_error(hosted->world);
        return error->status;
    }
    ScriptLoad load = {name, source, reach};
    Script *script = load_script(hosted, &load);
    if (!script) {
        *error = load.error;
        return error->status;
    }
    if (!system) system = add(hosted, origin, name);
    if (origin == ORIGIN_SCRIPT && system->script && !system->fallback)
        replace_text(&system->fallback, system->source);
    set_script(hosted, system, script);
    set_error(hosted, system, NULL);
    declare(hosted, system, &load);
    names_destroy(system->reach);
    system->reach = names_copy(reach);
    replace_text(&system->source, source);
    replace_text(&system->call_error, NULL);
    system->error_count = system->call_errors = system->next_handler = 0;
    hosted->systems->version++;
    return WD_OK;
}

// Runs its source anew, as one that has run before. If that fails, it stops.
static bool load_afresh(HostedWorld *hosted, HostedSystem *system) {
    ScriptLoad load = {system->name, system->source, system->reach, .has_run = true};
    set_script(hosted, system, NULL);
    system->script = load_script(hosted, &load);
    system->script ? declare(hosted, system, &load) : set_error(hosted, system, load.error.message);
    return system->script != NULL;
}

void systems_remove(HostedWorld *hosted, HostedSystem *system) {
    mutex_lock(&hosted->mutex);
    vector_remove(&hosted->systems->list, system);
    mutex_unlock(&hosted->mutex);
    hosted->systems->version++;
    set_script(hosted, system, NULL);
    declare(hosted, system, &(ScriptLoad){0});
    names_destroy(system->reach);
    free(system->name);
    free(system->source);
    free(system->fallback);
    free(system->call_error);
    free(system->error);
    free(system);
}

void systems_restore(HostedWorld *hosted, const char *name, const char *source) {
    HostedSystem *system = add(hosted, ORIGIN_WIRE, name);
    system->source = memory_duplicate_text(source);
    system->reach = memory_zeroed(1, sizeof *system->reach);
    names_add(system->reach, hosted->name);
}

void systems_remove_all(HostedWorld *hosted, Origin least) {
    while (hosted->systems->list.count && vector_last(&hosted->systems->list)->origin >= least) {
        systems_remove(hosted, vector_last(&hosted->systems->list));
    }
}

void systems_start_restored(HostedWorld *hosted) {
    vector_each (system, &hosted->systems->list) {
        if ((*system)->source && !(*system)->script) load_afresh(hosted, *system);
    }
}

static void note_tick_error(HostedWorld *hosted, const HostedSystem *system, const char *message) {
    if (hosted->systems->tick_errors.count == MAX_TICK_ERRORS) return;
    vector_push(&hosted->systems->tick_errors,
                (TickError){memory_duplicate_text(system->name), memory_duplicate_text(message)});
}

const TickError *systems_tick_error(const HostedWorld *hosted, size_t place) {
    const Systems *systems = hosted->systems;
    return place < systems->tick_errors.count ? &systems->tick_errors.items[place] : NULL;
}

static void warn_of_call(HostedWorld *hosted, const HostedSystem *system, const char *what,
                         const char *message) {
    if (!hosted_may_warn(hosted)) return;
    platform_warn(hosted->services->platform, "%s of the system \"%s\" in world \"%s\" failed: %s",
                  what, system->name, hosted->name, message);
}

void systems_note_isolated_error(HostedWorld *hosted, HostedSystem *system, const char *message) {
    system->error_count++;
    replace_text(&system->error, message);
    note_tick_error(hosted, system, message);
    warn_of_call(hosted, system, "a handler", message);
}

void systems_note_overrun(HostedSystem *system, const char *event) {
    names_add(names_contain(&system->overrun, event) ? &system->shed : &system->overrun, event);
}

bool systems_shed_event(HostedWorld *hosted, HostedSystem *system, const char *event) {
    if (!names_contain(&system->shed, event)) return false;
    char message[256];
    snprintf(message, sizeof message,
             "%s: an event \"%s\" was passed over, since handling those spent two budgets in this "
             "tick",
             system->name, event);
    systems_note_isolated_error(hosted, system, message);
    return true;
}

void systems_note_failed_call(HostedWorld *hosted, HostedSystem *system, const char *message,
                              bool is_spent) {
    system->call_errors++;
    replace_text(&system->call_error, message);
    warn_of_call(hosted, system, "a procedure", message);
    if (is_spent) hosted->systems->spent = system;
}

void systems_recover(HostedWorld *hosted) {
    HostedSystem *system = hosted->systems->spent;
    hosted->systems->spent = NULL;
    if (system) load_afresh(hosted, system);
}

// For a version that has failed in its first tick. False if the one before does not load either.
static bool fall_back(HostedWorld *hosted, HostedSystem *system, const char *cause) {
    free(system->source);
    system->source = system->fallback;
    system->fallback = NULL;
    hosted->systems->version++;
    if (!load_afresh(hosted, system)) return false;
    Buffer message = {0};
    buffer_format(&message, "%s; the version before runs again", cause);
    show_error(system, buffer_string(&message));
    platform_warn(hosted->services->platform, "the system \"%s\" in world \"%s\" failed: %s",
                  system->name, hosted->name, message.bytes);
    buffer_free(&message);
    return true;
}

// Whether it should go on with this tick, now that it has been loaded anew.
static bool run_script(HostedWorld *hosted, HostedSystem *system, double dt) {
    wd_error error;
    uint64_t first_event = system->next_event;
    size_t first_handler = system->next_handler;
    ScriptOutcome outcome = hosted->services->engine->run(system->script, system, dt, &error);
    if (outcome == SCRIPT_DONE) {
        replace_text(&system->fallback, NULL);
        return false;
    }
    if (outcome == SCRIPT_SPENT) {
        systems_note_isolated_error(hosted, system, error.message);
        return load_afresh(hosted, system);
    }
    note_tick_error(hosted, system, error.message);
    if (system->fallback && fall_back(hosted, system, error.message)) {
        system->next_event = first_event;
        system->next_handler = first_handler;
        return true;
    }
    set_script(hosted, system, NULL);
    set_error(hosted, system, error.message);
    return false;
}

static void run(HostedWorld *hosted, HostedSystem *system, double dt) {
    // It ends, since it falls back only once, and spends at most two budgets on each kind of event.
    while (system->script && run_script(hosted, system, dt)) continue;
    names_free(&system->overrun);
    names_free(&system->shed);
    if (!system->native) return;
    bool failed = system_run(hosted->world, system->native, dt) != WD_OK;
    set_error(hosted, system, failed ? wd_world_error(hosted->world)->message : NULL);
    if (failed) note_tick_error(hosted, system, system->error);
}

void systems_run(HostedWorld *hosted) {
    bool is_locked = false; // It is kept from one system to the next.
    forget_tick_errors(hosted->systems);
    hosted->wall_time = platform_wall_time(hosted->services->platform);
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
