// Holding a call to its player's scope.
#include "protocol/access/player.h"

static bool is_scoped(const Call *call) {
    return call->grant->player && call->grant->player->scope_component;
}

static wd_status set_scope(const Player *player, wd_query *query) {
    wd_within scope = player->scope;
    scope.component = wd_component_find(query->world, player->scope_component);
    return query_set_scope(query, &scope);
}

wd_status call_scope_query(Call *call, wd_query *query) {
    if (!is_scoped(call) || set_scope(call->grant->player, query) == WD_OK) return WD_OK;
    return call_fail(call, NULL, WD_FORBIDDEN,
                     "the component of this token's scope was altered or dropped");
}

bool call_knows(const Call *call, wd_entity entity) {
    if (!is_scoped(call)) return world_find(call->world, entity) != NULL;
    wd_query *scope = query_new(call->world, NULL);
    bool known = set_scope(call->grant->player, scope) == WD_OK && query_prepare(scope) == WD_OK &&
                 query_knows(scope, entity);
    wd_query_destroy(scope);
    return known;
}
