#include "core/query/sight.h"

#include "core/query/scan.h"

Sight *sight_create(wd_entity self, RuleCompiler compile) {
    Sight *sight = memory_allocate(sizeof *sight);
    *sight = (Sight){1, self, compile, .budget = {INT64_MAX}};
    return sight;
}

bool sight_add_rule(Sight *sight, const char *component, const char *source, const Map *bindings) {
    if (sight->has_sees || (component && sight->rules.count == MAX_GUARDS)) return false;
    Rule rule = {component ? memory_duplicate_text(component) : NULL, memory_duplicate_text(source),
                 map_copy(bindings)};
    vector_push(&sight->rules, rule);
    sight->has_sees = !component;
    return true;
}

Sight *sight_retain(Sight *sight) {
    if (sight) sight->references++;
    return sight;
}

Sight *sight_copy(const Sight *sight) {
    if (!sight) return NULL;
    Sight *copy = sight_create(sight->self, sight->compile);
    vector_each (rule, &sight->rules)
        sight_add_rule(copy, rule->component, rule->source, &rule->bindings);
    return copy;
}

void sight_release(Sight *sight) {
    if (!sight || --sight->references) return;
    vector_each (rule, &sight->rules) {
        free(rule->component);
        free(rule->source);
        map_free(&rule->bindings);
        map_free(&rule->verdicts);
        wd_query_destroy(rule->query);
    }
    vector_free(&sight->rules);
    vector_free(&sight->guards_by_component);
    free(sight);
}

void rule_write(const Rule *rule, Buffer *out) {
    Entities keys = {0};
    put_text(out, rule->component ? rule->component : "");
    put_text(out, rule->source);
    map_each (entry, &rule->bindings) vector_push(&keys, entry->key);
    vector_sort(&keys, entity_compare);
    put_u32(out, keys.count);
    vector_each (key, &keys) {
        put_u64(out, *key);
        put_u64(out, map_get(&rule->bindings, *key));
    }
    vector_free(&keys);
}

void sight_write_key(const Sight *sight, GuardSet guards, Buffer *key) {
    uint64_t rules = sight_rules_in_use(sight, guards);
    put_u32(key, (size_t)__builtin_popcountll(rules));
    put_u64(key, sight_hides_entities(sight) ? sight->self : 0);
    for (; rules; rules &= rules - 1) rule_write(&sight->rules.items[__builtin_ctzll(rules)], key);
}

GuardSet sight_all_guards(const Sight *sight) {
    return sight ? (GuardSet)((UINT64_C(1) << (sight->rules.count - sight->has_sees)) - 1) : 0;
}

GuardSet sight_guard_named(const Sight *sight, const char *component) {
    for (size_t place = 0; sight && place < sight->rules.count - sight->has_sees; place++) {
        if (strcmp(sight->rules.items[place].component, component) == 0) return 1U << place;
    }
    return 0;
}

// So that `sees` can be put to an entity that has gone.
static void want_tombstones(wd_world *world, const wd_query *sees) {
    tombstones_want(&world->tombstones, TOMBSTONE_OF_TABLE);
    vector_each (known, &sees->schemas) tombstones_want(&world->tombstones, known->component);
}

static void compile(Sight *sight, wd_world *world) {
    sight->schema_version = world->schema_version;
    sight->compile_count++;
    sight->guards_by_component.count = 0;
    vector_each (rule, &sight->rules) {
        wd_query_destroy(rule->query);
        rule->query = sight->compile(world, rule);
        if (rule->query) rule->query->is_rule = true;
        if (rule->query && !rule->component) want_tombstones(world, rule->query);
        rule->id = rule->component ? wd_component_find(world, rule->component) : 0;
        if (!rule->id) continue;
        while (sight->guards_by_component.count <= rule->id)
            vector_push(&sight->guards_by_component, 0);
        sight->guards_by_component.items[rule->id] = 1U << (rule - sight->rules.items);
    }
}

