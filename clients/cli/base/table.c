#include "clients/cli/base/table.h"

#include <sys/param.h>
#include <unistd.h>

// A wider cell is shortened on a terminal, and elsewhere pushes the rest of its line along.
enum { MAX_COLUMN_WIDTH = 48, MIN_FITTED_WIDTH = 16, GAP = 2 };

typedef struct Cell {
    size_t text; // Its offset in `texts`, which starts with an empty string.
    Style style;
    bool is_number, is_note, is_string;
} Cell;

struct Table {
    Text texts;
    Cell *cells; // Line by line, after the headings.
    size_t cell_count, column_count;
};

static void release_table(void *object) {
    Table *table = object;
    text_free(&table->texts);
    free(table->cells);
    free(table);
}

Table *table_create(Pool *pool, const char *const *headings) {
    Table *table = pool_keep(pool, allocated(calloc(1, sizeof(Table))), release_table);
    text_append(&table->texts, "", 1);
    while (headings && *headings) table_add_column(table, *headings++);
    return table;
}

static Cell make_cell(Table *table, Style style, bool is_number, const char *text) {
    Cell cell = {table->texts.size, style, is_number};
    text_append(&table->texts, text, strlen(text) + 1);
    return cell;
}

size_t table_add_column(Table *table, const char *heading) {
    ARRAY_PUSH(table->cells, table->cell_count, make_cell(table, BOLD, false, heading));
    return table->column_count++;
}

size_t table_columns(const Table *table) {
    return table->column_count;
}

size_t table_lines(const Table *table) {
    return table->cell_count / table->column_count - 1;
}

void table_cut(Table *table, size_t count) {
    if (count < table_lines(table)) table->cell_count = (count + 1) * table->column_count;
}

static void put(Table *table, size_t line, size_t column, Cell cell) {
    while (table->cell_count < (line + 2) * table->column_count)
        ARRAY_PUSH(table->cells, table->cell_count, (Cell){0});
    table->cells[(line + 1) * table->column_count + column] = cell;
}

void table_set(Table *table, size_t line, size_t column, Style style, const char *text) {
    put(table, line, column, make_cell(table, style, false, text));
}

void table_set_number(Table *table, size_t line, size_t column, Style style, const char *text) {
    put(table, line, column, make_cell(table, style, true, text));
}

void table_set_note(Table *table, size_t line, size_t column, const char *text) {
    Cell cell = make_cell(table, DIM, false, text);
    cell.is_note = true;
    put(table, line, column, cell);
}

void table_set_json(Table *table, size_t line, size_t column, const cJSON *value) {
    Text json = {0};
    json_write(&json, value);
    bool is_number = cJSON_IsNumber(value);
    put(table, line, column, make_cell(table, is_number ? CYAN : YELLOW, is_number, json.bytes));
    text_free(&json);
}

void table_set_value(Table *table, size_t line, size_t column, const cJSON *value) {
    const char *string = cJSON_GetStringValue(value);
    if (value && !cJSON_IsNull(value) && (!string || strstr(string, NUL_IN_TEXT))) {
        table_set_json(table, line, column, value);
        return;
    }
    Cell cell = make_cell(table, PLAIN, false, string ? string : "");
    cell.is_string = string;
    put(table, line, column, cell);
}

