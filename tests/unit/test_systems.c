#include "tests/unit/fixture.h"

TEST(commands_wait_until_applied_and_skip_what_has_gone) {
    wd_entity doomed = spawn_at(0, 1), thawed = wd_entity_spawn(world, 1, &(wd_value){frozen});
    wd_commands *commands = wd_commands_create(world);
    wd_entity born = wd_commands_spawn(commands, 1, &(wd_value){frozen});
    assert_ok(wd_commands_set(commands, born, health, &(int32_t){4}, sizeof(int32_t)));
    assert_ok(wd_commands_remove(commands, thawed, frozen));
    assert_ok(wd_commands_despawn(commands, doomed));
    assert_ok(wd_commands_despawn(commands, doomed));
    assert_false(wd_entity_alive(world, born));
    assert_ok(wd_commands_apply(commands));
    assert_int_equal(health_of(born), 4);
    assert_false(wd_entity_alive(world, doomed) || wd_entity_has(world, thawed, frozen));
    wd_commands_spawn(commands, 1, &(wd_value){WD_NAME, &(const char *){"never"}, sizeof(char *)});
    wd_commands_destroy(commands);
    assert_int_equal(wd_world_entity_count(world), 2);
}

static void spawn_one(wd_system_context *context) {
    wd_commands_spawn(context->commands, 1, &(wd_value){health});
}

static void count_matches(wd_system_context *context) {
    wd_query_count(context->queries[0], context->user);
}

TEST(a_boundary_between_systems_shows_the_second_what_the_first_added) {
    size_t without = 9, with = 9;
    wd_query_desc fresh = {.terms = {{.added = health}}};
    assert_ok(wd_system_add(world, &(wd_system_desc){"spawn", spawn_one}));
    assert_ok(
        wd_system_add(world, &(wd_system_desc){"a", count_matches, {&fresh}, .user = &without}));
    assert_ok(wd_system_add(
        world,
        &(wd_system_desc){"b", count_matches, {&fresh}, .boundary_before = true, .user = &with}));
    assert_ok(wd_world_tick(world, 1));
    assert_int_equal(without, 0);
    assert_int_equal(with, 1);
    assert_int_equal(wd_world_tick_count(world), 1);
}

static void add_time_and_events(wd_system_context *context) {
    *(int32_t *)context->resources[0] +=
        (int32_t)context->delta_seconds + (int32_t)context->event_count;
}

TEST(a_system_gets_its_time_step_resources_and_each_event_once) {
    assert_ok(wd_system_add(world, &(wd_system_desc){"sum", add_time_and_events,
                                                     .resources = {{.write = health}},
                                                     .events = {"hit"}}));
    assert_int_equal(wd_world_tick(world, 100), WD_MISSING_RESOURCE);
    assert_error(WD_MISSING_RESOURCE, "\"sum\"");
    assert_ok(wd_resource_set(world, health, NULL, 0));
    assert_ok(wd_event_emit(world, &(wd_event){"hit"}));
    assert_ok(wd_event_emit(world, &(wd_event){"miss"}));
    assert_ok(wd_world_tick(world, 100));
    assert_ok(wd_world_tick(world, 100));
    assert_ok(wd_system_remove(world, "sum"));
    assert_ok(wd_world_tick(world, 100));
    assert_int_equal(*(const int32_t *)wd_resource_get(world, health, sizeof(int32_t)), 201);
}

static void leave_open(wd_system_context *context) {
    wd_query_iter(context->queries[0]);
}

TEST(a_system_that_leaves_an_iterator_open_is_told_and_the_next_still_runs) {
    wd_system_desc careless = {"careless", leave_open, {&(wd_query_desc){0}}};
    assert_ok(wd_system_add(world, &careless));
    assert_int_equal(wd_system_add(world, &careless), WD_NAME_TAKEN);
    assert_ok(wd_system_add(world, &(wd_system_desc){"spawn", spawn_one}));
    assert_int_equal(wd_world_tick(world, 1), WD_WORLD_LOCKED);
    assert_error(WD_WORLD_LOCKED, "wd_iter_close");
    assert_int_equal(wd_world_entity_count(world), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(commands_wait_until_applied_and_skip_what_has_gone),
        WITH_WORLD(a_boundary_between_systems_shows_the_second_what_the_first_added),
        WITH_WORLD(a_system_gets_its_time_step_resources_and_each_event_once),
        WITH_WORLD(a_system_that_leaves_an_iterator_open_is_told_and_the_next_still_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
