// A whole cluster on one thread: a rig for each node, a model of their log, and the network between
// them. A seed picks the order of turns, and what is late or lost.
#pragma once

#include "tests/support/model_log.h"
#include "tests/support/rig.h"

enum { MAX_NODES = 4 };

typedef struct ClusterRig ClusterRig;

typedef struct RigNode {
    Rig *rig; // It has no hub while the node is down.
    ClusterRig *cluster;
    uint64_t id; // Of this run; zero once that sends nothing more.
    bool is_paused, is_cut_off;
    bool is_busy;      // Its loop goes on, but no actor gets a turn.
    uint64_t ahead_ns; // Of its clock.
    uint64_t work_ns;  // When its loop is due, by that clock.
} RigNode;

typedef enum PacketKind { PACKET_REQUEST, PACKET_ANSWER, PACKET_PEER } PacketKind;

typedef struct Packet {
    PacketKind kind;
    size_t from, to; // Places in `nodes`, or MAX_NODES for the log.
    uint64_t run;    // The id of the node that it is for, or whose request it is.
    uint64_t due_ns;
    LogAnswer answer;   // A request has only the ticket.
    LogRequest request; // Without its bytes.
    Buffer bytes;
} Packet;

struct ClusterRig {
    RigNode nodes[MAX_NODES];
    ModelLog log;
    uint64_t seed, now_ns;
    size_t most_bytes;    // Of a message in the log.
    size_t trouble;       // Of 1,000 packets, about so many are lost, and so many late.
    bool is_log_down;     // Peer messages still pass.
    uint64_t step_ns;     // Time moves on by at most this, so worlds' alarms may be so late.
    size_t appends_to_go; // Unless it is zero, the writer of the last of these is paused.
    char trap_world[WORLD_NAME_SIZE]; // Only this one's appends count there, and all entries.
    RigNode *trapped;                 // That writer.
    void (*tamper)(Packet *packet);   // Before a node gets it; may be NULL.
    VECTOR(Packet) packets;
    uint64_t last_due_ns[MAX_NODES + 1][MAX_NODES + 1]; // Which keeps each way in order.
};

// No node runs yet.
ClusterRig *cluster_rig_create(const Limits *limits, const ScriptEngine *engine, uint64_t seed);
// Disconnect the peers first.
void cluster_rig_destroy(ClusterRig *cluster);
// For every node, while none runs.
void cluster_rig_add_template(ClusterRig *cluster, const char *name, const char *source);

// Its name is "n" and its place.
void node_start(RigNode *node);
// From here on it sends nothing. Disconnect its peers, and then call rig_crash.
void node_silence(RigNode *node);

// Lets that much time pass, or less if it traps a node.
void cluster_rig_run(ClusterRig *cluster, uint64_t ms);
