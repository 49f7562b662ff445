// Coins near the player are despawned, and their worth goes to a Score resource.
#include <stdio.h>
#include <worldd/worldd.h>

typedef struct {
    float x, y;
} Vec2;

static void collect(wd_system_context *context) {
    uint32_t *score = context->resources[0];
    for (wd_iter it = wd_query_iter(context->queries[0]); wd_iter_next(&it);) {
        const uint32_t *worth = wd_iter_read(&it, 0, sizeof *worth);
        for (size_t row = 0; row < it.count; row++) {
            *score += worth[row];
            // The open iterator locks the world, so this waits until the system returns.
            wd_commands_despawn(context->commands, it.entities[row]);
        }
    }
}

int main(void) {
    wd_world *world = wd_world_create(NULL);
    wd_component position =
        wd_component_define(world, &(wd_component_desc){"Position", sizeof(Vec2),
                                                        .fields = {{"x", WD_F32}, {"y", WD_F32}}});
    wd_component coin =
        wd_component_define(world, &(wd_component_desc){"Coin", .value.type = WD_U32});
    wd_component score =
        wd_component_define(world, &(wd_component_desc){"Score", .value.type = WD_U32});
    wd_resource_set(world, score, NULL, 0);

    wd_entity player = wd_entity_spawn(world, 1, &(wd_value){position});
    for (uint32_t worth = 1; worth <= 5; worth++) {
        wd_value values[] = {{position, &(Vec2){(float)worth, 0}, sizeof(Vec2)},
                             {coin, &worth, sizeof worth}};
        wd_entity_spawn(world, 2, values);
    }
    wd_within reach = {position, .around = player, .radius = 1};
    wd_query_desc in_reach = {.terms = {{.read = coin}, {.within = &reach}}};
    wd_system_add(world, &(wd_system_desc){"collect", collect, .queries = {&in_reach},
                                           .resources = {{.write = score}}});

    for (int step = 0; step < 3; step++) {
        wd_entity_set(world, player, position, &(Vec2){(float)step, 0}, sizeof(Vec2));
        wd_world_tick(world, 1);
    }
    printf("score %u, with %zu coins left\n",
           *(const uint32_t *)wd_resource_get(world, score, sizeof(uint32_t)),
           wd_world_entity_count(world) - 1);
    wd_world_destroy(world);
    return 0;
}
// prints: score 6, with 2 coins left
