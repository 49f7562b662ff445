// Indexes: when they come and go, and that no answer depends on them.
#include "core/index/catalog.h"
#include "core/index/select.h"
#include "core/query/scan.h"
#include "tests/unit/fixture.h"

enum { CROWD = 2000 };

static uint64_t draws;

static float draw(void) {
    return (float)(hash_mix(++draws, 3) % 2000) / 10 - 100;
}

// Ten of each health.
static void fill(void) {
    for (int each = 0; each < CROWD; each++) move_to(spawn_at(0, each / 10), draw(), draw());
}

static wd_query *ball(double x, double y, double radius) {
    return QUERY({.within = &(wd_within){position, .center = {x, y}, .radius = radius}});
}

static wd_query *with_health(int32_t points) {
    return QUERY({.write = health}, {.where = &(wd_where){health, .value = &points}});
}

static wd_explanation explain(wd_query *query) {
    wd_explanation explanation;
    assert_ok(wd_query_explain(query, &explanation));
    return explanation;
}

static void ask_until_indexed(wd_query *query) {
    for (int times = 0; times < 3; times++) explain(query);
    assert_true(explain(query).indexed);
}

// Against testing every row, in order. Takes the query over, and returns how many it finds.
static size_t assert_finds_all(wd_query *query) {
    wd_snapshot found;
    size_t count = 0;
    assert_true(explain(query).indexed);
    assert_ok(wd_query_collect(query, &found));
    vector_each (table, &world->tables) {
        for (uint32_t row = 0; row < (*table)->count; row++) {
            if (!query_matches(query, (*table)->entities[row], UNLIMITED)) continue;
            assert_in_range(count, 0, found.count - 1);
            assert_int_equal(found.rows[count++].entity, (*table)->entities[row]);
        }
    }
    assert_int_equal(found.count, count);
    wd_snapshot_destroy(&found);
    wd_query_destroy(query);
    return count;
}

static void stir(wd_entity *entities, size_t count) {
    for (int write = 0; write < 40; write++) {
        wd_entity *entity = &entities[hash_mix(++draws, 4) % count];
        if (write % 8 == 0) wd_entity_despawn(world, *entity);
        if (!wd_entity_alive(world, *entity)) *entity = spawn_at(0, 0);
        move_to(*entity, draw(), draw());
        set_health(*entity, write % 5);
        if (write % 8 == 1) assert_ok(wd_entity_remove(world, *entity, position));
        if (write % 8 == 2) assert_ok(wd_entity_set(world, *entity, frozen, NULL, 0));
    }
}

TEST(they_follow_entities_through_nested_transactions_that_are_rolled_back) {
    indexes_set_policy(world, INDEXES_ALWAYS);
    wd_entity entities[300] = {0};
    size_t found = 0;
    for (int round = 0; round < 200; round++) {
        Savepoint outer = journal_begin(world);
        stir(entities, COUNT_OF(entities));
        Savepoint inner = journal_begin(world);
        for (int step = 0; step < 3; step++) {
            if (step == 0) stir(entities, COUNT_OF(entities));
            if (step == 1) journal_end(world, inner, round % 2 ? WD_OK : WD_INVALID_VALUE);
            if (step == 2) journal_end(world, outer, round % 3 ? WD_OK : WD_INVALID_VALUE);
            if (hash_mix(++draws, 5) % 3 == 0) continue;
            found += assert_finds_all(ball(draw(), draw(), 30));
            found += assert_finds_all(with_health(round % 5));
        }
    }
    assert_true(found > 10000);
}

TEST(points_that_are_far_away_or_no_numbers_are_found_only_where_they_are) {
    indexes_set_policy(world, INDEXES_ALWAYS);
    const float places[] = {0, 1.5F, -1.5F, 256, -256, 1e30F, INFINITY, -INFINITY, NAN};
    for (size_t place = 0; place < COUNT_OF(places); place++) spawn_at(places[place], 0);
    assert_int_equal(assert_finds_all(ball(0, 0, 1.5)), 3);
    assert_int_equal(assert_finds_all(ball(1e30, 0, 1.5)), 1);
    assert_int_equal(assert_finds_all(ball(0, 0, 1000)), 5);
    wd_query *everywhere = ball(0, 0, INFINITY);
    assert_int_equal(explain(everywhere).matched, 6);
    wd_query_destroy(everywhere);
}

