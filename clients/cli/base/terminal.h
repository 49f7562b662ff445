// What a person sees: text made harmless, its width, colours and progress.
#pragma once

#include "clients/c/text.h"

#include <stdio.h>

typedef enum Style { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN } Style;

// Makes widths right for UTF-8, which is what worlds hold whatever the user's locale is.
void terminal_start(void);

// Whether a person reads `file` on a terminal that understands escape sequences.
bool is_terminal(FILE *file);
// For when a standard file has been redirected.
void terminal_forget(void);
size_t terminal_columns(FILE *file);
size_t terminal_lines(FILE *file);

// Reads one character and returns its size in bytes, or 0 if `text` is not UTF-8 there.
size_t utf8_read(const char *text, uint32_t *character);
// The size in bytes of the first `count` characters.
size_t utf8_skip(const char *text, size_t count);

// Adds `text` with what a terminal would act on, and broken UTF-8, written as escapes.
void text_add_escaped(Text *out, const char *text);

// Of escaped text: how many columns it takes, and how many of its bytes fit into `columns`.
size_t display_width(const char *text);
size_t display_fit(const char *text, size_t columns);

// Prints escaped, and in colour on a terminal unless NO_COLOR is set.
void print(FILE *file, Style style, const char *text);
PRINTF_LIKE(3) void print_format(FILE *file, Style style, const char *format, ...);
// Prints JSON with the same value, in which nothing is left for a terminal to act on.
void print_json(FILE *file, const char *json);

// Writes "1.5 MB".
void text_add_bytes(Text *out, double bytes);

// A bar on standard error, if that is a terminal.
void progress_show(const char *label, size_t done_bytes, size_t total_bytes);
void progress_clear(void);
