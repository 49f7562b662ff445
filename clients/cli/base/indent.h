// JSON for people.
#pragma once

#include "clients/cli/base/pool.h"

// Prints the JSON value that starts at `value`, on as many lines as it needs.
void print_indented(Pool *pool, const char *value);
