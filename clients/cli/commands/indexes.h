// The indexes of world.info and query.explain, for people.
#pragma once

#include "clients/cli/base/pool.h"

// What an index covers, as in "Position.x, Position.y". Empty for one that has no component.
const char *index_subject(Pool *pool, const cJSON *index);

// A table of a world's indexes after an empty line, or nothing if it has none.
void indexes_print(Pool *pool, const cJSON *indexes);
