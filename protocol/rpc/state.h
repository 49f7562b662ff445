// What the hub, its worlds and its sessions hold.
#pragma once

#include "core/query/query.h"
#include "protocol/codec/query_builder.h"
#include "protocol/hub.h"

#define SECOND_NS UINT64_C(1000000000)

typedef struct Channel Channel;
typedef struct Stream Stream;
typedef struct Batch Batch;
typedef struct Persistence Persistence;
typedef struct Keeper Keeper;
typedef struct Player Player;
typedef struct Inbox Inbox;
typedef struct CursorKeys CursorKeys;
typedef struct HostedSystem HostedSystem;
typedef struct Restorer Restorer;
typedef struct Publisher Publisher;
typedef struct Proxies Proxies;
typedef struct Follower Follower;
typedef struct Forwarder Forwarder;

typedef enum Role { ROLE_NONE, ROLE_PLAYER, ROLE_READ, ROLE_WRITE, ROLE_ADMIN } Role;

enum { DIGEST_BYTES = 32 };

// What a token allows.
typedef struct Grant {
    unsigned char digest[DIGEST_BYTES];
    Role role;
    Names *worlds; // NULL for all.
    Visibility sees;
    Player *player;
} Grant;

extern const Grant FULL_GRANT;

// Counts of durations, for a Prometheus histogram.
enum { HISTOGRAM_BOUNDS = 10 };
typedef struct Histogram {
    uint64_t counts[HISTOGRAM_BOUNDS + 1];
    uint64_t total_ns;
} Histogram;

void histogram_add(Histogram *histogram, uint64_t duration_ns);

// A world as the hub hosts it.
typedef struct Hosted {
    Hub *hub;
    // Random, and new each time the world is made or opened: its stamps mean nothing without it.
    uint64_t epoch;
    char name[65];
    wd_world *world;
    double rate;
    double dt; // Zero while it follows the rate.
    // The next tick is due at schedule_start_ns + (scheduled_ticks + 1) / rate, so none drifts.
    uint64_t schedule_start_ns, scheduled_ticks;
    VECTOR(Stream *) streams;
    size_t lossless_count;
    Map channels; // By the hash of their key.
    Map listeners, full_inboxes;
    uint64_t next_event; // For the listeners.
    VECTOR(HostedSystem *) systems;
    uint64_t systems_version; // Moves when those from the wire change.
    Map ephemeral;
    size_t query_count;
    uint64_t last_tick_ns, sent_bytes;
    Histogram tick_times;
    Keeper *keeper;     // With storage.
    Restorer *restorer; // While it is read back, which on a replica is always.
} Hosted;

typedef struct Registered {
    uint64_t epoch; // Of its world.
    SavedQuery saved;
} Registered;

typedef struct Ephemeral {
    uint64_t epoch;
    wd_entity entity;
} Ephemeral;

// A reply that must not leave until its write is on disk, as a place in a buffer.
typedef struct Hold {
    uint64_t commit;
    size_t line;       // Where its message starts.
    size_t start, end; // Its `"result":…`, which becomes an error if the commit fails.
} Hold;

typedef VECTOR(Hold) Holds;

// `by` wraps around to move it back.
static inline void hold_shift(Hold *hold, size_t by) {
    hold->line += by;
    hold->start += by;
    hold->end += by;
}

// Something too large for one message, on its way in or out.
typedef struct Transfer {
    Buffer bytes;
    size_t offset;
    uint64_t next_part;
    uint64_t epoch; // Of its world; zero for a backup.
} Transfer;

struct Session {
    Hub *hub;
    uint64_t id;
    Link link;
    const Grant *grant; // NULL before login.

    Buffer output;
    Holds holds;
    size_t queued_bytes; // Of the send that did not go through at once; zero if there is room.
    uint64_t queued_at_ns;
    VECTOR(Stream *) sending; // Those with parts of a frame still to go.
    size_t sending_turn;
    bool behind; // One of its streams may have been passed over.
    bool listed; // In the hub's `busy`.
    Awaited awaited;

