// Reading a text file as people save them.
#pragma once

#include <stdbool.h>

#include "core/base/buffer.h"

// The file's text, as UTF-8. On failure, appends the reason to `problem`.
bool text_file_read(const char *path, Buffer *text, Buffer *problem);
// The same for its bytes as they are.
bool file_read(const char *path, Buffer *bytes, Buffer *problem);
