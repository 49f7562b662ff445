// Makes the subsystems, joins them up, and does the loop's share of their work.
#include "protocol/hub/hub.h"

#include "protocol/codec/json_file.h"
#include "protocol/codec/world_file.h"
#include "protocol/match/draft.h"
#include "protocol/match/lifetime.h"
#include "protocol/methods/methods.h"
#include "protocol/methods/notation.h"
#include "protocol/past/world_past.h"
#include "protocol/replication/feed.h"
#include "protocol/session/proxy.h"
#include "protocol/world/players.h"
#include "protocol/world/scratch.h"
#include "protocol/world/templates.h"

#define UPKEEP_NS (SECOND_NS / 2)
// In which the replicas tell a new writer of their players. No world counts as idle until then.
#define ROSTERS_NS (5 * SECOND_NS)
#define STALLED_NS (60 * SECOND_NS)

struct Hub {
    HubOptions options;
    ScriptEngine engine;
    Usage usage;
    WorldServices for_worlds;
    Services services;
    Sessions sessions;
    Proxies *proxies; // On a writer or a node.
    uint64_t next_upkeep_ns;
};

static void add_owners_observers(const Services *services, HostedWorld *hosted) {
    hosted->setup.in_memory |= !services->storage;
    if (!hosted->setup.in_memory || hosted->term) world_store_attach(hosted, services->storage);
    world_past_attach(hosted, services->archive);
    if (services->publisher) feed_attach(hosted, services->publisher);
    lifetime_attach(hosted);
}

static void add_observers(void *self, HostedWorld *hosted) {
    players_attach(hosted);
    if (hosted->kind == WORLD_OWN) add_owners_observers(self, hosted);
    if (hosted->kind == WORLD_COPY) replica_attach(hosted);
    if (hosted->kind == WORLD_DRAFT) draft_attach(hosted);
    if (!hosted->observers[OBSERVER_STREAMS]) streams_attach(hosted);
}

static bool install_systems(void *self, HostedWorld *hosted, wd_error *error) {
    const MethodHost *host = &((const Services *)self)->host;
    return !host->install_systems || host->install_systems(host->self, hosted, error);
}

static void note_revoked(void *self, const Token *token) {
    const Services *services = self;
    if (services->publisher) publisher_note_revoked(services->publisher, token_end_of(token));
    if (!services->cluster) return;
    feed_note_revoked(services->worlds, token);
    players_note_ended(services->worlds, token);
}

Hub *hub_create(const HubOptions *options) {
    Hub *hub = memory_zeroed(1, sizeof *hub);
    Services *services = &hub->services;
    const Platform *platform = &hub->options.platform;
    hub->options = *options;
    if (options->engine) hub->engine = *options->engine;
    hub->engine.context = services;
    hub->for_worlds = (WorldServices){.platform = platform,
                                      .limits = &hub->options.limits,
                                      .usage = &hub->usage,
                                      .templates = templates_create(),
                                      .engine = options->engine ? &hub->engine : NULL,
                                      .rate = options->rate,
                                      .retain = options->retain,
                                      .ticks_by_itself = true,
                                      .on_open = add_observers,
                                      .install_systems = install_systems,
                                      .self = services};
    *services = (Services){.platform = platform,
                           .limits = &hub->options.limits,
                           .usage = &hub->usage,
                           .for_worlds = &hub->for_worlds,
                           .host = options->host,
                           .methods = method_table_create(METHODS, METHOD_COUNT, type_json_types),
                           .scheduler = scheduler_create(platform),
                           .tokens = tokens_create(note_revoked, services)};
    hub->for_worlds.tokens = services->tokens;
    services->worlds = worlds_create(services->scheduler, &hub->for_worlds);
    services->joins = join_limit_create(options->limits.joins, platform_random(platform));
    services->transfers = transfers_create(&hub->for_worlds);
    services->archive = archive_create(&hub->for_worlds);
    hub->sessions.services = services;
    return hub;
}

const Services *hub_services(const Hub *hub) {
    return &hub->services;
}

Sessions *hub_sessions(Hub *hub) {
    return &hub->sessions;
}

