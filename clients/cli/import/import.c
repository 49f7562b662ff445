// import: every row is read and checked before any is sent. import.h tells the steps.
#include "clients/cli/import/import.h"

#include "clients/cli/command.h"

#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(equal(a, "-") ? "/dev/stdin" : a, &first) == 0 && stat(b, &second) == 0 &&
           S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool read_options(Import *import) {
    Session *session = import->session;
    import->nulls = pool_zeroed(&session->pool, session->option_count + 1, sizeof *import->nulls);
    for (size_t i = 0, count = 0; i < session->option_count; i++)
        if (equal(session->options[i].name, "null"))
            import->nulls[count++] = session->options[i].value;
    const char *rejects = option(session, "rejects"), *decimal = option(session, "decimal");
    if (rejects && (equal(rejects, "-") || is_same_file(session->arguments[0], rejects)))
        return fail(session, BAD_USAGE, "--rejects needs a file of its own");
    if (!decimal) return true;
    if (equal(decimal, "point") || equal(decimal, ".")) import->decimal_mark = '.';
    if (equal(decimal, "comma") || equal(decimal, ",")) import->decimal_mark = ',';
    return import->decimal_mark || fail(session, BAD_USAGE, "--decimal takes point or comma");
}

// The file of rejects is opened first, so that a path that cannot be written stops the import.
static bool send_with_rejects(Import *import, const char *path) {
    Output output;
    if (!output_open(import->session, &output, path)) return false;
    bool is_sent = rows_send(import);
    if (output_close(import->session, &output, is_sent && report_write_rejects(import, &output)))
        return true;
    if (is_sent) report_note(import, ": the good rows were imported even so");
    return false;
}

static bool import_file(Import *import) {
    Session *session = import->session;
    const Text *text = read_options(import) ? file_read_text(session, session->arguments[0]) : NULL;
    if (!text) return false;
    import->text = text->bytes;
    const char *rejects = option(session, "rejects");
    return schema_fetch(session, &import->schema) && import_open(import) && columns_bind(import) &&
           define_components(import) && rows_read(import) && keys_check(import) &&
           report_allows(import) &&
           (rejects ? send_with_rejects(import, rejects) : rows_send(import)) &&
           report_result(import);
}

bool run_import(Session *session) {
    Pool *pool = &session->pool;
    Import import = {
        .session = session,
        .file = file_label(session->arguments[0]),
        .is_update = option(session, "update"),
        .reader = {pool},
        .id_column = NO_COLUMN,
        .definitions = pool_text(pool),
        .row_texts = pool_text(pool),
    };
    bool is_done = import_file(&import);
    reader_free(&import.reader);
    names_free(&import.key_texts);
    free(import.rows);
    free(import.keys);
    free(import.links);
    free(import.notices);
    free(import.causes);
    return is_done;
}
