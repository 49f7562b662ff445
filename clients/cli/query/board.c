#include "clients/cli/query/board.h"

#include "clients/cli/query/rows.h"

#include <sys/param.h>

// A row as it was last shown.
typedef struct ShownRow {
    uint64_t entity;
    size_t place;
    cJSON *data;
} ShownRow;

struct Board {
    Pool *pool;
    const Grouping *grouping;
    uint64_t offset;
    bool was_shown;
    ShownRow *rows; // By entity.
    size_t row_count;
    Text top_groups; // As last shown, if they are cut off.
    cJSON *noted;    // The groups that differ since: a list of {key, values}.
};

static void free_rows(Board *board) {
    for (size_t i = 0; i < board->row_count; i++) cJSON_Delete(board->rows[i].data);
    free(board->rows);
}

static void release_board(void *object) {
    Board *board = object;
    free_rows(board);
    text_free(&board->top_groups);
    cJSON_Delete(board->noted);
    free(board);
}

Board *board_create(Pool *pool, const Grouping *grouping, uint64_t offset) {
    Board *board = allocated(malloc(sizeof *board));
    *board = (Board){pool, grouping, offset, .noted = allocated(cJSON_CreateArray())};
    return pool_keep(pool, board, release_board);
}

// Rankings

enum { MARK_COLUMN, RANK_COLUMN };

static int by_entity(const void *a, const void *b) {
    uint64_t first = ((const ShownRow *)a)->entity, second = ((const ShownRow *)b)->entity;
    return (first > second) - (first < second);
}

static void remember_rows(Board *board, const wd_stream_row *rows, size_t count) {
    free_rows(board);
    board->rows = allocated(calloc(count + 1, sizeof *board->rows));
    board->row_count = count;
    for (size_t i = 0; i < count; i++)
        board->rows[i] =
            (ShownRow){rows[i].entity, i, allocated(cJSON_Duplicate(rows[i].data, true))};
    qsort(board->rows, count, sizeof *board->rows, by_entity);
}

static void list_row(cJSON *list, uint64_t entity, const cJSON *data) {
    cJSON *row = allocated(cJSON_CreateObject());
    cJSON_AddNumberToObject(row, "entity", (double)entity);
    cJSON_AddItemReferenceToObject(row, "data", (cJSON *)data);
    cJSON_AddItemToArray(list, row);
}

static void mark_row(const Board *board, Table *table, size_t line, wd_stream_row row,
                     size_t place) {
    const ShownRow *old =
        bsearch(&(ShownRow){row.entity}, board->rows, board->row_count, sizeof *old, by_entity);
    if (!old)
        table_set(table, line, MARK_COLUMN, GREEN, "+");
    else if (place < old->place)
        table_set(table, line, MARK_COLUMN, GREEN,
                  pool_format(board->pool, "↑%zu", old->place - place));
    else if (place > old->place)
        table_set(table, line, MARK_COLUMN, RED,
                  pool_format(board->pool, "↓%zu", place - old->place));
    else if (!json_equal(old->data, row.data))
        table_set(table, line, MARK_COLUMN, YELLOW, "~");
}

// The marks' heading is blank, and wide enough that the table stands still as they come and go.
static Table *create_marked_table(Pool *pool, const char *second_heading) {
    return table_create(pool, (const char *[]){"   ", second_heading, NULL});
}