    Batch *batch;
    Buffer after_batch; // Notifications that make no sense before its reply.
    struct {
        bool active, with_systems;
        uint64_t epoch, ticks_left;
    } step;
    bool forwarding;   // A call of its is with the writer.
    Buffer waiting_id; // Of that call or the step, as JSON; empty for a notification.
    int64_t visits;    // Since it last let others have a turn.

    Map streams; // By id.
    VECTOR(Stream *) unstarted;
    Map queries; // By id.
    uint64_t last_stream_id, last_query_id;
    VECTOR(Ephemeral) ephemeral;
    Transfer download, upload;
};

struct Hub {
    HubHost host;
    HubLimits limits;
    double rate;
    VECTOR(Hosted *) worlds;
    VECTOR(Grant *) grants;
    Map players; // By part of their digests.
    uint64_t next_expiry_ns;
    CursorKeys *cursor_keys;
    Map methods;
    Map sessions; // By id.
    uint64_t last_session_id, last_inbox_serial;
    VECTOR(Session *) busy; // Those for hub_work to look at.
    VECTOR(Session *) stepping;
    VECTOR(Channel *) lingering; // Oldest first.
    uint64_t next_tick_ns, next_upkeep_ns;
    size_t frame_bytes, view_bytes, transfer_bytes;
    Persistence *persistence;
    Publisher *publisher; // These two on a writer with replicas...
    Proxies *proxies;
    Follower *follower; // ...and these on a replica.
    Forwarder *forwarder;

    // For the message in hand.
    JsonDocument document;
    Arena arena;
    Buffer result;
    VECTOR(Buffer) strips; // For encoding columns.

    uint64_t request_count, received_bytes, sent_bytes;
    uint64_t error_counts[WD_WORLD_LOCKED + 1];
};

static inline uint64_t hub_now_ns(const Hub *hub) {
    return hub->host.clock_ns(hub->host.self);
}

PRINTF_LIKE(2) void hub_warn(const Hub *hub, const char *format, ...);

// hosted.c

Hosted *hub_find_world(const Hub *hub, const char *name);
Hosted *hub_find_epoch(const Hub *hub, uint64_t epoch);

// `identity` is zero for a new world.
Hosted *hosted_create(Hub *hub, const char *name, uint64_t identity);
void hosted_destroy(Hosted *hosted);
void hosted_set_rate(Hosted *hosted, double rate);
double hosted_dt(const Hosted *hosted);

// The rows that one request or frame may visit. A player's are enough for a few passes.
int64_t hosted_visit_limit(const Hosted *hosted, bool for_player);

// Passes the boundary of a tick that the writer ran.
void hosted_follow_tick(Hosted *hosted);

// Runs a tick and sends its frames; false if a lossless stream holds it back.
bool hosted_tick(Hosted *hosted, bool with_systems);

// Runs one tick of each world that is due, and sets the hub's next_tick_ns.
void hub_run_due_ticks(Hub *hub, uint64_t now_ns);

// session.c

// For a step, or for the writer.
static inline bool session_is_waiting(const Session *session) {
    return session->step.active || session->forwarding;
}

// Has hub_work look at the session.
void session_list(Session *session);

// Sends what may go now.
void session_flush(Session *session);

// Call after adding to its output.
void session_wrote(Session *session);

// Whether it has had its share of work, and others should be served first.
bool session_should_yield(const Session *session);

// One turn of whatever the session has under way.
void session_work(Session *session);

// Whether a new frame may be made for it.
bool session_has_room(const Session *session);

void session_adopt(Session *session, Hosted *hosted, wd_entity ephemeral);
void registered_destroy(Hub *hub, Registered *registered);
void transfer_end(Hub *hub, Transfer *transfer);

// access/grant.c

void token_digest(const char *token, unsigned char digest[DIGEST_BYTES]);
bool token_is_players(const char *token);
void grants_free(Hub *hub);
const char *role_name(Role role);
bool grant_allows_world(const Grant *grant, const char *name);
bool grant_allows_component(const Grant *grant, const char *name);
