// What a session owns besides its streams. All of it is for the session's calls.
#pragma once

#include "protocol/codec/query_builder.h"
#include "protocol/session/session.h"

// Each of these two holds a reference to its world.

typedef struct RegisteredQuery {
    HostedWorld *hosted;
    uint64_t epoch;
    SavedQuery saved;
} RegisteredQuery;

typedef struct EphemeralEntities {
    HostedWorld *hosted;
    uint64_t epoch;
    Entities entities; // Some may have gone.
} EphemeralEntities;

// Something too large for one message, on its way in or out. Its bytes count in the daemon's usage.
typedef struct Transfer {
    Buffer bytes;
    size_t offset;
    uint64_t next_part;
    uint64_t epoch; // Of its world; zero for a backup.
} Transfer;

// A copy of the store that the host is making.
struct Backup {
    Buffer copy;    // These two are the host's to fill in, until it calls backup_finish.
    wd_error error; // WD_OK unless it failed.
    atomic_bool is_finished;
    Session *session;
    Waiter *waiter;
};

// On any thread.
void backup_finish(Backup *backup);

// All zeros is nothing.
typedef struct Owned {
    Map queries; // By id.
    uint64_t last_query_id;
    VECTOR(EphemeralEntities) ephemeral;
    Transfer download, upload;
    Backup *backup;
    VECTOR(Confirmation *) writes; // Those of its writes that may not be on disk yet.
} Owned;

// These two in that world's turn. The first takes over the query, and returns its id.
uint64_t owned_add_query(Owned *owned, HostedWorld *hosted, SavedQuery saved);
void owned_add_ephemeral(Owned *owned, HostedWorld *hosted, wd_entity entity);

void owned_note_write(Owned *owned, Confirmation *stored);

// `entry` is one of `queries`.
void owned_remove_query(Owned *owned, MapEntry *entry);
void transfer_end(Transfer *transfer, Usage *usage);

// For a session that has ended. Has each world destroy the streams and despawn the entities that it
// has there.
void owned_leave_worlds(Owned *owned, Session *session, Outbox *outbox);
void owned_free(Owned *owned, Usage *usage);
