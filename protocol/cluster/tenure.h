// What tenure.c and tenure_write.c share.
#pragma once

#include "protocol/cluster/internal.h"

typedef enum Phase {
    READING,
    SYNCING,  // So that it knows of every world that an earlier owner began to make...
    DECIDING, // ...and then has those exist or not, while the last record still tells which.
    OPENING,  // Until its first commit is stored.
    OPEN,
    GIVING_NOTICE,
    LEAVING,
    LEFT, // It has its last commit, if any. Then it names the next owner.
    DROPPING,
} Phase;

struct Tenure {
    WorldLog log;
    Cluster *cluster;
    Entry *entry;
    uint64_t identity, term;
    Phase phase;
    bool is_unsettled;
    bool is_writing;
    bool is_recorded; // Its first commit's record is stored, and only the births are left.
    bool has_world;   // It has had move_in called, and not move_out.
    bool has_left;    // These two are told from the world's turn, and acted on by the loop.
    char *problem;
    bool has_failed; // To open.
    bool is_foreign; // It was adopted, and asks for other code than this node's.
    bool is_loaded;  // Only then are the next two known.
    bool in_memory;
    char template[WORLD_NAME_SIZE];
    Confirmation *synced;
    uint64_t leave_ns;
    Commits commits;        // The first is being written.
    VECTOR(Birth *) births; // Of its companions.
    size_t births_left;     // In their present step.
};

static inline Tenure *tenure_of(WorldLog *log) {
    return CONTAINER_OF(log, Tenure, log);
}

// tenure.c

// NULL unless this node has that term.
Tenure *tenure_find(const Cluster *cluster, const char *world, uint64_t term);
// Has the loop look at it again.
void tenure_unsettle(Tenure *self);
void tenure_end(Tenure *self);
// Ends it after an entry of its own, or anybody else's message.
void tenure_finish(WorldLog *log, bool is_ours);

// tenure_write.c

// Unless it is writing already, appends what is next: new code, a commit, or the next owner.
void tenure_write_next(Tenure *self);
void tenure_write_tombstone(WorldLog *log, bool is_ours);
// For one that ends. Only a drop is confirmed then.
void tenure_give_up_commits(Tenure *self);
// What the world runs, which changes when a file is reloaded.
WorldCode tenure_code(const Tenure *self);
// The world counts at that node from here on, so that no more set out than there is room for.
Node *tenure_pick_successor(Tenure *self);