static void for_each_world(Hub *hub, void (*visit)(HostedWorld *hosted)) {
    WorldList worlds = worlds_list(hub->services.worlds);
    vector_each (hosted, &worlds) visit(*hosted);
    world_list_free(&worlds);
}

// Starting.

void hub_use_storage(Hub *hub, void (*on_commit)(void *self), void *self) {
    hub->services.storage =
        storage_create(hub->services.platform, hub->services.worlds, on_commit, self);
}

void hub_resume_pasts(Hub *hub) {
    for_each_world(hub, world_past_follow);
}

void hub_resume_messages(Hub *hub) {
    for_each_world(hub, lifetime_resume);
}

bool hub_ensure_main(Hub *hub) {
    HostedWorld *hosted = worlds_reserve(hub->services.worlds, DEFAULT_WORLD);
    if (hub->services.cluster) hosted->kind = WORLD_DRAFT;
    bool is_new = !hosted->identity && hosted_open(hosted, 0, SIZE_MAX);
    hosted_release(hosted);
    return is_new;
}

bool hub_load(Hub *hub, Buffer *file, Buffer *problem) {
    HostedWorld *hosted = worlds_find(hub->services.worlds, DEFAULT_WORLD);
    Failure failure;
    Decoder decoder = decoder_of(hosted->world, hosted->name, &scratch.arena, &failure);
    Savepoint savepoint = journal_begin(hosted->world);
    bool loaded = journal_end(hosted->world, savepoint, load_world_text(&decoder, file)) == WD_OK;
    if (!loaded) describe_file_failure(problem, &failure);
    arena_reset(&scratch.arena);
    hosted_release(hosted);
    return loaded;
}

void hub_resume_players(Hub *hub) {
    for_each_world(hub, creation_settle);
    for_each_world(hub, players_resume);
}

void hub_become_writer(Hub *hub, ReplicationTransport transport, uint64_t id,
                       size_t history_bytes) {
    Services *services = &hub->services;
    services->publisher = publisher_create(services->platform, services->worlds, services->tokens,
                                           transport, id, history_bytes);
    hub->proxies = proxies_create(&hub->sessions, transport, id);
    WorldList worlds = worlds_list(services->worlds);
    vector_each (hosted, &worlds) {
        feed_attach(*hosted, services->publisher);
        (*hosted)->vacant_since_ns = hosted_now_ns(*hosted) + ROSTERS_NS;
    }
    world_list_free(&worlds);
}

void hub_become_replica(Hub *hub, ReplicationTransport transport, uint64_t id) {
    Services *services = &hub->services;
    services->peer_id = id;
    services->follower = follower_create(services->platform, services->worlds, services->tokens);
    services->forwarder =
        forwarder_create(services->platform, services->follower, transport, id, NULL);
}

static void wake_loop(void *self) {
    platform_wake_loop(((const Services *)self)->platform);
}

void hub_become_node(Hub *hub, ReplicationTransport peers, LogTransport log, uint64_t id,
                     const char *name) {
    Services *services = &hub->services;
    hub_use_storage(hub, wake_loop, services);
    services->peer_id = id;
    services->cluster =
        cluster_create(&(ClusterSetup){&hub->for_worlds, services->scheduler, services->worlds,
                                       services->storage, peers, log, id, name});
    hub->for_worlds.cluster = cluster_hooks(services->cluster);
    hub->proxies = proxies_create(&hub->sessions, peers, id);
}

void hub_capture_main(Hub *hub) {
    for_each_world(hub, draft_capture);
}

void hub_offer_main(Hub *hub) {
    HostedWorld *hosted = worlds_find(hub->services.worlds, DEFAULT_WORLD);
    cluster_offer_main(hub->services.cluster, draft_finish(hosted, NULL));
    hosted_release(hosted);
}

void hub_flush(Hub *hub) {
    for_each_world(hub, world_store_flush);
    for_each_world(hub, hosted_update_status);
}

// Running.

static void upkeep(Hub *hub, uint64_t now_ns) {
    hub->next_upkeep_ns = now_ns + UPKEEP_NS;
    tokens_expire(hub->services.tokens, now_ns);
    if (hub->usage.frame_bytes > hub->options.limits.unsent_bytes && now_ns > STALLED_NS) {
        sessions_cut_stalled(&hub->sessions, now_ns - STALLED_NS);
    }
}

