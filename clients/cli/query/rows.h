// How rows become a table: a column for each field, and a line for each joined row.
#pragma once

#include "clients/cli/base/table.h"
#include "clients/cli/schema.h"

// A slot's other lists hold numbers, booleans or ids, and are never empty.
static inline bool slot_is_join(const cJSON *slot) {
    return cJSON_IsArray(slot) && (!slot->child || cJSON_IsObject(slot->child));
}

// Adds columns to `table`, after any that it has, and fills them from a list of {entity, data}.
// Returns the line on which each row starts.
const size_t *rows_fill(Pool *pool, Table *table, const cJSON *rows);

// The same for CSV, where each line stands alone and each value can be read back. `query` is the
// spec that gave the rows, or NULL for the text form. False if that takes too many cells.
bool rows_fill_flat(Pool *pool, Table *table, const cJSON *rows, const Schema *schema,
                    const cJSON *query);
