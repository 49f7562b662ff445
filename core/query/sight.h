// A player's sight: rules that decide, by queries on the whole world, which entities it knows of
// (`sees`) and on which of those it may read a component (a *guard*). To the player a hidden
// component is an absent one.
//
// The rules are kept as their sources, which never change once the sight is shared, so any thread
// may read those. They are compiled again whenever the world's components have changed; that, and
// all else here, is for whichever thread has the world.
#pragma once

#include "core/storage/world.h"

typedef struct wd_query wd_query;

enum { MAX_GUARDS = 32 };

// A bit for each guard, by its place among the rules.
typedef uint32_t GuardSet;

typedef struct Rule {
    char *component; // That it guards; NULL for `sees`.
    char *source;    // Its query, in a form that only the compiler knows...
    Map bindings;    // ...with the entities that it names.

    wd_query *query; // NULL if it is not valid now, and so matches nothing.
    wd_component id; // Of the component; zero if there is none.
    // If it has joins: by entity, 1 plus whether it holds, since the sight was prepared. A reader
    // may ask about one entity any number of times, and no budget stops it.
    Map verdicts;
} Rule;

// NULL if the source is not valid in the world as it is now.
typedef wd_query *(*RuleCompiler)(wd_world *world, const Rule *rule);

typedef struct Sight {
    atomic_size_t references;
    wd_entity self; // Which it sees in any case.
    RuleCompiler compile;
    VECTOR(Rule) rules; // The guards, and then `sees` if it has that.
    bool has_sees;

    uint64_t schema_version, compile_count;
    VECTOR(GuardSet) guards_by_component;
    size_t looked_at; // About how many rows the last sight_list took.
    Budget budget;    // Of the rules' work, much of which is on hidden things.
} Sight;

Sight *sight_create(wd_entity self, RuleCompiler compile);
// Copies what it is given. False if there are too many guards, or it has `sees` already.
bool sight_add_rule(Sight *sight, const char *component, const char *source, const Map *bindings);
// NULL is fine, here and wherever `sight` is not said to be prepared.
Sight *sight_retain(Sight *sight);
// One with the same rules, for another world. Any thread may make it.
Sight *sight_copy(const Sight *sight);
void sight_release(Sight *sight);

// Appends bytes that two rules share exactly if they are the same.
void rule_write(const Rule *rule, Buffer *out);
// Likewise for `sees` and these guards.
void sight_write_key(const Sight *sight, GuardSet guards, Buffer *key);

GuardSet sight_all_guards(const Sight *sight);
// Zero unless the component has a guard.
GuardSet sight_guard_named(const Sight *sight, const char *component);

// As query_prepare. The rest is for a sight that is prepared, or NULL.
void sight_prepare(Sight *sight, wd_world *world);

static inline GuardSet sight_guard(const Sight *sight, wd_component component) {
    return sight && component < sight->guards_by_component.count
               ? sight->guards_by_component.items[component]
               : 0;
}

static inline bool sight_hides_entities(const Sight *sight) {
    return sight && sight->has_sees;
}

static inline Rule *sight_rule(const Sight *sight, GuardSet guard) {
    return &sight->rules.items[__builtin_ctz(guard)];
}

// The places of `sees` and of these guards among the rules.
static inline uint64_t sight_rules_in_use(const Sight *sight, GuardSet guards) {
    return guards | (sight_hides_entities(sight) ? UINT64_C(1) << (sight->rules.count - 1) : 0);
}

// For one that is not NULL.
bool sight_rule_holds(Sight *sight, Rule *rule, const Table *table, uint32_t row);

static inline bool sight_sees(Sight *sight, const Table *table, uint32_t row) {
    return !sight_hides_entities(sight) || table->entities[row] == sight->self ||
           sight_rule_holds(sight, &vector_last(&sight->rules), table, row);
}

// Whether the row's component would be shown, if it had it.
static inline bool sight_allows(Sight *sight, const Table *table, uint32_t row,
                                wd_component component) {
    GuardSet guard = sight_guard(sight, component);
    return !guard || sight_rule_holds(sight, sight_rule(sight, guard), table, row);
}

// Whether a live entity has the component, as far as the reader can tell.
static inline bool sight_shows(Sight *sight, const wd_world *world, wd_entity entity,
                               wd_component component) {
    const Location *location = world_location(world, entity);
    const Table *table = world_table(world, location);
    return table_has(table, component) && sight_allows(sight, table, location->row, component);
}

// Those of these guards whose component the row has and shows. `*hidden` gets those that it hides.
GuardSet sight_shown(Sight *sight, GuardSet guards, const Table *table, uint32_t row,
                     GuardSet *hidden);

// For one that hides entities: fills an empty list with those that it sees, by id.
void sight_list(Sight *sight, wd_world *world, Entities *seen);
// For the same: whether it saw an entity as that was despawned, since the last boundary.
bool sight_saw_despawn(Sight *sight, const wd_world *world, wd_entity entity);

// A number that differs whenever an entity that these rules name may have changed what they match.
uint64_t sight_state(const Sight *sight, GuardSet guards);
// Moves the rules' work so far into the reader's budget, roughly. It need not be prepared.
void sight_charge(Sight *sight, Budget *budget);
