// Children follow their parents, through a join.
#include <stdio.h>
#include <worldd/worldd.h>

typedef struct {
    float x, y;
} Vec2;

static void follow(wd_system_context *context) {
    for (wd_iter it = wd_query_iter(context->queries[0]); wd_iter_next(&it);) {
        Vec2 *position = wd_iter_write(&it, 0, sizeof *position);
        const Vec2 *offset = wd_iter_read(&it, 1, sizeof *offset);
        for (size_t row = 0; row < it.count; row++) {
            for (wd_iter parent = wd_iter_join(&it, 2, row); wd_iter_next(&parent);) {
                const Vec2 *anchor = wd_iter_read(&parent, 0, sizeof *anchor);
                position[row] = (Vec2){anchor->x + offset[row].x, anchor->y + offset[row].y};
            }
        }
    }
}

int main(void) {
    wd_world *world = wd_world_create(NULL);
    wd_component_desc vec2 = {"Position", sizeof(Vec2), .fields = {{"x", WD_F32}, {"y", WD_F32}}};
    wd_component position = wd_component_define(world, &vec2);
    vec2.name = "Offset";
    wd_component offset = wd_component_define(world, &vec2);

    wd_query_desc placed = {.terms = {{.read = position}}};
    wd_join parent = {.relation = WD_CHILD_OF, .query = &placed};
    wd_query_desc children = {.terms = {{.write = position}, {.read = offset}, {.join = &parent}}};
    wd_system_add(world, &(wd_system_desc){"follow", follow, .queries = {&children}});

    wd_entity ship =
        wd_entity_spawn(world, 1, &(wd_value){position, &(Vec2){10, 20}, sizeof(Vec2)});
    wd_entity flag =
        wd_entity_spawn(world, 2, (wd_value[]){{position}, {offset, &(Vec2){0, 3}, sizeof(Vec2)}});
    wd_entity_link(world, flag, WD_CHILD_OF, ship);
    wd_world_tick(world, 1);

    const Vec2 *at = wd_entity_get(world, flag, position, sizeof *at);
    printf("the flag is at %g, %g\n", at->x, at->y);
    wd_entity_despawn(world, ship);
    printf("without the ship, %zu entities are left\n", wd_world_entity_count(world));
    wd_world_destroy(world);
    return 0;
}
// prints: the flag is at 10, 23
// prints: without the ship, 0 entities are left
