// An exact sum, from which what was added can be taken out again without a trace.
//
// It is a fixed-point number as wide as a double's whole range, in digits of 32 bits. Only the
// stretch of digits that has been used is kept. Each has 64 bits, so that no carry is passed on
// until the sum is read; that is room for two billion values.
#pragma once

#include "core/query/scalar.h"

// All zeros is zero.
typedef struct Sum {
    int64_t *digits;
    uint16_t first, count;
    int32_t infinities[2]; // Positive, and negative.
} Sum;

// Adds a number that is not NaN; with a `sign` of -1, takes it out.
void sum_add(Sum *sum, wd_type type, Scalar number, int sign);
// The sum, rounded once, over `divisor`.
double sum_read(const Sum *sum, size_t divisor);

static inline size_t sum_bytes(const Sum *sum) {
    return sum->count * sizeof *sum->digits;
}

void sum_free(Sum *sum);
