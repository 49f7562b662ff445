// Splits a typed line into words, and finds what may complete the last one.
#pragma once

#include "clients/cli/command.h"

typedef struct Words {
    char **items; // In the pool.
    size_t count;
    char open_quote;    // If the line ends inside a quote.
    bool ends_in_space; // So a new word is about to start.
    size_t arrow;       // The place of the last word that starts with a bare `>`, or zero.
} Words;

// As a shell would, with two differences that let JSON and queries be typed as they are: what
// stands in brackets is kept whole, and double quotes in a query stay.
Words words_split(Pool *pool, const char *line);

// Takes `> FILE` or `>> FILE` off the end, and returns the file; or NULL, also for a comparison.
const char *words_take_redirection(Words *words, bool *appends);

// Writes more of a word, quoted so that words_split and a shell both read it back as text.
void word_write(Text *out, const char *text, char open_quote);

typedef struct Completion {
    const char **items; // Sorted, in the pool. Each replaces the last `typed_size` bytes.
    size_t count, typed_size;
    Word word; // FILE_NAME is left to the caller.
} Completion;

// The last of `words`, which may be empty, is the one to complete. Prints nothing, even on failure.
Completion complete(Session *session, char **words, size_t count);
