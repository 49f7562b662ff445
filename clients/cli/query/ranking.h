// The options that put rows in order and cut them off.
#pragma once

#include "clients/cli/session.h"

// Whether any of them was given.
bool ranking_is_given(const Session *session);

// Writes `order`, `offset` and `limit` into an open object, as far as they were given.
bool ranking_write(Session *session, Text *params);

typedef struct SortKey {
    const char *name;
    bool is_descending;
} SortKey;

// Reads a value of --order.
bool sort_key_read(Session *session, const char *word, SortKey *key);
