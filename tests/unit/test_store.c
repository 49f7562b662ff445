// What a stored world puts on the disk, and which ids it gives out after a crash.
#include "core/snapshot/changeset.h"
#include "tests/support/rig.h"
#include "tests/unit/fixture.h"

enum { LAST_GATE_OF_0_1 = (1 << 24) - GENERATION_GATE };

static Rig *rig;
static Map given; // Every id that was seen.

static int open_rig(void **state) {
    (void)state;
    rig = rig_create(NULL, true);
    world = rig_world(rig, "main");
    return 0;
}

static int close_rig(void **state) {
    (void)state;
    rig_destroy(rig);
    map_free(&given);
    return 0;
}

static void crash(void) {
    assert_true(rig_restart(rig));
    world = rig_world(rig, "main");
}

static wd_entity spawn_new(void) {
    wd_entity entity = wd_entity_spawn(world, 0, NULL);
    assert_in_range(entity, 1, 999999999999999);
    assert_int_equal(map_ensure(&given, entity)->value++, 0);
    return entity;
}

// They are all alive at once.
static void come_and_go(size_t count) {
    Entities entities = {0};
    while (entities.count < count) vector_push(&entities, spawn_new());
    vector_each (entity, &entities) assert_ok(wd_entity_despawn(world, *entity));
    vector_free(&entities);
}

static void tick_and_store(void) {
    assert_ok(wd_world_tick(world, 1));
    rig_commit(rig, NULL);
}

static size_t stored_bytes(void) {
    size_t size = 0;
    vector_each (changeset, &rig->disk) size += changeset->bytes.size;
    return size;
}

// Makes the empty world on the disk one that release 0.1 has opened until this generation.
static void age_as_release_0_1(uint32_t first_generation) {
    assert_int_equal(rig->disk.count, 1);
    ChangesetHead *head = (ChangesetHead *)rig->disk.items[0].bytes.bytes;
    head->flags = CHANGESET_IS_SNAPSHOT;
    head->first_generation = first_generation;
    crash();
}

TEST(a_world_that_only_ticks_keeps_one_changeset_for_that) {
    for (int tick = 0; tick < 1000; tick++) {
        tick_and_store();
        assert_int_equal(rig->disk.count, 2);
    }
    wd_entity entity = spawn_new();
    tick_and_store();
    tick_and_store();
    assert_int_equal(rig->disk.count, 3);
    crash();
    assert_int_equal(wd_world_tick_count(world), 1002);
    assert_true(wd_entity_alive(world, entity));
}

TEST(worlds_that_change_alike_do_not_take_their_snapshots_together) {
    enum { WORLDS = 40, ROUNDS = 400 };
    for (int number = 0; number < WORLDS; number++) {
        char name[] = {'w', (char)('a' + number / 10), (char)('0' + number % 10), 0};
        HostedWorld *hosted = worlds_reserve(hub_services(rig->hub)->worlds, name);
        assert_true(hosted_open(hosted, 0, SIZE_MAX));
        hosted_release(hosted);
    }
    rig_commit(rig, NULL);
    WorldList worlds = worlds_list(hub_services(rig->hub)->worlds);
    size_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        vector_each (hosted, &worlds) wd_entity_spawn((*hosted)->world, 0, NULL);
        hub_flush(rig->hub);
        storage_take(hub_services(rig->hub)->storage, &rig->commits);
        size_t snapshots = 0;
        vector_each (commit, &rig->commits) snapshots += (*commit)->kind == COMMIT_REPLACE;
        assert_in_range(snapshots, 0, WORLDS / 4);
        total += snapshots;
        rig_write(rig, NULL);
    }
    assert_true(total >= WORLDS);
    world_list_free(&worlds);
}

TEST(a_world_that_was_large_is_stored_and_opened_small_and_repeats_no_id) {
    wd_entity kept = spawn_new();
    for (int run = 0; run < 3; run++) {
        for (int round = 0; round < 3; round++) come_and_go(20000);
        rig_commit(rig, NULL);
        assert_in_range(stored_bytes(), 1, 1000);
        come_and_go(30000); // These are lost.
        crash();
        assert_int_equal(world_location_end(world), 2);
        assert_true(wd_entity_alive(world, kept));
    }
}

