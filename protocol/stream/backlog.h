// A backlog holds the latest events that some streams hear: those of certain names, and for a
// player those meant for it. It counts what it has heard, and a cursor holds that count. So a
// stream knows which events are new to it, and exactly how many it has lost.
//
// All of this belongs to the world's turn.
#pragma once

#include "core/base/names.h"
#include "protocol/world/hosted.h"

// A world's backlogs. Start with only `hosted` set.
typedef struct Backlogs {
    const HostedWorld *hosted;
    Map listeners; // From the hash of a name and an audience, to each backlog that hears that.
    Map overfull;  // Those to trim.
    uint64_t next_event; // In the world's log.
    uint64_t last_serial;
} Backlogs;

typedef struct EventBacklog {
    Backlogs *all;
    size_t references;
    uint64_t serial; // Unique in its world. Another backlog's counts mean nothing here.
    Names names;
    wd_entity player;            // Zero for a trusted client.
    VECTOR(const char *) events; // As JSON, in shared blocks.
    size_t bytes;
    uint64_t heard;
    uint64_t next_event; // In the world's log.
} EventBacklog;

// `names` is not empty.
EventBacklog *backlog_acquire(Backlogs *all, const Names *names, wd_entity player);
void backlog_release(EventBacklog *backlog);

// Hands the world's new events to those that hear them. Not during a transaction.
void backlogs_deliver(Backlogs *all);
// Some events never reached this replica, and nobody knows which. Each backlog counts one as lost,
// and drops those that it holds.
void backlogs_lose(Backlogs *all);
// Cuts each back to its bound. Call once a boundary's frames are made, so that a listener that
// keeps up loses nothing, however much one tick brings.
void backlogs_trim(Backlogs *all);
// Once every backlog is released.
void backlogs_free(Backlogs *all);
