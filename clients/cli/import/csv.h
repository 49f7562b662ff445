// Reads rows of CSV or TSV: RFC 4180, with any line end, and space around cells left out.
#pragma once

#include "clients/cli/base/pool.h"

typedef struct CsvCell {
    size_t offset; // In `texts`.
    bool is_quoted;
    bool is_trimmed; // It has no quotes, and space around it was left out.
} CsvCell;

// Start one with `at`, `separator` and `next_line`, and free it with csv_free.
typedef struct Csv {
    const char *at;
    char separator;
    size_t next_line;
    bool is_export; // Otherwise a line end in a cell becomes LF, and "" is no value.

    // The row that was read last:
    size_t line;
    Span source;         // With its line end.
    const char *problem; // NULL, or why the row is broken.
    size_t count;        // Of its cells.
    size_t used_count;   // The same, without the empty ones at its end.
    Text texts;
    CsvCell *cells;
    bool has_plain_cell; // One without quotes that is not empty.
} Csv;

// The problem of a row that has swallowed the rest of the file.
extern const char csv_open_quote[];

// Reads the next row that holds anything. False at the end.
bool csv_next(Csv *csv);

// "" beyond the row's end.
const char *csv_cell(const Csv *csv, size_t column);

// Whether the row is a lone `#` comment or a Markdown fence.
bool csv_is_remark(const Csv *csv);

void csv_free(Csv *csv);

// The separator that splits the first rows of `text` most evenly.
char csv_detect_separator(const char *text);
