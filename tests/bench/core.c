// The C library alone. Times are the thread's CPU time, the best of several rounds.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <worldd/worldd.h>

typedef struct Vec3 {
    float x, y, z;
} Vec3;

enum { ROUNDS = 15, ROWS_A_ROUND = 10000000, CHURN = 100000 };

static wd_world *world;
static wd_component position, velocity, frozen;

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void keep_best(double *best, double since_ns, size_t count) {
    double each = (now_ns() - since_ns) / (double)count;
    if (!*best || each < *best) *best = each;
}

static void open_world(void) {
    world = wd_world_create(NULL);
    wd_component_desc desc = {"Position", sizeof(Vec3),
                              .fields = {{"x", WD_F32}, {"y", WD_F32}, {"z", WD_F32}}};
    position = wd_component_define(world, &desc);
    desc.name = "Velocity";
    velocity = wd_component_define(world, &desc);
    frozen = wd_component_define(world, &(wd_component_desc){.name = "Frozen"});
}

static wd_entity spawn(void) {
    return wd_entity_spawn(world, 2,
                           (wd_value[]){{position}, {velocity, &(Vec3){1, 2, 3}, sizeof(Vec3)}});
}

// Both sides call this one, so they run the very same instructions on each row.
__attribute__((noinline)) static void move(Vec3 *at, const Vec3 *by, size_t count) {
    for (size_t row = 0; row < count; row++) {
        at[row] = (Vec3){at[row].x + by[row].x, at[row].y + by[row].y, at[row].z + by[row].z};
    }
}

static void measure_iteration(size_t count) {
    open_world();
    Vec3 *at = calloc(count, sizeof *at), *by = malloc(count * sizeof *by);
    for (size_t row = 0; row < count; row++) by[row] = (Vec3){1, 2, (float)(spawn() % 3)};
    wd_query *query = wd_query_create(
        world, &(wd_query_desc){.terms = {{.write = position}, {.read = velocity}}});
    double ours = 0, plain = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = now_ns();
        for (size_t rows = 0; rows < ROWS_A_ROUND; rows += count) {
            for (wd_iter it = wd_query_iter(query); wd_iter_next(&it);) {
                move(wd_iter_write(&it, 0, sizeof(Vec3)), wd_iter_read(&it, 1, sizeof(Vec3)),
                     it.count);
            }
            wd_world_tick(world, 1);
        }
        keep_best(&ours, start_ns, ROWS_A_ROUND);
        start_ns = now_ns();
        for (size_t rows = 0; rows < ROWS_A_ROUND; rows += count) move(at, by, count);
        keep_best(&plain, start_ns, ROWS_A_ROUND);
    }
    printf("iterate and write %zu: %.2f ns an entity; a plain loop %.2f; ratio %.2f, target 1.15\n",
           count, ours, plain, ours / plain);
    free(at);
    free(by);
    wd_query_destroy(query);
    wd_world_destroy(world);
}

static void measure_structure(void) {
    static wd_entity entities[CHURN];
    double best[4] = {0};
    open_world();
    for (int step = 0; step < 4 * ROUNDS; step++) {
        double start_ns = now_ns();
        for (wd_entity *entity = entities; entity < entities + CHURN; entity++) {
            if (step % 4 == 0) *entity = spawn();
            if (step % 4 == 1) wd_entity_set(world, *entity, frozen, NULL, 0);
            if (step % 4 == 2) wd_entity_remove(world, *entity, frozen);
            if (step % 4 == 3) wd_entity_despawn(world, *entity);
        }
        wd_world_tick(world, 1);
        keep_best(&best[step % 4], start_ns, CHURN);
    }
    printf("spawn with two components %.0f ns, add %.0f, remove %.0f, despawn %.0f; "
           "targets 175, 70, 70, 25\n",
           best[0], best[1], best[2], best[3]);
    wd_world_destroy(world);
}

static size_t allocated_bytes(void) {
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

static void measure_children(void) {
    enum { PARENTS = 10000, CHILDREN = 100000 };
    static wd_entity parents[PARENTS];
    open_world();
    for (size_t index = 0; index < PARENTS; index++) parents[index] = spawn();
    size_t before = allocated_bytes();
    for (size_t index = 0; index < CHILDREN; index++) {
        wd_entity_spawn(
            world, 2,
            (wd_value[]){{position}, {WD_CHILD_OF, &parents[index % PARENTS], sizeof(wd_entity)}});
    }
    printf("100,000 children of 10,000 parents, with a Position: %zu B each, target 160\n",
           (allocated_bytes() - before) / CHILDREN);
    wd_world_destroy(world);
}

int main(void) {
    for (size_t count = 1000; count <= 1000000; count *= 10) measure_iteration(count);
    measure_structure();
    measure_children();
    return EXIT_SUCCESS;
}
