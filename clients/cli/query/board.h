// A ranked or an aggregate stream as a table, which is shown again and again.
#pragma once

#include "clients/cli/query/grouping.h"

typedef struct Board Board;

// `grouping` is NULL for a ranking, whose first row has the rank after `offset`.
Board *board_create(Pool *pool, const Grouping *grouping, uint64_t offset);

// Notes a group that differs, as the stream's callback gives it.
void board_note_group(Board *board, const cJSON *key, const cJSON *values);

// A table in the pool, and the words for its heading.
typedef struct BoardView {
    Table *table; // NULL if there is nothing to show.
    const char *summary;
} BoardView;

// For a screen: the rows or groups as they stand, as far as they fit.
BoardView board_whole(Board *board, const wd_stream *stream, size_t most_lines);

// For a log: what is new since the last call. That is a whole ranking, with the rows that left it,
// or only the groups that differ. Without a summary if nothing is new.
BoardView board_news(Board *board, const wd_stream *stream);
