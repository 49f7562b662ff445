#include "protocol/replication/replica.h"
#include "protocol/session/internal.h"
#include "protocol/session/past_call.h"

void call_enter_past(Call *call, wd_world *world, Arena *arena) {
    call->world = world;
    call->decoder = decoder_of(world, call->hosted->name, arena, call->failure);
    policy_restrict_apart(call->policy, call->services->limits, &call->decoder, &call->past_sees);
}

void call_enter(Call *call, HostedWorld *hosted, Arena *arena) {
    assert(actor_is_mine(&hosted->actor) && hosted->world);
    call->hosted = hosted;
    if (hosted->source) {
        call_enter_past(call, hosted->world, arena);
        return;
    }
    call->world = hosted->world;
    call->decoder = decoder_of(call->world, hosted->name, arena, call->failure);
    policy_restrict(call->policy, call->services->limits, &call->decoder);
}

static bool is_in_past(const Call *call) {
    return call->decoder.visibility == &call->past_sees;
}

void call_free(Call *call) {
    if (call->queries.items) {
        vector_each (query, &call->queries) wd_query_destroy(*query);
        vector_free(&call->queries);
    }
    if (call->ephemeral.items) vector_free(&call->ephemeral);
    if (call->awaited.items) call_forget_awaited(call);
    if (call->route.hosted) call_leave_owner(call);
    if (call->tick_errors.bytes) buffer_free(&call->tick_errors);
    if (call->join.world) {
        buffer_free(&call->join.identity);
        buffer_free(&call->join.claims);
        token_release(call->join.token);
        call->join.token = NULL;
    }
    if (call->awaits) confirmation_release(call->awaits);
    if (call->past) past_call_destroy(call->past);
    call->awaits = NULL;
    call->past = NULL;
}

wd_status call_wait(Call *call, MethodFunction resume) {
    call->resume = resume;
    call->yields = false;
    return WD_OK;
}

wd_status call_yield(Call *call, MethodFunction resume) {
    call->resume = resume;
    call->yields = true;
    return WD_OK;
}

wd_status call_yield_to_worker(Call *call, MethodFunction resume) {
    call->actor = outbox_actor(call_outbox(call));
    return call_yield(call, resume);
}

wd_status call_enter_later(Call *call, HostedWorld *hosted, MethodFunction resume) {
    hosted_release(call->session->last_world);
    call->hosted = call->session->last_world = hosted;
    call->actor = NULL;
    return call_yield(call, resume);
}

void call_expect(Call *call, Confirmation *confirmation) {
    vector_push(&call->awaited, confirmation);
}

bool call_await(Call *call) {
    vector_each (confirmation, &call->awaited) {
        if (!outbox_await_confirmation(call_outbox(call), *confirmation, call_waiter(call)))
            return false;
    }
    return true;
}

wd_status call_wait_for_all(Call *call, MethodFunction resume) {
    return call_await(call) ? call_yield(call, resume) : call_wait(call, resume);
}

void call_forget_awaited(Call *call) {
    vector_each (confirmation, &call->awaited) confirmation_release(*confirmation);
    vector_free(&call->awaited);
}

Waiter *call_waiter(const Call *call) {
    return &call->session->waiter;
}

Outbox *call_outbox(const Call *call) {
    return call->session->outbox;
}

Owned *call_owned(const Call *call) {
    return &call->session->owned;
}

Subscriber call_subscriber(const Call *call) {
    Session *session = call->session;
    uint64_t key = session->endpoint.publisher
                       ? session->endpoint.connection_key
                       : connection_key(call->services->peer_id, session->id);
    return (Subscriber){session->id,  session_peer(session), session->outbox,
                        call->policy, call->quota,           session_account(session),
                        key};
}

bool call_is_lasting(const Call *call) {
    return call->session && call->session->endpoint.lasting;
}

bool call_is_proxied(const Call *call) {
    return call->session->endpoint.publisher != NULL;
}

bool call_is_notification(const Call *call) {
    return !call->session->request.id;
}

void call_spend_time(Call *call, uint64_t duration_ns) {
    call->session->work_done += (int64_t)duration_ns;
}

void call_serve_streams(Call *call, HostedWorld *hosted) {
    WorldList *worlds = &call->session->worlds_with_frames;
    vector_each (listed, worlds) {
        if (*listed != hosted) continue;
        hosted_release(hosted);
        return;
    }
    vector_push(worlds, hosted);
}

const char *call_world_name(const Call *call) {
    if (call->args[PARAM_WORLD]) return call->args[PARAM_WORLD]->text;
    return call->policy->entity ? call->policy->worlds->items[0] : DEFAULT_WORLD;
}

