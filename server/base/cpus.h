#pragma once

#include <stddef.h>

// How many CPUs this process may use: those that it may run on, or fewer if its container has a
// quota, as `docker run --cpus` sets.
size_t usable_cpu_count(void);
