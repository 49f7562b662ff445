#include "tests/unit/fixture.h"

static size_t count_of(const wd_query_desc *desc) {
    size_t count = 0;
    for (wd_iter it = wd_query_once(world, desc); wd_iter_next(&it);) count += it.count;
    return count;
}

#define COUNT(...) count_of(&(wd_query_desc){.terms = {__VA_ARGS__}})

TEST(a_cached_query_finds_tables_that_appear_later) {
    wd_query *query = QUERY({.read = health}, {.without = frozen});
    spawn_at(0, 1);
    wd_entity_spawn(world, 1, &(wd_value){health});
    wd_entity_spawn(world, 2, (wd_value[]){{health}, {frozen}});
    size_t count = 0;
    assert_ok(wd_query_count(query, &count));
    assert_int_equal(count, 2);
    wd_query_destroy(query);
}

TEST(a_marker_takes_no_slot_and_an_optional_says_if_it_is_there) {
    wd_entity_spawn(world, 2, (wd_value[]){{health, &(int32_t){7}, sizeof(int32_t)}, {frozen}});
    wd_query *query = QUERY({.read = frozen}, {.read = health}, {.optional = position});
    wd_iter it = wd_query_iter(query);
    assert_true(wd_iter_next(&it));
    assert_int_equal(*(const int32_t *)wd_iter_read(&it, 0, sizeof(int32_t)), 7);
    assert_false(wd_iter_has(&it, 1));
    assert_null(wd_iter_read(&it, 1, sizeof(Vec2)));
    assert_false(wd_iter_next(&it));
    wd_query_destroy(query);
}

TEST(writing_a_read_slot_or_a_wrong_size_ends_the_iteration) {
    spawn_at(0, 1);
    wd_query *query = QUERY({.read = health});
    wd_iter it = wd_query_iter(query);
    assert_true(wd_iter_next(&it));
    assert_null(wd_iter_write(&it, 0, sizeof(int32_t)));
    assert_error(WD_READ_ONLY_SLOT, "Health");
    assert_int_equal(it.count, 0);
    it = wd_query_iter(query);
    assert_true(wd_iter_next(&it));
    assert_null(wd_iter_read(&it, 0, sizeof(int64_t)));
    assert_int_not_equal(spawn_at(0, 0), 0);
    wd_query_destroy(query);
}

TEST(an_open_iterator_locks_the_world_and_says_the_ways_out) {
    wd_entity entity = spawn_at(0, 1);
    wd_query *query = QUERY({.read = health});
    wd_iter it = wd_query_iter(query);
    assert_int_equal(wd_entity_despawn(world, entity), WD_WORLD_LOCKED);
    assert_error(WD_WORLD_LOCKED, "\"mine\"");
    assert_error(WD_WORLD_LOCKED, "wd_query_collect");
    assert_error(WD_WORLD_LOCKED, "wd_commands");
    assert_ok(wd_entity_set(world, entity, health, &(int32_t){2}, sizeof(int32_t)));
    wd_iter_close(&it);
    assert_ok(wd_entity_despawn(world, entity));
    wd_query_destroy(query);
}

TEST(a_snapshot_is_safe_to_spawn_and_despawn_over) {
    wd_entity first = spawn_at(0, 1), second = spawn_at(0, 2);
    wd_query *query = QUERY({.write = health});
    wd_snapshot snapshot;
    assert_ok(wd_query_collect(query, &snapshot));
    assert_ok(wd_entity_despawn(world, first));
    spawn_at(0, 3);
    assert_int_equal(snapshot.count, 2);
    assert_null(wd_row_read(snapshot.rows[0], 0, sizeof(int32_t)));
    assert_false(wd_row_has(snapshot.rows[0], 0));
    *(int32_t *)wd_row_write(snapshot.rows[1], 0, sizeof(int32_t)) = 5;
    assert_int_equal(health_of(second), 5);
    wd_snapshot_destroy(&snapshot);
    wd_query_destroy(query);
}

static void add_childrens_health(wd_row row, void *sum) {
    for (wd_iter it = wd_row_join(row, 0); wd_iter_next(&it);) {
        *(int32_t *)sum += *(const int32_t *)wd_iter_read(&it, 0, sizeof(int32_t));
    }
}

TEST(each_visits_rows_and_their_joins) {
    wd_entity parent = spawn_at(0, 100);
    assert_ok(wd_entity_link(world, spawn_at(0, 1), WD_CHILD_OF, parent));
    assert_ok(wd_entity_link(world, spawn_at(0, 2), WD_CHILD_OF, parent));
    wd_query_desc child = {.terms = {{.read = health}}};
    wd_query *query = QUERY({.join = &(wd_join){WD_CHILD_OF, &child, .reverse = true}});
    int32_t sum = 0;
    assert_ok(wd_query_each(query, add_childrens_health, &sum));
    assert_int_equal(sum, 3);
    wd_query_destroy(query);
}

