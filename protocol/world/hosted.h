// A world as the daemon hosts it: an actor with a name.
//
// There is one actor for a name, for as long as anyone refers to it, and it is *open* while a world
// of that name exists. So making, using and dropping a world all queue in one place, and a task
// must look at `world` to see whether there still is one.
//
// What lies above this layer hangs on a world as its observers.
//
// A *playback* is a world of the past that is hosted for one stream. It is in no registry, and has
// its live world as its `source`.
#pragma once

#include "core/base/mutex.h"
#include "core/storage/world.h"
#include "protocol/world/confirmation.h"
#include "protocol/world/histogram.h"
#include "protocol/world/module_lock.h"
#include "protocol/world/usage.h"

enum { WORLD_NAME_SIZE = 65 };
#define DEFAULT_WORLD "main"

typedef struct Worlds Worlds;
typedef struct Systems Systems;
typedef struct Procedures Procedures;
typedef struct Tokens Tokens;
typedef struct Templates Templates;
typedef struct ScriptEngine ScriptEngine;
typedef struct ClusterHooks ClusterHooks;
typedef struct HostedWorld HostedWorld;

typedef enum CloseReason {
    WORLD_DROPPED,
    WORLD_REPLACED, // On a replica: the writer no longer has it, and told of no drop.
    WORLD_MOVED,    // In a cluster: this node has got it, or lost it.
    DAEMON_STOPPING,
} CloseReason;

typedef enum WorldKind {
    WORLD_OWN,   // This daemon runs it.
    WORLD_COPY,  // Another does, whose feed it follows.
    WORLD_DRAFT, // In a cluster: it is being made, and is open only to see that its scripts load.
} WorldKind;

// Part of a subsystem's own struct for one world. All are called in the world's turn, and all but
// `destroy` may be NULL.
typedef struct WorldObserver {
    // Whether the next tick must wait. If so, it wakes the world when that may have changed.
    bool (*holds_tick)(struct WorldObserver *self, uint64_t now_ns);
    void (*at_boundary)(struct WorldObserver *self);
    // After requests and after ticks. Returns when it must be called next, or NEVER.
    uint64_t (*work)(struct WorldObserver *self, uint64_t now_ns);
    void (*destroy)(struct WorldObserver *self, CloseReason reason);
    void (*before_systems)(struct WorldObserver *self); // In a tick that runs them.
} WorldObserver;

// The struct whose member `observer` the world has under that id, or NULL.
#define OBSERVER_OF(hosted, id, Type)                                                              \
    ((hosted)->observers[id] ? CONTAINER_OF((hosted)->observers[id], Type, observer) : NULL)

// In the order in which they are called. Those that write to the world come before the store, the
// past, the feed and the streams, which read it. A drop closes it, so that comes last.
typedef enum ObserverId {
    OBSERVER_DRAFT,
    OBSERVER_CREATIONS,
    OBSERVER_PLAYERS,
    OBSERVER_INPUTS,
    OBSERVER_REWINDS,
    OBSERVER_INCOMING,
    OBSERVER_OUTGOING,
    OBSERVER_STORE,
    OBSERVER_TENURE,
    OBSERVER_PAST,
    OBSERVER_LANDINGS,
    OBSERVER_PLAYBACK,
    OBSERVER_FEED,
    OBSERVER_REPLICA,
    OBSERVER_STREAMS,
    OBSERVER_LIFETIME,
    OBSERVER_COUNT
} ObserverId;

// What all worlds share. It is constant while workers run.
typedef struct WorldServices {
    const Platform *platform;
    const Limits *limits;
    Usage *usage;
    Tokens *tokens;
    Templates *templates;
    const ScriptEngine *engine;                       // NULL if there are no scripts.
    const ClusterHooks *cluster;                      // NULL outside a cluster.
    double rate, retain;                              // Of a world that is not given them.
    bool ticks_by_itself;                             // Until the daemon is stopping.
    void (*on_open)(void *self, HostedWorld *hosted); // Adds the observers.
    // Gives a new world the host's own systems, or says why it cannot.
    bool (*install_systems)(void *self, HostedWorld *hosted, wd_error *error);
    void *self;
} WorldServices;

