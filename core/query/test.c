#include "core/query/query.h"

wd_status check_relation(wd_world *world, wd_component relation) {
    TRY(world_check_component(world, relation));
    const Schema *schema = world_schema(world, relation);
    if (schema_is_relation(schema)) return WD_OK;
    return world_fail(world, WD_INVALID_QUERY, "\"%s\" is not a relation", schema->name);
}

wd_status test_init(wd_world *world, Test *test, const wd_predicate *desc) {
    if (desc->where) {
        *test = (Test){TEST_CONDITION, .component = desc->where->component};
        return condition_init(world, &test->condition, desc);
    }
    if (desc->within) {
        *test = (Test){TEST_REGION, .component = desc->within->within.component};
        return region_init(world, &test->region, desc->within);
    }
    *test = (Test){TEST_IS, .entity = desc->is};
    if (desc->related) {
        *test = (Test){TEST_RELATED, .component = desc->related->relation,
                       .entity = desc->related->target};
        TRY(check_relation(world, test->component));
    }
    return world_check_named(world, test->entity);
}

void test_detach(Test *test) {
    if (test->kind == TEST_CONDITION) condition_detach(&test->condition);
    if (test->kind == TEST_REGION) region_detach(&test->region);
}

void test_free(Test *test) {
    if (test->kind == TEST_CONDITION) condition_free(&test->condition);
    if (test->kind == TEST_REGION) region_free(&test->region);
}

size_t test_bytes(const Test *test) {
    if (test->kind == TEST_CONDITION) return condition_bytes(&test->condition);
    return test->kind == TEST_REGION ? region_bytes(&test->region) : 0;
}

void test_write_key(const Test *test, Buffer *key) {
    put_u32(key, test->kind);
    if (test->kind == TEST_CONDITION) {
        condition_write_key(&test->condition, key);
    } else if (test->kind == TEST_REGION) {
        region_write_key(&test->region, key);
    } else {
        put_u64(key, test->entity);
    }
}

void test_prepare(const wd_query *query, Test *test) {
    if (test->kind == TEST_CONDITION) condition_prepare(query, &test->condition);
    if (test->kind == TEST_REGION) query_locate(query, &test->region);
    if (test->kind == TEST_RELATED)
        test->is_hidden = query_hides_entities(query) && !query_knows(query, test->entity);
}

void test_write_state(const wd_query *query, const Test *test, Buffer *state) {
    if (test->kind == TEST_CONDITION) condition_write_state(query, &test->condition, state);
    if (test->kind == TEST_REGION) region_write_state(&test->region, state);
    if (test->kind == TEST_RELATED) buffer_char(state, (char)test->is_hidden);
}

bool test_links_to(const Test *test, const Trial *trial) {
    const wd_world *world = trial->query->world;
    const Table *table = trial->table;
    if (test->is_hidden) return false;
    if (table->id != NO_TABLE) {
        return world_find(world, test->entity) &&
               links_contain(&world->components.items[test->component].links,
                             table->entities[trial->row], test->entity);
    }
    wd_targets targets = table_targets(table, trial->row, test->component); // Of a tombstone.
    while (targets.count && targets.entities[targets.count - 1] != test->entity) targets.count--;
    return targets.count > 0;
}
