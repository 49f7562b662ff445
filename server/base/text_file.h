// Reading a text file as people save them.
#pragma once

#include <stdbool.h>

#include "core/base/buffer.h"

// The file's text, as UTF-8. On failure, appends the reason to `problem`.
bool text_file_read(const char *path, Buffer *text, Buffer *problem);
// The same for its bytes as they are.
bool file_read(const char *path, Buffer *bytes, Buffer *problem);

// Hands the file's text to `use`. If either fails, this logs why.
typedef bool (*TextUse)(void *self, Buffer *text, Buffer *problem);
bool text_file_use(const char *path, TextUse use, void *self);
