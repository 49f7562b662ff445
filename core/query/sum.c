#include "core/query/sum.h"

#include <math.h>

// The first digit's lowest bit is worth 2 to the power of minus POINT, a double's least.
enum { DIGIT_BITS = 32, POINT = 1074, MAX_DIGITS = 70, DIGITS_A_VALUE = 3 };

static void widen_to(Sum *sum, size_t first, size_t end) {
    size_t old_end = (size_t)sum->first + sum->count;
    if (sum->count && first >= sum->first && end <= old_end) return;
    if (sum->count) first = MIN(first, sum->first);
    end = MAX(end, old_end);
    int64_t *digits = memory_zeroed(end - first, sizeof *digits);
    if (sum->count) memcpy(digits + (sum->first - first), sum->digits, sum_bytes(sum));
    free(sum->digits);
    sum->digits = digits;
    sum->first = (uint16_t)first;
    sum->count = (uint16_t)(end - first);
}

// `bit` is the place of the magnitude's lowest.
static void add_magnitude(Sum *sum, uint64_t magnitude, size_t bit, int sign) {
    if (!magnitude) return;
    widen_to(sum, bit / DIGIT_BITS, bit / DIGIT_BITS + DIGITS_A_VALUE);
    int64_t *digit = sum->digits + (bit / DIGIT_BITS - sum->first);
    __uint128_t shifted = (__uint128_t)magnitude << bit % DIGIT_BITS;
    for (size_t index = 0; index < DIGITS_A_VALUE; index++, shifted >>= DIGIT_BITS)
        digit[index] += sign * (int64_t)(uint32_t)shifted;
}

void sum_add(Sum *sum, wd_type type, Scalar number, int sign) {
    const uint64_t implied = UINT64_C(1) << 52;
    if (!type_is_real(type)) {
        bool is_negative = type != WD_U64 && number.whole < 0;
        add_magnitude(sum, is_negative ? -number.natural : number.natural, POINT,
                      is_negative ? -sign : sign);
    } else if (isinf(number.real)) {
        sum->infinities[number.real < 0] += sign;
    } else {
        uint64_t fraction = number.natural % implied, exponent = number.natural / implied % 2048;
        add_magnitude(sum, exponent ? fraction + implied : fraction, exponent ? exponent - 1 : 0,
                      number.real < 0 ? -sign : sign);
    }
}

// Passes the carries on, into one digit more. False if the sum times `sign` is negative.
static bool carry(const Sum *sum, int sign, uint32_t *digits) {
    int64_t rest = 0;
    for (size_t index = 0; index < sum->count; index++) {
        rest += sign * sum->digits[index];
        digits[index] = (uint32_t)rest;
        rest >>= DIGIT_BITS;
    }
    digits[sum->count] = (uint32_t)rest;
    return rest >= 0;
}

double sum_read(const Sum *sum, size_t divisor) {
    if (sum->infinities[0] || sum->infinities[1])
        return !sum->infinities[1] ? INFINITY : !sum->infinities[0] ? -INFINITY : NAN;
    uint32_t digits[MAX_DIGITS];
    bool is_negative = !carry(sum, 1, digits);
    if (is_negative) carry(sum, -1, digits);
    __uint128_t top = 0;
    size_t left = (size_t)sum->count + 1;
    while (left && !(top >> 3 * DIGIT_BITS)) top = top << DIGIT_BITS | digits[--left];
    // What is cut off only decides a tie in rounding.
    for (size_t index = 0; index < left; index++) top |= digits[index] != 0;
    double magnitude =
        ldexp((double)top / (double)divisor, (int)(sum->first + left) * DIGIT_BITS - POINT);
    return is_negative ? -magnitude : magnitude;
}

void sum_free(Sum *sum) {
    free(sum->digits);
}
