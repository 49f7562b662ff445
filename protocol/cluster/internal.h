// What the files of a cluster share.
//
// One mutex guards all of it. The functions of cluster.h and the hooks take it, and those here are
// called with it held, except where that is said. Lock it before any other.
#pragma once

#include "protocol/cluster/cluster.h"
#include "protocol/cluster/world_log.h"

#define SILENT_NS (SECOND_NS * 5 / 2) // After which a node is taken for dead.
#define NO_CONTACT_NS (2 * SECOND_NS) // After which JetStream is taken to be out of reach.
#define WAIT_FOR_WORLD_NS (5 * SECOND_NS)

typedef struct Birth Birth;
typedef struct Claim Claim;
typedef struct Copy Copy;
typedef struct Courier Courier;
typedef struct Link Link;
typedef struct Tenure Tenure;

typedef enum NodeState { NODE_STARTING, NODE_READY, NODE_DRAINING, NODE_GONE } NodeState;

// What a node says of itself. It has no padding.
typedef struct NodeReport {
    char name[72];
    uint64_t state;
    uint64_t modules;             // WorldCode.modules, as this node has it for an ordinary world...
    uint64_t main_modules;        // ...for "main"...
    uint64_t failed_main_modules; // ...and for a "main" that did not open.
    uint64_t most_worlds, connections, copies, takeovers;
    double load, lag_ms;
} NodeReport;

typedef struct Node {
    uint64_t id;
    NodeReport report; // All zeros for one that only the directory has told of.
    VECTOR(uint64_t) templates;
    uint64_t heard_ns;
    uint64_t silent_ns; // When it was taken for dead; zero unless it is.
    size_t world_count; // With those that are being made for it.
    Link *link;         // NULL until this node calls it.
} Node;

// A name that is taken for a world which the log does not have yet.
typedef struct Reservation {
    uint64_t identity;  // Zero for none.
    uint64_t node;      // That is to own it.
    uint64_t until_ns;  // NEVER if this node makes it.
    uint64_t from;      // The node that does.
    WorldAddress maker; // If a script has made it: the name and the term of that one's world.
    WorldCode code;
} Reservation;

typedef enum Hint { HINT_NONE, HINT_MOVING, HINT_CLOSING, HINT_RESERVED, HINT_UNRESERVED } Hint;

// The directory's entry: all that this node knows of one world's name. The log's entry is `stored`.
typedef struct Entry {
    char name[WORLD_NAME_SIZE];
    OwnerEntry stored; // The latest that it has heard of...
    uint64_t sequence, term;
    uint64_t changed_ns; // ...and when, or when it got its hint.
    Hint hint;           // What the owner is doing that the log does not show yet.
    Reservation reservation;
    Node *counted_at;
    uint64_t seen_reading; // See watch.c.
    uint64_t told_ns;      // When it got `stored`; zero once the watch has read that.
    bool is_unsettled;
    uint64_t settled_owner, settled_term;
    uint64_t spent_term; // The last in which this node has had it.
    uint64_t retry_ns;   // Until when this node leaves it alone, since it could not open it.
    bool is_adopted;     // This node is to take it, whatever code it asks for.
    size_t birth_count;
    Tenure *tenure;
    Claim *claim;
    Copy *copy;
} Entry;

typedef VECTOR(Entry *) Entries;

typedef struct Watch {
    LogCall call;
    uint64_t cursor, target; // Sequences: it has every entry up to the first.
    uint64_t synced_cursor;  // At the end of the last round. Up to there, none is missing.
    uint64_t reading;        // Counts the times that it has read all of them.
    bool is_rereading;
    bool is_in_doubt; // The directory has an entry that a round should have read, and did not.
    uint64_t due_ns, synced_ns, contact_ns, reread_ns;
    Confirmation *round, *next_round; // Each is NULL unless someone waits for it.
} Watch;

// The records that a dropped world may still have.
typedef struct Leftover {
    LogRequest purge;
    uint64_t due_ns;
} Leftover;

typedef struct Sweep {
    LogCall call; // For the first of those.
    VECTOR(Leftover) leftovers;
} Sweep;

struct Cluster {
    // Constant.
    ClusterSetup setup;
    const Platform *platform;
    ClusterHooks hooks;
    uint64_t seed; // For hashing names.
    Node *self;
    Courier *courier;

