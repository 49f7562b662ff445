// What a session owns besides its streams. All of it is for the session's calls.
#pragma once

#include "protocol/codec/query_builder.h"
#include "protocol/session/session.h"

// Each of these two holds a reference to its world.

typedef struct RegisteredQuery {
    HostedWorld *hosted;
    uint64_t epoch;
    SavedQuery saved;
    Account *account;
    size_t bytes;            // As counted there.
    uint64_t rights_version; // That it was compiled with.
} RegisteredQuery;

typedef struct EphemeralEntities {
    HostedWorld *hosted;
    uint64_t epoch;
    Entities entities; // Some may have gone.
} EphemeralEntities;

// All zeros is nothing.
typedef struct Owned {
    Map queries; // By id.
    uint64_t last_query_id;
    uint64_t rights_version; // Moves when a renewed token has other rights.
    VECTOR(EphemeralEntities) ephemeral;
    bool has_had_lossless; // A stream.
    Transfer download, upload;
    VECTOR(Confirmation *) writes; // Those of its writes that may not be on disk yet.
} Owned;

// These two in that world's turn. The first takes over the query, and returns its id.
uint64_t owned_add_query(Owned *owned, RegisteredQuery query);
void owned_add_ephemeral(Owned *owned, HostedWorld *hosted, wd_entity entity, Outbox *outbox);

void owned_note_write(Owned *owned, Confirmation *stored);

// `entry` is one of `queries`.
void owned_remove_query(Owned *owned, MapEntry *entry);
void owned_remove_queries(Owned *owned);

// For a session that has ended. Has each world destroy the streams and despawn the entities that it
// has there.
void owned_leave_worlds(Owned *owned, Session *session, Outbox *outbox);
void owned_free(Owned *owned, Transfers *transfers);
