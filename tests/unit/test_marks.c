// When each value was written, as a column keeps it.
#include <stdio.h>

#include "core/storage/cell.h"
#include "core/storage/changes.h"
#include "tests/unit/fixture.h"

enum { ROWS = 200 };

// Entities 1 to ROWS, in rows 0 on of one table.
static Table *fill(void) {
    for (int row = 0; row < ROWS; row++) spawn_at(0, 0);
    return world_table(world, world_location(world, 1));
}

static Stamp take_cursor(void) {
    return history_cursor(&world->history);
}

// The ids whose health was written since the cursor, as "1-3 7". Both ways of asking must agree.
static const char *written_since(const Table *table, Stamp cursor) {
    static Buffer text;
    bool written[ROWS + 2] = {0};
    WrittenBlocks blocks;
    written_blocks_start(&blocks, table, cursor);
    written_blocks_watch(&blocks, table_column(table, health));
    while (written_blocks_next(&blocks)) {
        while (blocks.rows)
            written[table->entities[blocks.first_row + take_row(&blocks.rows)]] = true;
    }
    for (size_t row = 0; row < table->count; row++)
        assert_int_equal(column_written_since(table_column(table, health), row, cursor),
                         written[table->entities[row]]);
    text.size = 0;
    for (int id = 1; id <= ROWS; id++) {
        if (written[id] && !written[id - 1]) buffer_format(&text, "%s%d", text.size ? " " : "", id);
        if (written[id] && written[id - 1] && !written[id + 1]) buffer_format(&text, "-%d", id);
    }
    return buffer_string(&text);
}

TEST(each_cursor_sees_just_the_writes_after_it) {
    Table *table = fill();
    Stamp first = take_cursor();
    set_health(3, 1);
    Stamp second = take_cursor();
    set_health(65, 1);
    move_to(4, 1, 1);
    assert_string_equal(written_since(table, first), "3 65");
    assert_string_equal(written_since(table, second), "65");
    assert_string_equal(written_since(table, take_cursor()), "");
}

TEST(a_run_is_marked_exactly_across_blocks) {
    Table *table = fill();
    Stamp cursor = take_cursor();
    cells_open(world, table, table_column(table, health), 60, 71);
    assert_string_equal(written_since(table, cursor), "61-131");
    cells_open(world, table, table_column(table, health), 0, ROWS);
    assert_string_equal(written_since(table, cursor), "1-200");
}

TEST(a_row_takes_its_mark_along_when_it_moves) {
    Table *table = fill();
    assert_ok(wd_entity_set(world, 7, frozen, NULL, 0));
    Stamp cursor = take_cursor();
    cells_open(world, table, table_column(table, health), 0, table->count);
    assert_ok(wd_entity_remove(world, 7, frozen));
    assert_ok(wd_entity_despawn(world, 1));
    assert_string_equal(written_since(table, cursor), "2-6 8-200");
}

static wd_status write_and_fail(wd_world *in, void *table) {
    set_health(9, 1);
    cells_open(in, table, table_column(table, health), 0, ROWS);
    return WD_INVALID_VALUE;
}

TEST(a_rollback_restores_the_marks) {
    Table *table = fill();
    Stamp cursor = take_cursor();
    set_health(5, 1);
    wd_world_transact(world, write_and_fail, table);
    assert_string_equal(written_since(table, cursor), "5");
}

// As if that many entities had come and gone, and been forgotten.
static void skip_stamps(Stamp count) {
    world->history.now += count;
    world->history.oldest += count;
    history_forget(&world->history, world->history.now);
    assert_ok(wd_world_tick(world, 1));
}

TEST(marks_stay_exact_after_billions_of_stamps) {
    Table *table = fill();
    for (wd_entity entity = 1; entity <= 40; entity++) {
        Stamp cursor = take_cursor();
        set_health(entity, 1);
        skip_stamps(MARK_REACH / 4);
        set_health(entity + 1, 1);
        char expected[32];
        snprintf(expected, sizeof expected, "%d-%d", (int)entity, (int)entity + 1);
        assert_string_equal(written_since(table, cursor), expected);
        assert_true(wd_world_validate(world));
    }
    assert_true(world->mark_origin > (Stamp)UINT32_MAX * 2);
}

TEST(changed_is_refused_when_the_last_tick_began_before_the_marks_reach) {
    fill();
    wd_query *query = QUERY({.changed = health});
    size_t count = 0;
    skip_stamps((Stamp)MARK_REACH * 2);
    wd_query_count(query, &count);
    assert_error(WD_LIMIT_EXCEEDED, "tick more often");
    set_health(5, 1);
    assert_ok(wd_world_tick(world, 1));
    assert_ok(wd_query_count(query, &count));
    assert_int_equal(count, 1);
    wd_query_destroy(query);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_WORLD(each_cursor_sees_just_the_writes_after_it),
        WITH_WORLD(a_run_is_marked_exactly_across_blocks),
        WITH_WORLD(a_row_takes_its_mark_along_when_it_moves),
        WITH_WORLD(a_rollback_restores_the_marks),
        WITH_WORLD(marks_stay_exact_after_billions_of_stamps),
        WITH_WORLD(changed_is_refused_when_the_last_tick_began_before_the_marks_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