TEST(one_is_built_when_a_pattern_recurs_and_dropped_when_it_stops) {
    fill();
    wd_query *query = with_health(7), *other = with_health(8);
    assert_int_equal(explain(query).examined, CROWD);
    assert_int_equal(world_index_bytes(world), 0);
    ask_until_indexed(query);
    assert_int_equal(explain(other).examined, 10);
    assert_true(world_index_bytes(world) > CROWD * sizeof(wd_entity));
    for (int tick = 0; tick < 512; tick++) assert_ok(wd_world_tick(world, 1));
    assert_int_equal(world_index_bytes(world), 0);
    assert_false(world_has_catalog(world));
    wd_query_destroy(query);
    wd_query_destroy(other);
}

TEST(one_that_costs_more_than_it_saves_is_built_ever_more_seldom) {
    fill();
    wd_query *query = ball(0, 0, 5);
    size_t indexed = 0;
    for (int tick = 0; tick < 200; tick++) {
        for (wd_entity entity = 1; entity <= CROWD; entity++) move_to(entity, draw(), draw());
        indexed += explain(query).indexed;
    }
    assert_in_range(indexed, 1, 30);
    wd_query_destroy(query);
}

TEST(they_give_way_to_entities_when_memory_runs_short) {
    fill();
    wd_query *query = with_health(7);
    ask_until_indexed(query);
    world->limits.max_bytes = world_counted_bytes(world) + 1000;
    while (spawn_at(0, 7)) assert_true(world_counted_bytes(world) <= world->limits.max_bytes);
    assert_true(world_bytes(world) > world->limits.max_bytes - 1000);
    for (int times = 0; times < 10; times++) assert_false(explain(query).indexed);
    assert_int_equal(explain(query).matched, 10 + wd_world_entity_count(world) - CROWD);
    wd_query_destroy(query);
}

TEST(a_write_through_a_pointer_that_was_lent_earlier_is_seen) {
    fill();
    wd_query *query = with_health(7), *zero = with_health(0);
    ask_until_indexed(query);
    int32_t *points = wd_row_write((wd_row){zero, 1}, 0, sizeof *points);
    for (wd_entity entity = 100; entity < 200; entity++) set_health(entity, 1000);
    assert_int_equal(explain(query).matched, 10);
    *points = 7;
    assert_int_equal(explain(query).matched, 11);
    assert_ok(wd_world_tick(world, 1));
    assert_int_equal(assert_finds_all(query), 11);
    wd_query_destroy(zero);
}

TEST(an_iterator_meets_rows_that_begin_to_match_on_its_way) {
    fill();
    wd_query *query = with_health(7);
    ask_until_indexed(query);
    size_t count = 0;
    for (wd_iter it = wd_query_iter(query); wd_iter_next(&it); count += it.count)
        set_health(CROWD, 7);
    assert_int_equal(count, 11);
    wd_query_destroy(query);
}

TEST(readers_with_fewer_rights_leave_room_for_the_others) {
    fill();
    Visibility sees = {&(Names){0}};
    size_t granted = 0;
    for (int size = 0; size <= 20; size++) {
        wd_query *query = query_new(world, NULL);
        if (size < 20) assert_ok(query_restrict(query, &sees));
        assert_ok(query_add(
            query, &(wd_term){.within = &(wd_within){position, .radius = pow(10, size)}}, NULL));
        Budget budget = {INT64_MAX};
        Index *index = catalog_for_view(query, query->tests.items, query, &budget);
        assert_true(!index == !budget_work(&budget) && (index || size < 20));
        granted += index != NULL;
        wd_query_destroy(query);
    }
    assert_int_equal(granted, 3 + 1);
}

TEST(searching_between_writes_hardly_adds_to_the_history) {
    fill();
    wd_query *query = ball(0, 0, 5);
    ask_until_indexed(query);
    Stamp before = world_latest_stamp(world);
    for (wd_entity entity = 1; entity <= 1000; entity++) {
        move_to(entity, 1000, 0);
        assert_true(explain(query).indexed);
    }
    assert_in_range(world_latest_stamp(world) - before, 1, 40);
    assert_finds_all(query);
}

TEST(a_region_is_quiet_until_something_happens_in_it) {
    wd_entity near = spawn_at(0, 0), far = spawn_at(50, 0);
    wd_query *query = ball(0, 0, 3);
    const Test *test = query->tests.items;
    Index *index = catalog_for_view(query, test, query, UNLIMITED);
    Stamp cursor = world_cursor(world);
    index_refresh(world, index);
    move_to(far, 60, 0);
    index_refresh(world, index);
    assert_true(gathered_is_quiet(index_gather_region(index, &test->region), cursor));
    set_health(near, 1);
    index_refresh(world, index);
    assert_false(gathered_is_quiet(index_gather_region(index, &test->region), cursor));
    wd_query_destroy(query);
}

