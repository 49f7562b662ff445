// The spatial index, against looking at every entity.
#include <math.h>

#include "core/index/grid.h"
#include "tests/unit/fixture.h"

static wd_query *ball(double x, double y, double radius) {
    return QUERY({.within = &(wd_within){position, .center = {x, y}, .radius = radius}});
}

static Stamp refresh(Grid *grid) {
    grid_refresh(world, grid, history_cursor(&world->history));
    return world->history.now;
}

// Takes the query over. Returns how many it finds.
static size_t assert_finds_all(const Grid *grid, wd_query *query) {
    Entities found = {0};
    size_t count = 0;
    grid_search(grid, query_region(query, 0), &found);
    assert_ok(wd_query_count(query, &count));
    assert_int_equal(found.count, count);
    vector_sort(&found, entity_compare);
    vector_each (entity, &found) {
        assert_true(query_matches(query, *entity, UNLIMITED));
        assert_true(entity == found.items || entity[-1] != *entity);
    }
    vector_free(&found);
    wd_query_destroy(query);
    return count;
}

static float draw(uint64_t *draws) {
    return (float)(hash_mix(++*draws, 3) % 2000) / 10 - 100;
}

TEST(it_follows_entities_that_come_move_and_go) {
    wd_query *query = ball(0, 0, 15);
    Grid *grid = grid_acquire(query);
    wd_entity entities[300] = {0};
    size_t found = 0;
    for (uint64_t draws = 0; draws < 20000;) {
        for (int write = 0; write < 40; write++) {
            wd_entity *entity = &entities[hash_mix(++draws, 4) % COUNT_OF(entities)];
            if (write % 8 == 0) wd_entity_despawn(world, *entity);
            if (!wd_entity_alive(world, *entity)) *entity = spawn_at(0, 0);
            move_to(*entity, draw(&draws), draw(&draws));
            if (write % 8 == 1) assert_ok(wd_entity_remove(world, *entity, position));
        }
        refresh(grid);
        found += assert_finds_all(grid, ball(draw(&draws), draw(&draws), 15));
    }
    assert_true(found > 300);
    grid_release(world, grid);
    wd_query_destroy(query);
}

TEST(points_that_are_far_away_or_no_numbers_are_found_only_where_they_are) {
    wd_query *query = ball(0, 0, 1.5);
    Grid *grid = grid_acquire(query); // Its cells are 1 wide.
    const float places[] = {0, 1.5F, -1.5F, GRID_SIDE, -GRID_SIDE, 1e30F, INFINITY, -INFINITY, NAN};
    for (size_t place = 0; place < COUNT_OF(places); place++) spawn_at(places[place], 0);
    refresh(grid);
    assert_int_equal(assert_finds_all(grid, ball(0, 0, 1.5)), 3);
    assert_int_equal(assert_finds_all(grid, ball(1e30, 0, 1.5)), 1);
    assert_int_equal(assert_finds_all(grid, ball(0, 0, 1000)), 5);
    grid_release(world, grid);
    wd_query_destroy(query);
}

TEST(a_region_is_quiet_until_something_happens_in_it) {
    wd_entity near = spawn_at(0, 0), far = spawn_at(50, 0);
    wd_query *query = ball(0, 0, 3);
    Grid *grid = grid_acquire(query);
    Stamp cursor = refresh(grid);
    move_to(far, 60, 0);
    refresh(grid);
    assert_true(grid_is_quiet(grid, query_region(query, 0), cursor));
    set_health(near, 1);
    refresh(grid);
    assert_false(grid_is_quiet(grid, query_region(query, 0), cursor));
    grid_release(world, grid);
    wd_query_destroy(query);
}

TEST(regions_of_like_size_share_a_grid_until_the_last_lets_go) {
    wd_query *queries[] = {ball(0, 0, 10), ball(70, 0, 20), ball(0, 0, 1000)};
    Grid *grids[COUNT_OF(queries)];
    for (size_t each = 0; each < COUNT_OF(queries); each++)
        grids[each] = grid_acquire(queries[each]);
    assert_true(grids[0] == grids[1] && grids[0] != grids[2]);
    for (size_t each = 0; each < COUNT_OF(queries); each++) {
        grid_release(world, grids[each]);
        wd_query_destroy(queries[each]);
        grids_collect(world, true);
        assert_int_equal(world->grids.count, 2 - each);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(it_follows_entities_that_come_move_and_go),
        WITH_WORLD(points_that_are_far_away_or_no_numbers_are_found_only_where_they_are),
        WITH_WORLD(a_region_is_quiet_until_something_happens_in_it),
        WITH_WORLD(regions_of_like_size_share_a_grid_until_the_last_lets_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
