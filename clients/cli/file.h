// Reading text however it was saved, and writing files whole or not at all.
#pragma once

#include "clients/cli/session.h"

// What messages call the file at `path`, which is "-" for standard input.
const char *file_label(const char *path);

// The file as valid UTF-8 without a byte order mark or a NUL, in the pool. UTF-16 and UTF-32 are
// recognised; any other encoding must be named with --encoding.
Text *file_read_text(Session *session, const char *path);

// The size of the line end at `text`: LF, CRLF or CR. Zero if there is none.
static inline size_t line_end_size(const char *text) {
    return *text == '\r' ? 1 + (text[1] == '\n') : *text == '\n';
}

typedef struct Output {
    FILE *file;
    const char *path;
    const char *draft, *target; // NULL for a pipe or a device, which is written directly.
} Output;

// Writes go to a draft beside `path`, which a signal that ends the program deletes.
bool output_open(Session *session, Output *output, const char *path);
// Adds to the file directly.
bool output_open_at_end(Session *session, Output *output, const char *path);
bool output_write(Session *session, Output *output, const void *bytes, size_t size);
// If `is_complete`, syncs the draft and renames it to the path; otherwise deletes it.
bool output_close(Session *session, Output *output, bool is_complete);
