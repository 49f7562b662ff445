// A file as rows of cells under headings, whether it is CSV, JSON Lines or GeoJSON. Each format
// has a function that opens it; after that, all are read alike, as often as need be.
#pragma once

#include "clients/cli/import/csv.h"
#include "clients/cli/import/names.h"
#include "clients/cli/import/scan.h"

#define NO_COLUMN SIZE_MAX

typedef enum CellKind {
    CELL_EMPTY,
    CELL_TEXT,   // Of CSV, which leaves it to the field what the text means.
    CELL_STRING, // Text for certain: a JSON string, or "" in an export's CSV.
    CELL_JSON,   // Any other JSON value but null, as it was written.
    CELL_NULL,
} CellKind;

typedef struct Cell {
    CellKind kind;
    const char *text; // Valid until the next row is read.
} Cell;

typedef struct Column {
    const char *heading; // Empty if it has none.
    bool is_blank;       // In JSON: no row has more than null or {} here.
    bool has_members;    // In JSON: other columns hold the members of objects that stand here.
    CellKind kind;       // Of the current row's cell,
    size_t offset;       // and where its text is.
} Column;

// The columns that a GeoJSON geometry goes to.
enum { GEO_LON, GEO_LAT, GEO_ALTITUDE, GEO_SHAPE, GEO_COUNT };

typedef struct Reader Reader;
struct Reader {
    Pool *pool;
    bool (*read_row)(Reader *reader);
    Column *columns;
    size_t column_count;

    // The rows lie from `start` to `end`. Some of them, with `joint` between them and the text
    // before and after, are again a file of the same format.
    const char *start, *end, *joint;
    size_t start_line;
    const char *at;
    size_t at_line;

    // The row that was read last:
    size_t line;
    Span source;
    const char *problem; // NULL, or why the row is broken: a literal, which is the cause,
    Text detail;         // and what follows it in a message.
    Text texts;

    // Of CSV:
    Csv csv;
    const char *width_source; // What says how many cells a row has.

    // Of JSON. An object is a column for each member, as in "address.city", unless it is whole.
    bool (*is_whole)(void *user, const char *heading);
    void *user;
    bool is_collection;
    bool keeps_points; // A Point is a shape like any other geometry.
    const char *geo_headings[GEO_COUNT];
    Names headings;      // Those of the columns.
    Names whole, opened; // What `is_whole` has answered.
    Text path;
};

// `text` starts on line `line`, and outlives the reader.
void reader_start(Reader *reader, const char *text, size_t line);
size_t reader_add_column(Reader *reader, const char *heading);
void reader_set_cell(Reader *reader, size_t column, CellKind kind, size_t offset);

// Reads the rows that follow the place of `reader->csv`, which must have the reader's columns.
void reader_open_csv(Reader *reader);

// Whether `text` starts as JSON Lines, a list of objects or GeoJSON does.
bool reader_sees_json(const char *text);
// Finds the columns. If the file as a whole is at fault, it fails with `problem` and `line`.
bool reader_open_json(Reader *reader, const char *text, size_t line);

bool reader_next(Reader *reader);
void reader_rewind(Reader *reader);
// Empty for NO_COLUMN.
Cell reader_cell(const Reader *reader, size_t column);
void reader_free(Reader *reader);

static inline bool reader_is_csv(const Reader *reader) {
    return reader->csv.separator;
}

// Adds the text of a JSON value's cell, with a zero byte after it.
CellKind cell_add_json(Text *texts, Span value);
