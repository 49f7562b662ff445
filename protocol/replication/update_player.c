// A player's token and rights, as they stand in an update.
#include "protocol/access/player.h"
#include "protocol/replication/update.h"

void player_write(Buffer *out, const Player *player) {
    const Scope *given = player->grant.sees.scope;
    const wd_within *scope = given ? &given->within : &(wd_within){0};
    put_text(out, player->hosted->name);
    buffer_append(out, player->grant.digest, DIGEST_BYTES);
    put_u64(out, player->entity);
    put_u64(out, player->expires_ns - MIN(player->expires_ns, hub_now_ns(player->hosted->hub)));
    put_names(out, player->grant.sees.components);
    put_names(out, &player->write);
    put_names(out, &player->emit);
    put_names(out, &player->listen);
    put_text(out, given ? given->component : "");
    for (size_t axis = 0; axis < 3; axis++) {
        put_text(out, scope->axes[axis] ? scope->axes[axis] : "");
    }
    put_u32(out, scope->dimensions);
    put_u32(out, scope->box);
    put_u64(out, scope->around);
    buffer_append(out, &scope->radius, sizeof scope->radius);
    buffer_append(out, scope->center, sizeof scope->center);
    buffer_append(out, scope->min, sizeof scope->min);
    buffer_append(out, scope->max, sizeof scope->max);
}

// NULL for an empty one.
static char *take_name(Reader *in, Arena *arena) {
    const char *name = take_text(in, arena);
    return *name ? (char *)name : NULL;
}

void player_read(Hub *hub, Reader *in, Arena *arena, uint64_t age_ns) {
    Hosted *hosted = hub_find_world(hub, take_text(in, arena));
    const unsigned char *digest = (const unsigned char *)take(in, DIGEST_BYTES);
    if (!require(in, hosted) || !hosted || !digest) return;
    Player *player = player_create(hosted, digest);
    wd_within *scope = &(wd_within){0};
    player->entity = take_u64(in);
    uint64_t left_ns = take_u64(in);
    player->expires_ns = hub_now_ns(hub) + left_ns - MIN(left_ns, age_ns);
    take_names(in, arena, player->grant.sees.components);
    take_names(in, arena, &player->write);
    take_names(in, arena, &player->emit);
    take_names(in, arena, &player->listen);
    const char *component = take_name(in, arena);
    for (size_t axis = 0; axis < 3; axis++) scope->axes[axis] = take_name(in, arena);
    scope->dimensions = take_u32(in);
    scope->box = take_u32(in);
    scope->around = take_u64(in);
    take_into(in, &scope->radius, sizeof scope->radius);
    take_into(in, scope->center, sizeof scope->center);
    take_into(in, scope->min, sizeof scope->min);
    take_into(in, scope->max, sizeof scope->max);
    if (component) player->grant.sees.scope = scope_create(component, scope);
    in->damaged || map_find(&hub->players, player_key(player)) ? player_destroy(player)
                                                               : player_admit(player);
}
