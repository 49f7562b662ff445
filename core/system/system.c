// Systems, and the tick that runs them.
#include "core/system/system.h"

#include "core/query/query.h"
#include "core/storage/value.h"

static void destroy(System *system) {
    for (size_t index = 0; index < WD_MAX_SYSTEM_QUERIES; index++) {
        wd_query_destroy(system->context.queries[index]);
    }
    vector_each (use, &system->resources) {
        schema_release(use->schema);
        free(use->copy);
    }
    vector_free(&system->resources);
    vector_free(&system->events);
    names_free(&system->event_names);
    wd_commands_destroy(system->context.commands);
    free(system->name);
    free(system);
}

void world_free_systems(wd_world *world) {
    vector_each (system, &world->systems) destroy(*system);
    vector_free(&world->systems);
}

static System *find(const wd_world *world, const char *name) {
    vector_each (system, &world->systems) {
        if (strcmp((*system)->name, name) == 0) return *system;
    }
    return NULL;
}

static wd_status declare_resource(wd_world *world, System *system, wd_resource_access access) {
    wd_component component = access.write ? access.write : access.read;
    TRY(world_check_component(world, component));
    Schema *schema = world->components.items[component].schema;
    if (access.write && schema->shared_offsets.count) {
        return world_fail(world, WD_READ_ONLY_SLOT,
                          "the resource \"%s\" holds text: declare it .read, and write it with "
                          "wd_resource_set",
                          schema->name);
    }
    void *copy = memory_allocate(schema->size);
    system->context.resources[system->resources.count] = copy;
    vector_push(&system->resources,
                (ResourceUse){component, schema_retain(schema), access.write != 0, copy});
    return WD_OK;
}

wd_status queries_declare(wd_world *world, const char *name, const wd_query_desc *const *descs,
                          wd_query **queries) {
    for (size_t index = 0; index < WD_MAX_SYSTEM_QUERIES && descs[index]; index++) {
        wd_query *query = queries[index] = wd_query_create(world, descs[index]);
        if (!query) return world->error.status;
        if (descs[index]->name) continue;
        free(query->name);
        query->name = memory_duplicate_text(name);
    }
    return WD_OK;
}

static wd_status declare(wd_world *world, System *system, const wd_system_desc *desc) {
    TRY(queries_declare(world, system->name, desc->queries, system->context.queries));
    for (size_t index = 0; index < WD_MAX_SYSTEM_RESOURCES; index++) {
        if (!desc->resources[index].read && !desc->resources[index].write) break;
        TRY(declare_resource(world, system, desc->resources[index]));
    }
    for (size_t index = 0; index < WD_MAX_SYSTEM_EVENTS && desc->events[index]; index++) {
        TRY(event_check_name(world, desc->events[index]));
        names_add(&system->event_names, desc->events[index]);
    }
    return WD_OK;
}

wd_status wd_system_add(wd_world *world, const wd_system_desc *desc) {
    TRY(world_check_idle(world, "add a system"));
    if (!desc->name || !desc->run) {
        return world_fail(world, WD_INVALID_PARAMS, "a system needs a name and a function to run");
    }
    if (find(world, desc->name)) {
        return world_fail(world, WD_NAME_TAKEN, "there is a system \"%s\" already", desc->name);
    }
    System *system = memory_allocate(sizeof *system);
    *system = (System){
        .name = memory_duplicate_text(desc->name),
        .run = desc->run,
        .boundary_before = desc->boundary_before,
        .next_event = events_end(&world->events),
        .context = {.world = world, .commands = wd_commands_create(world), .user = desc->user}};
    wd_status status = declare(world, system, desc);
    if (status == WD_OK) {
        vector_push(&world->systems, system);
    } else {
        destroy(system);
    }
    return status;
}

wd_status wd_system_remove(wd_world *world, const char *name) {
    TRY(world_check_idle(world, "remove a system"));
    System *system = find(world, name);
    if (!system) return world_fail(world, WD_INVALID_PARAMS, "there is no system \"%s\"", name);
    vector_remove(&world->systems, system);
    destroy(system);
    return WD_OK;
}

static bool copy_resources(wd_world *world, System *system) {
    vector_each (use, &system->resources) {
        if (world_schema(world, use->component) != use->schema) {
            world_fail(world, WD_UNKNOWN_COMPONENT, "\"%s\" was altered or dropped",
                       use->schema->name);
            return false;
        }
        const void *value = wd_resource_get(world, use->component, use->schema->size);
        if (!value) return false;
        memcpy(use->copy, value, use->schema->size);
    }
    vector_each (use, &system->resources) values_retain(use->schema, use->copy, 1);
    return true;
}

static void gather_events(const wd_world *world, System *system) {
    system->events.count = 0;
    const wd_event *event = NULL;
    while (system->event_names.count &&
           (event = events_next(&world->events, &system->next_event))) {
        if (names_contain(&system->event_names, event->name)) vector_push(&system->events, *event);
    }
}

wd_status world_close_iterators(wd_world *world) {
    world->loan_period++;
    if (!world->locks.count) return WD_OK;
    world_fail(world, WD_WORLD_LOCKED,
               "it left an iterator of the query \"%s\" open; call wd_iter_close",
               vector_last(&world->locks));
    world->locks.count = 0;
    return WD_WORLD_LOCKED;
}

static void run(wd_world *world, System *system, double delta_seconds) {
    if (system->boundary_before) world_pass_boundary(world);
    if (!copy_resources(world, system)) return;
    gather_events(world, system);
    wd_system_context context = system->context;
    context.events = system->events.items;
    context.event_count = system->events.count;
    context.delta_seconds = delta_seconds;
    system->run(&context);
    world_close_iterators(world);
    vector_each (use, &system->resources) {
        if (use->writes) wd_resource_set(world, use->component, use->copy, use->schema->size);
        values_release(use->schema, use->copy, 1);
    }
    wd_commands_apply(system->context.commands);
}

wd_status system_run(wd_world *world, System *system, double delta_seconds) {
    assert(world->ticking);
    uint64_t failures = world->failure_count;
    run(world, system, delta_seconds);
    return world->failure_count == failures ? WD_OK : world->error.status;
}

typedef struct SystemsRun {
    wd_world *world;
    double delta_seconds;
    wd_error first_failure;
} SystemsRun;

static void run_all(void *user) {
    SystemsRun *self = user;
    wd_world *world = self->world;
    vector_each (system, &world->systems) {
        bool failed = system_run(world, *system, self->delta_seconds) != WD_OK;
        if (!failed || self->first_failure.status != WD_OK) continue;
        world_fail(world, world->error.status, "in the system \"%s\": %s", (*system)->name,
                   world->error.message);
        self->first_failure = world->error;
    }
}

wd_status wd_world_tick(wd_world *world, double delta_seconds) {
    TRY(world_check_idle(world, "tick"));
    SystemsRun systems = {world, delta_seconds};
    world_run_tick(world, (Tick){world->tick + 1, run_all, NULL, &systems, delta_seconds});
    if (systems.first_failure.status != WD_OK) world->error = systems.first_failure;
    return systems.first_failure.status;
}