static void list_world_names(const Services *services, Names *names) {
    if (services->cluster) {
        cluster_list_worlds(services->cluster, names);
        return;
    }
    WorldList worlds = worlds_list(services->worlds);
    vector_each (hosted, &worlds) {
        if (hosted_status(*hosted).epoch)
            vector_push(names, memory_duplicate_text((*hosted)->name));
    }
    world_list_free(&worlds);
}

wd_status call_fail_unknown_world(Call *call, const Json *at, const char *name) {
    Suggestion nearest = {.typed = name};
    Names names = {0};
    list_world_names(call->services, &names);
    vector_each (other, &names) {
        if (policy_allows_world(call->policy, *other)) suggestion_offer(&nearest, *other);
    }
    fail(call->failure, at, WD_UNKNOWN_WORLD, "no world \"%.80s\"%s", nearest.typed,
         suggestion_text(&nearest));
    names_free(&names);
    return WD_UNKNOWN_WORLD;
}

wd_status call_check_world(Call *call) {
    const Follower *follower = call->services->follower;
    TRY(policy_check_world(call->policy, call->failure, call->args[PARAM_WORLD],
                           call_world_name(call)));
    if (follower && !follower_is_ready(follower)) {
        return fail(call->failure, NULL, WD_UNAVAILABLE, "this replica has not read its feed yet");
    }
    if (!call->world)
        return call_fail_unknown_world(call, call->args[PARAM_WORLD], call_world_name(call));
    // The old world's players have lost their tokens, so this one is of a new world of its name.
    if (call->policy->role == ROLE_PLAYER && replica_awaits_drop(call->hosted)) {
        return fail(call->failure, NULL, WD_UNAVAILABLE,
                    "this replica does not have the player's world yet");
    }
    return WD_OK;
}

wd_status call_check_limits(Call *call) {
    if (call->out->size > call->quota.reply_bytes) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "the reply would pass %zu bytes; ask for less at a time, or use a stream",
                    call->quota.reply_bytes);
    }
    return call->world ? decoder_check_budget(&call->decoder) : WD_OK;
}

wd_status find_registered(Call *call, const Json *id, const SavedQuery **saved) {
    const MapEntry *entry = find_by_id(&call_owned(call)->queries, id);
    RegisteredQuery *registered = entry ? entry->pointer : NULL;
    if (!registered ||
        registered->epoch != (is_in_past(call) ? call->epoch : call->hosted->epoch)) {
        return fail(call->failure, id, WD_UNKNOWN_QUERY,
                    "this connection has no query %.*s in world \"%s\"", (int)MIN(id->size, 40),
                    id->text, call->hosted->name);
    }
    *saved = &registered->saved;
    if (is_in_past(call)) {
        const KeptJson *source = &registered->saved.source;
        budget_note(&call->decoder.budget, strlen(source->text) * VISITS_A_KEPT_BYTE);
        TRY(compile_kept_query(&call->decoder, id, source, &call->registered));
        vector_push(&call->queries, call->registered);
        return WD_OK;
    }
    if (registered->rights_version != call_owned(call)->rights_version) {
        budget_note(&call->decoder.budget,
                    strlen(registered->saved.source.text) * VISITS_A_KEPT_BYTE);
        TRY(saved_query_recompile(&call->decoder, id, &registered->saved));
    }
    registered->rights_version = call_owned(call)->rights_version;
    TRY(saved_query_refresh(&call->decoder, id, &registered->saved));
    call->registered = registered->saved.query;
    return WD_OK;
}

wd_status find_query(Call *call, const Json *json, wd_query **query) {
    if (json->type == JSON_NUMBER) {
        TRY(find_registered(call, json, &(const SavedQuery *){NULL}));
        *query = call->registered;
        return WD_OK;
    }
    TRY(compile_query(&call->decoder, json, query));
    vector_push(&call->queries, *query);
    return WD_OK;
}

wd_status read_query(Call *call, const Json *json, wd_query **query) {
    TRY(find_query(call, json, query));
    if (is_in_past(call) && query_has_lifecycle(*query)) {
        return fail(call->failure, json, WD_INVALID_QUERY,
                    "\"added\", \"changed\" and \"removed\" cannot go with \"at\"; ask for an "
                    "entity's history, or play the past in a stream");
    }
    TRY(call_check(call, json, query_prepare(*query)));
    budget_note(&call->decoder.budget, query_bytes(*query) / 16);
    return WD_OK;
}
