#include "protocol/replication/update.h"

static void put_scope(Buffer *out, const Scope *scope) {
    const wd_within *within = scope ? &scope->within : &(wd_within){0};
    put_text(out, scope ? scope->component : "");
    for (size_t axis = 0; axis < 3; axis++)
        put_text(out, within->axes[axis] ? within->axes[axis] : "");
    put_u32(out, within->dimensions);
    put_u32(out, within->box);
    put_u64(out, within->around);
    buffer_append(out, &within->radius, sizeof within->radius);
    buffer_append(out, within->center, sizeof within->center);
    buffer_append(out, within->min, sizeof within->min);
    buffer_append(out, within->max, sizeof within->max);
}

void token_write(Buffer *out, const Token *token, uint64_t now_ns) {
    const Policy *policy = &token->policy;
    put_text(out, token_world(token));
    buffer_append(out, token->digest, DIGEST_BYTES);
    put_u64(out, policy->entity);
    put_u64(out, token->expires_ns - MIN(token->expires_ns, now_ns));
    put_names(out, policy->sees.components);
    put_names(out, policy->writes);
    put_names(out, policy->emits);
    put_names(out, policy->hears);
    put_scope(out, policy->sees.scope);
}

// NULL for none.
static Scope *take_scope(Reader *in, Arena *arena) {
    const char *component = take_text(in, arena);
    wd_within within = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        const char *name = take_text(in, arena);
        if (*name) within.axes[axis] = name;
    }
    within.dimensions = take_u32(in);
    within.box = take_u32(in);
    within.around = take_u64(in);
    take_into(in, &within.radius, sizeof within.radius);
    take_into(in, within.center, sizeof within.center);
    take_into(in, within.min, sizeof within.min);
    take_into(in, within.max, sizeof within.max);
    return *component ? scope_create(component, &within) : NULL;
}

Token *token_read(Reader *in, uint64_t now_ns, uint64_t age_ns) {
    Arena arena = {0};
    Token *token = token_create(policy_of_player(take_text(in, &arena), 0));
    Policy *policy = &token->policy;
    take_into(in, token->digest, DIGEST_BYTES);
    policy->entity = take_u64(in);
    uint64_t left_ns = take_u64(in);
    token->expires_ns = now_ns + left_ns - MIN(left_ns, age_ns);
    take_names(in, &arena, policy->sees.components);
    take_names(in, &arena, policy->writes);
    take_names(in, &arena, policy->emits);
    take_names(in, &arena, policy->hears);
    policy->sees.scope = take_scope(in, &arena);
    arena_free(&arena);
    return token;
}
