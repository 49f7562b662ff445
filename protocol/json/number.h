// The values of number nodes, each read straight into the type that it is for.
#pragma once

#include "protocol/json/json.h"

// Correctly rounded; infinite if the number is too large for the type.
double json_double(const Json *number);
float json_float(const Json *number);

// False unless it is a number with exactly a whole value (5.0 and 1e3 are) below 2^53 in size.
bool json_integer(const Json *value, int64_t *integer);
