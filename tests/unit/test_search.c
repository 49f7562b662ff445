// worldd/search.h: predicates, regions, order and aggregates.
#include <float.h>
#include <math.h>

#include "core/query/query.h"
#include "core/query/sum.h"
#include "tests/unit/fixture.h"

// Takes the snapshot over, and gives its ids, as "1 3".
static const char *ids(wd_snapshot *snapshot) {
    static Buffer text;
    text.size = 0;
    for (size_t row = 0; row < snapshot->count; row++)
        buffer_format(&text, "%s%u", row ? " " : "", (unsigned)snapshot->rows[row].entity);
    wd_snapshot_destroy(snapshot);
    return buffer_string(&text);
}

static const char *matches(wd_predicate predicate) {
    wd_query *query = QUERY({0});
    wd_snapshot found;
    assert_ok(wd_query_require(query, &predicate));
    assert_ok(wd_query_rank(query, NULL, 0, SIZE_MAX, &found));
    wd_query_destroy(query);
    return ids(&found);
}

static wd_component define_single(const char *name, wd_type type) {
    return wd_component_define(world, &(wd_component_desc){name, .value.type = type});
}

TEST(logic_joins_values_regions_and_components) {
    spawn_at(0, 5);
    spawn_at(50, 50);
    assert_ok(wd_entity_set(world, spawn_at(50, 50), frozen, NULL, 0));
    wd_predicate parts[] = {{.where = &(wd_where){health, NULL, WD_LESS, &(int32_t){10}}},
                            {.has = frozen},
                            {.within = &(wd_region){{position, .center = {50}, .radius = 1}}}};
    assert_string_equal(matches((wd_predicate){.logic = WD_ANY, .operands = parts, 2}), "1 3");
    assert_string_equal(matches((wd_predicate){.logic = WD_NONE, .operands = parts, 2}), "2");
    assert_string_equal(matches((wd_predicate){.logic = WD_XOR, .operands = parts + 1, 2}), "2");
    assert_string_equal(matches((wd_predicate){.is = 3}), "3");
}

TEST(a_predicate_that_is_refused_leaves_the_query_as_it_was) {
    spawn_at(0, 5);
    wd_query *query = QUERY({.read = health});
    wd_predicate parts[] = {{.has = frozen}, {.where = &(wd_where){health, NULL, WD_CONTAINS, ""}}};
    size_t count = 0;
    wd_query_require(query, &(wd_predicate){.logic = WD_ALL, .operands = parts, 2});
    assert_error(WD_INVALID_QUERY, "\"contains\" is for strings, and Health is not one");
    wd_query_require(query, &(wd_predicate){.has = frozen, .is = 1});
    assert_error(WD_INVALID_QUERY, "exactly one thing");
    wd_iter open = wd_query_iter(query);
    assert_int_equal(wd_query_require(query, parts), WD_WORLD_LOCKED);
    wd_iter_close(&open);
    assert_ok(wd_query_count(query, &count));
    assert_int_equal(count, 1);
    wd_query_destroy(query);
}

TEST(numbers_of_different_types_compare_by_value) {
    wd_component big = define_single("Big", WD_I64), real = define_single("Real", WD_F64);
    for (int64_t more = 0; more < 2; more++)
        wd_entity_spawn(world, 1, &(wd_value){big, &(int64_t){(INT64_C(1) << 53) + more}, 8});
    wd_entity other = wd_entity_spawn(world, 1, &(wd_value){real, &(double){0x1p53}, 8});
    wd_where where = {big, .comparison = WD_EQUAL};
    wd_predicate predicate = {.where = &where, .of = other, .path = {real}};
    assert_string_equal(matches(predicate), "1");
    assert_string_equal(matches((wd_predicate){.where = &(wd_where){real, .comparison = WD_LESS},
                                               .of = 2,
                                               .path = {big}}),
                        "3");
    assert_ok(wd_entity_set(world, other, real, &(double){1e300}, 8));
    where.comparison = WD_LESS;
    assert_string_equal(matches(predicate), "1 2");
    assert_ok(wd_entity_set(world, other, real, &(double){NAN}, 8));
    assert_string_equal(matches(predicate), "");
}