    Mutex mutex;
    atomic_bool is_starting, is_connected; // These two may be read without it.
    uint64_t connected_ns;                 // Since when.
    bool has_failed;                       // The store has been told so.
    bool is_stopped;
    Requests requests;
    Watch watch;
    Sweep sweep;

    Map entries;       // By the hashes of their names.
    Entries unsettled; // They have changed, and their tenures, claims and copies do not know.
    Entries tentative;
    Confirmation *change; // NULL unless someone waits for one.
    uint64_t change_ns, scan_ns;

    VECTOR(Node *) nodes;
    uint64_t heartbeat_ns, measured_ns, busy_ns;
    Names template_names; // In the order of its own node's digests.
    uint64_t templates_version;
    bool is_leaving;
    uint64_t adopts_until_ns;
    Commit *main;

    VECTOR(Tenure *) tenures;
    VECTOR(Tenure *) unsettled_tenures; // Those that wait for something other than the log.
    VECTOR(Birth *) births;             // That have no maker.
    size_t claim_count;
    VECTOR(Copy *) copies;
    uint64_t last_ticket, follow_ns, copies_upkeep_ns;
    bool owners_changed;
};

static inline uint64_t cluster_now_ns(const Cluster *cluster) {
    return platform_now_ns(cluster->platform);
}

static inline void cluster_post(const Cluster *cluster, uint64_t to, Buffer message) {
    cluster->setup.peers.post(cluster->setup.peers.self, to, message);
}

static inline bool entry_is_live(const Entry *entry) {
    return entry->stored.state == ENTRY_LIVE;
}

// cluster.c

// Why JetStream takes no writes from this node.
void cluster_describe_trouble(const Cluster *cluster, char *text, size_t size);

// directory.c

// NULL if it has none.
Entry *directory_find(const Cluster *cluster, const char *world);
Entry *directory_ensure(Cluster *cluster, const char *world);
// Takes in an entry from the log, unless it has a later one.
Entry *directory_merge(Cluster *cluster, const LogMessage *message);
// The same for a message that this node has written or come upon, if it is an entry, and tells the
// other nodes.
void directory_publish(Cluster *cluster, const LogMessage *message);
// For one that the log no longer has.
void directory_forget(Cluster *cluster, Entry *entry);
// Has it count as one of that node's worlds, which may be NULL, until it next changes.
void directory_count_at(Entry *entry, Node *node);
void directory_unsettle(Cluster *cluster, Entry *entry);
void directory_give_hint(Cluster *cluster, Entry *entry, Hint hint);
void directory_receive(Cluster *cluster, PeerMessage *message);
// Whether a world of this identity has its name, or is about to.
bool directory_has(const Cluster *cluster, const Entry *entry, uint64_t identity);
WorldPlace directory_place(const Cluster *cluster, const Entry *entry);
wd_status directory_reserve(Cluster *cluster, const char *world, uint64_t identity,
                            const char *template, Failure *failure);
void directory_unreserve(Cluster *cluster, const char *world, uint64_t identity);
// Wakes those who wait for a change.
void directory_note_change(Cluster *cluster);
uint64_t directory_work(Cluster *cluster, uint64_t now_ns);
void directory_free(Cluster *cluster);

// watch.c

void watch_init(Cluster *cluster);
// As cluster_sync. It fails if JetStream is out of reach.
Confirmation *watch_sync(Cluster *cluster);
// News may come so late that its world's tombstone has gone. Then this has all entries read again.
void watch_check(Cluster *cluster, const Entry *entry);
uint64_t watch_work(Cluster *cluster, uint64_t now_ns);
void watch_stop(Cluster *cluster);

// sweep.c

// For a tombstone with that sequence.
void sweep_add(Cluster *cluster, const char world[WORLD_NAME_SIZE], uint64_t sequence);
uint64_t sweep_work(Cluster *cluster, uint64_t now_ns);
void sweep_stop(Cluster *cluster);

// nodes.c

// NULL if it knows of none.
Node *nodes_find(const Cluster *cluster, uint64_t id);
Node *nodes_ensure(Cluster *cluster, uint64_t id);
static inline bool node_is_alive(const Node *node) {
    return node && !node->silent_ns;
}
// A node that has just claimed a world is given its time again, even if it is never heard.
void nodes_note_claim(Cluster *cluster, uint64_t id);
// Sends a copy to each of the others that is alive, and frees it.
void nodes_tell(Cluster *cluster, Buffer message);
void nodes_set_state(Cluster *cluster, NodeState state);
// Call it before commits are taken, which a reloaded template may have made.
void nodes_follow_templates(Cluster *cluster);
// What this node would run a world with. False if it lacks the template.
bool nodes_own_code(const Cluster *cluster, const char *world, const char *template,
                    WorldCode *code);
