// Worlds as bytes, and back.
#include "protocol/codec/definition.h"
#include "protocol/codec/encode.h"
#include "tests/unit/fixture.h"

static ChangesetWriter writer;
static wd_world *copy;
static Restorer *restorer;

static void start_copy(void) {
    copy = wd_world_create(&(wd_world_desc){.identity = world_limits(world)->identity});
    restorer = restorer_create(copy, &JSON_DEFINITIONS);
}

static void end_copy(void) {
    restorer_destroy(restorer);
    wd_world_destroy(copy);
}

static int set_up_copy(void **state) {
    set_up(state);
    changeset_writer_init(&writer, world, &JSON_DEFINITIONS);
    start_copy();
    wd_entity named =
        wd_entity_spawn(world, 1, &(wd_value){WD_NAME, &(const char *){"ship"}, sizeof(char *)});
    assert_ok(wd_entity_link(world, spawn_at(1, 2), likes, named));
    spawn_at(3, 4);
    return 0;
}

static int tear_down_copy(void **state) {
    end_copy();
    changeset_writer_free(&writer);
    return tear_down(state);
}

static bool apply(const Buffer *bytes, size_t size) {
    Reader in = reader_of(bytes->bytes, size);
    restorer_apply(restorer, &in);
    return !in.damaged && in.at == in.end;
}

// Returns the changeset's size.
static size_t carry_over(ChangesetOptions options, bool is_snapshot) {
    Buffer bytes = {0};
    assert_int_equal(changeset_write(&writer, &bytes, options), is_snapshot);
    assert_false(changeset_writer_is_behind(&writer));
    size_t size = bytes.size;
    assert_true(apply(&bytes, size));
    buffer_free(&bytes);
    return size;
}

static Buffer describe(const wd_world *which) {
    Buffer text = {0};
    Encoder encoder = {&text, EXACT};
    for (uint32_t index = 1; index < world_location_end(which); index++) {
        wd_entity entity = world_entity_at(which, index);
        if (!entity) continue;
        buffer_format(&text, "%llu", (unsigned long long)entity);
        encode_components(&encoder, which, entity, NULL, NULL);
    }
    encode_resources(&encoder, which, &(Visibility){0});
    buffer_format(&text, "%d", (int)wd_world_tick_count(which));
    return text;
}

static void assert_copy_is_equal(void) {
    assert_true(restorer_check(restorer));
    Buffer ours = describe(world), theirs = describe(copy);
    assert_string_equal(buffer_string(&ours), buffer_string(&theirs));
    buffer_free(&ours);
    buffer_free(&theirs);
}

TEST(a_snapshot_and_the_differences_after_it_give_the_same_world) {
    carry_over((ChangesetOptions){0}, true);
    assert_copy_is_equal();
    wd_component mass =
        wd_component_define(world, &(wd_component_desc){"Mass", .value.type = WD_F64});
    assert_ok(wd_entity_set(world, 3, mass, &(double){0.1}, sizeof(double)));
    assert_ok(wd_entity_remove(world, 3, health));
    assert_ok(wd_entity_despawn(world, 1));
    assert_ok(wd_entity_set(world, spawn_at(5, 6), frozen, NULL, 0));
    assert_ok(wd_resource_set(world, health, &(int32_t){7}, sizeof(int32_t)));
    assert_ok(wd_world_tick(world, 1));
    assert_true(changeset_writer_is_behind(&writer));
    carry_over((ChangesetOptions){0}, false);
    assert_copy_is_equal();
}

TEST(a_difference_costs_what_changed) {
    for (int each = 0; each < 1000; each++) spawn_at(0, 0);
    carry_over((ChangesetOptions){0}, true);
    set_health(500, 1);
    size_t one = carry_over((ChangesetOptions){0}, false);
    set_health(500, 2);
    set_health(900, 2);
    assert_int_equal(carry_over((ChangesetOptions){0}, false) - one,
                     sizeof(wd_entity) + sizeof(int32_t));
    assert_in_range(one, sizeof(ChangesetHead), 100);
}

TEST(it_is_a_snapshot_again_once_a_component_is_dropped) {
    carry_over((ChangesetOptions){0}, true);
    assert_ok(wd_component_drop(world, health));
    carry_over((ChangesetOptions){0}, true);
    assert_copy_is_equal();
}

TEST(an_ephemeral_entity_is_gone_from_the_opened_world_with_the_links_to_it) {
    Map ephemeral = {0};
    map_add(&ephemeral, 1, 0);
    carry_over((ChangesetOptions){.ephemeral = &ephemeral}, true);
    map_free(&ephemeral);
    assert_true(restorer_finish(restorer));
    restorer_despawn_ephemeral(restorer);
    assert_false(wd_entity_alive(copy, 1) || wd_entity_has(copy, 2, likes));
    assert_true(wd_entity_has(copy, 2, health) && wd_entity_spawn(copy, 0, NULL) > 3);
}

TEST(one_that_is_cut_short_anywhere_is_damaged) {
    Buffer bytes = {0};
    changeset_write(&writer, &bytes, (ChangesetOptions){0});
    for (size_t size = 0; size <= bytes.size; size++) {
        end_copy();
        start_copy();
        assert_int_equal(apply(&bytes, size), size == bytes.size);
    }
    buffer_free(&bytes);
}

#define WITH_COPY(name) cmocka_unit_test_setup_teardown(name, set_up_copy, tear_down_copy)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_COPY(a_snapshot_and_the_differences_after_it_give_the_same_world),
        WITH_COPY(a_difference_costs_what_changed),
        WITH_COPY(it_is_a_snapshot_again_once_a_component_is_dropped),
        WITH_COPY(an_ephemeral_entity_is_gone_from_the_opened_world_with_the_links_to_it),
        WITH_COPY(one_that_is_cut_short_anywhere_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
