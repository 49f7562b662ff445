#include "protocol/access/policy.h"

static Names nothing;

const Policy FULL_POLICY = {.role = ROLE_ADMIN};
const Policy STRANGER_POLICY = {.role = ROLE_NONE, .worlds = &nothing, .sees.components = &nothing};

static bool is_player(const Policy *policy) {
    return policy->role == ROLE_PLAYER;
}

Policy policy_of_player(const char *world, wd_entity entity) {
    Policy policy = {.role = ROLE_PLAYER,
                     .worlds = names_copy(&nothing),
                     .sees.components = names_copy(&nothing),
                     .entity = entity,
                     .writes = names_copy(&nothing),
                     .emits = names_copy(&nothing),
                     .hears = names_copy(&nothing),
                     .calls = names_copy(&nothing)};
    names_add(policy.worlds, world);
    return policy;
}

void policy_free(Policy *policy) {
    visibility_free(&policy->sees);
    names_destroy(policy->worlds);
    names_destroy(policy->writes);
    names_destroy(policy->emits);
    names_destroy(policy->hears);
    names_destroy(policy->calls);
}

const char *role_name(Role role) {
    static const char *const names[] = {"none", "player", "read", "write", "admin"};
    return names[role];
}

wd_status policy_check_method(const Policy *policy, Failure *failure, const Json *at,
                              const char *method, Role least, bool open_to_players) {
    if (is_player(policy) ? open_to_players : policy->role >= least) return WD_OK;
    if (policy->role == ROLE_NONE) {
        return fail(failure, NULL, WD_UNAUTHORIZED,
                    "this daemon needs a token: send auth.login, or an Authorization header");
    }
    if (is_player(policy)) return fail(failure, at, WD_FORBIDDEN, "%s is not for players", method);
    return fail(failure, at, WD_FORBIDDEN, "%s needs the role \"%s\"; this token has \"%s\"",
                method, role_name(least), role_name(policy->role));
}

wd_status policy_check_world(const Policy *policy, Failure *failure, const Json *at,
                             const char *name) {
    if (policy_allows_world(policy, name)) return WD_OK;
    return fail(failure, at, WD_FORBIDDEN, "this token is not for the world \"%.80s\"", name);
}

wd_status policy_check_emit(const Policy *policy, Failure *failure, const Json *name) {
    if (!policy->emits || names_contain(policy->emits, name->text)) return WD_OK;
    return fail(failure, name, WD_FORBIDDEN, "this player may not emit \"%s\"", name->text);
}

wd_status policy_check_hear(const Policy *policy, Failure *failure, const Json *at,
                            const Names *names) {
    vector_each (name, names) {
        if (!policy->hears || names_contain(policy->hears, *name)) continue;
        return fail(failure, at, WD_FORBIDDEN, "this player may not hear \"%s\"", *name);
    }
    return WD_OK;
}

wd_status policy_check_past(const Policy *policy, Failure *failure, const Json *at) {
    if (policy_past_seconds(policy) > 0) return WD_OK;
    return fail(failure, at, WD_FORBIDDEN, "the past holds what was deleted, so it needs %s",
                is_player(policy) ? "a player's token with \"past\""
                                  : "an admin, or a token with \"past\": true");
}

wd_status policy_check_call(const Policy *policy, Failure *failure, const Json *name) {
    if (policy_allows_call(policy, name->text)) return WD_OK;
    return fail(failure, name, WD_FORBIDDEN, "this player may not call \"%.80s\"", name->text);
}

wd_status policy_check_all_components(const Policy *policy, Failure *failure, const Json *at,
                                      const char *what) {
    if (policy_sees_all(policy)) return WD_OK;
    return fail(failure, at, WD_FORBIDDEN,
                "%s needs every component, and this token is for some components only", what);
}

wd_status policy_check_everything(const Policy *policy, Failure *failure, const char *what) {
    if (!policy->worlds) return policy_check_all_components(policy, failure, NULL, what);
    return fail(failure, NULL, WD_FORBIDDEN,
                "%s needs every world, and this token is for some worlds only", what);
}

wd_status policy_check_from(const Policy *policy, Failure *failure, const Json *from) {
    if (!from || policy->role == ROLE_ADMIN) return WD_OK;
    return fail(failure, from, WD_FORBIDDEN, "only an admin may act as a player");
}

