// Lengths of time as people write them: "90s", "1h30m", "1.5d".
#pragma once

#include "clients/c/text.h"

// False unless all of `text` is numbers, each with one of the units d, h, m and s.
bool duration_read(const char *text, double *seconds);
void text_add_duration(Text *out, double seconds);

// False unless all of `text` is digits, with or without decimals.
bool decimal_read(const char *text, double *number);
