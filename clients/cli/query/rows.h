// How rows become a table: a column for each field, and a line for each joined row.
#pragma once

#include "clients/cli/base/table.h"

// Adds columns to `table`, after any that it has, and fills them from a list of {entity, data}.
// Unless `opens_joins`, a join is one cell of JSON. Returns the line on which each row starts.
const size_t *rows_fill(Pool *pool, Table *table, const cJSON *rows, bool opens_joins);