bool hub_run_turn(Hub *hub, uint64_t choice) {
    const Services *services = &hub->services;
    Scheduler *all[] = {services->scheduler, archive_reading(services->archive),
                        archive_writing(services->archive)};
    for (size_t tried = 0; tried < COUNT_OF(all); tried++) {
        if (scheduler_run_turn(all[((choice >> 32) + tried) % COUNT_OF(all)], choice)) return true;
    }
    return false;
}

uint64_t hub_work(Hub *hub) {
    const Services *services = &hub->services;
    uint64_t now_ns = platform_now_ns(services->platform);
    if (now_ns >= hub->next_upkeep_ns) upkeep(hub, now_ns);
    uint64_t due_ns = services->forwarder ? forwarder_work(services->forwarder) : NEVER;
    bool owners_changed = false;
    if (services->cluster) due_ns = cluster_work(services->cluster, &owners_changed);
    if (owners_changed) sessions_tell_owners(&hub->sessions);
    scheduler_run_loop(services->scheduler);
    if (services->publisher) publisher_work(services->publisher);
    if (hub->proxies) proxies_work(hub->proxies);
    due_ns = MIN(due_ns, hub->next_upkeep_ns);
    return due_ns - MIN(due_ns, now_ns);
}

void hub_receive_from_peer(Hub *hub, const void *bytes, size_t size) {
    PeerMessage message;
    if (!peer_message_open(&message, bytes, size)) return;
    if (hub->proxies) proxies_receive(hub->proxies, &message);
    if (hub->services.forwarder) forwarder_receive(hub->services.forwarder, &message);
    if (hub->services.cluster) cluster_receive(hub->services.cluster, &message);
}

// Stopping.

void hub_stop(Hub *hub) {
    hub->for_worlds.ticks_by_itself = false;
    for_each_world(hub, feed_flush);
    if (hub->services.publisher) publisher_flush(hub->services.publisher);
    if (hub->services.forwarder) forwarder_say_goodbye(hub->services.forwarder);
    if (hub->services.cluster) cluster_stop(hub->services.cluster);
}

static void run_all_turns(Hub *hub) {
    while (scheduler_run_loop(hub->services.scheduler) || hub_run_turn(hub, 0)) {
    }
}

void hub_drain(Hub *hub) {
    hub->for_worlds.ticks_by_itself = false;
    proxies_destroy(hub->proxies);
    hub->proxies = NULL;
    run_all_turns(hub);
    for_each_world(hub, world_past_flush);
    run_all_turns(hub);
}

static void close_world(HostedWorld *hosted) {
    if (hosted->world) hosted_close(hosted, DAEMON_STOPPING);
    if (hosted->lingering) hosted->lingering->destroy(hosted->lingering, DAEMON_STOPPING);
    actor_wake(&hosted->actor); // To clear its alarm.
}

void hub_destroy(Hub *hub) {
    Services *services = &hub->services;
    if (services->cluster) cluster_stop(services->cluster);
    hub_drain(hub);
    WorldList worlds = worlds_list_all(services->worlds);
    vector_each (hosted, &worlds) close_world(*hosted);
    world_list_free(&worlds);
    storage_destroy(services->storage);
    hub_drain(hub);

    assert(!hub->sessions.by_id.count && !hub->usage.frame_bytes && !hub->usage.view_bytes &&
           !hub->usage.transfer_bytes && !hub->usage.replay_bytes && !hub->usage.idle_replay_bytes);
    cluster_destroy(services->cluster);
    publisher_release(services->publisher);
    forwarder_destroy(services->forwarder);
    follower_destroy(services->follower);
    archive_destroy(services->archive);
    worlds_destroy(services->worlds);
    tokens_destroy(services->tokens);
    templates_destroy(hub->for_worlds.templates);
    join_limit_destroy(services->joins);
    transfers_destroy(services->transfers);
    scheduler_destroy(services->scheduler);
    method_table_destroy((MethodTable *)services->methods);
    map_free(&hub->sessions.by_id);
    map_free(&hub->sessions.by_key);
    free(hub);
    scratch_free();
}
