// What a cluster stores. Any change here needs a new version, and must go on reading the old.
//
// Each message is a LogHead, a PartHead (protocol/replication/parts.h) and its share of the bytes.
// The bytes of an entry are an OwnerEntry. Those of a snapshot or a difference are a changeset, as
// protocol/store/recorder.h writes it for the store; or nothing, for a world that is in memory.
//
// A world is its last whole snapshot and the whole differences after it, and belongs to the node
// that its one entry names. Every message is appended on the condition that the world's last is the
// one that the writer knows. So once an entry names a new owner, the old one can add nothing.
#pragma once

#include "protocol/replication/parts.h"

enum { CLUSTER_FORMAT = 1 };

typedef enum LogKind { LOG_ENTRY, LOG_SNAPSHOT, LOG_DIFFERENCE, LOG_DROP } LogKind;

// A *term* is one node's time as a world's owner, and is the sequence of the entry that began it.
typedef struct LogHead {
    uint32_t format, kind;
    uint64_t term; // Zero in that entry itself.
} LogHead;

typedef enum EntryState {
    ENTRY_NONE, // Never stored.
    // The name is taken, and the world exists if its maker's commit follows: see births.c.
    ENTRY_TENTATIVE,
    ENTRY_LIVE,
    ENTRY_DROPPED,
} EntryState;

// Digests of what a node must have to run a world.
typedef struct WorldCode {
    // For "main", with the files of --script; or only their names, if it did not open with them.
    uint64_t modules;
    uint64_t template; // Of its name and source; zero for none.
} WorldCode;

typedef struct OwnerEntry {
    char world[72], maker[72]; // So long that the struct has no padding.
    uint64_t state;
    uint64_t identity;
    uint64_t owner;   // The id of a node's run, or zero for none.
    uint64_t born;    // The sequence of the world's first entry; zero in that one.
    uint64_t log_end; // The sequence of the last part of a record before this entry.
    uint64_t maker_term;
    WorldCode code;
} OwnerEntry;