// How a world was made. All zeros is a plain one.
typedef struct WorldSetup {
    char template[WORLD_NAME_SIZE];
    const char *args; // JSON, or NULL.
    uint64_t seed;
    double idle; // It is dropped after so many seconds without players, unless this is zero.
    bool sleeps; // Without players, it ticks only when something has happened.
    bool in_memory;
} WorldSetup;

// What other threads may know of a world without waiting for it. It is as of the end of the last
// request or tick.
typedef struct WorldStatus {
    uint64_t epoch; // Zero while the world is closed, or still being set up.
    uint64_t tick;
    double rate;
    size_t entities, bytes;
    size_t streams;
    uint64_t stream_lag; // In ticks, of the slowest.
    size_t players;
    bool is_copy;
    char template[71]; // So long that the struct has no padding.
} WorldStatus;

static_assert(sizeof(WorldStatus) == offsetof(WorldStatus, template) + 71,
              "it is compared as bytes");

struct HostedWorld {
    Actor actor;
    // Constant.
    Worlds *registry;
    const WorldServices *services;
    char name[WORLD_NAME_SIZE];
    HostedWorld *source; // NULL unless it is a playback.

    // Of the world that has this name: that is open, being made, or lingering. Zero if it is free.
    _Atomic uint64_t identity;

    // These belong to its turn.
    wd_world *world; // NULL while it is closed.
    // Whoever opens it sets these two first.
    WorldKind kind;
    uint64_t term; // Under which this node of a cluster owns it; otherwise zero.
    // Random, and new each time it opens. Stamps and ids mean nothing without it.
    uint64_t epoch;
    double rate;
    double dt;     // Zero while it follows the rate.
    double retain; // Seconds of its past that are kept.
    bool is_fork;
    WorldSetup setup;         // It owns the `args`.
    size_t player_count;      // Of connections...
    uint64_t vacant_since_ns; // ...and since when there have been none.
    int64_t played_us;        // In a playback: when its tick ran, since 1970.
    // The next tick is due at schedule_start_ns + (scheduled_ticks + 1) / rate, so none drifts.
    uint64_t schedule_start_ns, scheduled_ticks;
    bool tick_was_held, was_asleep;
    ModuleLock *module_lock; // NULL unless its systems need it, or once did.
    Procedures *procedures;  // NULL while it has none.
    double wall_time;        // Of the tick, load or call under way. A call's is zero until asked.
    uint64_t warned_ns;      // See hosted_may_warn.
    uint64_t last_tick_ns;   // How long it took...
    uint64_t ticked_ns;      // ...and when it began; before any, when the world opened.
    uint64_t sweep_ns;       // When its unused indexes are next dropped.
    size_t peak_bytes;       // Since memory was last given back to the system.
    Map ephemeral;           // The entities that belong to connections, each with its outbox.
    size_t stream_count;     // These two are set by its streams.
    uint64_t stream_lag;
    WorldObserver *observers[OBSERVER_COUNT];
    // Of the last drop of a stored world here, which a crash undoes until then.
    Confirmation *dropped;
    WorldObserver *lingering; // See hosted_linger.
    VECTOR(Waiter *) waiters;

    // Its turn writes these with the mutex held, and other threads read them with it.
    Mutex mutex;
    WorldStatus status;
    Histogram tick_times;
    Systems *systems;
    size_t query_count; // Any thread writes this one.

    _Atomic uint64_t sent_bytes; // Of frames.
    atomic_size_t frame_bytes;   // Its part of the daemon's usage.
};

bool world_name_valid(const char *name);

static inline HostedWorld *hosted_retain(HostedWorld *hosted) {
    actor_retain(&hosted->actor);
    return hosted;
}

