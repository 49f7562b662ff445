// What is freed comes back, and the work of one request does not grow with the world.
#include <stdio.h>

#include "core/query/scan.h"
#include "core/sync/diff.h"
#include "tests/unit/fixture.h"

enum { MARKERS = 18 };
static wd_component markers[MARKERS];

static void define_markers(void) {
    for (int index = 0; index < MARKERS; index++) {
        char name[32];
        snprintf(name, sizeof name, "Status%d", index);
        markers[index] = wd_component_define(world, &(wd_component_desc){.name = name});
    }
}

// A Gray code, so that each step leads to a set of markers that no step has had before.
static void toggle(wd_entity entity, size_t step) {
    wd_component marker = markers[__builtin_ctzll(step)];
    assert_ok(wd_entity_has(world, entity, marker) ? wd_entity_remove(world, entity, marker)
                                                   : wd_entity_set(world, entity, marker, NULL, 0));
}

TEST(an_entity_can_go_through_more_tables_than_a_world_may_have) {
    define_markers();
    wd_entity entity = spawn_at(0, 7);
    wd_query *query = QUERY({.read = health});
    for (size_t step = 1; step < 200000; step++) {
        toggle(entity, step);
        if (step % 1000) continue;
        wd_world_tick(world, 1);
        wd_row row;
        assert_ok(wd_query_single(query, &row));
        assert_int_equal(*(const int32_t *)wd_row_read(row, 0, sizeof(int32_t)), 7);
        assert_in_range(world_table_count(world), 2, 70);
    }
    wd_query_destroy(query);
}

TEST(a_difference_still_knows_a_table_that_has_been_retired) {
    define_markers();
    wd_entity leaver = spawn_at(0, 1), wanderer = wd_entity_spawn(world, 0, NULL);
    wd_query *query = QUERY({.read = health});
    View *view = view_create(query);
    assert_ok(view_refresh(view, UNLIMITED));
    Stamp cursor = view->refreshed;
    const Table *left = world_table(world, world_location(world, leaver));
    assert_ok(wd_entity_remove(world, leaver, health));
    for (size_t step = 1; step < 500; step++) toggle(wanderer, step);
    assert_ok(wd_component_drop(world, position));
    assert_int_equal(left->index, NO_TABLE);

    Diff diff = {0};
    assert_ok(view_refresh(view, UNLIMITED));
    assert_true(view_reaches(view, cursor));
    diff_since(&diff, view, view, cursor);
    assert_int_equal(diff.removed.count, 1);
    assert_int_equal(diff.removed.items[0], leaver);
    diff_free(&diff);
    view_destroy(view);
    wd_query_destroy(query);
}

static Entities spawn_many(size_t count) {
    Entities entities = {0};
    while (count--) vector_push(&entities, spawn_at(0, 0));
    return entities;
}

TEST(the_rows_of_despawned_entities_are_given_back) {
    Entities entities = spawn_many(500000);
    assert_ok(entities_despawn(world, entities.items + 10, entities.count - 10));
    assert_in_range(world->reserved_bytes, 1, 4096);
    vector_free(&entities);
}

static wd_status despawn_and_fail(wd_world *self, void *doomed) {
    assert_ok(entities_despawn(self, ((Entities *)doomed)->items, ((Entities *)doomed)->count));
    return WD_FORBIDDEN;
}

TEST(a_list_that_loses_many_targets_keeps_the_rest_in_order_or_all_after_a_failure) {
    Entities targets = spawn_many(3000), doomed = {0};
    for (size_t index = 0; index < targets.count; index++) {
        if (index % 1000) vector_push(&doomed, targets.items[index]);
    }
    wd_entity some = spawn_at(0, 0), all = spawn_at(0, 0);
    assert_ok(
        wd_entity_set(world, some, likes, &(wd_targets){targets.items, 3000}, sizeof(wd_targets)));
    assert_ok(
        wd_entity_set(world, all, likes, &(wd_targets){doomed.items, 2997}, sizeof(wd_targets)));

    assert_int_equal(wd_world_transact(world, despawn_and_fail, &doomed), WD_FORBIDDEN);
    const wd_targets *liked = wd_entity_get(world, some, likes, sizeof *liked);
    assert_int_equal(liked->count, 3000);
    assert_memory_equal(liked->entities, targets.items, 3000 * sizeof(wd_entity));

    assert_ok(entities_despawn(world, doomed.items, doomed.count));
    liked = wd_entity_get(world, some, likes, sizeof *liked);
    assert_int_equal(liked->count, 3);
    assert_memory_equal(liked->entities, ((wd_entity[]){1, 1001, 2001}), 3 * sizeof(wd_entity));
    assert_false(wd_entity_has(world, all, likes));
    vector_free(&targets);
    vector_free(&doomed);
}

