// The protocol as its host sees it: a hub of worlds, and a session for each client.
//
// Bytes go in and bytes come out. Sockets, threads, the clock and the disk belong to the host, so a
// test can be one too, and drive a whole daemon from a seed. The host calls these functions on one
// thread, its *loop*, and lends others to the scheduler as workers.
#pragma once

#include "protocol/session/session.h"
#include "protocol/world/systems.h"

typedef struct Hub Hub;

typedef struct HubOptions {
    Platform platform;
    MethodHost host;
    const ScriptEngine *engine; // May be NULL.
    Limits limits;
    double rate, retain; // Of worlds that are not given them.
} HubOptions;

// There are no worlds yet.
Hub *hub_create(const HubOptions *options);
// Once its sessions are closed, and no worker runs.
void hub_destroy(Hub *hub);

const Services *hub_services(const Hub *hub);
Sessions *hub_sessions(Hub *hub);

// Before any worker runs, in this order.

// Stores every world from here on.
void hub_use_storage(Hub *hub, void (*on_commit)(void *self), void *self);
// Once the archive has their files: lets go what is too old.
void hub_resume_pasts(Hub *hub);
// Sends the messages that worlds had stored again, and drops those that were being dropped.
void hub_resume_messages(Hub *hub);
// Makes the world "main" unless there is one, or one is still being dropped. True if it did.
bool hub_ensure_main(Hub *hub);
// Loads a world file, in UTF-8, into "main". On failure, appends the reason to `problem`.
bool hub_load(Hub *hub, Buffer *file, Buffer *problem);
// Once the worlds have their systems: opens the worlds that those have made, and see
// players_resume.
void hub_resume_players(Hub *hub);
// `id` is random, and is this run's address for peer messages. A replica has no worlds of its own.
void hub_become_writer(Hub *hub, ReplicationTransport transport, uint64_t id, size_t history_bytes);
void hub_become_replica(Hub *hub, ReplicationTransport transport, uint64_t id);
// A node calls this in place of all of the above but hub_ensure_main and hub_load. Its "main" is
// then a draft (protocol/match/draft.h).
void hub_become_node(Hub *hub, ReplicationTransport peers, LogTransport log, uint64_t id,
                     const char *name);
// Keeps that draft as it is, before its scripts are tried.
void hub_capture_main(Hub *hub);
// Closes the draft, and has it stored if the cluster has no "main".
void hub_offer_main(Hub *hub);

// While no worker runs: has each world cut a commit of all that it has not stored, unless one of
// its commits is still on its way. Also brings their statuses up to date.
void hub_flush(Hub *hub);

// Without workers: as scheduler_run_turn, for the worlds' scheduler and the archive's two.
bool hub_run_turn(Hub *hub, uint64_t choice);

// Does what is due on the loop, and returns the nanoseconds until it must be called again. Call it
// also when the loop is woken, and after handing the hub anything.
uint64_t hub_work(Hub *hub);
void hub_receive_from_peer(Hub *hub, const void *message, size_t size);

// Once the workers have ended. No world ticks again, and the transport gets what is left to say.
void hub_stop(Hub *hub);
// Then, once the sessions are closed: serves what they had sent and writes the pasts, on this
// thread.
void hub_drain(Hub *hub);

// metrics.c. Appends Prometheus metrics, of the worlds that the policy allows. It waits for none.
void write_metrics(const Services *services, const Policy *policy, Buffer *out);
// Over all worlds, and likewise.
size_t count_failed_systems(const Services *services);
