// A world with a few components, made anew for each test and validated after it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <worldd/worldd.h>

#include <cmocka.h>

typedef struct Vec2 {
    float x, y;
} Vec2;

static wd_world *world;
static wd_component position, health, frozen, likes;

static inline int set_up(void **state) {
    (void)state;
    world = wd_world_create(NULL);
    position =
        wd_component_define(world, &(wd_component_desc){"Position", sizeof(Vec2),
                                                        .fields = {{"x", WD_F32}, {"y", WD_F32}}});
    health = wd_component_define(world, &(wd_component_desc){"Health", .value.type = WD_I32});
    frozen = wd_component_define(world, &(wd_component_desc){.name = "Frozen"});
    likes = wd_component_define(world, &(wd_component_desc){"Likes", .relation = WD_TO_MANY});
    return 0;
}

static inline int tear_down(void **state) {
    (void)state;
    bool valid = wd_world_validate(world);
    wd_world_destroy(world);
    return valid ? 0 : -1;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define WITH_WORLD(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

#define QUERY(...) wd_query_create(world, &(wd_query_desc){"mine", .terms = {__VA_ARGS__}})

#define assert_ok(call) assert_int_equal(call, WD_OK)
#define assert_error(kind, words)                                                                  \
    do {                                                                                           \
        assert_string_equal(wd_status_name(wd_world_error(world)->status), wd_status_name(kind));  \
        if (!strstr(wd_world_error(world)->message, words))                                        \
            fail_msg("%s", wd_world_error(world)->message);                                        \
    } while (0)

static inline wd_entity spawn_at(float x, int32_t points) {
    return wd_entity_spawn(
        world, 2,
        (wd_value[]){{position, &(Vec2){x, 0}, sizeof(Vec2)}, {health, &points, sizeof points}});
}

static inline int32_t health_of(wd_entity entity) {
    const int32_t *points = wd_entity_get(world, entity, health, sizeof *points);
    return points ? *points : -1;
}

static inline void set_health(wd_entity entity, int32_t points) {
    assert_ok(wd_entity_set(world, entity, health, &points, sizeof points));
}

static inline void move_to(wd_entity entity, float x, float y) {
    assert_ok(wd_entity_set(world, entity, position, &(Vec2){x, y}, sizeof(Vec2)));
}
