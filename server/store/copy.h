// Copying a store that is in use, without holding up its commits.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "core/base/buffer.h"

// A file without a name, which holds every commit that was done before this call and nothing that
// was deleted. It lies in the store's folder or, if it does not fit there, in the system's
// temporary one. On failure it is -1, and the reason is appended to `problem`.
int copy_create(const char *folder, const atomic_bool *is_stopping, Buffer *problem);
// A copy has a name for an instant. This removes any that a crash left just then.
void copy_remove_leftovers(const char *folder);
