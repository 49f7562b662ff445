// Reading a whole file of JSON, with failures that say where in the file they are.
#pragma once

#include "protocol/codec/shape.h"

// Parses the text, which is written over, and hands it to `read`. A failure gets its line and
// column, and a path from `data` that lives in the arena.
wd_status read_json_file(Buffer *text, Failure *failure, Arena *arena,
                         wd_status (*read)(void *self, const Json *root), void *self);

// Such a failure as one line, for a log.
void describe_file_failure(Buffer *out, const Failure *failure);