static inline void hosted_release(HostedWorld *hosted) {
    if (hosted) actor_release(&hosted->actor);
}

// The live world that it is, or that it plays the past of.
static inline HostedWorld *hosted_live(HostedWorld *hosted) {
    return hosted->source ? hosted->source : hosted;
}

static inline uint64_t hosted_now_ns(const HostedWorld *hosted) {
    return platform_now_ns(hosted->services->platform);
}

// From any thread.

// An empty world with the daemon's limits. `identity` is zero for a new one.
wd_world *create_world(const WorldServices *services, uint64_t identity);

WorldStatus hosted_status(HostedWorld *hosted);
Histogram hosted_tick_times(HostedWorld *hosted);
// Counts registered queries, unless the world of that epoch has gone. Returns the new count.
size_t hosted_count_queries(HostedWorld *hosted, uint64_t epoch, int change);
// Takes its name for a world that is about to be opened. False if that is not free.
bool hosted_claim(HostedWorld *hosted, uint64_t identity);

// In its turn.

// `identity` is zero for a new world. False if the daemon has `most` already.
bool hosted_open(HostedWorld *hosted, uint64_t identity, size_t most);
// The same with a world from create_world, which it takes over unless it fails.
bool hosted_open_with(HostedWorld *hosted, wd_world *world, const WorldSetup *setup, size_t most);
void hosted_close(HostedWorld *hosted, CloseReason reason);
// Makes an open world one of another kind. It keeps its entities, its streams and its epoch, and
// starts anew with its other observers, without systems or ledgers.
void hosted_change_kind(HostedWorld *hosted, WorldKind kind, uint64_t term);
// For one that is to be read from a snapshot. Has it open with this identity and kind, and keeps
// its streams if it had that identity. False if its name is taken otherwise.
bool hosted_open_as(HostedWorld *hosted, uint64_t identity, WorldKind kind, uint64_t term);
// Whether it has the mark of lifetime_drop_later.
bool hosted_is_to_be_dropped(const HostedWorld *hosted);
// Copies it.
void hosted_set_setup(HostedWorld *hosted, const WorldSetup *setup);
// Before it closes: the observer then gets the actor's work, and keeps the name, until it calls the
// second function.
void hosted_linger(HostedWorld *hosted, WorldObserver *observer);
void hosted_end_lingering(HostedWorld *hosted);
// Whether it is open, and is that world and no later one of the same name.
bool hosted_has_identity(const HostedWorld *hosted, uint64_t identity);
// Call before anything is answered that the status should show.
void hosted_update_status(HostedWorld *hosted);

// For failures that a client can repeat at will: true once a second at most.
bool hosted_may_warn(HostedWorld *hosted);

// A waiter is woken once: when no tick is held back, when the world closes, or by
// hosted_wake_waiters.
void hosted_add_waiter(HostedWorld *hosted, Waiter *waiter);
void hosted_remove_waiter(HostedWorld *hosted, Waiter *waiter);
void hosted_wake_waiters(HostedWorld *hosted);

// tick.c, in its turn.

void hosted_set_rate(HostedWorld *hosted, double rate);
double hosted_dt(const HostedWorld *hosted);
// The same for a world with this `rate` and this `dt`.
double tick_seconds(double rate, double dt);
// Whether an observer, or the modules' lock, holds the next tick back; or it is lingering.
bool hosted_is_held(HostedWorld *hosted);
// Runs a tick and sends its frames. `number` is the world's tick count afterwards.
void hosted_tick(HostedWorld *hosted, uint64_t number, bool with_systems);
// Whether anything was written or emitted since the last tick.
bool hosted_has_news(const HostedWorld *hosted);
// If so, runs a tick without systems that takes no time, so that no later timer or ttl comes due.
void hosted_tell_news(HostedWorld *hosted);
// The actor's work: its observers', and a tick if one is due.
uint64_t hosted_work(Actor *actor);
