// Folders whose entries outlast a power cut. Syncing a file does not store its name.
#pragma once

#include <stdbool.h>

// Makes it, for this user alone, and those above it, unless they are there. A failure sets errno.
bool folder_make(const char *path);
// `path` is from the open folder `base`, or AT_FDCWD. A failure is passed over: some file systems
// cannot sync a folder, and one may not be readable. SQLite does the same.
void folder_sync(int base, const char *path);
