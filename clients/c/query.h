// The little that a client must know of a query, given as its text form or as the JSON of a spec.
#pragma once

#include "clients/c/json.h"

bool query_is_spec(const char *query);

// Writes the query as a JSON value.
void query_write(Text *out, const char *query);

// Whether it selects `*`, under which a null slot in a frame deletes the key.
bool query_selects_all(const char *query);

// Writes the query with `within` as its region. If the text form cannot say that clause, it returns
// false, and shrinks the region to a point instead: the old one may be large, or around an entity
// that has gone.
bool query_write_moved(Text *out, const char *query, const char *within);