void sight_prepare(Sight *sight, wd_world *world) {
    if (!sight) return;
    if (!sight->compile_count || sight->schema_version != world->schema_version)
        compile(sight, world);
    vector_each (rule, &sight->rules) {
        if (rule->verdicts.count) map_free(&rule->verdicts);
        if (!rule->query) continue;
        query_prepare(rule->query);
        budget_note(&sight->budget, 1 + rule->query->tests.count);
    }
}

bool sight_rule_holds(Sight *sight, Rule *rule, const Table *table, uint32_t row) {
    budget_note(&sight->budget, 1);
    if (!rule->query || !query_accepts(rule->query, table)) return false;
    if (!rule->query->join_count) return query_test_row(rule->query, table, row, &sight->budget);
    uint64_t *verdict = &map_ensure(&rule->verdicts, table->entities[row])->value;
    if (!*verdict) *verdict = 1 + query_test_row(rule->query, table, row, &sight->budget);
    return *verdict == 2;
}

GuardSet sight_shown(Sight *sight, GuardSet guards, const Table *table, uint32_t row,
                     GuardSet *hidden) {
    GuardSet shown = 0;
    *hidden = 0;
    for (; guards; guards &= guards - 1) {
        Rule *rule = sight_rule(sight, guards);
        if (!table_has(table, rule->id)) continue;
        *(sight_rule_holds(sight, rule, table, row) ? &shown : hidden) |= guards & -guards;
    }
    return shown;
}

void sight_list(Sight *sight, wd_world *world, Entities *seen) {
    wd_query *sees = vector_last(&sight->rules).query;
    const Entities *candidates = sees ? scan_candidates(sees, &sight->budget) : NULL;
    if (sees && !candidates) scan_list(sees, &sight->budget, seen);
    for (size_t place = 0; candidates && place < candidates->count; place++) {
        if (query_matches(sees, candidates->items[place], &sight->budget))
            vector_push(seen, candidates->items[place]);
    }
    if (world_find(world, sight->self)) vector_push(seen, sight->self);
    entities_sort(seen, &sight->budget);
    size_t kept = 0;
    vector_each (entity, seen) {
        if (!kept || seen->items[kept - 1] != *entity) seen->items[kept++] = *entity;
    }
    seen->count = kept;
    sight->looked_at = candidates ? candidates->count : sees ? query_count_rows(sees) : 0;
}

bool sight_saw_despawn(Sight *sight, const wd_world *world, wd_entity entity) {
    Rule *sees = &vector_last(&sight->rules);
    Table row;
    if (entity == sight->self) return true;
    if (!sees->query || !tombstones_build_table(world, entity, &row)) return false;
    bool is_whole = true;
    vector_each (known, &sees->query->schemas) {
        is_whole &= !known->schema->size || !table_has(&row, known->component) ||
                    table_column(&row, known->component);
    }
    bool was_seen = is_whole && sight_rule_holds(sight, sees, &row, 0);
    tombstones_free_table(&row);
    return was_seen;
}

uint64_t sight_state(const Sight *sight, GuardSet guards) {
    Buffer state = {0};
    for (uint64_t rules = sight_rules_in_use(sight, guards); rules; rules &= rules - 1) {
        const wd_query *query = sight->rules.items[__builtin_ctzll(rules)].query;
        for (size_t index = 0; query && index < query->tests.count; index++)
            test_write_state(query, &query->tests.items[index], &state);
    }
    uint64_t hash = hash_bytes(sight->compile_count, buffer_string(&state), state.size);
    buffer_free(&state);
    return hash;
}

void sight_charge(Sight *sight, Budget *budget) {
    enum { STEP = 4096 };
    if (!sight) return;
    budget_note(budget, (size_t)budget_work(&sight->budget) / STEP * STEP);
    sight->budget = (Budget){INT64_MAX};
    vector_each (rule, &sight->rules) {
        if (rule->verdicts.count) map_free(&rule->verdicts);
    }
}
