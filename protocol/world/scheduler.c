// One mutex guards every queue. It is taken a few times a turn. Only the clock and Worker.wake are
// called with it held.
#include "protocol/world/scheduler.h"

#include "core/base/mutex.h"
#include "protocol/world/alarms.h"
#include "protocol/world/scratch.h"

// The work of one scheduler_run_parallel.
typedef struct ParallelWork {
    void (*run)(void *user, size_t index);
    void *user;
    size_t count;
    atomic_size_t next;
    size_t helpers_wanted, helpers; // Guarded by the scheduler.
} ParallelWork;

// While a worker is asleep, each waiting actor has a worker on its way, and so does the next alarm.
struct Scheduler {
    const Platform *platform;
    Mutex mutex;
    pthread_cond_t helper_left, turn_ended;
    Actor *first_waiting, *last_waiting;
    atomic_size_t waiting_count;
    Alarms alarms;
    TaskQueue loop_tasks;
    VECTOR(ParallelWork *) shared; // Those that want more helpers.

    size_t worker_count;
    VECTOR(Worker *) sleepers; // The last is woken first, since its cache is warm.
    size_t waking_count;       // Woken, and not yet running.
    bool stopping;

    size_t busy_count;
    uint64_t busy_ns; // Less the start times of the turns under way, so it may wrap around.
};

static _Thread_local const Actor *current;
static const Actor LOOP; // Stands for the loop's tasks.

static Task *take_all(TaskQueue *queue) {
    Task *first = queue->first;
    *queue = (TaskQueue){0};
    return first;
}

static void run_all(Task *task) {
    for (Task *next = NULL; task; task = next) {
        next = task->next; // It may post itself again, or be freed.
        task->run(task);
    }
}

Scheduler *scheduler_create(const Platform *platform) {
    Scheduler *self = memory_allocate(sizeof *self);
    *self = (Scheduler){platform, .helper_left = PTHREAD_COND_INITIALIZER,
                        .turn_ended = PTHREAD_COND_INITIALIZER};
    return self;
}

void scheduler_destroy(Scheduler *self) {
    assert(!self->first_waiting && !self->alarms.count && !self->loop_tasks.count);
    vector_free(&self->alarms);
    vector_free(&self->shared);
    vector_free(&self->sleepers);
    free(self);
}

// Waking and posting.

static bool alarm_is_watched(const Scheduler *self) {
    uint64_t next_ns = alarms_next_ns(&self->alarms);
    vector_each (sleeper, &self->sleepers) {
        if ((*sleeper)->until_ns <= next_ns) return true;
    }
    return next_ns == NEVER;
}

static Worker *take_sleeper(Scheduler *self) {
    if (!self->sleepers.count) return NULL;
    Worker *worker = vector_pop(&self->sleepers);
    worker->is_asleep = false;
    self->waking_count++;
    return worker;
}

// Unlocks, and wakes a worker if something would be left unattended.
static void unlock_and_recruit(Scheduler *self) {
    bool needed = self->waiting_count > self->waking_count ||
                  (!self->waking_count && !alarm_is_watched(self));
    Worker *worker = needed ? take_sleeper(self) : NULL;
    mutex_unlock(&self->mutex);
    if (worker) worker->wake(worker);
}

static void start_waiting(Scheduler *self, Actor *actor, uint64_t now_ns) {
    actor->state = ACTOR_WAITING;
    actor->since_ns = now_ns;
    actor->next = NULL;
    *(self->first_waiting ? &self->last_waiting->next : &self->first_waiting) = actor;
    self->last_waiting = actor;
    self->waiting_count++;
}

static void post(Actor *actor, TaskQueue *queue, Task *task) {
    Scheduler *self = actor->scheduler;
    mutex_lock(&self->mutex);
    if (task) task_queue_push(queue, task);
    if (queue == &actor->urgent_tasks) actor->has_urgent_tasks = true;
    if (actor->state == ACTOR_IDLE) {
        actor->alarm_place ? alarms_set(&self->alarms, actor, NEVER) : (void)actor_retain(actor);
        start_waiting(self, actor, platform_now_ns(self->platform));
    }
    actor->woken = true;
    unlock_and_recruit(self);
}

void actor_wake(Actor *actor) {
    post(actor, NULL, NULL);
}

void actor_post(Actor *actor, Task *task) {
    post(actor, &actor->tasks, task);
}

void actor_post_urgent(Actor *actor, Task *task) {
    post(actor, &actor->urgent_tasks, task);
}

void actor_post_quietly(Actor *actor, Task *task) {
    enum { MOST_TASKS = 256 };
    mutex_lock(&actor->scheduler->mutex);
    bool may_wait = actor->alarm_place && actor->urgent_tasks.count < MOST_TASKS;
    if (may_wait) {
        task_queue_push(&actor->urgent_tasks, task);
        actor->has_urgent_tasks = true;
    }
    mutex_unlock(&actor->scheduler->mutex);
    if (!may_wait) actor_post_urgent(actor, task);
}

