#include "protocol/world/rewinds.h"

#include <math.h>

#include "protocol/world/systems.h"

typedef struct Rewound {
    RewindWish wish; // The longest, of any script.
    Rewind *rewind;  // NULL until the next boundary.
} Rewound;

typedef VECTOR(Rewound) RewoundList;

typedef struct Rewinds {
    WorldObserver observer;
    HostedWorld *hosted;
    RewoundList list;
} Rewinds;

static Rewinds *rewinds_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_REWINDS, Rewinds);
}

static Rewound *find(const RewoundList *list, const char *component) {
    vector_each (each, list) {
        if (strcmp(each->wish.component, component) == 0) return each;
    }
    return NULL;
}

static uint64_t ticks_of(const HostedWorld *hosted, const Rewound *each) {
    return (uint64_t)fmax(ceil(fmin(each->wish.seconds / hosted_dt(hosted), UINT32_MAX) - 1e-6), 0);
}

static void record(const HostedWorld *hosted, Rewound *each) {
    if (each->rewind && rewind_is_stale(each->rewind)) {
        rewind_destroy(each->rewind);
        each->rewind = NULL;
    }
    if (!each->rewind) {
        wd_component component = wd_component_find(hosted->world, each->wish.component);
        if (!component || !world_schema(hosted->world, component)->fields.count) return;
        each->rewind = rewind_create(hosted->world, component);
    }
    rewind_record(each->rewind, ticks_of(hosted, each), hosted->services->limits->script_bytes);
}

static void at_boundary(WorldObserver *observer) {
    Rewinds *self = CONTAINER_OF(observer, Rewinds, observer);
    vector_each (each, &self->list) record(self->hosted, each);
}

static void free_list(RewoundList *list) {
    vector_each (each, list) rewind_destroy(each->rewind);
    vector_free(list);
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    Rewinds *self = CONTAINER_OF(observer, Rewinds, observer);
    free_list(&self->list);
    free(self);
}

void rewinds_follow(HostedWorld *hosted) {
    RewoundList list = {0};
    const HostedSystem *system = NULL;
    for (size_t place = 0; (system = systems_at(hosted, place)); place++) {
        vector_each (wish, &system->declared.rewinds) {
            Rewound *same = find(&list, wish->component);
            if (same) same->wish.seconds = MAX(same->wish.seconds, wish->seconds);
            if (!same) vector_push(&list, (Rewound){*wish});
        }
    }
    Rewinds *self = rewinds_of(hosted);
    if (!self && !list.count) return;
    if (!self) {
        self = memory_allocate(sizeof *self);
        *self = (Rewinds){{.at_boundary = at_boundary, .destroy = destroy}, hosted};
        hosted->observers[OBSERVER_REWINDS] = &self->observer;
    }
    // What is kept outlives a reload.
    vector_each (old, &self->list) {
        Rewound *same = find(&list, old->wish.component);
        if (!same) continue;
        same->rewind = old->rewind;
        old->rewind = NULL;
    }
    free_list(&self->list);
    self->list = list;
}

bool rewinds_find(const HostedWorld *hosted, wd_component component, const Rewind **rewind) {
    const Rewinds *self = rewinds_of(hosted);
    const Rewound *found =
        self ? find(&self->list, wd_component_name(hosted->world, component)) : NULL;
    *rewind = found && found->rewind && !rewind_is_stale(found->rewind) ? found->rewind : NULL;
    return found != NULL;
}

uint64_t rewinds_most_ticks(const HostedWorld *hosted) {
    const Rewinds *self = rewinds_of(hosted);
    uint64_t most = 0;
    if (!self) return 0;
    vector_each (each, &self->list) most = MAX(most, ticks_of(hosted, each));
    return most;
}
