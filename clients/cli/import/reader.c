// What the formats share, and the rows of CSV.
#include "clients/cli/import/reader.h"

void reader_start(Reader *reader, const char *text, size_t line) {
    reader->start = text;
    reader->start_line = line;
    reader->end = text + strlen(text);
    reader->joint = "\n";
    reader_rewind(reader);
}

size_t reader_add_column(Reader *reader, const char *heading) {
    ARRAY_PUSH(reader->columns, reader->column_count,
               (Column){pool_format(reader->pool, "%s", heading)});
    return reader->column_count - 1;
}

void reader_set_cell(Reader *reader, size_t column, CellKind kind, size_t offset) {
    reader->columns[column].kind = kind;
    reader->columns[column].offset = offset;
}

static bool read_csv_row(Reader *reader) {
    Csv *csv = &reader->csv;
    size_t width = reader->column_count;
    csv->at = reader->at;
    csv->next_line = reader->at_line;
    do {
        if (!csv_next(csv) || csv->source.start >= reader->end) return false;
    } while (width > 1 && csv_is_remark(csv));
    reader->at = csv->at;
    reader->at_line = csv->next_line;
    reader->line = csv->line;
    reader->source = csv->source;
    reader->problem = csv->problem;
    if (!csv->problem && (csv->count < width || csv->used_count > width)) {
        reader->problem = "";
        text_format(&reader->detail, "%zu cell%s, where %s has %zu", csv->count,
                    csv->count == 1 ? "" : "s", reader->width_source, width);
    }
    text_append(&reader->texts, csv->texts.bytes, csv->texts.size);
    for (size_t i = 0; i < width && i < csv->count; i++) {
        // A program that quotes every cell also quotes those that have no value.
        bool is_empty_text = csv->is_export && csv->cells[i].is_quoted && csv->has_plain_cell;
        CellKind kind = *csv_cell(csv, i) ? CELL_TEXT : is_empty_text ? CELL_STRING : CELL_EMPTY;
        reader_set_cell(reader, i, kind, csv->cells[i].offset);
    }
    return true;
}

void reader_open_csv(Reader *reader) {
    reader->read_row = read_csv_row;
    reader_start(reader, reader->csv.at, reader->csv.next_line);
    reader->joint = ""; // Each row brings its own line end.
}

bool reader_next(Reader *reader) {
    for (size_t i = 0; i < reader->column_count; i++) reader->columns[i].kind = CELL_EMPTY;
    text_resize(&reader->texts, 0);
    text_resize(&reader->detail, 0);
    reader->problem = NULL;
    return reader->read_row(reader);
}

void reader_rewind(Reader *reader) {
    reader->at = reader->start;
    reader->at_line = reader->start_line;
}

Cell reader_cell(const Reader *reader, size_t column) {
    if (column >= reader->column_count || !reader->columns[column].kind)
        return (Cell){CELL_EMPTY, ""};
    const Column *found = &reader->columns[column];
    return (Cell){found->kind, reader->texts.bytes + found->offset};
}

void reader_free(Reader *reader) {
    free(reader->columns);
    csv_free(&reader->csv);
    text_free(&reader->detail);
    text_free(&reader->texts);
    text_free(&reader->path);
    names_free(&reader->headings);
    names_free(&reader->whole);
    names_free(&reader->opened);
}

CellKind cell_add_json(Text *texts, Span value) {
    bool is_string = *value.start == '"';
    if (is_string)
        scan_add_string(texts, value);
    else
        text_append(texts, value.start, value.size);
    text_append(texts, "", 1);
    return is_string ? CELL_STRING : *value.start == 'n' ? CELL_NULL : CELL_JSON;
}
