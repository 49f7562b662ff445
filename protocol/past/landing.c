#include "protocol/past/landing.h"

#include "protocol/access/tokens.h"

#define PATIENCE_NS (SECOND_NS / 4)

typedef enum LandingState { ASKED, ANSWERED, ACCEPTED, GIVEN_UP } LandingState;

// The live world's turn writes the answer and the time, and then the state. The rest is constant.
struct Landing {
    Task ask, withdraw;
    HostedWorld *playback;
    uint64_t identity, tick, every;
    bool is_lossless;
    StreamRequest request;
    const Policy *policy;
    Token *token; // Keeps that policy.
    LandingAnswer answer;
    uint64_t until_ns;
    _Atomic LandingState state;
};

// A live world's, once it has had any.
typedef struct Landings {
    WorldObserver observer;
    VECTOR(Landing *) list;
} Landings;

static Landings *landings_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_LANDINGS, Landings);
}

static void give_answer(Landing *landing, uint64_t tick) {
    landing->answer.tick = tick;
    landing->until_ns = hosted_now_ns(landing->playback) + PATIENCE_NS;
    landing->state = ANSWERED;
    actor_wake(&landing->playback->actor);
}

static void give_cursor(Landing *landing) {
    HostedWorld *live = landing->playback->source;
    const Limits *limits = live->services->limits;
    SharedSubscription *subscription = NULL;
    Budget budget = policy_budget(landing->policy, limits, live->world);
    Cursor now;
    streams_follow_schema(streams_of(live));
    if (stream_request_read_again(&landing->request, live, landing->policy, &subscription,
                                  &(wd_error){0}) == WD_OK) {
        size_t most_bytes = policy_quota(landing->policy, limits).memory_bytes;
        bool is_ready = subscription_refresh(subscription, &budget, most_bytes, &now) == WD_OK;
        if (is_ready) cursor_write(landing->answer.cursor, subscription, now);
        if (subscription->query) sight_charge(subscription->query->sight, &budget);
        subscription_release(subscription, is_ready);
    }
    landing->answer.visits = budget_work(&budget);
    give_answer(landing, wd_world_tick_count(live->world));
}

static bool is_due(const Landing *landing) {
    return landing->state == ASKED &&
           wd_world_tick_count(landing->playback->source->world) % landing->every == 0;
}

static void at_boundary(WorldObserver *observer) {
    vector_each (landing, &CONTAINER_OF(observer, Landings, observer)->list) {
        if (is_due(*landing)) give_cursor(*landing);
    }
}

static bool leave_answered(Landing *landing, LandingState state) {
    return atomic_compare_exchange_strong(&landing->state, &(LandingState){ANSWERED}, state);
}

// Gives up on those that are late. Returns when the next will be.
static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    uint64_t next_ns = NEVER;
    vector_each (each, &CONTAINER_OF(observer, Landings, observer)->list) {
        Landing *landing = *each;
        if (!landing->is_lossless || landing->state != ANSWERED) continue;
        if (now_ns < landing->until_ns) {
            next_ns = MIN(next_ns, landing->until_ns);
        } else if (leave_answered(landing, GIVEN_UP)) {
            actor_wake(&landing->playback->source->actor); // For a step that waits.
        }
    }
    return next_ns;
}

static bool holds_tick(WorldObserver *observer, uint64_t now_ns) {
    (void)now_ns;
    vector_each (landing, &CONTAINER_OF(observer, Landings, observer)->list) {
        LandingState state = (*landing)->state;
        if ((*landing)->is_lossless && (state == ANSWERED || state == ACCEPTED)) return true;
    }
    return false;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    Landings *landings = CONTAINER_OF(observer, Landings, observer);
    vector_free(&landings->list);
    free(landings);
}

static void ask(Task *task) {
    Landing *landing = CONTAINER_OF(task, Landing, ask);
    HostedWorld *live = landing->playback->source;
    const wd_world *world = live->world;
    if (!hosted_has_identity(live, landing->identity) ||
        wd_world_tick_count(world) != landing->tick) {
        give_answer(landing, 0);
        return;
    }
    if (!landings_of(live)) {
        live->observers[OBSERVER_LANDINGS] = memory_duplicate(
            &(Landings){{holds_tick, at_boundary, work, destroy}}, sizeof(Landings));
    }
    vector_push(&landings_of(live)->list, landing);
    if (is_due(landing) && !hosted_has_news(live)) give_cursor(landing);
}

static void withdraw(Task *task) {
    Landing *landing = CONTAINER_OF(task, Landing, withdraw);
    Landings *landings = landings_of(landing->playback->source);
    if (landings) vector_remove(&landings->list, landing);
    stream_request_free(&landing->request);
    token_release(landing->token);
    hosted_release(landing->playback);
    free(landing);
}

Landing *landing_request(const Stream *stream) {
    HostedWorld *playback = stream->delivery.hosted;
    Landing *landing = memory_allocate(sizeof *landing);
    *landing = (Landing){{ask},
                         {withdraw},
                         hosted_retain(playback),
                         world_limits(playback->world)->identity,
                         wd_world_tick_count(playback->world),
                         stream->subscription->options.every,
                         stream->lossless,
                         stream_request_copy(&stream->request),
                         stream->subscriber.policy,
                         token_of_policy(stream->subscriber.policy)};
    actor_post_urgent(&playback->source->actor, &landing->ask);
    return landing;
}

const LandingAnswer *landing_answer(const Landing *landing) {
    return landing && landing->state != ASKED ? &landing->answer : NULL;
}

bool landing_accept(Landing *landing) {
    return leave_answered(landing, ACCEPTED) || landing->state == ACCEPTED;
}

void landing_destroy(Landing *landing) {
    if (landing) actor_post_urgent(&landing->playback->source->actor, &landing->withdraw);
}
