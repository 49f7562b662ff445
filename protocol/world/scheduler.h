// Who runs when.
//
// An *actor* is state that one thread at a time may touch: a world, or a connection's outbox.
// Others reach it by posting *tasks*. In a *turn* it runs the tasks that were queued when the turn
// began, in order, and then does its own work. Any worker may take the next turn of any actor.
//
// The host's *loop* has a queue of its own, for what must never wait for a worker.
//
// The threads belong to the host. A test has none, and runs turns in an order of its choice. Any
// thread may call these functions, with any other lock held, except where that is said.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "protocol/access/limits.h"
#include "protocol/world/platform.h"

typedef struct Scheduler Scheduler;

// Part of a larger struct, and in one queue at a time.
typedef struct Task {
    void (*run)(struct Task *task);
    struct Task *next;
} Task;

typedef struct TaskQueue {
    Task *first, *last;
    size_t count;
} TaskQueue;

static inline void task_queue_push(TaskQueue *queue, Task *task) {
    task->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    queue->count++;
}

static inline Task *task_queue_pop(TaskQueue *queue) {
    Task *task = queue->first;
    queue->first = task->next;
    queue->count--;
    return task;
}

// Someone to tell when a thing that it waits for may have happened. It may be told on any thread,
// with locks held, and for no reason.
typedef struct Waiter {
    void (*wake)(struct Waiter *waiter);
} Waiter;

typedef enum ActorState { ACTOR_IDLE, ACTOR_WAITING, ACTOR_RUNNING } ActorState;

// Start with the first four set, and the rest zero.
typedef struct Actor {
    Scheduler *scheduler;
    // Ends each turn. Returns when the next should be at the latest, or NEVER.
    uint64_t (*work)(struct Actor *actor);
    void (*destroy)(struct Actor *actor);
    // The scheduler holds one, unless the actor is idle and has no alarm.
    atomic_size_t references;

    // Guarded by the scheduler.
    ActorState state;
    bool woken; // During its turn, so it gets another.
    TaskQueue tasks, urgent_tasks;
    atomic_bool has_urgent_tasks;
    struct Actor *next; // Among those that wait for a worker.
    uint64_t alarm_ns;
    size_t alarm_place; // In the heap of alarms, from 1. Zero for none.
    uint64_t since_ns;  // When its state began.
    uint64_t busy_ns, waited_ns;
    bool is_wanted;                 // By a borrower, who gets it when this turn ends.
    _Atomic(const void *) borrower; // Stands for that thread. Read without the lock.

    // Of the turn under way, which may read them.
    uint64_t turn_start_ns;
    size_t turn_task_count;
} Actor;

static inline Actor *actor_retain(Actor *actor) {
    actor->references++;
    return actor;
}

static inline void actor_release(Actor *actor) {
    if (--actor->references == 0) actor->destroy(actor);
}

// Gives it a turn soon.
void actor_wake(Actor *actor);
void actor_post(Actor *actor, Task *task);
// An urgent task also comes before whatever the current turn does next; see actor_run_urgent.
void actor_post_urgent(Actor *actor, Task *task);
// An urgent task that can wait for the actor's next alarm, and so saves it a turn.
void actor_post_quietly(Actor *actor, Task *task);
// In its turn, before each request and each tick.
void actor_run_urgent(Actor *actor);

// Whether this thread is in the actor's turn.
bool actor_is_current(const Actor *actor);
// Whether this thread may touch it: in its turn, as its borrower, or as the host while nothing
// runs.
bool actor_is_mine(const Actor *actor);

// Makes it this thread's, though that may be in another actor's turn. It blocks until the turn
// under way has ended, so that must be known to be short and to wait for nothing. One at a time may
// ask.
void actor_borrow(Actor *actor);
// It then gets a turn.
void actor_give_back(Actor *actor);

static inline bool actor_is_borrowed(const Actor *actor) {
    return actor->borrower != NULL;
}

typedef struct ActorLoad {
    ActorState state;
    uint64_t state_ns;           // How long that has lasted.
    size_t queued;               // Tasks for its next turn.
    uint64_t busy_ns, waited_ns; // In turns; and ready for one, without a worker.
} ActorLoad;

ActorLoad actor_load(Actor *actor);

Scheduler *scheduler_create(const Platform *platform);
void scheduler_destroy(Scheduler *scheduler);

// Calls `run` for each index below `count`, and returns when all are done. Up to `helpers` idle
// workers join in, for as long as no actor needs them. Hold no lock.
void scheduler_run_parallel(Scheduler *scheduler, size_t count, size_t helpers,
                            void (*run)(void *user, size_t index), void *user);

void scheduler_post_to_loop(Scheduler *scheduler, Task *task);

typedef struct SchedulerLoad {
    size_t workers, busy_workers;
    uint64_t busy_ns;
} SchedulerLoad;

SchedulerLoad scheduler_load(Scheduler *scheduler);

// The rest is for the host, with no lock held.

typedef struct Worker {
    // Returns after a wake, which may have come before it, or at that time.
    void (*sleep)(struct Worker *worker, uint64_t until_ns);
    // From any thread that posts, and possibly after this worker's scheduler_work has returned.
    void (*wake)(struct Worker *worker);
    // Guarded by the scheduler.
    bool is_asleep;
    uint64_t until_ns;
} Worker;

// How many threads are about to call scheduler_work. Once they have all returned, set it to zero.
void scheduler_set_worker_count(Scheduler *scheduler, size_t count);
// Takes turns until scheduler_stop.
void scheduler_work(Scheduler *scheduler, Worker *worker);
void scheduler_stop(Scheduler *scheduler);

// Runs the tasks that are queued for the loop. False if there were none.
bool scheduler_run_loop(Scheduler *scheduler);
// Without workers: runs one turn, of the waiting actor that `choice` picks. False if none waits.
bool scheduler_run_turn(Scheduler *scheduler, uint64_t choice);
