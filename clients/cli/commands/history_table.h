// How an entity's changes become a table or CSV: a line for each, and a column for each field.
#pragma once

#include "clients/cli/session.h"

typedef struct HistoryTable HistoryTable;

// It lasts as long as the command, whose arguments and options it follows. `until` is the JSON of
// the end of the range, or NULL.
HistoryTable *history_table_create(Session *session, const char *until);

// Prints the first `count` of a page's changes. `has_more` says that another page follows.
bool history_table_print(HistoryTable *self, const cJSON *changes, size_t count, bool has_more);
