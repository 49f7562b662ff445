// Turns, tasks and alarms, on a clock that jumps.
#include "core/base/buffer.h"
#include "protocol/world/scheduler.h"
#include "tests/unit/fixture.h"

typedef struct Player {
    Actor actor;
    char name;
    uint64_t alarm_ns; // That its next turn sets.
} Player;

typedef struct Errand {
    Task task;
    char name;
    struct Errand *next; // To post to the first player, when this one runs.
} Errand;

static uint64_t now_ns;
static Scheduler *scheduler;
static Player players[26];
static Buffer story; // A letter for each task, and for each end of a turn.

static uint64_t read_clock(__attribute__((unused)) void *self) {
    return now_ns;
}

static uint64_t end_turn(Actor *actor) {
    Player *player = CONTAINER_OF(actor, Player, actor);
    assert_true(actor_is_current(actor));
    buffer_char(&story, player->name);
    uint64_t alarm_ns = player->alarm_ns;
    player->alarm_ns = NEVER;
    return alarm_ns;
}

static void run_errand(Task *task) {
    const Errand *errand = CONTAINER_OF(task, Errand, task);
    buffer_char(&story, errand->name);
    now_ns += 10;
    if (errand->next) actor_post(&players[0].actor, &errand->next->task);
}

static int open_scheduler(__attribute__((unused)) void **state) {
    static const Platform platform = {.clock_ns = read_clock};
    now_ns = 1;
    scheduler = scheduler_create(&platform);
    for (size_t each = 0; each < COUNT_OF(players); each++)
        players[each] = (Player){{scheduler, end_turn, NULL, 1}, (char)('A' + each), NEVER};
    return 0;
}

static int close_scheduler(__attribute__((unused)) void **state) {
    for (size_t each = 0; each < COUNT_OF(players); each++)
        assert_int_equal(players[each].actor.references, 1);
    scheduler_destroy(scheduler);
    buffer_free(&story);
    return 0;
}

static const char *run_all(void) {
    story.size = 0;
    while (scheduler_run_turn(scheduler, 0)) {
    }
    return buffer_string(&story);
}

TEST(a_task_that_comes_during_a_turn_waits_behind_other_actors) {
    Errand late = {{run_errand}, 'z'}, first = {{run_errand}, 'x', &late},
           second = {{run_errand}, 'y'}, urgent = {{run_errand}, 'u'};
    actor_post(&players[0].actor, &first.task);
    actor_wake(&players[1].actor);
    actor_post(&players[0].actor, &second.task);
    actor_post_urgent(&players[0].actor, &urgent.task);
    assert_string_equal(run_all(), "uxyABzA");
}

TEST(alarms_ring_in_order_and_a_turn_replaces_its_actors_alarm) {
    for (size_t each = 0; each < COUNT_OF(players); each++) {
        Player *player = &players[each * 7 % COUNT_OF(players)];
        player->alarm_ns = 100 + (uint64_t)(player - players);
        actor_wake(&player->actor);
    }
    run_all();
    actor_wake(&players[2].actor);
    assert_string_equal(run_all(), "C");
    now_ns = 104;
    assert_string_equal(run_all(), "ABDE");
    now_ns = 200;
    assert_string_equal(run_all(), "FGHIJKLMNOPQRSTUVWXYZ");
}

TEST(time_is_counted_as_busy_or_as_waiting) {
    Errand errand = {{run_errand}, 'x'};
    actor_post(&players[0].actor, &errand.task);
    actor_wake(&players[1].actor);
    now_ns += 5;
    ActorLoad load = actor_load(&players[0].actor);
    assert_true(load.state == ACTOR_WAITING && load.queued == 1 && load.state_ns == 5);
    run_all();
    load = actor_load(&players[0].actor);
    assert_true(load.state == ACTOR_IDLE && load.busy_ns == 10 && load.waited_ns == 5);
    assert_int_equal(actor_load(&players[1].actor).waited_ns, 15);
    assert_int_equal(scheduler_load(scheduler).busy_ns, 10);
}

#define WITH_SCHEDULER(name) cmocka_unit_test_setup_teardown(name, open_scheduler, close_scheduler)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SCHEDULER(a_task_that_comes_during_a_turn_waits_behind_other_actors),
        WITH_SCHEDULER(alarms_ring_in_order_and_a_turn_replaces_its_actors_alarm),
        WITH_SCHEDULER(time_is_counted_as_busy_or_as_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
