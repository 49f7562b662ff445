// What differs since a cursor.
#include "core/sync/diff.h"
#include "tests/unit/fixture.h"

static View *view;
static Stamp cursor;

static void watch(wd_query *query) {
    view = view_create(query);
    assert_ok(view_refresh(view, UNLIMITED));
    cursor = view->refreshed;
}

static void close_view(View *closing) {
    wd_query *query = closing->query;
    view_destroy(closing);
    wd_query_destroy(query);
}

// As "added 1 2: Health !Position; removed 3; ", where "!" is for a slot that is null.
static const char *describe(Diff *diff) {
    static Buffer text;
    text.size = 0;
    diff_sort(diff);
    vector_each (group, &diff->groups) {
        buffer_format(&text, "%s", group->added ? "added" : "changed");
        vector_each (run, &group->runs) {
            for (uint32_t row = run->row; row < run->row + run->count; row++)
                buffer_format(&text, " %u", entity_index(run->table->entities[row]));
        }
        buffer_char(&text, ':');
        vector_each (slot, &group->slots)
            buffer_format(&text, " %s%s", slot->absent ? "!" : "",
                          wd_component_name(world, diff_slot_component(view->query, *slot)));
        buffer_text(&text, "; ");
    }
    vector_each (entity, &diff->removed)
        buffer_format(&text, "removed %u; ", entity_index(*entity));
    diff_free(diff);
    return buffer_string(&text);
}

static const char *since(View *before, Stamp from) {
    Diff diff = {0};
    assert_ok(view_refresh(before, UNLIMITED));
    assert_ok(view_refresh(view, UNLIMITED));
    diff_since(&diff, before, view, from);
    cursor = view->refreshed;
    return describe(&diff);
}

static const char *next(void) {
    return since(view, cursor);
}

// The same story must come out of each of the three ways in which a view knows its members.
static void tell_story(wd_term deciding) {
    for (int each = 0; each < 4; each++) spawn_at(0, 0);
    watch(QUERY({.read = position}, {.optional = health}, {.without = frozen}, deciding));
    Stamp first = cursor;
    assert_string_equal(next(), "");
    set_health(1, 5);
    move_to(2, 1, 0);
    set_health(3, 5);
    assert_string_equal(next(), "changed 1 3: Health; changed 2: Position; ");
    assert_ok(wd_entity_remove(world, 1, health));
    assert_ok(wd_entity_set(world, 2, frozen, NULL, 0));
    spawn_at(0, 0);
    assert_string_equal(next(), "changed 1: !Health; added 5: Position Health; removed 2; ");
    assert_ok(wd_entity_remove(world, 2, frozen));
    assert_ok(wd_entity_despawn(world, 5));
    assert_string_equal(next(), "added 2: Position Health; removed 5; ");
    assert_string_equal(since(view, first),
                        "changed 1: !Health; changed 2: Position; changed 3: Health; ");
    Diff whole = {0};
    diff_whole(&whole, view);
    assert_string_equal(describe(&whole),
                        "added 1: Position !Health; added 2 3 4: Position Health; ");
    close_view(view);
}

TEST(a_query_that_tables_decide_brings_only_what_differs) {
    tell_story((wd_term){0});
}

TEST(a_query_with_a_condition_brings_only_what_differs) {
    tell_story((wd_term){
        .where = &(wd_where){position, "x", .comparison = WD_LESS, .value = &(float){9}}});
}

TEST(a_query_with_a_region_brings_only_what_differs) {
    tell_story((wd_term){.within = &(wd_within){position, .radius = 9}});
}

TEST(a_region_that_moves_brings_what_it_gains_and_loses) {
    for (int x = 0; x < 5; x++) spawn_at((float)x, 0);
    watch(QUERY({.read = health}, {.within = &(wd_within){position, .center = {1}, .radius = 1}}));
    View *before = view;
    set_health(2, 1);
    set_health(4, 1);
    view = view_create(
        QUERY({.read = health}, {.within = &(wd_within){position, .center = {2}, .radius = 1}}));
    assert_string_equal(since(before, cursor), "changed 2: Health; added 4: Health; removed 1; ");
    close_view(before);
    close_view(view);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(a_query_that_tables_decide_brings_only_what_differs),
        WITH_WORLD(a_query_with_a_condition_brings_only_what_differs),
        WITH_WORLD(a_query_with_a_region_brings_only_what_differs),
        WITH_WORLD(a_region_that_moves_brings_what_it_gains_and_loses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