static BoardView view_ranking(Board *board, const wd_stream *stream, size_t most_lines,
                              bool shows_leavers) {
    Pool *pool = board->pool;
    size_t count, leavers = 0;
    const wd_stream_row *rows = wd_stream_rows(stream, &count);
    size_t shown = MIN(count, most_lines);
    cJSON *list = pool_parse(pool, "[]");
    for (size_t i = 0; i < shown; i++) list_row(list, rows[i].entity, rows[i].data);
    for (size_t i = 0; shows_leavers && i < board->row_count; i++) {
        if (wd_stream_get(stream, board->rows[i].entity)) continue;
        list_row(list, board->rows[i].entity, board->rows[i].data);
        leavers++;
    }
    Table *table = create_marked_table(pool, "rank");
    const size_t *lines = rows_fill(pool, table, list);
    for (size_t i = 0; i < leavers; i++) table_set(table, lines[shown + i], MARK_COLUMN, RED, "-");
    while (shown && lines[shown - 1] >= most_lines) shown--; // A join takes more lines.
    for (size_t i = 0; i < shown; i++) {
        const char *rank = pool_format(pool, "%ju", (uintmax_t)(board->offset + i + 1));
        table_set_number(table, lines[i], RANK_COLUMN, BOLD, rank);
        if (board->was_shown) mark_row(board, table, lines[i], rows[i], i);
    }
    table_cut(table, most_lines);
    remember_rows(board, rows, count);
    return (BoardView){table, count_text(pool, shown, count, "row")};
}

// Groups

void board_note_group(Board *board, const cJSON *key, const cJSON *values) {
    cJSON *group = allocated(cJSON_CreateObject());
    cJSON_AddItemToObject(group, "key", cJSON_Duplicate(key, true));
    if (values) cJSON_AddItemToObject(group, "values", cJSON_Duplicate(values, true));
    cJSON_AddItemToArray(board->noted, group);
}

static BoardView view_groups(Board *board, const wd_stream *stream, size_t most_lines, Text *json) {
    size_t count;
    const wd_stream_group *all = wd_stream_groups(stream, &count);
    wd_stream_group *groups = pool_zeroed(board->pool, count, sizeof *groups);
    if (count) memcpy(groups, all, count * sizeof *groups);
    size_t ranked = grouping_rank(board->grouping, groups, count), shown = MIN(ranked, most_lines);
    Table *table = table_create(board->pool, NULL);
    grouping_fill(board->grouping, table, groups, shown, true);
    if (json) groups_write(json, groups, shown);
    return (BoardView){table, count_text(board->pool, shown, count, "group")};
}

static BoardView view_top_groups(Board *board, const wd_stream *stream) {
    Text *json = pool_text(board->pool);
    BoardView view = view_groups(board, stream, SIZE_MAX, json);
    if (equal(json->bytes, text_string(&board->top_groups))) return (BoardView){0};
    text_resize(&board->top_groups, 0);
    text_add(&board->top_groups, json->bytes);
    return view;
}

static BoardView view_noted_groups(Board *board, const wd_stream *stream) {
    size_t count, total, gone = 0;
    wd_stream_group *groups = groups_list(board->pool, board->noted, &count);
    wd_stream_groups(stream, &total);
    grouping_rank(board->grouping, groups, count);
    Table *table = create_marked_table(board->pool, NULL);
    grouping_fill(board->grouping, table, groups, count, true);
    for (size_t i = 0; i < count; i++) {
        gone += !groups[i].values;
        if (!groups[i].values) table_set(table, i, MARK_COLUMN, RED, "-");
    }
    const char *summary = count_text(board->pool, total, total, "group");
    if (board->was_shown)
        summary = pool_format(board->pool, "%s, %zu new or changed, %zu gone", summary,
                              count - gone, gone);
    return (BoardView){table, summary};
}

static BoardView finish(Board *board, BoardView view) {
    board->was_shown = true;
    while (board->noted->child) cJSON_DeleteItemFromArray(board->noted, 0);
    if (view.table && !table_lines(view.table)) view.table = NULL;
    return view;
}

BoardView board_whole(Board *board, const wd_stream *stream, size_t most_lines) {
    return finish(board, board->grouping ? view_groups(board, stream, most_lines, NULL)
                                         : view_ranking(board, stream, most_lines, false));
}

BoardView board_news(Board *board, const wd_stream *stream) {
    const Grouping *grouping = board->grouping;
    if (!grouping) return finish(board, view_ranking(board, stream, SIZE_MAX, true));
    bool is_cut_off = grouping->offset || grouping->limit < UINT64_MAX;
    return finish(board,
                  is_cut_off ? view_top_groups(board, stream) : view_noted_groups(board, stream));
}