TEST(linking_below_a_long_chain_visits_only_the_short_one) {
    Entities chain = spawn_many(1002);
    for (size_t index = 1; index < chain.count; index++) {
        if (index != 1000) assert_ok(wd_entity_link(world, chain.items[index], WD_CHILD_OF, index));
    }
    assert_ok(relation_link(world, 1001, WD_CHILD_OF, 1000, &(Budget){2}));
    assert_int_equal(wd_entity_link(world, 1, WD_CHILD_OF, 1002), WD_RELATION_CYCLE);
    assert_int_equal(entities_count_cascade(world, &(wd_entity){1000}, 1), 3);
    vector_free(&chain);
}

TEST(many_ids_are_sorted_whichever_bytes_they_differ_in) {
    for (unsigned bits = 7; bits < 50; bits += 7) {
        Entities ids = {0};
        for (uint64_t count = 0; count < 500; count++)
            vector_push(&ids, hash_mix(count, bits) >> (64 - bits));
        Entities expected = ids;
        vector_detach(&expected);
        vector_sort(&expected, entity_compare);
        entities_sort(&ids, UNLIMITED);
        assert_memory_equal(ids.items, expected.items, 500 * sizeof(wd_entity));
        vector_free(&ids);
        vector_free(&expected);
    }
}

static size_t distance(const char *typed, const char *known) {
    Suggestion suggestion = {.typed = typed};
    suggestion_offer(&suggestion, known);
    return suggestion.best ? suggestion.distance : SIZE_MAX;
}

TEST(a_suggestion_counts_insertions_deletions_replacements_and_swaps) {
    const char *longest = "a123456789b123456789c123456789d123456789e123456789f123456789g123";
    assert_int_equal(distance("POSITION", "Position"), 0);
    assert_int_equal(distance("Positon", "Position"), 1);
    assert_int_equal(distance("Possition", "Position"), 1);
    assert_int_equal(distance("oPsitino", "Position"), 2);
    assert_int_equal(distance("kitten", "sitting"), 3);
    assert_int_equal(distance(longest, longest + 2), 2);
    assert_int_equal(distance("Health", "Position"), SIZE_MAX);
    assert_int_equal(distance("", "Position"), SIZE_MAX);
}

static bool is_suggested(void) {
    Suggestion suggestion = {.typed = "shp 7"};
    world_suggest_entity(world, &suggestion);
    return suggestion.best && strcmp(suggestion.best, "ship 7") == 0;
}

TEST(a_flood_of_missing_names_gets_few_suggestions_and_the_next_tick_one_again) {
    for (int number = 0; number < 2000; number++) {
        char text[32];
        const char *name = text;
        snprintf(text, sizeof text, "ship %d", number);
        wd_entity_spawn(world, 1, &(wd_value){WD_NAME, &name, sizeof name});
    }
    assert_true(is_suggested());
    size_t count = 0;
    for (int miss = 0; miss < 500; miss++) count += is_suggested();
    assert_in_range(count, 7, 20);
    wd_world_tick(world, 1);
    assert_true(is_suggested());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(an_entity_can_go_through_more_tables_than_a_world_may_have),
        WITH_WORLD(a_difference_still_knows_a_table_that_has_been_retired),
        WITH_WORLD(the_rows_of_despawned_entities_are_given_back),
        WITH_WORLD(a_list_that_loses_many_targets_keeps_the_rest_in_order_or_all_after_a_failure),
        WITH_WORLD(linking_below_a_long_chain_visits_only_the_short_one),
        cmocka_unit_test(many_ids_are_sorted_whichever_bytes_they_differ_in),
        cmocka_unit_test(a_suggestion_counts_insertions_deletions_replacements_and_swaps),
        WITH_WORLD(a_flood_of_missing_names_gets_few_suggestions_and_the_next_tick_one_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
