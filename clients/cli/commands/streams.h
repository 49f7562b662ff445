// The table of a world's streams, which `info` and `top` show.
#pragma once

#include "clients/cli/base/pool.h"

// Prints an empty line and up to `most` of world.info's streams, those that lag most first.
void streams_print(Pool *pool, const cJSON *streams, size_t most);
