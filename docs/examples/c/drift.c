// A module for `worldd --module drift.so`: whatever has a Velocity moves.
#include <worldd/module.h>

typedef struct {
    float x, y;
} Vec2;

static void drift(wd_system_context *context) {
    float seconds = (float)context->delta_seconds;
    for (wd_iter it = wd_query_iter(context->queries[0]); wd_iter_next(&it);) {
        Vec2 *position = wd_iter_write(&it, 0, sizeof *position);
        const Vec2 *velocity = wd_iter_read(&it, 1, sizeof *velocity);
        for (size_t row = 0; row < it.count; row++) {
            position[row].x += velocity[row].x * seconds;
            position[row].y += velocity[row].y * seconds;
        }
    }
}

static wd_component define_vec2(wd_world *world, const char *name) {
    wd_component_desc desc = {name, sizeof(Vec2), .fields = {{"x", WD_F32}, {"y", WD_F32}}};
    return wd_component_define(world, &desc);
}

static wd_status set_up(wd_world *world) {
    wd_component position = define_vec2(world, "Position");
    wd_component velocity = define_vec2(world, "Velocity");
    if (!position || !velocity) return wd_world_error(world)->status;
    wd_query_desc moving = {.terms = {{.write = position}, {.read = velocity}}};
    return wd_system_add(world, &(wd_system_desc){"drift", drift, .queries = {&moving}});
}

WD_MODULE(set_up);
WD_MODULE_THREAD_SAFE; // It keeps nothing in globals.
