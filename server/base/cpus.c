#include "server/base/cpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "core/base/memory.h"

// The file holds a quota and its period, or "max" and the period. libuv reads it only from 1.49 on.
static size_t quota_in_cpus(void) {
    char text[64] = "", *rest = NULL;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return SIZE_MAX;
    unsigned long quota = fgets(text, sizeof text, file) ? strtoul(text, &rest, 10) : 0;
    unsigned long period = quota ? strtoul(rest, NULL, 10) : 0;
    fclose(file);
    return period ? (quota + period - 1) / period : SIZE_MAX;
}

size_t usable_cpu_count(void) {
    size_t quota = quota_in_cpus(), count = uv_available_parallelism();
    return MIN(quota, count);
}
