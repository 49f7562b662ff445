// Times of day as RFC 3339 text, and as microseconds since 1970.
#pragma once

#include "core/base/buffer.h"

// False unless the whole text is a time with its offset. Digits past the sixth decimal are dropped.
bool timestamp_parse(const char *text, int64_t *time_us);
// In UTC, with six decimals, and without quotes.
void timestamp_write(Buffer *out, int64_t time_us);