TEST(case_is_ignored_by_full_folding_and_bytes_that_are_no_text_stay) {
    const char *names[] = {"Stra\u00dfe", "\u212a\u212a\u212a\u212aelvin",
                           "\u039f\u0394\u039f\u03a3", "\ufb03x"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        assert_true(wd_entity_spawn(world, 1, &(wd_value){WD_NAME, &names[index], sizeof(char *)}));
    const char *part = "SS";
    wd_where where = {WD_NAME, NULL, WD_CONTAINS, &part};
    assert_string_equal(matches((wd_predicate){.where = &where}), "1");
    part = "\u03b4\u03bf\u03c2";
    assert_string_equal(matches((wd_predicate){.where = &where}), "3");
    part = "\xff";
    assert_string_equal(matches((wd_predicate){.where = &where}), "");
    where.comparison = WD_STARTS_WITH;
    part = "kkkk";
    assert_string_equal(matches((wd_predicate){.where = &where}), "2");
    part = "Ff";
    assert_string_equal(matches((wd_predicate){.where = &where}), "4");
}

static wd_component place;

static void spawn_on_the_globe(const double (*points)[2], size_t count) {
    place = wd_component_define(
        world, &(wd_component_desc){"Place", .fields = {{"lon", WD_F64}, {"lat", WD_F64}}});
    for (size_t index = 0; index < count; index++)
        wd_entity_spawn(world, 1, &(wd_value){place, points[index], sizeof *points});
}

static const char *within(wd_region region) {
    wd_query *query = QUERY({0});
    wd_snapshot found;
    region.within.component = place;
    region.geo = true;
    assert_ok(wd_query_within(query, &region, &found));
    wd_query_destroy(query);
    return ids(&found);
}

TEST(the_date_line_is_one_meridian_and_a_pole_one_point) {
    const double points[][2] = {{180, 0}, {-180, 0},  {181, 0}, {179, 0},
                                {10, 90}, {-170, 89}, {0, 91},  {NAN, 0}};
    spawn_on_the_globe(points, COUNT_OF(points));
    for (IndexPolicy policy = INDEXES_NEVER; policy <= INDEXES_ALWAYS; policy++) {
        indexes_set_policy(world, policy);
        assert_string_equal(within((wd_region){{.box = true, .min = {170, -1}, .max = {180, 1}}}),
                            "1 2 4");
        assert_string_equal(within((wd_region){{.box = true, .min = {180, -1}, .max = {-170, 1}}}),
                            "1 2 3");
        assert_string_equal(within((wd_region){{.center = {180, 0}, .radius = 111196}}), "1 2 3 4");
        assert_string_equal(within((wd_region){{.center = {180, 0}, .radius = 111194}}), "1 2");
        assert_string_equal(within((wd_region){{.center = {77, 90}}}), "5");
        assert_string_equal(within((wd_region){{.center = {10, 89}, .radius = 223000}}), "5 6");
        assert_string_equal(within((wd_region){{.radius = 1e9}}), "1 2 3 4 5 6");
        const double arctic[][2] = {{0, 80}, {120, 80}, {-120, 80}};
        assert_string_equal(within((wd_region){.rings = &(wd_ring){arctic, 3}, 1}), "5 6");
        const double outer[][2] = {{170, -5}, {-170, -5}, {-170, 5}, {170, 5}};
        const double hole[][2] = {{179, -1}, {179, 1}, {-179.5, 1}, {-179.5, -1}};
        assert_string_equal(within((wd_region){.rings = (wd_ring[]){{outer, 4}, {hole, 4}}, 2}),
                            "3 4");
    }
}

TEST(a_ring_of_many_points_holds_what_the_circle_does) {
    static double ring[WD_MAX_POLYGON_POINTS][2];
    for (size_t index = 0; index < COUNT_OF(ring); index++) {
        ring[index][0] =
            remainder(175 + 10 * cos((double)index * 2 * M_PI / WD_MAX_POLYGON_POINTS), 360);
        ring[index][1] = 10 * sin((double)index * 2 * M_PI / WD_MAX_POLYGON_POINTS);
    }
    spawn_on_the_globe(NULL, 0);
    wd_query *query = QUERY({0});
    assert_ok(wd_query_require(
        query, &(wd_predicate){
                   .within = &(wd_region){
                       {place}, true, &(wd_ring){(const double(*)[2])ring, COUNT_OF(ring)}, 1}}));
    for (int step = 0; step < 45 * 45; step++) {
        int column = step % 45, row = step / 45;
        double east = column * 0.5 - 11, north = row * 0.5 - 11.03;
        wd_entity entity = wd_entity_spawn(
            world, 1, &(wd_value){place, (double[]){175 + east, north}, sizeof *ring});
        assert_int_equal(wd_query_resolve(query, entity, &(wd_row){0}) == WD_OK,
                         hypot(east, north) < 10);
    }
    wd_query_destroy(query);
}

static bool have_one_key(wd_predicate one, wd_predicate other) {
    Buffer keys[2] = {0};
    for (size_t index = 0; index < 2; index++) {
        wd_query *query = QUERY({0});
        assert_ok(wd_query_require(query, index ? &one : &other));
        query_write_key(query, &keys[index]);
        wd_query_destroy(query);
    }
    bool is_same =
        keys[0].size == keys[1].size && !memcmp(keys[0].bytes, keys[1].bytes, keys[0].size);
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
    return is_same;
}

TEST(polygons_with_the_same_bounds_do_not_share_a_stream) {
    const double lower[][2] = {{0, 0}, {4, 0}, {4, 4}}, upper[][2] = {{0, 0}, {0, 4}, {4, 4}};
    wd_predicate one = {.within = &(wd_region){{position}, .rings = &(wd_ring){lower, 3}, 1}};
    wd_predicate other = {.within = &(wd_region){{position}, .rings = &(wd_ring){upper, 3}, 1}};
    assert_true(have_one_key(one, one));
    assert_false(have_one_key(one, other));
}

TEST(a_ranking_puts_ties_by_id_and_missing_values_last) {
    const int32_t scores[] = {5, 9, 5, 7};
    for (size_t index = 0; index < COUNT_OF(scores); index++) spawn_at((float)index, scores[index]);
    assert_ok(wd_entity_remove(world, 2, health));
    wd_query *query = QUERY({.read = position});
    wd_snapshot page;
    assert_ok(
        wd_query_rank(query, &(wd_order){{{.path = {health}, .descending = true}}}, 0, 9, &page));
    assert_string_equal(ids(&page), "4 1 3 2");
    assert_ok(wd_query_rank(
        query, &(wd_order){{{.distance = &(wd_region){{position, .around = 3}}}}}, 1, 2, &page));
    assert_string_equal(ids(&page), "2 4");
    wd_query_destroy(query);
}

TEST(groups_outlive_the_entities_that_they_were_made_of) {
    wd_component team = define_single("Team", WD_STRING);
    const char *teams[] = {"red", "blue", "red"};
    for (size_t index = 0; index < COUNT_OF(teams); index++)
        assert_ok(wd_entity_set(world, spawn_at(0, (int32_t)index + 1), team, &teams[index],
                                sizeof(char *)));
    spawn_at(0, 9);
    wd_query *query = QUERY({.read = health});
    wd_groups result;
    assert_ok(wd_query_aggregate(
        query,
        &(wd_aggregate_desc){.by = {{team}},
                             .values = {{WD_COUNT}, {WD_AVG, {health}}, {WD_MAX, {team}}}},
        &result));
    for (wd_entity entity = 1; entity <= 4; entity++) assert_ok(wd_entity_despawn(world, entity));
    assert_int_equal(result.count, 3);
    assert_string_equal(result.groups[0].key[0].string, "blue");
    assert_int_equal(result.groups[1].values[0].i64, 2);
    assert_true(result.groups[1].values[1].f64 == 2);
    assert_string_equal(result.groups[1].values[2].string, "red");
    assert_true(!result.groups[2].key[0].type && !result.groups[2].values[2].type);
    wd_groups_destroy(&result);
    wd_query_destroy(query);
}

static void add_real(Sum *sum, double number, int sign) {
    sum_add(sum, WD_F64, (Scalar){.real = number}, sign);
}

TEST(a_sum_is_exact_whatever_has_come_and_gone) {
    const double passing[] = {1e30, DBL_MAX, DBL_MAX, -DBL_TRUE_MIN, INFINITY, -3e-200};
    Sum sum = {0};
    for (int times = 0; times < 10; times++) add_real(&sum, -0.1, 1);
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (size_t index = 0; index < COUNT_OF(passing); index++)
            add_real(&sum, passing[index], sign);
        assert_true(sum_read(&sum, 1) == (sign > 0 ? INFINITY : -1));
    }
    sum_add(&sum, WD_U64, (Scalar){.natural = UINT64_MAX}, 1);
    sum_add(&sum, WD_I64, (Scalar){.whole = INT64_MIN}, 1);
    sum_add(&sum, WD_I64, (Scalar){.whole = INT64_MIN}, 1);
    assert_true(sum_read(&sum, 4) == -0.5);
    add_real(&sum, DBL_MAX, 1);
    add_real(&sum, DBL_MAX, 1);
    assert_true(isinf(sum_read(&sum, 1)) && sum_read(&sum, 2) == DBL_MAX);
    add_real(&sum, INFINITY, 1);
    add_real(&sum, -INFINITY, 1);
    assert_true(isnan(sum_read(&sum, 1)));
    sum_free(&sum);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(logic_joins_values_regions_and_components),
        WITH_WORLD(a_predicate_that_is_refused_leaves_the_query_as_it_was),
        WITH_WORLD(numbers_of_different_types_compare_by_value),
        WITH_WORLD(case_is_ignored_by_full_folding_and_bytes_that_are_no_text_stay),
        WITH_WORLD(the_date_line_is_one_meridian_and_a_pole_one_point),
        WITH_WORLD(a_ring_of_many_points_holds_what_the_circle_does),
        WITH_WORLD(polygons_with_the_same_bounds_do_not_share_a_stream),
        WITH_WORLD(a_ranking_puts_ties_by_id_and_missing_values_last),
        WITH_WORLD(groups_outlive_the_entities_that_they_were_made_of),
        WITH_WORLD(a_sum_is_exact_whatever_has_come_and_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