TEST(single_at_and_resolve_fail_with_the_protocols_kinds) {
    wd_query *query = QUERY({.read = health});
    wd_row row;
    assert_int_equal(wd_query_single(query, &row), WD_NO_ENTITIES);
    wd_entity first = spawn_at(0, 1), bare = wd_entity_spawn(world, 0, NULL);
    assert_ok(wd_query_single(query, &row));
    assert_int_equal(row.entity, first);
    wd_entity second = spawn_at(0, 2);
    assert_int_equal(wd_query_single(query, &row), WD_MULTIPLE_ENTITIES);
    assert_ok(wd_query_at(query, 1, &row));
    assert_int_equal(row.entity, second);
    assert_int_equal(wd_query_at(query, 2, &row), WD_INDEX_OUT_OF_RANGE);
    assert_int_equal(wd_query_resolve(query, bare, &row), WD_QUERY_MISMATCH);
    assert_int_equal(wd_query_resolve(query, 99, &row), WD_MISSING_ENTITY);
    wd_query_destroy(query);
}

TEST(every_clause_of_the_wire_has_its_term) {
    wd_entity near = spawn_at(3, 1), far = spawn_at(9, 2);
    assert_ok(wd_entity_link(world, far, likes, near));
    wd_filter either[] = {{WD_HAS, frozen}, {WD_HAS, likes}};
    assert_int_equal(COUNT({.filter = &(wd_filter){WD_XOR, 0, either, 2}}), 1);
    assert_int_equal(COUNT({.where = &(wd_where){health, NULL, WD_IN, (int32_t[]){1, 2}, 2}}), 2);
    assert_int_equal(COUNT({.where = &(wd_where){position, "x", WD_GREATER, &(float){3}}}), 1);
    assert_int_equal(COUNT({.within = &(wd_within){position, .radius = 3}}), 1);
    assert_int_equal(COUNT({.within = &(wd_within){position, .around = far, .radius = 6}}), 2);
    assert_int_equal(COUNT({.related = &(wd_related){likes, near}}), 1);
    assert_int_equal(COUNT({.read = health, .with = frozen}), 0);
    assert_int_equal(wd_world_error(world)->status, WD_INVALID_QUERY);
}

TEST(a_write_after_the_boundary_does_not_hide_one_before_it) {
    wd_entity entity = spawn_at(0, 1);
    assert_int_equal(COUNT({.added = health}), 0);
    assert_ok(wd_world_tick(world, 1));
    assert_ok(wd_entity_set(world, entity, health, &(int32_t){2}, sizeof(int32_t)));
    assert_int_equal(COUNT({.added = health}, {.changed = health}), 1);
    assert_ok(wd_world_tick(world, 1));
    assert_int_equal(10 * COUNT({.added = health}) + COUNT({.changed = health}), 1);
    assert_ok(wd_world_tick(world, 1));
    assert_int_equal(COUNT({.changed = health}), 0);
}

TEST(writing_a_run_marks_that_run_alone) {
    for (int index = 0; index < 300; index++) spawn_at((float)index, 0);
    assert_ok(wd_world_tick(world, 1));
    wd_within stretch = {position, .box = true, .min = {30}, .max = {229}};
    wd_query_desc middle = {.terms = {{.write = health}, {.within = &stretch}}};
    for (wd_iter it = wd_query_once(world, &middle); wd_iter_next(&it);) {
        assert_non_null(wd_iter_write(&it, 0, sizeof(int32_t)));
    }
    assert_ok(wd_entity_despawn(world, 100)); // The last row moves into a marked block.
    assert_ok(wd_world_tick(world, 1));
    assert_int_equal(COUNT({.changed = health}), 199);
    assert_int_equal(COUNT({.changed = health}, {.within = &stretch}), 199);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(a_cached_query_finds_tables_that_appear_later),
        WITH_WORLD(a_marker_takes_no_slot_and_an_optional_says_if_it_is_there),
        WITH_WORLD(writing_a_read_slot_or_a_wrong_size_ends_the_iteration),
        WITH_WORLD(an_open_iterator_locks_the_world_and_says_the_ways_out),
        WITH_WORLD(a_snapshot_is_safe_to_spawn_and_despawn_over),
        WITH_WORLD(each_visits_rows_and_their_joins),
        WITH_WORLD(single_at_and_resolve_fail_with_the_protocols_kinds),
        WITH_WORLD(every_clause_of_the_wire_has_its_term),
        WITH_WORLD(a_write_after_the_boundary_does_not_hide_one_before_it),
        WITH_WORLD(writing_a_run_marks_that_run_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