// Whether it has started and has this world's code.
bool node_can_run(const Node *node, const char *world, WorldCode code);
// Whether it also takes worlds.
bool node_can_take(const Node *node, const char *world, WorldCode code);
// For a world that is new or is handed over; NULL if none can take it.
Node *nodes_pick(const Cluster *cluster, const char *world, WorldCode code);
void nodes_receive(Cluster *cluster, PeerMessage *message);
uint64_t nodes_work(Cluster *cluster, uint64_t now_ns);
void nodes_free(Cluster *cluster);

// claims.c

// Whether no node that is alive runs it.
bool entry_is_unowned(const Cluster *cluster, const Entry *entry);
// Starts or ends this node's claim to it. True if it must be looked at again soon.
bool claims_consider(Cluster *cluster, Entry *entry, uint64_t now_ns);
// For a tentative one: has it exist, or not.
void claims_decide(Cluster *cluster, Entry *entry, bool exists);
void claims_cancel(Cluster *cluster, Entry *entry);

// births.c

// For a COMMIT_CREATE.
uint64_t identity_made_by(const Commit *commit);
// Stores the world of a COMMIT_CREATE, which stays its maker's, as a tentative one.
typedef void (*BirthStep)(void *maker, bool is_done);
Birth *birth_begin(Cluster *cluster, Commit *commit, const Entry *maker_entry, BirthStep on_step,
                   void *maker);
// Once that is done, and the maker's commit is stored: gives it to its owner, as another step.
void birth_finish(Birth *birth);
void birth_destroy(Birth *birth);
// All of that for one that has no maker. It takes the commit over.
void births_add(Cluster *cluster, Commit *commit);
// Gives up a commit, with the worlds that it would have made.
void births_abandon(Cluster *cluster, Commit *commit);
void births_list_commits(const Cluster *cluster, Commits *commits);
void births_stop(Cluster *cluster);

// tenure.c and tenure_write.c

// Begins or ends this node's tenure, as the entry says.
void tenure_settle(Cluster *cluster, Entry *entry);
// Takes it over.
void tenure_add_commit(Cluster *cluster, Commit *commit);
// Whether its world has been opened, and is still served.
bool tenure_is_open(const Tenure *tenure);
// Has each look at whether it should leave, and at its code.
void tenures_reconsider(Cluster *cluster);
// Whether any is beginning or ending, or should end.
bool tenures_are_moving(const Cluster *cluster);
void tenures_list_commits(const Cluster *cluster, Commits *commits);
uint64_t tenures_work(Cluster *cluster, uint64_t now_ns);
void tenures_stop(Cluster *cluster);
// From moves.c. `problem` is NULL if the world has opened.
void tenure_note_opened(Cluster *cluster, const char *world, uint64_t term, const WorldSetup *setup,
                        const char *problem);
void tenure_note_left(Cluster *cluster, const char *world, uint64_t term);

// moves.c. Each queues its work with the world, and tells the tenure when that is done.

// Takes the changesets over.
void move_in(Cluster *cluster, const Entry *entry, Changesets *changesets);
// With `saves`, the world first cuts a last commit.
void move_out(Cluster *cluster, const char *world, uint64_t identity, uint64_t term, bool saves);

// copies.c

// For a world that this node has owned, and has kept as a copy.
void copies_adopt(Cluster *cluster, HostedWorld *hosted);
// For one that it has opened as its own.
void copies_remove(Cluster *cluster, Entry *entry);
// Follows a change of the entry.
void copies_settle(Cluster *cluster, Entry *entry);
void copies_receive(Cluster *cluster, PeerMessage *message);
uint64_t copies_work(Cluster *cluster, uint64_t now_ns);
void copies_stop(Cluster *cluster);
// False, and does nothing, while its feed is still being applied.
bool link_destroy(Link *link);

// courier.c

Courier *courier_create(Cluster *cluster);
Confirmation *courier_post(Courier *courier, const HostedWorld *sender, const LedgerEntry *message,
                           Confirmation *stored);
void courier_receive(Courier *courier, PeerMessage *message);
void courier_stop(Courier *courier);
void courier_destroy(Courier *courier);
