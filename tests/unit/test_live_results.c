// Rankings and groups over time, at sizes that the seeded simulation does not reach.
#include "core/index/select.h"
#include "core/sync/group_view.h"
#include "core/sync/ranking.h"
#include "tests/unit/fixture.h"

enum { CROWD = 5000 };

static uint64_t draws;

static uint32_t draw(uint32_t below) {
    return hash_mix(++draws, 3) % below;
}

static View *open_ranking(wd_order_key key, size_t offset, size_t limit) {
    wd_query *query = QUERY({.read = health});
    Order order = {offset, limit};
    assert_ok(order_add_key(world, &order, &key));
    query_set_order(query, &order);
    return view_create(query);
}

static void close_view(View *view) {
    wd_query *query = view->query;
    view_destroy(view);
    wd_query_destroy(query);
}

// Returns the work that it took.
static int64_t refresh_and_compare(View *view) {
    Budget budget = {INT64_MAX};
    Entities all = {0};
    assert_ok(view_refresh(view, &budget));
    vector_each (table, &view->query->cache.tables)
        entities_append(&all, (*table)->entities, (*table)->count);
    const Order *order = view->query->order;
    order_sort(order, world, &all, order_end(order), UNLIMITED);
    wd_targets page = ranking_page(view->ranking);
    assert_int_equal(page.count, all.count - order->offset);
    assert_memory_equal(page.entities, all.items + order->offset, page.count * sizeof(wd_entity));
    vector_free(&all);
    return budget_work(&budget);
}

TEST(a_ranking_stays_right_while_leaders_fall_rise_and_go) {
    for (int each = 0; each < CROWD; each++) spawn_at((float)draw(1000), (int32_t)draw(300));
    View *views[] = {
        open_ranking((wd_order_key){{health}, .descending = true}, 0, 10),
        open_ranking((wd_order_key){{health}}, 100, 50),
        open_ranking((wd_order_key){.distance = &(wd_region){{position, .around = 1}}}, 1, 5)};
    for (int round = 0; round < 300; round++) {
        if (round % 50 == 0) indexes_set_policy(world, round / 50 % 3);
        for (size_t each = 0; each < COUNT_OF(views); each++) {
            refresh_and_compare(views[each]);
            wd_entity leader = ranking_page(views[each]->ranking).entities[draw(5)];
            set_health(leader, (int32_t)draw(300));
            if (leader != 1 && draw(2)) assert_ok(wd_entity_despawn(world, leader));
        }
        spawn_at((float)draw(1000), (int32_t)draw(300));
        if (draw(4) == 0) move_to(1, (float)draw(1000), 0);
    }
    for (size_t each = 0; each < COUNT_OF(views); each++) close_view(views[each]);
}

TEST(taking_the_best_at_every_tick_does_not_cost_the_whole_world_each_time) {
    enum { MANY = 40000, TICKS = 200 };
    for (int each = 0; each < MANY; each++) spawn_at(0, (int32_t)draw(1000000));
    View *view = open_ranking((wd_order_key){{health}}, 0, 50);
    int64_t first = refresh_and_compare(view);
    Budget budget = {INT64_MAX};
    for (int tick = 0; tick < TICKS; tick++) {
        wd_targets page = ranking_page(view->ranking);
        assert_ok(entities_despawn(world, page.entities, page.count));
        assert_ok(view_refresh(view, &budget));
    }
    refresh_and_compare(view);
    assert_true(budget_work(&budget) < first * TICKS / 5);
    close_view(view);
}

// By health, with the greatest x.
static GroupView *open_groups(void) {
    wd_query *query = QUERY({.read = health});
    Aggregate aggregate = {0};
    assert_ok(aggregate_add_key(world, &aggregate, (wd_path){health}));
    assert_ok(aggregate_add_value(world, &aggregate, "", (wd_aggregate){WD_MAX, {position, "x"}}));
    query_set_aggregate(query, &aggregate);
    return group_view_create(query, -1);
}

static void close_groups(GroupView *view) {
    wd_query *query = view->query;
    group_view_destroy(view);
    wd_query_destroy(query);
}

static Stamp refresh_groups(GroupView *view) {
    assert_ok(group_view_refresh(view, UNLIMITED, SIZE_MAX));
    return view->refreshed;
}

// As "key=max -key".
static const char *told(const GroupView *view, Stamp cursor) {
    static Buffer text;
    GroupList changed = {0}, gone = {0};
    group_view_diff(view, view, cursor, UNLIMITED, &changed, &gone);
    text.size = 0;
    vector_each (group, &changed)
        buffer_format(&text, "%d=%g ", (int)(*group)->key->value.whole,
                      group_view_value(view, *group, 0).value.real);
    vector_each (group, &gone) buffer_format(&text, "-%d ", (int)(*group)->key->value.whole);
    vector_free(&changed);
    vector_free(&gone);
    return buffer_string(&text);
}

TEST(a_maximum_falls_to_the_next_each_time_that_it_leaves) {
    wd_entity by_x[CROWD];
    for (uint32_t each = 0; each < CROWD; each++)
        by_x[each * 7 % CROWD] = spawn_at((float)(each * 7 % CROWD), 1);
    GroupView *view = open_groups();
    for (int x = CROWD - 1; x > 0; x--) {
        char wanted[32];
        Stamp cursor = refresh_groups(view);
        x % 2 ? move_to(by_x[x], -(float)draw(100), 0) : (void)wd_entity_despawn(world, by_x[x]);
        refresh_groups(view);
        snprintf(wanted, sizeof wanted, "1=%d ", x - 1);
        assert_string_equal(told(view, cursor), wanted);
    }
    close_groups(view);
}

TEST(a_reader_from_before_the_log_is_told_of_groups_until_one_that_went_is_forgotten) {
    wd_entity busy = spawn_at(0, 1), leaving = spawn_at(5, 2);
    spawn_at(6, 3);
    GroupView *view = open_groups();
    Stamp cursor = refresh_groups(view);
    for (int round = 1; round <= 20000; round++) {
        move_to(busy, (float)round, 0);
        refresh_groups(view);
        if (round != 10000) continue;
        assert_ok(wd_entity_despawn(world, leaving));
        refresh_groups(view);
        assert_true(group_view_reaches(view, cursor) && view->forgotten > cursor);
        assert_string_equal(told(view, cursor), "1=10000 -2 ");
    }
    assert_false(group_view_reaches(view, cursor));
    assert_int_equal(view->groups.by_hash.count, 2);
    close_groups(view);
}

TEST(groups_that_take_too_much_memory_give_up_and_can_start_again) {
    for (int each = 0; each < CROWD; each++) spawn_at((float)each, 1);
    GroupView *view = open_groups();
    group_view_refresh(view, UNLIMITED, 10000);
    assert_error(WD_LIMIT_EXCEEDED, "over 10000 bytes");
    refresh_groups(view);
    assert_string_equal(told(view, 0), "1=4999 ");
    close_groups(view);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(a_ranking_stays_right_while_leaders_fall_rise_and_go),
        WITH_WORLD(taking_the_best_at_every_tick_does_not_cost_the_whole_world_each_time),
        WITH_WORLD(a_maximum_falls_to_the_next_each_time_that_it_leaves),
        WITH_WORLD(a_reader_from_before_the_log_is_told_of_groups_until_one_that_went_is_forgotten),
        WITH_WORLD(groups_that_take_too_much_memory_give_up_and_can_start_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
