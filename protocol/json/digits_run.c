// put_rounded for a column, eight numbers at a time where the processor has AVX2.
#include "protocol/json/digits.h"

static char *put_one_by_one(char *to, const char *at, size_t stride, size_t count, int decimals) {
    for (; count--; at += stride) {
        to = put_rounded(to, *(const float *)at, true, decimals);
        *to++ = ',';
    }
    return to;
}

#ifdef __x86_64__
#define VECTORS __attribute__((target("avx2")))

enum { LANES = 8, MOST_DECIMALS = 3 };
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef double Doubles __attribute__((vector_size(8 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES))); // A comparison gives -1 for true.
typedef uint32_t Words __attribute__((vector_size(4 * LANES)));

// Of numbers below 10,000, as text, first in the lowest byte.
VECTORS static Words four_digits(Words number) {
    Words hundreds = number * 5243 >> 19, pairs = hundreds | (number - hundreds * 100) << 16;
    Words tens = pairs * 103 >> 10 & 0x000f000f;
    return tens | (pairs - tens * 10) << 8 | 0x30303030;
}

// Each number is a sign, a word of up to four digits, and a word of the point and up to three more.
// NULL if one of them needs more than that.
VECTORS static char *put_eight(char *to, const char *at, size_t stride, int decimals) {
    static const int32_t scales[] = {1, 10, 100, 1000};
    const int32_t scale = scales[decimals];
#define AT(lane) *(const float *)(at + (lane)*stride)
    Floats numbers = {AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)};
    Floats sizes = (Floats)((Ints)numbers & INT32_MAX);
    if (__builtin_ia32_movmskps256((Floats)(sizes < 9999)) != 0xff) return NULL;

    Ints scaled =
        __builtin_convertvector(__builtin_convertvector(sizes, Doubles) * scale + 0.5, Ints);
    Ints whole = __builtin_convertvector(sizes, Ints), part = scaled - whole * scale;
    Ints carries = part == scale;
    whole -= carries;
    part &= ~carries;
    Ints signs = -((numbers < 0) & (scaled != 0));
    Ints zeros = -((whole < 10) + (whole < 100) + (whole < 1000));
    Words heads = four_digits((Words)whole) >> (Words)(8 * zeros);
    Words tails = four_digits((Words)(part * scales[MOST_DECIMALS - decimals]));
    Ints digits = (Ints)(tails ^ 0x30303030);
    Ints tail_sizes = -(2 * (digits != 0) + (digits > 0xffff) + (digits > 0xffffff));
    tails ^= '0' ^ '.';
    for (int lane = 0; lane < LANES; lane++) {
        *to = '-';
        memcpy(to += signs[lane], &(uint32_t){heads[lane]}, 4);
        memcpy(to += 4 - zeros[lane], &(uint32_t){tails[lane]}, 4);
        to += tail_sizes[lane];
        *to++ = ',';
    }
    return to;
}
#endif

char *put_rounded_run(char *to, const char *at, size_t stride, size_t count, int decimals) {
#ifdef __x86_64__
    bool in_lanes = decimals <= MOST_DECIMALS && __builtin_cpu_supports("avx2");
    for (; in_lanes && count >= LANES; count -= LANES, at += LANES * stride) {
        char *end = put_eight(to, at, stride, decimals);
        to = end ? end : put_one_by_one(to, at, stride, LANES, decimals);
    }
#endif
    return put_one_by_one(to, at, stride, count, decimals);
}
