// Comparing text without regard to case, by Unicode's full case folding.
#pragma once

#include "core/base/buffer.h"

// Appends the folded text. Bytes that are not UTF-8 stay as they are.
void fold_case(Buffer *out, const char *text, size_t size);
