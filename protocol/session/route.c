// Which daemon makes a call. A replica reads its own copies, and forwards the rest. A node of a
// cluster does the same for each world that it does not own, and first gets a copy if it has none.
#include <stdio.h>

#include "protocol/replication/feed.h"
#include "protocol/session/internal.h"
#include "protocol/session/past_call.h"

static wd_status find_way(Call *call);

static wd_status wait_for(Call *call, Confirmation *confirmation) {
    call_expect(call, confirmation);
    return call_wait_for_all(call, find_way);
}

static wd_status arrive(Call *call) {
    Route *route = &call->route;
    if (!forward_await_earlier(call->session)) return call_wait(call, find_way);
    if (call->hosted->kind != WORLD_OWN && route->wish != COPY_WANTED) call->world = NULL;
    if (route->wish != COPY_WANTED) route->hosted = hosted_retain(call->hosted);
    route->term = call->hosted->term;
    call->epoch = call->hosted->epoch;
    return route->here(call);
}

void call_leave_owner(Call *call) {
    hosted_release(call->route.hosted);
    call->route.hosted = NULL;
}

wd_status route_check(Call *call) {
    const HostedWorld *hosted = call_host(call);
    if (!hosted || hosted != call->route.hosted || !hosted->world ||
        (hosted->term && hosted->term == call->route.term))
        return WD_OK;
    return fail_with(call->failure, NULL, &MOVED_UNSTORED);
}

// Any call about the world will do, since its answer comes after the world's snapshot.
static wd_status fetch_copy(Call *call, const Destination *to) {
    char params[WORLD_NAME_SIZE + 16];
    snprintf(params, sizeof params, "{\"world\":\"%s\"}", call->route.world);
    call->route.fetch_count++;
    call_ask(call, to, "world.clock", params);
    return call_wait_for_all(call, find_way);
}

static wd_status go_to_owner(Call *call, const WorldPlace *place) {
    enum { MAX_FETCHES = 3 };
    Route *route = &call->route;
    Destination to = {place->node, route->world, place->term, route->wish};
    if (!forward_await_room(call, &to)) return call_wait(call, find_way);
    route->term = place->term;
    if (route->wish != COPY_WANTED) return forward_call(call, &to, route->then);
    if (route->fetch_count < MAX_FETCHES) return fetch_copy(call, &to);
    return fail(call->failure, NULL, WD_UNAVAILABLE,
                "this node could not get a copy of the world \"%s\" from its owner", route->world);
}

// In the turn of the route's world.
static wd_status find_way(Call *call) {
    Cluster *cluster = call->services->cluster;
    HostedWorld *hosted = call->hosted;
    Route *route = &call->route;
    if (!call_await(call)) return call_wait(call, find_way);
    call_forget_awaited(call);
    bool reads = route->wish == COPY_WANTED;
    if (hosted->term ? reads || !world_store_is_opening(hosted)
                     : reads && hosted->world && cluster_use_copy(cluster, route->world))
        return arrive(call);

    WorldPlace place = cluster_find(cluster, route->world);
    bool is_proxied = call_is_proxied(call);
    if (place.state == PLACE_NONE && !route->has_synced && !is_proxied) {
        route->has_synced = true;
        return wait_for(call, cluster_sync(cluster));
    }
    if (place.state == PLACE_NONE || place.state == PLACE_CLOSING) {
        if (!is_proxied && !cluster_is_connected(cluster))
            return cluster_explain(cluster, route->world, call->failure);
        call->world = NULL;
        return arrive(call);
    }
    if (is_proxied) {
        return fail(call->failure, NULL, WD_UNAVAILABLE,
                    "the world \"%s\" is moving to another node; this attempt did nothing",
                    route->world);
    }
    if (place.state == PLACE_THERE) return go_to_owner(call, &place);
    if (place.state == PLACE_SOON) return wait_for(call, cluster_await_change(cluster));
    return cluster_explain(cluster, route->world, call->failure);
}

static wd_status go_to_writer(Call *call) {
    Destination to = {0};
    if (!forward_await_room(call, &to)) return call_wait(call, go_to_writer);
    return forward_call(call, &to, call->route.then);
}

