// A file for `worldctl import`, read as JSON and as CSV. Its rows, put together as the rejects are,
// must be read as just as many rows again.
#include "clients/cli/import/number.h"
#include "clients/cli/import/reader.h"

#include <assert.h>

static bool is_whole(void *user, const char *heading) {
    (void)user;
    return *heading == 'w';
}

static bool open_as(Reader *reader, const char *text, char separator) {
    if (!separator) return reader_open_json(reader, text, 1);
    reader->csv = (Csv){text, separator, 1};
    reader->width_source = "the test";
    for (size_t i = 0; i < 3; i++) reader_add_column(reader, "");
    reader_open_csv(reader);
    return true;
}

static void check_cell(Pool *pool, Cell cell) {
    char number[MAX_NUMBER_BYTES];
    for (const char *mark = ".,"; *mark; mark++)
        if (number_read(cell.text, *mark, number)) assert(scan_is_json(number));
    assert(cell.kind != CELL_JSON || scan_is_json(cell.text));
    if (scan_is_json(cell.text) && !json_value_problem(cell.text) && strlen(cell.text) < 64)
        assert(pool_parse(pool, cell.text)); // cJSON reads no longer number.
}

// Returns the number of rows, or SIZE_MAX if the file is refused.
static size_t copy_rows(Pool *pool, const char *text, char separator, Text *copy) {
    Reader reader = {pool, .is_whole = is_whole};
    size_t count = SIZE_MAX;
    if (open_as(&reader, text, separator)) {
        text_append(copy, text, (size_t)(reader.start - text));
        for (count = 0; reader_next(&reader); count++) {
            if (count) text_add(copy, reader.joint);
            text_append(copy, reader.source.start, reader.source.size);
            for (size_t i = 0; i < reader.column_count; i++)
                check_cell(pool, reader_cell(&reader, i));
        }
        text_add(copy, reader.end);
    }
    reader_free(&reader);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Pool pool = {0};
    Text *text = pool_text(&pool);
    text_append(text, (const char *)data, size);
    const char separators[] = {0, csv_detect_separator(text->bytes)};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        Text *copy = pool_text(&pool);
        size_t count = copy_rows(&pool, text->bytes, separators[i], copy);
        size_t again = copy_rows(&pool, copy->bytes, separators[i], pool_text(&pool));
        // Without the remarks between them, broken lines of JSON may join to a whole.
        bool may_join = !separators[i] && strpbrk(text->bytes, "\x1E#/`");
        assert(count == again || count == SIZE_MAX || may_join);
    }
    pool_rewind(&pool, 0);
    return 0;
}
