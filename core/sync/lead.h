// A view's lead is the one term by which it can find its candidates without looking at every
// change in the world: its scope, or a term that the world or an index can answer.
#pragma once

#include "core/index/plan.h"

// All zeros is one that has not been looked for.
typedef struct Lead {
    bool is_usable;
    const Test *test;       // NULL for the scope.
    Index *index;           // NULL if the test is direct.
    uint64_t version, tick; // Of the world's indexes, and of the world, when it was looked for.
} Lead;

// Looks again if need be, and keeps its index from expiring. The rest is for a usable lead, and for
// right after this.
void lead_update(Lead *lead, const wd_query *query, Budget *budget);

// How many changes its index has caught up with in all, once it is up to date.
uint64_t lead_count_changes(const Lead *lead, const wd_query *query);
// Appends its candidates, each once. Returns how many things it looked at.
size_t lead_search(const Lead *lead, const wd_query *query, Entities *found);
// True only if none of them was written, came or went since a refresh at this cursor.
bool lead_is_quiet(const Lead *lead, const wd_query *query, Stamp cursor);

// Whether all of its candidates are in tables that the query accepts, and known to its reader.
bool lead_knows_tables(const Lead *lead, const wd_query *query);
// Whether all of those match.
bool lead_decides(const Lead *lead, const wd_query *query);
