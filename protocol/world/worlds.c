#include "protocol/world/worlds.h"

#include <stdio.h>

struct Worlds {
    Scheduler *scheduler;
    const WorldServices *services;
    uint64_t seed; // For hashing names.
    Mutex mutex;   // Guards the rest.
    Map by_name;   // Every actor, without a reference: one takes itself out when it is destroyed.
    WorldList open;
    atomic_size_t lingering_count;
};

Worlds *worlds_create(Scheduler *scheduler, const WorldServices *services) {
    return memory_duplicate(&(Worlds){scheduler, services, platform_random(services->platform)},
                            sizeof(Worlds));
}

void worlds_destroy(Worlds *worlds) {
    assert(!worlds->by_name.count);
    map_free(&worlds->by_name);
    vector_free(&worlds->open);
    free(worlds);
}

static uint64_t key_of(const Worlds *worlds, const char *name) {
    return hash_text(worlds->seed, name);
}

static void destroy_actor(Actor *actor) {
    HostedWorld *hosted = CONTAINER_OF(actor, HostedWorld, actor);
    Worlds *worlds = hosted->registry;
    assert(!hosted->world && !hosted->waiters.count);
    mutex_lock(&worlds->mutex);
    map_remove_pair(&worlds->by_name, key_of(worlds, hosted->name), (uintptr_t)hosted);
    mutex_unlock(&worlds->mutex);
    vector_free(&hosted->waiters);
    confirmation_release(hosted->dropped);
    free(hosted);
}

// False for one whose last reference has gone, and which is about to be destroyed.
static bool try_to_retain(Actor *actor) {
    size_t count = actor->references;
    while (count && !atomic_compare_exchange_weak(&actor->references, &count, count + 1)) {
    }
    return count > 0;
}

static HostedWorld *find(const Worlds *worlds, const char *name) {
    const Map *names = &worlds->by_name;
    for (MapEntry *entry = map_find(names, key_of(worlds, name)); entry;
         entry = map_next(names, entry)) {
        HostedWorld *hosted = entry->pointer;
        if (strcmp(hosted->name, name) == 0 && try_to_retain(&hosted->actor)) return hosted;
    }
    return NULL;
}

HostedWorld *worlds_find(Worlds *worlds, const char *name) {
    mutex_lock(&worlds->mutex);
    HostedWorld *hosted = find(worlds, name);
    mutex_unlock(&worlds->mutex);
    return hosted;
}

HostedWorld *worlds_reserve(Worlds *worlds, const char *name) {
    assert(world_name_valid(name));
    mutex_lock(&worlds->mutex);
    HostedWorld *hosted = find(worlds, name);
    if (!hosted) {
        hosted = memory_allocate(sizeof *hosted);
        *hosted = (HostedWorld){
            {worlds->scheduler, hosted_work, destroy_actor, 1}, worlds, worlds->services};
        snprintf(hosted->name, sizeof hosted->name, "%s", name);
        map_add(&worlds->by_name, key_of(worlds, name), 0)->pointer = hosted;
    }
    mutex_unlock(&worlds->mutex);
    return hosted;
}

uint64_t worlds_identity(Worlds *worlds, const char *name) {
    HostedWorld *hosted = worlds_find(worlds, name);
    uint64_t identity = hosted ? hosted->identity : 0;
    hosted_release(hosted);
    return identity;
}

void worlds_count_lingering(Worlds *worlds, int change) {
    worlds->lingering_count += (size_t)change;
}

bool worlds_add_open(Worlds *worlds, HostedWorld *hosted, size_t most) {
    mutex_lock(&worlds->mutex);
    bool fits = worlds->open.count + worlds->lingering_count < most;
    if (fits) vector_push(&worlds->open, hosted_retain(hosted));
    mutex_unlock(&worlds->mutex);
    return fits;
}

void worlds_remove_open(Worlds *worlds, HostedWorld *hosted) {
    mutex_lock(&worlds->mutex);
    vector_remove(&worlds->open, hosted);
    mutex_unlock(&worlds->mutex);
    hosted_release(hosted);
}

WorldList worlds_list(Worlds *worlds) {
    WorldList list = {0};
    mutex_lock(&worlds->mutex);
    vector_each (hosted, &worlds->open) vector_push(&list, hosted_retain(*hosted));
    mutex_unlock(&worlds->mutex);
    return list;
}

WorldList worlds_list_all(Worlds *worlds) {
    WorldList list = {0};
    mutex_lock(&worlds->mutex);
    map_each (entry, &worlds->by_name) {
        HostedWorld *hosted = entry->pointer;
        if (try_to_retain(&hosted->actor)) vector_push(&list, hosted);
    }
    mutex_unlock(&worlds->mutex);
    return list;
}

void world_list_free(WorldList *list) {
    vector_each (hosted, list) hosted_release(*hosted);
    vector_free(list);
}

void worlds_wake_all(Worlds *worlds) {
    mutex_lock(&worlds->mutex);
    vector_each (hosted, &worlds->open) actor_wake(&(*hosted)->actor);
    mutex_unlock(&worlds->mutex);
}

typedef struct PostedCall {
    Task task;
    HostedWorld *hosted;
    void (*run)(HostedWorld *hosted, const void *data);
    max_align_t data[];
} PostedCall;

static void run_posted(Task *task) {
    PostedCall *posted = CONTAINER_OF(task, PostedCall, task);
    if (posted->hosted->world) posted->run(posted->hosted, posted->data);
    free(posted);
}

void worlds_post(Worlds *worlds, const char *name,
                 void (*run)(HostedWorld *hosted, const void *data), const void *data,
                 size_t size) {
    HostedWorld *hosted = worlds_find(worlds, name);
    if (!hosted) return;
    PostedCall *posted = memory_allocate(sizeof *posted + size);
    *posted = (PostedCall){{run_posted}, hosted, run};
    memcpy(posted->data, data, size);
    actor_post_urgent(&hosted->actor, &posted->task);
    hosted_release(hosted);
}
