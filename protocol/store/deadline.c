#include "protocol/store/deadline.h"

typedef struct Deadline {
    Actor actor;
    const Platform *platform;
    Confirmation *confirmation;
    uint64_t at_ns;
} Deadline;

static uint64_t work(Actor *actor) {
    const Deadline *deadline = CONTAINER_OF(actor, Deadline, actor);
    if (platform_now_ns(deadline->platform) >= deadline->at_ns)
        confirmation_settle(deadline->confirmation, NULL);
    return confirmation_await(deadline->confirmation, actor) ? NEVER : deadline->at_ns;
}

static void destroy(Actor *actor) {
    Deadline *deadline = CONTAINER_OF(actor, Deadline, actor);
    confirmation_release(deadline->confirmation);
    free(deadline);
}

void deadline_start(Scheduler *scheduler, const Platform *platform, Confirmation *confirmation,
                    uint64_t at_ns) {
    Deadline *deadline = memory_allocate(sizeof *deadline);
    *deadline = (Deadline){
        {scheduler, work, destroy, 1}, platform, confirmation_retain(confirmation), at_ns};
    actor_wake(&deadline->actor);
    actor_release(&deadline->actor);
}
