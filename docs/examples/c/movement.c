// Whatever has a Velocity moves, unless it is Frozen.
#include <stdio.h>
#include <worldd/worldd.h>

typedef struct {
    float x, y;
} Vec2;

static void move(wd_system_context *context) {
    float seconds = (float)context->delta_seconds;
    for (wd_iter it = wd_query_iter(context->queries[0]); wd_iter_next(&it);) {
        Vec2 *position = wd_iter_write(&it, 0, sizeof *position); // Marks this run as changed.
        const Vec2 *velocity = wd_iter_read(&it, 1, sizeof *velocity);
        for (size_t row = 0; row < it.count; row++) {
            position[row].x += velocity[row].x * seconds;
            position[row].y += velocity[row].y * seconds;
        }
    }
}

int main(void) {
    wd_world *world = wd_world_create(NULL);
    wd_component_desc vec2 = {"Position", sizeof(Vec2), .fields = {{"x", WD_F32}, {"y", WD_F32}}};
    wd_component position = wd_component_define(world, &vec2);
    vec2.name = "Velocity";
    wd_component velocity = wd_component_define(world, &vec2);
    wd_component frozen = wd_component_define(world, &(wd_component_desc){.name = "Frozen"});

    wd_query_desc moving = {
        .terms = {{.write = position}, {.read = velocity}, {.without = frozen}}};
    wd_system_add(world, &(wd_system_desc){"move", move, .queries = {&moving}});

    wd_value values[] = {{position}, {velocity, &(Vec2){2, 1}, sizeof(Vec2)}, {frozen}};
    wd_entity ship = wd_entity_spawn(world, 2, values), iceberg = wd_entity_spawn(world, 3, values);
    for (int tick = 0; tick < 10; tick++) wd_world_tick(world, 0.5);

    const Vec2 *at = wd_entity_get(world, ship, position, sizeof *at);
    printf("the ship is at %g, %g\n", at->x, at->y);
    at = wd_entity_get(world, iceberg, position, sizeof *at);
    printf("the iceberg is at %g, %g\n", at->x, at->y);
    wd_world_destroy(world);
    return 0;
}
// prints: the ship is at 10, 5
// prints: the iceberg is at 0, 0
