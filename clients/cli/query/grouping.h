// The options that ask for groups in place of rows, and how groups become a table.
//
// The daemon neither ranks groups nor cuts them off, so --order, --offset and --limit are applied
// here.
#pragma once

#include "clients/cli/base/table.h"
#include "clients/cli/schema.h"

// A part of the key, or a value.
typedef struct GroupColumn {
    const char *name;
    const char *function; // NULL for a part of the key.
    const char *path;     // NULL for the count of entities.
    Field type;           // Of its cells.
} GroupColumn;

typedef struct GroupSortKey {
    size_t column;
    bool is_descending;
} GroupSortKey;

typedef struct Grouping {
    GroupColumn *columns; // The key's come first.
    size_t column_count, key_count;
    GroupSortKey *order; // Those of --order, and then the key's parts.
    size_t order_count;
    uint64_t offset, limit;
} Grouping;

bool grouping_is_given(const Session *session);
bool grouping_read(Session *session, Grouping *grouping);

// Writes `by` and `values` into an open object.
void grouping_write(const Grouping *grouping, Text *params);

// Sorts the groups, and drops those before the offset and past the limit. Returns how many stay.
size_t grouping_rank(const Grouping *grouping, wd_stream_group *groups, size_t count);

// Adds columns to `table`, after any that it has, and fills a line for each group. For people,
// sums and means are rounded, and a missing key is named.
void grouping_fill(const Grouping *grouping, Table *table, const wd_stream_group *groups,
                   size_t count, bool is_for_people);

// Writes an object on a line for each group, with the columns' names as keys.
void grouping_write_lines(const Grouping *grouping, Text *out, const wd_stream_group *groups,
                          size_t count);

// From a list of {key, values}, and back.
wd_stream_group *groups_list(Pool *pool, const cJSON *list, size_t *count);
void groups_write(Text *out, const wd_stream_group *groups, size_t count);