TEST(what_is_spawned_after_a_large_despawn_does_not_keep_the_world_large) {
    come_and_go(20000);
    tick_and_store();
    assert_int_equal(spawn_new(), (wd_entity)1 << INDEX_BITS | 1);
    rig_commit(rig, NULL);
    crash();
    assert_int_equal(world_location_end(world), 2);
}

TEST(an_index_that_is_reused_often_does_not_use_up_the_others) {
    come_and_go(20000);
    location_set_generation(&world->ids.locations.items[20000], 500000);
    rig_commit(rig, NULL);
    crash();
    assert_int_equal(spawn_new(), (wd_entity)GENERATION_GATE << INDEX_BITS | 1);
    assert_int_equal(location_generation(&world->ids.locations.items[20000]), 500224);
}

TEST(a_world_that_release_0_1_has_used_up_opens_thousands_of_times_more) {
    age_as_release_0_1(LAST_GATE_OF_0_1);
    wd_entity kept = spawn_new();
    assert_int_equal(kept, (wd_entity)1 << 24 << INDEX_BITS | 1);
    rig_commit(rig, NULL);
    for (uint64_t run = 0; run < 3000; run++) {
        for (uint64_t step = hash_mix(run, 1) % 6; step--;) {
            come_and_go(1 + hash_mix(run, step) % 3);
            if (hash_mix(step, run) % 2) rig_commit(rig, NULL);
        }
        crash();
    }
    assert_int_equal(world->ids.first_generation, (1 << 24) + 3000);
    assert_int_equal(wd_entity_find(world, wd_entity_handle(world, kept).text), kept);
}

TEST(the_last_ids_are_below_ten_to_the_fifteenth) {
    age_as_release_0_1(GENERATION_END - 1 - GENERATION_END % GENERATION_GATE);
    for (int run = 0; run < GENERATION_END % GENERATION_GATE; run++) {
        come_and_go(2);
        crash();
    }
    assert_int_equal(wd_entity_spawn(world, 0, NULL), 0);
    assert_string_equal(wd_world_error(world)->message, "this world has used up its ids");
}

TEST(an_id_that_was_only_reserved_counts_as_used) {
    age_as_release_0_1(NARROW_GATES_FROM);
    for (int round = 0; round < 3; round++) {
        entity_release(world, entity_reserve(world));
        tick_and_store();
    }
    wd_entity lost = spawn_new();
    crash();
    assert_true(spawn_new() > lost);
}

TEST(a_replica_has_the_ids_of_an_old_world) {
    age_as_release_0_1(LAST_GATE_OF_0_1);
    come_and_go(5000);
    rig_commit(rig, NULL);
    wd_entity early = spawn_new();
    Rig *replica = rig_add_replica(rig);
    wd_entity late = spawn_new();
    worlds_wake_all(hub_services(rig->hub)->worlds);
    for (int second = 0; second < 2; second++) rig_pass_time(rig, 1000);
    wd_world *copy = rig_world(replica, "main");
    assert_true(wd_entity_alive(copy, early) && wd_entity_alive(copy, late));
    assert_true(wd_world_validate(copy));
}

#define WITH_STORE(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_STORE(a_world_that_only_ticks_keeps_one_changeset_for_that),
        WITH_STORE(worlds_that_change_alike_do_not_take_their_snapshots_together),
        WITH_STORE(a_world_that_was_large_is_stored_and_opened_small_and_repeats_no_id),
        WITH_STORE(what_is_spawned_after_a_large_despawn_does_not_keep_the_world_large),
        WITH_STORE(an_index_that_is_reused_often_does_not_use_up_the_others),
        WITH_STORE(a_world_that_release_0_1_has_used_up_opens_thousands_of_times_more),
        WITH_STORE(the_last_ids_are_below_ten_to_the_fifteenth),
        WITH_STORE(an_id_that_was_only_reserved_counts_as_used),
        WITH_STORE(a_replica_has_the_ids_of_an_old_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
