// A query's members over time.
#include "core/sync/view.h"
#include "tests/unit/fixture.h"

static View *open_view(wd_query *query) {
    View *view = view_create(query);
    assert_ok(view_refresh(view, UNLIMITED));
    return view;
}

static void close_view(View *view) {
    wd_query *query = view->query;
    view_destroy(view);
    wd_query_destroy(query);
}

static View *open_region(double radius) {
    return open_view(QUERY({.read = health}, {.within = &(wd_within){position, .radius = radius}}));
}

// Refreshes, and gives the events of that refresh, as "+1 -2".
static const char *refresh(View *view) {
    static Buffer text;
    Stamp cursor = view->refreshed;
    assert_ok(view_refresh(view, UNLIMITED));
    text.size = 0;
    for (size_t place = view_events_after(view, cursor); place < view->events.count; place++) {
        ViewEvent event = view->events.items[place];
        buffer_format(&text, "%s%c%u", text.size ? " " : "", "+-~"[event.kind],
                      entity_index(event.entity));
    }
    return buffer_string(&text);
}

TEST(a_view_that_tables_decide_keeps_nothing) {
    spawn_at(0, 1);
    View *view = open_view(QUERY({.read = health}, {.without = frozen}));
    spawn_at(0, 1);
    assert_string_equal(refresh(view), "");
    assert_int_equal(view_bytes(view), sizeof(View));
    close_view(view);
}

TEST(members_enter_and_leave_with_their_values) {
    wd_where is_low = {health, .comparison = WD_LESS, .value = &(int32_t){10}};
    wd_entity low = spawn_at(0, 1), high = spawn_at(0, 50);
    View *view = open_view(QUERY({.where = &is_low}));
    set_health(low, 20);
    set_health(high, 2);
    assert_string_equal(refresh(view), "-1 +2");
    set_health(high, 30);
    set_health(high, 3);
    assert_string_equal(refresh(view), "");
    assert_true(members_contain(&view->members, high) && !members_contain(&view->members, low));
    close_view(view);
}

TEST(an_entity_that_takes_a_members_index_is_another_member) {
    wd_entity first = spawn_at(1, 0);
    View *view = open_region(5);
    assert_ok(wd_entity_despawn(world, first));
    wd_entity second = spawn_at(1, 0);
    assert_string_equal(refresh(view), "+1 -1");
    assert_true(members_contain(&view->members, second) && !members_contain(&view->members, first));
    close_view(view);
}

TEST(a_region_keeps_its_members_as_it_grows_large_and_small_again) {
    enum { COUNT = MAX_LISTED_MEMBERS + 500 };
    for (int each = 0; each < COUNT; each++) spawn_at(100, 0);
    View *view = open_region(5);
    const size_t sizes[] = {
        10, COUNT, COUNT - 100, 300, 0, MAX_LISTED_MEMBERS, MAX_LISTED_MEMBERS + 1};
    for (size_t round = 0; round < COUNT_OF(sizes); round++) {
        // From alternate ends, so that some come while others go.
        for (wd_entity entity = 1; entity <= COUNT; entity++)
            move_to(entity, (round % 2 ? entity : COUNT + 1 - entity) <= sizes[round] ? 1 : 100, 0);
        refresh(view);
        assert_int_equal(members_count(&view->members), sizes[round]);
        assert_int_equal(view->is_small, sizes[round] <= MAX_LISTED_MEMBERS);
        for (wd_entity entity = 1; entity <= COUNT; entity++) {
            const Vec2 *point = wd_entity_get(world, entity, position, sizeof *point);
            assert_int_equal(members_contain(&view->members, entity), point->x == 1);
        }
    }
    close_view(view);
}

TEST(a_write_to_a_joined_entity_touches_those_that_link_to_it) {
    wd_entity fan = spawn_at(0, 1), idol = spawn_at(0, 2);
    assert_ok(wd_entity_link(world, fan, likes, idol));
    View *view = open_view(
        QUERY({.join = &(wd_join){likes, &(wd_query_desc){.terms = {{.read = health}}}}}));
    move_to(idol, 1, 1);
    assert_string_equal(refresh(view), "");
    set_health(idol, 3);
    assert_string_equal(refresh(view), "~1");
    close_view(view);
}

TEST(a_refresh_that_overdraws_its_budget_answers_for_no_earlier_cursor) {
    View *view = open_region(5);
    Stamp cursor = view->refreshed;
    for (int each = 0; each < 100; each++) spawn_at(1, 0);
    assert_int_equal(view_refresh(view, &(Budget){10}), WD_LIMIT_EXCEEDED);
    assert_ok(view_refresh(view, UNLIMITED));
    assert_int_equal(members_count(&view->members), 100);
    assert_false(view_reaches(view, cursor));
    close_view(view);
}

// What it costs to follow 30 rows that are written in a large scope, with or without much else.
static int64_t spent_beside(size_t hidden_writes, bool sets_marker) {
    Scope scope = {"Position", {.within.radius = 100}};
    wd_query *query = query_new(world, NULL);
    assert_ok(query_restrict(query, &(Visibility){.scope = &scope}));
    for (int term = 0; term < 9; term++)
        assert_ok(query_add(
            query, &(wd_term){.where = &(wd_where){health, NULL, WD_LESS, &(int32_t){5}}}, NULL));
    for (wd_entity entity = 1; entity <= 30; entity++) set_health(entity, 1);
    View *view = open_view(query);
    for (wd_entity entity = 1; entity <= 30; entity++) set_health(entity, entity % 2 ? 9 : 2);
    for (wd_entity entity = 3001; entity < 3001 + hidden_writes; entity++) set_health(entity, 1);
    for (wd_entity entity = 1; sets_marker && entity <= 3000; entity++)
        assert_ok(wd_entity_set(world, entity, frozen, NULL, 0));
    Budget budget = {INT64_MAX};
    assert_ok(view_refresh(view, &budget));
    assert_int_equal(view->is_searched, hidden_writes > 0);
    assert_int_equal(members_count(&view->members), 2985);
    close_view(view);
    return budget.spent;
}

TEST(what_a_scoped_view_spends_does_not_depend_on_hidden_changes) {
    for (int count = 0; count < 23000; count++) spawn_at(count < 3000 ? 0 : 5000, 1);
    assert_int_equal(spent_beside(0, false), 15 * 1 + 15 * 3);
    assert_int_equal(spent_beside(20000, false), 60);
    assert_int_equal(spent_beside(0, true), 60);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(what_a_scoped_view_spends_does_not_depend_on_hidden_changes),
        WITH_WORLD(a_view_that_tables_decide_keeps_nothing),
        WITH_WORLD(members_enter_and_leave_with_their_values),
        WITH_WORLD(an_entity_that_takes_a_members_index_is_another_member),
        WITH_WORLD(a_region_keeps_its_members_as_it_grows_large_and_small_again),
        WITH_WORLD(a_write_to_a_joined_entity_touches_those_that_link_to_it),
        WITH_WORLD(a_refresh_that_overdraws_its_budget_answers_for_no_earlier_cursor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
