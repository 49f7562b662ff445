// Aligned columns for people, or CSV for spreadsheets.
#pragma once

#include "clients/cli/base/pool.h"
#include "clients/cli/base/terminal.h"

typedef struct Table Table;

// `headings` ends with NULL, or is NULL. More columns may be added until the first cell is set.
Table *table_create(Pool *pool, const char *const *headings);
size_t table_add_column(Table *table, const char *heading);
size_t table_columns(const Table *table);
size_t table_lines(const Table *table);
// Drops the lines after the first `count`.
void table_cut(Table *table, size_t count);

// The table grows to hold `line`. Cells that are never set stay empty.
void table_set(Table *table, size_t line, size_t column, Style style, const char *text);
// A string as its text, null as nothing, and anything else as JSON. So too a string with U+0000,
// which a CSV file cannot hold.
void table_set_value(Table *table, size_t line, size_t column, const cJSON *value);
// Any value as JSON, a string or null too.
void table_set_json(Table *table, size_t line, size_t column, const cJSON *value);
// A number in a form of the caller's, aligned to the right.
void table_set_number(Table *table, size_t line, size_t column, Style style, const char *text);
// A remark in place of a value, which leaves the column's alignment to the other cells.
void table_set_note(Table *table, size_t line, size_t column, const char *text);

// On a terminal, long cells are shortened. Returns how many lines it printed.
size_t table_print(const Table *table);
// For a table of any number of columns. Where a terminal is too narrow, it also narrows columns of
// text, and then leaves out the last ones and names them.
void table_print_fitted(const Table *table);
void table_print_csv(const Table *table);
// Without the headings, to go on from a table with the same columns.
void table_print_csv_lines(const Table *table);

// Whether a spreadsheet could run `text` as a formula, once any apostrophes before it are gone.
// Such text is written with one more apostrophe, which `import` takes off again.
bool looks_like_formula(const char *text);
