// Logic over values, a ranking, and figures by group.
#include <stdio.h>
#include <worldd/worldd.h>

int main(void) {
    wd_world *world = wd_world_create(NULL);
    wd_component score =
        wd_component_define(world, &(wd_component_desc){"Score", .value.type = WD_I32});
    wd_component team =
        wd_component_define(world, &(wd_component_desc){"Team", .value.type = WD_I32});
    for (int32_t player = 0; player < 6; player++) {
        wd_entity_spawn(world, 2,
                        (wd_value[]){{score, &(int32_t){10 * player}, sizeof(int32_t)},
                                     {team, &(int32_t){player % 3}, sizeof(int32_t)}});
    }

    // Score, Score >= 40 | Team == 0
    wd_query *query = wd_query_create(world, &(wd_query_desc){.terms = {{.read = score}}});
    wd_predicate either[] = {
        {.where = &(wd_where){score, NULL, WD_GREATER_OR_EQUAL, &(int32_t){40}}},
        {.where = &(wd_where){team, NULL, WD_EQUAL, &(int32_t){0}}}};
    wd_query_require(query, &(wd_predicate){.logic = WD_ANY, .operands = either, .count = 2});

    wd_snapshot top;
    wd_query_rank(query, &(wd_order){.keys = {{.path = {score}, .descending = true}}}, 0, 2, &top);
    for (size_t place = 0; place < top.count; place++)
        printf("%d\n", *(const int32_t *)wd_row_read(top.rows[place], 0, sizeof(int32_t)));
    // prints: 50
    // prints: 40
    wd_snapshot_destroy(&top);

    wd_groups teams;
    wd_query_aggregate(query, &(wd_aggregate_desc){.by = {{team}}, .values = {{WD_AVG, {score}}}},
                       &teams);
    for (const wd_group *group = teams.groups; group < teams.groups + teams.count; group++)
        printf("team %d: %g\n", (int)group->key[0].i64, group->values[0].f64);
    // prints: team 0: 15
    // prints: team 1: 40
    // prints: team 2: 50
    wd_groups_destroy(&teams);

    wd_query_destroy(query);
    wd_world_destroy(world);
    return 0;
}