// A player may write its own entity wherever that is, within its scope or not.
static wd_status check_own_entity(const Policy *policy, Decoder *decoder, const Json *given) {
    int64_t id = 0;
    wd_entity entity = 0;
    bool own_id =
        json_is(given, "$self") || (json_integer(given, &id) && (wd_entity)id == policy->entity);
    if (own_id && world_find(decoder->world, policy->entity)) return WD_OK;
    TRY(read_entity(decoder, given, WD_INVALID_PARAMS, &entity));
    if (entity == policy->entity) return WD_OK;
    return fail(decoder->failure, given, WD_FORBIDDEN, "a player writes only its own entity");
}

wd_status policy_check_write(const Policy *policy, Decoder *decoder, const EntityWrite *write) {
    Failure *failure = decoder->failure;
    if (!is_player(policy)) return WD_OK;
    if (json_is_true(write->create))
        return fail(failure, write->create, WD_FORBIDDEN, "a player spawns nothing");
    if (write->ttl) return fail(failure, write->ttl, WD_FORBIDDEN, "a player sets no ttl");
    TRY(check_own_entity(policy, decoder, write->entity));
    json_each_key (key, write->components) {
        if (names_contain(policy->writes, key->text)) continue;
        return fail(failure, key, WD_FORBIDDEN, "this player may not write \"%.80s\"", key->text);
    }
    return WD_OK;
}

Quota policy_quota(const Policy *policy, const Limits *limits) {
    enum { KIB = 1 << 10, MIB = 1 << 20, LEAST_SHARE_BYTES = 16 * MIB };
    if (policy->role == ROLE_NONE) {
        return (Quota){.message_bytes = MIN(limits->message_bytes, 64 * KIB),
                       .reply_bytes = MIN(limits->reply_bytes, 4 * KIB),
                       .unsent_reply_bytes = 4 * KIB,
                       .visits_a_second = 100000};
    }
    if (is_player(policy)) {
        return (Quota){.message_bytes = MIN(limits->message_bytes, 64 * KIB),
                       .reply_bytes = MIN(limits->reply_bytes, 4 * MIB),
                       .unsent_reply_bytes = MIB,
                       .join_bytes = 4 * MIB,
                       .row_bytes = LEAST_SHARE_BYTES,
                       .queries = MIN(limits->queries, 64),
                       .once_bytes = limits->once_bytes / 128,
                       .visits_a_second = limits->player_visits,
                       .memory_bytes = MAX(limits->unsent_bytes / 16, LEAST_SHARE_BYTES),
                       .rows_by_id = true};
    }
    return (Quota){.message_bytes = limits->message_bytes,
                   .reply_bytes = limits->reply_bytes,
                   .unsent_reply_bytes = 8 * MIB,
                   .join_bytes = limits->unsent_bytes / 4,
                   .row_bytes = SIZE_MAX,
                   .queries = limits->queries,
                   .once_bytes = limits->once_bytes,
                   .visits_a_second = MAX(limits->visits / 2, limits->player_visits),
                   .memory_bytes = MAX(limits->unsent_bytes / 4, LEAST_SHARE_BYTES),
                   .is_trusted = true};
}

// A player gets a twentieth of a second's share, and a few passes over all that it knows.
Budget policy_budget(const Policy *policy, const Limits *limits, const wd_world *world) {
    int64_t most = (int64_t)limits->visits;
    if (!is_player(policy)) return (Budget){most};
    Budget budget = {.passes = 4, .base = (int64_t)limits->player_visits / 20, .most = most};
    budget_allow(&budget,
                 visibility_hides_entities(&policy->sees) ? 0 : wd_world_entity_count(world));
    return budget;
}

void policy_restrict(const Policy *policy, const Limits *limits, Decoder *decoder) {
    decoder->visibility = &policy->sees;
    decoder->self = policy->entity;
    decoder->suggests_entities = !is_player(policy);
    decoder->budget = policy_budget(policy, limits, decoder->world);
}

void policy_restrict_apart(const Policy *policy, const Limits *limits, Decoder *decoder,
                           Visibility *sees) {
    policy_restrict(policy, limits, decoder);
    *sees = policy->sees;
    sees->sight = sight_copy(sees->sight);
    decoder->visibility = sees;
}
