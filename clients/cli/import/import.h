// What the parts of `import` share. In the order in which they run:
//
//   open.c     picks the file's reader, and finds a CSV file's header
//   columns.c  binds columns to fields
//   define.c   gives the fields of a new component their names and types
//   rows.c     turns each row into JSON, with cells.c
//   keys.c     checks names, ids and links against the file and the world
//   send.c     writes the good rows to the world
//   report.c   counts the bad ones by cause, and writes them to the rejects
#pragma once

#include "clients/cli/file.h"
#include "clients/cli/import/reader.h"
#include "clients/cli/schema.h"

// What becomes of a field whose cell has no value, while others of its record have one.
typedef enum Missing { MISSING_DEFAULT, MISSING_NAN, MISSING_OMIT, MISSING_REJECT } Missing;

// A column that is read into a field.
typedef struct Binding {
    size_t column;
    const char *heading; // As messages call it.
    Field field;         // Until define_components, a new one may have no type.
    bool is_new;
    Missing missing;
    bool has_digit_names; // A link of its cells was a number, and was read as a name.
} Binding;

typedef struct Row {
    size_t line;
    Span source;
    size_t components; // The offset of their JSON in `row_texts`.
    size_t name, id;   // Keys, or NO_NAME.
    bool is_bad;
} Row;

// A name or an id that a row has or links to.
typedef struct Key {
    size_t rows;      // How many good rows have it,
    size_t line;      // and the first one's line.
    size_t name;      // For an id under --update: the key of its row's name, or NO_NAME.
    size_t last_link; // Its place in `links`, from 1.
    bool is_in_world;
} Key;

typedef struct Link {
    size_t row, key;
    const Binding *binding;
    size_t previous; // To the same key, from 1.
} Link;

typedef enum Change {
    NOT_WRITTEN, // The cell has no value, and the row does not have the field's component.
    FILLED,      // It has no value, but the row has the component.
    TRIMMED,     // Its text lost the space around it.
    CHANGE_COUNT,
} Change;

// A cell that does not arrive as it was written, which the user is told.
typedef struct Notice {
    uint32_t row, binding;
    Change change;
} Notice;

// The bad rows that have the same kind of problem in the same column.
typedef struct Cause {
    const Binding *binding;
    const char *kind;
    size_t count, line;
    Text *example; // The whole complaint about the first.
} Cause;

typedef struct Import {
    Session *session;
    const char *file; // As messages call it.
    const char *text;
    bool is_update;
    Schema schema;
    Reader reader;

    Binding *bindings;
    size_t binding_count;
    size_t id_column; // The one headed "entity", as `query` writes it.
    bool links_by_id; // Whether a number in a link's cell is an id, and not a name.

    const char **nulls;  // The texts of --null. Ends with NULL.
    char decimal_mark;   // Zero if nothing in the file tells.
    size_t decimal_line; // The line that told, if any did.

    Text *definitions; // The JSON list of the components to define.

    Row *rows;
    size_t row_count, bad_count;
    Text *row_texts;
    Names key_texts; // The JSON of each key.
    Key *keys;
    Link *links;
    size_t link_count;
    Notice *notices;
    size_t notice_count;
    Cause *causes;
    size_t cause_count;
} Import;

// open.c

bool import_open(Import *import);

// columns.c

// The column that an option such as --map or --key names; NULL for any other option.
const char *column_of_option(Session *session, const GivenOption *given);
// "Max HP", "max_hp" and "maxHp" are one name.
bool same_name(const char *a, const char *b);
// The fields that a heading can mean: by path as written, by path in any case, or by a field's own
// name. Returns how many, and the first two.
size_t match_fields(const Schema *schema, const char *heading, const Field *found[2]);
// By its heading, or else by its number.
bool column_find(Import *import, const char *name, size_t *column);
bool columns_bind(Import *import);

// define.c

// A valid name for a field or a relation, which is like the column's heading.
const char *define_name(Import *import, size_t column);
// Types the new fields by their cells, and writes `definitions`.
bool define_components(Import *import);
void define_show(Session *session, const cJSON *definitions);

// cells.c

// The cell of the current row, which is empty if it is one of the texts of --null.
Cell cell_read(const Import *import, size_t column);
// The text without the apostrophe that keeps spreadsheets from running it.
const char *cell_unguarded(const char *text);
// Reads the file until a number of a known field can be read in only one way.
void cells_learn_decimal_mark(Import *import);
// Writes a cell of the last row as JSON for its field, or nothing if it has no value. False if the
// row is refused for it.
bool cell_write(Import *import, Binding *binding, Text *out);

// rows.c

bool rows_may_link(const Import *import);
bool rows_read(Import *import);

// keys.c

size_t key_add(Import *import, const char *json);
// Notes that the last row links to a name or an id, and returns the JSON to send for it.
const char *key_link(Import *import, const Binding *binding, const char *json);
// Refuses the rows whose keys are taken or unknown, or whose links lead nowhere.
bool keys_check(Import *import);
// After more rows were refused: also refuses those that link to them, and so on.
void keys_follow_refusals(Import *import);

// send.c

bool rows_send(Import *import);

// report.c

// Marks a row as bad, unless it is already, and returns false. Rows with the same `binding` and
// `format` have the same cause. `binding`, and the `cell` to show, may be NULL.
PRINTF_LIKE(5)
bool row_refuse(Import *import, size_t row, const Binding *binding, const char *cell,
                const char *format, ...);
// The same, for the problem that the reader has with the current row.
bool row_refuse_broken(Import *import, size_t row);
// Whether the import may go on: no row is bad, or there are --rejects and a good row.
bool report_allows(Import *import);
bool report_write_rejects(Import *import, Output *output);
bool report_result(Import *import);
// A line on standard error, after the file's name.
PRINTF_LIKE(2) void report_note(const Import *import, const char *format, ...);
// Shows how far the reader is. False, with a complaint, after Ctrl-C.
bool report_progress(Import *import, const char *label, size_t row);
