#include "core/base/map.h"
#include "tests/unit/fixture.h"

TEST(an_empty_map_has_nothing_to_find_or_remove) {
    Map map = {0};
    assert_null(map_find(&map, 7));
    assert_false(map_remove(&map, 7));
    assert_int_equal(map_ensure(&map, 7)->value, 0);
    assert_int_equal(map.count, 1);
    map_free(&map);
}

TEST(a_key_that_is_added_again_keeps_each_value) {
    Map map = {0};
    for (uint64_t value = 1; value <= 64; value *= 2) map_add(&map, 5, value);
    map_remove_pair(&map, 5, 4);
    uint64_t sum = 0;
    for (MapEntry *entry = map_find(&map, 5); entry; entry = map_next(&map, entry))
        sum += entry->value;
    assert_int_equal(sum, 127 - 4);
    map_free(&map);
}

TEST(it_agrees_with_an_array_while_it_grows_and_shrinks) {
    enum { KEYS = 3000, STEPS = 20000 };
    static uint64_t values[KEYS + 1];
    Map map = {0};
    for (uint64_t step = 1; step <= STEPS; step++) {
        uint64_t key = hash_mix(step, 1) % KEYS + 1;
        if (hash_mix(step, 2) % STEPS > step) {
            map_ensure(&map, key)->value = values[key] = step;
        } else {
            assert_int_equal(map_remove(&map, key), values[key] != 0);
            values[key] = 0;
        }
    }
    size_t seen = 0;
    map_each (entry, &map) seen += entry->value == values[entry->key];
    assert_int_equal(seen, map.count);
    for (uint64_t key = 1; key <= KEYS; key++) {
        assert_int_equal(map_get(&map, key), values[key]);
        map_remove(&map, key);
    }
    assert_int_equal(map.count, 0);
    assert_in_range(map.capacity, 8, 64);
    map_free(&map);
}

TEST(a_hash_depends_on_the_seed_the_length_and_every_byte) {
    char bytes[20] = {0};
    Map hashes = {0};
    for (size_t size = 0; size <= sizeof bytes; size++)
        map_ensure(&hashes, hash_bytes(1, bytes, size));
    map_ensure(&hashes, hash_bytes(2, bytes, sizeof bytes));
    for (size_t place = 0; place < sizeof bytes; place++) {
        bytes[place] = 1;
        map_ensure(&hashes, hash_bytes(1, bytes, sizeof bytes));
        bytes[place] = 0;
    }
    assert_int_equal(hashes.count, 21 + 1 + 20);
    map_free(&hashes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_map_has_nothing_to_find_or_remove),
        cmocka_unit_test(a_key_that_is_added_again_keeps_each_value),
        cmocka_unit_test(it_agrees_with_an_array_while_it_grows_and_shrinks),
        cmocka_unit_test(a_hash_depends_on_the_seed_the_length_and_every_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
