#include "protocol/json/digits.h"

#include "protocol/json/shortest.h"

char *put_large_natural(char *to, uint64_t number) {
    to = put_natural(to, number / 100000000);
    put_digit_bytes(to, eight_digits((uint32_t)(number % 100000000)));
    return to + 8;
}

static char *put_special(char *to, double number) {
    // With its fraction, since some parsers read "-0" as the integer 0.
    if (number == 0) return stpcpy(to, signbit(number) ? "-0.0" : "0");
    return stpcpy(to, isnan(number) ? "\"NaN\"" : number < 0 ? "\"-Infinity\"" : "\"Infinity\"");
}

char *put_shortest(char *to, double number, bool is_f32) {
    if (number == 0 || !isfinite(number)) return put_special(to, number);
    *to = '-';
    to += number < 0;
    Shortest shortest = is_f32 ? shortest_of_float((float)number) : shortest_of_double(number);
    int count = (int)(put_natural(to, shortest.digits) - to);
    int point = count + shortest.exponent;
    // Past 15 digits, padding with zeros would spell another integer than the float's own.
    bool scientific = point > 15 || point < -5;
    if (!scientific && point >= count) {
        memset(to + count, '0', 16);
        return to + point;
    }
    if (!scientific && point <= 0) {
        put_digit_bytes(to, 0);
        to[1] = '.';
        return put_natural(to + 2 - point, shortest.digits);
    }
    int whole = scientific ? 1 : point;
    memmove(to + whole + 1, to + whole, 16);
    to[whole] = '.';
    to += count + (count > whole);
    if (!scientific) return to;
    *to = 'e';
    return put_integer(to + 1, point - 1);
}

char *put_rounded_slowly(char *to, double number, bool is_f32, int decimals) {
    if (!(fabs(number) < 0x1p53)) return put_shortest(to, number, is_f32);
    uint64_t scale = 1, whole = (uint64_t)fabs(number);
    for (int decimal = 0; decimal < decimals; decimal++) scale *= 10;
    uint64_t fraction = (uint64_t)llround((fabs(number) - (double)whole) * (double)scale);
    whole += fraction / scale;
    fraction %= scale;
    *to = '-';
    to = put_natural(to + (number < 0 && (whole || fraction)), whole);
    if (!fraction) return to;
    // The leading 1 of the scale keeps the zeros that follow the point, and then becomes the point.
    char *end = put_natural(to, scale + fraction);
    *to = '.';
    while (end[-1] == '0') end--;
    return end;
}
