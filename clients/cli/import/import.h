// What the parts of `import` share.
#pragma once

#include "clients/cli/import/csv.h"
#include "clients/cli/schema.h"

#define NO_COLUMN SIZE_MAX

// A column that is read into a field.
typedef struct Binding {
    size_t column;
    const char *heading;
    Field field;
} Binding;

typedef struct Import {
    Session *session;
    const char *file; // As messages call it.
    Schema schema;
    Csv csv;

    Binding *bindings;
    size_t binding_count;
    size_t id_column; // The one headed "entity", as `query --csv` writes it.
    size_t width;     // Of the header, without empty cells at its end.

    char decimal_mark;   // Zero if nothing in the file tells.
    size_t decimal_line; // The line that told, if any did.
} Import;

// Finds the header and binds its columns. Leaves the reader before the first row of data.
bool columns_bind(Import *import);

// Whether the cell is empty, or one of the texts given with --null.
bool cell_is_empty(const Import *import, const char *cell);

// Sets the decimal mark if a number of the current row can be read in only one way.
void cells_learn_decimal_mark(Import *import);

// Writes a cell of the current row as JSON for its field.
bool cell_write(Import *import, const Binding *binding, Text *out);

// The cell's text without the apostrophe that keeps spreadsheets from running it.
const char *cell_unguarded(const char *cell);
