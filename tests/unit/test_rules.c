// Timers, ttls, procedures and alters inside transactions; and `once` keys by the clock.
#include <stdio.h>

#include "core/storage/alter.h"
#include "tests/unit/hub_fixture.h"

// The data of the events that a system has heard, each followed by a space.
static char heard[256];

static void listen(wd_system_context *context) {
    for (size_t index = 0; index < context->event_count; index++) {
        size_t length = strlen(heard);
        snprintf(heard + length, sizeof heard - length, "%s ", context->events[index].data);
    }
}

static void add_listener(void) {
    heard[0] = '\0';
    assert_ok(wd_system_add(world, &(wd_system_desc){"listen", listen, .events = {"due"}}));
}

TEST(timers_fire_by_deadline_and_then_by_start) {
    add_listener();
    wd_timer_start(world, 0.3, "due", "3");
    wd_timer_start(world, 0.2, "due", "1");
    wd_timer cancelled = wd_timer_start(world, 0.2, "due", "9");
    wd_timer_start(world, 0.2, "due", "2");
    wd_timer_start(world, 0.3001, "due", "4");
    assert_true(wd_timer_cancel(world, cancelled) && !wd_timer_cancel(world, cancelled));
    assert_ok(wd_world_tick(world, 0.1));
    assert_string_equal(heard, "");
    assert_ok(wd_world_tick(world, 0.1999999));
    assert_string_equal(heard, "1 2 3 ");
    assert_false(wd_timer_start(world, -1, "due", NULL) || wd_timer_start(world, NAN, "due", NULL));
}

TEST(a_rollback_brings_timers_and_ttls_back) {
    add_listener();
    wd_entity doomed = spawn_at(0, 1), spared = spawn_at(0, 2);
    wd_timer kept = wd_timer_start(world, 1, "due", "1");
    assert_ok(wd_entity_set_ttl(world, doomed, 1));
    Savepoint savepoint = journal_begin(world);
    wd_timer undone = wd_timer_start(world, 1, "due", "2");
    assert_true(wd_timer_cancel(world, kept));
    assert_ok(wd_entity_set_ttl(world, spared, 1));
    assert_ok(wd_entity_set_ttl(world, doomed, 9));
    assert_ok(wd_entity_despawn(world, doomed));
    journal_end(world, savepoint, WD_REFUSED);
    assert_int_not_equal(wd_timer_start(world, 9, "due", "3"), undone);
    assert_ok(wd_world_tick(world, 1));
    assert_string_equal(heard, "1 ");
    assert_true(!wd_entity_alive(world, doomed) && wd_entity_alive(world, spared));
}

TEST(a_rollback_undoes_an_alter_and_the_writes_around_it) {
    wd_entity first = spawn_at(1, 300), second = spawn_at(2, 5);
    wd_alter_desc narrower = {.fields = {{"value", WD_U8}}};
    assert_int_equal(wd_component_convert(world, health, &narrower), WD_INVALID_VALUE);
    Savepoint savepoint = journal_begin(world);
    set_health(first, 200);
    assert_ok(component_alter_fields(world, health, &narrower, true));
    assert_int_equal(*(const uint8_t *)wd_entity_get(world, first, health, 1), 200);
    assert_ok(wd_entity_set(world, second, frozen, NULL, 0));
    assert_ok(wd_entity_despawn(world, first));
    journal_end(world, savepoint, WD_REFUSED);
    assert_true(health_of(first) == 300 && health_of(second) == 5);
}

static wd_status hurt(wd_procedure_context *context) {
    int32_t left = health_of(context->from) - *(const int32_t *)context->args;
    set_health(context->from, left);
    wd_commands_spawn(context->commands, 0, NULL);
    return left < 0 ? wd_procedure_refuse(context, "too weak", "[1]")
                    : wd_procedure_return(context, "true");
}

TEST(a_procedure_is_one_transaction_with_its_commands) {
    wd_entity hero = spawn_at(0, 5);
    const char *answer = NULL;
    assert_ok(
        wd_procedure_add(world, &(wd_procedure_desc){"hurt", hurt, .args = {{"by", WD_I32}}}));
    assert_ok(wd_procedure_call(world, "hurt", &(int32_t){3}, sizeof(int32_t), hero, &answer));
    assert_string_equal(answer, "true");
    wd_procedure_call(world, "hurt", &(int32_t){3}, sizeof(int32_t), hero, &answer);
    assert_error(WD_REFUSED, "too weak");
    assert_string_equal(answer, "[1]");
    wd_procedure_call(world, "hurt", &(int64_t){1}, sizeof(int64_t), hero, NULL);
    assert_error(WD_INVALID_VALUE, "take 4 bytes, not 8");
    assert_true(health_of(hero) == 2 && wd_world_entity_count(world) == 2);
}

static const char *spawn_once(void) {
    peer_request(&peer, "entity.spawn", "{\"once\":\"key\"}");
    rig_settle(rig);
    rig_commit(rig, NULL);
    rig_settle(rig);
    return buffer_string(&peer.inbox);
}

TEST(a_key_lasts_an_hour_by_the_clock_through_a_restart) {
    assert_holds(spawn_once(), "{\"entity\":1}");
    rig_pass_time(rig, 3599000);
    peer_disconnect(&peer);
    assert_true(rig_restart(rig));
    peer_connect(&peer, rig);
    assert_holds(spawn_once(), "{\"entity\":1}");
    rig_pass_time(rig, 2000);
    assert_null(strstr(spawn_once(), "{\"entity\":1}"));
    assert_int_equal(wd_world_entity_count(rig_world(rig, "main")), 2);
}

TEST(a_replay_waits_for_the_commit_of_its_first_try) {
    peer_connect(&other, rig);
    assert_string_equal(call(&peer, "entity.spawn", "{\"once\":\"key\"}"), "");
    assert_string_equal(call(&other, "entity.spawn", "{\"once\":\"key\"}"), "");
    rig_commit(rig, "the disk is full");
    rig_settle(rig);
    assert_holds(buffer_string(&peer.inbox), "StorageFailed");
    assert_holds(buffer_string(&other.inbox), "StorageFailed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(timers_fire_by_deadline_and_then_by_start),
        WITH_WORLD(a_rollback_brings_timers_and_ttls_back),
        WITH_WORLD(a_rollback_undoes_an_alter_and_the_writes_around_it),
        WITH_WORLD(a_procedure_is_one_transaction_with_its_commands),
        WITH_STORE(a_key_lasts_an_hour_by_the_clock_through_a_restart),
        WITH_STORE(a_replay_waits_for_the_commit_of_its_first_try),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
