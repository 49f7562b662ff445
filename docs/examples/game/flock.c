// The flock: creatures that school together and flee from whatever has a Crowd.
//
// No creature looks at another. Each adds itself to the four nearest nodes of a grid, and then
// steers by what those nodes hold, so a tick's cost grows only with the count and the area.
#include <math.h>
#include <stdlib.h>
#include <worldd/module.h>

#define CELL 48.0F       // The distance between nodes.
#define MAX_SIZE 40000   // Of the arena, which bounds the grid's memory.
#define MAX_BIRTHS 20000 // In one tick.
#define SPEED 70.0F      // When cruising, in units a second.
#define COMFORT 3.5F     // Creatures seek this many neighbours at a node, and shun more.
#define FEAR_RADIUS 110.0F
#define SHORE 150.0F // Creatures turn back this far from the edge.

typedef struct {
    float x, y;
} Vec2;

typedef struct {
    uint32_t creatures;
    float size; // The arena spans 0 to `size` on both axes.
} Arena;

typedef struct {
    float count;
    Vec2 flow; // The sum of the velocities.
    Vec2 fear;
} Node;

typedef struct {
    Node *nodes;
    size_t width;
    float size;
    Vec2 shift; // Differs in each tick, or the creatures would line up with the grid.
} Grid;

// The four nodes about a point, and the share of the point that each has.
typedef struct {
    Node *nodes[4];
    float shares[4];
} Cell;

// NaN gives `low`.
static float clamp(float value, float low, float high) {
    return value > low ? (value < high ? value : high) : low;
}

// Two numbers from 0 to 1 that look random.
static Vec2 noise(uint64_t seed) {
    for (int round = 0; round < 2; round++) seed = (seed ^ seed >> 31) * 0x9E3779B97F4A7C15U + 1;
    return (Vec2){(float)(seed >> 48) / 65536, (float)(seed >> 32 & 0xFFFF) / 65536};
}

