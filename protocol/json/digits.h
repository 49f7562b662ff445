// Numbers as text. Each function writes at `to`, may scribble on up to NUMBER_ROOM bytes there, and
// returns where the number ends.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { NUMBER_ROOM = 48, EXACT = -1 };

// The eight digits of a number below 10^8, first in the lowest byte. Halving it into lanes three
// times takes no branch, where a loop would mispredict on every other number.
static inline uint64_t eight_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - tens * 10) << 8;
}

static inline void put_digit_bytes(char *to, uint64_t digits) {
    digits |= 0x3030303030303030;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    digits = __builtin_bswap64(digits);
#endif
    memcpy(to, &digits, sizeof digits);
}

char *put_large_natural(char *to, uint64_t number);

static inline char *put_natural(char *to, uint64_t number) {
    if (number >= 100000000) return put_large_natural(to, number);
    uint64_t digits = eight_digits((uint32_t)number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    put_digit_bytes(to, digits >> 8 * zeros);
    return to + 8 - zeros;
}

static inline char *put_integer(char *to, int64_t number) {
    *to = '-';
    return put_natural(to + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

// The shortest text that reads back as the same f32 or f64. NaN and the infinities are in quotes.
char *put_shortest(char *to, double number, bool is_f32);

char *put_rounded_slowly(char *to, double number, bool is_f32, int decimals);

// Rounded to 0 to 9 decimals, halves away from zero, without trailing zeros.
static inline char *put_rounded(char *to, double number, bool is_f32, int decimals) {
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    double scaled = fabs(number) * scales[decimals] + 0.5;
    if (!(scaled < 1e8) || decimals > 7) return put_rounded_slowly(to, number, is_f32, decimals);
    uint64_t digits = eight_digits((uint32_t)(int32_t)scaled);
    unsigned whole = 8 - (unsigned)decimals;
    unsigned leading = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 8 * (whole - 1)) / 8;
    uint64_t fraction = digits >> 8 * (whole - 1) >> 8;
    *to = '-';
    to += (number < 0) & (digits != 0);
    put_digit_bytes(to, digits >> 8 * leading);
    to += whole - leading;
    *to = '.';
    put_digit_bytes(to + 1, fraction);
    // Up to the last digit that is not zero, with the point; or nothing.
    return to + (fraction ? 9 - (unsigned)__builtin_clzll(fraction) / 8 : 0);
}

// That for each of `count` f32s that lie `stride` apart, with a comma after each.
char *put_rounded_run(char *to, const char *at, size_t stride, size_t count, int decimals);

// `decimals` may be EXACT.
static inline char *put_real(char *to, double number, bool is_f32, int decimals) {
    if (decimals == EXACT) return put_shortest(to, number, is_f32);
    return put_rounded(to, number, is_f32, decimals);
}
