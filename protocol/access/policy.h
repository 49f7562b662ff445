// A policy is all that a caller may do and see. Every question of rights is put to it, so nothing
// else needs to know what a player is. It never changes once it is in use, and threads share it.
#pragma once

#include <math.h>

#include "protocol/access/limits.h"
#include "protocol/codec/decoder.h"

// The feed's format has these numbers.
typedef enum Role { ROLE_NONE, ROLE_PLAYER, ROLE_READ, ROLE_WRITE, ROLE_ADMIN } Role;

// It owns its lists. A list that is NULL allows everything. A new right must also be compared in
// tokens.c, written in token_format.c, and forwarded in protocol/replication/forwarder.c.
typedef struct Policy {
    Role role;
    Names *worlds;
    Visibility sees;
    wd_entity entity;     // A player's own, the only one that it may write. Zero for others.
    Names *writes;        // A player's components, whether it sees them or not.
    Names *emits, *hears; // Events.
    Names *calls;         // Procedures.
    double past_seconds;  // How far back it may look, unless it is an admin.
} Policy;

extern const Policy FULL_POLICY;     // Of an admin, and of scripts.
extern const Policy STRANGER_POLICY; // Before a login.

// One with empty lists, for this world alone.
Policy policy_of_player(const char *world, wd_entity entity);
void policy_free(Policy *policy);
const char *role_name(Role role);

static inline bool policy_allows_world(const Policy *policy, const char *name) {
    return !policy->worlds || names_contain(policy->worlds, name);
}

static inline bool policy_allows_call(const Policy *policy, const char *procedure) {
    return !policy->calls || names_contain(policy->calls, procedure);
}

// In the world's time. Zero if it may not see the past at all.
static inline double policy_past_seconds(const Policy *policy) {
    return policy->role == ROLE_ADMIN ? INFINITY : policy->past_seconds;
}

// Neither a player nor a stranger.
static inline bool policy_is_trusted(const Policy *policy) {
    return policy->role > ROLE_PLAYER;
}

// Whether no component is hidden from it.
static inline bool policy_sees_all(const Policy *policy) {
    return !policy->sees.components;
}

// Each of these fails unless the policy allows it. `at` is the node to blame.

// For a method that needs the role `least`.
wd_status policy_check_method(const Policy *policy, Failure *failure, const Json *at,
                              const char *method, Role least, bool open_to_players);
wd_status policy_check_world(const Policy *policy, Failure *failure, const Json *at,
                             const char *name);
wd_status policy_check_emit(const Policy *policy, Failure *failure, const Json *name);
wd_status policy_check_hear(const Policy *policy, Failure *failure, const Json *at,
                            const Names *names);

wd_status policy_check_past(const Policy *policy, Failure *failure, const Json *at);
wd_status policy_check_call(const Policy *policy, Failure *failure, const Json *name);
// These two are for what touches every component, or also every world. `what` names that.
wd_status policy_check_all_components(const Policy *policy, Failure *failure, const Json *at,
                                      const char *what);
wd_status policy_check_everything(const Policy *policy, Failure *failure, const char *what);
// For acting as the player `from`, which may be NULL.
wd_status policy_check_from(const Policy *policy, Failure *failure, const Json *from);

// The params of an entity.set. All but the first two may be NULL.
typedef struct EntityWrite {
    const Json *entity, *components, *create, *ttl;
} EntityWrite;

wd_status policy_check_write(const Policy *policy, Decoder *decoder, const EntityWrite *write);

// The daemon's limits as they apply to one caller.
typedef struct Quota {
    size_t message_bytes, reply_bytes;
    size_t unsent_reply_bytes; // Beyond this a connection is not served until it has read them.
    size_t join_bytes;         // Of the joins in one frame.
    size_t row_bytes;          // Of one row of a frame, which cannot be sent in parts.
    size_t queries;            // Of a connection.
    size_t once_bytes;         // Of its keys and their results, in one world.
    // Its share, which its account is held to: work, and this much in frames and again in views.
    size_t visits_a_second, memory_bytes;
    // Its requests take turns with others' but are not charged, and one frame or view may be as
    // large as its world needs.
    bool is_trusted;
    // Its rows come in the order of ids. The order of tables would tell which entities share
    // components that it may not see.
    bool rows_by_id;
} Quota;

Quota policy_quota(const Policy *policy, const Limits *limits);
// For one request or frame.
Budget policy_budget(const Policy *policy, const Limits *limits, const wd_world *world);
// Holds a decoder to what the policy sees, and gives it that budget.
void policy_restrict(const Policy *policy, const Limits *limits, Decoder *decoder);
// The same for a world of the past. A policy's sight belongs to the live world's turn, so this sets
// `*sees` to what the policy sees with a sight of its own, for the caller to release.
void policy_restrict_apart(const Policy *policy, const Limits *limits, Decoder *decoder,
                           Visibility *sees);
