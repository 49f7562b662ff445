// Counts of durations, for a Prometheus histogram.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HISTOGRAM_BOUNDS = 10 };

static const double HISTOGRAM_SECONDS[HISTOGRAM_BOUNDS] = {0.0001, 0.0005, 0.001, 0.0025, 0.005,
                                                           0.01,   0.025,  0.05,  0.25,   1};

typedef struct Histogram {
    uint64_t counts[HISTOGRAM_BOUNDS + 1];
    uint64_t total_ns;
} Histogram;

static inline void histogram_add(Histogram *histogram, uint64_t duration_ns) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && (double)duration_ns > HISTOGRAM_SECONDS[bucket] * 1e9) {
        bucket++;
    }
    histogram->counts[bucket]++;
    histogram->total_ns += duration_ns;
}