wd_status call_at_owner(Call *call, const char *world, CopyWish wish, MethodFunction here,
                        MethodFunction then) {
    const Services *services = call->services;
    if (!services->forwarder && (!services->cluster || !world || !world_name_valid(world)))
        return here(call);
    call_leave_owner(call);
    call->route = (Route){world, here, then, wish};
    if (services->forwarder) return go_to_writer(call);
    if (call->hosted && strcmp(call->hosted->name, world) == 0) return find_way(call);
    return call_enter_later(call, worlds_reserve(services->worlds, world), find_way);
}

void call_note_admitted(Call *call) {
    Session *session = call->session;
    feed_follow(call->hosted, session->endpoint.publisher, session->ticket);
}

static bool may_pass(const Call *call) {
    return call->session->method->flags & MAY_PASS && call_is_notification(call);
}

static wd_status run_in_order(Call *call) {
    if (!may_pass(call) && !forward_await_earlier(call->session))
        return call_wait(call, run_in_order);
    return call->route.here(call);
}

static wd_status choose_daemon(Call *call) {
    const Services *services = call->services;
    const Method *method = call->session->method;
    call_forget_awaited(call);
    if (services->cluster && cluster_is_starting(services->cluster)) {
        call_expect(call, cluster_await_change(services->cluster));
        return call_wait_for_all(call, choose_daemon);
    }
    bool needs_owner =
        method->flags & (WRITES | AT_WRITER) || (method->flags & IN_PAST && call_asks_past(call));
    if (!forward_is_pipelined(call) && !may_pass(call) && !forward_await_earlier(call->session))
        return call_wait(call, choose_daemon);
    if (services->cluster && method->flags & ON_WORLD && call->hosted) {
        return call_at_owner(call, call->hosted->name, needs_owner ? COPY_IF_KEPT : COPY_WANTED,
                             call->route.here, NULL);
    }
    return services->forwarder && needs_owner ? go_to_writer(call) : run_in_order(call);
}

wd_status route_start(Call *call, MethodFunction here) {
    if (!call->services->peer_id) return here(call);
    call->route.here = here;
    return choose_daemon(call);
}

// Logging in.

static wd_status log_in_again(Call *call) {
    const Token *before = call->session->token;
    if (call->out_is_error) return WD_OK; // The owner could not look.
    call->out->size = 0;
    call->session->has_unchecked_token = false;
    TRY(call->session->method->run(call));
    return forward_renewal(call, before);
}

// An owner that has lost the world, and does not know yet, lacks the tokens that came since.
static wd_status confirm_refusal(Call *call) {
    if (!call_await(call)) return call_wait(call, confirm_refusal);
    const Route *route = &call->route;
    if (!confirmation_error(vector_last(&call->awaited)) &&
        cluster_find_term(call->services->cluster, route->world) == route->term)
        return log_in_again(call);
    return fail(call->failure, NULL, WD_UNAVAILABLE,
                "the node that knows this token could not be asked; try again");
}

static wd_status log_in_by_owner(Call *call) {
    wd_status status = log_in_again(call);
    if (status != WD_UNAUTHORIZED || !call->route.term) return status;
    call->session->has_unchecked_token = true;
    call_expect(call, cluster_sync(call->services->cluster));
    return call_wait_for_all(call, confirm_refusal);
}

static wd_status await_tokens(Call *call) {
    if (!call_await(call)) return call_wait(call, await_tokens);
    bool has_failed = confirmation_error(vector_last(&call->awaited));
    wd_status status = log_in_again(call);
    if (status != WD_UNAUTHORIZED || !has_failed) return status;
    // Clients give up on a token that is refused, and this one may be good.
    call->session->has_unchecked_token = true;
    return fail(call->failure, NULL, WD_UNAVAILABLE,
                "this replica does not have the token, and could not ask the writer; try again");
}

wd_status route_fetch_token(Call *call) {
    call->session->has_unchecked_token = true;
    if (call->services->forwarder) {
        call_ask(call, &(Destination){0}, "server.ping", "{}");
        return await_tokens(call);
    }
    call->policy = &STRANGER_POLICY; // The sight of a player's belongs to its own world's turn.
    return call_at_owner(call, secret_world(call->args[PARAM_TOKEN]->text), COPY_IF_ADMITTED,
                         log_in_by_owner, log_in_by_owner);
}