TEST(regions_of_like_size_share_a_grid) {
    wd_query *queries[] = {ball(0, 0, 10), ball(70, 0, 20), ball(0, 0, 1000)};
    Index *grids[COUNT_OF(queries)];
    for (size_t each = 0; each < COUNT_OF(queries); each++) {
        grids[each] = catalog_for_view(queries[each], queries[each]->tests.items, grids, UNLIMITED);
        wd_query_destroy(queries[each]);
    }
    assert_true(grids[0] == grids[1] && grids[0] != grids[2]);
}

TEST(a_grid_keeps_no_buckets_for_where_a_crowd_has_been) {
    indexes_set_policy(world, INDEXES_ALWAYS);
    fill();
    size_t early = 0;
    for (int round = 0; round < 100; round++) {
        for (wd_entity entity = 1; entity <= CROWD; entity++)
            move_to(entity, draw() + 1000.0F * (float)round, draw());
        assert_finds_all(ball(1000 * round, 0, 2));
        if (round == 10) early = world_index_bytes(world);
    }
    assert_true(world_index_bytes(world) <= 2 * early);
}

static size_t examine_nearest(wd_query *query, double x, wd_entity *nearest) {
    Order order = {.limit = 3};
    Entities page = {0};
    Budget budget = {INT64_MAX};
    wd_region center = {{position, .center = {x, 0}}};
    assert_ok(order_add_key(world, &order, &(wd_order_key){.distance = &center}));
    assert_ok(query_prepare(query));
    select_page(query, &order, &budget, &page);
    *nearest = page.items[0];
    vector_free(&page);
    return budget.examined;
}

TEST(the_grid_for_the_nearest_is_fitted_again_once_its_points_have_spread) {
    for (int each = 0; each < 10 * CROWD; each++) spawn_at((float)each / 1000, 0);
    wd_query *query = QUERY({.read = position});
    wd_entity nearest = 0;
    for (int times = 0; times < 3; times++) examine_nearest(query, 5, &nearest);
    assert_in_range(examine_nearest(query, 5, &nearest), 3, 50);
    assert_int_equal(nearest, 5001);
    for (wd_entity entity = 1; entity <= (wd_entity)10 * CROWD; entity++)
        move_to(entity, (float)entity * 100, 0);
    for (int times = 0; times < 40; times++) examine_nearest(query, 70010, &nearest);
    assert_in_range(examine_nearest(query, 70010, &nearest), 3, 50);
    assert_int_equal(nearest, 700);
    wd_query_destroy(query);
}

TEST(pages_by_id_follow_entities_that_come_and_go) {
    static wd_entity entities[3000];
    wd_query *query = QUERY({.read = position}, {.without = frozen});
    for (int round = 0; round < 300; round++) {
        indexes_set_policy(world, round / 50 % 2 ? INDEXES_ALWAYS : INDEXES_NEVER);
        Entities all = {0};
        wd_snapshot page;
        stir(entities, COUNT_OF(entities));
        assert_ok(wd_query_rank(query, NULL, 5, round % 2 ? 10000 : 20, &page));
        scan_list(query, UNLIMITED, &all);
        vector_sort(&all, entity_compare);
        assert_int_equal(page.count, MIN(all.count - 5, round % 2 ? 10000 : 20));
        for (size_t row = 0; row < page.count; row++)
            assert_int_equal(page.rows[row].entity, all.items[5 + row]);
        wd_snapshot_destroy(&page);
        vector_free(&all);
    }
    assert_true(world_index_bytes(world) > 0);
    wd_query_destroy(query);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(they_follow_entities_through_nested_transactions_that_are_rolled_back),
        WITH_WORLD(points_that_are_far_away_or_no_numbers_are_found_only_where_they_are),
        WITH_WORLD(one_is_built_when_a_pattern_recurs_and_dropped_when_it_stops),
        WITH_WORLD(one_that_costs_more_than_it_saves_is_built_ever_more_seldom),
        WITH_WORLD(they_give_way_to_entities_when_memory_runs_short),
        WITH_WORLD(a_write_through_a_pointer_that_was_lent_earlier_is_seen),
        WITH_WORLD(an_iterator_meets_rows_that_begin_to_match_on_its_way),
        WITH_WORLD(readers_with_fewer_rights_leave_room_for_the_others),
        WITH_WORLD(searching_between_writes_hardly_adds_to_the_history),
        WITH_WORLD(a_region_is_quiet_until_something_happens_in_it),
        WITH_WORLD(regions_of_like_size_share_a_grid),
        WITH_WORLD(a_grid_keeps_no_buckets_for_where_a_crowd_has_been),
        WITH_WORLD(the_grid_for_the_nearest_is_fitted_again_once_its_points_have_spread),
        WITH_WORLD(pages_by_id_follow_entities_that_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