void scheduler_post_to_loop(Scheduler *self, Task *task) {
    mutex_lock(&self->mutex);
    task_queue_push(&self->loop_tasks, task);
    mutex_unlock(&self->mutex);
    platform_wake_loop(self->platform);
}

// Turns.

bool actor_is_current(const Actor *actor) {
    return current == actor;
}

bool actor_is_mine(const Actor *actor) {
    return current == actor || actor->borrower == (const void *)&current ||
           (!current && !actor->scheduler->worker_count);
}

void actor_run_urgent(Actor *actor) {
    if (!actor->has_urgent_tasks) return;
    mutex_lock(&actor->scheduler->mutex);
    Task *tasks = take_all(&actor->urgent_tasks);
    actor->has_urgent_tasks = false;
    mutex_unlock(&actor->scheduler->mutex);
    run_all(tasks);
}

static uint64_t begin_busy(Scheduler *self) {
    uint64_t now_ns = platform_now_ns(self->platform);
    self->busy_count++;
    self->busy_ns -= now_ns;
    return now_ns;
}

static uint64_t end_busy(Scheduler *self) {
    uint64_t now_ns = platform_now_ns(self->platform);
    self->busy_count--;
    self->busy_ns += now_ns;
    return now_ns;
}

static void ring_alarms(Scheduler *self) {
    uint64_t now_ns = self->alarms.count ? platform_now_ns(self->platform) : 0;
    while (alarms_next_ns(&self->alarms) <= now_ns) {
        Actor *actor = self->alarms.items[0];
        uint64_t due_ns = actor->alarm_ns;
        alarms_set(&self->alarms, actor, NEVER);
        start_waiting(self, actor, due_ns);
    }
}

static Actor *take_waiting(Scheduler *self, size_t place) {
    Actor **link = &self->first_waiting, *before = NULL;
    for (; place--; link = &before->next) before = *link;
    Actor *actor = *link;
    *link = actor->next;
    if (!actor->next) self->last_waiting = before;
    self->waiting_count--;
    return actor;
}

// With the mutex held before and after.
static void run_turn(Scheduler *self, Actor *actor) {
    assert(actor->state == ACTOR_WAITING && !actor->alarm_place && !current);
    uint64_t start_ns = begin_busy(self);
    actor->waited_ns += start_ns - actor->since_ns;
    actor->since_ns = start_ns;
    actor->state = ACTOR_RUNNING;
    actor->woken = false;
    actor->turn_start_ns = start_ns;
    actor->turn_task_count = actor->tasks.count;
    Task *tasks = take_all(&actor->tasks);
    unlock_and_recruit(self);

    current = actor;
    actor_run_urgent(actor);
    run_all(tasks);
    uint64_t alarm_ns = actor->work(actor);
    current = NULL;

    mutex_lock(&self->mutex);
    uint64_t end_ns = end_busy(self);
    actor->busy_ns += end_ns - start_ns;
    actor->state = actor->is_wanted ? ACTOR_RUNNING : ACTOR_IDLE;
    actor->since_ns = end_ns;
    if (actor->is_wanted) {
        actor->is_wanted = false;
        pthread_cond_broadcast(&self->turn_ended);
    } else if (actor->woken || alarm_ns <= end_ns) {
        ring_alarms(self); // Those that came due meanwhile go first.
        start_waiting(self, actor, end_ns);
    } else if (alarm_ns != NEVER) {
        alarms_set(&self->alarms, actor, alarm_ns);
    } else {
        mutex_unlock(&self->mutex);
        actor_release(actor);
        mutex_lock(&self->mutex);
    }
}

void actor_borrow(Actor *actor) {
    Scheduler *self = actor->scheduler;
    mutex_lock(&self->mutex);
    if (actor->state == ACTOR_WAITING) {
        size_t place = 0;
        for (const Actor *other = self->first_waiting; other != actor; other = other->next) place++;
        take_waiting(self, place);
    } else if (actor->state == ACTOR_IDLE) {
        actor->alarm_place ? alarms_set(&self->alarms, actor, NEVER) : (void)actor_retain(actor);
    } else {
        for (actor->is_wanted = true; actor->is_wanted;)
            pthread_cond_wait(&self->turn_ended, &self->mutex);
    }
    actor->state = ACTOR_RUNNING;
    actor->since_ns = platform_now_ns(self->platform);
    actor->borrower = (const void *)&current;
    mutex_unlock(&self->mutex);
}

void actor_give_back(Actor *actor) {
    Scheduler *self = actor->scheduler;
    mutex_lock(&self->mutex);
    actor->borrower = NULL;
    if (actor->is_wanted) {
        actor->is_wanted = false;
        pthread_cond_broadcast(&self->turn_ended);
    } else {
        start_waiting(self, actor, platform_now_ns(self->platform));
    }
    unlock_and_recruit(self);
}

