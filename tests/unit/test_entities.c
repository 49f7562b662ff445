#include "core/storage/world.h"
#include "tests/unit/fixture.h"

TEST(a_despawned_id_is_never_given_again) {
    wd_entity first = spawn_at(0, 1);
    assert_ok(wd_entity_despawn(world, first));
    wd_entity second = spawn_at(0, 2);
    assert_int_not_equal(first, second);
    assert_false(wd_entity_alive(world, first));
    assert_int_equal(wd_entity_despawn(world, first), WD_MISSING_ENTITY);
    assert_int_equal(health_of(second), 2);
}

TEST(a_slot_whose_generations_run_out_is_retired) {
    assert_ok(wd_entity_despawn(world, spawn_at(0, 0)));
    location_set_generation(&world->ids.locations.items[1], GENERATION_END - 1);
    wd_entity last = spawn_at(0, 0);
    assert_in_range(last, 1, 999999999999999);
    assert_ok(wd_entity_despawn(world, last));
    assert_int_equal(spawn_at(0, 0), 2);
}

TEST(values_stay_with_their_entities_as_rows_move) {
    wd_entity a = spawn_at(0, 1), b = spawn_at(0, 2), c = spawn_at(0, 3);
    assert_ok(wd_entity_set(world, a, frozen, NULL, 0));
    assert_ok(wd_entity_remove(world, b, position));
    assert_int_equal(100 * health_of(a) + 10 * health_of(b) + health_of(c), 123);
    assert_null(wd_entity_get(world, b, position, sizeof(Vec2)));
}

TEST(a_type_of_the_wrong_size_is_refused) {
    wd_entity entity = spawn_at(0, 1);
    assert_int_not_equal(wd_entity_set(world, entity, health, &(int64_t){2}, 8), WD_OK);
    assert_non_null(strstr(wd_world_error(world)->message, "Health"));
    assert_int_equal(health_of(entity), 1);
    assert_int_equal(
        wd_component_define(world, &(wd_component_desc){"Wide", 8, .value.type = WD_U8}), 0);
}

TEST(fields_in_another_order_are_another_struct) {
    wd_component_desc swapped = {"Position", sizeof(Vec2),
                                 .fields = {{"y", WD_F32}, {"x", WD_F32}}};
    assert_int_equal(wd_component_define(world, &swapped), 0);
    assert_error(WD_SCHEMA_CONFLICT, "Position");
}

TEST(a_name_is_copied_unique_and_found) {
    char text[] = "ship";
    wd_value name = {WD_NAME, &(const char *){text}, sizeof(char *)};
    wd_entity ship = wd_entity_spawn(world, 1, &name);
    assert_int_equal(wd_entity_spawn(world, 1, &name), 0);
    assert_error(WD_NAME_TAKEN, "ship");
    text[0] = 'c';
    assert_int_equal(wd_entity_find(world, "ship"), ship);
    assert_int_equal(wd_entity_find(world, wd_entity_handle(world, ship).text), ship);
    assert_int_equal(wd_world_entity_count(world), 1);
}

TEST(a_chain_of_100000_parents_despawns) {
    wd_entity root = wd_entity_spawn(world, 0, NULL), parent = root;
    for (int depth = 0; depth < 100000; depth++) {
        parent = wd_entity_spawn(world, 1, &(wd_value){WD_CHILD_OF, &parent, sizeof parent});
    }
    assert_int_equal(wd_entity_link(world, root, WD_CHILD_OF, parent), WD_RELATION_CYCLE);
    assert_ok(wd_entity_despawn(world, root));
    assert_int_equal(wd_world_entity_count(world), 0);
}

TEST(a_source_loses_a_despawned_target_and_the_relation_with_the_last) {
    wd_entity fan = spawn_at(0, 0), a = spawn_at(0, 0), b = spawn_at(0, 0);
    assert_ok(wd_entity_set(world, fan, likes, &(wd_targets){(wd_entity[]){b, a}, 2},
                            sizeof(wd_targets)));
    assert_ok(wd_entity_despawn(world, b));
    const wd_targets *left = wd_entity_get(world, fan, likes, sizeof *left);
    assert_true(left && left->count == 1 && left->entities[0] == a);
    assert_ok(wd_entity_despawn(world, a));
    assert_false(wd_entity_has(world, fan, likes));
}

static wd_status meddle_and_fail(wd_world *inside, void *spawned) {
    *(wd_entity *)spawned = spawn_at(0, 9);
    wd_entity_set(inside, 2, health, &(int32_t){9}, sizeof(int32_t));
    wd_resource_set(inside, health, NULL, 0);
    wd_component_define(inside, &(wd_component_desc){.name = "Brief"});
    wd_entity_despawn(inside, 1);
    return wd_world_tick(inside, 1);
}

TEST(a_failed_transaction_leaves_no_trace) {
    wd_entity a = spawn_at(0, 1), b = spawn_at(0, 2), spawned = 0;
    assert_ok(wd_entity_link(world, b, WD_CHILD_OF, a));
    assert_int_not_equal(wd_world_transact(world, meddle_and_fail, &spawned), WD_OK);
    assert_int_equal(10 * health_of(a) + health_of(b), 12);
    assert_true(wd_entity_has(world, b, WD_CHILD_OF));
    assert_null(wd_resource_get(world, health, sizeof(int32_t)));
    assert_int_equal(wd_component_find(world, "Brief"), 0);
    assert_int_equal(spawn_at(0, 0), spawned);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(a_despawned_id_is_never_given_again),
        WITH_WORLD(a_slot_whose_generations_run_out_is_retired),
        WITH_WORLD(values_stay_with_their_entities_as_rows_move),
        WITH_WORLD(a_type_of_the_wrong_size_is_refused),
        WITH_WORLD(fields_in_another_order_are_another_struct),
        WITH_WORLD(a_name_is_copied_unique_and_found),
        WITH_WORLD(a_chain_of_100000_parents_despawns),
        WITH_WORLD(a_source_loses_a_despawned_target_and_the_relation_with_the_last),
        WITH_WORLD(a_failed_transaction_leaves_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
