#include "clients/cli/import/csv.h"

#include "clients/cli/file.h"

#define NO_BREAK_SPACE "\xC2\xA0"

const char csv_open_quote[] = "a quote is opened and never closed";

static size_t space_size(const Csv *csv, const char *at) {
    if (*at == ' ' || *at == '\t') return *at != csv->separator;
    return starts_with(at, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE) : 0;
}

static void skip_space(Csv *csv) {
    for (size_t size; (size = space_size(csv, csv->at));) csv->at += size;
}

static bool is_at_cell_end(const Csv *csv) {
    return !*csv->at || *csv->at == csv->separator || line_end_size(csv->at);
}

static void read_plain(Csv *csv) {
    const char *start = csv->at, *end = start;
    while (!is_at_cell_end(csv)) {
        size_t space = space_size(csv, csv->at);
        csv->at += space ? space : 1;
        if (!space) end = csv->at;
    }
    text_append(&csv->texts, start, (size_t)(end - start));
}

static void read_quoted(Csv *csv) {
    for (csv->at++;;) {
        size_t size = strcspn(csv->at, "\"\r\n");
        text_append(&csv->texts, csv->at, size);
        csv->at += size;
        if (!*csv->at) {
            csv->problem = csv_open_quote;
            return;
        }
        if (*csv->at != '"') {
            if (csv->is_export)
                text_append(&csv->texts, csv->at, line_end_size(csv->at));
            else
                text_add(&csv->texts, "\n");
            csv->at += line_end_size(csv->at);
            csv->next_line++;
        } else if (csv->at[1] == '"') {
            text_add(&csv->texts, "\"");
            csv->at += 2;
        } else {
            break;
        }
    }
    csv->at++;
    skip_space(csv);
    if (is_at_cell_end(csv)) return;
    csv->problem = "text follows a closing quote; write a quote inside a quoted cell twice";
    read_plain(csv);
}

static void read_row(Csv *csv) {
    csv->line = csv->next_line++;
    csv->count = csv->used_count = 0;
    csv->problem = NULL;
    csv->has_plain_cell = false;
    csv->source.start = csv->at;
    text_resize(&csv->texts, 0);
    for (;; csv->at++) {
        size_t start = csv->texts.size;
        const char *source = csv->at;
        skip_space(csv);
        bool is_quoted = *csv->at == '"';
        (is_quoted ? read_quoted : read_plain)(csv);
        bool is_trimmed = !is_quoted && csv->texts.size - start < (size_t)(csv->at - source);
        ARRAY_PUSH(csv->cells, csv->count, (CsvCell){start, is_quoted, is_trimmed});
        if (csv->texts.size > start) csv->used_count = csv->count;
        if (csv->texts.size > start && !is_quoted) csv->has_plain_cell = true;
        text_append(&csv->texts, "", 1);
        if (*csv->at != csv->separator) break;
    }
    csv->at += line_end_size(csv->at);
    csv->source.size = (size_t)(csv->at - csv->source.start);
}

bool csv_next(Csv *csv) {
    while (*csv->at) {
        read_row(csv);
        if (csv->used_count || csv->problem) return true;
    }
    return false;
}

const char *csv_cell(const Csv *csv, size_t column) {
    return column < csv->count ? csv->texts.bytes + csv->cells[column].offset : "";
}

bool csv_is_remark(const Csv *csv) {
    return csv->count == 1 && (*csv_cell(csv, 0) == '#' || starts_with(csv_cell(csv, 0), "```"));
}

void csv_free(Csv *csv) {
    text_free(&csv->texts);
    free(csv->cells);
    csv->cells = NULL;
}

// How many of the first rows are split into the same number of cells, more than one.
static size_t evenness(const char *text, char separator) {
    size_t counts[64], row_count = 0, best = 0;
    Csv csv = {text, separator};
    for (size_t read = 0; read < COUNT_OF(counts) && csv_next(&csv); read++) {
        if (csv.problem || csv.count < 2 || *csv_cell(&csv, 0) == '#') continue;
        counts[row_count++] = csv.count;
        size_t same = 0;
        for (size_t i = 0; i < row_count; i++) same += counts[i] == csv.count;
        if (same > best) best = same;
    }
    csv_free(&csv);
    return best;
}

char csv_detect_separator(const char *text) {
    if (starts_with(text, "entity,")) return ','; // As `query --csv` starts.
    // In a tie the comma loses, since it also stands in numbers and prose.
    char chosen = ',';
    size_t best = 0;
    for (const char *separator = "\t;|,"; *separator; separator++) {
        size_t score = evenness(text, *separator);
        if (score <= best) continue;
        best = score;
        chosen = *separator;
    }
    return chosen;
}