bool scheduler_run_turn(Scheduler *self, uint64_t choice) {
    mutex_lock(&self->mutex);
    ring_alarms(self);
    size_t count = self->waiting_count;
    if (count) run_turn(self, take_waiting(self, choice % count));
    mutex_unlock(&self->mutex);
    return count > 0;
}

bool scheduler_run_loop(Scheduler *self) {
    mutex_lock(&self->mutex);
    Task *tasks = take_all(&self->loop_tasks);
    mutex_unlock(&self->mutex);
    current = &LOOP;
    run_all(tasks);
    current = NULL;
    return tasks != NULL;
}

// Sharing work.

static bool run_next(ParallelWork *work) {
    size_t index = work->next++;
    if (index < work->count) work->run(work->user, index);
    return index < work->count;
}

void scheduler_run_parallel(Scheduler *self, size_t count, size_t helpers,
                            void (*run)(void *user, size_t index), void *user) {
    ParallelWork work = {run, user, count, .helpers_wanted = helpers};
    if (helpers) {
        mutex_lock(&self->mutex);
        vector_push(&self->shared, &work);
        Worker *worker = NULL;
        for (size_t left = helpers; left-- && (worker = take_sleeper(self));) worker->wake(worker);
        mutex_unlock(&self->mutex);
    }
    while (run_next(&work)) {
    }
    if (!helpers) return;
    mutex_lock(&self->mutex);
    vector_remove(&self->shared, &work);
    while (work.helpers) pthread_cond_wait(&self->helper_left, &self->mutex);
    mutex_unlock(&self->mutex);
}

// With the mutex held before and after.
static void help(Scheduler *self, ParallelWork *work) {
    work->helpers++;
    if (--work->helpers_wanted == 0) vector_remove(&self->shared, work);
    uint64_t alarm_ns = alarms_next_ns(&self->alarms);
    begin_busy(self);
    unlock_and_recruit(self);
    while (!self->waiting_count && platform_now_ns(self->platform) < alarm_ns && run_next(work)) {
    }
    mutex_lock(&self->mutex);
    end_busy(self);
    if (work->next >= work->count) vector_remove(&self->shared, work);
    work->helpers--;
    pthread_cond_broadcast(&self->helper_left);
}

// Workers.

// With the mutex held before and after. One sleeper wakes for the next alarm, and the rest do not.
static void sleep_until_needed(Scheduler *self, Worker *worker) {
    uint64_t until_ns = alarm_is_watched(self) ? NEVER : alarms_next_ns(&self->alarms);
    worker->until_ns = until_ns;
    worker->is_asleep = true;
    vector_push(&self->sleepers, worker);
    mutex_unlock(&self->mutex);
    worker->sleep(worker, until_ns);
    mutex_lock(&self->mutex);
    if (worker->is_asleep) {
        vector_remove(&self->sleepers, worker);
    } else {
        self->waking_count--;
    }
}

void scheduler_work(Scheduler *self, Worker *worker) {
    mutex_lock(&self->mutex);
    while (!self->stopping) {
        ring_alarms(self);
        if (self->first_waiting) {
            run_turn(self, take_waiting(self, 0));
        } else if (self->shared.count) {
            help(self, self->shared.items[0]);
        } else {
            sleep_until_needed(self, worker);
        }
    }
    mutex_unlock(&self->mutex);
    scratch_free();
}

void scheduler_set_worker_count(Scheduler *self, size_t count) {
    self->worker_count = count;
}

void scheduler_stop(Scheduler *self) {
    mutex_lock(&self->mutex);
    self->stopping = true;
    for (Worker *worker = NULL; (worker = take_sleeper(self));) worker->wake(worker);
    mutex_unlock(&self->mutex);
}

// Load.

ActorLoad actor_load(Actor *actor) {
    Scheduler *self = actor->scheduler;
    mutex_lock(&self->mutex);
    ring_alarms(self); // While every worker is busy, nobody else notices that a tick is due.
    uint64_t so_far_ns = platform_now_ns(self->platform) - actor->since_ns;
    ActorLoad load = {actor->state, so_far_ns, actor->tasks.count,
                      actor->busy_ns + (actor->state == ACTOR_RUNNING ? so_far_ns : 0),
                      actor->waited_ns + (actor->state == ACTOR_WAITING ? so_far_ns : 0)};
    unlock_and_recruit(self);
    return load;
}

SchedulerLoad scheduler_load(Scheduler *self) {
    mutex_lock(&self->mutex);
    SchedulerLoad load = {self->worker_count, self->busy_count,
                          self->busy_ns + self->busy_count * platform_now_ns(self->platform)};
    mutex_unlock(&self->mutex);
    return load;
}