static inline Cell cell_at(const Grid *grid, Vec2 point) {
    float x = clamp(point.x, 0, grid->size) / CELL + grid->shift.x;
    float y = clamp(point.y, 0, grid->size) / CELL + grid->shift.y;
    Node *first = &grid->nodes[(int)y * grid->width + (int)x];
    x -= (float)(int)x;
    y -= (float)(int)y;
    return (Cell){{first, first + 1, first + grid->width, first + grid->width + 1},
                  {(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y}};
}

static inline Node sample(Cell cell) {
    Node sum = {0};
    for (int corner = 0; corner < 4; corner++) {
        const Node *node = cell.nodes[corner];
        float share = cell.shares[corner];
        sum.count += share * node->count;
        sum.flow = (Vec2){sum.flow.x + share * node->flow.x, sum.flow.y + share * node->flow.y};
        sum.fear = (Vec2){sum.fear.x + share * node->fear.x, sum.fear.y + share * node->fear.y};
    }
    return sum;
}

static void deposit(Grid *grid, Vec2 position, Vec2 velocity) {
    Cell cell = cell_at(grid, position);
    for (int corner = 0; corner < 4; corner++) {
        cell.nodes[corner]->count += cell.shares[corner];
        cell.nodes[corner]->flow.x += cell.shares[corner] * velocity.x;
        cell.nodes[corner]->flow.y += cell.shares[corner] * velocity.y;
    }
}

static void frighten(Grid *grid, Vec2 position) {
    int reach = (int)(FEAR_RADIUS / CELL);
    for (int row = -reach; row <= reach; row++) {
        for (int column = -reach; column <= reach; column++) {
            Vec2 away = {(float)column * CELL, (float)row * CELL};
            float strength = clamp(1 - hypotf(away.x, away.y) / FEAR_RADIUS, 0, 1);
            Cell cell = cell_at(grid, (Vec2){position.x + away.x, position.y + away.y});
            for (int corner = 0; corner < 4; corner++) {
                cell.nodes[corner]->fear.x += cell.shares[corner] * strength * away.x;
                cell.nodes[corner]->fear.y += cell.shares[corner] * strength * away.y;
            }
        }
    }
}

// The acceleration of one creature.
static Vec2 steer(const Grid *grid, Vec2 position, Vec2 velocity, Vec2 whim) {
    Cell cell = cell_at(grid, position);
    Node here = sample(cell);
    Node **n = cell.nodes;
    Vec2 denser = {n[1]->count + n[3]->count - n[0]->count - n[2]->count,
                   n[2]->count + n[3]->count - n[0]->count - n[1]->count};
    Vec2 inland = {clamp(position.x, SHORE, grid->size - SHORE) - position.x,
                   clamp(position.y, SHORE, grid->size - SHORE) - position.y};
    float each = 1 / here.count; // Never of zero: the creature counts itself.
    float cohesion = 50 * each * clamp(1 - here.count / COMFORT, -2, 1);
    float haste = 2 * (SPEED / (sqrtf(velocity.x * velocity.x + velocity.y * velocity.y) + 1) - 1);
    return (Vec2){
        3 * (here.flow.x * each - velocity.x) + cohesion * denser.x + 13 * here.fear.x +
            2 * inland.x + haste * velocity.x + 300 * (whim.x - 0.5F),
        3 * (here.flow.y * each - velocity.y) + cohesion * denser.y + 13 * here.fear.y +
            2 * inland.y + haste * velocity.y + 300 * (whim.y - 0.5F),
    };
}

static void survey(Grid *grid, wd_query *creatures) {
    for (wd_iter it = wd_query_iter(creatures); wd_iter_next(&it);) {
        const Vec2 *position = wd_iter_read(&it, 0, sizeof *position);
        const Vec2 *velocity = wd_iter_read(&it, 1, sizeof *velocity);
        for (size_t row = 0; row < it.count; row++) deposit(grid, position[row], velocity[row]);
    }
}

static void meet(Grid *grid, wd_query *intruders) {
    for (wd_iter it = wd_query_iter(intruders); wd_iter_next(&it);) {
        const Vec2 *position = wd_iter_read(&it, 0, sizeof *position);
        float *crowd = wd_iter_write(&it, 1, sizeof *crowd);
        for (size_t row = 0; row < it.count; row++) {
            crowd[row] = sample(cell_at(grid, position[row])).count;
            frighten(grid, position[row]);
        }
    }
}

static void swim(const Grid *grid, wd_query *creatures, float dt, uint64_t tick) {
    for (wd_iter it = wd_query_iter(creatures); wd_iter_next(&it);) {
        Vec2 *position = wd_iter_write(&it, 0, sizeof *position);
        Vec2 *velocity = wd_iter_write(&it, 1, sizeof *velocity);
        for (size_t row = 0; row < it.count; row++) {
            Vec2 whim = noise(it.entities[row] << 24 ^ tick);
            Vec2 force = steer(grid, position[row], velocity[row], whim);
            velocity[row].x = clamp(velocity[row].x + force.x * dt, -4 * SPEED, 4 * SPEED);
            velocity[row].y = clamp(velocity[row].y + force.y * dt, -4 * SPEED, 4 * SPEED);
            position[row].x = clamp(position[row].x + velocity[row].x * dt, 0, grid->size);
            position[row].y = clamp(position[row].y + velocity[row].y * dt, 0, grid->size);
        }
    }
}

// The grid lasts one tick, so the module keeps nothing that two worlds could share.
static void flock(wd_system_context *context) {
    const Arena *arena = context->resources[0];
    uint64_t tick = wd_world_tick_count(context->world);
    Grid grid = {.size = clamp(arena->size, 0, MAX_SIZE), .shift = noise(tick)};
    grid.width = (size_t)(grid.size / CELL) + 4;
    grid.nodes = calloc(grid.width * grid.width, sizeof(Node));
    if (!grid.nodes) return;
    survey(&grid, context->queries[0]);
    meet(&grid, context->queries[1]);
    swim(&grid, context->queries[0], (float)context->delta_seconds, tick);
    free(grid.nodes);
}

// Spawns or despawns creatures until there are as many as the arena asks for.
static void populate(wd_system_context *context) {
    wd_world *world = context->world;
    const Arena *arena = context->resources[0];
    size_t count = 0;
    for (wd_iter it = wd_query_iter(context->queries[0]); wd_iter_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            if (++count > arena->creatures)
                wd_commands_despawn(context->commands, it.entities[row]);
        }
    }
    for (int births = 0; count < arena->creatures && births < MAX_BIRTHS; births++, count++) {
        Vec2 place = noise(count);
        Vec2 position = {place.x * arena->size, place.y * arena->size};
        wd_value values[] = {{wd_component_find(world, "Position"), &position, sizeof position},
                             {wd_component_find(world, "Velocity")},
                             {wd_component_find(world, "Creature")}};
        wd_commands_spawn(context->commands, 3, values);
    }
}

static wd_status set_up(wd_world *world) {
    wd_component_desc vector = {.fields = {{"x", WD_F32}, {"y", WD_F32}}, .size = sizeof(Vec2)};
    vector.name = "Position";
    wd_component position = wd_component_define(world, &vector);
    vector.name = "Velocity";
    wd_component velocity = wd_component_define(world, &vector);
    wd_component creature = wd_component_define(world, &(wd_component_desc){.name = "Creature"});
    wd_component crowd =
        wd_component_define(world, &(wd_component_desc){.name = "Crowd", .value.type = WD_F32});
    wd_component arena = wd_component_define(
        world, &(wd_component_desc){.name = "Arena",
                                    .fields = {{"creatures", WD_U32}, {"size", WD_F32}},
                                    .size = sizeof(Arena)});
    if (!position || !velocity || !creature || !crowd || !arena)
        return wd_world_error(world)->status;

    wd_query_desc creatures = {
        .terms = {{.write = position}, {.write = velocity}, {.with = creature}}};
    wd_query_desc intruders = {.terms = {{.read = position}, {.write = crowd}}};
    wd_system_desc systems[] = {
        {"populate", populate, .queries = {&creatures}, .resources = {{.read = arena}}},
        {"flock", flock, .queries = {&creatures, &intruders}, .resources = {{.read = arena}}},
    };
    // A stored world has its arena already.
    bool has_arena = wd_resource_get(world, arena, sizeof(Arena));
    wd_status status = has_arena ? WD_OK : wd_resource_set(world, arena, NULL, sizeof(Arena));
    for (size_t index = 0; index < 2 && status == WD_OK; index++)
        status = wd_system_add(world, &systems[index]);
    return status;
}

WD_MODULE(set_up);
WD_MODULE_THREAD_SAFE; // It keeps nothing in globals.
