#include "server/base/cpus.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/memory.h"

// The file holds a quota and its period, or "max" and the period.
static size_t quota_in_cpus(void) {
    char text[64] = "", *rest = NULL;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return SIZE_MAX;
    unsigned long quota = fgets(text, sizeof text, file) ? strtoul(text, &rest, 10) : 0;
    unsigned long period = quota ? strtoul(rest, NULL, 10) : 0;
    fclose(file);
    return period ? (quota + period - 1) / period : SIZE_MAX;
}

// Not uv_available_parallelism: 1.44 knows no quota, and 1.50 multiplies it by the cgroup's weight,
// which turns eight CPUs into one.
size_t usable_cpu_count(void) {
    cpu_set_t allowed;
    size_t quota = quota_in_cpus();
    size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? (size_t)CPU_COUNT(&allowed)
                       : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return MIN(quota, count);
}