// A 64-bit integer travels as a string.
static bool is_whole_number(const char *text) {
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

typedef struct Layout {
    size_t width;
    size_t least; // To which it may be narrowed: a heading or a number is never cut.
    size_t limit; // Beyond which a cell is shortened.
    bool has_numbers, has_words;
} Layout;

// Returns the width of what it wrote.
static size_t write_shown(Text *out, const Table *table, size_t index, size_t limit) {
    text_resize(out, 0);
    text_add_escaped(out, table->texts.bytes + table->cells[index].text);
    size_t width = display_width(out->bytes);
    if (width <= limit) return width;
    text_resize(out, display_fit(out->bytes, limit - 1));
    text_add(out, "…");
    return display_width(out->bytes);
}

// For the caller to free.
static Layout *lay_out(const Table *table) {
    size_t columns = table->column_count;
    Layout *layouts = allocated(calloc(columns, sizeof *layouts));
    Text shown = {0};
    for (size_t i = 0; i < table->cell_count; i++) {
        Layout *layout = &layouts[i % columns];
        bool is_last = (i + 1) % columns == 0;
        layout->limit = is_terminal(stdout) && !is_last ? MAX_COLUMN_WIDTH : SIZE_MAX;
        size_t width = write_shown(&shown, table, i, MAX_COLUMN_WIDTH + 1);
        width = MIN(width, MAX_COLUMN_WIDTH);
        layout->width = MAX(layout->width, width);
        bool is_whole = i < columns || table->cells[i].is_number || is_whole_number(shown.bytes);
        layout->least = MAX(layout->least, is_whole ? width : MIN(width, MIN_FITTED_WIDTH));
        if (i >= columns && width && !table->cells[i].is_note)
            *(table->cells[i].is_number ? &layout->has_numbers : &layout->has_words) = true;
    }
    text_free(&shown);
    return layouts;
}

// Prints the first `count` columns.
static void print_columns(const Table *table, const Layout *layouts, size_t count) {
    Text shown = {0};
    for (size_t first = 0; first < table->cell_count; first += table->column_count) {
        size_t spaces_due = 0; // Printed only before text, so that no line ends in spaces.
        for (size_t i = 0; i < count; i++) {
            const Layout *layout = &layouts[i];
            size_t width = write_shown(&shown, table, first + i, layout->limit);
            size_t padding = layout->width - MIN(width, layout->width);
            size_t before = layout->has_numbers && !layout->has_words ? padding : 0;
            spaces_due += before;
            if (shown.size) {
                printf("%*s", (int)spaces_due, "");
                print(stdout, table->cells[first + i].style, shown.bytes);
                spaces_due = 0;
            }
            spaces_due += padding - before + GAP;
        }
        putchar('\n');
    }
    text_free(&shown);
}

size_t table_print(const Table *table) {
    Layout *layouts = lay_out(table);
    print_columns(table, layouts, table->column_count);
    free(layouts);
    return table_lines(table) + 1;
}

// Returns how many columns fit. Each gets its least width, and they share the rest of the room.
static size_t fit(Layout *layouts, size_t columns, size_t room) {
    size_t count = 1, used = layouts[0].least;
    for (; count < columns && used + GAP + layouts[count].least <= room; count++)
        used += GAP + layouts[count].least;
    for (size_t before = 0; before < used;) {
        before = used;
        for (size_t i = 0; i < count && used < room; i++) {
            if (layouts[i].least == layouts[i].width) continue;
            layouts[i].least++;
            used++;
        }
    }
    for (size_t i = 0; i < count; i++) layouts[i].limit = layouts[i].width = layouts[i].least;
    layouts[count - 1].limit += room - MIN(used, room);
    return count;
}

static void print_left_out(const Table *table, size_t first) {
    size_t count = table->column_count - first;
    Text note = {0};
    text_format(&note, "%zu more column%s (a pipe or a file gets all):", count,
                count == 1 ? "" : "s");
    for (size_t i = first; i < table->column_count; i++)
        text_format(&note, "%s %s", i > first ? "," : "",
                    table->texts.bytes + table->cells[i].text);
    print(stdout, DIM, note.bytes);
    putchar('\n');
    text_free(&note);
}

void table_print_fitted(const Table *table) {
    Layout *layouts = lay_out(table);
    size_t count = table->column_count;
    if (is_terminal(stdout)) count = fit(layouts, count, terminal_columns(stdout));
    print_columns(table, layouts, count);
    if (count < table->column_count) print_left_out(table, count);
    free(layouts);
}

bool looks_like_formula(const char *text) {
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    text += strspn(text, "'");
    if (*text && strchr("\t\r\n", *text)) return true;
    if (is_whole_number(text)) return false;
    text += strspn(text, " \t\r\n");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(text, starts[i])) return true;
    return false;
}

// With a space or a no-break space at either end, which readers leave out.
static bool is_padded(const char *text) {
    size_t size = strlen(text);
    if (size && (*text == ' ' || text[size - 1] == ' ')) return true;
    return size >= 2 && (starts_with(text, "\u00A0") || equal(text + size - 2, "\u00A0"));
}

static void write_csv_cell(Text *out, const char *text, Cell cell) {
    bool is_guarded = !cell.is_number && looks_like_formula(text);
    bool is_empty_string = cell.is_string && !*text;
    if (!is_guarded && !is_empty_string && !is_padded(text) && !strpbrk(text, "\",;|\t\r\n")) {
        text_add(out, text);
        return;
    }
    text_add(out, is_guarded ? "\"'" : "\"");
    for (; *text; text++) text_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    text_add(out, "\"");
}

static void print_csv_from(const Table *table, size_t first_cell) {
    bool is_for_a_file = !isatty(STDOUT_FILENO);
    Text line = {0};
    for (size_t i = first_cell; i < table->cell_count; i++) {
        Cell cell = table->cells[i];
        write_csv_cell(&line, table->texts.bytes + cell.text, cell);
        if ((i + 1) % table->column_count) {
            text_add(&line, ",");
            continue;
        }
        if (is_for_a_file)
            fputs(line.bytes, stdout);
        else
            print(stdout, PLAIN, line.bytes);
        fputs(is_for_a_file ? "\r\n" : "\n", stdout);
        text_resize(&line, 0);
    }
    text_free(&line);
}

void table_print_csv(const Table *table) {
    // Without a byte order mark, Excel does not read UTF-8.
    if (!isatty(STDOUT_FILENO)) fputs("\xEF\xBB\xBF", stdout);
    print_csv_from(table, 0);
}

void table_print_csv_lines(const Table *table) {
    print_csv_from(table, table->column_count);
}
